//! `economy`: a population over the years, in many worlds. A world is one career for everybody.

mod report;
mod story;
mod study;

use serde::{Deserialize, Serialize};

use super::limits::refusal;
#[cfg(feature = "cli")]
use super::limits::{PEOPLE, YEARS};
use super::{Question, Setup, Share, Work};
use crate::economy::{Wired, outlook};
use crate::error::{Error, Remedy, Result};
use crate::lang::Shelf;
use crate::scenario::Record;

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

impl Question for Economy {
    const FILES: &'static [&'static str] = &["economy.csv", "gold", "items", "circulation", "cursed"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let Some(mut economy) = self.setup.open_economy(&self.target, self.count, self.years, shelf)? else {
            Record::find(&self.target, shelf, &self.setup.rules)?;
            return Err(Error::new("an economy needs to know how many people there are").remedy(Remedy::give(
                "count",
                "40",
                "for a group of forty",
            )));
        };
        economy.attrition = match self.attrition {
            Some(Share(share @ 0.0..=1.0)) => share,
            Some(share) => return Err(refusal("attrition", &String::from(share), "it must be at most 100%")),
            None => economy.attrition,
        };
        Ok(Box::new(move |watcher| {
            let wired = Wired::new(&economy)?;
            let outlook = outlook(&wired, watcher.progress)?;
            Ok(report::report(&outlook, &study::aftermaths(&outlook, watcher.progress)?))
        }))
    }
}
