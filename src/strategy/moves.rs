//! The trees that are worth trying in the place of one.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use rustc_hash::{FxHashSet, FxHasher};

use super::fit::{Criterion, Fitter};
use super::{Examples, Feature, Test, Tree};
use crate::compile::Site;
use crate::lang::Formula;
use crate::lang::ast::{ExprKind, Operator};
use crate::program::luck;
use crate::scenario::Choice;

const MOST_THRESHOLDS: usize = 48;
const FRESH_SIZES: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
const MOST_LEAVES: usize = 24;
const MOST_FITTED: usize = 20;
/// How many thresholds away a test is tried, and how many numbers away an answer.
const STRIDES: [isize; 8] = [-1, 1, -2, 2, -4, 4, -10, 10];
/// A decision with no more options than this has each tried in each leaf.
const FEW_OPTIONS: usize = 8;
/// So many trees that the examples suggest are raced, and so many more that are drawn blind.
const MOST_SUGGESTED: usize = 96;
const BLIND: usize = 96;
/// How far below a mark he may give up, in times its size.
const LOSSES_TO_CUT: [f64; 2] = [4.0, 30.0];
/// Trees count as the same if they act alike on so many examples.
const WITNESSES: usize = 4_096;

pub struct Moves<'m> {
    site: &'m Site,
    examples: &'m Examples,
}

/// The answers next to `wishes`: on a menu, one step moved.
fn other_answers(site: &Site, wishes: &[u16]) -> Vec<Vec<u16>> {
    let (count, own) = (site.answers.len() as u16, wishes.first().copied().unwrap_or(0));
    if site.choice != Choice::Menu {
        let near = STRIDES.iter().filter_map(|stride| own.checked_add_signed(*stride as i16));
        let all = (0..=count).step_by(usize::from(count).div_ceil(FEW_OPTIONS)).chain(near).chain([count - 1]);
        return all.filter(|option| *option <= count && *option != own).map(|option| vec![option]).collect();
    }
    let places = 0..usize::from(count).min(FEW_OPTIONS);
    places.flat_map(|place| (0..count).map(move |option| moved(site, wishes, option, place))).collect()
}

/// A menu's wishes name every step, so that he retires only where he means to. Ordinary play has no place among them: whose
/// turn it is depends on what he did before, which ties each part of a tree to all the others.
fn completed(site: &Site, wishes: &[u16]) -> Vec<u16> {
    let retire = site.answers.len() as u16 - 1;
    if site.choice != Choice::Menu {
        let spelled_out = |wish: &u16| site.ordinary.filter(|_| *wish > retire).unwrap_or(*wish);
        return wishes.iter().take(1).map(spelled_out).collect();
    }
    let mut all: Vec<u16> = wishes.iter().copied().filter(|wish| *wish <= retire).collect();
    all.extend((0..=retire).filter(|option| !wishes.contains(option)));
    all.truncate(all.iter().position(|wish| *wish == retire).map_or(0, |place| place + 1));
    all
}

fn moved(site: &Site, wishes: &[u16], option: u16, place: usize) -> Vec<u16> {
    let mut rest = completed(site, wishes);
    rest.retain(|wish| *wish != option);
    rest.insert(place.min(rest.len()), option);
    completed(site, &rest)
}

/// The trees that give one answer throughout.
pub fn constants(site: &Site) -> Vec<Tree> {
    let mut answers = other_answers(site, Tree::ordinary(site).answer(&[]));
    answers.sort();
    answers.dedup();
    answers.into_iter().map(Tree::Leaf).collect()
}

/// Where the goal is to reach a mark, as in `purse >= 100`, the trees that do one thing short of it and another from there on.
/// Until some career gets there, nothing else shows the way.
pub fn around_the_mark(site: &Site, goal: &Formula) -> Vec<Tree> {
    let ExprKind::Chain(left, rest) = &goal.expr.kind else { return Vec::new() };
    let fact =
        site.facts.iter().position(|fact| fact.name == goal.place.source.slice(left.span).trim_start_matches("final."));
    let (Some(fact), [(operator, mark)]) = (fact, &rest[..]) else { return Vec::new() };
    let threshold = match (operator, mark.plain_number()) {
        (Operator::Less | Operator::AtLeast, Some((mark, _))) => mark,
        (Operator::Greater | Operator::AtMost, Some((mark, _))) => mark + 1e-3,
        _ => return Vec::new(),
    };
    let (test, answers) = (Test { feature: Feature::Fact(fact), threshold }, constants(site));
    let last = Tree::Leaf(vec![site.answers.len() as u16 - 1]);
    let both_ways = |answer: &Tree| {
        [Tree::fork(test, answer.clone(), last.clone()), Tree::fork(test, last.clone(), answer.clone())]
    };
    // One who never cuts his losses may never end.
    let cutting_losses = |answer: &Tree| {
        LOSSES_TO_CUT.map(|times| {
            let floor = Test { threshold: threshold - times * threshold.abs().max(1.0), ..test };
            Tree::fork(test, Tree::fork(floor, last.clone(), answer.clone()), last.clone())
        })
    };
    answers
        .iter()
        .take(MOST_SUGGESTED / 4)
        .flat_map(|answer| [both_ways(answer), cutting_losses(answer)])
        .flatten()
        .collect()
}

impl<'m> Moves<'m> {
    pub fn new(site: &'m Site, examples: &'m Examples) -> Self {
        Moves { site, examples }
    }

    /// False if one race covers all that he can do, since he has few answers and nothing to go by.
    pub fn has_more_to_try(&self) -> bool {
        let is_short = self.site.choice != Choice::Menu && self.site.answers.len() < FEW_OPTIONS;
        !is_short || !self.examples.features(self.site, false).is_empty()
    }

    fn witnesses(&self) -> Vec<u32> {
        (0..self.examples.len().min(WITNESSES) as u32).collect()
    }

    fn action(&self, tree: &Tree, example: u32) -> Option<u16> {
        let wishes = tree.answer(self.examples.facts(example));
        if self.site.choice == Choice::Menu {
            self.examples.taken(example, wishes).map(|(option, _)| option)
        } else {
            wishes.first().copied()
        }
    }

    /// Without the tests that change nothing for `members`.
    fn pruned(&self, tree: &Tree, members: &[u32]) -> Tree {
        let Tree::Fork(test, branches) = tree else { return tree.clone() };
        let (holds, fails): (Vec<u32>, Vec<u32>) =
            members.iter().partition(|member| test.holds(self.examples.facts(**member)));
        let branches = [self.pruned(&branches[0], &holds), self.pruned(&branches[1], &fails)];
        let agree_on = |members: &[u32]| {
            members.iter().all(|member| self.action(&branches[0], *member) == self.action(&branches[1], *member))
        };
        let [first, second] = branches.clone();
        match (agree_on(&fails), agree_on(&holds)) {
            (true, _) => first,
            (_, true) => second,
            _ => Tree::fork(*test, first, second),
        }
    }

    /// Those that act otherwise than `tree` and than one another, the smallest first.
    fn distinct(&self, tree: &Tree, trees: Vec<Tree>, seen: &mut FxHashSet<u64>) -> Vec<Tree> {
        let witnesses = self.witnesses();
        let conduct = |tree: &Tree| {
            let mut hasher = FxHasher::default();
            witnesses.iter().for_each(|example| self.action(tree, *example).hash(&mut hasher));
            // Few examples show little of what a plain answer would do.
            matches!(tree, Tree::Leaf(_)).then(|| tree.answer(&[])).hash(&mut hasher);
            hasher.finish()
        };
        seen.insert(conduct(tree));
        let tidied = |other: &Tree| self.pruned(&other.map(&|wishes| completed(self.site, wishes)), &witnesses);
        let mut trees: Vec<(Tree, u64)> =
            trees.par_iter().map(tidied).map(|other| (other.clone(), conduct(&other))).collect();
        trees.sort_by_key(|(other, _)| other.leaves());
        trees
            .into_iter()
            .filter(|(other, conduct)| other.leaves() <= MOST_LEAVES && seen.insert(*conduct))
            .map(|(other, _)| other)
            .collect()
    }

    /// The largest tree that the examples suggest.
    pub fn fitted(&self) -> Option<Tree> {
        let fitter = Fitter::new(self.examples, &self.examples.features(self.site, true), MOST_THRESHOLDS);
        let tree = (self.examples.len() > 0)
            .then(|| fitter.grow(self.examples.all(), Criterion::Loss, MOST_FITTED).tree(MOST_FITTED))?;
        Some(self.pruned(&tree.map(&|wishes| completed(self.site, wishes)), &self.witnesses()))
    }

    /// `lot` draws the blind ones.
    pub fn neighbours(&self, tree: &Tree, lot: u64) -> Vec<Tree> {
        let features = self.examples.features(self.site, true);
        let (fitter, branches) = (Fitter::new(self.examples, &features, MOST_THRESHOLDS), tree.branches());
        let changed = |(path, branch): &(Vec<(Test, bool)>, &Tree)| {
            self.suggested(&fitter, self.examples.at(path), branch, path.is_empty())
                .into_iter()
                .map(|other| tree.with(path, other))
                .collect::<Vec<_>>()
        };
        let mut seen = FxHashSet::default();
        let mut trees = self.distinct(tree, branches.par_iter().flat_map_iter(changed).collect(), &mut seen);
        let mut draws = 0;
        let mut draw = |count: usize| {
            draws += 1;
            (luck::name(lot, "", draws) % count.max(1) as u64) as usize
        };
        while trees.len() > MOST_SUGGESTED {
            trees.remove(draw(trees.len()));
        }
        let blind = (0..4 * BLIND).filter_map(|_| {
            let (path, branch) = &branches[draw(branches.len())];
            Some(tree.with(path, self.blind(&fitter, &features, path, branch, &mut draw)?))
        });
        let mut blind = self.distinct(tree, blind.collect(), &mut seen);
        while blind.len() > BLIND {
            blind.remove(draw(blind.len()));
        }
        [trees, blind].concat()
    }

    /// Branches fitted afresh to these examples, and this one with one thing changed.
    fn suggested(&self, fitter: &Fitter, members: Vec<u32>, branch: &Tree, is_whole: bool) -> Vec<Tree> {
        let mut others = Vec::new();
        match branch {
            Tree::Leaf(wishes) => {
                others.extend(other_answers(self.site, wishes).into_iter().map(Tree::Leaf));
                for split in (0..fitter.features())
                    .filter_map(|feature| fitter.split(&members, feature..feature + 1, Criterion::Loss))
                {
                    let [holds, fails] =
                        fitter.parted(&members, split.test).map(|members| Tree::Leaf(fitter.leaf(&members).0));
                    others.extend([
                        Tree::fork(split.test, holds, branch.clone()),
                        Tree::fork(split.test, branch.clone(), fails),
                    ]);
                }
            }
            Tree::Fork(test, branches) => {
                let thresholds = fitter.thresholds(test.feature);
                let (below, reached) = (
                    thresholds.partition_point(|own| *own < test.threshold),
                    thresholds.partition_point(|own| *own <= test.threshold),
                );
                let place = |stride: &isize| {
                    if *stride < 0 { below.checked_add_signed(*stride) } else { reached.checked_add_signed(stride - 1) }
                };
                let moved = STRIDES.iter().filter_map(|stride| thresholds.get(place(stride)?));
                others.extend(
                    moved.map(|threshold| Tree::Fork(Test { threshold: *threshold, ..*test }, branches.clone())),
                );
                others.extend(branches.iter().cloned());
            }
        }
        if !members.is_empty() && (is_whole || branch.leaves() == 1) {
            let sizes = &FRESH_SIZES[..if is_whole { FRESH_SIZES.len() } else { 3 }];
            let growth = fitter.grow(members, Criterion::Loss, sizes[sizes.len() - 1]);
            others.extend(sizes.iter().map(|leaves| growth.tree(*leaves)));
        }
        others
    }

    /// A branch that, on one side of a new test, puts an option first or last. In a long career one occasion tells little, and
    /// such a change must be tried to be judged.
    fn blind(
        &self,
        fitter: &Fitter,
        features: &[Feature],
        path: &[(Test, bool)],
        branch: &Tree,
        draw: &mut impl FnMut(usize) -> usize,
    ) -> Option<Tree> {
        let facts = (0..64)
            .map(|_| draw(self.examples.len()) as u32)
            .filter(|example| (*example as usize) < self.examples.len());
        let facts = facts
            .map(|example| self.examples.facts(example))
            .find(|facts| path.iter().all(|(test, holds)| test.holds(facts) == *holds))?;
        let feature = *features.get(draw(features.len()))?;
        let thresholds = fitter.thresholds(feature);
        let place = thresholds.partition_point(|threshold| *threshold <= feature.of(facts));
        let test =
            Test { feature, threshold: *thresholds.get((place + draw(3)).saturating_sub(1)).or(thresholds.last())? };
        let (option, is_first) =
            (draw(self.site.answers.len()) as u16, self.site.choice != Choice::Menu || draw(2) == 0);
        let last_step = self.site.answers.len().saturating_sub(2);
        let changed = branch.map(&|wishes| moved(self.site, wishes, option, if is_first { 0 } else { last_step }));
        Some(if draw(2) == 0 {
            Tree::fork(test, changed, branch.clone())
        } else {
            Tree::fork(test, branch.clone(), changed)
        })
    }

    /// `tree` with each of the changes that `others` make to `base`.
    pub fn merged(&self, tree: &Tree, base: &Tree, others: &[Tree]) -> Vec<Tree> {
        self.distinct(
            tree,
            others.iter().map(|other| tree.merged(base, other, &[])).collect(),
            &mut FxHashSet::default(),
        )
    }
}

/// This tree with a test less, in each way that it can be.
pub fn collapsed(tree: &Tree) -> Vec<Tree> {
    let mut trees = Vec::new();
    for (path, branch) in tree.branches() {
        if let Tree::Fork(_, branches) = branch {
            trees.extend(branches.iter().map(|other| tree.with(&path, other.clone())));
        }
    }
    trees
}

/// The same, or ordinary play.
pub fn simpler(site: &Site, tree: &Tree) -> Vec<Tree> {
    Some(Tree::ordinary(site)).filter(|ordinary| ordinary != tree).into_iter().chain(collapsed(tree)).collect()
}
