//! The rows and columns that several reports have in common.

use super::{Cell, Table};
use crate::compile::{OutcomeLayout, StepLayout};
use crate::metric::Kind;
use crate::scenario::{Combination, Over};
use crate::stats::{Figure, Summary, SummaryRow};

pub const SUMMARY_COLUMNS: [&str; 12] =
    ["metric", "mean", "std_error", "std_dev", "min", "p5", "p25", "p50", "p75", "p95", "p99", "max"];
const RATE_COLUMNS: [&str; 10] = [
    "metric",
    "step",
    "outcome",
    "rate",
    "std_error",
    "low",
    "high",
    "at_least_once",
    "at_least_once_low",
    "at_least_once_high",
];

pub fn summary_cells(row: &SummaryRow) -> impl Iterator<Item = Cell> {
    std::iter::once(Cell::from(&row.name)).chain(row.values.map(Cell::from))
}

pub fn summary_table(summary: &Summary) -> Table {
    let rows = summary.figures.iter().map(|figure| summary_cells(&SummaryRow::of(figure)).collect());
    Table::new("summary", SUMMARY_COLUMNS).with_rows(rows)
}

/// How often one step ends in one way.
pub struct OutcomeFigures<'s> {
    pub step: &'s StepLayout,
    pub outcome: &'s OutcomeLayout,
    pub count: &'s Figure,
    pub rate: &'s Figure,
}

impl<'s> OutcomeFigures<'s> {
    pub fn all(summary: &'s Summary) -> impl Iterator<Item = Self> {
        summary.steps.iter().flat_map(move |step| {
            step.outcomes.iter().filter_map(move |outcome| {
                let count = summary.figure(&step.key(Kind::Outcome(outcome.name.clone())))?;
                let rate = summary.figure(&step.key(Kind::Rate(outcome.name.clone())))?;
                Some(OutcomeFigures { step, outcome, count, rate })
            })
        })
    }

    /// The share of careers that meet it.
    pub fn ever(&self) -> Option<f64> {
        self.count.total.as_ref()?.nonzero
    }

    pub fn was_seen(&self) -> bool {
        self.count.estimate.is_some_and(|count| count.mean > 0.0)
    }
}

pub fn rates_table(summary: &Summary) -> Table {
    let row = |figures: OutcomeFigures| {
        let rate = figures.rate.estimate;
        let (low, high) = figures.rate.interval.unzip();
        let (ever_low, ever_high) = figures.ever().map(|share| summary.nonzero_interval(share)).unzip();
        let names = [&*figures.rate.metric.name, &figures.step.label, &figures.outcome.name];
        let numbers = [
            rate.map(|rate| rate.mean),
            rate.and_then(|rate| rate.error),
            low,
            high,
            figures.ever(),
            ever_low,
            ever_high,
        ];
        names.map(Cell::from).into_iter().chain(numbers.map(Cell::from)).collect()
    };
    Table::new("rates", RATE_COLUMNS).with_rows(OutcomeFigures::all(summary).map(row))
}

/// The values of some settings, as numbers where they are plain numbers.
pub fn setting_cells(overs: &[Over], combination: &Combination) -> Vec<Cell> {
    let cell = |(over, position): (&Over, &usize)| {
        let value = &over.values[*position];
        value.expr.plain_number().map_or(value.text().into(), |(number, _)| number.into())
    };
    overs.iter().zip(combination).map(cell).collect()
}

/// Where a setting's values stand on an axis: rising numbers at their values, and anything else evenly apart.
pub fn positions(over: &Over) -> Vec<(f64, String)> {
    let numbers: Option<Vec<f64>> = over.values.iter().map(|value| Some(value.expr.plain_number()?.0)).collect();
    let positions = numbers
        .filter(|numbers| numbers.is_sorted())
        .unwrap_or_else(|| (0..over.values.len()).map(|index| index as f64).collect());
    positions.into_iter().zip(&over.values).map(|(position, value)| (position, value.text().into())).collect()
}
