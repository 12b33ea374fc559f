//! `solve`: the value of a setting at which a metric meets a goal.

mod report;
mod search;
mod study;
mod trials;

use serde::{Deserialize, Serialize};

use super::model::Model;
use super::{Playing, Question, Subject, Work};
use crate::error::Result;
use crate::lang::Shelf;
use crate::scenario::{Method, Record};
use crate::strategy::Player;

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
        let metric = self.goal.rsplit_once('=').map(|(metric, _)| metric.trim_end_matches('='));
        if let Some(mut economy) = self.subject.open_economy(shelf)? {
            self.playing.refuse_for_an_economy()?;
            economy.add_metrics("goal", metric);
            return Ok(self.work(economy, Method::Sample, |_, _| Ok(None)));
        }
        let Record { mut scenario, method } = self.subject.open(shelf)?;
        scenario.add_metrics("goal", metric)?;
        Ok(self.work(scenario, method, |solve, start| {
            solve.playing.player(std::slice::from_ref(start), solve.subject.exact)
        }))
    }
}

impl Solve {
    fn work<M: Model>(self, base: M, method: Method, player: fn(&Solve, &M) -> Result<Option<Player>>) -> Work {
        Box::new(move |watcher| {
            let (between, player) = (self.between.as_deref(), |start: &M| player(&self, start));
            Ok(report::report(&study::solve(
                &base,
                &method,
                &self.setting,
                &self.goal,
                between,
                player,
                watcher.progress,
            )?))
        })
    }
}
