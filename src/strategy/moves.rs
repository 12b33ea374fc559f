//! The trees that are worth trying in the place of one.

use rayon::prelude::*;

use super::fit::{Criterion, Fitter};
use super::{Examples, Test, Tree};
use crate::compile::Site;
use crate::scenario::Choice;

const MOST_THRESHOLDS: usize = 48;
const FRESH_SIZES: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
const MOST_LEAVES: usize = 24;
/// How many thresholds away a test is tried, and how many numbers away an answer.
const STRIDES: [isize; 8] = [-1, 1, -2, 2, -4, 4, -10, 10];
/// A decision with no more options than this has each tried in each leaf.
const FEW_OPTIONS: usize = 8;

/// The answers next to `wishes`: on a menu, one step moved or struck off.
fn other_answers(site: &Site, wishes: &[u16]) -> Vec<Vec<u16>> {
    let (count, own) = (site.answers.len() as u16, wishes.first().copied().unwrap_or(0));
    if site.choice != Choice::Menu {
        let near = STRIDES.iter().filter_map(|stride| own.checked_add_signed(*stride as i16));
        let all = (0..=count).step_by(usize::from(count).div_ceil(FEW_OPTIONS)).chain(near).chain([count - 1]);
        return all.filter(|option| *option <= count && *option != own).map(|option| vec![option]).collect();
    }
    let mut answers = Vec::new();
    for option in 0..=count {
        let rest: Vec<u16> = wishes.iter().copied().filter(|wish| *wish != option).collect();
        answers.extend((0..=rest.len()).map(|place| [&rest[..place], &[option], &rest[place..]].concat()));
        answers.push(rest);
    }
    answers
}

/// A menu's list ends on something that is always open: retiring, or else the ordinary turn.
fn closed(site: &Site, tree: &Tree) -> Tree {
    let ordinary = site.answers.len() as u16;
    match tree {
        Tree::Fork(test, branches) => Tree::fork(*test, closed(site, &branches[0]), closed(site, &branches[1])),
        Tree::Leaf(wishes) => {
            let is_last = |wish: &u16| site.choice != Choice::Menu || *wish + 1 >= ordinary;
            Tree::Leaf(
                wishes
                    .iter()
                    .position(is_last)
                    .map_or_else(|| [&wishes[..], &[ordinary]].concat(), |last| wishes[..=last].into()),
            )
        }
    }
}

fn distinct(site: &Site, tree: &Tree, trees: impl IntoIterator<Item = Tree>) -> Vec<Tree> {
    let mut distinct = Vec::new();
    for other in trees.into_iter().map(|other| closed(site, &other)) {
        if other != *tree && other.leaves() <= MOST_LEAVES && !distinct.contains(&other) {
            distinct.push(other);
        }
    }
    // Of plays that do the same, the race keeps the first.
    distinct.sort_by_key(Tree::leaves);
    distinct
}

/// The trees that give one answer throughout.
pub fn constants(site: &Site) -> Vec<Tree> {
    let ordinary = Tree::ordinary(site);
    distinct(site, &ordinary, other_answers(site, ordinary.answer(&[])).into_iter().map(Tree::Leaf))
}

/// Trees fitted afresh to the examples, and this one with one part changed.
pub fn neighbours(site: &Site, tree: &Tree, examples: &Examples) -> Vec<Tree> {
    let fitter = Fitter::new(examples, &examples.features(site, true), MOST_THRESHOLDS);
    let refitted = |members: &[u32], otherwise: &Tree| {
        if members.is_empty() { otherwise.clone() } else { Tree::Leaf(fitter.leaf(members).0) }
    };
    let changes = |(path, branch): &(Vec<(Test, bool)>, &Tree)| {
        let (members, mut others) = (examples.at(path), Vec::new());
        match branch {
            Tree::Leaf(wishes) => {
                others.extend(other_answers(site, wishes).into_iter().map(Tree::Leaf));
                for split in (0..fitter.features())
                    .filter_map(|feature| fitter.split(&members, feature..feature + 1, Criterion::Loss))
                {
                    let [holds, fails] = fitter.parted(&members, split.test).map(|members| refitted(&members, branch));
                    others.extend([
                        Tree::fork(split.test, holds, (*branch).clone()),
                        Tree::fork(split.test, (*branch).clone(), fails),
                    ]);
                }
            }
            Tree::Fork(test, branches) => {
                let thresholds = fitter.thresholds(test.feature);
                let (below, above) = (
                    thresholds.partition_point(|own| *own < test.threshold),
                    thresholds.partition_point(|own| *own <= test.threshold),
                );
                let moved = STRIDES.iter().filter_map(|stride| {
                    thresholds.get(
                        if *stride < 0 { below } else { above }
                            .checked_add_signed(*stride - isize::from(*stride > 0))?,
                    )
                });
                others.extend(
                    moved.map(|threshold| Tree::Fork(Test { threshold: *threshold, ..*test }, branches.clone())),
                );
                others.extend(branches.iter().cloned());
            }
        }
        if !members.is_empty() && (path.is_empty() || branch.leaves() == 1) {
            let sizes = &FRESH_SIZES[..if path.is_empty() { FRESH_SIZES.len() } else { 3 }];
            let growth = fitter.grow(members, Criterion::Loss, sizes[sizes.len() - 1]);
            others.extend(sizes.iter().map(|leaves| growth.tree(*leaves)));
        }
        others.into_iter().map(|other| tree.with(path, other)).collect::<Vec<_>>()
    };
    distinct(site, tree, tree.branches().par_iter().flat_map_iter(changes).collect::<Vec<_>>())
}

/// This tree with a test or a wish less, or ordinary play.
pub fn simpler(site: &Site, tree: &Tree) -> Vec<Tree> {
    let mut trees = vec![Tree::ordinary(site)];
    for (path, branch) in tree.branches() {
        let others: Vec<Tree> = match branch {
            Tree::Fork(_, branches) => branches.to_vec(),
            Tree::Leaf(wishes) => {
                (1..wishes.len()).map(|place| Tree::Leaf([&wishes[..place - 1], &wishes[place..]].concat())).collect()
            }
        };
        trees.extend(others.into_iter().map(|other| tree.with(&path, other)));
    }
    distinct(site, tree, trees)
}
