//! Best play, exactly: a program's careers as a graph of situations, and the policy that does best on it.
//!
//! [`explore`] builds the graph. [`policy`] finds the best play of one who sees everything, [`knowledge`] of one who does
//! not, and [`optimum`] takes both to a goal that may be a ratio.

mod chain;
mod clock;
mod components;
mod explore;
mod follow;
mod graph;
mod interner;
mod knowledge;
mod optimum;
mod policy;
mod prepare;
mod rolls;
mod visits;

use std::cell::Cell;

pub use explore::explore;
pub use graph::{Graph, Move, Node};
pub use knowledge::Groups;
pub use optimum::{Allowed, Finding, Objective, Optimum};
pub use prepare::{Prepared, Recall};

use super::Progress;
use crate::error::{Error, ErrorKind, Result};

/// How much a job may take before it is refused as too large.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// In steps of about a nanosecond. They are counted, not timed, so that every machine gives the same answer.
    pub work: u64,
    pub bytes: usize,
}

impl Effort {
    /// For callers that can fall back on sampling.
    pub const QUICK: Effort = Effort { work: 1_200_000_000, bytes: 700 << 20 };
    pub const FULL: Effort = Effort { work: 20_000_000_000, bytes: 2 << 30 };

    pub fn share(self, parts: u64) -> Effort {
        Effort { work: self.work / parts, ..self }
    }
}

/// What is left of an [`Effort`].
pub struct Budget<'p> {
    work: Cell<u64>,
    bytes: usize,
    progress: &'p Progress,
}

impl<'p> Budget<'p> {
    pub fn new(effort: Effort, progress: &'p Progress) -> Self {
        Budget { work: Cell::new(effort.work), bytes: effort.bytes, progress }
    }

    /// For one more pass over a graph that has been solved.
    pub fn unlimited(progress: &'p Progress) -> Self {
        Budget::new(Effort { work: u64::MAX, ..Effort::FULL }, progress)
    }

    fn spend(&self, work: usize) -> Result<()> {
        self.work.set(self.work.get().checked_sub(work as u64).ok_or_else(too_many_situations)?);
        self.progress.proceed()
    }
}

fn too_big(cause: &str) -> Error {
    Error::of_kind(ErrorKind::TooBigToSolve, format!("too big to solve exactly: {cause}"))
}

fn too_many_situations() -> Error {
    too_big("he can come to too many situations")
}
