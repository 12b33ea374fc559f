//! What the reports on an economy share: charts over the years, and the words for its figures.

use std::sync::LazyLock;

use super::Block;
use super::chart::{Chart, Line, Lines, Mark, Plot};
use crate::compile::economy::{Quantity, Series};
use crate::economy::Wired;
use crate::lang::{Product, Terms};
use crate::metric::{Key, Unit};
use crate::scenario::{DAYS_IN_YEAR, MAX_NAMES};
use crate::stats::{Estimate, Spread};
use crate::text::{capitalised, fixed, rough};

pub const SPENT: Quantity = Quantity::Total(Key::MONEY);
pub const EARNED: Quantity = Quantity::Total(Key::TAKINGS);
pub const PROFIT: Quantity = Quantity::Total(Key::PROFIT);
pub const SOUND: Quantity = Quantity::Made(Product::Sound);
pub const FLAWED: Quantity = Quantity::Made(Product::Flawed);

static WORLD_CHARTS: LazyLock<Vec<String>> =
    LazyLock::new(|| (1..=MAX_NAMES).map(|nth| format!("world-{nth}")).collect());

/// Draws charts with a point for each year.
pub struct YearCharts {
    pub years: usize,
    pub marks: Vec<Mark>,
}

impl YearCharts {
    /// Where a day lies among the points, each of which stands in the middle of its year.
    pub fn position_of(day: u64) -> f64 {
        day as f64 / DAYS_IN_YEAR as f64 + 0.5
    }

    pub fn chart(&self, name: &'static str, title: String, unit: &str, lines: Vec<Line>) -> Block {
        Block::Chart(Chart { name, title, plot: Plot::Lines(self.lines(unit, lines)) })
    }

    pub fn people_chart(&self, lines: Vec<Line>) -> Block {
        self.chart("people", "People as each year begins".into(), "people", lines)
    }

    pub fn items_chart(&self, lines: Vec<Line>) -> Block {
        self.chart("items", "Sound items made each year".into(), "items", lines)
    }

    pub fn world_chart(&self, wired: &Wired, name: usize, lines: Vec<Line>) -> Block {
        let (words, percent) = (wired.words_for(name), wired.is_share(name));
        let (title, unit) = match wired.compiled.is_truth[name] {
            true => (format!("The share of each year in which {words} holds"), "share of the year"),
            false => (format!("{}, as an average over each year", capitalised(&words)), words.as_str()),
        };
        Block::Chart(Chart {
            name: &WORLD_CHARTS[name],
            title,
            plot: Plot::Lines(Lines { percent, ..self.lines(unit, lines) }),
        })
    }

    fn lines(&self, unit: &str, lines: Vec<Line>) -> Lines {
        let positions = (1..=self.years).map(|year| (year as f64, year.to_string())).collect();
        Lines {
            x_title: "year".into(),
            y_title: unit.into(),
            positions,
            percent: false,
            lines,
            levels: vec![0.0],
            marks: self.marks.clone(),
        }
    }
}

impl Wired {
    pub fn terms(&self) -> &Terms {
        &self.compiled.layout.terms
    }

    /// "potion price", for the world name `potion_price`. A truth is put in quotes, since it is seldom a noun.
    pub fn words_for(&self, name: usize) -> String {
        let words = self.economy.names[name].name.replace('_', " ");
        if self.compiled.is_truth[name] { format!("\"{words}\"") } else { words }
    }

    pub fn is_share(&self, name: usize) -> bool {
        let series = Series::of_all(Quantity::Name(name));
        self.compiled.rows.iter().any(|row| row.series == series && row.unit == Unit::Share)
    }

    pub fn group_name(&self, group: usize) -> String {
        within_a_sentence(&self.economy.groups[group].name, "the ")
    }

    /// A value of a world name, or its mean.
    pub fn value_text(&self, name: usize, value: f64) -> String {
        if self.is_share(name) { rough(100.0 * value, 3) + "%" } else { rough(value, 3) }
    }

    /// As [`Self::value_text`], for what it is in one world on one day.
    pub fn state_text(&self, name: usize, value: f64) -> String {
        if self.compiled.is_truth[name] { (value != 0.0).to_string() } else { self.value_text(name, value) }
    }

    /// Whether an event that is in force sets it.
    pub fn changes(&self, name: usize) -> bool {
        self.economy.events_in_force().any(|(_, event)| event.sets(name))
    }
}

/// A number of things that come whole: "92", or "29,400".
pub fn whole(amount: f64) -> String {
    if amount.abs() < 1000.0 { fixed(amount, 0) } else { rough(amount, 3) }
}

/// "about 29,400", or "92" where that is what it is in every world.
pub fn about(spread: Spread) -> String {
    let mean = spread.estimate.mean;
    let is_exact = spread.estimate.error == Some(0.0) && whole(mean) == fixed(mean, 0) && mean.fract() == 0.0;
    format!("{}{}", if is_exact { "" } else { "about " }, whole(mean))
}

/// "one item", or "about 29,400 items".
pub fn so_many(spread: Spread, one: &str, several: &str) -> String {
    match spread.estimate.mean {
        0.0 => format!("no {several}"),
        ..0.5 => format!("hardly any {several}"),
        ..1.5 => format!("{} {one}", about(spread).replace('1', "one")),
        _ => format!("{} {several}", about(spread)),
    }
}

/// The size and the direction of a change, unless luck can account for it or it rounds to nothing.
pub fn clear_change(change: Estimate, [more, less]: [&str; 2]) -> Option<(f64, &str)> {
    (change.mean.abs() > change.margin().max(0.5))
        .then_some((change.mean.abs(), if change.mean > 0.0 { more } else { less }))
}

/// A group's name, or an event's, within a sentence: "the brewers", "the war".
pub fn within_a_sentence(name: &str, article: &str) -> String {
    match name.split_once(' ') {
        Some((first @ ("The" | "A" | "An" | "the"), rest)) => format!("{} {rest}", first.to_lowercase()),
        _ => format!("{article}{name}"),
    }
}

/// Nothing, where both ends read alike.
pub fn range(low: String, high: String) -> String {
    if low == high { String::new() } else { format!(" (from {low} to {high} in nine worlds out of ten)") }
}
