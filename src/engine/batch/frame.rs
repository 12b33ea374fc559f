//! The memory that kernels work on. All of the engine's pointer arithmetic is in this file.
//!
//! Each register points at a column of `capacity` lanes or, while a region is narrowed, at a shorter one in the arena.
//! The invariant: every varying register that is *used* points at room for at least `blocks` blocks, and every other
//! register at one block. Narrowing only ever lowers `blocks`, and widening restores the pointers with it.
//!
//! The last block is filled up with *twins* of the last lane. They do as it does, so no kernel needs a ragged end.

use std::marker::PhantomData;
use std::slice::from_raw_parts;

use bytemuck::Pod;

use super::narrowing::list_lanes;
use super::{Column, Vectors};

/// Lanes per step of a kernel: one 512-bit vector of 32-bit values.
pub const BLOCK: usize = 16;

/// Keeps a loop over blocks a plain loop. Otherwise the compiler vectorises *across* blocks, with gathers, rather than
/// within each, which is many times slower.
#[inline(always)]
pub fn one_by_one<T>(block: T) -> T {
    std::hint::black_box(());
    block
}

/// A block made lane by lane. Unlike `array::from_fn` it is sure to be inlined, and so compiled for the vectors in use.
#[inline(always)]
pub fn each_lane<T: Pod>(mut value: impl FnMut(usize) -> T) -> [T; BLOCK] {
    let mut block = [T::zeroed(); BLOCK];
    for (lane, cell) in block.iter_mut().enumerate() {
        *cell = value(lane);
    }
    block
}

/// One cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// A register, its width in bytes, and whether it holds one value for each lane or one for them all.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub index: u32,
    pub width: u8,
    pub varies: bool,
}

/// A register that is known to hold `T`s.
#[derive(Clone, Copy)]
pub struct Slot<T> {
    index: u32,
    stride: u32,
    holds: PhantomData<T>,
}

impl Register {
    pub fn slot<T: Pod>(self) -> Slot<T> {
        assert_eq!(usize::from(self.width), size_of::<T>());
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
    pub fn get(self, block: Block<'f>) -> [T; BLOCK] {
        // SAFETY: by the invariant, the block is within the column; any bits are a valid `T`.
        unsafe { self.start.add(block.0 * self.stride).read() }
    }

    /// Fills a block of `out` one lane at a time, for work that vectors would only slow down.
    #[inline(always)]
    pub fn map_lanes<R: Pod>(self, block: Block<'f>, out: Cells<'f, R>, map: impl Fn(T) -> R) {
        let (from, to) = (
            self.start.wrapping_add(block.0 * self.stride).cast::<T>(),
            out.start.wrapping_add(block.0 * out.stride).cast::<R>(),
        );
        for lane in (0..BLOCK).map(one_by_one) {
            // SAFETY: as for `get` and `set`.
            unsafe { to.add(lane).write(map(from.add(lane).read())) }
        }
    }

    #[inline(always)]
    pub fn set(self, block: Block<'f>, values: [T; BLOCK]) {
        // SAFETY: as for `get`; no reference into the memory is alive while kernels run.
        unsafe { self.start.add(block.0 * self.stride).write(values) }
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
    /// For each narrow lane, the lane that it came from.
    origins: *const u32,
}

pub struct Frame {
    /// Only ever reached through the pointers below.
    _memory: Vec<u8>,
    at: Vec<*mut Line>,
    capacity: usize,
    /// The lanes that are not twins.
    lanes: usize,
    blocks: usize,
    arena: *mut Line,
    arena_size: usize,
    arena_used: usize,
    narrowed: Vec<Narrowed>,
    /// The registers that point into the arena, and where they pointed before.
    moved: Vec<(u32, *mut Line)>,
    pub vectors: Vectors,
}

// SAFETY: the pointers lead into the frame's own allocation, which moves between threads with it.
unsafe impl Send for Frame {}

fn lines(lanes: usize, width: u8) -> usize {
    lanes.div_ceil(BLOCK) * usize::from(width) * BLOCK / size_of::<Line>()
}

impl Frame {
    /// `arena_per_lane` is in bytes.
    pub fn new(homes: &[Home], capacity: usize, arena_per_lane: usize, vectors: Vectors) -> Frame {
        // An odd number of lines, so that columns do not all compete for the same cache sets.
        let sizes = [2, lines(capacity, 4) | 1, lines(capacity, 8) | 1];
        let class = |register: Register| if register.varies { usize::from(register.width / 4) } else { 0 };
        let mut ends = [0; 3];
        for home in homes {
            let class = class(home.register);
            ends[class] = ends[class].max((home.nth + 1) * sizes[class]);
        }
        let starts = [0, ends[0], ends[0] + ends[1]];
        let arena_size = arena_per_lane * (capacity + 16 * BLOCK) / size_of::<Line>();
        // Zeroed bytes, unlike lines, can come from the system untouched, and most of the arena is never used.
        let mut memory = vec![0_u8; (starts[2] + ends[2] + arena_size + 1) * size_of::<Line>()];
        let base = memory.as_mut_ptr().map_addr(|address| address.next_multiple_of(align_of::<Line>())).cast::<Line>();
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
            vectors,
        }
    }

    /// Readies the frame for a batch of so many careers.
    pub fn start(&mut self, lanes: usize) {
        assert!((1..=self.capacity).contains(&lanes));
        while self.depth() > 0 {
            self.widen(&[]);
        }
        (self.lanes, self.blocks) = (lanes, lanes.div_ceil(BLOCK));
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
        // SAFETY: a slot is made from one of the registers that the frame was made for.
        let start = unsafe { *self.at.get_unchecked(slot.index as usize) };
        Cells { start: start.cast(), stride: slot.stride as usize, frame: PhantomData }
    }

    /// The lanes that are not twins, where `depth` narrowings are in force.
    pub fn lanes_at(&self, depth: usize) -> usize {
        self.narrowed.get(depth).map_or(self.lanes, |narrowed| narrowed.lanes)
    }

    /// The numbers in a register, without the twins.
    ///
    /// # Safety
    /// The register must be in use at `depth` and moved by no later narrowing, and no kernel may write to the frame while
    /// the column is alive.
    #[inline(always)]
    pub unsafe fn column(&self, register: Register, depth: usize) -> Column<'_> {
        let (start, lanes) = (self.at[register.index as usize], if register.varies { self.lanes_at(depth) } else { 1 });
        // SAFETY: the invariant gives the length, and the caller rules out writes.
        let column = unsafe {
            if register.width == 4 {
                Column::Whole(from_raw_parts(start.cast(), lanes))
            } else {
                Column::Real(from_raw_parts(start.cast(), lanes))
            }
        };
        if register.varies { column } else { Column::Same(column.at(0)) }
    }

    /// How many of a rising list of lanes are not twins.
    pub fn without_twins(&self, list: &[u32]) -> usize {
        list.len() - list.iter().rev().take_while(|lane| **lane as usize >= self.lanes).count()
    }

    /// For each lane that the narrowing at `depth` kept, the lane that it came from.
    pub fn origins(&self, depth: usize) -> &[u32] {
        // SAFETY: a narrowing keeps an origin for each of its lanes until it is undone.
        unsafe { from_raw_parts(self.narrowed[depth].origins, self.lanes_at(depth + 1)) }
    }

    fn take(&mut self, lines: usize) -> *mut Line {
        self.arena_used += lines;
        self.arena.wrapping_add(self.arena_used - lines)
    }

    fn redirect(&mut self, register: Register) -> (*mut Line, *mut Line) {
        let narrow = self.take(lines(self.blocks * BLOCK, register.width));
        let wide = std::mem::replace(&mut self.at[register.index as usize], narrow);
        self.moved.push((register.index, wide));
        (wide, narrow)
    }

    /// Packs the lanes that `mask` picks into new columns: copies for `inputs`, blank ones for `fresh`, and all ones for
    /// the mask. Does nothing if no lane is picked or the arena is full.
    pub fn narrow(&mut self, mask: Register, inputs: &[Register], fresh: &[Register]) {
        let widths: usize = inputs.iter().chain(fresh).map(|register| usize::from(register.width)).sum();
        let origin_lines = self.blocks + 1;
        debug_assert!(inputs.iter().chain(fresh).all(|register| register.varies));
        if !mask.varies || self.arena_used + origin_lines + self.blocks * (1 + widths / 4) > self.arena_size {
            return;
        }
        let origins: *mut u32 = self.arena.wrapping_add(self.arena_used).cast();
        // SAFETY: the arena has just been checked to have this room, which nothing else points to.
        let list = unsafe { std::slice::from_raw_parts_mut(origins, origin_lines * BLOCK) };
        let picks = self.cells(mask.slot::<i32>());
        let picked = list_lanes(
            self,
            #[inline(always)]
            |block| picks.get(block),
            list,
        );
        let Some(&last) = list[..picked].last() else { return };
        list[picked..picked + BLOCK].fill(last);
        self.narrowed.push(Narrowed {
            lanes: self.lanes,
            blocks: self.blocks,
            arena_used: self.arena_used,
            moved_from: self.moved.len(),
            origins,
        });
        (self.lanes, self.blocks) = (self.without_twins(&list[..picked]), picked.div_ceil(BLOCK));
        self.take(self.blocks);
        for register in inputs {
            let (wide, narrow) = self.redirect(*register);
            // SAFETY: every origin is a lane of the wide column, and the narrow one has room for whole blocks.
            unsafe {
                match register.width {
                    4 => gather::<u32>(origins, self.blocks, wide.cast(), narrow.cast()),
                    _ => gather::<u64>(origins, self.blocks, wide.cast(), narrow.cast()),
                }
            }
        }
        for register in fresh.iter().chain([&mask]) {
            self.redirect(*register);
        }
        let ones = self.cells(mask.slot::<i32>());
        self.blocks(true).for_each(|block| ones.set(block, [1; BLOCK]));
    }

    /// Undoes the last narrowing. `outputs` are put back; they come in the order in which it was given them.
    pub fn widen(&mut self, outputs: &[Register]) {
        let Some(narrowed) = self.narrowed.pop() else { return };
        let mut outputs = outputs.iter().peekable();
        for (index, wide) in self.moved.drain(narrowed.moved_from..) {
            let narrow = std::mem::replace(&mut self.at[index as usize], wide);
            // SAFETY: as in `narrow`, the other way round.
            unsafe {
                match outputs.next_if(|output| output.index == index).map(|output| output.width) {
                    None => {}
                    Some(4) => scatter::<u32>(narrowed.origins, self.blocks, narrow.cast(), wide.cast()),
                    Some(_) => scatter::<u64>(narrowed.origins, self.blocks, narrow.cast(), wide.cast()),
                }
            }
        }
        (self.lanes, self.blocks, self.arena_used) = (narrowed.lanes, narrowed.blocks, narrowed.arena_used);
    }
}

/// Plain loads and stores: they cost in proportion to the lanes that are left, and beat gather instructions on most CPUs.
unsafe fn gather<T: Copy>(origins: *const u32, blocks: usize, wide: *const T, narrow: *mut T) {
    for block in (0..blocks).map(one_by_one) {
        for lane in (0..BLOCK).map(|lane| block * BLOCK + lane) {
            // SAFETY: the caller vouches for whole blocks of origins and of room.
            unsafe { narrow.add(lane).write(wide.add(origins.add(lane).read() as usize).read()) }
        }
    }
}

unsafe fn scatter<T: Copy>(origins: *const u32, blocks: usize, narrow: *const T, wide: *mut T) {
    for block in (0..blocks).map(one_by_one) {
        for lane in (0..BLOCK).map(|lane| block * BLOCK + lane) {
            // SAFETY: the caller vouches for whole blocks of origins.
            unsafe { wide.add(origins.add(lane).read() as usize).write(narrow.add(lane).read()) }
        }
    }
}
