//! An economy: groups of people, each with a scenario, the world that they share, and the events that change it.

mod file;
mod lever;

use std::sync::Arc;

pub use lever::Lever;

use super::{Scenario, percentile_in};
use crate::error::{Origin, Place, Result};
use crate::lang::{Formula, Library, Shelf};

pub const MAX_PEOPLE: u64 = 1_000_000;
pub const MAX_YEARS: u64 = 1_000;
pub const MAX_NAMES: usize = 100;
pub const DAYS_IN_YEAR: u64 = 365;
/// A world that starts with nobody may not stay so, and so is counted as this many careers.
const FEWEST_IN_A_GROWING_WORLD: u64 = 40;

#[derive(Clone, Debug)]
pub struct Population {
    pub title: String,
    pub years: u64,
    /// As its file has them. A request may look at fewer, and so miss events that are no mistake.
    pub written_years: u64,
    /// The share of items that is used up or lost each year.
    pub attrition: f64,
    pub careers: u64,
    pub seed: u64,
    /// Both are lower for a quick look.
    pub fewest_worlds: u64,
    pub most_people: u64,
    /// The rulebooks and settings of the formulas that belong to no person. It has no plan.
    pub rules: Scenario,
    pub names: Vec<WorldName>,
    pub events: Vec<Event>,
    pub groups: Vec<Group>,
    /// The figures that a request asks for, as it wrote them.
    pub metrics: Vec<(Origin, String)>,
}

/// A value that everybody in one world shares.
#[derive(Clone, Debug)]
pub struct WorldName {
    pub name: String,
    pub place: Place,
    pub start: Arc<Formula>,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: Option<String>,
    pub schedule: Schedule,
    /// Where its schedule is written.
    pub place: Place,
    pub when: Option<Arc<Formula>>,
    /// Each line of its `set`: a position among the world's names, and the new value.
    pub lines: Vec<(usize, Arc<Formula>)>,
    pub is_on: bool,
    /// Whether its timing is its file's. If a request has changed that, it is no mistake for it never to happen.
    pub is_as_written: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// So many days.
    Every(u64),
    /// Once, as this year begins.
    Year(u64),
}

#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub count: u64,
    /// As its file has it. So many keep their luck when a study changes the count.
    pub written_count: u64,
    pub scenario: Scenario,
    pub starts: Option<Arc<Formula>>,
    pub joins: Option<Arc<Formula>>,
    pub leaves: Option<Arc<Formula>>,
}

impl Schedule {
    pub fn first_day(self) -> u64 {
        match self {
            Schedule::Every(days) => days,
            Schedule::Year(year) => (year - 1).saturating_mul(DAYS_IN_YEAR),
        }
    }

    /// The year that it belongs to when it falls due on this day. A year's last day is also the one on which the next begins.
    pub fn year_on(self, day: u64) -> u64 {
        if let Schedule::Year(year) = self { year } else { day.div_ceil(DAYS_IN_YEAR) }
    }

    /// Whether it falls due within so many years.
    pub fn is_within(self, years: u64) -> bool {
        match self {
            Schedule::Every(days) => days <= years * DAYS_IN_YEAR,
            Schedule::Year(year) => year <= years,
        }
    }
}

impl Event {
    pub fn sets(&self, name: usize) -> bool {
        self.lines.iter().any(|(set, _)| *set == name)
    }

    /// "`The war`", or "this event".
    pub fn called(&self) -> String {
        self.name.as_ref().map_or("this event".into(), |name| format!("`{name}`"))
    }
}

impl Population {
    pub fn of_one_group(scenario: Scenario, count: u64, years: u64) -> Population {
        let name = Some(scenario.title.clone()).filter(|title| title != "all").unwrap_or_else(|| "everyone".into());
        Population {
            careers: scenario.careers,
            seed: scenario.seed,
            groups: vec![Group {
                name,
                count,
                written_count: count,
                scenario: scenario.clone(),
                starts: None,
                joins: None,
                leaves: None,
            }],
            ..Population::new(&scenario.title, years)
        }
    }

    fn new(title: &str, years: u64) -> Population {
        Population {
            title: title.into(),
            years,
            written_years: years,
            attrition: 0.0,
            careers: 1_000_000,
            seed: 1,
            fewest_worlds: 200,
            most_people: MAX_PEOPLE,
            rules: Scenario::new(title, Library::default()),
            names: Vec::new(),
            events: Vec::new(),
            groups: Vec::new(),
            metrics: Vec::new(),
        }
    }

    /// How many there are at the start.
    pub fn people(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    pub fn worlds(&self) -> u64 {
        let may_grow = self.groups.iter().any(|group| group.joins.is_some());
        (self.careers / self.people().max(if may_grow { FEWEST_IN_A_GROWING_WORLD } else { 1 })).max(self.fewest_worlds)
    }

    /// Whose series a group's are: its own, or, if it is the only one, those of all together.
    pub fn owner(&self, group: usize) -> Option<usize> {
        (self.groups.len() > 1).then_some(group)
    }

    pub fn last_day(&self) -> u64 {
        self.years * DAYS_IN_YEAR
    }

    /// Whether anybody can join or leave.
    pub fn has_turnover(&self) -> bool {
        self.groups.iter().any(|group| group.joins.is_some() || group.leaves.is_some())
    }

    pub fn name_at(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known.name == name)
    }

    /// The events that can fall due in its years, each with its position.
    pub fn events_in_force(&self) -> impl Iterator<Item = (usize, &Event)> {
        self.events.iter().enumerate().filter(|(_, event)| event.is_on && event.schedule.is_within(self.years))
    }

    /// Those of the groups, and then its own rules.
    pub fn scenarios(&self) -> impl Iterator<Item = &Scenario> {
        self.groups.iter().map(|group| &group.scenario).chain([&self.rules])
    }

    pub fn scenarios_mut(&mut self) -> impl Iterator<Item = &mut Scenario> {
        self.groups.iter_mut().map(|group| &mut group.scenario).chain([&mut self.rules])
    }

    /// Lays a rulebook over every group, and over the events.
    pub fn add_rules(&mut self, shelf: &Shelf, book: &str) -> Result<()> {
        self.scenarios_mut().try_for_each(|scenario| scenario.add_rules(shelf, book))
    }

    /// Makes sure that the results have what a field of the request names.
    pub fn add_metrics<T: AsRef<str>>(&mut self, field: &'static str, texts: impl IntoIterator<Item = T>) {
        for text in texts {
            let text = text.as_ref().trim();
            let name = percentile_in(text).map_or(text, |(_, name)| name);
            if !name.is_empty() && self.metrics.iter().all(|(_, known)| known != name) {
                self.metrics.push((Origin::Field(field), name.into()));
            }
        }
    }

    /// What is set, for the reader of a report.
    pub fn settings_text(&self) -> String {
        let line = |key: &str, formula: &Option<Arc<Formula>>| {
            formula.as_ref().map_or(String::new(), |formula| format!("{key} = {:?}\n", formula.text()))
        };
        let mut parts = Vec::new();
        if !self.names.is_empty() {
            let starts = self.names.iter().map(|name| line(&name.name, &Some(Arc::clone(&name.start))));
            parts.push(format!("[world]\n{}", starts.collect::<String>()));
        }
        for (_, event) in self.events_in_force() {
            let name = event.name.as_ref().map_or(String::new(), |name| format!("name = {name:?}\n"));
            let schedule = match event.schedule {
                Schedule::Every(days) => format!("every = {days}"),
                Schedule::Year(year) => format!("year = {year}"),
            };
            let set = |(name, value): &(usize, Arc<Formula>)| {
                format!("set.{} = {:?}\n", self.names[*name].name, value.text())
            };
            let lines: String = event.lines.iter().map(set).collect();
            parts.push(format!("[[event]]\n{name}{schedule}\n{}{lines}", line("when", &event.when)));
        }
        for Group { name, count, scenario, starts, joins, leaves, .. } in &self.groups {
            let own = [line("# starts", starts), line("# joins", joins), line("# leaves", leaves)].concat();
            parts.push(format!("# {count} x {name}\n{own}{}", scenario.to_toml()));
        }
        parts.join("\n")
    }
}
