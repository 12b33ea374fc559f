//! Reads an economy's file.

use std::sync::Arc;

use super::{Event, Group, Lever, MAX_NAMES, MAX_PEOPLE, MAX_YEARS, Population, Schedule, WorldName};
use crate::error::{Result, Source};
use crate::lang::ast::Kind;
use crate::lang::{Formula, Scale, Shelf, is_name};
use crate::scenario::toml_entry::TomlEntry;
use crate::scenario::{Adjustable, MAX_CAREERS, Record, Scenario, has_extension};

const MAX_EVENTS: usize = 1_000;
const SEVERAL_YEARS: &str =
    "for several years, or one by chance, write `every = 365` and a `when` such as \"year >= 5 and chance(20%)\"";

const TOP_KEYS: [&str; 11] = [
    "title",
    "years",
    "attrition",
    "careers",
    "seed",
    "rules",
    "house_rules",
    "world",
    "event",
    "population",
    "format",
];
const GROUP_KEYS: [&str; 7] = ["name", "count", "scenario", "set", "starts", "joins", "leaves"];
const EVENT_KEYS: [&str; 5] = ["name", "every", "year", "when", "set"];

/// Where a key that stands under the wrong table belongs.
fn home_of(key: &str) -> Option<String> {
    let home = match key {
        _ if TOP_KEYS.contains(&key) => "at the top of the file, before any [table]",
        _ if GROUP_KEYS.contains(&key) => "under a [[population]]",
        _ if EVENT_KEYS.contains(&key) => "under an [[event]]",
        _ => return None,
    };
    Some(format!("`{key}` goes {home}"))
}

impl Population {
    /// The economy in a file or in the binary, or `None` if `target` is something else.
    pub fn find(target: &str, shelf: &Shelf) -> Result<Option<Population>> {
        if has_extension(target, "json") {
            return Ok(None);
        }
        let Some((source, shelf)) = Scenario::source_of(target, shelf)? else { return Ok(None) };
        Self::parse(&source, &shelf)
    }

    pub fn parse(source: &Arc<Source>, shelf: &Shelf) -> Result<Option<Population>> {
        TomlEntry::read(source, |top| {
            if top.get("population").is_none() && top.get("years").is_none() {
                return Ok(None);
            }
            top.refuse_newer_format()?;
            top.only(&TOP_KEYS, |key| home_of(key).filter(|_| key != "year"))?;
            let population = top.require("population", "a group: `[[population]]`, with its `count` and `scenario`")?;
            let title = top.get("title").map_or(Ok(Shelf::name_of(source.name())), TomlEntry::string)?;
            let mut economy = Population::new(title, top.require("years", "`years = 10`")?.count(1, MAX_YEARS)?);
            economy.read(top, shelf)?;
            match economy.people() {
                _ if economy.groups.is_empty() => Err(population.place().error("the population has no groups")),
                ..=MAX_PEOPLE => Ok(Some(economy)),
                _ => Err(population.place().error("an economy has at most 1,000,000 people")),
            }
        })
    }

    fn read(&mut self, top: TomlEntry, shelf: &Shelf) -> Result<()> {
        let all = |key: &str| top.get(key).into_iter().flat_map(TomlEntry::elements);
        self.attrition = top.get("attrition").map_or(Ok(0.0), |share| attrition(&*share.formula()?))?;
        self.careers = top.get("careers").map_or(Ok(self.careers), |careers| careers.count(1, MAX_CAREERS))?;
        self.seed = top.get("seed").map_or(Ok(self.seed), |seed| seed.count(0, u64::MAX))?;
        for name in top.get("world").map(TomlEntry::entries).transpose()?.unwrap_or_default() {
            self.read_name(name)?;
        }
        all("event").try_for_each(|event| self.read_event(event))?;
        all("population").try_for_each(|group| self.read_group(group, shelf))?;
        for book in all("rules") {
            self.add_rules(shelf, book.string()?).map_err(|error| error.at(book.place()))?;
        }
        self.make_way_for_the_world();
        for (name, entry) in assignments(top.get("house_rules"))? {
            if self.name_at(&name).is_some() {
                return Err(entry.key_place().error(format!("`{name}` is a world name, so [world] gives its value")));
            }
            self.assign(&self.setting(&name).map_err(|error| error.at(entry.key_place()))?, entry.formula()?)?;
        }
        for (Group { scenario, .. }, table) in self.groups.iter_mut().zip(all("population")) {
            for (name, entry) in assignments(table.get("set"))? {
                scenario
                    .assign(&scenario.setting(&name).map_err(|error| error.at(entry.key_place()))?, entry.formula()?)?;
            }
        }
        Ok(())
    }

    fn read_name(&mut self, entry: TomlEntry) -> Result<()> {
        let (name, place) = (entry.key, entry.key_place());
        if !is_name(name) {
            let error = place.error(format!("a formula could not say `{name}`, so it cannot be a world name"));
            return Err(error.hint("use letters, digits and `_`, as in `potion_price`"));
        }
        if ["years", "attrition", "careers", "seed", "title", "rules"].contains(&name) {
            return Err(place
                .error(format!("`{name}` cannot be a world name"))
                .hint(home_of(name).unwrap_or_default()));
        }
        if self.names.len() == MAX_NAMES {
            return Err(place.error("a world has at most 100 names"));
        }
        let start = entry.formula()?;
        start.refuse_slips(None)?;
        self.names.push(WorldName { name: name.into(), place, start });
        Ok(())
    }

    fn read_event(&mut self, table: TomlEntry) -> Result<()> {
        table.only(&EVENT_KEYS, |key| match self.name_at(key) {
            Some(_) => Some(format!("write `set = {{ {key} = ... }}`")),
            None => home_of(key).filter(|_| key != "years"),
        })?;
        let (schedule, timing) = match (table.get("every"), table.get("year")) {
            (Some(every), None) => (Schedule::Every(every.count(1, u64::MAX)?), every),
            (None, Some(year)) => {
                (Schedule::Year(year.count(1, u64::MAX).map_err(|error| error.hint(SEVERAL_YEARS))?), year)
            }
            (Some(_), Some(year)) => {
                let error = year.key_place().error("an event has `every` or `year`, but not both");
                return Err(error.hint("to repeat it in some years only, keep `every` and add `when = \"year >= 3\"`"));
            }
            (None, None) => {
                let error = table.place().error("this event can never happen: it has neither `every` nor `year`");
                return Err(error.hint("add `every = 30` for every thirty days, or `year = 3` for once"));
            }
        };
        let name = table.get("name").map(|name| self.event_name(name)).transpose()?;
        let mut lines = Vec::new();
        for line in table.get("set").map(TomlEntry::entries).transpose()?.unwrap_or_default() {
            let unknown = || {
                let error = line.key_place().error(format!("the world has no name `{}`", line.key));
                let names = self.names.iter().map(|known| &known.name);
                error.suggest(line.key, names).hint("an event sets only what stands under [world]")
            };
            let (name, formula) = (self.name_at(line.key).ok_or_else(unknown)?, line.formula()?);
            formula.refuse_slips(self.scale_of(&Lever::Start(name)))?;
            lines.push((name, formula));
        }
        if lines.is_empty() && name.is_none() {
            return Err(table.place().error("this event does nothing").hint("add `set = { price = ... }`"));
        }
        if self.events.len() == MAX_EVENTS {
            return Err(table.place().error("an economy has at most 1,000 events"));
        }
        let when = table.get("when").map(condition).transpose()?;
        self.events.push(Event {
            name,
            schedule,
            place: timing.place(),
            when,
            lines,
            is_on: true,
            is_as_written: true,
        });
        Ok(())
    }

    fn event_name(&self, entry: TomlEntry) -> Result<String> {
        let name = entry.string()?.trim();
        let problem = match name {
            "" => "it is empty",
            _ if name.contains(['=', ';']) => "with `=` or `;` in it, no setting could switch it off",
            _ if self.event_at(name).is_some() => "another event has that name",
            _ if self.name_at(name).is_some() => "the world has that name",
            _ => return Ok(name.into()),
        };
        Err(entry.place().error(format!("an event cannot be called `{name}`: {problem}")))
    }

    fn read_group(&mut self, table: TomlEntry, shelf: &Shelf) -> Result<()> {
        table.only(&GROUP_KEYS, home_of)?;
        let target = table.require("scenario", "what these people do, as in `scenario = \"potion-shop\"`")?;
        let named = table.get("name").unwrap_or(target);
        let name = named.string()?;
        if name == "all" || self.groups.iter().any(|group| group.name == name) {
            let problem = if name == "all" { "results use that name" } else { "another group has that name" };
            return Err(named.place().error(format!("a group cannot be called `{name}`: {problem}")));
        }
        let scenario = Record::find(target.string()?, shelf, &[]).map_err(|error| error.at(target.place()))?.scenario;
        let formula = |key: &str| table.get(key).map(TomlEntry::formula).transpose();
        let (starts, joins, leaves) =
            (formula("starts")?, formula("joins")?, table.get("leaves").map(condition).transpose()?);
        starts.iter().chain(&joins).try_for_each(|formula| formula.refuse_slips(None))?;
        let count = table.require("count", "`count = 40`")?.count(joins.is_none().into(), MAX_PEOPLE)?;
        self.groups.push(Group { name: name.into(), count, written_count: count, scenario, starts, joins, leaves });
        Ok(())
    }

    /// A scenario's own value for a rule is for when it runs alone, unless it builds on the rule, as `price + 10` does.
    fn make_way_for_the_world(&mut self) {
        for Group { scenario, .. } in &mut self.groups {
            let library = &scenario.library;
            scenario.settings.retain(|item, formula| {
                let name = library.name(*item);
                let is_replaced =
                    library.kind(*item) == Kind::Rule && self.names.iter().any(|known| known.name == name);
                !is_replaced || formula.usage.mentions.contains_key(name)
            });
        }
    }
}

fn condition(entry: TomlEntry) -> Result<Arc<Formula>> {
    let formula = entry.formula()?;
    if formula.expr.plain_number().is_some_and(|(_, percent)| percent) {
        let error = formula.place.error(format!("`{}` takes a condition, and this is a share", entry.key));
        return Err(error.hint(format!("write `chance({})`", formula.text())));
    }
    Ok(formula)
}

fn assignments(table: Option<TomlEntry<'_>>) -> Result<Vec<(String, TomlEntry<'_>)>> {
    table.map_or(Ok(Vec::new()), TomlEntry::assignments)
}

pub(super) fn attrition(formula: &Formula) -> Result<f64> {
    formula.refuse_slips(Some(Scale::Share))?;
    let share = formula.expr.plain_number().map(|(share, _)| share).filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| formula.place.error("`attrition` must be a share from 0% to 100%"))
}
