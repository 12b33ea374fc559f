//! The situations of a career, the moves in each, and where those lead.

use std::ops::Range;

use super::components::Components;
use super::interner::Interner;
use crate::engine::exact::unless_cancelled;

/// A situation: the player is about to choose, or a die to be rolled.
pub type Node = u32;

pub const END: Node = 0;
/// Where a career goes that never ends.
pub const TRAP: Node = 1;
pub const START: Node = 2;

/// The moves of a situation, but for where they lead. Many situations share one.
#[derive(Clone)]
pub struct Shape {
    pub site: Option<u32>,
    pub actions: Range<u32>,
    pub edges: u32,
}

#[derive(Clone)]
pub struct Action {
    pub option: u16,
    /// Where its edges start among those of the shape, and its chances among all.
    pub first_edge: u32,
    pub chances: Range<u32>,
    pub effects: Range<u32>,
}

#[derive(Clone, Copy)]
pub struct Situation {
    pub shape: u32,
    pub first_target: u32,
    /// Its place in the code and its variables, but for the day.
    pub core: u32,
    pub day: u32,
}

/// Where the value of a fact is kept.
#[derive(Clone, Copy)]
pub enum Source {
    Constant(f64),
    Day,
    Core(usize),
}

/// What he knows at one place in the code where he has a choice.
pub struct View {
    pub site: u32,
    pub facts: Vec<Source>,
}

pub struct Graph {
    pub(super) situations: Vec<Situation>,
    pub(super) targets: Vec<Node>,
    pub(super) shapes: Vec<Shape>,
    pub(super) actions: Vec<Action>,
    pub(super) chances: Vec<f64>,
    /// An output, and what is added to it on average.
    pub(super) effects: Vec<(u32, f64)>,
    pub(super) cores: Interner,
    pub(super) days: Vec<f64>,
    /// By position in the code.
    pub(super) views: Vec<Option<View>>,
    /// For each of the program's outputs, the total that it is.
    pub(super) totals: Vec<u32>,
    pub(super) components: Components,
    /// Whether some situations were too unlikely to follow.
    pub(super) is_cut: bool,
}

/// One thing that can be done in a situation. A roll has one.
#[derive(Clone, Copy)]
pub struct Move<'g> {
    pub option: u16,
    pub(super) action: usize,
    pub(super) chances: &'g [f64],
    pub targets: &'g [Node],
}

impl Move<'_> {
    pub(super) fn edges(&self) -> impl Iterator<Item = (Node, f64)> {
        self.targets.iter().copied().zip(self.chances.iter().copied())
    }
}

pub fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Graph {
    /// The total that counts the careers which were not followed to their end.
    pub(super) const CUT: u32 = 0;

    pub fn situations(&self) -> usize {
        self.situations.len()
    }

    /// Visits each situation that the moves which he `may_make` lead to.
    pub fn spread(&self, may_make: impl Fn(Node, &Move) -> bool, mut visit: impl FnMut(Node)) {
        let (mut is_reached, mut behind) = (vec![false; self.situations()], Vec::new());
        is_reached[START as usize] = true;
        // Most moves lead to situations that were found later, so going in order reads memory in order.
        for next in START..self.situations() as Node {
            behind.extend(is_reached[next as usize].then_some(next));
            while let Some(node) = behind.pop() {
                visit(node);
                for target in self.moves(node).filter(|one| may_make(node, one)).flat_map(|one| one.targets) {
                    let is_new = !std::mem::replace(&mut is_reached[*target as usize], true);
                    behind.extend((is_new && *target < next).then_some(*target));
                }
            }
        }
    }

    /// What one pass over it takes.
    pub(super) fn work(&self) -> usize {
        8 * self.situations.len() + 2 * self.targets.len()
    }

    #[inline]
    pub fn moves(&self, node: Node) -> impl Iterator<Item = Move<'_>> + Clone {
        let Situation { shape, first_target, .. } = self.situations[node as usize];
        indices(&self.shapes[shape as usize].actions).map(move |index| {
            let action = &self.actions[index];
            let chances = &self.chances[indices(&action.chances)];
            let targets = &self.targets[(first_target + action.first_edge) as usize..][..chances.len()];
            Move { option: action.option, action: index, chances, targets }
        })
    }

    #[inline]
    pub(super) fn successors(&self, node: Node) -> &[Node] {
        let Situation { shape, first_target, .. } = self.situations[node as usize];
        &self.targets[first_target as usize..][..self.shapes[shape as usize].edges as usize]
    }

    /// The site of the choice that he has here, if he has one.
    #[inline]
    pub fn site(&self, node: Node) -> Option<usize> {
        self.shapes[self.situations[node as usize].shape as usize].site.map(|site| site as usize)
    }

    pub(super) fn view(&self, core: u32) -> Option<&View> {
        self.views.get(self.cores.get(core)[0] as usize)?.as_ref()
    }

    /// What he knows, where he has a choice.
    pub fn facts(&self, node: Node) -> impl Iterator<Item = f64> {
        let Situation { core, day, .. } = self.situations[node as usize];
        self.facts_on(core, self.days[day as usize])
    }

    pub(super) fn facts_on(&self, core: u32, day: f64) -> impl Iterator<Item = f64> {
        let values = self.cores.get(core);
        self.view(core).map_or(&[][..], |view| &view.facts).iter().map(move |source| match *source {
            Source::Constant(value) => value,
            Source::Day => day,
            Source::Core(position) => values[position],
        })
    }

    /// What each action is worth, where each total has this weight.
    pub(super) fn rewards(&self, weights: &[(u32, f64)]) -> Vec<f64> {
        let worth = |(total, amount): &(u32, f64)| {
            weights.iter().filter(|(own, _)| own == total).map(|(_, weight)| weight * amount).sum::<f64>()
        };
        self.actions.iter().map(|action| self.effects[indices(&action.effects)].iter().map(worth).sum()).collect()
    }

    /// Each of the program's outputs, if each action is taken so often.
    pub(super) fn outputs(&self, taken: impl IntoIterator<Item = (usize, f64)>) -> Vec<f64> {
        // Each total, and the sum of the sizes of its parts.
        let mut sums = vec![(0.0, 0.0); self.totals.len() + 1];
        for (action, times) in taken.into_iter().filter(|(_, times)| *times > 0.0) {
            for (total, amount) in &self.effects[indices(&self.actions[action].effects)] {
                let (sum, size) = &mut sums[*total as usize];
                (*sum, *size) = (*sum + times * amount, *size + times * amount.abs());
            }
        }
        self.totals.iter().map(|total| sums[*total as usize]).map(|(sum, size)| unless_cancelled(sum, size)).collect()
    }
}
