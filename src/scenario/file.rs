//! Scenario files: TOML in, with the place of every mistake, and TOML out.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{MAX_CAREERS, Mention, Scenario, Setting, Step, parse_count};
use crate::error::{Error, Place, Result, Source};
use crate::lang::ast::Kind;
use crate::lang::commas::{grouped_number, split_number, thousands_error};
use crate::lang::{Formula, Library, Origin, Scale, Shelf};

const TOP_KEYS: [&str; 9] =
    ["title", "rules", "careers", "seed", "character", "house_rules", "career", "plan", "format"];
const CAREER_KEYS: [&str; 2] = ["days", "stop"];
const STEP_KEYS: [&str; 8] = ["do", "name", "with", "times", "until", "every", "when", "earn"];
/// The version of the scenario format, which a file may state as `format`.
const FORMAT: u64 = 1;

/// A key and its value in a TOML file.
#[derive(Clone, Copy)]
pub struct Entry<'t> {
    source: &'t Arc<Source>,
    pub key: &'t str,
    key_span: (usize, usize),
    value: &'t Spanned<DeValue<'t>>,
}

impl<'t> Entry<'t> {
    /// Parses `source` and hands its top level to `read`.
    pub fn read<T>(source: &Arc<Source>, read: impl FnOnce(Entry) -> Result<T>) -> Result<T> {
        let table = DeTable::parse(&source.text).map_err(|cause| {
            let place = source.place(cause.span().unwrap_or(0..0));
            let error = place.error(format!("this is not valid TOML: {}", cause.message()));
            let line = source.text.lines().nth(place.line() - 1).unwrap_or_default();
            // The parser stops at the comma, in the group after it, or just past that.
            let is_comma = |at: &usize| source.text.as_bytes().get(*at) == Some(&b',');
            let mut commas = (place.span.start.saturating_sub(",000 }".len())..=place.span.start).filter(is_comma);
            if let Some(number) = commas.find_map(|comma| grouped_number(&source.text, comma)) {
                return thousands_error(source.place(number));
            }
            match line.chars().find(|character| "“”„‘’\u{a0}".contains(*character)) {
                Some('\u{a0}') => error.hint("the line holds a no-break space (U+00A0); type a plain space"),
                Some(quote) => error.hint(format!("`{quote}` is a curly quote; use straight ones: \"...\"")),
                None if line.contains('\\') => error.hint("write paths with `/`, or between single quotes"),
                None => error.hint("dice, percentages, names and formulas go in quotes, as in `retry_cost = \"25%\"`"),
            }
        })?;
        let value = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        read(Entry { source, key: "", key_span: (0, 0), value: &value })
    }

    pub fn place(self) -> Place {
        self.source.place(self.value.span())
    }

    pub fn key_place(self) -> Place {
        self.source.place(self.key_span.0..self.key_span.1)
    }

    fn needs(self, what: &str) -> Error {
        self.place().error(format!("`{}` must be {what}", self.key))
    }

    pub fn entries(self) -> Result<Vec<Entry<'t>>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.needs("a table of names and values"))?;
        Ok(table
            .iter()
            .map(|(key, value)| Entry {
                key: key.get_ref(),
                key_span: (key.span().start, key.span().end),
                value,
                ..self
            })
            .collect())
    }

    pub fn get(self, key: &str) -> Option<Entry<'t>> {
        self.entries().ok()?.into_iter().find(|entry| entry.key == key)
    }

    pub fn require(self, key: &str, example: &str) -> Result<Entry<'t>> {
        self.get(key).ok_or_else(|| self.place().error(format!("`{key}` is missing")).hint(format!("add {example}")))
    }

    /// Refuses any key but these. `home` may say where a stray one belongs.
    pub fn only(self, keys: &[&str], home: impl Fn(&str) -> Option<String>) -> Result<()> {
        let Some(stray) = self.entries()?.into_iter().find(|entry| !keys.contains(&entry.key)) else { return Ok(()) };
        let error = stray.key_place().error(format!("`{}` is not a key that can stand here", stray.key));
        Err(match home(stray.key) {
            Some(home) => error.hint(home),
            None => error.suggest(stray.key, keys),
        })
    }

    /// The elements of an array; anything else counts as an array of one.
    pub fn elements(self) -> Vec<Entry<'t>> {
        self.value
            .get_ref()
            .as_array()
            .map_or(vec![self], |array| array.iter().map(|value| Entry { value, ..self }).collect())
    }

    pub fn string(self) -> Result<&'t str> {
        self.value.get_ref().as_str().ok_or_else(|| self.needs("text in quotes"))
    }

    /// The value as the rulebook language writes it.
    pub fn text(self) -> Result<String> {
        Ok(match self.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Boolean(truth) => truth.to_string(),
            DeValue::Integer(number) if number.radix() == 10 => number.as_str().trim_start_matches('+').into(),
            DeValue::Float(number) => number.as_str().trim_start_matches('+').replace("inf", "unlimited"),
            DeValue::Array(_) => {
                self.refuse_split_number()?;
                format!("[{}]", self.elements().into_iter().map(Entry::text).collect::<Result<Vec<_>>>()?.join(", "))
            }
            _ => return Err(self.needs("a number, a list, or a formula in quotes")),
        })
    }

    fn refuse_split_number(self) -> Result<()> {
        let text = &self.source.text;
        let ends = self.elements().into_iter().map(|element| element.value.span().end);
        let commas: Vec<usize> = ends.filter(|end| text[*end..].starts_with(',')).collect();
        split_number(text, &commas).map_or(Ok(()), |number| Err(thousands_error(self.source.place(number))))
    }

    pub fn formula(self) -> Result<Arc<Formula>> {
        Formula::parse(&Origin { name: self.source.name.clone(), line: self.place().line() }, self.key, &self.text()?)
    }

    pub fn count(self, least: u64, most: u64) -> Result<u64> {
        parse_count(&self.text()?, least, most).map_err(|wanted| self.needs(&wanted))
    }

    fn days(self) -> Result<f64> {
        let days = self.formula().ok().and_then(|formula| formula.expr.plain_number());
        days.filter(|(days, percent)| *days > 0.0 && days.is_finite() && !percent)
            .map(|(days, _)| days)
            .ok_or_else(|| self.needs("a number of days above 0"))
    }

    /// `a.b = 1` nests in TOML, but is one qualified name here.
    pub fn assignments(self) -> Result<Vec<(String, Entry<'t>)>> {
        let mut assignments = Vec::new();
        for entry in self.entries()? {
            match entry.entries() {
                Ok(inner) => {
                    assignments.extend(inner.into_iter().map(|inner| (format!("{}.{}", entry.key, inner.key), inner)))
                }
                Err(_) => assignments.push((entry.key.to_owned(), entry)),
            }
        }
        Ok(assignments)
    }

    pub fn refuse_newer_format(self) -> Result<()> {
        match self.get("format") {
            Some(format) if format.count(1, u64::MAX)? > FORMAT => {
                Err(format.place().error("this file is in a newer format than this `downtime` reads"))
            }
            _ => Ok(()),
        }
    }
}

impl Scenario {
    pub(crate) fn parse(source: &Arc<Source>, shelf: &Shelf) -> Result<Scenario> {
        Entry::read(source, |top| {
            top.refuse_newer_format()?;
            if top.get("population").is_some() {
                return Err(
                    Error::new(format!("{} describes an economy", source.name)).hint("run it with `downtime economy`")
                );
            }
            let mut library = Library::default();
            let rules = top.get("rules");
            for book in rules.into_iter().flat_map(Entry::elements) {
                library.load(shelf, book.string()?).map_err(|error| error.at(book.place()))?;
            }
            let mut scenario = Scenario::new(Shelf::name_of(&source.name), library);
            top.only(&TOP_KEYS, |key| scenario.home_of(key))?;
            top.require("rules", "the rulebooks to use, as in `rules = [\"highlevel\"]`")?;
            scenario.read(top)?;
            Ok(scenario)
        })
    }

    fn read(&mut self, top: Entry) -> Result<()> {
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
                "character" => self.read_settings(entry, Kind::State)?,
                "house_rules" => self.read_settings(entry, Kind::Rule)?,
                "career" => {
                    entry.only(&CAREER_KEYS, |key| self.home_of(key))?;
                    self.days = entry.get("days").map(Entry::days).transpose()?;
                    self.stop = entry.get("stop").map(Entry::formula).transpose()?;
                }
                _ => {}
            }
        }
        Ok(())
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

    fn read_settings(&mut self, table: Entry, kind: Kind) -> Result<()> {
        for (name, entry) in table.assignments()? {
            let of_kind =
                |setting: &Setting| matches!(setting, Setting::Item(item) if self.library.kind(*item) == kind);
            let setting = self.setting_among(&name, kind.keyword(), of_kind).map_err(|error| {
                let home = self
                    .home_of(&name)
                    .filter(|_| self.setting(&name).is_err() && !error.brief().contains("more than one"));
                home.into_iter().fold(error.at(entry.key_place()), Error::hint)
            })?;
            if self.formula_of(&setting).is_some() {
                return Err(entry.key_place().error(format!("`{}` is set twice", self.qualified_name(&setting))));
            }
            self.assign(&setting, entry.formula()?)?;
        }
        Ok(())
    }

    fn read_step(&mut self, table: Entry) -> Result<()> {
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
        for entry in table.get("with").map(Entry::entries).transpose()?.unwrap_or_default() {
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

    /// The scenario as a file's keys and values. `path_of` says how to name each rulebook.
    pub(crate) fn to_table(&self, path_of: impl Fn(&str) -> String) -> toml::Table {
        let value = |formula: &Arc<Formula>| match formula.text() {
            text if text.parse::<i64>().is_ok() || text.parse::<bool>().is_ok() => {
                text.parse().unwrap_or_else(|_| text.into())
            }
            text => toml::Value::from(text),
        };
        let number = |value: f64| {
            if value.fract() == 0.0 && value < 1e15 { toml::Value::from(value as i64) } else { value.into() }
        };
        let count = |value: u64| i64::try_from(value).map_or_else(|_| value.to_string().into(), toml::Value::from);
        let table = |entries: Vec<(String, toml::Value)>| {
            (!entries.is_empty()).then(|| toml::Value::Table(entries.into_iter().collect()))
        };
        let present = |entries: Vec<(&str, Option<toml::Value>)>| {
            entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect::<Vec<_>>()
        };
        let settings = |kind| {
            let of_kind = self.settings.iter().filter(|(item, _)| self.library.kind(**item) == kind);
            table(of_kind.map(|(item, formula)| (self.library.shortest_name(*item), value(formula))).collect())
        };
        let step = |step: &Step| {
            table(present(vec![
                ("do", Some(self.library.qualified(step.activity).into())),
                ("name", (step.label != self.library.name(step.activity)).then(|| step.label.clone().into())),
                ("times", step.times.map(count)),
                (
                    "until",
                    (!step.until.is_empty())
                        .then(|| step.until.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>().into()),
                ),
                ("every", step.every.map(number)),
                ("when", step.when.as_ref().map(value)),
                ("with", table(step.inputs.iter().map(|(name, formula)| (name.clone(), value(formula))).collect())),
                ("earn", table(step.earn.iter().map(|((name, _), formula)| (name.clone(), value(formula))).collect())),
            ]))
        };
        let top = present(vec![
            ("title", Some(self.title.clone().into())),
            ("rules", Some(self.library.books().map(|book| path_of(&book.name)).collect::<Vec<_>>().into())),
            ("careers", Some(count(self.careers))),
            ("seed", Some(count(self.seed))),
            ("character", settings(Kind::State)),
            ("house_rules", settings(Kind::Rule)),
            ("career", table(present(vec![("days", self.days.map(number)), ("stop", self.stop.as_ref().map(value))]))),
            ("plan", Some(self.plan.iter().filter_map(step).collect::<Vec<_>>().into())),
        ]);
        top.into_iter().collect()
    }

    /// The text of a scenario file that runs as this scenario does.
    pub fn to_toml(&self) -> String {
        self.to_table(|name| if self.is_shipped(name) { name.into() } else { format!("{name}.rules") }).to_string()
    }
}

fn earning(entry: Entry) -> Result<(Mention, Arc<Formula>)> {
    let formula = entry.formula()?;
    formula.refuse_slips(Some(Scale::Plain))?;
    Ok(((entry.key.into(), entry.key_place()), formula))
}
