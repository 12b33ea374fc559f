//! Numbers side by side, one lane for each career: what the batch engine gives and the statistics take.

mod column;
mod vectors;

use bytemuck::Pod;

pub use column::Column;
pub use vectors::Vectors;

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
