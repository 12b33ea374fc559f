//! The memory that kernels work on. All of the engine's pointer arithmetic is in this module.
//!
//! Each register points at a column of `capacity` lanes, which may be part of a [`Store`], or, while a region is narrowed, at a
//! shorter one in the arena.
//! The last block is filled up with *twins* of the last lane. They do as it does, so no kernel needs a ragged end.
//!
//! No caller can make this unsound. A wrong register gives wrong numbers or a panic, because:
//! - every column starts at least [`LONGEST_COLUMN`] before the end of an allocation that the frame owns, which is all
//!   initialised, and no
//!   lane, block or origin reaches further than that;
//! - a register's number is checked, and any bits are a valid number;
//! - writing takes a [`Writer`], which borrows the frame exclusively, so no slice of a column is alive meanwhile;
//! - the origins of narrowed lanes are kept apart from the columns, where no kernel can write.

mod listing;
mod store;

use std::marker::PhantomData;
use std::slice::from_raw_parts;

use bytemuck::Pod;
pub use store::Store;

use crate::lanes::{BLOCK, Column, Vectors, each_lane, one_by_one};

/// The most lanes that a frame can have.
pub const MOST_CAPACITY: usize = 8192;
/// In bytes.
const LONGEST_COLUMN: usize = MOST_CAPACITY * size_of::<f64>();

/// One cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// A register, its width, and whether it holds one value for each lane or one for them all.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    index: u32,
    is_wide: bool,
    varies: bool,
}

/// A register that is known to hold `T`s.
#[derive(Clone, Copy)]
pub struct Slot<T> {
    index: u32,
    stride: u32,
    holds: PhantomData<T>,
}

impl Register {
    pub fn new(index: u32, is_wide: bool, varies: bool) -> Self {
        Register { index, is_wide, varies }
    }

    /// In bytes: 4 or 8.
    pub fn width(self) -> usize {
        if self.is_wide { 8 } else { 4 }
    }

    pub fn varies(self) -> bool {
        self.varies
    }

    pub fn slot<T: Pod>(self) -> Slot<T> {
        assert_eq!(self.width(), size_of::<T>());
        Slot { index: self.index, stride: self.varies.into(), holds: PhantomData }
    }
}

impl<T> Slot<T> {
    pub fn varies(self) -> bool {
        self.stride != 0
    }
}

/// The position of a block that is within the lanes at work. Only [`Frame::blocks`] makes one.
#[derive(Clone, Copy)]
pub struct Block<'f>(usize, PhantomData<&'f Frame>);

impl Block<'_> {
    pub fn first_lane(self) -> usize {
        self.0 * BLOCK
    }
}

/// A register's memory. It borrows the frame, so no narrowing can come between its making and its use.
#[derive(Clone, Copy)]
pub struct Cells<'f, T> {
    start: *mut [T; BLOCK],
    stride: usize,
    frame: PhantomData<&'f Frame>,
}

impl<'f, T: Pod> Cells<'f, T> {
    #[inline(always)]
    fn at(self, block: Block<'f>) -> *mut [T; BLOCK] {
        self.start.wrapping_add(block.0 * self.stride)
    }

    #[inline(always)]
    pub fn get(self, block: Block<'f>) -> [T; BLOCK] {
        // SAFETY: see the module's first two rules. A slot's `T` has 4 or 8 bytes, and columns start on a cache line.
        unsafe { self.at(block).read() }
    }

    /// Fills a block of `out` one lane at a time, for work that vectors would only slow down.
    #[inline(always)]
    pub fn map_lanes<R: Pod>(self, block: Block<'f>, out: CellsMut<'f, R>, map: impl Fn(T) -> R) {
        let (from, to) = (self.at(block).cast::<T>(), out.0.at(block).cast::<R>());
        for lane in (0..BLOCK).map(one_by_one) {
            // SAFETY: as for `get` and `set`.
            unsafe { to.add(lane).write(map(from.add(lane).read())) }
        }
    }
}

/// As [`Cells`], to be written. Only a [`Writer`] makes these.
#[derive(Clone, Copy)]
pub struct CellsMut<'f, T>(Cells<'f, T>);

impl<'f, T: Pod> CellsMut<'f, T> {
    #[inline(always)]
    pub fn set(self, block: Block<'f>, values: [T; BLOCK]) {
        // SAFETY: as for `get`; the frame is borrowed exclusively, so no reference into its memory is alive.
        unsafe { self.0.at(block).write(values) }
    }
}

/// A frame while a kernel works on it. Its columns may overlap, so it gives out copies of blocks and never references.
#[derive(Clone, Copy)]
pub struct Writer<'f>(&'f Frame);

impl<'f> Writer<'f> {
    #[inline(always)]
    pub fn blocks(self, varies: bool) -> impl Iterator<Item = Block<'f>> {
        self.0.blocks(varies)
    }

    #[inline(always)]
    pub fn cells<T>(self, slot: Slot<T>) -> Cells<'f, T> {
        self.0.cells(slot)
    }

    #[inline(always)]
    pub fn cells_mut<T>(self, slot: Slot<T>) -> CellsMut<'f, T> {
        CellsMut(self.0.cells(slot))
    }
}

/// Where a register's column is: the `nth` of its width, or the `nth` single block.
#[derive(Clone, Copy)]
pub struct Home {
    pub register: Register,
    pub nth: usize,
}

/// What it takes to undo one narrowing.
struct Narrowed {
    lanes: usize,
    blocks: usize,
    arena_used: usize,
    moved_from: usize,
    /// Where its lanes start among the frame's `origins`.
    first_origin: usize,
}

pub struct Frame {
    /// Only ever reached through the pointers below.
    _memory: Vec<u8>,
    at: Vec<*mut CacheLine>,
    capacity: usize,
    /// The lanes that are not twins.
    lanes: usize,
    blocks: usize,
    arena: *mut CacheLine,
    arena_size: usize,
    arena_used: usize,
    narrowed: Vec<Narrowed>,
    /// The registers that point into the arena, and where they pointed before.
    moved: Vec<(Register, *mut CacheLine)>,
    /// For each narrowing in turn, the lane that each of its lanes came from.
    origins: Vec<u32>,
    origins_used: usize,
    /// The store that it has been lent, and where the registers of that pointed before.
    store: Store,
    displaced: Vec<(Register, *mut CacheLine)>,
    pub vectors: Vectors,
}

// SAFETY: the pointers lead into the frame's own allocations, which move between threads with it.
unsafe impl Send for Frame {}

fn lines(lanes: usize, width: usize) -> usize {
    lanes.div_ceil(BLOCK) * width * BLOCK / size_of::<CacheLine>()
}

impl Frame {
    /// `arena_per_lane` is in bytes.
    pub fn new(homes: &[Home], capacity: usize, arena_per_lane: usize, vectors: Vectors) -> Frame {
        assert!(capacity <= MOST_CAPACITY);
        // An odd number of lines, so that columns do not all compete for the same cache sets.
        let sizes = [2, lines(capacity, 4) | 1, lines(capacity, 8) | 1];
        let class = |register: Register| if register.varies { register.width() / 4 } else { 0 };
        // None of this may wrap round, or a column could lie outside the memory.
        let mut ends = [0_usize; 3];
        for home in homes {
            let class = class(home.register);
            ends[class] = ends[class].max(home.nth.strict_add(1).strict_mul(sizes[class]));
        }
        let starts = [0, ends[0], ends[0].strict_add(ends[1])];
        let arena_size = arena_per_lane.strict_mul(capacity + 16 * BLOCK) / size_of::<CacheLine>();
        let all_lines = starts[2].strict_add(ends[2]).strict_add(arena_size).strict_add(1);
        // Zeroed bytes, unlike lines, can come from the system untouched, and most of the arena is never used.
        let mut memory = vec![0_u8; all_lines.strict_mul(size_of::<CacheLine>()).strict_add(LONGEST_COLUMN)];
        let base = memory
            .as_mut_ptr()
            .map_addr(|address| address.next_multiple_of(align_of::<CacheLine>()))
            .cast::<CacheLine>();
        let at = homes
            .iter()
            .map(|home| base.wrapping_add(starts[class(home.register)] + home.nth * sizes[class(home.register)]))
            .collect();
        let arena = base.wrapping_add(starts[2] + ends[2]);
        Frame {
            _memory: memory,
            at,
            capacity,
            lanes: capacity,
            blocks: capacity.div_ceil(BLOCK),
            arena,
            arena_size,
            arena_used: 0,
            narrowed: Vec::new(),
            moved: Vec::new(),
            origins: Vec::new(),
            origins_used: 0,
            store: Store::default(),
            displaced: Vec::new(),
            vectors,
        }
    }

    /// Readies the frame for a batch of so many careers.
    pub fn start(&mut self, lanes: usize) {
        assert!((1..=self.capacity).contains(&lanes));
        self.widen_all();
        (self.lanes, self.blocks) = (lanes, lanes.div_ceil(BLOCK));
    }

    fn widen_all(&mut self) {
        while self.depth() > 0 {
            self.widen(&[]);
        }
    }

    /// Has the store's registers work on its columns in place, from the block that begins with `first_lane`.
    pub fn borrow(&mut self, store: Store, first_lane: usize) {
        self.give_back();
        self.store = store;
        for (register, column) in self.store.columns_from(first_lane) {
            self.displaced.push((register, std::mem::replace(&mut self.at[register.index as usize], column)));
        }
    }

    pub fn give_back(&mut self) -> Store {
        self.widen_all();
        self.displaced.drain(..).rev().for_each(|(register, own)| self.at[register.index as usize] = own);
        std::mem::take(&mut self.store)
    }

    pub fn width(&self) -> usize {
        self.blocks
    }

    pub fn depth(&self) -> usize {
        self.narrowed.len()
    }

    /// The blocks at work, or only the first if the result is the same for all.
    #[inline(always)]
    pub fn blocks(&self, varies: bool) -> impl Iterator<Item = Block<'_>> {
        (0..if varies { self.blocks } else { 1 }).map(|index| Block(one_by_one(index), PhantomData))
    }

    #[inline(always)]
    pub fn cells<T>(&self, slot: Slot<T>) -> Cells<'_, T> {
        Cells { start: self.at[slot.index as usize].cast(), stride: slot.stride as usize, frame: PhantomData }
    }

    /// Runs a kernel, compiled for the vectors in use. It must be `#[inline(always)]`.
    #[inline(always)]
    pub fn write<R>(&mut self, kernel: impl FnOnce(Writer) -> R) -> R {
        let frame = &*self;
        self.vectors.run(
            #[inline(always)]
            || kernel(Writer(frame)),
        )
    }

    /// For a kernel that gains nothing from vectors.
    #[inline(always)]
    pub fn writer(&mut self) -> Writer<'_> {
        Writer(self)
    }

    /// How many lanes `mask` picks, counting the twins that fill the last block.
    pub fn count(&self, mask: Slot<i32>) -> usize {
        self.vectors.run(
            #[inline(always)]
            || {
                let (picks, mut sums) = (self.cells(mask), [0; BLOCK]);
                for block in self.blocks(mask.varies()) {
                    let picks = picks.get(block);
                    sums = each_lane(|lane| sums[lane] + picks[lane]);
                }
                sums.iter().sum::<i32>() as usize * if mask.varies() { 1 } else { self.blocks }
            },
        )
    }

    /// Writes the numbers of the picked lanes to `list`, which has a block to spare, and returns how many there are.
    #[inline(always)]
    fn list_lanes<'f>(&'f self, mask: impl Fn(Block<'f>) -> [i32; BLOCK], list: &mut [u32]) -> usize {
        listing::list_picks(self.vectors, self.blocks(true), mask, list)
    }

    /// The numbers in a register, without the twins.
    #[inline(always)]
    pub fn column(&self, register: Register) -> Column<'_> {
        let (start, lanes) = (self.at[register.index as usize], if register.varies { self.lanes } else { 1 });
        // SAFETY: see the module's rules. The slice borrows the frame, so no writer can exist while it is alive.
        let column = unsafe {
            if register.is_wide {
                Column::Real(from_raw_parts(start.cast(), lanes))
            } else {
                Column::Whole(from_raw_parts(start.cast(), lanes))
            }
        };
        if register.varies { column } else { Column::Same(column.at(0)) }
    }

    /// How many of a rising list of lanes are not twins.
    fn without_twins(&self, list: &[u32]) -> usize {
        list.len() - list.iter().rev().take_while(|lane| **lane as usize >= self.lanes).count()
    }

    /// Gives a register a new column in the arena, which has been found to have room. Returns the old and the new.
    fn redirect(&mut self, register: Register) -> (*mut CacheLine, *mut CacheLine) {
        let narrow = self.arena.wrapping_add(self.arena_used);
        self.arena_used += lines(self.blocks * BLOCK, register.width());
        let wide = std::mem::replace(&mut self.at[register.index as usize], narrow);
        self.moved.push((register, wide));
        (wide, narrow)
    }

    /// Packs the lanes that `mask` picks into new columns: copies for `inputs`, blank ones for `fresh`, and all ones for
    /// the mask. Does nothing if no lane is picked or the arena is full.
    pub fn narrow(&mut self, mask: Register, inputs: &[Register], fresh: &[Register]) {
        let widths: usize = inputs.iter().chain(fresh).map(|register| register.width()).sum();
        debug_assert!(inputs.iter().chain(fresh).all(|register| register.varies));
        if !mask.varies || self.arena_used + lines(self.blocks * BLOCK, widths + mask.width()) > self.arena_size {
            return;
        }
        let (picks, first_origin) = (mask.slot::<i32>(), self.origins_used);
        let mut origins = std::mem::take(&mut self.origins);
        origins.resize(origins.len().max(first_origin + (self.blocks + 1) * BLOCK), 0);
        let (list, picks) = (&mut origins[first_origin..], self.cells(picks));
        let picked = self.list_lanes(
            #[inline(always)]
            |block| picks.get(block),
            list,
        );
        if let Some(&last) = list[..picked].last() {
            list[picked..picked + BLOCK].fill(last);
            let Frame { lanes, blocks, arena_used, .. } = *self;
            self.narrowed.push(Narrowed { lanes, blocks, arena_used, moved_from: self.moved.len(), first_origin });
            (self.lanes, self.blocks) = (self.without_twins(&list[..picked]), picked.div_ceil(BLOCK));
            self.origins_used += self.blocks * BLOCK;
        }
        self.origins = origins;
        if picked == 0 {
            return;
        }
        for register in inputs {
            let (wide, narrow) = self.redirect(*register);
            let origins = self.origins[first_origin..self.origins_used].as_chunks().0;
            // SAFETY: both are columns, and the origins are lanes that the frame itself has listed.
            unsafe {
                if register.is_wide {
                    gather::<u64>(origins, wide.cast(), narrow.cast())
                } else {
                    gather::<u32>(origins, wide.cast(), narrow.cast())
                }
            }
        }
        for register in fresh.iter().chain([&mask]) {
            self.redirect(*register);
        }
        let frame = self.writer();
        let ones = frame.cells_mut(mask.slot::<i32>());
        frame.blocks(true).for_each(|block| ones.set(block, [1; BLOCK]));
    }

    /// Undoes the last narrowing. `outputs` are put back; they come in the order in which it was given them.
    pub fn widen(&mut self, outputs: &[Register]) {
        let Some(narrowed) = self.narrowed.pop() else { return };
        let mut outputs = outputs.iter().peekable();
        let origins = self.origins[narrowed.first_origin..self.origins_used].as_chunks().0;
        for (register, wide) in self.moved.drain(narrowed.moved_from..) {
            let narrow = std::mem::replace(&mut self.at[register.index as usize], wide);
            if outputs.next_if(|output| output.index == register.index).is_none() {
                continue;
            }
            // SAFETY: as in `narrow`, the other way round.
            unsafe {
                if register.is_wide {
                    scatter::<u64>(origins, narrow.cast(), wide.cast())
                } else {
                    scatter::<u32>(origins, narrow.cast(), wide.cast())
                }
            }
        }
        (self.lanes, self.blocks) = (narrowed.lanes, narrowed.blocks);
        (self.arena_used, self.origins_used) = (narrowed.arena_used, narrowed.first_origin);
    }
}

/// Plain loads and stores: they cost in proportion to the lanes that are left, and beat gather instructions on most CPUs.
///
/// # Safety
/// `wide` has a lane for every origin, and `narrow` as many lanes as there are origins.
unsafe fn gather<T: Copy>(origins: &[[u32; BLOCK]], wide: *const T, narrow: *mut T) {
    for (block, origins) in origins.iter().enumerate().map(one_by_one) {
        for (lane, origin) in origins.iter().enumerate() {
            // SAFETY: the caller vouches for both.
            unsafe { narrow.add(block * BLOCK + lane).write(wide.add(*origin as usize).read()) }
        }
    }
}

/// # Safety
/// As for [`gather`].
unsafe fn scatter<T: Copy>(origins: &[[u32; BLOCK]], narrow: *const T, wide: *mut T) {
    for (block, origins) in origins.iter().enumerate().map(one_by_one) {
        for (lane, origin) in origins.iter().enumerate() {
            // SAFETY: the caller vouches for both.
            unsafe { wide.add(*origin as usize).write(narrow.add(block * BLOCK + lane).read()) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame_of_one_whole_column(lanes: usize) -> Frame {
        let home = Home { register: Register::new(0, false, true), nth: 0 };
        Frame::new(&[home], lanes, 8, Vectors::available()[0])
    }

    #[test]
    #[should_panic(expected = "out of bounds")]
    fn a_register_that_the_frame_lacks_is_refused() {
        frame_of_one_whole_column(BLOCK).cells(Register::new(1, false, true).slot::<i32>());
    }

    /// What matters here is what valgrind makes of it.
    #[test]
    fn the_wrong_width_and_another_frames_blocks_stay_within_the_memory() {
        let (mut small, large) = (frame_of_one_whole_column(BLOCK), frame_of_one_whole_column(MOST_CAPACITY));
        let (writer, too_wide) = (small.writer(), Register::new(0, true, true));
        large.blocks(true).for_each(|block| writer.cells_mut(too_wide.slot()).set(block, [2.5; BLOCK]));
        assert_eq!(small.column(too_wide).at(BLOCK - 1), 2.5);
    }

    #[test]
    fn a_store_that_is_too_short_stays_within_its_memory() {
        let (mut frame, register) = (frame_of_one_whole_column(MOST_CAPACITY), Register::new(0, false, true));
        let mut store = Store::new(&[register]);
        store.make_room(BLOCK);
        frame.borrow(store, 0);
        let writer = frame.writer();
        writer.blocks(true).for_each(|block| writer.cells_mut(register.slot()).set(block, [7; BLOCK]));
        assert_eq!(frame.give_back().column::<i32>(register), [7; BLOCK]);
        assert_eq!(frame.column(register).at(0), 0.0);
    }
}
