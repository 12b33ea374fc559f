//! `sweep`: one run for each combination of some settings, all with the same luck.

mod report;
mod study;

use serde::{Deserialize, Serialize};

use super::limits::ANY_COUNT;
use super::model::Model;
use super::{Playing, Question, Subject, Work};
use crate::error::{Error, Result};
use crate::lang::Shelf;
use crate::scenario::{Adjustable, Method, Over, Population};
use study::Plan;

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
    /// Show only the best cells, ranked by the goal or else by the first metric
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = ANY_COUNT.parser()))]
    pub top: Option<u64>,
    /// Whether it is played at its best
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub playing: Playing,
}

impl Sweep {
    fn overs(&self, base: &impl Adjustable) -> Result<Vec<Over>> {
        let overs = Over::parse_all(base, &self.over)?;
        if overs.is_empty() {
            return Err(Error::new("a sweep needs at least one setting in `over`"));
        }
        Ok(overs)
    }

    fn of_economy(self, mut base: Population, top: Option<usize>) -> Result<Work> {
        // A ranking can have a goal without best play.
        if top.is_none() || self.playing.best_play {
            self.playing.refuse_for_an_economy()?;
        }
        let (overs, goal) = (self.overs(&base)?, self.playing.aim.given()?);
        base.add_metrics("metric", self.metric.iter().chain(goal.iter().map(|goal| &goal.metric)));
        Ok(work(Plan { base, method: Method::Sample, overs, metrics: self.metric, goal, player: None, top }))
    }
}

fn work(plan: Plan<impl Model>) -> Work {
    Box::new(move |watcher| Ok(report::report(&study::sweep(plan, watcher.progress)?)))
}

impl Question for Sweep {
    const FILES: &'static [&'static str] = report::FILES;

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let top = ANY_COUNT.check("top", self.top)?.map(|top| top as usize);
        if let Some(economy) = self.subject.open_economy(shelf)? {
            return self.of_economy(economy, top);
        }
        let mut base = self.subject.open(shelf)?;
        let overs = self.overs(&base.scenario)?;
        base.scenario.add_metrics("metric", &self.metric)?;
        let corners = [overs.iter().map(|_| 0).collect(), overs.iter().map(|over| over.values.len() - 1).collect()];
        let corners = corners.iter().map(|cell| base.scenario.at(&overs, cell)).collect::<Result<Vec<_>>>()?;
        // A ranking can have a goal without best play.
        let player = if top.is_some() && !self.playing.best_play {
            None
        } else {
            self.playing.player(&corners, self.subject.exact)?
        };
        let goal = match &player {
            Some(player) if self.metric.is_empty() => Some(player.goal.clone()),
            None if top.is_some() && self.metric.is_empty() => Some(self.playing.aim.goal(&corners)?),
            _ => self.playing.aim.given()?,
        };
        goal.iter().try_for_each(|goal| goal.add_to(&mut base.scenario))?;
        Ok(work(Plan { base: base.scenario, method: base.method, overs, metrics: self.metric, goal, player, top }))
    }
}
