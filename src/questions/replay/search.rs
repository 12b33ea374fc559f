//! The search for a career worth reading.

use rayon::prelude::*;

use crate::compile::{Layout, Purpose, Reported, compile};
use crate::economy::{self, Wired};
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::metric::{Good, Key, Metric};
use crate::program::luck::Luck;
use crate::scenario::Scenario;
use crate::stats::Summary;
use crate::study::methods::sample;
use crate::study::metric_named;
use crate::study::sampler::{STRETCH, batches};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wanted {
    Worst,
    Best,
    Median,
    Within(f64, f64),
}

impl Wanted {
    /// How far a value of the metric is from what is wanted, and whether none is nearer than 0. A median takes a `run` first.
    fn distance(self, metric: &Metric, run: impl FnOnce() -> Result<Summary>) -> Result<(impl Fn(f64) -> f64, bool)> {
        let range = match self {
            Wanted::Worst | Wanted::Best => None,
            Wanted::Within(low, high) => Some((low, high)),
            Wanted::Median => {
                let summary = run()?;
                let median = summary.figure(&metric.key).and_then(|figure| figure.percentile(0.5));
                let middle = median.unwrap_or(summary.mean(&metric.key));
                Some((middle, middle))
            }
        };
        let wants_the_lowest = (self == Wanted::Worst) == (metric.good == Good::More);
        let distance = move |value: f64| match range {
            Some((low, high)) => (low - value).max(value - high).max(0.0),
            None if wants_the_lowest => value,
            None => -value,
        };
        Ok((distance, range.is_some()))
    }
}

/// How far a career is from the one that is wanted, and its number.
type Candidate = (f64, u64);
const NO_CANDIDATE: Candidate = (f64::INFINITY, 1);

fn nearer(earlier: Candidate, later: Candidate) -> Candidate {
    if later.0 < earlier.0 { later } else { earlier }
}

/// With no name it is the money, or a roll's value.
fn total_named<'l>(name: &str, layout: &'l Layout) -> Result<&'l Reported> {
    let total = match name {
        "" => Key::HEADLINES.iter().find_map(|key| layout.total(key)),
        _ => layout.total(&metric_named(name, &[layout])?.key),
    };
    total.ok_or_else(|| Error::new(format!("`{name}` is a ratio over all careers, so no one career or world has it")))
}

/// The number of the career that is wanted; of equals, the lowest.
pub fn find(scenario: &Scenario, metric: &str, wanted: Wanted, progress: &Progress) -> Result<u64> {
    let compiled = compile(scenario, Purpose::Sample)?;
    let Reported { metric, output, .. } = total_named(metric, &compiled.layout)?;
    progress.expect(scenario.careers);
    let (distance, is_a_range) = wanted.distance(metric, || {
        progress.expect(scenario.careers);
        sample(scenario, &compiled, scenario.careers, progress, |_| false)
    })?;
    let batch = batches(&[&compiled], Luck::new(scenario.seed))?.remove(0);
    let lanes = batch.lanes() as u64;
    let (mut nearest, mut searched) = (NO_CANDIDATE, 0);
    // Doubling lets a search for any career in a range stop early.
    while searched < scenario.careers && !(is_a_range && nearest.0 == 0.0) {
        let end = (2 * searched).max(STRETCH).min(scenario.careers);
        let in_batches = (searched / lanes..end.div_ceil(lanes)).into_par_iter().map_init(
            || batch.runner(lanes as usize),
            |runner, index| {
                progress.proceed()?;
                let before = index * lanes;
                let count = lanes.min(end - before);
                let values = runner.run(before + 1, count as usize, progress)?.output(*output);
                progress.advance(count);
                let candidates = (0..count).map(|lane| (distance(values.at(lane as usize)), before + 1 + lane));
                Ok(candidates.fold(NO_CANDIDATE, nearer))
            },
        );
        nearest = nearer(nearest, in_batches.try_reduce(|| NO_CANDIDATE, |a, b| Ok::<_, Error>(nearer(a, b)))?);
        searched = end;
    }
    Ok(nearest.1)
}

/// As [`find`], for a world. With no name the metric is what its people clear.
pub fn find_world(wired: &Wired, metric: &str, wanted: Wanted, progress: &Progress) -> Result<u64> {
    let Reported { metric, output, .. } =
        total_named(if metric.is_empty() { "profit" } else { metric }, &wired.compiled.layout)?;
    let (distance, _) =
        wanted.distance(metric, || Ok(economy::measure(&[wired], &[], progress)?.remove(0)?.summary))?;
    economy::find_world(wired, *output, distance, progress)
}
