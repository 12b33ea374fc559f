//! `best`: what a clever player would do, in words that a player can follow.

mod charts;
mod exact;
mod outcome;
mod prose;
mod report;
mod sampled;
mod study;
mod words;

use serde::{Deserialize, Serialize};

use super::aim::no_choice;
use super::{Aim, Question, Subject, Work};
use crate::error::{Remedy, Result};
use crate::lang::Shelf;
use crate::scenario::Adjustable;

use crate::strategy::Problem;
use crate::study::checks::check_scenario;
use study::{Approach, Study};

/// Finds the best play: exactly where that fits, and otherwise, or if the careers are given, by sampling.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Best {
    /// What to play
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub subject: Subject,
    /// His goal
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub aim: Aim,
    /// Leave a setting to him as well, for the whole career: helpers=0..3, or material for all its choices
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME[=VALUES]"))]
    pub choose: Vec<String>,
}

impl Question for Best {
    const FILES: &'static [&'static str] = report::FILES;

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let base = self.subject.open(shelf)?.scenario;
        check_scenario(&base)?;
        let overs = self.choose.iter().map(|text| study::chosen(&base, text)).collect::<Result<Vec<_>>>()?;
        let cells = study::cells(&base, &overs)?;
        let corners = [&cells[0], &cells[cells.len() - 1]]
            .map(|cell| base.at(&overs, cell))
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let goal = self.aim.goal(&corners)?;
        if Problem::new(&corners[0], &goal)?.sites().is_empty() && overs.is_empty() {
            return Err(no_choice(&base).remedy(Remedy::give("choose", "NAME=VALUES", "to leave a setting to him")));
        }
        let approach = match (self.subject.exact, self.subject.target.setup.careers) {
            (true, _) => Approach::Exact,
            (_, Some(_)) => Approach::Sample,
            _ => Approach::Either,
        };
        let study = Study { base, goal, overs, cells, approach };
        Ok(Box::new(move |watcher| Ok(report::report(&study, study.run(watcher.progress)?))))
    }
}
