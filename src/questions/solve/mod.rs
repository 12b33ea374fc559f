//! `solve`: the value of a setting at which a metric meets a goal.

mod report;
mod search;
mod study;
mod trials;

use serde::{Deserialize, Serialize};

use super::{Playing, Question, Subject, Work};
use crate::error::Result;
use crate::lang::Shelf;
use crate::scenario::Scenario;

/// Finds the value of a setting at which a metric meets a goal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Solve {
    /// What to run
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub subject: Subject,
    /// The setting to find
    #[serde(rename = "for")]
    #[cfg_attr(feature = "cli", arg(long = "for", value_name = "NAME"))]
    pub setting: String,
    /// What it is to bring about, as in wand.gold_per_success=6000
    #[cfg_attr(feature = "cli", arg(long, value_name = "METRIC=VALUE"))]
    pub goal: String,
    /// Where to look, as in 0%..100% (default: what the setting accepts)
    #[cfg_attr(feature = "cli", arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true))]
    pub between: Option<String>,
    /// Whether it is played at its best
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub playing: Playing,
}

impl Question for Solve {
    const FILES: &'static [&'static str] = &["solve.csv", "search"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let mut base = self.subject.open(shelf)?;
        base.scenario
            .add_metrics("goal", self.goal.rsplit_once('=').map(|(metric, _)| metric.trim_end_matches('=')))?;
        Ok(Box::new(move |watcher| {
            let player = |start: &Scenario| self.playing.player(std::slice::from_ref(start), self.subject.exact);
            let solved =
                study::solve(&base, &self.setting, &self.goal, self.between.as_deref(), player, watcher.progress)?;
            Ok(report::report(&solved))
        }))
    }
}
