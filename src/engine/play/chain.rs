//! A cycle under one policy is a Markov chain. Its values and its visits are each a sparse linear system.
//!
//! Elimination solves them to the last digits however rarely the chain is left. Where that fills the matrix, the chain
//! mixes well, and iteration does instead.

use std::collections::BTreeMap;

use super::Budget;
use super::components::Components;
use crate::error::Result;

/// Elimination may take this many steps for each edge, and so many more.
const MOST_FILL: (usize, usize) = (12, 400_000);
const WORK_FOR_A_STEP: usize = 30;
/// Iteration stops once a sweep changes things by this share.
const SETTLED: f64 = 1e-15;

type Row = Vec<(u32, f64)>;

pub struct Chain {
    starts: Vec<usize>,
    targets: Vec<u32>,
    chances: Vec<f64>,
    /// Each state's chance to leave the chain at once.
    exits: Vec<f64>,
}

/// One state, once those before it in the order are eliminated. States go by their place in the order.
struct Factor {
    earlier: Row,
    /// Where it goes on to, given that it does not come back to itself, and the chance of that.
    later: Row,
    exit: f64,
    onward: f64,
}

impl Chain {
    pub fn new() -> Self {
        Chain { starts: vec![0], targets: Vec::new(), chances: Vec::new(), exits: Vec::new() }
    }

    /// Adds a state. An edge with no target leaves the chain, and so does a state with no edges.
    pub fn push(&mut self, edges: impl Iterator<Item = (Option<u32>, f64)>) {
        let mut exit = 0.0;
        for (target, chance) in edges {
            match target {
                Some(target) => {
                    self.targets.push(target);
                    self.chances.push(chance);
                }
                None => exit += chance,
            }
        }
        self.exits.push(if self.starts.last() == Some(&self.targets.len()) { 1.0 } else { exit });
        self.starts.push(self.targets.len());
    }

    fn successors(&self, state: u32) -> &[u32] {
        &self.targets[self.starts[state as usize]..self.starts[state as usize + 1]]
    }

    fn edges(&self, state: u32) -> impl Iterator<Item = (usize, f64)> {
        self.successors(state)
            .iter()
            .map(|target| *target as usize)
            .zip(self.chances[self.starts[state as usize]..].iter().copied())
    }

    /// The states that `roots` lead to, in the order to solve them. The error has sets of them that are never left.
    pub fn sorted(&self, roots: impl IntoIterator<Item = u32>) -> Result<Vec<u32>, Vec<Vec<u32>>> {
        let Components { order, cycles } = Components::of(self.exits.len(), roots, |state| self.successors(state));
        let places = self.places(&order);
        let is_closed = |cycle: &std::ops::Range<usize>| {
            let stays = |state: &u32| {
                self.exits[*state as usize] == 0.0
                    && self.edges(*state).all(|(target, _)| cycle.contains(&(places[target] as usize)))
            };
            order[cycle.clone()].iter().all(stays)
        };
        let closed: Vec<Vec<u32>> = cycles.into_iter().filter(is_closed).map(|cycle| order[cycle].into()).collect();
        if closed.is_empty() { Ok(order) } else { Err(closed) }
    }

    fn places(&self, order: &[u32]) -> Vec<u32> {
        let mut places = vec![0; self.exits.len()];
        (0..).zip(order).for_each(|(place, state)| places[*state as usize] = place);
        places
    }

    fn factors(&self, order: &[u32], budget: &Budget) -> Result<Option<Vec<Factor>>> {
        let (places, mut steps_left) = (self.places(order), MOST_FILL.0 * self.targets.len() + MOST_FILL.1);
        let mut factors: Vec<Factor> = Vec::with_capacity(order.len());
        for (place, state) in (0..).zip(order) {
            let (mut row, mut earlier, mut exit, mut steps) =
                (BTreeMap::new(), Row::new(), self.exits[*state as usize], 4);
            self.edges(*state).for_each(|(target, chance)| *row.entry(places[target]).or_insert(0.0) += chance);
            while let Some(entry) = row.first_entry().filter(|entry| *entry.key() < place) {
                let (other, chance) = entry.remove_entry();
                let factor = &factors[other as usize];
                factor.later.iter().for_each(|(target, onward)| *row.entry(*target).or_insert(0.0) += chance * onward);
                exit += chance * factor.exit;
                steps += 1 + factor.later.len();
                earlier.push((other, chance));
            }
            budget.spend(WORK_FOR_A_STEP * steps)?;
            row.remove(&place);
            // Summing what leaves, rather than subtracting what stays, keeps the digits of a rare way out.
            let onward = exit + row.values().sum::<f64>();
            let later = row.into_iter().map(|(target, chance)| (target, chance / onward)).collect();
            factors.push(Factor { earlier, later, exit: exit / onward, onward });
            let Some(left) = steps_left.checked_sub(steps) else { return Ok(None) };
            steps_left = left;
        }
        Ok(Some(factors))
    }

    fn sweep_work(&self) -> usize {
        4 * self.exits.len() + 2 * self.targets.len()
    }

    /// What each state is worth, where each visit to it gains so much.
    pub fn values(&self, order: &[u32], gains: &[f64], budget: &Budget) -> Result<Vec<f64>> {
        let mut values = vec![0.0; gains.len()];
        if let Some(factors) = self.factors(order, budget)? {
            let sum = |row: &Row, values: &[f64]| {
                row.iter().map(|(place, chance)| chance * values[order[*place as usize] as usize]).sum::<f64>()
            };
            for (state, factor) in order.iter().zip(&factors) {
                values[*state as usize] = (gains[*state as usize] + sum(&factor.earlier, &values)) / factor.onward;
            }
            for (state, factor) in order.iter().zip(&factors).rev() {
                values[*state as usize] += sum(&factor.later, &values);
            }
            return Ok(values);
        }
        loop {
            budget.spend(self.sweep_work())?;
            let (mut change, mut size) = (0.0_f64, 0.0_f64);
            for state in order {
                let value = gains[*state as usize]
                    + self.edges(*state).map(|(target, chance)| chance * values[target]).sum::<f64>();
                (change, size) = (change.max((value - values[*state as usize]).abs()), size.max(value.abs()));
                values[*state as usize] = value;
            }
            if change <= SETTLED * size {
                return Ok(values);
            }
        }
    }

    /// How often each state is visited, where so many careers arrive in each from outside.
    pub fn visits(&self, order: &[u32], mut arriving: Vec<f64>, budget: &Budget) -> Result<Vec<f64>> {
        let state_at = |place: &u32| order[*place as usize] as usize;
        if let Some(factors) = self.factors(order, budget)? {
            for (state, factor) in order.iter().zip(&factors) {
                let here = arriving[*state as usize];
                factor.later.iter().for_each(|(place, chance)| arriving[state_at(place)] += chance * here);
            }
            for (state, factor) in order.iter().zip(&factors).rev() {
                arriving[*state as usize] /= factor.onward;
                let here = arriving[*state as usize];
                factor.earlier.iter().for_each(|(place, chance)| arriving[state_at(place)] += chance * here);
            }
            return Ok(arriving);
        }
        let (mut visits, all) = (vec![0.0; arriving.len()], arriving.iter().sum::<f64>());
        while arriving.iter().sum::<f64>() > SETTLED * all {
            budget.spend(self.sweep_work())?;
            for state in order.iter().rev() {
                let here = std::mem::take(&mut arriving[*state as usize]);
                visits[*state as usize] += here;
                self.edges(*state).for_each(|(target, chance)| arriving[target] += chance * here);
            }
        }
        Ok(visits)
    }
}
