//! A cycle under one policy is a Markov chain. Its values and its visits are each a sparse linear system.
//!
//! Elimination solves them to the last digits however rarely the chain is left, but can fill the matrix. Iteration is quick
//! just where that happens, in a chain that mixes well. So the two take turns, with more work each time.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Budget;
use super::components::Components;
use crate::error::Result;

/// At first, elimination may take this many steps for each edge, and so many more.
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

/// States in the order to solve them, in parts that lead only to themselves and to earlier ones.
pub struct Order {
    states: Vec<u32>,
    parts: Vec<Range<usize>>,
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
    pub fn sorted(&self, roots: impl IntoIterator<Item = u32>) -> Result<Order, Vec<Vec<u32>>> {
        let Components { order, cycles } = Components::of(self.exits.len(), roots, |state| self.successors(state));
        let places = self.places(&order);
        let is_closed = |cycle: &Range<usize>| {
            let stays = |state: &u32| {
                self.exits[*state as usize] == 0.0
                    && self.edges(*state).all(|(target, _)| cycle.contains(&(places[target] as usize)))
            };
            order[cycle.clone()].iter().all(stays)
        };
        let closed: Vec<Vec<u32>> =
            cycles.iter().filter(|cycle| is_closed(cycle)).map(|cycle| order[cycle.clone()].into()).collect();
        let (mut parts, mut done) = (Vec::new(), 0);
        for cycle in cycles.into_iter().chain(std::iter::once(order.len()..order.len())) {
            parts.extend(
                (std::mem::replace(&mut done, cycle.end)..cycle.start).map(|place| place..place + 1).chain([cycle]),
            );
        }
        if closed.is_empty() { Ok(Order { states: order, parts }) } else { Err(closed) }
    }

    fn places(&self, order: &[u32]) -> Vec<u32> {
        let mut places = vec![0; self.exits.len()];
        (0..).zip(order).for_each(|(place, state)| places[*state as usize] = place);
        places
    }

    /// The factors, unless iteration gets there first. `sweep` iterates once, and tells whether that has settled it.
    fn factors_or_sweeps(
        &self,
        order: &Order,
        mut sweep: impl FnMut() -> bool,
        budget: &Budget,
    ) -> Result<Option<Vec<Factor>>> {
        let (mut steps, sweep_work) =
            (MOST_FILL.0 * self.targets.len() + MOST_FILL.1, 4 * self.exits.len() + 2 * self.targets.len());
        loop {
            if let Some(factors) = self.factors(order, steps, budget)? {
                return Ok(Some(factors));
            }
            for _ in 0..=steps * WORK_FOR_A_STEP / sweep_work {
                budget.spend(sweep_work)?;
                if sweep() {
                    return Ok(None);
                }
            }
            steps *= 4;
        }
    }

    fn factors(
        &self,
        Order { states: order, parts }: &Order,
        mut steps_left: usize,
        budget: &Budget,
    ) -> Result<Option<Vec<Factor>>> {
        let (places, mut bytes) = (self.places(order), 0);
        let mut factors: Vec<Factor> = Vec::with_capacity(order.len());
        for (first, place) in parts.iter().flat_map(|part| part.clone().map(|place| (part.start as u32, place as u32)))
        {
            let state = &order[place as usize];
            let (mut row, mut earlier, mut exit, mut steps) =
                (BTreeMap::new(), Row::new(), self.exits[*state as usize], 4);
            self.edges(*state).for_each(|(target, chance)| *row.entry(places[target]).or_insert(0.0) += chance);
            while let Some(entry) = row.first_entry().filter(|entry| *entry.key() < place) {
                let (other, chance) = entry.remove_entry();
                earlier.push((other, chance));
                if other < first {
                    exit += chance;
                    continue;
                }
                let factor = &factors[other as usize];
                factor.later.iter().for_each(|(target, onward)| *row.entry(*target).or_insert(0.0) += chance * onward);
                exit += chance * factor.exit;
                steps += 1 + factor.later.len();
            }
            budget.spend(WORK_FOR_A_STEP * steps)?;
            row.remove(&place);
            // Summing what leaves, rather than subtracting what stays, keeps the digits of a rare way out.
            let onward = exit + row.values().sum::<f64>();
            let later: Row = row.into_iter().map(|(target, chance)| (target, chance / onward)).collect();
            bytes += size_of::<(u32, f64)>() * (earlier.len() + later.len());
            factors.push(Factor { earlier, later, exit: exit / onward, onward });
            let Some(left) = steps_left.checked_sub(steps).filter(|_| bytes < budget.bytes / 2) else {
                return Ok(None);
            };
            steps_left = left;
        }
        Ok(Some(factors))
    }

    /// What each state is worth, where each visit to it gains so much.
    pub fn values(&self, sorted: &Order, gains: &[f64], budget: &Budget) -> Result<Vec<f64>> {
        let (order, mut values) = (&sorted.states, vec![0.0; gains.len()]);
        let sweep = || {
            let (mut change, mut size) = (0.0_f64, 0.0_f64);
            for state in order {
                let value = gains[*state as usize]
                    + self.edges(*state).map(|(target, chance)| chance * values[target]).sum::<f64>();
                (change, size) = (change.max((value - values[*state as usize]).abs()), size.max(value.abs()));
                values[*state as usize] = value;
            }
            change <= SETTLED * size
        };
        let Some(factors) = self.factors_or_sweeps(sorted, sweep, budget)? else { return Ok(values) };
        let sum = |row: &Row, values: &[f64]| {
            row.iter().map(|(place, chance)| chance * values[order[*place as usize] as usize]).sum::<f64>()
        };
        for part in &sorted.parts {
            let rows = || order[part.clone()].iter().zip(&factors[part.clone()]);
            for (state, factor) in rows() {
                values[*state as usize] = (gains[*state as usize] + sum(&factor.earlier, &values)) / factor.onward;
            }
            for (state, factor) in rows().rev() {
                values[*state as usize] += sum(&factor.later, &values);
            }
        }
        Ok(values)
    }

    /// How often each state is visited, where so many careers arrive in each from outside.
    pub fn visits(&self, sorted: &Order, mut arriving: Vec<f64>, budget: &Budget) -> Result<Vec<f64>> {
        let order = &sorted.states;
        let (mut visits, mut under_way, all) =
            (vec![0.0; arriving.len()], arriving.clone(), arriving.iter().sum::<f64>());
        let sweep = || {
            for state in order.iter().rev() {
                let here = std::mem::take(&mut under_way[*state as usize]);
                visits[*state as usize] += here;
                self.edges(*state).for_each(|(target, chance)| under_way[target] += chance * here);
            }
            under_way.iter().sum::<f64>() <= SETTLED * all
        };
        let Some(factors) = self.factors_or_sweeps(sorted, sweep, budget)? else { return Ok(visits) };
        let state_at = |place: &u32| order[*place as usize] as usize;
        for part in sorted.parts.iter().rev() {
            let rows = || order[part.clone()].iter().zip(&factors[part.clone()]);
            for (state, factor) in rows() {
                let here = arriving[*state as usize];
                factor.later.iter().for_each(|(place, chance)| arriving[state_at(place)] += chance * here);
            }
            for (state, factor) in rows().rev() {
                arriving[*state as usize] /= factor.onward;
                let here = arriving[*state as usize];
                factor.earlier.iter().for_each(|(place, chance)| arriving[state_at(place)] += chance * here);
            }
        }
        Ok(arriving)
    }
}
