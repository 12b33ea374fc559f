//! The values of a setting that have been tried, and the ways to close in on a goal among them.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use crate::error::Result;
use crate::stats::Estimate;

const MOST_STEPS: usize = 90;
/// A metric that jumps at a whole number has done so this near to it, which is past the language's slack.
const BESIDE_WHOLE: f64 = 1e-6;

/// A metric as a function of a setting. `None` where the scenario fails or never succeeds.
pub type Function<'f> = &'f (dyn Fn(f64) -> Result<Option<Estimate>> + Sync);
pub type Trial = (f64, Option<Estimate>);
pub type Stretch = RangeInclusive<f64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    Whole,
    /// Any number, though the rules may heed only the whole part, as with a bonus to a roll.
    Amounts,
    Shares,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    At(f64),
    /// The metric passes the goal from one to the other, with no value in between to try.
    Between(f64, f64),
    /// Every value from one to the other meets the goal.
    Along(f64, f64),
}

impl Answer {
    pub fn ends(self) -> (f64, f64) {
        match self {
            Answer::At(value) => (value, value),
            Answer::Between(low, high) | Answer::Along(low, high) => (low, high),
        }
    }
}

pub struct Trials<'f> {
    function: Function<'f>,
    goal: f64,
    values: Values,
    limits: Stretch,
    /// In rising order.
    pub all: Vec<Trial>,
    /// The furthest from 0 that the metric is known to come.
    pub largest: f64,
}

impl<'f> Trials<'f> {
    pub fn new(function: Function<'f>, goal: f64, values: Values, limits: Stretch) -> Self {
        Trials { function, goal, values, limits, all: Vec::new(), largest: 0.0 }
    }

    /// Tries those that have not been tried, side by side. True if any was new.
    pub fn try_all(&mut self, values: impl IntoIterator<Item = f64>) -> Result<bool> {
        let rounded = |value: f64| match self.values {
            Values::Whole => value.round() + 0.0,
            _ => format!("{value:.9e}").parse().unwrap_or(value) + 0.0,
        };
        let is_new = |value: &f64| self.all.binary_search_by(|(other, _)| other.total_cmp(value)).is_err();
        let mut new: Vec<f64> =
            values.into_iter().filter(|value| self.limits.contains(value)).map(rounded).filter(is_new).collect();
        new.sort_by(f64::total_cmp);
        new.dedup();
        let results = new.par_iter().map(|value| Ok((*value, (self.function)(*value)?))).collect::<Result<Vec<_>>>()?;
        self.largest =
            results.iter().filter_map(|(_, result)| Some(result.as_ref()?.mean.abs())).fold(self.largest, f64::max);
        self.all.extend(results);
        self.all.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(!new.is_empty())
    }

    pub fn within(&self, stretch: &Stretch) -> &[Trial] {
        let start = self.all.partition_point(|(value, _)| value < stretch.start());
        &self.all[start..self.all.partition_point(|(value, _)| value <= stretch.end()).max(start)]
    }

    /// A trial's value, and how far above the goal it came out.
    pub fn miss(&self, (value, result): &Trial) -> Option<(f64, f64)> {
        Some((*value, (*result)?.mean - self.goal))
    }

    /// Two neighbouring trials on either side of the goal, each with its miss.
    pub fn bracket(&self, stretch: &Stretch) -> Option<[(f64, f64); 2]> {
        let mut pairs =
            self.within(stretch).array_windows().filter_map(|[low, high]| Some([self.miss(low)?, self.miss(high)?]));
        pairs.find(|[low, high]| low.1.min(high.1) < 0.0 && low.1.max(high.1) > 0.0)
    }

    pub fn nearest(&self, stretch: &Stretch) -> Option<(f64, Estimate)> {
        let results = self.within(stretch).iter().filter_map(|(value, result)| Some((*value, (*result)?)));
        results.min_by(|a, b| (a.1.mean - self.goal).abs().total_cmp(&(b.1.mean - self.goal).abs()))
    }

    /// How far from the goal rounding alone can leave a result. A goal of 0 has no size, so the largest result stands in.
    pub fn rounding(&self) -> f64 {
        if self.goal != 0.0 {
            return 1e-8 * self.goal.abs();
        }
        if self.values == Values::Whole {
            return 1e-12;
        }
        1e-9 * self.largest.min(1.0)
    }

    pub fn hit(&self, stretch: &Stretch) -> Option<f64> {
        let (value, estimate) = self.nearest(stretch)?;
        let noise = if self.values == Values::Whole { 0.0 } else { 0.05 * estimate.margin() };
        ((estimate.mean - self.goal).abs() <= noise.max(self.rounding())).then_some(value)
    }

    pub fn has_lead(&self, stretch: &Stretch) -> bool {
        self.bracket(stretch).is_some() || self.hit(stretch).is_some()
    }

    /// Narrows a bracket, by a straight line and by halving in turn.
    pub fn close_in(&mut self, stretch: &Stretch) -> Result<Option<Answer>> {
        for step in 0..MOST_STEPS {
            let (None, Some([(low, low_miss), (high, high_miss)])) = (self.hit(stretch), self.bracket(stretch)) else {
                break;
            };
            let is_at_whole = self.values == Values::Amounts && high - low < 1e-4 && (high.round() - high).abs() < 1e-4;
            if is_at_whole && let Some(neighbours) = self.jump_at(high.round())? {
                return Ok(Some(neighbours));
            }
            let straight = low + (high - low) * low_miss / (low_miss - high_miss);
            if !(step % 2 == 0 && self.try_all([straight])? || self.try_all([(low + high) / 2.0])?) {
                break;
            }
        }
        let between = || self.bracket(stretch).map(|[low, high]| Answer::Between(low.0, high.0));
        Ok(self.hit(stretch).map(Answer::At).or_else(between))
    }

    /// The whole numbers on either side, if the metric leaps over the goal at this one rather than passing through it.
    fn jump_at(&mut self, whole: f64) -> Result<Option<Answer>> {
        let near = whole - 1.5 * BESIDE_WHOLE..=whole + 1.5 * BESIDE_WHOLE;
        self.try_all([whole - BESIDE_WHOLE, whole, whole + BESIDE_WHOLE])?;
        let Some([low, high]) = self.bracket(&near) else { return Ok(None) };
        let slope = |from: (f64, f64), to: (f64, f64)| ((to.1 - from.1) / (to.0 - from.0)).abs();
        let before = self.all.iter().rfind(|(value, _)| *value < low.0).and_then(|trial| self.miss(trial));
        let after = self.all.iter().find(|(value, _)| *value > high.0).and_then(|trial| self.miss(trial));
        let outside = [before.map(|before| slope(before, low)), after.map(|after| slope(high, after))];
        let below = if high.0 <= whole { whole - 1.0 } else { whole };
        let is_jump = outside.into_iter().flatten().all(|outside| slope(low, high) > 1e3 * outside);
        let has_neighbours = self.limits.contains(&below) && self.limits.contains(&(below + 1.0));
        Ok((is_jump && has_neighbours).then_some(Answer::Between(below, below + 1.0)))
    }

    /// Follows a dip towards the goal, by golden sections, until it gets there or noise is all that is left.
    pub fn descend(&mut self, stretch: &Stretch) -> Result<()> {
        for _ in 0..MOST_STEPS {
            let Some((best, estimate)) = self.nearest(stretch).filter(|_| !self.has_lead(stretch)) else { break };
            let trials = self.within(stretch);
            let position = trials.partition_point(|(value, _)| *value < best);
            let sides = [trials[position.saturating_sub(1)], trials[(position + 1).min(trials.len() - 1)]];
            let is_level = |(_, result): &Trial| {
                result.is_some_and(|side| (side.mean - estimate.mean).abs() < estimate.margin() / 4.0)
            };
            if sides.iter().all(is_level) && self.values != Values::Whole {
                break;
            }
            let [near, far] = if best - sides[0].0 < sides[1].0 - best { sides } else { [sides[1], sides[0]] };
            let towards = |(side, _): Trial| [best + 0.382 * (side - best)];
            if !(self.try_all(towards(far))? || self.try_all(towards(near))?) {
                break;
            }
        }
        Ok(())
    }

    /// Halves each gap between two neighbouring trials that differ by `kind`, so many times over.
    pub fn sharpen_edges(&mut self, times: usize, kind: impl Fn(&Trial) -> bool) -> Result<()> {
        for _ in 0..times {
            let edges = self.all.array_windows().filter(|[low, high]| kind(low) != kind(high));
            let middles: Vec<f64> = edges.map(|[low, high]| (low.0 + high.0) / 2.0).take(16).collect();
            if !self.try_all(middles)? {
                break;
            }
        }
        Ok(())
    }
}
