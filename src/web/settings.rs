//! What the page holds, and the target and the files that it stands for.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::error::{Error, Origin, Result};
use crate::lang::ast::Kind;
use crate::lang::{Files, MAX_FILE_BYTES, Shelf};
use crate::questions::{Setup, Target};
use crate::scenario::{Adjustable, Record, Scenario, parse_count};

/// The rulebook that the page lays over any target.
pub const HOUSE_RULES: &str = "my_rules";
/// What a downloaded scenario is called.
pub const SCENARIO_FILE: &str = "scenario.toml";
const MOST_CAREERS: u64 = 100_000_000;

/// The user's own files, as they were when the server started.
#[derive(Default)]
pub struct Own {
    /// What the page opens on.
    pub target: Option<String>,
    is_scenario: bool,
    /// Rulebooks that are laid over every target, as they were named.
    pub rules: Vec<String>,
    /// The text of each of the user's rulebooks, by its name.
    rulebooks: BTreeMap<String, String>,
    files: BTreeMap<String, Arc<[u8]>>,
}

impl Own {
    pub fn read(target: Option<&str>, rules: &[String]) -> Result<Own> {
        let shelf = Shelf::on_disk();
        let mut own = Own { rules: rules.into(), ..Own::default() };
        let scenario = match target {
            Some(target) => own.open(target, &shelf)?,
            None => Scenario::of_roll("0", &shelf, rules)?,
        };
        own.rulebooks = scenario.own_books().map(|book| (book.name.clone(), book.source.text.clone())).collect();
        own.files = shelf.files.contents();
        Ok(own)
    }

    /// For a rulebook, the page opens on its first activity.
    fn open(&mut self, target: &str, shelf: &Shelf) -> Result<Scenario> {
        let Some(mut rulebook) = Scenario::of_rulebook(target, shelf)? else {
            (self.target, self.is_scenario) = (Some(target.into()), true);
            return Ok(Record::find(target, shelf, &self.rules)?.scenario);
        };
        self.rules.iter().try_for_each(|book| rulebook.add_rules(shelf, book))?;
        self.rules.insert(0, target.into());
        let mut activities = rulebook.library.items(Kind::Activity).map(|item| rulebook.library.qualified(item));
        self.target = activities.find(|name| name.starts_with(&format!("{}.", rulebook.title)));
        drop(activities);
        Ok(rulebook)
    }

    pub fn offers_scenario(&self) -> Option<&str> {
        self.target.as_deref().filter(|_| self.is_scenario)
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub target: String,
    /// By qualified name.
    pub set: BTreeMap<String, String>,
    /// The text of each rulebook that the user has written or changed.
    pub books: BTreeMap<String, String>,
    pub careers: String,
    pub seed: String,
}

impl Settings {
    pub fn target<'s>(&'s self, own: &'s Own) -> &'s str {
        Some(self.target.as_str())
            .filter(|target| !target.is_empty())
            .or(own.target.as_deref())
            .unwrap_or("wizard-tower")
    }

    /// The user's files as the page has changed them, and one that it sends along.
    pub fn files(&self, own: &Own, sent: Option<(String, Vec<u8>)>) -> Result<Files> {
        if self.books.values().any(|text| text.len() as u64 > MAX_FILE_BYTES) {
            return Err(Error::new("a rulebook is larger than 1 MiB, which is the limit"));
        }
        let rulebooks = own.rulebooks.clone().into_iter().chain(self.books.clone()).collect();
        let files = own.files.iter().map(|(path, bytes)| (path.clone(), bytes.to_vec()));
        Ok(Files::with_rulebooks(rulebooks, files.chain(sent)))
    }

    pub fn shelf(&self, own: &Own) -> Result<Shelf> {
        Ok(Shelf::new(&self.files(own, None)?))
    }

    /// The rulebooks that are laid over the target.
    pub fn overlays(&self, own: &Own) -> Vec<String> {
        let mut overlays = own.rules.clone();
        if self.books.contains_key(HOUSE_RULES) {
            overlays.push(format!("{HOUSE_RULES}.rules"));
        }
        overlays
    }

    /// The target, before the form changes it.
    pub fn unchanged(&self, own: &Own) -> Result<Scenario> {
        Ok(Record::find(self.target(own), &self.shelf(own)?, &self.overlays(own))?.scenario)
    }

    /// The target of a request, and the scenario that it comes to.
    pub fn open(&self, own: &Own) -> Result<(Target, Scenario)> {
        let count = |name: &'static str, text: &str, least, most| {
            let refusal = |wanted| Origin::Field(name).place(name, text).error(format!("`{name}` must be {wanted}"));
            (!text.is_empty()).then(|| parse_count(text, least, most).map_err(refusal)).transpose()
        };
        let setup = Setup {
            rules: self.overlays(own),
            set: self.set.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            careers: count("careers", &self.careers, 1, MOST_CAREERS)?,
            seed: count("seed", &self.seed, 0, u64::MAX)?,
            max_rounds: None,
        };
        let mut target = Target { target: self.target(own).into(), setup, ..Target::default() };
        let mut scenario = target.open(&self.shelf(own)?)?.scenario;
        if scenario.careers > MOST_CAREERS {
            (scenario.careers, target.setup.careers) = (MOST_CAREERS, Some(MOST_CAREERS));
        }
        Ok((target, scenario))
    }

    /// The same target as a person would type it, given the files that the page offers for download.
    pub fn as_typed(&self, target: &Target, scenario: &Scenario) -> Target {
        if self.books.keys().any(|name| name != HOUSE_RULES) {
            return Target::new(SCENARIO_FILE, &[]);
        }
        let shortest =
            |name: &String| scenario.setting(name).map_or(name.clone(), |setting| scenario.shortest_name(&setting));
        let set = self.set.iter().map(|(name, value)| format!("{}={value}", shortest(name))).collect();
        Target { setup: Setup { set, ..target.setup.clone() }, ..target.clone() }
    }
}
