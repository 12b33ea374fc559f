//! An economy: groups of people, each with a scenario, followed over the years.

use std::sync::Arc;

use super::toml_entry::TomlEntry;
use super::{MAX_CAREERS, Record, Scenario};
use crate::error::{Error, Result, Source};
use crate::lang::{Scale, Shelf};

pub const MAX_PEOPLE: u64 = 1_000_000;
pub const MAX_YEARS: u64 = 1_000;
pub const DAYS_IN_YEAR: f64 = 365.0;

const TOP_KEYS: [&str; 7] = ["title", "years", "attrition", "careers", "seed", "population", "format"];
const GROUP_KEYS: [&str; 4] = ["name", "count", "scenario", "set"];

#[derive(Clone, Debug)]
pub struct Population {
    pub title: String,
    pub years: u64,
    /// The share of items that is used up or lost each year.
    pub attrition: f64,
    pub careers: u64,
    pub seed: u64,
    pub groups: Vec<Group>,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub count: u64,
    pub scenario: Scenario,
}

impl Population {
    /// The economy in a file or in the binary, or `None` if `target` is something else.
    pub fn find(target: &str, shelf: &Shelf) -> Result<Option<Population>> {
        if super::has_extension(target, "json") {
            return Ok(None);
        }
        let Some((source, shelf)) = Scenario::source_of(target, shelf)? else { return Ok(None) };
        Self::parse(&source, &shelf)
    }

    pub fn of_one_group(scenario: Scenario, count: u64, years: u64) -> Population {
        let Scenario { careers, seed, .. } = scenario;
        let name = Some(scenario.title.clone()).filter(|title| title != "all").unwrap_or_else(|| "everyone".into());
        Population {
            title: scenario.title.clone(),
            years,
            attrition: 0.0,
            careers,
            seed,
            groups: vec![Group { name, count, scenario }],
        }
    }

    pub fn people(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    pub(super) fn parse(source: &Arc<Source>, shelf: &Shelf) -> Result<Option<Population>> {
        TomlEntry::read(source, |top| {
            if top.get("population").is_none() && top.get("years").is_none() {
                return Ok(None);
            }
            top.refuse_newer_format()?;
            top.only(&TOP_KEYS, |key| {
                GROUP_KEYS.contains(&key).then(|| format!("`{key}` goes under a [[population]]"))
            })?;
            let population = top.require("population", "a group: `[[population]]`, with its `count` and `scenario`")?;
            let mut economy = Population {
                title: top.get("title").map_or(Ok(Shelf::name_of(source.name())), TomlEntry::string)?.into(),
                years: top.require("years", "`years = 10`")?.count(1, MAX_YEARS)?,
                attrition: top.get("attrition").map_or(Ok(0.0), attrition)?,
                careers: top.get("careers").map_or(Ok(1_000_000), |careers| careers.count(1, MAX_CAREERS))?,
                seed: top.get("seed").map_or(Ok(1), |seed| seed.count(0, u64::MAX))?,
                groups: Vec::new(),
            };
            population.elements().into_iter().try_for_each(|group| economy.read_group(group, shelf))?;
            match economy.people() {
                0 => Err(population.place().error("the population has no groups")),
                1..=MAX_PEOPLE => Ok(Some(economy)),
                _ => Err(population.place().error("an economy has at most 1,000,000 people")),
            }
        })
    }

    fn read_group(&mut self, table: TomlEntry, shelf: &Shelf) -> Result<()> {
        table.only(&GROUP_KEYS, |key| {
            TOP_KEYS.contains(&key).then(|| format!("`{key}` goes at the top of the file, before any [[population]]"))
        })?;
        let target = table.require("scenario", "what these people do, as in `scenario = \"potion-shop\"`")?;
        let named = table.get("name").unwrap_or(target);
        let name = named.string()?;
        if name == "all" || self.groups.iter().any(|group| group.name == name) {
            let problem = if name == "all" { "results use that name" } else { "another group has that name" };
            return Err(named.place().error(format!("a group cannot be called `{name}`: {problem}")));
        }
        let mut scenario =
            Record::find(target.string()?, shelf, &[]).map_err(|error| error.at(target.place()))?.scenario;
        for (setting, entry) in table.get("set").map(TomlEntry::assignments).transpose()?.unwrap_or_default() {
            scenario
                .assign(&scenario.setting(&setting).map_err(|error| error.at(entry.key_place()))?, entry.formula()?)?;
        }
        self.groups.push(Group {
            name: name.into(),
            count: table.require("count", "`count = 40`")?.count(1, MAX_PEOPLE)?,
            scenario,
        });
        Ok(())
    }
}

fn attrition(entry: TomlEntry) -> Result<f64, Error> {
    let formula = entry.formula()?;
    formula.refuse_slips(Some(Scale::Share))?;
    let share = formula.expr.plain_number().map(|(share, _)| share).filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| entry.place().error("`attrition` must be a share from 0% to 100%"))
}
