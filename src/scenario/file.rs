//! Reads a scenario file.

use std::sync::Arc;

use super::toml_entry::TomlEntry;
use super::{Adjustable, MAX_CAREERS, Mention, Scenario, Setting, Step};
use crate::error::{Error, Remedy, Result, Source};
use crate::lang::ast::Kind;
use crate::lang::{Formula, Library, Scale, Shelf};

const TOP_KEYS: [&str; 11] = [
    "title",
    "rules",
    "careers",
    "seed",
    "metrics",
    "character",
    "house_rules",
    "career",
    "plan",
    "rulebooks",
    "format",
];
const CAREER_KEYS: [&str; 7] = ["days", "deadline", "once", "stop", "order", "pick", "decide"];
const STEP_KEYS: [&str; 9] = ["do", "name", "with", "times", "until", "every", "when", "earn", "decide"];
impl Scenario {
    pub(crate) fn parse(source: &Arc<Source>, shelf: &Shelf) -> Result<Scenario> {
        TomlEntry::read(source, |top| {
            top.refuse_newer_format()?;
            if top.get("population").is_some() {
                return Err(Error::new(format!("{} describes an economy", source.name()))
                    .remedy(Remedy::Ask { question: "economy", to: "to run it".into() }));
            }
            let mut inline = Vec::new();
            for book in top.get("rulebooks").map(TomlEntry::entries).transpose()?.unwrap_or_default() {
                inline.push((book.key.to_owned(), book.string()?.to_owned()));
            }
            let (mut library, shelf) = (Library::default(), &shelf.with_rulebooks(inline));
            let rules = top.get("rules");
            for book in rules.into_iter().flat_map(TomlEntry::elements) {
                library.load(shelf, book.string()?).map_err(|error| error.at(book.place()))?;
            }
            let mut scenario = Scenario::new(Shelf::name_of(source.name()), library);
            top.only(&TOP_KEYS, |key| scenario.home_of(key))?;
            top.require("rules", "the rulebooks to use, as in `rules = [\"highlevel\"]`")?;
            scenario.read(top)?;
            Ok(scenario)
        })
    }

    fn read(&mut self, top: TomlEntry) -> Result<()> {
        let plan = top.require("plan", "a step: `[[plan]]`, and under it `do = \"ring\"`")?;
        for step in plan.elements() {
            self.read_step(step)?;
        }
        if self.plan.is_empty() {
            return Err(plan.place().error("the plan has no steps"));
        }
        for entry in top.entries()? {
            match entry.key {
                "title" => self.title = entry.string()?.into(),
                "careers" => self.careers = entry.count(1, MAX_CAREERS)?,
                "seed" => self.seed = entry.count(0, u64::MAX)?,
                "metrics" => entry
                    .elements()
                    .into_iter()
                    .try_for_each(|metric| self.add_metric_from(&metric.origin(), metric.string()?))?,
                "character" => self.read_settings(entry, Kind::State)?,
                "house_rules" => self.read_settings(entry, Kind::Rule)?,
                "career" => {
                    entry.only(&CAREER_KEYS, |key| self.home_of(key))?;
                    self.days = entry.get("days").map(TomlEntry::days).transpose()?;
                    self.deadline = entry.get("deadline").map(TomlEntry::days).transpose()?;
                    self.once = entry.get("once").map_or(Ok(false), TomlEntry::truth)?;
                    self.read_order(entry)?;
                    self.stop = entry.get("stop").map(TomlEntry::formula).transpose()?;
                }
                _ => {}
            }
        }
        // Last, since a setting takes the place of the play.
        for (step, table) in plan.elements().into_iter().enumerate() {
            table.get("decide").map_or(Ok(()), |table| self.read_decisions(table, Some(step)))?;
        }
        top.get("career")
            .and_then(|career| career.get("decide"))
            .map_or(Ok(()), |table| self.read_decisions(table, None))
    }

    /// Where a key that stands under the wrong table belongs.
    fn home_of(&self, key: &str) -> Option<String> {
        let declared = |kind| self.library.items(kind).any(|item| self.library.name(item) == key);
        let is_input = |step| self.param(step, key).is_some();
        let home = match key {
            _ if TOP_KEYS.contains(&key) => "at the top of the file, before any [table]",
            _ if CAREER_KEYS.contains(&key) => "under [career]",
            _ if STEP_KEYS.contains(&key) => "under a [[plan]] step",
            _ if (0..self.plan.len()).any(is_input) => "under its step's `with`",
            _ if declared(Kind::State) => "under [character]",
            _ if declared(Kind::Rule) => "under [house_rules]",
            _ => return None,
        };
        Some(format!("`{key}` goes {home}"))
    }

    fn read_settings(&mut self, table: TomlEntry, kind: Kind) -> Result<()> {
        for (name, entry) in table.assignments()? {
            let of_kind =
                |setting: &Setting| matches!(setting, Setting::Item(item) if self.library.kind(*item) == kind);
            let name = self.as_entry(name);
            let setting = self.setting_among(&name, kind.keyword(), of_kind).map_err(|error| {
                let home = self.home_of(&name).filter(|_| !self.has_setting(&name));
                home.into_iter().fold(error.at(entry.key_place()), Error::hint)
            })?;
            if self.formula_of(&setting).is_some() {
                return Err(entry.key_place().error(format!("`{}` is set twice", self.qualified_name(&setting))));
            }
            self.assign(&setting, entry.formula()?)?;
        }
        Ok(())
    }

    /// `bag = { ore = 2 }` means `bag[ore]`.
    fn as_entry(&self, name: String) -> String {
        let entry = name.rsplit_once('.').map(|(inventory, key)| format!("{inventory}[{key}]"));
        entry.filter(|entry| self.has_setting(entry)).unwrap_or(name)
    }

    fn read_step(&mut self, table: TomlEntry) -> Result<()> {
        let Some(activity) = table.get("do") else {
            table.only(&STEP_KEYS, |_| None)?;
            return table.require("do", "the step's activity, as in `do = \"ring\"`").map(drop);
        };
        let mut step = Step::new(&self.library, activity.string()?, activity.place())?;
        for entry in table.entries()? {
            match entry.key {
                "name" => step.label = entry.string()?.trim().into(),
                "times" => step.times = Some(entry.count(0, MAX_CAREERS)?),
                "every" => step.every = Some(entry.days()?),
                "when" => step.when = Some(entry.formula()?),
                "until" => {
                    step.until = entry
                        .elements()
                        .into_iter()
                        .map(|one| Ok((one.string()?.into(), one.place())))
                        .collect::<Result<_>>()?
                }
                "earn" => step.earn = entry.entries()?.into_iter().map(earning).collect::<Result<_>>()?,
                _ => {}
            }
        }
        self.refuse_label(&step.label).map_err(|error| error.at(table.get("name").unwrap_or(activity).place()))?;
        let index = self.plan.len();
        self.library.inputs(self.library.latest(step.activity))?;
        self.plan.push(step);
        table.only(&STEP_KEYS, |key| self.home_of(key))?;
        for entry in table.get("with").map(TomlEntry::entries).transpose()?.unwrap_or_default() {
            let noun = format!("input of `{}`", self.library.name(self.plan[index].activity));
            let is_own = |setting: &Setting| matches!(setting, Setting::Input { step, .. } if *step == index);
            let setting = match self.param(index, entry.key) {
                Some(_) if !entry.key.starts_with('_') => Ok(Setting::Input { step: index, name: entry.key.into() }),
                _ => self.setting_among(entry.key, &noun, is_own),
            };
            self.assign(&setting.map_err(|error| error.at(entry.key_place()))?, entry.formula()?)?;
        }
        Ok(())
    }

    fn refuse_label(&self, label: &str) -> Result<()> {
        match label {
            "" => Err(Error::new("a step's name cannot be empty")),
            "final" => Err(Error::new("a step cannot be called `final`: results use that name")),
            _ if self.plan.iter().any(|step| step.label == label) => {
                Err(Error::new(format!("two steps are called `{label}`")).hint("give each a `name` of its own"))
            }
            _ => Ok(()),
        }
    }
}

fn earning(entry: TomlEntry) -> Result<(Mention, Arc<Formula>)> {
    let formula = entry.formula()?;
    formula.refuse_slips(Some(Scale::Plain))?;
    Ok(((entry.key.into(), entry.key_place()), formula))
}
