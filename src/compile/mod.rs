//! From a scenario to one program: type check, inlining and folding.

pub mod economy;
mod layout;
mod lower;
mod optimize;
mod probe;
mod site;

use std::collections::{BTreeMap, BTreeSet};

pub use layout::{Layout, Limits, OutcomeLayout, Ratio, Reported, StepLayout};
pub use lower::{lower, outcomes_of, takes_list, verify};
pub use optimize::rotate;
pub use optimize::shrink;
pub use probe::{Probe, Probing};
pub use site::{Answer, Fact, Knowledge, ORDINARY, RETIRE, Site};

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
    /// A person or the world of an economy, which stops at a day and goes on later.
    Economy,
    /// As `Solve`, with a `Choose` for each choice that the scenario's play leaves open.
    Play,
    /// As `Sample`, with a `Choose` that can overrule each choice, for a [`Probing`] to fill in.
    Probe,
}

/// What a journal makes of a note. Its values are `days`, `gold`, and then one for each gap between the words.
#[derive(Clone, Debug)]
pub struct Narration {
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
    pub lines: Vec<Narration>,
    /// What each `Choose` is about.
    pub sites: Vec<Site>,
    /// The rules and states that the plan can read.
    pub reads: BTreeSet<ItemId>,
    /// Those that it mentions only behind a condition that settings rule out, with that condition.
    pub ruled_out: BTreeMap<ItemId, String>,
}

impl Compiled {
    /// Whether both give the same results in every career.
    pub fn is_same_as(&self, other: &Compiled) -> bool {
        let (own, theirs) = (&self.program, &other.program);
        own.body == theirs.body
            && own.outputs == theirs.outputs
            && own.tables == theirs.tables
            && self.layout.metrics().eq(other.layout.metrics())
    }
}

pub fn compile(scenario: &Scenario, purpose: Purpose) -> Result<Compiled> {
    let mut compiled = lower(scenario, purpose)?;
    optimize::optimize(&mut compiled.program);
    compiled.layout.drop_unchanged(&compiled.program.outputs);
    Ok(compiled)
}

/// A program that was lowered for sampling, made ready to run with only these of its outputs.
pub fn narrowed(mut program: Program, outputs: &[usize]) -> Program {
    program.outputs = outputs.iter().map(|output| program.outputs[*output]).collect();
    optimize::optimize(&mut program);
    program
}
