//! True odds: pushes probability through a program, and merges the careers whose live variables agree.
//!
//! Probability waits at *stations*: before each roll, and at the end of each round of a loop. The earliest station
//! that holds any is always emptied next, so a loop is followed out before what comes after it. A total that the rules
//! never read is no part of the state; its moments go along with the probability, in a [`mass`].
//!
//! A loop or an exploding die can go on for ever, so each pass stops at some depth. [`tail`] picks how deep to go.

mod cap;
mod mass;
pub(super) mod pool;
mod prepare;
mod solver;
mod tail;

use super::Progress;
use super::flat::Flat;
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::program::Program;
pub(super) use prepare::delay_rolls;
use solver::{Halt, Pass, Solver};

pub const MAX_STATES: usize = 5_000_000;
/// A distribution with too many values is tried again without those rarer than this, if that leaves little missing.
const RARE: f64 = 1e-11;
const MOST_MISSING: f64 = 1e-5;

/// Each a hundredth of the last.
const FORECAST_DEPTHS: [f64; 3] = [1e-6, 1e-8, 1e-10];
/// A pass that forecasts may take one part in so many of the work.
const FORECAST_SHARE: u64 = 16;

/// How hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// Roughly the transitions to follow before refusing.
    pub work: u64,
    /// Roughly the values to move in one total's distribution before keeping only its moments.
    pub distribution_work: u64,
    /// Values less likely than this are left out of a distribution. The moments keep them.
    pub negligible: f64,
}

impl Effort {
    pub const FULL: Effort = Effort { work: 150_000_000, distribution_work: 150_000_000, negligible: 1e-18 };
    /// For callers that can fall back on sampling: about as long as a short run takes.
    pub const QUICK: Effort = Effort { work: 1_200_000, distribution_work: 300_000, negligible: 1e-9 };
}

/// The exact figures of one output.
#[derive(Clone, Debug)]
pub struct Odds {
    pub mean: f64,
    /// `None` if it is infinite, or cannot be settled.
    pub std_dev: Option<f64>,
    /// The mean if every amount counted as a gain. While this settles, so does the mean, and not by cancelling out.
    magnitude: f64,
    /// `None` where the values go on beyond what was followed.
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The probability that it is not 0, for a count.
    pub nonzero: f64,
    /// Each value and its probability, unless there were too many.
    pub points: Option<Vec<(f64, f64)>>,
}

impl Odds {
    fn certain(value: f64) -> Self {
        let value = value + 0.0;
        Odds {
            mean: value,
            std_dev: Some(0.0),
            magnitude: value.abs(),
            min: Some(value),
            max: Some(value),
            nonzero: f64::from(value != 0.0),
            points: Some(vec![(value, 1.0)]),
        }
    }
}

pub struct Solution {
    pub outputs: Vec<Odds>,
    /// The probability of the careers that were too unlikely to follow.
    pub left_out: f64,
}

fn too_big(cause: &str) -> Error {
    Error::of_kind(ErrorKind::TooBigToSolve, format!("too big to solve exactly: {cause}"))
        .remedy(Remedy::Omit { field: "exact", to: "to sample instead".into() })
        .remedy(Remedy::give("precision", "0.1%", "to get close"))
}

fn too_much_work() -> Error {
    too_big("its careers branch in too many ways")
}

/// A program that is ready to be passed through.
struct Problem<'p> {
    prepared: &'p prepare::Prepared,
    flat: Flat<'p>,
    progress: &'p Progress,
}

impl Problem<'_> {
    fn pass(&self, distributions: &[usize], effort: Effort, depth: f64) -> Result<Pass, Halt> {
        Solver::new(self.prepared, &self.flat, distributions, effort, depth, self.progress).solve()
    }

    /// Refuses at once what two shallow passes show to be far too large, which the full pass would take many seconds to find.
    fn forecast(&self, effort: Effort) -> Result<()> {
        let mut known: Option<(f64, f64)> = None;
        for depth in FORECAST_DEPTHS {
            let Ok(pass) = self.pass(&[], Effort { work: effort.work / FORECAST_SHARE, ..effort }, depth) else {
                break;
            };
            let (work, reach) = (pass.work as f64, -libm::log(pass.solution.left_out));
            // Work grows as a power of the rounds that are followed, once most careers end within them.
            if let Some((earlier_work, earlier_reach)) = known.filter(|(_, earlier)| (4.0..reach).contains(earlier)) {
                let power = libm::log(work / earlier_work) / libm::log(reach / earlier_reach);
                let full_reach = reach + (reach - earlier_reach) * libm::log10(depth / tail::USUAL_DEPTH) / 2.0;
                if work * libm::pow(full_reach / reach, power) > 1.5 * effort.work as f64 {
                    return Err(too_much_work());
                }
            }
            if pass.work < effort.work / FORECAST_SHARE / 1000 || pass.solution.left_out == 0.0 {
                break;
            }
            known = Some((work, reach));
        }
        self.progress.proceed()
    }
}

/// `distributions` picks the outputs whose whole distribution is wanted.
pub fn solve(program: &Program, distributions: &[usize], effort: Effort, progress: &Progress) -> Result<Solution> {
    let prepared = prepare::Prepared::new(program);
    let problem = Problem { prepared: &prepared, flat: Flat::new(&prepared.program), progress };
    if effort.work == Effort::FULL.work {
        problem.forecast(effort)?;
    }
    let mut solution = tail::settle(&problem, problem.pass(distributions, effort, tail::USUAL_DEPTH)?, effort)?;
    let crowded: Vec<usize> =
        distributions.iter().copied().filter(|output| solution.outputs[*output].points.is_none()).collect();
    if !crowded.is_empty() && effort.negligible < RARE {
        // What is far rarer than a distribution keeps need not be followed either.
        let mut pruned = problem.pass(&crowded, Effort { negligible: RARE, ..effort }, RARE / 100.0)?.solution;
        for output in crowded {
            let missing =
                |points: &Vec<(f64, f64)>| pruned.left_out + 1.0 - points.iter().map(|(_, chance)| chance).sum::<f64>();
            solution.outputs[output].points =
                pruned.outputs[output].points.take().filter(|points| missing(points) < MOST_MISSING);
        }
    }
    Ok(solution)
}

/// The same for values that differ only by rounding, and different for any that the rules could tell apart.
#[inline]
pub(super) fn key(value: f64) -> u64 {
    const GRID: f64 = (1 << 30) as f64;
    match value.abs() {
        1e-3..1e6 => ((value * GRID + 6_755_399_441_055_744.0 - 6_755_399_441_055_744.0) / GRID).to_bits(),
        _ => (value + 0.0).to_bits(),
    }
}

/// 0 for a sum that is only the rounding of parts of this size.
pub(super) fn unless_cancelled(sum: f64, size: f64) -> f64 {
    if sum.abs() <= 1e-14 * size && size.is_finite() { 0.0 } else { sum }
}
