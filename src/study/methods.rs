//! From one program to its summary, by sampling or exactly.

use super::sampler::{STRETCH, Sampler, batches};
use crate::compile::{Compiled, Purpose};
use crate::engine::Progress;
use crate::engine::exact::{self, Effort};
use crate::engine::single::Single;
use crate::error::Result;
use crate::metric::Key;
use crate::program::luck::Luck;
use crate::scenario::{Method, Scenario};
use crate::stats::{Distribution, Estimate, Summary, Total};

/// A run to a precision first looks after this many careers, and then each time that they have doubled.
pub const FIRST_LOOK: u64 = 4 * STRETCH;

pub fn purpose(method: &Method) -> Purpose {
    if *method == Method::Exact { Purpose::Solve } else { Purpose::Sample }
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
pub fn tidy(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.12e}").parse().unwrap_or(value) }
}
