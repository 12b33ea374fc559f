//! Runs that stop by themselves, once their means are tight enough and no rare path can upset them.

use super::Measure;
use super::run::{FIRST_LOOK, sample};
use super::unseen::Unseen;
use crate::compile::Compiled;
use crate::engine::Progress;
use crate::error::Result;
use crate::scenario::Scenario;
use crate::stats::Summary;
use crate::text::{count, significant};

/// One career may move a mean by this share of its margin. Where a rare loss makes the margin, that takes some 25 of them.
const MOST_OF_THE_MARGIN: f64 = 0.1;
/// Or by this share of the precision that was asked for, which lets a figure that never varies be done.
const MOST_OF_THE_PRECISION: f64 = 1.0 / 300.0;

/// Why a metric is not yet as precise as was asked.
#[derive(Clone, Copy, Debug)]
pub enum Shortfall {
    /// It would take about so many careers.
    Careers(f64),
    MeanOfZero,
    Unsettled,
    /// A career could be off by so much, and too few such have been seen.
    RarePath(f64),
}

pub struct Precise {
    pub summary: Summary,
    /// The metrics that were not precise enough when the careers ran out.
    pub shortfalls: Vec<(String, Shortfall)>,
}

impl Precise {
    pub fn notes(&self, within: f64) -> impl Iterator<Item = String> {
        self.shortfalls.iter().map(move |(name, shortfall)| {
            let outlook = match shortfall {
                Shortfall::Careers(careers) => {
                    format!("that would take about {}; raise --careers", count(*careers as u64, "career"))
                }
                Shortfall::MeanOfZero => "its mean is 0 so far, and no share of 0 can be reached".into(),
                Shortfall::Unsettled => "its mean has not settled".into(),
                Shortfall::RarePath(swing) => format!(
                    "a rare career can move it by {}, and too few of those were seen; raise --careers",
                    significant(*swing, 3)
                ),
            };
            let careers = count(self.summary.careers.unwrap_or(0), "career");
            format!(
                "The precision of {}% was not met for `{name}` at the cap of {careers}: {outlook}.",
                significant(within * 100.0, 6)
            )
        })
    }
}

struct Goal<'g> {
    compiled: &'g Compiled,
    unseen: Unseen<'g>,
    within: f64,
}

impl Goal<'_> {
    fn is_constant(&self, name: &str) -> bool {
        let metric = self.compiled.layout.metric(name);
        metric.is_some_and(|metric| self.compiled.program.outputs[metric.output].constant().is_some())
    }

    /// What the spread of the careers so far says is missing.
    fn shortfall(&self, summary: &Summary, name: &str) -> Option<Shortfall> {
        if self.is_constant(name) {
            return None;
        }
        let careers = summary.careers.unwrap_or(0) as f64;
        let Some((figure, estimate)) = summary.figure(name).and_then(|figure| Some((figure, figure.estimate?))) else {
            return Some(Shortfall::MeanOfZero);
        };
        if estimate.mean == 0.0 {
            return Some(Shortfall::MeanOfZero);
        }
        if figure.unsettled || estimate.error.is_none() {
            return Some(Shortfall::Unsettled);
        }
        // With no spread seen, a career that differs may still come once in a third as many as have been run.
        let needed = (careers * (estimate.margin() / (self.within * estimate.mean)).powi(2)).max(3.0 / self.within);
        (needed > careers).then_some(Shortfall::Careers(needed))
    }

    /// Whether even one rare career would leave the mean and its margin much as they are.
    fn is_safe(&self, summary: &Summary, name: &str) -> bool {
        let Some(estimate) = summary.figure(name).and_then(|figure| figure.estimate) else { return true };
        let harmless =
            (MOST_OF_THE_MARGIN * estimate.margin()).max(MOST_OF_THE_PRECISION * self.within * estimate.mean.abs());
        self.unseen.risk(summary, name, 1.0).shift <= harmless
    }
}

/// Samples until the 95% margins of `metrics` are within that share of their means, or the scenario's careers run out.
pub fn to_precision(
    scenario: &Scenario,
    compiled: &Compiled,
    within: f64,
    metrics: &[String],
    progress: &Progress,
) -> Result<Precise> {
    let defaults = if scenario.value.is_some() { &["value"][..] } else { &["gold", "days"] };
    let metrics: Vec<&str> =
        if metrics.is_empty() { defaults.into() } else { metrics.iter().map(String::as_str).collect() };
    metrics.iter().try_for_each(|name| Measure::mean_of(name).check(std::iter::once(&compiled.layout)))?;
    let goal = Goal { compiled, unseen: Unseen::thoroughly(scenario, compiled), within };
    let mut expected = 0;
    let mut summary = sample(scenario, compiled, FIRST_LOOK, progress, |summary| {
        let careers = summary.careers.unwrap_or(0) as f64;
        let needed = |name: &&str| match goal.shortfall(summary, name) {
            Some(Shortfall::Careers(needed)) => needed,
            Some(_) => f64::INFINITY,
            None if goal.is_safe(summary, name) => 0.0,
            None => 2.0 * careers,
        };
        let most = metrics.iter().map(needed).fold(0.0, f64::max);
        let planned =
            (most.min(scenario.careers as f64) as u64).next_power_of_two().min(scenario.careers).max(expected);
        progress.expect(planned - std::mem::replace(&mut expected, planned));
        most <= careers
    })?;
    let mut shortfalls = Vec::new();
    for name in metrics {
        let risk = goal.unseen.risk(&summary, name, super::unseen::MOST_MISSED);
        let shortfall = goal.shortfall(&summary, name);
        let margin = summary.figure(name).and_then(|figure| figure.estimate).map_or(0.0, |estimate| estimate.margin());
        if !goal.is_safe(&summary, name) && risk.shift > within * summary.mean(name).abs() && risk.shift > margin / 2.0
        {
            summary.widen(name, risk.shift);
            shortfalls.push((name.into(), shortfall.unwrap_or(Shortfall::RarePath(risk.swing))));
        } else if let Some(shortfall) = shortfall {
            shortfalls.push((name.into(), shortfall));
        }
    }
    Ok(Precise { summary, shortfalls })
}
