//! From an exact policy to trees: the smallest that lose nothing, or else a rule of thumb and what it loses.

use super::fit::{Criterion, Fitter};
use super::moves::{collapsed, constants};
use super::{Examples, Play, Problem, Solved, Tree, is_same};
use crate::compile::Site;
use crate::engine::Progress;
use crate::engine::play::{Budget, Move, Node, Visits};
use crate::error::Result;

/// The most leaves that are worth putting in words, and in a rule of thumb.
const MOST_IN_WORDS: usize = 14;
const MOST_IN_A_THUMB: usize = 6;
/// A rule of thumb stops growing once it has this share of what its last leaves could bring.
const GOOD_ENOUGH: f64 = 0.97;
/// So many leaves in all keep a saved play within the size of a scenario file.
const MOST_SAVED: usize = 12_000;
/// A larger policy is judged by a sample of this many situations.
const SAMPLE: usize = 6_000;
const MOST_THRESHOLDS: usize = 8_192;
/// Nothing is said of a situation that comes up less often than this in a career.
const NEGLIGIBLE: f64 = 1e-12;
/// In all the trials of shorter trees together.
const MOST_SITUATIONS_TRIED: usize = 3_000_000;

/// A play that can be put in words.
pub struct Told {
    pub play: Play,
    /// For each site: occasions that come up in best play, and whether its tree is only a rule of thumb.
    pub examples: Vec<Examples>,
    pub is_thumb: Vec<bool>,
    /// The mean of each output under this play, if it ends.
    pub means: Option<Vec<f64>>,
}

impl Told {
    pub fn loses_nothing(&self, solved: &Solved) -> bool {
        let value = self.means.as_ref().and_then(|means| solved.objective.value(means));
        value.is_some_and(|value| is_same(value, solved.value()))
    }
}

/// What counts as a loss.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standard {
    /// Any option that is worse than his; each situation counts the same.
    NoWorse,
    /// Any option but his.
    Same,
    /// What it costs, as often as it comes up.
    Regret,
}

impl Solved {
    fn loss(&self, node: Node, one: &Move, standard: Standard) -> f64 {
        let is_his = one.option == self.optimum.option(node);
        match standard {
            _ if is_his => 0.0,
            Standard::Regret => self.optimum.regret(node, one),
            // Among look-alikes, an option that ties in one may lose in another.
            Standard::NoWorse if self.groups.group(node).is_none() => f64::from(self.optimum.regret(node, one) != 0.0),
            Standard::NoWorse | Standard::Same => 1.0,
        }
    }

    /// Site by site, the situations that he can come to without a loss.
    fn reached(&self, sites: usize, standard: Standard) -> Vec<Vec<Node>> {
        let mut reached = vec![Vec::new(); sites];
        self.graph.spread(
            |node, one| self.graph.site(node).is_none() || self.loss(node, one, standard) == 0.0,
            |node| self.graph.site(node).into_iter().for_each(|site| reached[site].push(node)),
        );
        reached
    }

    fn examples(&self, site: &Site, nodes: impl IntoIterator<Item = (Node, f64)>, standard: Standard) -> Examples {
        let mut examples = Examples::new(site, site.answers.len());
        for (node, weight) in nodes {
            let losses = self.graph.moves(node).map(|one| (one.option, self.loss(node, &one, standard)));
            examples.push(self.graph.facts(node), losses, weight);
        }
        examples
    }

    /// The situations that come up, with how often; or an even sample of them.
    fn typical(&self, visits: &[f64], site: usize, may_sample: bool) -> Vec<(Node, f64)> {
        let all = (0..).zip(visits.iter().copied());
        let nodes: Vec<(Node, f64)> =
            all.filter(|(node, times)| *times > NEGLIGIBLE && self.graph.site(*node) == Some(site)).collect();
        let visited = || nodes.iter().copied();
        if nodes.len() <= SAMPLE || !may_sample {
            return nodes;
        }
        let (stride, mut so_far) = (visited().map(|(_, times)| times).sum::<f64>() / SAMPLE as f64, 0.5);
        let drawn = visited().map(|(node, times)| {
            let before = f64::floor(so_far);
            so_far += times / stride;
            (node, (so_far.floor() - before) * stride)
        });
        drawn.filter(|(_, weight)| *weight > 0.0).collect()
    }

    fn short_tree(&self, site: &Site, nodes: &[Node], standard: Standard) -> Option<Tree> {
        let fit = |stride: usize| {
            let examples = self.examples(site, nodes.iter().step_by(stride).map(|node| (*node, 1.0)), standard);
            let has_ratios = |with_ratios| examples.features(site, with_ratios);
            let mut feature_sets = vec![has_ratios(false), has_ratios(true)];
            feature_sets.dedup();
            let trees = feature_sets.iter().flat_map(|features| {
                let fitter = Fitter::new(&examples, features, MOST_THRESHOLDS);
                [Criterion::Loss, Criterion::Spread]
                    .map(|criterion| fitter.grow(examples.all(), criterion, 2 * MOST_IN_WORDS))
            });
            let flawless = trees
                .filter(|growth| growth.losses.last().is_some_and(|loss| *loss < 0.5))
                .map(|growth| growth.tree(usize::MAX));
            flawless.min_by_key(Tree::leaves).filter(|tree| tree.leaves() <= MOST_IN_WORDS)
        };
        match nodes.len().div_ceil(SAMPLE) {
            0 => Some(Tree::ordinary(site)),
            1 => fit(1),
            // What takes many words for a sample takes more for the whole.
            stride => fit(stride).and_then(|_| fit(1)),
        }
    }

    /// Takes out each test that the goal does not miss, for as long as trying is quick. A fit cannot see that a test guards only
    /// a way that he never takes, or a situation too rare to matter.
    fn shortened(&self, sites: &[Site], mut play: Play, progress: &Progress) -> Result<Play> {
        let mut trials = MOST_SITUATIONS_TRIED / (self.graph.situations() + 200);
        for (index, site) in sites.iter().enumerate() {
            let plain = site.ordinary.into_iter().map(|option| Tree::Leaf(vec![option]));
            let mut waiting: Vec<Tree> =
                plain.chain(constants(site).into_iter().take(MOST_IN_WORDS)).chain(collapsed(&play[index])).collect();
            waiting.retain(|tree| {
                tree.leaves() < play[index].leaves()
                    || site.ordinary.is_some_and(|option| *tree == Tree::Leaf(vec![option]))
            });
            waiting.retain(|tree| *tree != Tree::ordinary(site) && play[index] != Tree::ordinary(site));
            waiting.reverse();
            while let Some(tree) = waiting.pop().filter(|_| trials > 0) {
                trials -= 1;
                let before = std::mem::replace(&mut play[index], tree);
                let value = self
                    .visits_under(&play, progress)?
                    .filter(|visits| !self.comes_to_ordinary_play(sites, &play, visits))
                    .and_then(|visits| self.objective.value(&self.graph.means(&visits)));
                if value.is_some_and(|value| is_same(value, self.value())) {
                    waiting = collapsed(&play[index]);
                } else {
                    play[index] = before;
                }
            }
        }
        Ok(play)
    }

    /// A choice that best play never comes to is left to ordinary play, which the graph knows nothing of.
    fn comes_to_ordinary_play(&self, sites: &[Site], play: &Play, visits: &Visits) -> bool {
        let is_left: Vec<bool> = sites.iter().zip(play).map(|(site, tree)| *tree == Tree::ordinary(site)).collect();
        let mut visited = (0..).zip(&visits.of_situations).filter(|(_, times)| **times > NEGLIGIBLE);
        visited.any(|(node, _)| self.graph.site(node).is_some_and(|site| is_left[site]))
    }

    /// Where none of his wishes is open, he takes the last option, which is to retire.
    fn visits_under(&self, play: &Play, progress: &Progress) -> Result<Option<Visits>> {
        let mut facts = Vec::new();
        let option = |node| {
            facts.clear();
            facts.extend(self.graph.facts(node));
            let wishes = self.graph.site(node).map_or(&[][..], |site| play[site].answer(&facts));
            let open = || self.graph.moves(node).map(|one| one.option);
            wishes.iter().copied().find(|wish| open().any(|option| option == *wish)).or(open().last()).unwrap_or(0)
        };
        self.graph.visits_under(option, &Budget::unlimited(progress))
    }
}

fn rule_of_thumb(site: &Site, examples: &Examples) -> Tree {
    if examples.len() == 0 {
        return Tree::ordinary(site);
    }
    let growth = Fitter::new(examples, &examples.features(site, true), 128).grow(
        examples.all(),
        Criterion::Loss,
        MOST_IN_A_THUMB,
    );
    let (first, last) = (growth.losses[0], growth.losses[growth.losses.len() - 1]);
    growth.tree(1 + growth.losses.iter().position(|loss| first - loss >= GOOD_ENOUGH * (first - last)).unwrap_or(0))
}

pub fn tell(problem: &Problem, solved: &Solved, progress: &Progress) -> Result<Told> {
    let told = tell_by(problem, solved, Standard::NoWorse, progress)?;
    // Options that tie one by one may together make a loop, or leave a ratio with nothing to divide by.
    if told.loses_nothing(solved) || told.is_thumb.contains(&true) {
        Ok(told)
    } else {
        tell_by(problem, solved, Standard::Same, progress)
    }
}

fn tell_by(problem: &Problem, solved: &Solved, standard: Standard, progress: &Progress) -> Result<Told> {
    let mut told = Told { play: Vec::new(), examples: Vec::new(), is_thumb: Vec::new(), means: None };
    let typical = |visits: &[f64], (index, site), may_sample| {
        solved.examples(site, solved.typical(visits, index, may_sample), Standard::Regret)
    };
    for (site, nodes) in problem.sites().iter().enumerate().zip(solved.reached(problem.sites().len(), standard)) {
        let short = solved.short_tree(site.1, &nodes, standard);
        let examples = typical(if short.is_none() { &solved.optimum.visits } else { &[] }, site, true);
        told.is_thumb.push(short.is_none());
        told.play.push(short.unwrap_or_else(|| rule_of_thumb(site.1, &examples)));
        told.examples.push(examples);
    }
    if !told.is_thumb.contains(&true) {
        told.play = solved.shortened(problem.sites(), told.play, progress)?;
    }
    // Where options tie, a tree may lead him elsewhere than the policy did.
    let visits = solved.visits_under(&told.play, progress)?;
    for site in problem.sites().iter().enumerate().filter(|(index, _)| !told.is_thumb[*index]) {
        told.examples[site.0] =
            typical(visits.as_ref().map_or(&solved.optimum.visits, |visits| &visits.of_situations), site, false);
    }
    Ok(Told { means: visits.map(|visits| solved.graph.means(&visits)), ..told })
}

/// The play to save, and the goal's value under it. That is the best unless its trees would be too large for a file.
pub fn in_full(problem: &Problem, solved: &Solved, told: &Told, progress: &Progress) -> Result<(Play, Option<f64>)> {
    if solved.is_no_better_than_ordinary() {
        return Ok((problem.ordinary_play(), Some(solved.value())));
    }
    if told.loses_nothing(solved) {
        return Ok((told.play.clone(), Some(solved.value())));
    }
    let reached = solved.reached(problem.sites().len(), Standard::Same);
    let all: usize = reached.iter().map(Vec::len).sum();
    let tree = |(site, nodes): (&Site, &Vec<Node>)| {
        if nodes.is_empty() {
            return Tree::ordinary(site);
        }
        // The root lets rare situations count too, while common ones are still mended first.
        let weighed = nodes.iter().map(|node| (*node, solved.optimum.visits[*node as usize].max(1e-24).sqrt().sqrt()));
        let examples = solved.examples(site, weighed, Standard::Same);
        let fitter = Fitter::new(&examples, &examples.features(site, false), usize::MAX);
        fitter.grow(examples.all(), Criterion::Spread, MOST_IN_WORDS + MOST_SAVED * nodes.len() / all).tree(usize::MAX)
    };
    let play: Play = problem.sites().iter().zip(&reached).map(tree).collect();
    let value =
        solved.visits_under(&play, progress)?.and_then(|visits| solved.objective.value(&solved.graph.means(&visits)));
    Ok((play, value))
}
