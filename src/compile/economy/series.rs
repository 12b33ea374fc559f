//! What is followed in each world from year to year, and the names that results and formulas have for it.

use crate::compile::Layout;
use crate::lang::Product;
use crate::metric::{Good, Key, Kind, Unit};
use crate::program::Range;
use crate::scenario::{DAYS_IN_YEAR, MAX_PEOPLE, Population};

/// No world name may be further from 0. With that bound, an unlimited purse is known to stay unlimited.
pub const LARGEST_VALUE: f64 = 1e100;

/// A number here is the position of a world name or of an event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// Of the tries that have ended.
    Total(Key),
    /// The items of one kind, from all steps.
    Made(Product),
    InCirculation,
    FlawedInCirculation,
    /// Those who are present as a year begins.
    People,
    /// The time for which they are present.
    PersonYears,
    /// At the year's end.
    Joined,
    Left,
    /// By their scenario's `stop` or `deadline`.
    Retired,
    /// At the year's end, and over its days.
    Name(usize),
    Average(usize),
    Happened(usize),
    /// A name's value as an event found it and left it, summed over the times that it happened.
    Before {
        event: usize,
        name: usize,
    },
    After {
        event: usize,
        name: usize,
    },
    /// One of the formulas that a study asks for.
    Asked(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Series {
    /// `None` is all together. Where there is only one group, that is what it has.
    pub group: Option<usize>,
    pub quantity: Quantity,
}

/// When some of the world's formulas fall due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Occasion {
    Event(usize),
    YearsEnd,
}

/// What an input of a program is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gauge {
    Today,
    /// Tries count if they end by this day, and tries may begin before the day of the gate.
    Horizon,
    Gate,
    IsDue(Occasion),
    /// Whether all of a person's totals are read after this turn.
    ClosesTheBooks,
    Now(Series),
    /// Its total since this last fell due.
    Since(Occasion, Series),
    /// Its figure for one year, or for all.
    In(Option<u64>, Series),
}

/// A series with a name.
#[derive(Clone, Debug)]
pub struct Row {
    pub series: Series,
    pub name: String,
    /// What formulas may say instead: `potion.made`, for each step that does `potion`.
    pub alias: Option<String>,
    pub unit: Unit,
    pub good: Good,
    /// Whether results have it unasked.
    pub is_listed: bool,
}

pub struct Directory<'e> {
    pub economy: &'e Population,
    /// For each world name.
    pub is_truth: Vec<bool>,
    pub rows: Vec<Row>,
}

impl Quantity {
    /// Whether it has a value on each day, rather than adding up over the days.
    pub fn is_level(&self) -> bool {
        matches!(self, Quantity::InCirculation | Quantity::FlawedInCirculation | Quantity::People | Quantity::Name(_))
    }

    /// The event that it tells of, if it does.
    pub fn event(&self) -> Option<usize> {
        match *self {
            Quantity::Happened(event) | Quantity::Before { event, .. } | Quantity::After { event, .. } => Some(event),
            _ => None,
        }
    }

    /// Whether no group has a share in it.
    pub fn is_the_worlds(&self) -> bool {
        matches!(self, Quantity::Name(_) | Quantity::Average(_)) || self.event().is_some()
    }

    /// Whether it adds up what people do, as they do it.
    pub fn is_tally(&self) -> bool {
        matches!(self, Quantity::Total(_) | Quantity::Made(_) | Quantity::Joined | Quantity::Left | Quantity::Retired)
    }
}

impl Series {
    pub fn of_all(quantity: Quantity) -> Self {
        Series { group: None, quantity }
    }

    pub fn with(&self, quantity: Quantity) -> Self {
        Series { group: self.group, quantity }
    }

    /// The series that an output for this one adds to, each with a factor. `layout` is that of the output's program.
    pub fn feeds(&self, layout: &Layout) -> Vec<(Series, f64)> {
        let mut parts = vec![(self.quantity.clone(), 1.0)];
        if let Quantity::Total(key) = &self.quantity {
            parts.extend(layout.product(key).map(|product| (Quantity::Made(product), 1.0)));
            let sign = [(Key::TAKINGS, 1.0), (Key::MONEY, -1.0)].into_iter().find(|(own, _)| own == key);
            parts.extend(sign.map(|(_, sign)| (Quantity::Total(Key::PROFIT), sign)));
        }
        let of_group =
            |group| parts.iter().map(move |(quantity, factor)| (Series { group, quantity: quantity.clone() }, *factor));
        self.group.map(Some).into_iter().chain([None]).flat_map(of_group).collect()
    }

    /// The tallies that a stock or a headcount is worked out from, or else itself.
    pub fn sources(&self) -> Vec<Series> {
        let sources = match &self.quantity {
            Quantity::InCirculation => vec![Quantity::Made(Product::Sound), Quantity::Made(Product::Flawed)],
            Quantity::FlawedInCirculation => vec![Quantity::Made(Product::Flawed)],
            Quantity::People => vec![Quantity::Left, Quantity::Retired],
            other => vec![other.clone()],
        };
        sources.into_iter().map(|source| self.with(source)).collect()
    }
}

impl Gauge {
    pub fn is_shared(&self) -> bool {
        self.series().is_none()
    }

    pub fn series(&self) -> Option<&Series> {
        if let Gauge::Now(series) | Gauge::Since(_, series) | Gauge::In(_, series) = self { Some(series) } else { None }
    }
}

/// A label as a formula spells it.
fn spelled(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && letter != '.', "_")
}

impl Directory<'_> {
    pub fn series(&self, group: Option<usize>, quantity: Quantity) -> Series {
        Series { group: group.and_then(|group| self.economy.owner(group)), quantity }
    }

    /// Each group that has series of its own, and then all together.
    fn owners(&self) -> Vec<Option<usize>> {
        let groups = self.economy.groups.len();
        (0..groups).filter(|_| groups > 1).map(Some).chain([None]).collect()
    }

    fn add(&mut self, row: Row) {
        match self.rows.iter_mut().find(|known| known.series == row.series) {
            Some(known) => known.is_listed |= row.is_listed,
            None => self.rows.push(row),
        }
    }

    /// The rows that do not depend on anybody's plan.
    pub fn add_usual_rows(&mut self) {
        let (economy, has_turnover) = (self.economy, self.economy.has_turnover());
        let row = |group, quantity, name: &str, good, is_listed| Row {
            series: Series { group, quantity },
            name: name.into(),
            alias: None,
            unit: Unit::Plain,
            good,
            is_listed,
        };
        for group in self.owners() {
            self.rows.extend([
                row(group, Quantity::InCirculation, "in_circulation", Good::More, true),
                row(group, Quantity::FlawedInCirculation, "cursed_in_circulation", Good::Less, true),
                row(group, Quantity::People, "people", Good::More, true),
                Row {
                    alias: Some("person_year".into()),
                    ..row(group, Quantity::PersonYears, "person_years", Good::More, true)
                },
                row(group, Quantity::Joined, "joined", Good::More, has_turnover),
                row(group, Quantity::Left, "left", Good::Less, has_turnover),
                row(group, Quantity::Retired, "retired", Good::Less, has_turnover),
            ]);
        }
        for (index, name) in economy.names.iter().enumerate() {
            let is_share = self.is_truth[index] || name.start.expr.plain_number().is_some_and(|(_, percent)| percent);
            let unit = if is_share { Unit::Share } else { Unit::Plain };
            for (quantity, prefix) in [(Quantity::Name(index), "world"), (Quantity::Average(index), "average")] {
                let name = format!("{prefix}.{}", name.name);
                self.rows.push(Row { unit: unit.clone(), ..row(None, quantity, &name, Good::More, true) });
            }
        }
        for (index, event) in economy.events.iter().enumerate() {
            let name = event.name.as_ref().map(|name| format!("event.{name}"));
            self.rows.extend(name.map(|name| row(None, Quantity::Happened(index), &name, Good::More, true)));
        }
    }

    /// Puts the totals of each group in front of the usual rows. Those that stay in `shown` can be other than 0.
    pub fn add_totals<'l>(&mut self, layouts: impl Iterator<Item = (&'l Layout, &'l Layout)>) {
        let usual = std::mem::take(&mut self.rows);
        for (index, (all, shown)) in layouts.enumerate() {
            let scenario = &self.economy.groups[index].scenario;
            for metric in all.totals.iter().map(|total| &total.metric) {
                let kind = &metric.key.kind;
                let is_listed = kind.is_ledger() || matches!(kind, Kind::Outcome(_) | Kind::Profit);
                if !is_listed && !matches!(kind, Kind::Tries | Kind::Part(_)) {
                    continue;
                }
                let step = scenario.plan.iter().find(|step| Some(step.label.as_str()) == metric.key.step.as_deref());
                let alias = step.map(|step| {
                    format!("{}{}", scenario.library.name(step.activity), &metric.name[step.label.len()..])
                });
                for group in [Some(index), None] {
                    self.add(Row {
                        series: self.series(group, Quantity::Total(metric.key.clone())),
                        name: metric.name.clone(),
                        alias: alias.clone(),
                        unit: metric.unit.clone(),
                        good: metric.good,
                        is_listed: is_listed && shown.total(&metric.key).is_some(),
                    });
                }
            }
        }
        let totals = self.rows.len();
        for mut row in usual {
            // A ledger keeps its name.
            if self.rows[..totals].iter().any(|total| total.name == row.name) {
                row.name.insert_str(0, "world.");
            }
            self.rows.push(row);
        }
    }

    /// "brewers.earned", or "earned" for all together.
    pub fn full_name(&self, row: &Row) -> String {
        row.series.group.map_or(row.name.clone(), |group| format!("{}.{}", self.economy.groups[group].name, row.name))
    }

    pub fn name_in_formulas(&self, row: &Row) -> String {
        spelled(&self.full_name(row))
    }

    /// The rows whose sum a formula means.
    pub fn rows_named(&self, qualifier: Option<&str>, name: &str) -> Vec<&Row> {
        let typed = qualifier.map_or(name.into(), |qualifier| format!("{qualifier}.{name}"));
        let of_a_group = self.economy.groups.iter().enumerate().filter_map(|(index, group)| {
            let name = typed.strip_prefix(&spelled(&group.name))?.strip_prefix('.')?;
            Some((self.economy.owner(index), name))
        });
        for (group, name) in [(None, typed.as_str())].into_iter().chain(of_a_group) {
            // Two groups may have one label for different activities, so an alias is looked for among each group's own rows.
            let is_within = |row: &&Row| {
                if group.is_none() {
                    row.series.group.is_some() == (self.economy.groups.len() > 1)
                } else {
                    row.series.group == group
                }
            };
            let rows: Vec<&Row> =
                match self.rows.iter().find(|row| row.series.group == group && spelled(&row.name) == name) {
                    Some(row) => vec![row],
                    None => {
                        self.rows.iter().filter(is_within).filter(|row| row.alias.as_deref() == Some(name)).collect()
                    }
                };
            if !rows.is_empty() {
                return rows;
            }
        }
        Vec::new()
    }

    pub fn range_of(&self, gauge: &Gauge) -> Range {
        let years = self.economy.years.max(self.economy.written_years);
        match (gauge, gauge.series().map(|series| &series.quantity)) {
            (Gauge::Today, _) => Range::whole(0.0, (years * DAYS_IN_YEAR) as f64),
            (Gauge::IsDue(_) | Gauge::ClosesTheBooks, _) => Range::TRUTH,
            (_, Some(Quantity::Name(name))) if self.is_truth[*name] => Range::TRUTH,
            (_, Some(Quantity::Name(_))) => Range { low: -LARGEST_VALUE, high: LARGEST_VALUE, ..Range::ANY },
            (_, Some(Quantity::People)) => Range::whole(0.0, MAX_PEOPLE as f64),
            (_, Some(Quantity::InCirculation | Quantity::FlawedInCirculation)) => Range { low: 0.0, ..Range::ANY },
            (_, Some(Quantity::Total(Key { kind: Kind::Outcome(_) | Kind::Tries, .. }))) => {
                Range::whole(0.0, f64::INFINITY)
            }
            _ => Range::ANY,
        }
    }
}
