//! A page of a book: a few totals of one kind, which are fetched and added together.

use crate::lanes::{Column, one_by_one};
use crate::program::Number;

/// The careers that enter a new period.
pub struct Crossing<'c> {
    /// Their lanes at each depth, down to the note's.
    pub lanes: &'c [Vec<u32>],
    /// The rows of the periods that they leave and enter.
    pub ended: &'c [u32],
    pub begun: &'c [u32],
    /// How many lanes there are at the note's depth, crossing or not.
    pub width: usize,
}

/// Has `N` cells in a row, the last of which may be unused.
pub struct Page<T, const N: usize> {
    /// The position in a note of each cell's total.
    totals: Vec<usize>,
    /// The rows, from `start` on, where none straddles a cache line.
    cells: Vec<f64>,
    start: usize,
    /// For totals that cannot be read in place.
    spares: [Vec<T>; N],
}

impl<T: Number, const N: usize> Page<T, N> {
    pub fn for_totals(totals: &[usize]) -> Vec<Self> {
        let page = |totals: &[usize]| Page {
            totals: totals.into(),
            cells: Vec::new(),
            start: 0,
            spares: [const { Vec::new() }; N],
        };
        totals.chunks(N).map(page).collect()
    }

    pub fn clear(&mut self, rows: usize) {
        self.cells.clear();
        self.cells.resize((rows + 1) * N, 0.0);
        self.start = self.cells.as_ptr().addr().wrapping_neg() / size_of::<f64>() % N;
    }

    /// As [`super::YearBook::gains`].
    pub fn gains(&self, periods: usize, accounts: usize, visit: &mut impl FnMut(usize, usize, &[f64])) {
        let mut gains = vec![0.0; accounts];
        for (period, rows) in self.cells[self.start..].as_chunks::<N>().0.chunks(accounts).take(periods).enumerate() {
            for (cell, total) in self.totals.iter().enumerate() {
                gains.iter_mut().zip(rows).for_each(|(gain, row)| *gain = row[cell]);
                visit(*total, period, &gains);
            }
        }
    }

    /// The same amounts, added in one order and taken off in another, can leave their last bits behind. Drops those.
    pub fn tidy(&mut self, accounts: usize) {
        let mut so_far = vec![0.0; accounts * N];
        for rows in self.cells[self.start..].chunks_mut(accounts * N) {
            for (gain, so_far) in rows.iter_mut().zip(&mut so_far) {
                *so_far += *gain;
                *gain = if gain.abs() > 1e-12 * f64::abs(*so_far) { *gain } else { 0.0 };
            }
        }
    }

    /// `source` gives a total's column and the depth where it is kept, and `in_place` its values if they are `T`s.
    #[inline(always)]
    pub fn post<'m>(
        &mut self,
        crossing: &Crossing,
        source: impl Fn(usize) -> (Column<'m>, usize),
        in_place: impl Fn(Column<'m>) -> Option<&'m [T]>,
    ) {
        let mut columns: [&[T]; N] = [&[]; N];
        for ((column, total), spare) in columns.iter_mut().zip(&self.totals).zip(&mut self.spares) {
            let (source, depth) = source(*total);
            *column = match in_place(source) {
                Some(values) if depth == crossing.depth() => values,
                Some(values) => crossing.copy(depth, spare, |lane| values[lane]),
                None => crossing.copy(depth, spare, |lane| T::from_f64(source.at(lane))),
            };
        }
        let first = columns[0];
        columns[self.totals.len()..].fill(first);
        let shortest = columns.iter().fold(usize::MAX, |shortest, column| shortest.min(column.len()));
        let rows = self.cells[self.start..].as_chunks_mut::<N>().0;
        for ((lane, ended), begun) in
            crossing.own_lanes().iter().zip(crossing.ended).zip(crossing.begun).map(one_by_one)
        {
            let (lane, mut totals) = (*lane as usize, [T::ZERO; N]);
            assert!(lane < shortest);
            // SAFETY: the lane has just been found to lie within every column.
            totals.iter_mut().zip(columns).for_each(|(total, column)| *total = unsafe { *column.get_unchecked(lane) });
            for (row, sign) in [(*ended, 1.0), (*begun, -1.0)] {
                rows[row as usize].iter_mut().zip(totals).for_each(|(sum, total)| *sum += sign * total.to_f64());
            }
        }
    }
}

impl Crossing<'_> {
    fn depth(&self) -> usize {
        self.lanes.len() - 1
    }

    fn own_lanes(&self) -> &[u32] {
        &self.lanes[self.depth()][..self.ended.len()]
    }

    /// Puts the careers' values, which are kept at `depth`, in their own lanes of `spare`.
    #[inline(always)]
    fn copy<'s, T: Number>(&self, depth: usize, spare: &'s mut Vec<T>, value: impl Fn(usize) -> T) -> &'s [T] {
        spare.resize(spare.len().max(self.width), T::ZERO);
        let spare = &mut spare[..];
        for (lane, origin) in self.own_lanes().iter().zip(&self.lanes[depth]) {
            spare[*lane as usize] = value(*origin as usize);
        }
        spare
    }
}
