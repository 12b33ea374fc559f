//! What a program's outputs mean: the rows of a summary, by name.

use crate::program::Operand;

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub metrics: Vec<Metric>,
    pub ratios: Vec<Ratio>,
    pub steps: Vec<StepLayout>,
}

/// A number that each career has.
#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    pub kind: MetricKind,
    pub output: usize,
    /// The metric is left out if it always ends on this value, since the plan cannot change it.
    pub unchanged: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricKind {
    Value,
    Ledger,
    Profit,
    Outcome,
    Tries,
    /// A step's part of `gold` or `days`.
    Share,
    Final,
    Ask,
}

/// One total over all careers, divided by another.
#[derive(Clone, Debug)]
pub struct Ratio {
    pub name: String,
    pub kind: RatioKind,
    pub numerator: usize,
    pub denominator: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RatioKind {
    Rate,
    Amount,
}

#[derive(Clone, Debug)]
pub struct StepLayout {
    pub label: String,
    /// Each outcome but `unable`, and whether it is a success.
    pub outcomes: Vec<(String, bool)>,
    /// Why the step can end as `unable`, and the output that counts each reason.
    pub reasons: Vec<(String, usize)>,
    /// The output that counts the successes which the step's watched outcome came before.
    pub after_watched: Option<usize>,
    /// Whether the step takes in money.
    pub earns: bool,
}

impl StepLayout {
    /// The outcomes that count as a success.
    pub fn successes(&self) -> impl Iterator<Item = &str> {
        self.outcomes.iter().filter(|(_, is_success)| *is_success).map(|(name, _)| name.as_str())
    }
}

impl Layout {
    pub(super) fn drop_unchanged(&mut self, outputs: &[Operand]) {
        self.metrics.retain(|metric| {
            outputs[metric.output].constant().is_none_or(|value| value.is_finite() && Some(value) != metric.unchanged)
        });
    }

    /// The totals that an economy books by year.
    pub fn yearly(&self) -> impl Iterator<Item = &Metric> {
        self.metrics.iter().filter(|metric| matches!(metric.kind, MetricKind::Ledger | MetricKind::Outcome))
    }

    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    pub fn ratio(&self, name: &str) -> Option<&Ratio> {
        self.ratios.iter().find(|ratio| ratio.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.metrics
            .iter()
            .map(|metric| metric.name.as_str())
            .chain(self.ratios.iter().map(|ratio| ratio.name.as_str()))
    }
}
