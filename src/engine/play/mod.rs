//! Best play, exactly: a program's careers as a graph of situations, and the policy that does best on it.
//!
//! [`explore`] builds the graph. [`policy`] finds the best play of one who sees everything, [`knowledge`] of one who does
//! not, and [`optimum`] takes both to a goal that may be a ratio.

mod chain;
mod clock;
mod components;
mod explore;
mod follow;
mod forecast;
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
pub use visits::Visits;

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
    pub const QUICK: Effort = Effort { work: 1_300_000_000, bytes: 1 << 30 };
    pub const FULL: Effort = Effort { work: 20_000_000_000, bytes: 2 << 30 };

    pub fn share(self, parts: u64) -> Effort {
        Effort { work: self.work / parts, ..self }
    }
}

/// A problem whose end is in sight may take so many times its work more.
const GRACE: u64 = 4;

/// What is left of an [`Effort`].
pub struct Budget<'p> {
    /// The work that is left, and that done.
    work: Cell<u64>,
    spent: Cell<u64>,
    /// How much more it may be granted, once its end is in sight.
    grace: Cell<u64>,
    bytes: usize,
    progress: &'p Progress,
}

impl<'p> Budget<'p> {
    pub fn new(effort: Effort, progress: &'p Progress) -> Self {
        Budget {
            work: Cell::new(effort.work),
            spent: Cell::new(0),
            grace: Cell::new(effort.work.saturating_mul(GRACE)),
            bytes: effort.bytes,
            progress,
        }
    }

    /// Half the effort, and at least the passes that a ratio takes where nothing is hidden and nothing loops.
    pub fn for_solving(graph: &Graph, effort: Effort, progress: &'p Progress) -> Self {
        let passes = if graph.components.cycles.is_empty() { 24 } else { 4 };
        Budget::new(Effort { work: (effort.work / 2).max(passes * graph.work() as u64), ..effort }, progress)
    }

    /// For one more pass over a graph that has been solved.
    pub fn unlimited(progress: &'p Progress) -> Self {
        Budget::new(Effort { work: u64::MAX, ..Effort::FULL }, progress)
    }

    fn spend(&self, work: usize) -> Result<()> {
        self.work.set(self.work.get().checked_sub(work as u64).ok_or_else(too_many_situations)?);
        self.spent.set(self.spent.get() + work as u64);
        self.progress.proceed()
    }

    /// Once most of the work is used, grants what is known to be enough to finish, if that is not too much.
    fn see_through(&self, work_to_come: impl FnOnce() -> Option<u64>) {
        if self.work.get() < self.spent.get() / 3
            && let Some(work) = work_to_come().filter(|work| *work < self.grace.get())
        {
            self.work.set(self.work.get() + self.grace.take().min(2 * work) + self.spent.get() / 2);
        }
    }
}

fn too_big(cause: &str) -> Error {
    Error::of_kind(ErrorKind::TooBigToSolve, format!("too big to solve exactly: {cause}"))
}

fn too_many_situations() -> Error {
    too_big("he can come to too many situations").hint("a total that the rules or the goal test has a situation for each of its values; a `stop`, a `deadline` or rounder amounts leave fewer")
}
