//! `sensitivity`: which rules and states matter, found by nudging each in turn.

mod moves;
mod report;
mod study;

use serde::{Deserialize, Serialize};

use super::model::INCOME_A_HEAD;
use super::{Question, Subject, Work};
use crate::error::Result;
use crate::lang::Shelf;
use crate::scenario::{Method, Record};
use moves::Movable;

/// Finds the rules and states that move a metric most.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Sensitivity {
    /// What to run
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub subject: Subject,
    /// What to watch (default: the last step's gold_per_success; in an economy, 'profit per person_year')
    #[cfg_attr(feature = "cli", arg(long))]
    pub metric: Option<String>,
}

impl Question for Sensitivity {
    const FILES: &'static [&'static str] = &["sensitivity.csv", "tornado"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        if let Some(mut economy) = self.subject.open_economy(shelf)? {
            economy.add_metrics("metric", &self.metric);
            return Ok(work(economy, Method::Sample, self.metric.or(Some(INCOME_A_HEAD.into()))));
        }
        let Record { mut scenario, method } = self.subject.open(shelf)?;
        scenario.add_metrics("metric", &self.metric)?;
        Ok(work(scenario, method, self.metric))
    }
}

fn work(base: impl Movable, method: Method, metric: Option<String>) -> Work {
    Box::new(move |watcher| {
        Ok(report::report(&base.about(&method), &study::effects(&base, &method, metric.as_deref(), watcher.progress)?))
    })
}
