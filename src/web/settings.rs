//! What the page holds, and the scenario and the command line that it stands for.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::error::{Error, Result, Source};
use crate::lang::{MAX_FILE_BYTES, Origin, Shelf};
use crate::scenario::{Record, Scenario, parse_count};
use crate::text::command_line;

/// The rulebook that the page lays over any target.
pub const HOUSE_RULES: &str = "my_rules";
const MOST_CAREERS: u64 = 100_000_000;

/// The user's own files, as they were when the server started.
#[derive(Default)]
pub struct Own {
    /// What the page opens on.
    pub target: Option<String>,
    /// That target's text, if it is a scenario.
    scenario: Option<String>,
    /// Rulebooks that are laid over every target, as they were named.
    pub rules: Vec<String>,
    texts: BTreeMap<String, String>,
}

impl Own {
    pub fn read(target: Option<&str>, rules: &[String]) -> Result<Own> {
        let mut own = Own { rules: rules.into(), ..Own::default() };
        let scenario =
            match target.map(|target| Ok::<_, Error>((target, Scenario::of_rulebook(target)?))).transpose()? {
                None => Scenario::of_expression("0", rules)?,
                Some((target, Some(mut rulebook))) => {
                    rules.iter().try_for_each(|book| rulebook.add_rules(&Shelf::Folder("".into()), book))?;
                    own.rules.insert(0, target.into());
                    let library = &rulebook.library;
                    own.target = library
                        .items(crate::lang::ast::Kind::Activity)
                        .map(|item| library.qualified(item))
                        .find(|name| name.starts_with(&format!("{}.", rulebook.title)));
                    rulebook
                }
                Some((target, None)) => {
                    let scenario = Record::open(target, rules)?.scenario;
                    (own.target, own.scenario) = (Some(target.into()), Some(scenario.to_toml()));
                    scenario
                }
            };
        own.texts = scenario.own_books().map(|book| (book.name.clone(), book.source.text.clone())).collect();
        Ok(own)
    }

    pub fn offers_scenario(&self) -> Option<&str> {
        self.target.as_deref().filter(|_| self.scenario.is_some())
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

    pub fn shelf(&self, own: &Own) -> Result<Shelf> {
        if self.books.values().any(|text| text.len() as u64 > MAX_FILE_BYTES) {
            return Err(Error::new("a rulebook is larger than 1 MiB, which is the limit"));
        }
        Ok(Shelf::Bundle(Arc::new(own.texts.clone().into_iter().chain(self.books.clone()).collect())))
    }

    /// The rulebooks that are laid over the target.
    pub fn overlays(&self, own: &Own) -> Vec<String> {
        own.rules
            .iter()
            .map(|book| Shelf::name_of(book))
            .chain(self.books.contains_key(HOUSE_RULES).then_some(HOUSE_RULES))
            .map(String::from)
            .collect()
    }

    /// The target, before the form changes it.
    pub fn unchanged(&self, own: &Own) -> Result<Scenario> {
        let (shelf, overlays) = (self.shelf(own)?, self.overlays(own));
        let Some(text) = own.scenario.as_ref().filter(|_| own.target.as_deref() == Some(self.target(own))) else {
            return Scenario::find(self.target(own), &shelf, &overlays);
        };
        let mut scenario = Scenario::parse(&Source::new(self.target(own), text), &shelf)?;
        overlays.iter().try_for_each(|book| scenario.add_rules(&shelf, book))?;
        Ok(scenario)
    }

    pub fn assignments(&self) -> Vec<String> {
        self.set.iter().map(|(name, value)| format!("{name}={value}")).collect()
    }

    pub fn scenario(&self, own: &Own) -> Result<Scenario> {
        let mut scenario = self.unchanged(own)?;
        scenario.set_all("the form", self.assignments().iter().map(String::as_str))?;
        let count = |name: &str, text: &str, least, most| {
            parse_count(text, least, most).map_err(|wanted| {
                Origin::flag("the form").place(name, text).error(format!("`{name}` must be {wanted}"))
            })
        };
        scenario.careers = if self.careers.is_empty() {
            scenario.careers.min(MOST_CAREERS)
        } else {
            count("careers", &self.careers, 1, MOST_CAREERS)?
        };
        scenario.seed = if self.seed.is_empty() { scenario.seed } else { count("seed", &self.seed, 0, u64::MAX)? };
        Ok(scenario)
    }

    /// The command that does the same, given the files that the page offers for download. `target` goes where `words` has `TARGET`.
    pub fn command(&self, own: &Own, scenario: &Scenario, words: &[&str]) -> String {
        let has_changed_a_book = self.books.keys().any(|name| name != HOUSE_RULES);
        let target = if has_changed_a_book { "scenario.toml" } else { self.target(own) };
        let mut line: Vec<String> =
            words.iter().map(|word| if *word == "TARGET" { target } else { word }.into()).collect();
        let mut flag =
            |flag: &str, value: String| line.extend([flag.into(), value].into_iter().filter(|_| !has_changed_a_book));
        own.rules
            .iter()
            .cloned()
            .chain(self.books.contains_key(HOUSE_RULES).then(|| format!("{HOUSE_RULES}.rules")))
            .for_each(|book| flag("--rules", book));
        for (name, value) in &self.set {
            flag(
                "--set",
                format!(
                    "{}={value}",
                    scenario.setting(name).map_or(name.clone(), |setting| scenario.shortest_name(&setting))
                ),
            );
        }
        [("--careers", &self.careers), ("--seed", &self.seed)]
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .for_each(|(name, value)| flag(name, value.clone()));
        command_line(&line)
    }
}
