//! Adds up a batch's totals by period, such as an economy's years, and by account, such as its worlds.
//!
//! A note has two days, and a career's totals as they stood on the first. Where the days lie in different periods, the
//! totals are added to the earlier period and taken from the later, which leaves each period with its own gain.

use super::Calendar;
use super::frame::{Frame, Register};
use super::page::{Crossing, Page};
use crate::lanes::{BLOCK, Column, each_lane, one_by_one};

/// A note, as the machine runs it.
pub struct Posting {
    pub days: [Register; 2],
    pub mask: Register,
    /// Each with the number of regions around the note that it stays outside of. Regions do not pack a total that they
    /// only note: it is fetched for the few careers that need it.
    pub totals: Vec<(Register, usize)>,
}

#[derive(Default)]
pub struct YearBook {
    calendar: Calendar,
    accounts: usize,
    /// Each career's account.
    owners: Vec<u32>,
    /// A page has every account's row for the first period, then for the second, and so on. Few totals are fractions.
    whole_pages: Vec<Page<i32, 8>>,
    real_pages: Vec<Page<f64, 2>>,
    /// The careers that enter a new period: their lanes at each depth, one of their days, and the rows of both.
    lanes: Vec<Vec<u32>>,
    days: Vec<f64>,
    rows: [Vec<u32>; 2],
}

impl YearBook {
    /// Has a total for each of `is_whole`.
    pub(super) fn new(is_whole: &[bool]) -> Self {
        let (wholes, reals): (Vec<usize>, Vec<usize>) = (0..is_whole.len()).partition(|total| is_whole[*total]);
        YearBook { whole_pages: Page::for_totals(&wholes), real_pages: Page::for_totals(&reals), ..YearBook::default() }
    }

    /// Empties the book for a batch whose accounts have so many careers each, in order.
    pub(super) fn open(&mut self, calendar: Calendar, accounts: &[usize]) {
        (self.calendar, self.accounts) = (calendar, accounts.len());
        self.owners.clear();
        (0..).zip(accounts).for_each(|(account, careers)| self.owners.extend(std::iter::repeat_n(account, *careers)));
        let room = self.owners.len() + 2 * BLOCK;
        self.days.resize(room, 0.0);
        self.lanes.iter_mut().chain(&mut self.rows).for_each(|list| list.resize(room, 0));
        self.whole_pages.iter_mut().for_each(|page| page.clear(accounts.len() * calendar.rows()));
        self.real_pages.iter_mut().for_each(|page| page.clear(accounts.len() * calendar.rows()));
    }

    pub(super) fn close(&mut self) {
        self.real_pages.iter_mut().for_each(|page| page.tidy(self.accounts));
    }

    /// Visits each total, by its position in a note, in each period in turn, with what it gained in each account. The
    /// period after the last has all later days.
    pub fn gains(&self, mut visit: impl FnMut(usize, usize, &[f64])) {
        self.whole_pages.iter().for_each(|page| page.gains(self.calendar.periods + 1, self.accounts, &mut visit));
        self.real_pages.iter().for_each(|page| page.gains(self.calendar.periods + 1, self.accounts, &mut visit));
    }

    /// `depth_outside` tells how many narrowings are in force outside so many regions.
    pub(super) fn enter(&mut self, entry: &Posting, frame: &Frame, depth_outside: impl Fn(usize) -> usize) {
        let source = |(register, regions_out)| {
            let depth = depth_outside(regions_out);
            (frame.column(register, depth), depth)
        };
        let days = entry.days.map(|day| source((day, 0)).0);
        if matches!(days, [Column::Same(from), Column::Same(to)] if self.calendar.row(from) == self.calendar.row(to)) {
            return;
        }
        let count = self.list_crossing(entry, frame);
        if count == 0 {
            return;
        }
        frame.vectors.run(
            #[inline(always)]
            || {
                self.find_rows(days, frame.depth(), count);
                let [ended, begun] = self.rows.each_ref().map(|rows| &rows[..count]);
                let crossing = Crossing {
                    lanes: &self.lanes[..=frame.depth()],
                    ended,
                    begun,
                    width: frame.lanes_at(frame.depth()),
                };
                let total = |total: usize| source(entry.totals[total]);
                for page in &mut self.whole_pages {
                    page.post(&crossing, total, Column::wholes);
                }
                for page in &mut self.real_pages {
                    page.post(&crossing, total, Column::reals);
                }
            },
        );
    }

    fn list_crossing(&mut self, entry: &Posting, frame: &Frame) -> usize {
        while self.lanes.len() <= frame.depth() {
            self.lanes.push(vec![0; self.days.len()]);
        }
        let count = self.calendar.list_crossing(frame, entry.days, entry.mask, &mut self.lanes[frame.depth()]);
        for depth in (0..frame.depth()).rev() {
            let (outer, inner) = self.lanes.split_at_mut(depth + 1);
            let origins = frame.origins(depth);
            outer[depth].iter_mut().zip(&inner[0][..count]).for_each(|(outer, lane)| *outer = origins[*lane as usize]);
        }
        count
    }

    #[inline(always)]
    fn find_rows(&mut self, days: [Column; 2], depth: usize, count: usize) {
        let (calendar, accounts, [ended, begun]) = (self.calendar, self.accounts as u32, &mut self.rows);
        ended.iter_mut().zip(&self.lanes[0][..count]).for_each(|(row, lane)| *row = self.owners[*lane as usize]);
        begun[..count].copy_from_slice(&ended[..count]);
        for (rows, days) in [ended, begun].into_iter().zip(days) {
            self.days
                .iter_mut()
                .zip(&self.lanes[depth][..count])
                .for_each(|(day, lane)| *day = days.at(*lane as usize));
            let blocks = rows.as_chunks_mut::<BLOCK>().0.iter_mut().zip(self.days.as_chunks::<BLOCK>().0);
            for (rows, days) in blocks.take(count.div_ceil(BLOCK)).map(one_by_one) {
                *rows = each_lane(
                    #[inline(always)]
                    |lane| rows[lane].wrapping_add(calendar.row(days[lane]) * accounts),
                );
            }
        }
    }
}
