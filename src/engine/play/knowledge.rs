//! Best play where he cannot tell some situations apart, and so must do the same in them.
//!
//! Each group of such situations takes the option that is best on average over its members, until none changes. That is the
//! best of all plays if the odds among a group's members do not depend on how he played before, which two arbitrary plays
//! show. A group where they do is tried with each option in turn, bounded by what one who sees the rest would get.

use rustc_hash::FxHashSet;

use super::graph::{Graph, Move, Node, Source, View};
use super::interner::Interner;
use super::policy::{Loop, NEVER_ENDS, Policy};
use super::{Budget, too_big};
use crate::engine::exact::key;
use crate::error::{ErrorKind, Result};
use crate::program::luck;

const ALONE: u32 = u32::MAX;
/// Differences below this share are rounding.
const ROUNDING: f64 = 1e-10;
const MOST_IMPROVEMENTS: usize = 40;
/// The most groups that are tried inside one another.
const MOST_NESTED: usize = 200;

/// The situations that look the same to him.
#[derive(Default)]
pub struct Groups {
    /// Empty if there are none.
    of: Vec<u32>,
    members: Vec<Vec<Node>>,
}

/// An option for some of the groups.
type Picks = Vec<Option<u16>>;

pub struct Limited {
    pub policy: Policy,
    pub is_proved: bool,
}

/// The sets of two or more numbers below `count` that have one look.
fn look_alikes<Look: Iterator<Item = f64>>(count: usize, look_of: impl Fn(u32) -> Option<Look>) -> Vec<Vec<u32>> {
    let (mut looks, mut values, mut numbered) = (Interner::new(key), Vec::new(), Vec::new());
    for (number, look) in (0..count as u32).filter_map(|number| Some((number, look_of(number)?))) {
        values.clear();
        values.extend(look);
        numbered.push((looks.number(&values), number));
    }
    numbered.sort_unstable();
    let alike = numbered.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1);
    alike.map(|alike| alike.iter().map(|(_, number)| *number).collect()).collect()
}

impl Groups {
    pub fn of(graph: &Graph) -> Self {
        // The cores are far fewer than the situations, and most have no look-alike on any day.
        let mut places_of_the_day = FxHashSet::default();
        for View { site, facts } in graph.views.iter().flatten() {
            places_of_the_day.extend(
                (0..facts.len()).filter(|place| matches!(facts[*place], Source::Day)).map(|place| (*site, place)),
            );
        }
        let look_of_core = |core: u32| {
            let (site, places_of_the_day) = (graph.view(core)?.site, &places_of_the_day);
            let facts = graph
                .facts_on(core, 0.0)
                .enumerate()
                .filter(move |(place, _)| !places_of_the_day.contains(&(site, *place)));
            Some([f64::from(site)].into_iter().chain(facts.map(|(_, fact)| fact)))
        };
        let mut has_a_twin = vec![false; graph.cores.len()];
        look_alikes(graph.cores.len(), look_of_core)
            .into_iter()
            .flatten()
            .for_each(|core| has_a_twin[core as usize] = true);
        let look = |node: Node| {
            let site = has_a_twin[graph.situations[node as usize].core as usize].then(|| graph.site(node))??;
            Some(
                [site as f64]
                    .into_iter()
                    .chain(graph.facts(node))
                    .chain(graph.moves(node).map(|one| one.option.into())),
            )
        };
        let members = look_alikes(graph.situations(), look);
        let mut of = vec![ALONE; if members.is_empty() { 0 } else { graph.situations() }];
        (0..).zip(&members).for_each(|(group, nodes)| nodes.iter().for_each(|node| of[*node as usize] = group));
        Groups { of, members }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn group(&self, node: Node) -> Option<usize> {
        self.of.get(node as usize).filter(|group| **group != ALONE).map(|group| *group as usize)
    }

    /// Whether he could make these choices without telling look-alikes apart.
    fn agree(&self, choices: &Loop) -> bool {
        let mut picks = vec![None; self.members.len()];
        choices
            .iter()
            .all(|(node, option)| self.group(*node).is_none_or(|group| *picks[group].get_or_insert(*option) == *option))
    }

    pub fn best_policy(&self, graph: &Graph, rewards: &[f64], budget: &Budget) -> Result<Result<Limited, Loop>> {
        let seeing = match graph.best_policy(rewards, |_, _| true, budget)? {
            Ok(policy) if self.members.is_empty() || policy.value() == NEVER_ENDS => {
                return Ok(Ok(Limited { policy, is_proved: true }));
            }
            Ok(policy) => policy,
            Err(endless) if self.agree(&endless) => return Ok(Err(endless)),
            Err(_) => return Err(too_big("one who saw everything could gain without end")),
        };
        let never = Policy { values: vec![NEVER_ENDS; graph.situations()], ..seeing.clone() };
        let mut search = Search { graph, groups: self, rewards, budget, best: never };
        let is_proved = match search.branch(&mut vec![None; self.members.len()], seeing, 0) {
            Err(error) if error.kind() == ErrorKind::TooBigToSolve && search.best.value() > NEVER_ENDS => false,
            searched => searched.map(|()| true)?,
        };
        Ok(Ok(Limited { policy: search.best, is_proved }))
    }
}

struct Search<'s> {
    graph: &'s Graph,
    groups: &'s Groups,
    rewards: &'s [f64],

    budget: &'s Budget<'s>,
    best: Policy,
}

fn beats(value: f64, other: f64) -> bool {
    value - ROUNDING * value.abs() > other
}

impl Search<'_> {
    fn permits(&self, picks: &Picks, node: Node, option: u16) -> bool {
        self.groups.group(node).and_then(|group| picks[group]).is_none_or(|pick| pick == option)
    }

    fn solve(&self, picks: &Picks) -> Result<Policy> {
        let solved =
            self.graph.best_policy(self.rewards, |node, option| self.permits(picks, node, option), self.budget)?;
        solved.map_err(|_| too_big("a loop is too close to gaining without end"))
    }

    fn options(&self, group: usize) -> Vec<u16> {
        let node = self.groups.members[group][0];
        self.graph.moves(node).filter(|one| self.rewards[one.action] > NEVER_ENDS).map(|one| one.option).collect()
    }

    /// `bound` is the best policy with the `fixed` picks, for one who sees everything else.
    fn branch(&mut self, fixed: &mut Picks, bound: Policy, depth: usize) -> Result<()> {
        if !beats(bound.value(), self.best.value()) {
            return Ok(());
        }
        let settled = self.settle(fixed, &bound)?;
        if !beats(bound.value(), self.best.value()) {
            return Ok(());
        }
        let Some(group) = self.doubt(fixed, &bound, &settled)? else { return Ok(()) };
        if depth == MOST_NESTED {
            return Err(too_big("too much is hidden from him"));
        }
        for option in self.options(group) {
            fixed[group] = Some(option);
            let bound = self.solve(fixed)?;
            self.branch(fixed, bound, depth + 1)?;
        }
        fixed[group] = None;
        Ok(())
    }

    /// The visits under a play that keeps to `policy` for `loyalty` of the time, and otherwise tries everything, by lot.
    fn weights(&self, fixed: &Picks, policy: &Policy, loyalty: f64, lot: u32) -> Result<Vec<f64>> {
        let shares = |node: Node, moves: &mut Vec<_>| {
            let looks = self.groups.group(node).map_or(node, |group| self.groups.members[group][0]);
            let ends =
                |one: &Move| self.permits(fixed, node, one.option) && policy.worth(self.rewards, one) > NEVER_ENDS;
            let by_lot = |one: &Move| {
                1.0 + luck::name(u64::from(looks) << 16 | u64::from(one.option), "", lot) as f64 / u64::MAX as f64
            };
            moves.extend(self.graph.moves(node).filter(ends).map(|one| (one, by_lot(&one))));
            let all: f64 = moves.iter().map(|(_, share)| share).sum();
            for (one, share) in moves {
                *share = (1.0 - loyalty) * *share / all
                    + if one.option == policy.options[node as usize] { loyalty } else { 0.0 };
            }
        };
        self.budget.spend(4 * self.graph.work())?;
        Ok(self
            .graph
            .visits(shares, self.budget)?
            .map_or_else(|| vec![1.0; self.graph.situations()], |visits| visits.of_situations))
    }

    /// What an option is worth to a group, whose members come up so often; and the size of that sum's terms.
    fn worth(&self, group: usize, option: u16, policy: &Policy, weights: &[f64]) -> (f64, f64) {
        let members = self.groups.members[group].iter().filter(|node| weights[**node as usize] > 0.0);
        members.filter_map(|node| Some((weights[*node as usize], self.graph.taken(*node, option)?))).fold(
            (0.0, 0.0),
            |(sum, size), (weight, one)| {
                (sum + weight * policy.worth(self.rewards, &one), size + weight * policy.magnitude(self.rewards, &one))
            },
        )
    }

    /// The option that does best for a group. `usual` wins a tie.
    fn favourite(&self, group: usize, usual: u16, policy: &Policy, weights: &[f64]) -> u16 {
        let options = self.options(group);
        let first = Some(usual).filter(|usual| options.contains(usual)).or(options.first().copied()).unwrap_or(usual);
        let scored = |option: u16| (option, self.worth(group, option, policy, weights));
        let better = |best: (u16, (f64, f64)), next: (u16, (f64, f64))| {
            if next.1.0 - ROUNDING * next.1.1 > best.1.0 { next } else { best }
        };
        options.into_iter().map(scored).fold(scored(first), better).0
    }

    /// A play that he can follow, and that no one group can better.
    fn settle(&mut self, fixed: &Picks, bound: &Policy) -> Result<Policy> {
        let (mut policy, mut picks) = (None::<Policy>, fixed.clone());
        for _ in 0..MOST_IMPROVEMENTS {
            let current = policy.as_ref().unwrap_or(bound);
            let weights = self.weights(fixed, current, 1.0 - 1e-3, 0)?;
            let pick = |(group, members): (usize, &Vec<Node>)| {
                fixed[group].or_else(|| {
                    Some(self.favourite(
                        group,
                        picks[group].unwrap_or(current.options[members[0] as usize]),
                        current,
                        &weights,
                    ))
                })
            };
            let next: Picks = self.groups.members.iter().enumerate().map(pick).collect();
            if policy.is_some() && next == picks {
                break;
            }
            let tried = self.solve(&next)?;
            if tried.value() >= self.best.value() {
                self.best = tried.clone();
            }
            if policy
                .as_ref()
                .is_some_and(|policy| beats(policy.value(), tried.value()) || policy.value() == NEVER_ENDS)
            {
                break;
            }
            (policy, picks) = (Some(tried), next);
        }
        Ok(policy.unwrap_or_else(|| bound.clone()))
    }

    /// A group where another option might be part of a better play than `settled`, if there is one.
    fn doubt(&self, fixed: &Picks, bound: &Policy, settled: &Policy) -> Result<Option<usize>> {
        let [first, second] = [self.weights(fixed, bound, 0.0, 1)?, self.weights(fixed, bound, 0.0, 2)?];
        if first.iter().any(|weight| *weight > 0.0 && *weight < 1e-280) {
            return Err(too_big("its careers are too long to weigh what is hidden"));
        }
        let open = (0..fixed.len()).filter(|group| fixed[*group].is_none());
        let met = |group: usize| {
            self.groups.members[group].iter().map(|node| *node as usize).filter(|node| first[*node] > 0.0)
        };
        if (0..first.len()).any(|node| first[node] > 0.0 && settled.values[node] == NEVER_ENDS) {
            return Ok(open.into_iter().find(|group| met(*group).next().is_some()));
        }
        let stake = |group: usize| {
            let regret = |node: usize| {
                let moves = self.graph.moves(node as Node).filter(|one| self.rewards[one.action] > NEVER_ENDS);
                let gain = |one: Move| {
                    settled.worth(self.rewards, &one)
                        - ROUNDING * settled.magnitude(self.rewards, &one)
                        - settled.values[node]
                };
                moves.map(gain).fold(0.0, f64::max)
            };
            let [all_first, all_second] =
                [&first, &second].map(|weights| met(group).map(|node| weights[node]).sum::<f64>());
            let has_fixed_odds = met(group).all(|node| {
                (first[node] / all_first - second[node] / all_second).abs() <= ROUNDING * first[node] / all_first
            });
            let usual = settled.options[met(group).next()?];
            let is_safe = has_fixed_odds && self.favourite(group, usual, settled, &first) == usual;
            Some((group, met(group).map(|node| first[node] * regret(node)).sum::<f64>()))
                .filter(|(_, stake)| *stake > 0.0 && !is_safe)
        };
        Ok(open.filter_map(stake).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(group, _)| group))
    }
}
