//! The best play for a goal. A ratio is found by Dinkelbach's method: the play that does best on `gain - rate * per` has a
//! better ratio than `rate`, until `rate` is the best.

use super::graph::{Graph, Move, Node, indices};
use super::knowledge::{Groups, Limited};
use super::policy::{NEVER_ENDS, Policy};
use super::{Budget, too_big};
use crate::error::Result;

/// Two ratios that differ by this share are the same.
const SAME_RATIO: f64 = 1e-12;
/// Moves tie if they differ by this share of all that is at stake.
const TIE: f64 = 1e-11;
/// What was not followed may move the answer by this share.
const MOST_LEFT_OUT: f64 = 1e-12;

/// What to make the most of: one output's mean, or its ratio to another's.
#[derive(Clone, Copy, Debug)]
pub struct Objective {
    pub gain: usize,
    pub per: Option<usize>,
    /// 1, or -1 to make the least of it.
    pub sign: f64,
}

/// Whether he may take an option at a site.
pub type Allowed<'a> = &'a dyn Fn(usize, u16) -> bool;

pub enum Finding {
    Best(Optimum),
    /// He can gain without end. This is what one way round adds to each output.
    Endless(Vec<f64>),
    /// No play is sure to end, or none has anything to divide by.
    NoPlay,
}

pub struct Optimum {
    /// The mean of each output.
    pub means: Vec<f64>,
    /// How often he comes to each situation.
    pub visits: Vec<f64>,
    /// False if the search through what is hidden had to stop short.
    pub is_proved: bool,
    policy: Policy,
    rewards: Vec<f64>,
}

impl Objective {
    /// The goal's value, where the outputs have these means.
    pub fn value(&self, means: &[f64]) -> Option<f64> {
        match self.per {
            None => Some(means[self.gain]),
            Some(per) => (means[per] > 0.0).then(|| means[self.gain] / means[per]),
        }
    }

    /// The value with the sign by which more is better. No value is the worst.
    pub fn merit(&self, means: &[f64]) -> f64 {
        self.value(means).map_or(f64::NEG_INFINITY, |value| self.sign * value)
    }

    pub fn outputs(&self) -> Vec<usize> {
        std::iter::once(self.gain).chain(self.per).collect()
    }
}

impl Optimum {
    pub fn option(&self, node: Node) -> u16 {
        self.policy.options[node as usize]
    }

    /// How much less a move is worth than the one that he makes. Rounding counts as nothing.
    pub fn regret(&self, node: Node, one: &Move) -> f64 {
        let (value, worth) = (self.policy.values[node as usize], self.policy.worth(&self.rewards, one));
        let size = value.abs() + self.rewards[one.action].abs();
        if (value - worth).abs() <= TIE * size { 0.0 } else { value - worth }
    }
}

impl Graph {
    /// As [`Self::optimum`], for the goal's value alone. A plain total takes one pass less.
    pub fn best_value(
        &self,
        objective: Objective,
        start: Option<f64>,
        groups: &Groups,
        allowed: Allowed,
        budget: &Budget,
    ) -> Result<Option<f64>> {
        if objective.per.is_some() {
            let Finding::Best(optimum) = self.optimum(objective, start, groups, allowed, budget)? else {
                return Ok(None);
            };
            return Ok(objective.value(&optimum.means));
        }
        let rewards = self.allowed_rewards(&[(self.totals[objective.gain], objective.sign)], allowed)?;
        let value =
            groups.best_policy(self, &rewards, budget)?.ok().map(|limited| objective.sign * limited.policy.value());
        Ok(value.filter(|value| value.is_finite()))
    }

    /// `start` is a ratio that some play is known to reach. With no `groups` he sees everything.
    pub fn optimum(
        &self,
        objective: Objective,
        start: Option<f64>,
        groups: &Groups,
        allowed: Allowed,
        budget: &Budget,
    ) -> Result<Finding> {
        let gain = self.totals[objective.gain];
        let Some(per) = objective.per.map(|per| self.totals[per]) else {
            return self.best_by(&[(gain, objective.sign)], groups, allowed, budget);
        };
        let at_rate = |rate: f64| self.best_by(&[(gain, objective.sign), (per, -rate)], groups, allowed, budget);
        // Just short of a known ratio, the play that has it does better than one that has nothing to divide by.
        let first_rate = start.map_or(0.0, |start| objective.sign * start - 1e-3 * start.abs() - 1e-9);
        let mut best = match at_rate(first_rate)? {
            Finding::Best(first) if objective.value(&first.means).is_none() => {
                self.best_by(&[(per, 1.0)], groups, allowed, budget)?
            }
            first => first,
        };
        while let Finding::Best(optimum) = &mut best {
            let rate = objective.merit(&optimum.means);
            if rate == f64::NEG_INFINITY {
                return Ok(Finding::NoPlay);
            }
            let next = match at_rate(rate)? {
                Finding::Best(next) => next,
                other => return Ok(other),
            };
            let (better_by, rounding) = (objective.merit(&next.means) - rate, SAME_RATIO * rate.abs());
            if objective.value(&next.means).is_none() && objective.sign * next.means[objective.gain] > 0.0 {
                return Ok(Finding::Endless(next.means));
            }
            optimum.is_proved = next.is_proved;
            if better_by >= -rounding {
                *optimum = next;
            }
            if better_by <= rounding {
                break;
            }
        }
        Ok(best)
    }

    fn allowed_rewards(&self, weights: &[(u32, f64)], allowed: Allowed) -> Result<Vec<f64>> {
        let mut rewards = self.rewards(weights);
        if !rewards.iter().all(|reward| reward.is_finite()) {
            return Err(too_big("the goal can become infinite"));
        }
        for shape in &self.shapes {
            let is_barred =
                |action: &usize| shape.site.is_some_and(|site| !allowed(site as usize, self.actions[*action].option));
            indices(&shape.actions).filter(is_barred).for_each(|action| rewards[action] = NEVER_ENDS);
        }
        Ok(rewards)
    }

    fn best_by(&self, weights: &[(u32, f64)], groups: &Groups, allowed: Allowed, budget: &Budget) -> Result<Finding> {
        let rewards = self.allowed_rewards(weights, allowed)?;
        let Limited { policy, is_proved } = match groups.best_policy(self, &rewards, budget)? {
            Ok(limited) if limited.policy.value() == NEVER_ENDS => return Ok(Finding::NoPlay),
            Ok(limited) => limited,
            Err(endless) => {
                let taken = endless.iter().filter_map(|(node, option)| self.taken(*node, *option));
                return Ok(Finding::Endless(self.outputs(taken.map(|one| (one.action, 1.0)))));
            }
        };
        let unlimited = Budget::unlimited(budget.progress);
        let Some(visits) =
            self.visits_under(|node| policy.options[node as usize], if is_proved { budget } else { &unlimited })?
        else {
            return Ok(Finding::NoPlay);
        };
        Ok(Finding::Best(Optimum {
            means: self.means(&visits),
            visits: visits.of_situations,
            is_proved,
            policy,
            rewards,
        }))
    }

    /// Whether what was too unlikely to follow is too little to matter, however he plays.
    pub(super) fn is_deep_enough(&self, objective: Objective, budget: &Budget) -> Result<bool> {
        if !self.is_cut {
            return Ok(true);
        }
        let left_out = self
            .best_policy(&self.rewards(&[(Graph::CUT, 1.0)]), |_, _| true, budget)?
            .map_or(1.0, |policy| policy.value());
        let spread = |output: usize| {
            let sizes: Vec<f64> = self
                .rewards(&[(self.totals[output], 1.0)])
                .into_iter()
                .map(f64::abs)
                .filter(|size| *size > 0.0)
                .collect();
            // The first amounts are those of the likeliest situations.
            sizes.iter().fold(0.0, |most: f64, size| most.max(size / sizes[0]))
        };
        Ok(left_out * objective.outputs().into_iter().map(spread).fold(1.0, f64::max) <= MOST_LEFT_OUT)
    }
}
