//! True odds: pushes probability through a program, and merges the careers whose live variables agree.
//!
//! Probability waits at *stations*: before each roll, and at the end of each round of a loop. The earliest station
//! that holds any is always emptied next, so a loop is followed out before what comes after it. A total that the rules
//! never read is no part of the state; it rides along as [`cargo`].

mod cap;
mod cargo;
mod pool;
mod prepare;
mod solver;

use super::Progress;
use super::flat::Flat;
use crate::error::{Error, ErrorKind, Result};
use crate::program::Program;
use solver::{Horizon, Solver};

pub const MAX_STATES: usize = 5_000_000;
/// A distribution with too many values is tried again without those rarer than this, if that leaves little missing.
const RARE: f64 = 1e-11;
const MOST_MISSING: f64 = 1e-5;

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
    pub const QUICK: Effort = Effort { work: 400_000, distribution_work: 300_000, negligible: 1e-9 };
}

/// The exact figures of one output.
#[derive(Clone, Debug)]
pub struct Odds {
    pub mean: f64,
    /// `None` if it is infinite.
    pub std_dev: Option<f64>,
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
        .hint("drop --exact to sample instead; --precision 0.1% gets close")
}

/// `distributions` picks the outputs whose whole distribution is wanted.
pub fn solve(program: &Program, distributions: &[usize], effort: Effort, progress: &Progress) -> Result<Solution> {
    let prepared = prepare::Prepared::new(program);
    let flat = Flat::new(&prepared.program);
    let (mut solution, cut_short) =
        Solver::new(&prepared, &flat, distributions, effort, Horizon::NEAR, progress).solve()?;
    let crowded: Vec<usize> =
        distributions.iter().copied().filter(|output| solution.outputs[*output].points.is_none()).collect();
    if !crowded.is_empty() && effort.negligible < RARE {
        let effort = Effort { negligible: RARE, ..effort };
        let (mut pruned, _) = Solver::new(&prepared, &flat, &crowded, effort, Horizon::NEAR, progress).solve()?;
        for output in crowded {
            let missing = |points: &Vec<(f64, f64)>| 1.0 - points.iter().map(|(_, chance)| chance).sum::<f64>();
            solution.outputs[output].points =
                pruned.outputs[output].points.take().filter(|points| missing(points) < MOST_MISSING);
        }
    }
    if !cut_short {
        return Ok(solution);
    }
    // Some value grew as fast as its probability shrank. Whatever changes on looking further has no finite value.
    let (further, _) = Solver::new(&prepared, &flat, &[], effort, Horizon::FAR, progress).solve()?;
    let agree = |near: f64, far: f64| (near - far).abs() <= 1e-10 * near.abs().max(1e-3) || near == far;
    for (near, far) in solution.outputs.iter_mut().zip(&further.outputs) {
        if !agree(near.mean, far.mean) {
            return Err(Error::new(
                "a mean diverges: ever rarer careers run up ever larger totals, so no average settles",
            )
            .hint("look for a cost that grows with each retry; without --exact, the percentiles are still sound"));
        }
        near.std_dev = near.std_dev.filter(|near| far.std_dev.is_some_and(|far| agree(*near, far)));
    }
    Ok(solution)
}

/// The same for values that differ only by rounding, and different for any that the rules could tell apart.
#[inline]
fn key(value: f64) -> u64 {
    const GRID: f64 = (1 << 30) as f64;
    match value.abs() {
        1e-3..1e6 => ((value * GRID + 6_755_399_441_055_744.0 - 6_755_399_441_055_744.0) / GRID).to_bits(),
        _ => (value + 0.0).to_bits(),
    }
}
