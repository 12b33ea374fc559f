//! One scenario, sampled or solved.

use std::sync::Arc;

use super::precision::to_precision;
use super::sampler::{STRETCH, Sampler, batches};
use super::unseen::Unseen;
use super::warnings::warnings;
use crate::compile::{Compiled, Purpose, compile, verify};
use crate::engine::Progress;
use crate::engine::exact::{self, Effort};
use crate::engine::single::{Single, Witness};
use crate::error::{Error, ErrorKind, Note, Result};
use crate::lang::{Formula, ItemId};
use crate::metric::{Key, Metric};
use crate::program::luck::Luck;
use crate::scenario::{MAX_CAREERS, Method, Scenario, Setting};
use crate::stats::{Distribution, Estimate, Figure, Summary, Total};

/// A run to a precision first looks after this many careers, and then each time that they have doubled.
pub const FIRST_LOOK: u64 = 4 * STRETCH;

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

pub fn purpose(method: &Method) -> Purpose {
    if *method == Method::Exact { Purpose::Solve } else { Purpose::Sample }
}

/// Checks the scenario's own limits, and a user's rulebooks whole, also the parts that the plan does not reach.
pub fn check_scenario(scenario: &Scenario) -> Result<()> {
    for (name, value) in [("careers", scenario.careers), ("max_rounds", scenario.max_rounds)] {
        if !(1..=MAX_CAREERS).contains(&value) {
            return Err(Error::new(format!("`{name}` must be from 1 to 10^12, but is {value}")));
        }
    }
    let is_own: Vec<bool> = scenario.library.books().map(|book| !scenario.is_shipped(&book.name)).collect();
    verify(scenario, |book| is_own[book])
}

/// Why a rule or a state cannot matter to the plan, if it cannot.
pub fn why_unread(scenario: &Scenario, compiled: &Compiled, item: ItemId) -> Option<String> {
    let name = scenario.shortest_name(&Setting::Item(item));
    match compiled.ruled_out.get(&item) {
        _ if compiled.reads.contains(&item) => None,
        Some(condition) => Some(format!("the plan never gets as far as `{name}`, because {condition}")),
        None => Some(format!("the plan never reads `{name}`")),
    }
}

pub fn unread_settings(scenario: &Scenario, compiled: &Compiled) -> Vec<Note> {
    let note = |(item, formula): (&ItemId, &Arc<Formula>)| {
        let reason = why_unread(scenario, compiled, *item)?;
        Some(Note::new(format!("A setting has no effect: {reason}.")).at(formula.place.clone()))
    };
    scenario.settings.iter().filter_map(note).collect()
}

/// Samples the scenario's careers, pausing at `first_look` and each doubling of it to ask `enough` about the summary so far.
pub fn sample(
    scenario: &Scenario,
    compiled: &Compiled,
    first_look: u64,
    progress: &Progress,
    mut enough: impl FnMut(&Summary) -> bool,
) -> Result<Summary> {
    let programs = [compiled];
    let batches = batches(&programs, Luck::new(scenario.seed))?;
    let mut sampler = Sampler::new(&programs, &batches).map_err(|(_, error)| error)?;
    sampler.track_summary(0, |_| true);
    let mut careers = first_look;
    loop {
        sampler.run_to(careers.min(scenario.careers), progress).map_err(|(_, error)| error)?;
        let summary = sampler.summary(0)?;
        if careers >= scenario.careers || enough(&summary) {
            return Ok(summary);
        }
        careers *= 2;
    }
}

/// Solves a program that was compiled for it, with the distributions of the metrics that `wanted` picks.
pub fn solve(
    scenario: &Scenario,
    compiled: &Compiled,
    effort: Effort,
    wanted: impl Fn(&Key) -> bool,
    progress: &Progress,
) -> Result<Summary> {
    // One sampled career finds a loop that never ends much sooner than following all of them would.
    Single::new(&compiled.program, Luck::new(scenario.seed)).career(1, &mut ())?;
    let totals = compiled.layout.totals.iter();
    let with_distributions =
        totals.filter(|total| total.metric.key.kind.has_percentiles() && wanted(&total.metric.key));
    let outputs: Vec<usize> = with_distributions.map(|total| total.output).collect();
    let solution = exact::solve(&compiled.program, &outputs, effort, progress)?;
    let total = |odds: exact::Odds| Total {
        // Beside a large offset, the last digits of a mean are those of its dice.
        mean: Estimate::exact(
            if odds.std_dev.is_some_and(|std_dev| std_dev > 0.0 && std_dev < 1e-6 * odds.mean.abs()) {
                odds.mean
            } else {
                tidy(odds.mean)
            },
        ),
        std_dev: odds.std_dev.map(tidy),
        min: odds.min.map(tidy),
        max: odds.max.map(tidy),
        nonzero: Some(tidy(odds.nonzero)),
        distribution: odds.points.map(Distribution::new),
    };
    let totals: Vec<Total> = solution.outputs.into_iter().map(total).collect();
    let mut summary = Summary::new(&compiled.layout, None, &totals, |_| Some((0.0, 0.0)))?;
    summary.left_out = solution.left_out;
    Ok(summary)
}

/// Drops the last digits, which are only rounding, so that the mean of a d20 reads 10.5.
fn tidy(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.12e}").parse().unwrap_or(value) }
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
