//! A scenario in `run.json`: all that it takes to run it again, on a machine that lacks the user's files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::target::has_extension;
use super::{Scenario, Setting};
use crate::error::{Error, Origin, Remedy, Result, Source};
use crate::lang::{Formula, Library, MAX_FILE_BYTES, Shelf};

const FORMAT: u32 = 1;
/// It may hold a whole catalogue.
const MAX_RECORD_BYTES: u64 = 512 * MAX_FILE_BYTES;

/// How to find a scenario's results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Simulate the scenario's number of careers.
    #[default]
    Sample,
    /// Work out the true odds.
    Exact,
    /// Simulate until the 95% margins of these metrics are within a share of their means, or the careers run out.
    Precision {
        /// 0.001 for 0.1%.
        within: f64,
        /// Names of rows of the summary; `gold` and `days` if there are none.
        metrics: Vec<String>,
    },
}

#[derive(Clone, Debug)]
pub struct Record {
    pub scenario: Scenario,
    pub method: Method,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    version: String,
    seed: u64,
    careers: u64,
    method: Method,
    max_rounds: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    roll: Option<String>,
    asks: Vec<String>,

    scenario: toml::Table,
    /// For the reader: it follows from the scenario and the rulebooks.
    #[serde(skip_deserializing)]
    in_force: BTreeMap<String, String>,
    rulebooks: BTreeMap<String, String>,
}

impl Record {
    /// Opens any target, with `rules` laid over it. Only a saved run has a method of its own.
    pub fn find(target: &str, shelf: &Shelf, rules: &[String]) -> Result<Self> {
        if !(has_extension(target, "json") && shelf.files.may_have(&shelf.path(target))) {
            return Ok(Record { scenario: Scenario::find(target, shelf, rules)?, method: Method::Sample });
        }
        let mut record = Self::from_json(target, Self::read_json(target, shelf)?, shelf)?;
        rules.iter().try_for_each(|book| record.scenario.add_rules(shelf, book))?;
        Ok(record)
    }

    /// What every `run.json` starts with.
    pub fn heading() -> serde_json::Value {
        serde_json::json!({ "format": FORMAT, "version": env!("CARGO_PKG_VERSION") })
    }

    /// A `run.json`, in a format that this release reads.
    pub fn read_json(target: &str, shelf: &Shelf) -> Result<serde_json::Value> {
        let text = shelf.files.text(&shelf.path(target), MAX_RECORD_BYTES)?;
        let json: serde_json::Value = serde_json::from_str(&text).map_err(|cause| Self::unreadable(target, cause))?;
        if json["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err(Error::new(format!("{target} was saved in a newer format than this release reads")));
        }
        Ok(json)
    }

    pub fn unreadable(name: &str, cause: serde_json::Error) -> Error {
        Error::new(format!("{name} is not a saved run: {cause}"))
    }

    fn from_json(name: &str, json: serde_json::Value, shelf: &Shelf) -> Result<Self> {
        if json.get("scenario").is_none() && json.get("request").is_some() {
            let error = Error::new(format!("{name} is a saved study that has no one scenario"));
            return Err(error.remedy(Remedy::Ask { question: "repeat", to: "to do it again".into() }));
        }
        let stored: Stored = serde_json::from_value(json).map_err(|cause| Self::unreadable(name, cause))?;
        let shelf = Shelf::of_rulebooks(stored.rulebooks.into_iter().chain(shelf.files.rulebooks().clone()).collect());
        let mut scenario = match &stored.roll {
            None => {
                Scenario::parse(&Source::new(format!("the scenario in {name}"), stored.scenario.to_string()), &shelf)?
            }
            Some(expression) => stored_roll(expression, &stored.scenario, &shelf)?,
        };
        if !(1..=super::MAX_CAREERS).contains(&stored.careers) {
            return Err(Error::new(format!("`careers` in {name} must be from 1 to 10^12")));
        }
        (scenario.seed, scenario.careers, scenario.max_rounds) = (stored.seed, stored.careers, stored.max_rounds);
        stored.asks.iter().try_for_each(|ask| scenario.ask(ask))?;

        Ok(Record { scenario, method: stored.method })
    }

    pub fn to_json(&self) -> serde_json::Value {
        let scenario = &self.scenario;
        let in_force = |setting: &Setting| match setting {
            Setting::Earning { .. } => None,
            _ => Some((scenario.qualified_name(setting), scenario.text_of(setting)?.to_owned())),
        };
        let mut table = scenario.to_table(str::to_owned);
        table.retain(|key, _| key != "careers" && key != "seed");
        let stored = Stored {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            seed: scenario.seed,
            careers: scenario.careers,
            method: self.method.clone(),
            max_rounds: scenario.max_rounds,
            roll: scenario.value.as_ref().map(|value| value.text().into()),
            asks: scenario.asks.iter().map(|ask| ask.text().into()).collect(),

            scenario: table,
            in_force: scenario.all_settings().iter().filter_map(in_force).collect(),
            rulebooks: scenario.library.books().map(|book| (book.name.clone(), book.source.text.clone())).collect(),
        };
        serde_json::to_value(&stored).unwrap_or_default()
    }
}

/// A roll has rulebooks and settings, but no plan.
fn stored_roll(expression: &str, table: &toml::Table, shelf: &Shelf) -> Result<Scenario> {
    let mut scenario = Scenario::new(expression, Library::default());
    for book in table.get("rules").and_then(toml::Value::as_array).into_iter().flatten().filter_map(toml::Value::as_str)
    {
        scenario.add_rules(shelf, book)?;
    }
    for (name, value) in ["character", "house_rules"].iter().filter_map(|key| table.get(*key)?.as_table()).flatten() {
        scenario.set(&format!("{name}={}", value.as_str().map_or_else(|| value.to_string(), String::from)))?;
    }
    let metrics = table.get("metrics").and_then(toml::Value::as_array).into_iter().flatten();
    scenario.add_metrics("metric", metrics.filter_map(toml::Value::as_str))?;
    scenario.value = Some(Formula::parse(&Origin::Field("expression"), "", expression)?);
    Ok(scenario)
}
