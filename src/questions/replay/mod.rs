//! `replay`: one career, roll by roll, or one world of an economy, year by year.

mod chronicle;
mod journal;
mod report;
mod search;

use serde::{Deserialize, Serialize};

use super::limits::{ANY_COUNT, refusal};
#[cfg(feature = "cli")]
use super::limits::{PEOPLE, YEARS};
use super::target::refuse_for_an_economy;
use super::{Question, Target, Work};
use crate::economy::{self, Wired};
use crate::error::{Error, Origin, Remedy, Result};
use crate::lang::Shelf;
use crate::scenario::{Population, bounds};
use crate::study::checks::check_scenario;
use search::Wanted;

/// Tells one career as a dated journal. At most one field says which; an empty metric is the money.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Replay {
    /// Whose career
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub target: Target,
    /// The career with this number, counted from 1 (default: 1)
    #[cfg_attr(feature = "cli", arg(long, group = "pick", value_name = "N", value_parser = ANY_COUNT.parser()))]
    pub career: Option<u64>,
    /// In an economy, the world with this number, counted from 1 (default: 1)
    #[cfg_attr(feature = "cli", arg(long, group = "pick", value_name = "N", value_parser = ANY_COUNT.parser()))]
    pub world: Option<u64>,
    /// The career or the world that did worst by this metric (default: gold; for a world, profit)
    #[cfg_attr(feature = "cli", arg(long, group = "pick", value_name = "METRIC", num_args = 0..=1, default_missing_value = ""))]
    pub worst: Option<String>,
    /// The career that did best by it
    #[cfg_attr(feature = "cli", arg(long, group = "pick", value_name = "METRIC", num_args = 0..=1, default_missing_value = ""))]
    pub best: Option<String>,
    /// A career in the middle
    #[cfg_attr(feature = "cli", arg(long, group = "pick", value_name = "METRIC", num_args = 0..=1, default_missing_value = ""))]
    pub median: Option<String>,
    /// The first career in a range, or else the nearest, as in gold=5000..6000
    #[cfg_attr(feature = "cli", arg(long, group = "pick", value_name = "METRIC=LOW..HIGH"))]
    pub within: Option<String>,
    /// Tell a world of so many people, for a target that is not an economy
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = PEOPLE.parser()))]
    pub count: Option<u64>,
    /// How many years a world has (default: the economy's, else 10)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = YEARS.parser()))]
    pub years: Option<u64>,
}

impl Replay {
    /// The metric to search by and what is wanted of it, if the career is not given by its number.
    fn search(&self) -> Result<Option<(String, Wanted)>> {
        let mut searches = Vec::new();
        for (metric, wanted) in
            [(&self.worst, Wanted::Worst), (&self.best, Wanted::Best), (&self.median, Wanted::Median)]
        {
            if let Some(metric) = metric {
                searches.push((metric.clone(), wanted));
            }
        }
        if let Some(text) = &self.within {
            let (metric, range) =
                text.rsplit_once('=').ok_or_else(|| refusal("within", text, "write METRIC=LOW..HIGH"))?;
            let (low, high, _) = bounds(&Origin::Field("within"), metric, range)?;
            searches.push((metric.trim().into(), Wanted::Within(low, high)));
        }
        if searches.len() + usize::from(self.career.is_some()) + usize::from(self.world.is_some()) > 1 {
            return Err(Error::new(
                "a replay takes only one of `career`, `world`, `worst`, `best`, `median` and `within`",
            ));
        }
        Ok(searches.pop())
    }

    fn of_economy(self, mut economy: Population) -> Result<Work> {
        refuse_for_an_economy(&[("career", self.career.is_some())])
            .map_err(|error| error.remedy(Remedy::give("world", "1", "to read one of its worlds")))?;
        let (number, search) = (ANY_COUNT.check("world", self.world)?.unwrap_or(1), self.search()?);
        economy.add_metrics("metric", search.iter().map(|(metric, _)| metric));
        Ok(Box::new(move |watcher| {
            let wired = Wired::new(&economy)?;
            let world = match search {
                Some((metric, wanted)) => search::find_world(&wired, &metric, wanted, watcher.progress)?,
                None => number,
            };
            Ok(chronicle::report(economy::chronicle(&wired, world, watcher.progress)?))
        }))
    }
}

impl Question for Replay {
    const FILES: &'static [&'static str] = &["journal.csv"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        if let Some(economy) = self.target.open_economy(self.count, self.years, shelf)? {
            return self.of_economy(economy);
        }
        let mut scenario = self.target.open(shelf)?.scenario;
        if self.world.is_some() || self.years.is_some() {
            return Err(Error::new("only an economy has worlds and years, and the target is one person's career")
                .remedy(Remedy::give("count", "40", "for a world of forty such people")));
        }
        let number = ANY_COUNT.check("career", self.career)?.unwrap_or(1);
        let search = self.search()?;
        scenario.add_metrics("metric", search.iter().map(|(metric, _)| metric))?;
        Ok(Box::new(move |watcher| {
            check_scenario(&scenario)?;
            let career = match search {
                Some((metric, wanted)) => search::find(&scenario, &metric, wanted, watcher.progress)?,
                None => number,
            };
            Ok(report::report(&scenario, journal::write(&scenario, career)?))
        }))
    }
}
