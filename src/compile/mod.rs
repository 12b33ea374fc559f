//! From a scenario to one program: type check, inlining and folding.

mod layout;
mod lower;
mod optimize;

use std::collections::BTreeSet;

pub use layout::{Layout, Metric, MetricKind, Ratio, RatioKind, StepLayout};
pub use lower::{lower, outcomes_of, verify};

use crate::error::Result;
use crate::lang::ItemId;
use crate::program::Program;
use crate::scenario::Scenario;

/// What a program is for. The careers are the same for all; the bookkeeping differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Totals are summed from their parts when the career ends, which is cheapest.
    Sample,
    /// As `Sample`, with a note for each `say` and each roll.
    Narrate,
    /// Each total is kept up as the career goes, so that none has to be read.
    Solve,
}

/// What a journal makes of a note. Its values are `days`, `gold`, and then one for each gap between the words.
#[derive(Clone, Debug)]
pub struct Line {
    pub step: Option<usize>,
    pub words: Vec<String>,
    pub shown: Vec<Shown>,
    /// Written for a roll, and only needed where no `say` tells of that roll.
    pub automatic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    Number,
    Truth,
    Choice,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub program: Program,
    pub layout: Layout,
    pub lines: Vec<Line>,
    /// The rules and states that the plan can read.
    pub reads: BTreeSet<ItemId>,
    /// Those that it mentions only behind a condition that settings rule out, with that condition.
    pub ruled_out: Vec<(ItemId, String)>,
}

pub fn compile(scenario: &Scenario, purpose: Purpose) -> Result<Compiled> {
    let mut compiled = lower(scenario, purpose)?;
    optimize::optimize(&mut compiled.program);
    compiled.layout.drop_unchanged(&compiled.program.outputs);
    Ok(compiled)
}
