//! The fields that say what a clever player is after.

use serde::{Deserialize, Serialize};

use super::limits::refusal;
use super::target::refuse_for_an_economy;
use crate::error::{Error, Remedy, Result};
use crate::metric::Good;
use crate::scenario::Scenario;
use crate::strategy::{Goal, Player, Problem};

/// The goal of best play. With neither field it is the most profit where the plan earns, and otherwise the cheapest success
/// of its last step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Aim {
    /// What he wants the most of, as in 'profit per day' or 'purse >= 1500' (default: profit, where the plan earns)
    #[cfg_attr(feature = "cli", arg(long, value_name = "METRIC", allow_hyphen_values = true, conflicts_with = "min"))]
    pub max: Option<String>,
    /// What he wants the least of (default otherwise: the last step's gold_per_success)
    #[cfg_attr(feature = "cli", arg(long, value_name = "METRIC", allow_hyphen_values = true))]
    pub min: Option<String>,
}

/// Whether a study plays its scenarios at their best.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Playing {
    /// Make every choice as a clever player would, rather than as is ordinary
    #[cfg_attr(feature = "cli", arg(long))]
    pub best_play: bool,
    /// His goal
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub aim: Aim,
}

impl Aim {
    pub(super) fn given(&self) -> Result<Option<Goal>> {
        match (&self.max, &self.min) {
            (Some(_), Some(min)) => Err(refusal("min", min, "he has one goal, so join the two in a formula")),
            (Some(metric), None) => Goal::new(metric, Good::More).map(Some),
            (None, metric) => metric.as_ref().map(|metric| Goal::new(metric, Good::Less)).transpose(),
        }
    }

    pub(super) fn goal(&self, scenarios: &[Scenario]) -> Result<Goal> {
        self.given()?.map_or_else(|| Goal::usual(scenarios), Ok)
    }
}

impl Playing {
    /// The player of these scenarios, at least one of which must give him a choice.
    pub(super) fn player(&self, scenarios: &[Scenario], exact: bool) -> Result<Option<Player>> {
        let Some(player) = self.player_with(exact, || self.aim.goal(scenarios))? else { return Ok(None) };
        let problems =
            scenarios.iter().map(|scenario| Problem::new(scenario, &player.goal)).collect::<Result<Vec<_>>>()?;
        if problems.iter().all(|problem| problem.sites().is_empty()) {
            return Err(
                no_choice(&scenarios[0]).remedy(Remedy::Omit { field: "best_play", to: "to run it as it is".into() })
            );
        }
        Ok(Some(player))
    }

    /// Each person of an economy plays as his scenario says.
    pub(super) fn refuse_for_an_economy(&self) -> Result<()> {
        let fields = [("best_play", self.best_play), ("max", self.aim.max.is_some()), ("min", self.aim.min.is_some())];
        refuse_for_an_economy(&fields).map_err(|error| {
            error.hint("to have a group play at its best, give it the `play.toml` of `best` as its scenario")
        })
    }

    pub(super) fn player_with(&self, exact: bool, goal: impl FnOnce() -> Result<Goal>) -> Result<Option<Player>> {
        match self.aim.given()? {
            _ if self.best_play => Ok(Some(Player { goal: goal()?, is_exact: exact })),
            None => Ok(None),
            Some(goal) => Err(Error::new(format!("`{}` is a goal for best play, which is not asked for", goal.metric))
                .remedy(Remedy::give("best_play", "", "to have him play for it"))),
        }
    }
}

pub(super) fn no_choice(scenario: &Scenario) -> Error {
    Error::new(format!(
        "the plan of \"{}\" has no choice in it: it comes to no `decision`, and its order is fixed",
        scenario.title
    ))
    .hint("declare a `decision` in a rulebook, or write `order = \"free\"` under [career]")
}
