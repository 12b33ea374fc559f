//! Columns of any length, for the registers that outlast a pause. A frame works on one stretch of them at a time.

use bytemuck::{Pod, cast_slice_mut};

use super::{CacheLine, LONGEST_COLUMN, Register, lines};
use crate::lanes::BLOCK;

const WORDS_IN_A_LINE: usize = size_of::<CacheLine>() / size_of::<u64>();

#[derive(Default)]
pub struct Store {
    /// Each with the word at which its column starts, which is on a cache line. They are in the order of their numbers.
    columns: Vec<(Register, usize)>,
    /// The last column is followed by [`LONGEST_COLUMN`] bytes.
    words: Vec<u64>,
    lanes: usize,
}

impl Store {
    pub fn new(registers: &[Register]) -> Self {
        let mut columns: Vec<_> = registers.iter().map(|register| (*register, 0)).collect();
        columns.sort_by_key(|(register, _)| register.index);
        Store { columns, ..Store::default() }
    }

    /// Keeps what the columns hold.
    pub fn make_room(&mut self, lanes: usize) {
        if lanes <= self.lanes {
            return;
        }
        let lanes = lanes.max(self.lanes + self.lanes / 2).next_multiple_of(BLOCK);
        assert!(lanes <= i32::MAX as usize / size_of::<u64>());
        // An odd number of lines, so that columns do not all compete for the same cache sets.
        let length = |register: Register| (lines(lanes, register.width()) | 1) * WORDS_IN_A_LINE;
        let spare = WORDS_IN_A_LINE + LONGEST_COLUMN / size_of::<u64>();
        let mut words =
            vec![0; self.columns.iter().fold(spare, |sum, (register, _)| sum.strict_add(length(*register)))];
        let mut next = words.as_ptr().addr().wrapping_neg() % size_of::<CacheLine>() / size_of::<u64>();
        for (register, start) in &mut self.columns {
            let filled = self.lanes * register.width() / size_of::<u64>();
            words[next..][..filled].copy_from_slice(&self.words[*start..][..filled]);
            *start = next;
            next += length(*register);
        }
        (self.words, self.lanes) = (words, lanes);
    }

    /// It must be one of the store's registers, and `T` as wide as it is.
    pub fn column<T: Pod>(&mut self, register: Register) -> &mut [T] {
        let position = self.columns.partition_point(|(other, _)| other.index < register.index);
        &mut cast_slice_mut(&mut self.words[self.columns[position].1..])[..self.lanes]
    }

    /// Where each column goes on from this lane, with at least [`LONGEST_COLUMN`] bytes after it.
    pub(super) fn columns_from(&mut self, lane: usize) -> impl Iterator<Item = (Register, *mut CacheLine)> {
        assert!(lane < self.lanes && lane.is_multiple_of(BLOCK));
        let words = self.words.as_mut_ptr();
        self.columns.iter().map(move |(register, start)| {
            (*register, words.wrapping_add(*start).cast::<CacheLine>().wrapping_add(lines(lane, register.width())))
        })
    }
}
