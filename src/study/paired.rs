//! The mechanism behind the studies: a base and its variants, run with the same luck, so that differences are paired.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Measure;
use super::run::solve;
use super::sampler::{Failure, Sampler, batches};
use crate::compile::{Compiled, Layout};
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Error, ErrorKind, Result};
use crate::program::luck::Luck;
use crate::scenario::{Method, Scenario};
use crate::stats::{Estimate, Summary};

/// The results of one side. A side that fails keeps its place, with the reason.
pub type Side = Result<Measured>;

#[derive(Clone)]
pub struct Measured {
    pub summary: Summary,
    /// The standard error of each metric's difference from the base.
    errors: FxHashMap<String, f64>,
}

impl Measured {
    pub fn difference(&self, base: &Measured, measure: &Measure) -> Option<Estimate> {
        let (own, theirs) = (measure.of(&self.summary)?, measure.of(&base.summary)?);
        // A difference within rounding of a whole number is that number.
        let (exact, whole) = (own.mean - theirs.mean, (own.mean - theirs.mean).round());
        let mean = if (exact - whole).abs() <= (1e-11 * own.mean.abs().max(theirs.mean.abs())).min(1e-4) {
            whole + 0.0
        } else {
            exact
        };
        let error = match self.errors.get(&measure.metric).filter(|_| measure.percentile.is_none()) {
            Some(error) => Some(*error),
            // Only one side has the metric, or both are exact.
            None => own.error.zip(theirs.error).map(|(own, theirs)| own.max(theirs)),
        };
        Some(Estimate { mean, error })
    }
}

/// Runs `programs`, the base first, on the careers and the seed of `scenario`. `only` limits the work to some measures.
pub fn measure(
    scenario: &Scenario,
    programs: &[&Compiled],
    method: &Method,
    only: Option<&[Measure]>,
    progress: &Progress,
) -> Result<Vec<Side>> {
    let is_new = |index: &usize| *index == 0 || !programs[*index].is_same_as(programs[0]);
    let mut running: Vec<usize> = (0..programs.len()).filter(is_new).collect();
    let mut sides: Vec<Option<Side>> = vec![None; programs.len()];
    if *method == Method::Exact {
        let solved: Vec<Result<Summary>> = running
            .par_iter()
            .map(|index| solve(scenario, programs[*index], Effort::FULL, |name| wants_spread(only, name), progress))
            .collect();
        for (index, summary) in std::mem::take(&mut running).into_iter().zip(solved) {
            sides[index] = Some(summary.map(|summary| Measured { summary, errors: FxHashMap::default() }));
        }
    }
    while !running.is_empty() {
        let chosen: Vec<&Compiled> = running.iter().map(|index| programs[*index]).collect();
        match sample(scenario, &chosen, running[0] == 0, only, progress) {
            Ok(measured) => running.drain(..).zip(measured).for_each(|(index, measured)| sides[index] = Some(measured)),
            Err((position, error)) if error.is_local() => sides[running.remove(position)] = Some(Err(error)),
            Err((_, error)) => return Err(error),
        }
    }
    let same_as_base = sides[0].clone().map(|base| {
        base.map(|base| Measured {
            errors: programs[0].layout.names().map(|name| (name.into(), 0.0)).collect(),
            ..base
        })
    });
    let finish = |side: Side| match side {
        Err(error) if !error.is_local() => Err(error),
        side => Ok(side.and_then(|side| {
            side.summary
                .why_nothing_happened()
                .map_or(Ok(side), |reason| Err(Error::of_kind(ErrorKind::Runaway, reason)))
        })),
    };
    sides.into_iter().filter_map(|side| side.or_else(|| same_as_base.clone())).map(finish).collect()
}

fn wants_spread(only: Option<&[Measure]>, metric: &str) -> bool {
    only.into_iter().flatten().any(|measure| measure.percentile.is_some() && measure.metric == metric)
}

/// A metric's series; or a ratio's two.
fn outputs(layout: &Layout, name: &str) -> Option<Vec<usize>> {
    layout
        .metric(name)
        .map(|metric| vec![metric.output])
        .or_else(|| layout.ratio(name).map(|ratio| vec![ratio.numerator, ratio.denominator]))
}

fn sample(
    scenario: &Scenario,
    programs: &[&Compiled],
    has_base: bool,
    only: Option<&[Measure]>,
    progress: &Progress,
) -> Result<Vec<Side>, Failure> {
    let batches = batches(programs, Luck::new(scenario.seed)).map_err(|error| (0, error))?;
    let mut sampler = Sampler::new(programs, &batches)?;
    let is_wanted = |name: &&str| only.is_none_or(|measures| measures.iter().any(|measure| measure.metric == *name));
    let mut pairs = Vec::new();
    for (program, compiled) in programs.iter().enumerate() {
        sampler.track_summary(program, |name| wants_spread(only, name));
        for name in compiled.layout.names().filter(is_wanted).filter(|_| program > 0 && has_base) {
            let (Some(own), Some(theirs)) = (outputs(&compiled.layout, name), outputs(&programs[0].layout, name))
            else {
                continue;
            };
            let base: Vec<usize> = theirs.iter().map(|output| sampler.track_output(0, *output, false)).collect();
            let own: Vec<usize> = own.iter().map(|output| sampler.track_output(program, *output, false)).collect();
            let differences: Vec<usize> =
                own.iter().zip(&base).map(|(own, base)| sampler.track_difference(*own, *base)).collect();
            if differences.len() == 2 {
                sampler.track_together(&[&base[..], &differences].concat());
            }
            pairs.push((program, name, base, differences));
        }
    }
    progress.expect(scenario.careers.saturating_mul(programs.len() as u64));
    sampler.run_to(scenario.careers, progress)?;
    let mut sides: Vec<Side> = (0..programs.len())
        .map(|program| Ok(Measured { summary: sampler.summary(program)?, errors: FxHashMap::default() }))
        .collect();
    for (program, name, base, differences) in pairs {
        let error = match (&base[..], &differences[..]) {
            (&[top, bottom], &[more_top, more_bottom]) => {
                // The delta method, in terms of the base and the differences, so that nothing large has to cancel.
                let (old, new) = (sampler.mean(bottom), sampler.mean(bottom) + sampler.mean(more_bottom));
                let (old_ratio, new_ratio) =
                    (sampler.mean(top) / old, (sampler.mean(top) + sampler.mean(more_top)) / new);
                sampler.error(&[
                    (more_top, 1.0 / new),
                    (more_bottom, -new_ratio / new),
                    (top, 1.0 / new - 1.0 / old),
                    (bottom, old_ratio / old - new_ratio / new),
                ])
            }
            _ => sampler.error(&[(differences[0], 1.0)]),
        };
        if let Ok(side) = &mut sides[program] {
            side.errors.extend(error.map(|error| (name.to_owned(), error)));
        }
    }
    Ok(sides)
}
