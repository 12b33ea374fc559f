//! `sweep`: one run for each combination of some settings, all with the same luck.

mod report;
mod study;

use serde::{Deserialize, Serialize};

use super::{Question, Subject, Work};
use crate::error::{Error, Result};
use crate::lang::Shelf;
use crate::scenario::Over;

/// Runs a target at each value of one or more settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Sweep {
    /// What to run
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub subject: Subject,
    /// A setting and its values: level=9..20, retry_cost=0%..100%:10%, material=gem,mundane, or material for all
    #[cfg_attr(feature = "cli", arg(long, required = true, value_name = "NAME=VALUES"))]
    pub over: Vec<String>,
    /// Show only these metrics, as in wand.cursed_rate or 'p95(gold)' (default: all, with charts of gold and days)
    #[cfg_attr(feature = "cli", arg(long))]
    pub metric: Vec<String>,
}

impl Question for Sweep {
    const FILES: &'static [&'static str] = report::FILES;

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let base = self.subject.open(shelf)?;
        let overs = Over::parse_all(&base.scenario, &self.over)?;
        if overs.is_empty() {
            return Err(Error::new("a sweep needs at least one setting in `over`"));
        }
        Ok(Box::new(move |watcher| Ok(report::report(&study::sweep(base, overs, &self.metric, watcher.progress)?))))
    }
}
