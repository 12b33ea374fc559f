//! Runs that stop by themselves, once their means are tight enough and no rare path can upset them.

use super::methods::{FIRST_LOOK, sample};
use super::metric_named;
use super::unseen::{MOST_MISSED, Unseen};
use crate::compile::Compiled;
use crate::engine::Progress;
use crate::error::{Note, Remedy, Result};
use crate::metric::{Key, Metric};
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
    pub shortfalls: Vec<(Metric, Shortfall)>,
}

impl Precise {
    pub fn notes(&self, within: f64) -> Vec<Note> {
        let percent = significant(within * 100.0, 6);
        let cap = count(self.summary.careers.unwrap_or(0), "career");
        let note = |(metric, shortfall): &(Metric, Shortfall)| {
            let outlook = match shortfall {
                Shortfall::Careers(careers) => format!("that would take about {}", count(*careers as u64, "career")),
                Shortfall::MeanOfZero => "its mean is 0 so far, and no share of 0 can be reached".into(),
                Shortfall::Unsettled => "its mean has not settled".into(),
                Shortfall::RarePath(swing) => {
                    format!("a rare career can move it by {}, and too few of those were seen", significant(*swing, 3))
                }
            };
            let name = &metric.name;
            let note = Note::new(format!(
                "The precision of {percent}% was not met for `{name}` at the cap of {cap}: {outlook}."
            ));
            match shortfall {
                Shortfall::Careers(_) | Shortfall::RarePath(_) => note.with([more_careers()]),
                Shortfall::MeanOfZero | Shortfall::Unsettled => note,
            }
        };
        self.shortfalls.iter().map(note).collect()
    }
}

pub fn more_careers() -> Remedy {
    Remedy::Raise { field: "careers", to: "to get closer".into() }
}

struct Goal<'g> {
    compiled: &'g Compiled,
    unseen: Unseen<'g>,
    within: f64,
}

impl Goal<'_> {
    fn is_constant(&self, key: &Key) -> bool {
        let total = self.compiled.layout.total(key);
        total.is_some_and(|total| self.compiled.program.outputs[total.output].constant().is_some())
    }

    /// What the spread of the careers so far says is missing.
    fn shortfall(&self, summary: &Summary, key: &Key) -> Option<Shortfall> {
        if self.is_constant(key) {
            return None;
        }
        let careers = summary.careers.unwrap_or(0) as f64;
        let Some((figure, estimate)) = summary.figure(key).and_then(|figure| Some((figure, figure.estimate?))) else {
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
    fn is_safe(&self, summary: &Summary, key: &Key) -> bool {
        let Some(estimate) = summary.estimate(key) else { return true };
        let harmless =
            (MOST_OF_THE_MARGIN * estimate.margin()).max(MOST_OF_THE_PRECISION * self.within * estimate.mean.abs());
        self.unseen.risk(summary, key, 1.0).shift <= harmless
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
    let metrics = watched(metrics, compiled)?;
    let goal = Goal { compiled, unseen: Unseen::thoroughly(scenario, compiled), within };
    let mut expected = 0;
    let mut summary = sample(scenario, compiled, FIRST_LOOK, progress, |summary| {
        let careers = summary.careers.unwrap_or(0) as f64;
        let needed = |metric: &&Metric| match goal.shortfall(summary, &metric.key) {
            Some(Shortfall::Careers(needed)) => needed,
            Some(_) => f64::INFINITY,
            None if goal.is_safe(summary, &metric.key) => 0.0,
            None => 2.0 * careers,
        };
        let most = metrics.iter().map(needed).fold(0.0, f64::max);
        let planned =
            (most.min(scenario.careers as f64) as u64).next_power_of_two().min(scenario.careers).max(expected);
        progress.expect(planned - std::mem::replace(&mut expected, planned));
        most <= careers
    })?;
    let mut shortfalls = Vec::new();
    for metric in metrics {
        let key = &metric.key;
        let risk = goal.unseen.risk(&summary, key, MOST_MISSED);
        let mut shortfall = goal.shortfall(&summary, key);
        let margin = summary.estimate(key).map_or(0.0, |estimate| estimate.margin());
        let matters = risk.shift > within * summary.mean(key).abs() && risk.shift > margin / 2.0;
        if matters
            && !goal.is_safe(&summary, key)
            && let Some(figure) = summary.figure_mut(key)
        {
            figure.widen(risk.shift);
            shortfall.get_or_insert(Shortfall::RarePath(risk.swing));
        }
        if let Some(shortfall) = shortfall {
            shortfalls.push((metric.clone(), shortfall));
        }
    }
    Ok(Precise { summary, shortfalls })
}

/// The metrics with these names; or else a roll's value, or a plan's money and time.
fn watched<'c>(names: &[String], Compiled { layout, .. }: &'c Compiled) -> Result<Vec<&'c Metric>> {
    if !names.is_empty() {
        return names.iter().map(|name| metric_named(name.trim(), &[layout])).collect();
    }
    Ok(match layout.metric(&Key::VALUE) {
        Some(value) => vec![value],
        None => [Key::MONEY, Key::TIME].iter().filter_map(|key| layout.metric(key)).collect(),
    })
}
