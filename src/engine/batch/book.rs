//! Adds up a batch's totals by period, such as an economy's years, and by account, such as its worlds.
//!
//! A note has two days, and a career's totals as they stood on the first. Where the days lie in different periods, the
//! totals are added to the earlier period and taken from the later, which leaves each period with its own gain.

use super::frame::{BLOCK, Frame, Register, each_lane, one_by_one};
use super::{Calendar, Column};
use crate::program::Number;

/// The totals on one page, which are added with one instruction.
pub const PAGE: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Row([f64; PAGE]);

/// The totals on each page, by their positions in a note, and whether they are all whole numbers.
pub type Contents = [(Vec<usize>, bool)];

/// A note, as the machine runs it.
pub struct Entry {
    pub days: [Register; 2],
    pub mask: Register,
    /// Each with the number of regions around the note that it stays outside of. Regions do not pack a total that they
    /// only note: it is fetched for the few careers that need it.
    pub totals: Vec<(Register, usize)>,
}

pub struct Book<'e> {
    contents: &'e Contents,
    calendar: Calendar,
    /// Each page's rows: those of the first account, then those of the second, and so on.
    pages: Vec<Vec<Row>>,
    /// For each career, the first row of its account.
    first_rows: Vec<u32>,
    /// The careers that enter a new period: their lanes at each depth, one of their days, and the rows of both.
    lanes: Vec<Vec<u32>>,
    days: Vec<f64>,
    rows: [Vec<u32>; 2],
    spare_wholes: [Vec<i32>; PAGE],
    spare_reals: [Vec<f64>; PAGE],
}

impl<'e> Book<'e> {
    pub(super) fn new(contents: &'e Contents) -> Self {
        Book {
            contents,
            calendar: Calendar::default(),
            pages: vec![Vec::new(); contents.len()],
            first_rows: Vec::new(),
            lanes: Vec::new(),
            days: Vec::new(),
            rows: Default::default(),
            spare_wholes: Default::default(),
            spare_reals: Default::default(),
        }
    }

    /// Empties the book for a batch whose accounts have so many careers each, in order.
    pub(super) fn open(&mut self, calendar: Calendar, accounts: &[usize]) {
        self.calendar = calendar;
        self.first_rows.clear();
        for (account, careers) in accounts.iter().enumerate() {
            self.first_rows.extend(std::iter::repeat_n((account * calendar.rows()) as u32, *careers));
        }
        let room = self.first_rows.len() + 2 * BLOCK;
        self.days.resize(room, 0.0);
        self.lanes.iter_mut().chain(&mut self.rows).for_each(|list| list.resize(room, 0));
        for page in &mut self.pages {
            page.clear();
            page.resize(accounts.len() * calendar.rows(), Row::default());
        }
    }

    /// For each account and each total, by its position in a note: what it gained in each period, and then on all later days.
    pub fn gains(&self) -> impl Iterator<Item = (usize, usize, impl Iterator<Item = f64> + Clone)> {
        self.pages.iter().zip(self.contents).flat_map(|(page, (totals, _))| {
            page.chunks(self.calendar.rows()).enumerate().flat_map(|(account, rows)| {
                let rows = &rows[..=self.calendar.periods];
                totals.iter().enumerate().map(move |(cell, total)| (account, *total, gains(rows, cell)))
            })
        })
    }

    /// `depth_outside` tells how many narrowings are in force outside so many regions.
    pub(super) fn enter(&mut self, entry: &Entry, frame: &Frame, depth_outside: impl Fn(usize) -> usize) {
        let source = |(register, regions_out)| {
            let depth = depth_outside(regions_out);
            // SAFETY: nothing here writes to the frame, and the regions further in have not moved the register.
            (unsafe { frame.column(register, depth) }, depth)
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
                for (page, (totals, is_whole)) in self.pages.iter_mut().zip(self.contents) {
                    let sources = totals.iter().map(|total| source(entry.totals[*total]));
                    if *is_whole {
                        crossing.post(sources, Column::wholes, &mut self.spare_wholes, page);
                    } else {
                        crossing.post(sources, Column::reals, &mut self.spare_reals, page);
                    }
                }
            },
        );
    }

    fn list_crossing(&mut self, entry: &Entry, frame: &Frame) -> usize {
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
        let (calendar, [ended, begun]) = (self.calendar, &mut self.rows);
        ended.iter_mut().zip(&self.lanes[0][..count]).for_each(|(row, lane)| *row = self.first_rows[*lane as usize]);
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
                    |lane| rows[lane].wrapping_add(calendar.row(days[lane])),
                );
            }
        }
    }
}

fn gains(rows: &[Row], cell: usize) -> impl Iterator<Item = f64> + Clone {
    rows.iter().scan(0.0, move |so_far: &mut f64, Row(gains)| {
        *so_far += gains[cell];
        // The same amounts, added in one order and taken off in another, can leave their last bits behind.
        Some(if gains[cell].abs() > 1e-12 * so_far.abs() { gains[cell] } else { 0.0 })
    })
}

/// The careers that enter a new period.
struct Crossing<'c> {
    /// At each depth, down to the note's.
    lanes: &'c [Vec<u32>],
    ended: &'c [u32],
    begun: &'c [u32],
    /// The lanes at the note's depth, crossing or not.
    width: usize,
}

impl Crossing<'_> {
    /// Books one page's totals, each a column and its depth. One that cannot be read in place is copied to a spare first.
    #[inline(always)]
    fn post<'m, T: Number>(
        &self,
        sources: impl Iterator<Item = (Column<'m>, usize)>,
        in_place: impl Fn(Column<'m>) -> Option<&'m [T]>,
        spares: &'m mut [Vec<T>; PAGE],
        page: &mut [Row],
    ) {
        let own_depth = self.lanes.len() - 1;
        let lanes = &self.lanes[own_depth][..self.ended.len()];
        let mut columns: [&[T]; PAGE] = [&[]; PAGE];
        for ((column, (source, depth)), spare) in columns.iter_mut().zip(sources).zip(spares) {
            *column = match in_place(source) {
                Some(values) if depth == own_depth => values,
                Some(values) => self.copy(depth, spare, |lane| values[lane]),
                None => self.copy(depth, spare, |lane| T::from_f64(source.at(lane))),
            };
        }
        // A page that is not full repeats its first total.
        let first = columns[0];
        columns.iter_mut().filter(|column| column.is_empty()).for_each(|column| *column = first);
        let shortest = columns.iter().fold(usize::MAX, |shortest, column| shortest.min(column.len()));
        for ((lane, ended), begun) in lanes.iter().zip(self.ended).zip(self.begun).map(one_by_one) {
            let (lane, mut totals) = (*lane as usize, [T::ZERO; PAGE]);
            assert!(lane < shortest);
            // SAFETY: the lane has just been found to lie within every column.
            totals.iter_mut().zip(columns).for_each(|(total, column)| *total = unsafe { *column.get_unchecked(lane) });
            for (row, sign) in [(*ended, 1.0), (*begun, -1.0)] {
                page[row as usize].0.iter_mut().zip(totals).for_each(|(sum, total)| *sum += sign * total.to_f64());
            }
        }
    }

    /// Puts the careers' values, which are kept at `depth`, in their own lanes of `spare`.
    #[inline(always)]
    fn copy<'s, T: Number>(&self, depth: usize, spare: &'s mut Vec<T>, value: impl Fn(usize) -> T) -> &'s [T] {
        spare.resize(spare.len().max(self.width), T::ZERO);
        let (spare, lanes) = (&mut spare[..], &self.lanes[self.lanes.len() - 1][..self.ended.len()]);
        lanes.iter().zip(&self.lanes[depth]).for_each(|(lane, origin)| spare[*lane as usize] = value(*origin as usize));
        spare
    }
}
