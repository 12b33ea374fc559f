//! Which period a day lies in, and which careers enter a new one.

use bytemuck::Pod;

use super::frame::{Frame, Register};
use super::kernel::typed;
use crate::lanes::each_lane;

use crate::program::{Number, Op, SLACK};

/// So many periods of equal length. A period's last day belongs to it.
#[derive(Clone, Copy, Default)]
pub struct Calendar {
    pub periods: usize,
    periods_per_day: f64,
}

impl Calendar {
    pub fn new(periods: usize, days_in_period: f64) -> Self {
        Calendar { periods, periods_per_day: days_in_period.recip() }
    }

    #[inline(always)]
    fn elapsed(self, day: f64) -> f64 {
        (day - SLACK) * self.periods_per_day
    }

    /// Counted from 1.
    #[inline(always)]
    fn period(self, day: f64) -> f64 {
        Op::Max.apply(self.elapsed(day).ceil(), 1.0, 0.0)
    }

    /// This is asked after every try. Whole days lie half a day clear of the line, so `f32` will do for them.
    #[inline(always)]
    fn crosses<A: Number, B: Number>(self, from: A, to: B) -> bool {
        if A::SLACK != A::ZERO || B::SLACK != B::ZERO {
            return self.elapsed(to.to_f64()) > self.period(from.to_f64());
        }
        let elapsed = |day: f64| (day as f32 - 0.5).abs() * self.periods_per_day as f32;
        elapsed(to.to_f64()) > elapsed(from.to_f64()).ceil()
    }

    /// There is a row for each period, one for all later days, and one for the infinite day on which careers close.
    pub(super) fn rows(self) -> usize {
        self.periods + 2
    }

    #[inline(always)]
    pub(super) fn row(self, day: f64) -> u32 {
        let row = Op::Min.apply(self.period(day) - 1.0, self.periods as f64, 0.0);
        i32::from_f64(row) as u32 + u32::from(day == f64::INFINITY)
    }

    /// Lists the lanes in `mask` whose two days lie in different periods, and counts them.
    pub(super) fn list_crossing(self, frame: &Frame, days: [Register; 2], mask: Register, list: &mut [u32]) -> usize {
        let listed = typed!(days[0], A => typed!(days[1], B => self.list_with_twins::<A, B>(frame, days, mask, list)));
        frame.without_twins(&list[..listed])
    }

    fn list_with_twins<A: Number + Pod, B: Number + Pod>(
        self,
        frame: &Frame,
        [from, to]: [Register; 2],
        mask: Register,
        list: &mut [u32],
    ) -> usize {
        let (from, to, mask) =
            (frame.cells(from.slot::<A>()), frame.cells(to.slot::<B>()), frame.cells(mask.slot::<i32>()));
        frame.list_lanes(
            #[inline(always)]
            move |block| {
                let (from, to, mask) = (from.get(block), to.get(block), mask.get(block));
                each_lane(
                    #[inline(always)]
                    |lane| mask[lane] & i32::from(self.crosses(from[lane], to[lane])),
                )
            },
            list,
        )
    }
}
