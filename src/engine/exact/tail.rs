//! Makes sure that the careers which a pass left out cannot move its figures.
//!
//! Usually the ranges of the outputs prove it. Where values can grow without bound, as in `2 ^ failures`, ever deeper
//! passes must show it: they agree, or they close in on one limit as the sums of a geometric series do.

use super::solver::{Halt, Pass};
use super::{Effort, Odds, Problem, Solution};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::program::{Operand, ranges};

pub const USUAL_DEPTH: f64 = 1e-19;
/// The last is near the smallest double.
const DEEPER: [f64; 7] = [1e-28, 1e-45, 1e-75, 1e-120, 1e-180, 1e-240, 1e-300];
/// What the usual pass is held against where no deeper one can be had.
const SHALLOW_DEPTH: f64 = 1e-11;
/// The work that goes into looking for a rare, huge value while the passes so far agree.
const LOOKING_AHEAD: u64 = 2_000_000;
/// A career that was left out is taken to go on for no more than so many times the rounds that were followed.
const ROUNDS_FACTOR: u64 = 4;
const FEWEST_ROUNDS: u64 = 1_000;

/// A moment that a tail can move.
#[derive(Clone, Copy, PartialEq)]
enum Moment {
    Mean,
    Magnitude,
    Variance,
}

impl Moment {
    fn of(self, odds: &Odds) -> f64 {
        match self {
            Moment::Mean => odds.mean,
            Moment::Magnitude => odds.magnitude,
            Moment::Variance => odds.std_dev.map_or(f64::INFINITY, |std_dev| std_dev * std_dev),
        }
    }

    /// How far off it may be.
    fn tolerance(self, odds: &Odds) -> f64 {
        match self {
            Moment::Mean | Moment::Magnitude => 1e-9 * odds.magnitude.max(1e-3),
            Moment::Variance => 1e-7 * self.of(odds).max(1e-3),
        }
    }
}

/// Passes through one program, the deepest last.
struct Ladder {
    passes: Vec<Pass>,
    /// The most that each output can be from 0.
    bounds: Vec<f64>,
    /// Whether the first pass is a shallow one, and the usual pass the second.
    starts_shallow: bool,
}

/// `first` with the means and deviations that its tail settles on. Refuses if a mean is infinite or cannot be settled.
pub fn settle(problem: &Problem, first: Pass, effort: Effort) -> Result<Solution> {
    if first.solution.left_out == 0.0 {
        return Ok(first.solution);
    }
    let mut ladder = Ladder { bounds: bounds(problem, &first), passes: vec![first], starts_shallow: false };
    let mut descent = ladder.descend(problem, effort)?;
    if ladder.passes.len() == 1 && !ladder.is_proved() {
        ladder.passes.insert(0, problem.pass(&[], effort, SHALLOW_DEPTH)?);
        ladder.starts_shallow = true;
        if !ladder.is_settled() && descent == Descent::Stopped {
            descent = ladder.descend(problem, effort)?;
        }
    }
    let mut settled = Vec::new();
    for output in ladder.finite_outputs() {
        let mean = ladder.mean(output).filter(|_| descent != Descent::Overflowed);
        let variance = ladder.limit(output, Moment::Variance);
        settled.push((output, mean.ok_or_else(|| ladder.refusal(descent))?, variance));
    }
    let left_out = ladder.deepest().left_out;
    let mut outputs = ladder.passes.swap_remove(ladder.starts_shallow.into()).solution.outputs;
    for (output, mean, variance) in settled {
        (outputs[output].mean, outputs[output].std_dev) = (mean, variance.map(f64::sqrt));
    }
    Ok(Solution { outputs, left_out })
}

fn bounds(problem: &Problem, pass: &Pass) -> Vec<f64> {
    let program = problem.flat.program;
    let ranges = ranges(program, (ROUNDS_FACTOR * pass.longest_loop).max(FEWEST_ROUNDS).min(program.max_rounds));
    let bound = |output: &Operand| match *output {
        Operand::Const(_) => 0.0,
        Operand::Var(var) => ranges[var as usize].high.max(-ranges[var as usize].low),
    };
    program.outputs.iter().map(bound).collect()
}

/// How going deeper came to an end.
#[derive(Clone, Copy, PartialEq)]
enum Descent {
    /// There was no need, or no means, to go on.
    Stopped,
    Bottom,
    /// A value passed the largest double, and so outweighs even its tiny probability.
    Overflowed,
}

impl Ladder {
    fn deepest(&self) -> &Solution {
        &self.passes[self.passes.len() - 1].solution
    }

    /// The others are states that can be `unlimited`, which have no mean to settle.
    fn finite_outputs(&self) -> impl Iterator<Item = usize> {
        let outputs = &self.passes[usize::from(self.starts_shallow)].solution.outputs;
        (0..outputs.len()).filter(|output| outputs[*output].mean.is_finite())
    }

    fn descend(&mut self, problem: &Problem, effort: Effort) -> Result<Descent> {
        let (mut spent, looking_ahead) = (0, LOOKING_AHEAD.min(effort.work / 4));
        for depth in DEEPER {
            let last_work = self.passes[self.passes.len() - 1].work;
            let is_in_doubt = self.passes.len() > 1 && !self.is_settled();
            let work = if is_in_doubt { effort.work } else { looking_ahead }.saturating_sub(spent);
            if self.is_proved() || last_work > work {
                return Ok(Descent::Stopped);
            }
            match problem.pass(&[], Effort { work, ..effort }, depth) {
                Ok(pass) => {
                    spent += pass.work;
                    self.bounds = bounds(problem, &pass);
                    self.passes.push(pass);
                }
                Err(Halt::Overflow(_)) => return Ok(Descent::Overflowed),
                Err(Halt::Other(error)) if error.kind() == ErrorKind::Cancelled => return Err(error),
                // A mistake that only so rare a career meets, such as the end of a table, is where the rules end.
                Err(Halt::Other(_)) => return Ok(Descent::Stopped),
            }
        }
        Ok(Descent::Bottom)
    }

    fn is_bounded(&self, output: usize, moment: Moment) -> bool {
        let (Solution { outputs, left_out }, reach) = (self.deepest(), 2.0 * self.bounds[output]);
        // Squaring a bound squares its pessimism too.
        let most_missing = left_out * reach * if moment == Moment::Variance { reach / 100.0 } else { 1.0 };
        *left_out == 0.0 || most_missing <= moment.tolerance(&outputs[output])
    }

    fn is_proved(&self) -> bool {
        let is_proved = |output| self.is_bounded(output, Moment::Mean) && self.is_bounded(output, Moment::Variance);
        self.finite_outputs().all(is_proved)
    }

    /// Whether each figure has either stopped moving, or is a variance that has left the doubles behind.
    fn is_settled(&self) -> bool {
        self.finite_outputs().all(|output| {
            let has_no_variance = self.deepest().outputs[output].std_dev.is_none();
            self.is_still(output, Moment::Magnitude) && (has_no_variance || self.is_still(output, Moment::Variance))
        })
    }

    /// The probability that each pass left out, and what it found.
    fn series(&self, output: usize, moment: Moment) -> Vec<(f64, f64)> {
        self.passes.iter().map(|pass| (pass.solution.left_out, moment.of(&pass.solution.outputs[output]))).collect()
    }

    fn is_still(&self, output: usize, moment: Moment) -> bool {
        let tolerance = moment.tolerance(&self.deepest().outputs[output]);
        let has_stopped = match self.series(output, moment)[..] {
            // While the variance is finite, what is missing shrinks at least as the root of what was left out.
            [(shallow, before), (usual, after)] if self.starts_shallow => {
                (after - before).abs() * (usual / shallow).sqrt() <= tolerance
            }
            [.., (_, before), (_, after)] => (after - before).abs() <= tolerance,
            _ => false,
        };
        tolerance.is_finite() && (has_stopped || self.is_bounded(output, moment))
    }

    fn limit(&self, output: usize, moment: Moment) -> Option<f64> {
        let deepest = &self.deepest().outputs[output];
        let [.., a, b, c, d] = self.series(output, moment)[..] else {
            return self.is_still(output, moment).then(|| moment.of(deepest));
        };
        // Two guesses at the limit from different passes agree only if the tail is geometric.
        let guesses = extrapolated([a, b, c]).zip(extrapolated([b, c, d]));
        let agreed = guesses.filter(|(earlier, later)| (earlier - later).abs() <= moment.tolerance(deepest));
        agreed.map(|(_, later)| later).or(self.is_still(output, moment).then_some(d.1))
    }

    fn mean(&self, output: usize) -> Option<f64> {
        self.limit(output, Moment::Magnitude).and(self.limit(output, Moment::Mean))
    }

    /// Whether an output grows as fast at the very end as before.
    fn diverges(&self, output: usize) -> bool {
        let [.., a, b, c] = self.series(output, Moment::Magnitude)[..] else { return false };
        let pace = |from: (f64, f64), to: (f64, f64)| (to.1 - from.1) / (from.0.ln() - to.0.ln());
        !self.is_still(output, Moment::Magnitude) && pace(b, c) >= pace(a, b) * (1.0 - 1e-6)
    }

    fn refusal(&self, descent: Descent) -> Error {
        let where_to_look = "look for a cost that grows with each retry";
        if descent != Descent::Stopped && self.finite_outputs().any(|output| self.diverges(output)) {
            return Error::new("a mean diverges: ever rarer careers run up ever larger totals, so it is infinite")
                .hint(where_to_look)
                .remedy(Remedy::Omit { field: "exact", to: "for percentiles, which are still sound".into() });
        }
        let unknown = "the exact mean is unknown: it had not settled by the rarest careers that can be followed";
        Error::unknown_mean(unknown)
            .hint(where_to_look)
            .remedy(Remedy::Omit { field: "exact", to: "to sample instead".into() })
    }
}

/// The limit of a figure that falls short of it by `factor * left_out ^ power`, from three `(left_out, figure)`.
fn extrapolated([a, b, c]: [(f64, f64); 3]) -> Option<f64> {
    let (first_span, second_span) = (libm::log(a.0 / b.0), libm::log(b.0 / c.0));
    let shrinking = (c.1 - b.1) / (b.1 - a.1);
    let shrinking_at = |power: f64| -libm::expm1(-power * second_span) / libm::expm1(power * first_span);
    let (mut low, mut high) = (1e-7, 1.0);
    if !(shrinking_at(high)..shrinking_at(low)).contains(&shrinking) {
        return None;
    }
    for _ in 0..100 {
        let middle = (low + high) / 2.0;
        if shrinking_at(middle) > shrinking { low = middle } else { high = middle }
    }
    Some(c.1 + (c.1 - b.1) / libm::expm1(low * second_span))
}
