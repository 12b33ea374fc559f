//! One world of an economy, told year by year.

use crate::compile::economy::{Quantity, Series};
use crate::economy::{Chronicle, Happening, Moment, Period};
use crate::report::chart::{Line, Mark, Point};
use crate::report::years::{EARNED, FLAWED, PROFIT, SOUND, SPENT, YearCharts, within_a_sentence};
use crate::report::{Block, Cell, Report, Table};
use crate::scenario::{DAYS_IN_YEAR, Event};
use crate::text::{capitalised, count, fixed, list};

/// More of one event than this in a year are counted rather than told.
const MOST_TOLD: usize = 3;
/// The days that are told in full before a failure.
const LAST_MOMENTS: usize = 6;

/// A line of the journal.
struct Entry {
    day: u64,
    year: u64,
    event: String,
    text: String,
    names: Vec<f64>,
    ends_a_year: bool,
}

pub fn report(chronicle: Chronicle) -> Report {
    let (wired, economy) = (chronicle.wired, &chronicle.wired.economy);
    let title = format!("{}: world {}", economy.title, fixed(chronicle.world as f64, 0));
    let mut report = Report::new(title, format!("Seed {}", economy.seed));
    (report.notes, report.settings) = (wired.notes(), economy.settings_text());
    report.tables = vec![chronicle.journal(), chronicle.figures_table()];
    if chronicle.failure.is_none() {
        report.add(Block::Lead(chronicle.in_all()));
    }
    chronicle.add_charts(&mut report);
    report.add_text(chronicle.opening());
    let mut rest = &chronicle.moments[..];
    for year in 0..(chronicle.years + 1).min(wired.years()) {
        // What comes as a year begins falls on the last day of the one before.
        rest = &rest[rest.partition_point(|moment| moment.day < year as u64 * DAYS_IN_YEAR)..];
        let moments = &rest[..rest.partition_point(|moment| moment.day <= (year as u64 + 1) * DAYS_IN_YEAR)];
        let told = chronicle
            .named_events(moments, year)
            .into_iter()
            .chain((year < chronicle.years).then(|| chronicle.year(year)));
        report.add(Block::Heading(format!("Year {}", year + 1)));
        report.blocks.extend(told.map(Block::Text));
    }
    if chronicle.failure.is_some() {
        for Moment { day, names, .. } in &chronicle.moments[chronicle.moments.len().saturating_sub(LAST_MOMENTS)..] {
            report.add_text(format!("On day {}, {}.", fixed(*day as f64, 0), chronicle.standing(names, |_| true)));
        }
        report.add_text("The chronicle breaks off here.");
    }
    report.failure = chronicle.failure;
    report
}

impl Chronicle<'_> {
    fn total(&self, quantity: Quantity, period: Period) -> f64 {
        self.of(&Series::of_all(quantity), period)
    }

    /// The world's names as the period ends.
    fn names_after(&self, period: Period) -> Vec<f64> {
        (0..self.wired.economy.names.len()).map(|name| self.total(Quantity::Name(name), period)).collect()
    }

    fn event(&self, happening: &Happening) -> &Event {
        &self.wired.economy.events[happening.event]
    }

    /// "price is 400 and demand is 35".
    fn standing(&self, names: &[f64], is_wanted: impl Fn(usize) -> bool) -> String {
        let told = |(name, value): (usize, &f64)| {
            format!("{} is {}", self.wired.words_for(name), self.wired.state_text(name, *value))
        };
        list(names.iter().enumerate().filter(|(name, _)| is_wanted(*name)).map(told), "and")
    }

    fn opening(&self) -> String {
        let economy = &self.wired.economy;
        let groups = economy.groups.iter().map(|group| format!("{} ({})", group.name, fixed(group.count as f64, 0)));
        let mut text = format!("It begins with these people: {}.", list(groups, "and"));
        if !self.starts.is_empty() {
            text += &format!(" {}.", capitalised(&self.standing(&self.starts, |_| true)));
        }
        text
    }

    /// "demand goes from 35 to 70".
    fn changes(&self, happening: &Happening) -> String {
        let change = |&(name, before, after): &(usize, f64, f64)| {
            let (words, [from, to]) =
                (self.wired.words_for(name), [before, after].map(|value| self.wired.state_text(name, value)));
            match after > before {
                _ if from == to => format!("{words} stays at {to}"),
                _ if self.wired.compiled.is_truth[name] => format!("{words} becomes {to}"),
                true => format!("{words} rises from {from} to {to}"),
                false => format!("{words} falls from {from} to {to}"),
            }
        };
        list(happening.changes.iter().map(change), "and")
    }

    fn named_events(&self, moments: &[Moment], year: usize) -> Vec<String> {
        let all = moments.iter().flat_map(|moment| moment.happenings.iter().map(|happening| (moment.day, happening)));
        let all: Vec<_> =
            all.filter(|(day, happening)| self.event(happening).schedule.year_on(*day) == year as u64 + 1).collect();
        let mut told = Vec::new();
        for (position, (day, happening)) in all.iter().enumerate() {
            let Some(name) = self.event(happening).name.as_deref().map(|name| within_a_sentence(name, "")) else {
                continue;
            };
            let times = self.total(Quantity::Happened(happening.event), Period::Year(year)) as usize;
            let opening = match day - year as u64 * DAYS_IN_YEAR {
                _ if times > MOST_TOLD
                    && all[..position].iter().any(|(_, earlier)| earlier.event == happening.event) =>
                {
                    continue;
                }
                day if times > MOST_TOLD => format!("The year brings {name} {times} times, first on day {day}"),
                0 => format!("The year begins with {name}"),
                DAYS_IN_YEAR => format!("The year's last day brings {name}"),
                day => format!("Day {day} brings {name}"),
            };
            told.push(if happening.changes.is_empty() {
                opening + "."
            } else {
                format!("{opening}: {}.", self.changes(happening))
            });
        }
        told
    }

    /// "make 640 sound items and 31 cursed ones, spend 90,000 gp and earn 120,000 gp".
    fn work(&self, period: Period) -> String {
        let (terms, total) = (self.wired.terms(), |quantity| self.total(quantity, period));
        let mut made = Vec::from_iter((total(SOUND) > 0.0).then(|| count(total(SOUND) as u64, "sound item")));
        made.extend((total(FLAWED) > 0.0).then(|| count(total(FLAWED) as u64, &format!("{} item", terms.flawed))));
        let mut text = format!("spend {} {}", fixed(total(SPENT), 0), terms.coin);
        if total(EARNED) != 0.0 {
            text += &format!(" and earn {} {}", fixed(total(EARNED), 0), terms.coin);
        }
        if made.is_empty() { text } else { format!("make {}. They {text}", list(made, "and")) }
    }

    fn year(&self, year: usize) -> String {
        let (wired, period) = (self.wired, Period::Year(year));
        let total = |quantity| self.total(quantity, period);
        let mut text = match total(Quantity::People) {
            0.0 if total(SPENT) == 0.0 && total(EARNED) == 0.0 => "Nobody is at work.".into(),
            0.0 => format!("Those who have gone finish what they had begun, and {}.", self.work(period)),
            1.0 => format!("Only one is at work as the year begins. In all the people {}.", self.work(period)),
            people => format!("The {} people at work {}.", fixed(people, 0), self.work(period)),
        };
        if total(EARNED) != 0.0 && total(Quantity::PersonYears) > 1e-9 {
            let each = total(PROFIT) / total(Quantity::PersonYears);
            text += &format!(
                " That is a {} of {} {} for each full year that one of them works.",
                if each < 0.0 { "loss" } else { "gain" },
                fixed(each.abs(), 0),
                wired.terms().coin
            );
        }
        let average = |name, year| wired.value_text(name, self.total(Quantity::Average(name), Period::Year(year)));
        let is_news = |name: &usize| {
            let before = if year == 0 { wired.value_text(*name, self.starts[*name]) } else { average(*name, year - 1) };
            !wired.compiled.is_truth[*name] && average(*name, year) != before
        };
        let news = (0..self.starts.len()).filter(is_news);
        let averages = list(news.map(|name| format!("{} is {}", wired.words_for(name), average(name, year))), "and");
        if !averages.is_empty() {
            text += &format!(" On average, {averages}.");
        }
        let is_unheralded = |name: usize| {
            let mut unnamed = wired.economy.events.iter().filter(|event| event.name.is_none());
            let before =
                if year == 0 { self.starts[name] } else { self.total(Quantity::Name(name), Period::Year(year - 1)) };
            wired.compiled.is_truth[name]
                && total(Quantity::Name(name)) != before
                && unnamed.any(|event| event.sets(name))
        };
        let names = self.names_after(period);
        let mut moves = Vec::from_iter(Some(self.standing(&names, is_unheralded)).filter(|told| !told.is_empty()));
        for index in 0..wired.economy.groups.len() {
            let verbs = [(Quantity::Retired, "retire"), (Quantity::Left, "leave"), (Quantity::Joined, "join")];
            let told = verbs.into_iter().filter_map(|(quantity, verb)| {
                match self.of(&Series { group: wired.economy.owner(index), quantity }, period) {
                    0.0 => None,
                    1.0 => Some(format!("one {verb}s")),
                    people => Some(format!("{} {verb}", fixed(people, 0))),
                }
            });
            let among =
                wired.economy.owner(index).map_or(String::new(), |_| format!(" among {}", wired.group_name(index)));
            moves.extend(Some(list(told, "and")).filter(|told| !told.is_empty()).map(|told| told + &among));
        }
        if !moves.is_empty() {
            text += &format!(" By the year's end {}.", moves.join("; "));
        }
        text
    }

    fn in_all(&self) -> String {
        let (wired, total) = (self.wired, |quantity| self.total(quantity, Period::All));
        let mut text = format!("In {} the people {}.", count(wired.economy.years, "year"), self.work(Period::All));
        if total(Quantity::InCirculation) > 0.0 {
            let [items, flawed] =
                [Quantity::InCirculation, Quantity::FlawedInCirculation].map(|stock| total(stock).round() as u64);
            let flawed = if flawed == 0 { "none".into() } else { fixed(flawed as f64, 0) };
            text +=
                &format!(" The market is left with {}, with {flawed} {}.", count(items, "item"), wired.terms().flawed);
        }
        let names = self.names_after(Period::All);
        let standing = self.standing(&names, |name| wired.changes(name));
        if standing.is_empty() { text } else { format!("{text} At the end {standing}.") }
    }

    fn add_charts(&self, report: &mut Report) {
        let (wired, mut marks) = (self.wired, Vec::new());
        for (index, event) in wired.economy.events_in_force() {
            let days =
                self.moments.iter().filter(|moment| moment.happenings.iter().any(|happening| happening.event == index));
            let at: Vec<f64> = days.map(|moment| YearCharts::position_of(moment.day)).collect();
            marks.extend(event.name.clone().filter(|_| !at.is_empty()).map(|label| Mark { label, at }));
        }
        let charts = YearCharts { years: self.years, marks };
        let line = |name: &str, series: Series| {
            let point = |year| Some(Point::new(self.of(&series, Period::Year(year)), None));
            Line { name: name.into(), points: (0..self.years).map(point).collect() }
        };
        for name in (0..wired.economy.names.len()).filter(|name| wired.changes(*name) && self.years > 1) {
            report.add(charts.world_chart(
                wired,
                name,
                vec![line(&wired.words_for(name), Series::of_all(Quantity::Average(name)))],
            ));
        }
        if wired.economy.has_turnover() && self.years > 1 {
            let groups = wired.economy.groups.iter().enumerate();
            let lines = groups.map(|(index, group)| {
                line(&group.name, Series { group: wired.economy.owner(index), quantity: Quantity::People })
            });
            report.add(charts.people_chart(lines.collect()));
        }
    }

    fn entries(&self) -> Vec<Entry> {
        let mut entries = vec![Entry {
            day: 0,
            year: 1,
            event: String::new(),
            text: self.opening(),
            names: self.starts.clone(),
            ends_a_year: false,
        }];
        for Moment { day, happenings, names } in &self.moments {
            for happening in happenings {
                let event = self.event(happening);
                let text = match event.name {
                    Some(_) => self.changes(happening),
                    None => self.standing(names, |name| event.sets(name)),
                };
                let (year, event) = (event.schedule.year_on(*day), event.name.clone().unwrap_or_default());
                let text = if text.is_empty() { text } else { capitalised(&text) + "." };
                entries.push(Entry { day: *day, year, event, text, names: names.clone(), ends_a_year: false });
            }
        }
        for year in 0..self.years {
            let names = self.names_after(Period::Year(year));
            let (day, text) = ((year as u64 + 1) * DAYS_IN_YEAR, self.year(year));
            entries.push(Entry { day, year: year as u64 + 1, event: String::new(), text, names, ends_a_year: true });
        }
        entries.sort_by_key(|entry| (entry.day, entry.year));
        entries
    }

    /// Each line has the world as that day's events left it. One that ends a year also has the totals so far.
    fn journal(&self) -> Table {
        let wired = self.wired;
        let row_of =
            |quantity: &Quantity| wired.compiled.rows.iter().find(|row| row.series == Series::of_all(quantity.clone()));
        let names = (0..self.starts.len()).map(Quantity::Name);
        let totals = [Quantity::People, SPENT, EARNED, Quantity::InCirculation, Quantity::FlawedInCirculation];
        let headers = names.chain(totals.clone()).filter_map(|quantity| Some(row_of(&quantity)?.name.as_str()));
        let mut table = Table::new("journal", ["day", "year", "event", "text"].into_iter().chain(headers));
        let mut so_far = [0.0; 5];
        for Entry { day, year, event, text, names, ends_a_year } in self.entries() {
            let mut row = vec![(day as f64).into(), (year as f64).into(), Cell::from(&event), Cell::from(&text)];
            row.extend(names.into_iter().map(Cell::from));
            for (sum, quantity) in so_far.iter_mut().zip(&totals) {
                if ends_a_year {
                    *sum = self.total(quantity.clone(), Period::Year(year as usize - 1))
                        + if quantity.is_level() { 0.0 } else { *sum };
                }
                row.push(ends_a_year.then_some(*sum).into());
            }
            table.rows.push(row);
        }
        table
    }

    fn figures_table(&self) -> Table {
        let has_come =
            |period: &Period| self.failure.is_none() || matches!(period, Period::Year(year) if *year < self.years);
        let rows = self.wired.table_rows().filter(|(period, ..)| has_come(period)).map(|(period, group, row)| {
            vec![
                Cell::from(&period.to_string()),
                group.into(),
                Cell::from(&row.name),
                self.of(&row.series, period).into(),
            ]
        });
        Table::new("world", ["year", "group", "metric", "value"]).with_rows(rows)
    }
}
