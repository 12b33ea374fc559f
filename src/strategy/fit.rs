//! Grows a tree that loses little on some examples, the most useful test first.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Examples, Feature, Test, Tree};
use crate::program::SLACK;

/// What makes one test better than another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    /// It lowers the loss most. Good for a few tests.
    Loss,
    /// It sorts the examples best, whether or not that pays yet. Good for many.
    Spread,
}

/// A feature's thresholds, and for each example how many of them it has reached.
struct Scale {
    feature: Feature,
    thresholds: Vec<f64>,
    bins: Vec<u32>,
}

pub struct Fitter<'e> {
    examples: &'e Examples,
    scales: Vec<Scale>,
    /// The sets of options that are open together, and each example's.
    menus: Vec<Vec<u16>>,
    menu_of: Vec<u32>,
}

/// For some examples: menu by menu, their weight and then each option's loss.
type Sums = Vec<f64>;

/// Where the sums of the menus among some examples start.
struct Columns {
    starts: FxHashMap<u32, usize>,
    menus: Vec<(u32, usize)>,
    width: usize,
}

pub struct Split {
    pub test: Test,
    gain: f64,
}

struct Branch {
    /// What he does here while it is a leaf.
    answer: Vec<u16>,
    /// If it was split: how many leaves the tree had then, the test, and the first of its two branches.
    fork: Option<(usize, Test, usize)>,
}

/// A tree, and every smaller one on the way to it.
pub struct Growth {
    branches: Vec<Branch>,
    /// The loss with one leaf, with two, and so on.
    pub losses: Vec<f64>,
}

impl Growth {
    pub fn tree(&self, leaves: usize) -> Tree {
        self.branch(0, leaves)
    }

    fn branch(&self, index: usize, leaves: usize) -> Tree {
        match &self.branches[index] {
            Branch { fork: Some((nth, test, first)), .. } if *nth < leaves => {
                Tree::fork(*test, self.branch(*first, leaves), self.branch(first + 1, leaves))
            }
            Branch { answer, .. } => Tree::Leaf(answer.clone()),
        }
    }
}

/// The number with the fewest digits that is above `low`, and no more than `high`.
fn roundest(low: f64, high: f64) -> Option<f64> {
    let largest = libm::log10(low.abs().max(high.abs()).max(SLACK)).ceil() as i32;
    let round = |power: i32| {
        let digits = ((high + SLACK / 2.0) / libm::exp10(power.into())).floor();
        format!("{digits}e{power}").parse::<f64>().ok().filter(|round| *round > low + 2.0 * SLACK)
    };
    if high.fract() == 0.0 && high - low <= 1.0 && high - low > 0.5 {
        Some(high)
    } else {
        (largest - 11..=largest).rev().find_map(round)
    }
}

impl Scale {
    fn new(examples: &Examples, feature: Feature, most: usize) -> Self {
        let value = |example: u32| feature.of(examples.facts(example));
        let mut values: Vec<f64> = examples.all().into_iter().map(value).collect();
        values.sort_unstable_by(f64::total_cmp);
        let mut points = values.clone();
        points.dedup();
        if points.len() > most {
            points = (0..=most).map(|part| values[part * (values.len() - 1) / most]).collect();
            points.dedup();
        }
        let thresholds: Vec<f64> = points.array_windows().filter_map(|[low, high]| roundest(*low, *high)).collect();
        let bin = |example| {
            thresholds
                .partition_point(|threshold| !Test { feature, threshold: *threshold }.holds(examples.facts(example)))
                as u32
        };
        Scale { feature, bins: examples.all().into_iter().map(bin).collect(), thresholds }
    }
}

impl<'e> Fitter<'e> {
    /// A feature gets at most so many thresholds.
    pub fn new(examples: &'e Examples, features: &[Feature], most_thresholds: usize) -> Self {
        let (mut numbers, mut menus, mut open) = (FxHashMap::<Vec<u16>, u32>::default(), Vec::new(), Vec::new());
        let menu_of = |example| {
            open.clear();
            open.extend(examples.losses(example).map(|(option, _)| option));
            numbers.get(&open).copied().unwrap_or_else(|| {
                menus.push(open.clone());
                *numbers.entry(open.clone()).or_insert(menus.len() as u32 - 1)
            })
        };
        let menu_of = examples.all().into_iter().map(menu_of).collect();
        let scales = features.iter().map(|feature| Scale::new(examples, *feature, most_thresholds)).collect();
        Fitter { examples, scales, menus, menu_of }
    }

    pub fn features(&self) -> usize {
        self.scales.len()
    }

    pub fn thresholds(&self, feature: Feature) -> &[f64] {
        self.scales.iter().find(|scale| scale.feature == feature).map_or(&[], |scale| &scale.thresholds)
    }

    fn columns(&self, members: &[u32]) -> Columns {
        let mut columns = Columns { starts: FxHashMap::default(), menus: Vec::new(), width: 0 };
        for menu in members.iter().map(|member| self.menu_of[*member as usize]) {
            columns.starts.entry(menu).or_insert_with(|| {
                let start = columns.width;
                columns.width += 1 + self.menus[menu as usize].len();
                columns.menus.push((menu, start));
                start
            });
        }
        columns
    }

    #[inline]
    fn add(&self, sums: &mut [f64], columns: &Columns, example: u32) {
        let (start, weight) =
            (columns.starts[&self.menu_of[example as usize]], self.examples.weights[example as usize]);
        sums[start] += weight;
        sums[start + 1..]
            .iter_mut()
            .zip(self.examples.losses(example))
            .for_each(|(sum, (_, loss))| *sum += weight * loss);
    }

    fn sums(&self, columns: &Columns, members: &[u32]) -> Sums {
        let mut sums = vec![0.0; columns.width];
        members.iter().for_each(|member| self.add(&mut sums, columns, *member));
        sums
    }

    /// The order of options that loses least on these examples, and its loss.
    pub fn leaf(&self, members: &[u32]) -> (Vec<u16>, f64) {
        let columns = self.columns(members);
        let sums = self.sums(&columns, members);
        let losses = |(menu, start): &(u32, usize)| {
            self.menus[*menu as usize].iter().copied().zip(sums[start + 1..].iter().copied())
        };
        let (mut left, mut wishes, mut loss) = (columns.menus.clone(), Vec::new(), 0.0);
        while !left.is_empty() {
            // For each option: what taking it first would lose against each menu's best, and how many menus it would settle.
            let mut regrets = std::collections::BTreeMap::<u16, (f64, i32)>::new();
            for menu in &left {
                let least = losses(menu).map(|(_, loss)| loss).fold(f64::INFINITY, f64::min);
                for (option, loss) in losses(menu) {
                    let (regret, unsettled) = regrets.entry(option).or_default();
                    (*regret, *unsettled) = (*regret + (loss - least), *unsettled - 1);
                }
            }
            let Some((wish, _)) = regrets.into_iter().min_by(|(_, a), (_, b)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
            else {
                break;
            };
            left.retain(|menu| {
                losses(menu).find(|(option, _)| *option == wish).inspect(|(_, more)| loss += more).is_none()
            });
            wishes.push(wish);
        }
        (wishes, loss)
    }

    fn merit(&self, columns: &Columns, sum: impl Fn(usize) -> f64, criterion: Criterion) -> f64 {
        let of_menu = |(menu, start): &(u32, usize)| {
            let (weight, losses) =
                (sum(*start), (1..=self.menus[*menu as usize].len()).map(|option| sum(start + option)));
            match criterion {
                Criterion::Loss => -losses.fold(f64::INFINITY, f64::min),
                Criterion::Spread if weight > 0.0 => losses.map(|loss| loss * loss / weight).sum(),
                Criterion::Spread => 0.0,
            }
        };
        columns.menus.iter().map(of_menu).sum()
    }

    /// The best test on these features. Of equals it takes the most even, which keeps a tree shallow.
    pub fn split(&self, members: &[u32], features: std::ops::Range<usize>, criterion: Criterion) -> Option<Split> {
        let columns = self.columns(members);
        let all = self.sums(&columns, members);
        let whole = self.merit(&columns, |column| all[column], criterion);
        let (mut best, mut best_size, mut sorted) = (None::<Split>, 0, members.to_vec());
        for scale in &self.scales[features] {
            sorted.sort_by_key(|member| scale.bins[*member as usize]);
            let (mut below, mut size) = (vec![0.0; columns.width], 0);
            for bin in sorted.chunk_by(|a, b| scale.bins[*a as usize] == scale.bins[*b as usize]) {
                bin.iter().for_each(|member| self.add(&mut below, &columns, *member));
                size += bin.len();
                let Some(next) = sorted.get(size) else { break };
                let parts = self.merit(&columns, |column| below[column], criterion)
                    + self.merit(&columns, |column| all[column] - below[column], criterion);
                let rounding = 1e-9 * parts.abs().max(whole.abs());
                let (gain, smaller) =
                    (if parts - whole > rounding { parts - whole } else { 0.0 }, size.min(members.len() - size));
                if best
                    .as_ref()
                    .is_none_or(|best| gain > best.gain + rounding || gain >= best.gain && smaller > best_size)
                {
                    let between =
                        &scale.thresholds[scale.bins[bin[0] as usize] as usize..scale.bins[*next as usize] as usize];
                    let threshold = between[between.len() / 2];
                    (best, best_size) =
                        (Some(Split { test: Test { feature: scale.feature, threshold }, gain }), smaller);
                }
            }
        }
        best
    }

    pub fn parted(&self, members: &[u32], test: Test) -> [Vec<u32>; 2] {
        <(Vec<u32>, Vec<u32>)>::into(members.iter().partition(|member| test.holds(self.examples.facts(**member))))
    }

    /// Stops at `most_leaves`, or where nothing is left to gain.
    pub fn grow(&self, members: Vec<u32>, criterion: Criterion, most_leaves: usize) -> Growth {
        let mut growth = Growth { branches: Vec::new(), losses: Vec::new() };
        // The leaves that could be split, by the bits of their promise, and what it takes to split each.
        let (mut queue, mut leaves) = (BinaryHeap::new(), Vec::new());
        let (mut new, mut loss) = (vec![members], 0.0);
        loop {
            for members in new {
                let (answer, own_loss) = self.leaf(&members);
                let least = |member: &u32| {
                    self.examples.weights[*member as usize]
                        * self.examples.losses(*member).map(|(_, loss)| loss).fold(f64::INFINITY, f64::min)
                };
                let at_stake = own_loss - members.iter().map(least).sum::<f64>();
                let split = (at_stake > 1e-12 * own_loss.abs())
                    .then(|| self.promising_split(&members, criterion, at_stake))
                    .flatten();
                queue.extend(split.as_ref().map(|split| (split.gain.to_bits(), std::cmp::Reverse(leaves.len()))));
                leaves.push(split.map(|split| (split.test, members, own_loss)));
                growth.branches.push(Branch { answer, fork: None });
                loss += own_loss;
            }
            growth.losses.push(loss);
            let next = queue.pop().filter(|_| growth.losses.len() < most_leaves);
            let Some((index, (test, members, own_loss))) =
                next.and_then(|(_, index)| Some((index.0, leaves[index.0].take()?)))
            else {
                return growth;
            };
            growth.branches[index].fork = Some((growth.losses.len(), test, leaves.len()));
            (new, loss) = (self.parted(&members, test).into(), loss - own_loss);
        }
    }

    /// Where no one test pays, one that sorts well may let the next pay.
    fn promising_split(&self, members: &[u32], criterion: Criterion, at_stake: f64) -> Option<Split> {
        let paying =
            (criterion == Criterion::Loss).then(|| self.split(members, 0..self.features(), criterion)).flatten();
        let sorting = || {
            self.split(members, 0..self.features(), Criterion::Spread)
                .map(|split| Split { gain: at_stake / 16.0, ..split })
        };
        paying.filter(|split| split.gain > 0.0).or_else(sorting)
    }
}
