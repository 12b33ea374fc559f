//! How often a play comes to each situation, from which all its means follow.

use rustc_hash::FxHashMap;

use super::Budget;
use super::chain::Chain;
use super::components::Stretch;
use super::graph::{END, Graph, Move, Node, START};
use crate::error::Result;

pub struct Visits {
    pub of_situations: Vec<f64>,
    of_actions: Vec<f64>,
}

impl Graph {
    /// `shares` lists the moves that he makes in a situation, each with its share. `None` if some careers never end.
    pub(super) fn visits<'g>(
        &'g self,
        mut shares: impl FnMut(Node, &mut Vec<(Move<'g>, f64)>),
        budget: &Budget,
    ) -> Result<Option<Visits>> {
        budget.spend(self.work())?;
        let mut visits =
            Visits { of_situations: vec![0.0; self.situations()], of_actions: vec![0.0; self.actions.len()] };
        visits.of_situations[START as usize] = 1.0;
        let (mut moves, mut is_stuck) = (Vec::new(), false);
        for stretch in self.components.stretches().into_iter().rev() {
            let (nodes, places) = match stretch {
                Stretch::Straight(nodes) => (nodes, FxHashMap::default()),
                Stretch::Cycle(nodes) => (nodes, nodes.iter().copied().zip(0..).collect()),
            };
            if !places.is_empty() {
                let (mut chain, arriving) =
                    (Chain::new(), nodes.iter().map(|node| visits.of_situations[*node as usize]).collect::<Vec<_>>());
                for node in nodes {
                    moves.clear();
                    shares(*node, &mut moves);
                    let edges = moves
                        .iter()
                        .flat_map(|(one, share)| one.edges().map(move |(target, chance)| (target, chance * share)));
                    chain.push(edges.map(|(target, chance)| (places.get(&target).copied(), chance)));
                }
                let Ok(order) = chain.sorted((0..nodes.len() as u32).filter(|place| arriving[*place as usize] > 0.0))
                else {
                    return Ok(None);
                };
                nodes
                    .iter()
                    .zip(chain.visits(&order, arriving, budget)?)
                    .for_each(|(node, times)| visits.of_situations[*node as usize] = times);
            }
            for node in nodes.iter().rev() {
                let times = visits.of_situations[*node as usize];
                if times == 0.0 {
                    continue;
                }
                moves.clear();
                shares(*node, &mut moves);
                is_stuck |= moves.is_empty() && *node != END;
                for (one, share) in &moves {
                    visits.of_actions[one.action] += times * share;
                    for (target, chance) in one.edges().filter(|(target, _)| !places.contains_key(target)) {
                        visits.of_situations[target as usize] += times * share * chance;
                    }
                }
            }
        }
        Ok((!is_stuck).then_some(visits))
    }

    /// As [`Self::visits`], where he takes one option in each situation.
    pub fn visits_under(&self, mut option: impl FnMut(Node) -> u16, budget: &Budget) -> Result<Option<Visits>> {
        let shares = |node, moves: &mut Vec<_>| {
            let option = if self.site(node).is_some() { option(node) } else { 0 };
            moves.extend(self.taken(node, option).map(|one| (one, 1.0)));
        };
        self.visits(shares, budget)
    }

    /// The mean of each of the program's outputs.
    pub fn means(&self, visits: &Visits) -> Vec<f64> {
        self.outputs(visits.of_actions.iter().copied().enumerate())
    }
}
