//! The mechanism behind the studies: a base and its variants, run with the same luck, so that differences are paired.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Measure;
use super::methods::solve;
use super::sampler::{Failure, Sampler, batches};
use crate::compile::Compiled;
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Error, ErrorKind, Result};
use crate::metric::Key;
use crate::program::luck::Luck;
use crate::scenario::{Method, Scenario};
use crate::stats::{Estimate, Moments, Products, Summary};

/// The results of one side. A side that fails keeps its place, with the reason.
pub type Side = Result<Measured>;

#[derive(Clone)]
pub struct Measured {
    pub summary: Summary,
    /// The standard error of each metric's difference from the base.
    pub errors: FxHashMap<Key, f64>,
}

impl Measured {
    fn unpaired(summary: Summary) -> Self {
        Measured { summary, errors: FxHashMap::default() }
    }

    pub fn difference(&self, base: &Measured, measure: &Measure) -> Option<Estimate> {
        match measure.percentile {
            None => self.difference_of_means(base, measure.key()),
            Some(_) => Some(difference(measure.of(&self.summary)?, measure.of(&base.summary)?, None)),
        }
    }

    pub fn difference_of_means(&self, base: &Measured, key: &Key) -> Option<Estimate> {
        let (own, theirs) = (self.summary.estimate_or_zero(key)?, base.summary.estimate_or_zero(key)?);
        Some(difference(own, theirs, self.errors.get(key).copied()))
    }
}

/// There is no `paired_error` where only one side has the metric, or both are exact.
fn difference(own: Estimate, theirs: Estimate, paired_error: Option<f64>) -> Estimate {
    let exact = own.mean - theirs.mean;
    let rounding = (1e-11 * own.mean.abs().max(theirs.mean.abs())).min(1e-4);
    let mean = if (exact - exact.round()).abs() <= rounding { exact.round() + 0.0 } else { exact };
    Estimate { mean, error: paired_error.or(own.error.zip(theirs.error).map(|(own, theirs)| own.max(theirs))) }
}

/// Runs `programs`, the base first, on the careers and the seed of `scenario`. Only `wanted` get paired errors and percentiles.
pub fn measure(
    scenario: &Scenario,
    programs: &[&Compiled],
    method: &Method,
    wanted: &[Measure],
    progress: &Progress,
) -> Result<Vec<Side>> {
    let is_new = |index: &usize| *index == 0 || !programs[*index].is_same_as(programs[0]);
    let mut running: Vec<usize> = (0..programs.len()).filter(is_new).collect();
    let mut sides: Vec<Option<Side>> = vec![None; programs.len()];
    if *method == Method::Exact {
        let solve = |index: &usize| {
            solve(scenario, programs[*index], Effort::FULL, |key| needs_distribution(wanted, key), progress)
        };
        let solved: Vec<Result<Summary>> = running.par_iter().map(solve).collect();
        for (index, summary) in running.drain(..).zip(solved) {
            sides[index] = Some(summary.map(Measured::unpaired));
        }
    }
    while !running.is_empty() {
        let chosen: Vec<&Compiled> = running.iter().map(|index| programs[*index]).collect();
        match sample(scenario, &chosen, running[0] == 0, wanted, progress) {
            Ok(measured) => running.drain(..).zip(measured).for_each(|(index, measured)| sides[index] = Some(measured)),
            Err((position, error)) if error.is_local() => sides[running.remove(position)] = Some(Err(error)),
            Err((_, error)) => return Err(error),
        }
    }
    let base = sides[0].clone();
    let same_as_base = || {
        let errors = programs[0].layout.metrics().map(|metric| (metric.key.clone(), 0.0)).collect();
        base.clone().map(|base| base.map(|base| Measured { errors, ..base }))
    };
    let finish = |side: Side| match side {
        Err(error) if !error.is_local() => Err(error),
        Ok(side) => match side.summary.why_nothing_happened() {
            Some(reason) => Ok(Err(Error::of_kind(ErrorKind::Runaway, reason))),
            None => Ok(Ok(side)),
        },
        failed => Ok(failed),
    };
    sides.into_iter().filter_map(|side| side.or_else(same_as_base)).map(finish).collect()
}

fn needs_distribution(wanted: &[Measure], key: &Key) -> bool {
    wanted.iter().any(|measure| measure.needs_distribution(key))
}

/// The series that give the error of one metric's difference: one of each for a total, two for a ratio.
pub struct Pairing {
    pub base: Vec<usize>,
    pub differences: Vec<usize>,
}

impl Pairing {
    fn track(sampler: &mut Sampler, program: usize, own: &[usize], theirs: &[usize]) -> Self {
        let base: Vec<usize> = theirs.iter().map(|output| sampler.track_output(0, *output, false)).collect();
        let own: Vec<usize> = own.iter().map(|output| sampler.track_output(program, *output, false)).collect();
        let differences: Vec<usize> =
            own.iter().zip(&base).map(|(own, base)| sampler.track_difference(*own, *base)).collect();
        let pairing = Pairing { base, differences };
        sampler.track_together(&pairing.together());
        pairing
    }

    /// Those whose covariances it takes.
    pub fn together(&self) -> Vec<usize> {
        if self.differences.len() == 2 { [&self.base[..], &self.differences].concat() } else { Vec::new() }
    }

    pub fn error(&self, moments: &Moments, products: &Products) -> Option<f64> {
        let (&[top, bottom], &[more_top, more_bottom]) = (&self.base[..], &self.differences[..]) else {
            return moments.finite_error(products, &[(self.differences[0], 1.0)]);
        };
        // The delta method, in terms of the base and the differences, so that nothing large has to cancel.
        let mean = |column| moments.mean(products, column);
        let old = mean(bottom);
        let new = old + mean(more_bottom);
        let old_ratio = mean(top) / old;
        let new_ratio = (mean(top) + mean(more_top)) / new;
        moments.finite_error(
            products,
            &[
                (more_top, 1.0 / new),
                (more_bottom, -new_ratio / new),
                (top, 1.0 / new - 1.0 / old),
                (bottom, old_ratio / old - new_ratio / new),
            ],
        )
    }
}

fn sample(
    scenario: &Scenario,
    programs: &[&Compiled],
    has_base: bool,
    wanted: &[Measure],
    progress: &Progress,
) -> Result<Vec<Side>, Failure> {
    let batches = batches(programs, Luck::new(scenario.seed)).map_err(|error| (0, error))?;
    let mut sampler = Sampler::new(programs, &batches)?;
    let mut pairings = Vec::new();
    for (program, compiled) in programs.iter().enumerate() {
        sampler.track_summary(program, |key| needs_distribution(wanted, key));
        if program == 0 || !has_base {
            continue;
        }
        for key in compiled.layout.metrics().map(|metric| &metric.key) {
            if wanted.iter().any(|measure| measure.key() == key)
                && let (Some(own), Some(theirs)) = (compiled.layout.outputs_of(key), programs[0].layout.outputs_of(key))
            {
                pairings.push((program, key, Pairing::track(&mut sampler, program, &own, &theirs)));
            }
        }
    }
    progress.expect(scenario.careers.saturating_mul(programs.len() as u64));
    sampler.run_to(scenario.careers, progress)?;
    let mut sides: Vec<Side> =
        (0..programs.len()).map(|program| sampler.summary(program).map(Measured::unpaired)).collect();
    for (program, key, pairing) in pairings {
        if let (Ok(side), Some(error)) = (&mut sides[program], pairing.error(&sampler.moments, &sampler.products)) {
            side.errors.insert(key.clone(), error);
        }
    }
    Ok(sides)
}
