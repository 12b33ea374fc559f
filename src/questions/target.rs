//! The fields that several questions share, and what they do to a scenario.

use serde::{Deserialize, Serialize};

use super::limits::{ANY_COUNT, PEOPLE, YEARS};
use super::model::INCOME_A_HEAD;
use crate::error::{Error, Remedy, Result};
use crate::lang::Shelf;
use crate::scenario::{Adjustable, Method, Population, Record, Scenario};

const USUAL_YEARS: u64 = 10;

/// Changes to whatever a request is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Setup {
    /// Load a rulebook or a house-rule file as well
    #[cfg_attr(feature = "cli", arg(long, value_name = "BOOK"))]
    pub rules: Vec<String>,
    /// Give a rule, a state or an input a value, as in retry_cost=25%; in an economy also a world name, GROUP.count or EVENT=off
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=VALUE"))]
    pub set: Vec<String>,
    /// How many careers, as in 50000 or 10M (default: the scenario's, else 1M)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", allow_negative_numbers = true, value_parser = ANY_COUNT.parser()))]
    pub careers: Option<u64>,
    /// The same seed gives the same careers (default: the scenario's, else 1)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", allow_negative_numbers = true))]
    pub seed: Option<u64>,
    /// The most loop rounds that one career may take (default: 1M)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = ANY_COUNT.parser()))]
    pub max_rounds: Option<u64>,
}

/// One scenario, and changes to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Target {
    /// A scenario file, a run.json, a shipped scenario, or an activity such as highlevel.ring. Studies and replay also take an economy
    pub target: String,
    /// Run the only step this many times
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = ANY_COUNT.parser()))]
    pub times: Option<u64>,
    /// Repeat the only step until this outcome; a bare activity repeats until it succeeds
    #[cfg_attr(feature = "cli", arg(long, value_name = "OUTCOME", value_delimiter = ','))]
    pub until: Vec<String>,
    /// Repeat the plan until this many days have gone by
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = ANY_COUNT.parser()))]
    pub days: Option<u64>,
    /// End the career on this day, even in the middle of a try
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = ANY_COUNT.parser()))]
    pub deadline: Option<u64>,
    /// Its rules, settings, careers and seed
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub setup: Setup,
}

/// What a study of one target is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Subject {
    /// The scenario
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub target: Target,
    /// Work out the true odds instead of sampling
    #[cfg_attr(feature = "cli", arg(long))]
    pub exact: bool,
    /// Add a metric for the chance of a condition, as in 'gold <= 5000'
    #[cfg_attr(feature = "cli", arg(long, value_name = "CONDITION"))]
    pub ask: Vec<String>,
}

impl Setup {
    pub(super) fn add_rules(&self, scenario: &mut Scenario, shelf: &Shelf) -> Result<()> {
        self.rules.iter().try_for_each(|book| scenario.add_rules(shelf, book))
    }

    pub(super) fn apply_limits(&self, scenario: &mut Scenario) -> Result<()> {
        scenario.careers = ANY_COUNT.check("careers", self.careers)?.unwrap_or(scenario.careers);
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        scenario.max_rounds = ANY_COUNT.check("max_rounds", self.max_rounds)?.unwrap_or(scenario.max_rounds);
        Ok(())
    }

    /// All but the rules, which are loaded as the target is opened.
    pub(super) fn apply(&self, scenario: &mut Scenario) -> Result<()> {
        self.apply_limits(scenario)?;
        scenario.set_all("set", self.set.iter().map(String::as_str))
    }

    pub(super) fn apply_to_economy(&self, economy: &mut Population, shelf: &Shelf) -> Result<()> {
        economy.scenarios_mut().try_for_each(|scenario| self.apply_limits(scenario))?;
        economy.careers = self.careers.unwrap_or(economy.careers);
        economy.seed = self.seed.unwrap_or(economy.seed);
        self.rules.iter().try_for_each(|book| economy.add_rules(shelf, book))?;
        economy.set_all("set", self.set.iter().map(String::as_str))
    }

    /// The economy that `target` names or, with a `count`, so many people who follow it. `None` for any other target.
    pub(super) fn open_economy(
        &self,
        target: &str,
        count: Option<u64>,
        years: Option<u64>,
        shelf: &Shelf,
    ) -> Result<Option<Population>> {
        let mut economy = match (Population::find(target, shelf)?, PEOPLE.check("count", count)?) {
            (None, None) => return Ok(None),
            (Some(economy), None) => economy,
            (Some(_), Some(_)) => {
                return Err(Error::new("in an economy each group has its own `count`")
                    .remedy(Remedy::Omit { field: "count", to: "for an economy".into() }));
            }
            (None, Some(count)) => {
                Population::of_one_group(Record::find(target, shelf, &self.rules)?.scenario, count, USUAL_YEARS)
            }
        };
        economy.years = YEARS.check("years", years)?.unwrap_or(economy.years);
        self.apply_to_economy(&mut economy, shelf)?;
        Ok(Some(economy))
    }
}

/// Refuses the first of these fields that was given.
pub(super) fn refuse_for_an_economy(fields: &[(&'static str, bool)]) -> Result<()> {
    let Some((field, _)) = fields.iter().find(|(_, is_given)| *is_given) else { return Ok(()) };
    Err(Error::new(format!("`{field}` is for one person's career, and the target is an economy"))
        .remedy(Remedy::Omit { field, to: "for an economy".into() }))
}

impl Target {
    /// A scenario file, a `run.json`, a shipped scenario or an activity, with each of these `NAME=VALUE`.
    pub fn new(target: &str, set: &[&str]) -> Self {
        let setup = Setup { set: set.iter().map(|&setting| setting.into()).collect(), ..Setup::default() };
        Target { target: target.into(), setup, ..Target::default() }
    }

    pub(crate) fn open(&self, shelf: &Shelf) -> Result<Record> {
        let mut record = Record::find(&self.target, shelf, &self.setup.rules)?;
        self.adjust(&mut record.scenario)?;
        Ok(record)
    }

    /// As [`Setup::open_economy`].
    pub(super) fn open_economy(
        &self,
        count: Option<u64>,
        years: Option<u64>,
        shelf: &Shelf,
    ) -> Result<Option<Population>> {
        let Some(economy) = self.setup.open_economy(&self.target, count, years, shelf)? else { return Ok(None) };
        refuse_for_an_economy(&[
            ("times", self.times.is_some()),
            ("until", !self.until.is_empty()),
            ("days", self.days.is_some()),
            ("deadline", self.deadline.is_some()),
        ])?;
        Ok(Some(economy))
    }

    fn adjust(&self, scenario: &mut Scenario) -> Result<()> {
        if self.times.is_some() || !self.until.is_empty() {
            scenario.repeat_step(ANY_COUNT.check("times", self.times)?, &self.until)?;
        }
        if let Some(days) = ANY_COUNT.check("days", self.days)? {
            scenario.days = Some(days as f64);
        }
        if let Some(deadline) = ANY_COUNT.check("deadline", self.deadline)? {
            scenario.deadline = Some(deadline as f64);
        }
        self.setup.apply(scenario)
    }
}

impl From<Target> for Subject {
    fn from(target: Target) -> Self {
        Subject { target, ..Subject::default() }
    }
}

impl Subject {
    pub(super) fn open(&self, shelf: &Shelf) -> Result<Record> {
        let mut scenario = Record::find(&self.target.target, shelf, &self.target.setup.rules)?.scenario;
        self.adjust(&mut scenario)?;
        Ok(Record { scenario, method: if self.exact { Method::Exact } else { Method::Sample } })
    }

    /// `None` unless the target is an economy.
    pub(super) fn open_economy(&self, shelf: &Shelf) -> Result<Option<Population>> {
        let Some(mut economy) = self.target.open_economy(None, None, shelf)? else { return Ok(None) };
        refuse_for_an_economy(&[("exact", self.exact)])?;
        economy.add_metrics("metric", [INCOME_A_HEAD]);
        economy.add_metrics("ask", &self.ask);
        Ok(Some(economy))
    }

    pub(super) fn adjust(&self, scenario: &mut Scenario) -> Result<()> {
        self.target.adjust(scenario)?;
        self.ask.iter().try_for_each(|condition| scenario.ask(condition))
    }
}
