//! `sensitivity`: which rules and states matter, found by nudging each in turn.

mod moves;
mod report;
mod study;

use serde::{Deserialize, Serialize};

use super::{Question, Subject, Work};
use crate::error::Result;
use crate::lang::Shelf;

/// Finds the rules and states that move a metric most.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Sensitivity {
    /// What to run
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub subject: Subject,
    /// What to watch (default: the last step's gold_per_success)
    #[cfg_attr(feature = "cli", arg(long))]
    pub metric: Option<String>,
}

impl Question for Sensitivity {
    const FILES: &'static [&'static str] = &["sensitivity.csv", "tornado"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let mut base = self.subject.open(shelf)?;
        base.scenario.add_metrics("metric", &self.metric)?;
        Ok(Box::new(move |watcher| {
            Ok(report::report(&base, &study::effects(&base, self.metric.as_deref(), watcher.progress)?))
        }))
    }
}
