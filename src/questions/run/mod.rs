//! `run` and `roll`: the figures of one scenario, or of one expression.

mod charts;
mod report;

use serde::{Deserialize, Serialize};

use super::limits::refusal;
use super::{Question, Setup, Share, Target, Watcher, Work};
use crate::compile::{Purpose, lower};
use crate::error::{ErrorKind, Result};
use crate::lang::Shelf;
use crate::report::Report;
use crate::scenario::{Method, Record, Scenario};
use crate::study::metric_named;
use crate::study::run::{run, run_in_stages};
use report::report;

/// Where a run to a precision gives up, unless the request has its own number of careers.
const PRECISION_CAP: u64 = 100_000_000;
const FILES: &[&str] =
    &["summary.csv", "rates.csv", "gold", "days", "profit", "value", "outcomes", "gold-by-step", "days-by-step"];

/// Simulates careers, and summarises them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Run {
    /// What to run
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub target: Target,
    /// How to find its figures
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub accuracy: Accuracy,
}

/// The odds of one expression: exact where that fits, unless a number of careers is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Roll {
    /// Dice, or any expression of the rulebook language
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true))]
    pub expression: String,
    /// Its rules, settings, careers and seed
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub setup: Setup,
    /// How to find its figures
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub accuracy: Accuracy,
}

/// How the figures of one run are found, and which are added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Accuracy {
    /// Work out the true odds instead of sampling
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "precision"))]
    pub exact: bool,
    /// Run until the 95% margins are this share of the means, as in 0.1%; the careers are then a cap (default: 100M)
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE"))]
    pub precision: Option<Share>,
    /// Add a row, as in 'profit - 20 * days' or 'profit per day'; a precision looks at these (default: gold and days)
    #[cfg_attr(feature = "cli", arg(long))]
    pub metric: Vec<String>,
    /// Add the chance that a career meets a condition, as in 'gold <= 5000 and days <= 60'
    #[cfg_attr(feature = "cli", arg(long, value_name = "CONDITION"))]
    pub ask: Vec<String>,
}

impl Accuracy {
    /// A saved run keeps its method unless the request names another.
    fn apply(self, Record { mut scenario, method }: Record, setup: &Setup) -> Result<Record> {
        self.ask.iter().try_for_each(|condition| scenario.ask(condition))?;
        scenario.add_metrics("metric", &self.metric)?;
        if !self.metric.is_empty() {
            let layout = lower(&scenario, Purpose::Sample)?.layout;
            self.metric.iter().try_for_each(|name| metric_named(name.trim(), &[&layout]).map(drop))?;
        }
        let method = match self.precision {
            Some(share) if self.exact => {
                return Err(refusal("precision", &String::from(share), "exact odds have no margin"));
            }
            Some(share) => {
                scenario.careers = setup.careers.unwrap_or(PRECISION_CAP);
                Method::Precision { within: share.above_zero("precision")?, metrics: self.metric }
            }

            None if self.exact => Method::Exact,
            None if setup.careers.is_some() => Method::Sample,
            None => method,
        };
        Ok(Record { scenario, method })
    }
}

fn answer(Record { scenario, method }: &Record, watcher: &Watcher) -> Result<Report> {
    let finished = match (method, watcher.on_partial) {
        (Method::Sample, Some(on_partial)) => {
            run_in_stages(scenario, watcher.progress, |so_far| on_partial(&|| Ok(report(&so_far()?))))?
        }
        _ => run(scenario, method, watcher.progress)?,
    };
    Ok(report(&finished))
}

impl Question for Run {
    const FILES: &'static [&'static str] = FILES;
    const IS_ITS_SCENARIO: bool = true;

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let record = self.accuracy.apply(self.target.open(shelf)?, &self.target.setup)?;
        Ok(Box::new(move |watcher| answer(&record, watcher)))
    }
}

impl Question for Roll {
    const FILES: &'static [&'static str] = FILES;
    const IS_ITS_SCENARIO: bool = true;

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let mut scenario = Scenario::of_roll(&self.expression, shelf, &self.setup.rules)?;
        self.setup.apply(&mut scenario)?;
        let record = self.accuracy.apply(Record { scenario, method: Method::Sample }, &self.setup)?;
        Ok(Box::new(move |watcher| {
            if record.method == Method::Sample && self.setup.careers.is_none() {
                match run(&record.scenario, &Method::Exact, watcher.progress) {
                    Err(error) if error.kind() == ErrorKind::TooBigToSolve => {}
                    solved => return Ok(report(&solved?)),
                }
            }
            answer(&record, watcher)
        }))
    }
}
