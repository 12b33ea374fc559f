//! One scenario, sampled or solved.

use super::checks::{check_scenario, unread_settings};
use super::methods::{FIRST_LOOK, purpose, sample, solve};
use super::precision::to_precision;
use super::unseen::Unseen;
use super::warnings::warnings;
use crate::compile::{Purpose, compile};
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::engine::single::{Single, Witness};
use crate::error::{Error, ErrorKind, Note, Result};
use crate::metric::Metric;
use crate::program::luck::Luck;
use crate::scenario::{Method, Scenario};
use crate::stats::{Estimate, Figure, Summary};

/// The results of one scenario.
#[derive(Clone, Debug)]
pub struct Run {
    /// As it was run: its careers are those that a precision took.
    pub(crate) scenario: Scenario,
    pub(crate) method: Method,
    pub(crate) summary: Summary,
    pub(crate) notes: Vec<Note>,
}

impl Run {
    fn figure(&self, name: &str) -> Option<&Figure> {
        self.summary.figures.iter().find(|figure| figure.metric.name == name)
    }

    /// What each row of the summary measures.
    pub fn metrics(&self) -> impl Iterator<Item = &Metric> {
        self.summary.figures.iter().map(|figure| &figure.metric)
    }

    /// What to know before trusting the figures, such as a setting that does nothing or a mean that has not settled.
    pub fn notes(&self) -> Vec<Note> {
        self.notes.iter().cloned().chain(warnings(&self.summary)).collect()
    }

    /// The mean of a row of the summary, such as `gold` or `ring.cursed_rate`.
    pub fn estimate(&self, metric: &str) -> Option<Estimate> {
        self.figure(metric)?.estimate
    }

    /// The 95% interval around that mean, which also holds for ratios and for rare or unseen outcomes.
    pub fn interval(&self, metric: &str) -> Option<(f64, f64)> {
        self.figure(metric)?.interval
    }

    /// The smallest value of a metric with at least `share` of the careers at or below it.
    pub fn percentile(&self, metric: &str, share: f64) -> Option<f64> {
        self.figure(metric)?.percentile(share)
    }
}

/// Finds a scenario's results on all cores. `progress` follows the work, and can stop it.
pub fn run(scenario: &Scenario, method: &Method, progress: &Progress) -> Result<Run> {
    check_scenario(scenario)?;
    let compiled = compile(scenario, purpose(method))?;
    let mut notes = unread_settings(scenario, &compiled);
    let summary = match method {
        Method::Sample => {
            progress.expect(scenario.careers);
            let sampled = || sample(scenario, &compiled, scenario.careers, progress, |_| false);
            let (summary, unseen) = rayon::join(sampled, || Unseen::in_passing(scenario, &compiled));
            let mut summary = summary?;
            notes.extend(unseen.flag(&mut summary));
            summary
        }
        Method::Exact => solve(scenario, &compiled, Effort::FULL, |_| true, progress)?,
        Method::Precision { within, metrics } => {
            if !(*within > 0.0 && within.is_finite()) {
                return Err(Error::new(format!("a precision must be a share above 0, but is {within}")));
            }
            let precise = to_precision(scenario, &compiled, *within, metrics, progress)?;
            notes.extend(precise.notes(*within));
            precise.summary
        }
    };
    finish(scenario, method, summary, notes)
}

/// As [`run`] by sampling, but offers `partial` the results so far, early on and whenever the careers have doubled.
pub fn run_in_stages(
    scenario: &Scenario,
    progress: &Progress,
    mut partial: impl FnMut(&dyn Fn() -> Result<Run>),
) -> Result<Run> {
    check_scenario(scenario)?;
    let compiled = compile(scenario, Purpose::Sample)?;
    let mut notes = unread_settings(scenario, &compiled);
    let mut summary = sample(scenario, &compiled, FIRST_LOOK, progress, |summary| {
        partial(&|| finish(scenario, &Method::Sample, summary.clone(), notes.clone()));
        false
    })?;
    notes.extend(Unseen::in_passing(scenario, &compiled).flag(&mut summary));
    finish(scenario, &Method::Sample, summary, notes)
}

fn finish(scenario: &Scenario, method: &Method, summary: Summary, notes: Vec<Note>) -> Result<Run> {
    match summary.why_nothing_happened() {
        Some(reason) => Err(Error::of_kind(ErrorKind::Runaway, reason)),
        None => Ok(Run {
            scenario: Scenario { careers: summary.careers.unwrap_or(scenario.careers), ..scenario.clone() },
            method: method.clone(),
            summary,
            notes,
        }),
    }
}

/// The mean number of dice in the scenario's first thousand careers, by which benchmarks turn careers into dice.
#[doc(hidden)]
pub fn dice_per_career(scenario: &Scenario) -> Result<f64> {
    struct Counter(f64);
    impl Witness for Counter {
        fn rolled(&mut self, dice: f64) {
            self.0 += dice;
        }
    }
    let (compiled, mut counter) = (compile(scenario, Purpose::Sample)?, Counter(0.0));
    let single = Single::new(&compiled.program, Luck::new(scenario.seed));
    (1..=1000).try_for_each(|career| single.career(career, &mut counter).map(drop))?;
    Ok(counter.0 / 1000.0)
}
