//! `economy`: a population over the years, in many worlds. A world is one career for everybody.

mod report;
mod study;
mod worlds;

use serde::{Deserialize, Serialize};

use super::limits::{Count, refusal};
use super::{Question, Setup, Share, Work};
use crate::error::{Error, Remedy, Result};
use crate::lang::Shelf;
use crate::scenario::{MAX_PEOPLE, MAX_YEARS, Population, Record, Scenario};

const PEOPLE: Count = Count(MAX_PEOPLE);
const YEARS: Count = Count(MAX_YEARS);
const USUAL_YEARS: u64 = 10;

/// Follows a population over the years: what it spends, earns and puts on the market.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Economy {
    /// An economy file, a shipped economy, or any target for one group
    pub target: String,
    /// Its rules, settings, careers and seed
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub setup: Setup,
    /// The people in the group, for a target that is not an economy
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = PEOPLE.parser()))]
    pub count: Option<u64>,
    /// How many years of 365 days (default: the economy's, else 10)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = YEARS.parser()))]
    pub years: Option<u64>,
    /// The share of items that is used up or lost each year (default: the economy's, else 0%)
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE"))]
    pub attrition: Option<Share>,
}

impl Economy {
    fn open(&self, shelf: &Shelf) -> Result<Population> {
        match (Population::find(&self.target, shelf)?, PEOPLE.check("count", self.count)?) {
            (Some(population), None) => Ok(population),
            (Some(_), Some(_)) => Err(Error::new("in an economy each group has its own `count`")
                .remedy(Remedy::Omit { field: "count", to: "for an economy".into() })),
            (None, count) => {
                let scenario = Record::find(&self.target, shelf, &self.setup.rules)?.scenario;
                let unknown = || {
                    Error::new("an economy needs to know how many people there are").remedy(Remedy::give(
                        "count",
                        "40",
                        "for a group of forty",
                    ))
                };
                Ok(Population::of_one_group(scenario, count.ok_or_else(unknown)?, USUAL_YEARS))
            }
        }
    }
}

impl Question for Economy {
    const FILES: &'static [&'static str] = &["economy.csv", "gold", "items", "circulation", "cursed"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let mut population = self.open(shelf)?;
        population.years = YEARS.check("years", self.years)?.unwrap_or(population.years);
        population.attrition = match self.attrition {
            Some(Share(share @ 0.0..=1.0)) => share,
            Some(share) => return Err(refusal("attrition", &String::from(share), "it must be at most 100%")),
            None => population.attrition,
        };
        population.careers = self.setup.careers.unwrap_or(population.careers);
        population.seed = self.setup.seed.unwrap_or(population.seed);
        let mut scenarios: Vec<&mut Scenario> = population.groups.iter_mut().map(|group| &mut group.scenario).collect();
        for scenario in &mut scenarios {
            self.setup.apply_limits(scenario)?;
            self.setup.add_rules(scenario, shelf)?;
        }
        Scenario::set_where_known(&mut scenarios, &self.setup.set)?;
        Ok(Box::new(move |watcher| Ok(report::report(&study::outlook(population, watcher.progress)?))))
    }
}
