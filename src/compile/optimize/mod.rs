//! Makes a program cheaper without changing one bit of its results, so that what a plan does not use costs nothing.

mod hoist;
mod jump_threading;
mod rotate;
mod simplify;

pub use rotate::rotate;

use crate::program::liveness::Liveness;
use crate::program::{Program, ranges, walk};

/// Each round exposes more constants; in practice three or four find them all.
const MAX_ROUNDS: usize = 8;

pub fn optimize(program: &mut Program) {
    shrink(program);
    Liveness::prune(program);
    hoist::hoist(program);
}

pub fn shrink(program: &mut Program) {
    let mut size = usize::MAX;
    for _ in 0..MAX_ROUNDS {
        let ranges = ranges(program, program.max_rounds);
        simplify::simplify(program, &ranges);
        Liveness::prune(program);
        jump_threading::thread_jumps(program);
        let before = std::mem::replace(&mut size, 0);
        walk(&program.body, &mut |stmt| size += 1 + stmt.reads().count());
        if size == before {
            break;
        }
    }
}
