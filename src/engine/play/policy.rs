//! The best play of one who sees everything: backwards where the graph is straight, and by policy iteration in its cycles.
//!
//! Only plays that come to an end count. Improving on such a play gives another, unless it closes a loop that gains.

use rustc_hash::FxHashMap;

use super::Budget;
use super::chain::Chain;
use super::components::Stretch;
use super::graph::{END, Graph, Move, Node, START};
use crate::error::Result;

/// The value of a situation from which no play is sure to end.
pub const NEVER_ENDS: f64 = f64::NEG_INFINITY;
/// In such a situation, its option.
pub const NO_OPTION: u16 = u16::MAX;
/// A move must be better by this share, or it ties. Values in a cycle are less sure.
const TIE: f64 = 1e-13;
const TIE_IN_A_CYCLE: f64 = 1e-11;
/// Improving is far cheaper than evaluating, so it is done up to so many times in a row.
const MOST_SWEEPS: usize = 16;

#[derive(Clone)]
pub struct Policy {
    pub options: Vec<u16>,
    /// What is still to be gained in each situation.
    pub values: Vec<f64>,
}

/// Situations and their options, which he can go round and round, gaining.
pub type Loop = Vec<(Node, u16)>;

impl Policy {
    pub fn value(&self) -> f64 {
        self.values[START as usize]
    }

    /// What a move is worth, if this policy is followed after it.
    #[inline]
    pub fn worth(&self, rewards: &[f64], one: &Move) -> f64 {
        one.edges().fold(rewards[one.action], |sum, (target, chance)| sum + chance * self.values[target as usize])
    }

    /// The size of the terms in [`Self::worth`], to which its rounding is in proportion.
    pub fn magnitude(&self, rewards: &[f64], one: &Move) -> f64 {
        one.edges()
            .fold(rewards[one.action].abs(), |sum, (target, chance)| sum + chance * self.values[target as usize].abs())
    }
}

impl Graph {
    pub(super) fn taken(&self, node: Node, option: u16) -> Option<Move<'_>> {
        self.moves(node).find(|one| one.option == option)
    }

    /// He may not take an action whose reward is [`NEVER_ENDS`], or an option that is not `allowed` in a situation.
    pub(super) fn best_policy(
        &self,
        rewards: &[f64],
        allowed: impl Fn(Node, u16) -> bool,
        budget: &Budget,
    ) -> Result<Result<Policy, Loop>> {
        budget.spend(self.work())?;
        let mut policy =
            Policy { options: vec![NO_OPTION; self.situations()], values: vec![NEVER_ENDS; self.situations()] };
        policy.values[END as usize] = 0.0;
        for stretch in self.components.stretches() {
            match stretch {
                Stretch::Straight(nodes) => nodes.iter().for_each(|node| {
                    let mut best = (NO_OPTION, policy.values[*node as usize]);
                    for one in self.moves(*node).filter(|one| allowed(*node, one.option)) {
                        let worth = policy.worth(rewards, &one);
                        best = if worth - TIE * worth.abs() > best.1 { (one.option, worth) } else { best };
                    }
                    (policy.options[*node as usize], policy.values[*node as usize]) = best;
                }),
                Stretch::Cycle(nodes) => {
                    let cycle = Cycle {
                        graph: self,
                        nodes,
                        places: nodes.iter().copied().zip(0..).collect(),
                        rewards,
                        allowed: &allowed,
                        budget,
                    };
                    if let Some(endless) = cycle.solve(&mut policy)? {
                        return Ok(Err(endless));
                    }
                }
            }
        }
        Ok(Ok(policy))
    }
}

struct Cycle<'c> {
    graph: &'c Graph,
    nodes: &'c [Node],
    places: FxHashMap<Node, u32>,
    rewards: &'c [f64],
    allowed: &'c dyn Fn(Node, u16) -> bool,
    budget: &'c Budget<'c>,
}

impl Cycle<'_> {
    fn moves(&self, node: Node) -> impl Iterator<Item = Move<'_>> {
        self.graph
            .moves(node)
            .filter(move |one| self.rewards[one.action] > NEVER_ENDS && (self.allowed)(node, one.option))
    }

    fn spend_a_pass(&self) -> Result<()> {
        self.budget.spend(self.nodes.iter().map(|node| 40 + 4 * self.graph.successors(*node).len()).sum())
    }

    fn solve(&self, policy: &mut Policy) -> Result<Option<Loop>> {
        self.find_ways_out(policy)?;
        let mut before = self.options(policy);
        loop {
            self.spend_a_pass()?;
            let (chain, gains) = self.chain(policy);
            match chain.sorted(0..self.nodes.len() as u32) {
                Ok(order) => {
                    let values = chain.values(&order, &gains, self.budget)?;
                    for (node, value) in self.nodes.iter().zip(values) {
                        policy.values[*node as usize] =
                            if policy.options[*node as usize] == NO_OPTION { NEVER_ENDS } else { value };
                    }
                    before = self.options(policy);
                    for _ in 0..MOST_SWEEPS {
                        self.spend_a_pass()?;
                        if !self.improve(policy) {
                            break;
                        }
                    }
                }
                Err(closed) => {
                    if let Some(gaining) =
                        closed.iter().find(|states| states.iter().any(|state| gains[*state as usize] > 0.0))
                    {
                        let nodes = gaining.iter().map(|state| self.nodes[*state as usize]);
                        return Ok(Some(nodes.map(|node| (node, policy.options[node as usize])).collect()));
                    }
                    // Only rounding can make a loop with no gain in it look better.
                    closed.iter().flatten().for_each(|state| {
                        policy.options[self.nodes[*state as usize] as usize] = before[*state as usize]
                    });
                }
            }
            if self.options(policy) == before {
                return Ok(None);
            }
        }
    }

    fn options(&self, policy: &Policy) -> Vec<u16> {
        self.nodes.iter().map(|node| policy.options[*node as usize]).collect()
    }

    /// Gives an option to each situation from which some play is sure to end, so that together they do.
    fn find_ways_out(&self, policy: &mut Policy) -> Result<()> {
        let mut hopeful = self.nodes.len();
        self.nodes.iter().for_each(|node| policy.values[*node as usize] = 0.0);
        loop {
            self.spend_a_pass()?;
            let (mut leading_to, mut found) = (vec![Vec::new(); self.nodes.len()], Vec::new());
            for (place, node) in
                self.nodes.iter().enumerate().filter(|(_, node)| policy.values[**node as usize] != NEVER_ENDS)
            {
                for one in self
                    .moves(*node)
                    .filter(|one| one.targets.iter().all(|target| policy.values[*target as usize] != NEVER_ENDS))
                {
                    for target in one.targets {
                        self.places
                            .get(target)
                            .map_or(&mut found, |target| &mut leading_to[*target as usize])
                            .push((place, one.option));
                    }
                }
            }
            let (mut options, mut next) = (vec![NO_OPTION; self.nodes.len()], 0);
            while let Some(&(place, option)) = found.get(next) {
                if options[place] == NO_OPTION {
                    options[place] = option;
                    found.append(&mut leading_to[place]);
                }
                next += 1;
            }
            for (node, option) in self.nodes.iter().zip(&options) {
                (policy.options[*node as usize], policy.values[*node as usize]) =
                    (*option, if *option == NO_OPTION { NEVER_ENDS } else { 0.0 });
            }
            if std::mem::replace(&mut hopeful, options.iter().filter(|option| **option != NO_OPTION).count()) == hopeful
            {
                return Ok(());
            }
        }
    }

    /// The cycle under the policy, and what each visit gains, with all that lies outside.
    fn chain(&self, policy: &Policy) -> (Chain, Vec<f64>) {
        let (mut chain, mut gains) = (Chain::new(), Vec::new());
        for node in self.nodes {
            let taken = self.graph.taken(*node, policy.options[*node as usize]);
            let mut gain = taken.map_or(0.0, |one| self.rewards[one.action]);
            chain.push(taken.iter().flat_map(Move::edges).map(|(target, chance)| {
                let place = self.places.get(&target).copied();
                gain += if place.is_none() { chance * policy.values[target as usize] } else { 0.0 };
                (place, chance)
            }));
            gains.push(gain);
        }
        (chain, gains)
    }

    /// Each situation takes up what the others have gained, so that a long row of choices turns in one pass there
    /// and back. True if any option has changed.
    fn improve(&self, policy: &mut Policy) -> bool {
        let mut has_changed = false;
        for node in self.nodes.iter().chain(self.nodes.iter().rev()) {
            let Some(mut taken) = self.graph.taken(*node, policy.options[*node as usize]) else { continue };
            let mut best = policy.worth(self.rewards, &taken);
            for one in self.moves(*node) {
                let worth = policy.worth(self.rewards, &one);
                if worth > best
                    && worth - best
                        > TIE_IN_A_CYCLE
                            * (policy.magnitude(self.rewards, &one) + policy.magnitude(self.rewards, &taken))
                {
                    (taken, best, has_changed) = (one, worth, true);
                }
            }
            (policy.options[*node as usize], policy.values[*node as usize]) = (taken.option, best);
        }
        has_changed
    }
}
