//! Sorts a graph so that each node comes after those that it leads to, as far as its cycles allow.

use std::ops::Range;

#[derive(Default)]
pub struct Components {
    /// Within a cycle, the nodes are in the order in which a depth-first search has done with them.
    pub order: Vec<u32>,
    /// The stretches of `order` within which every node leads to every other, and to itself.
    pub cycles: Vec<Range<usize>>,
}

/// A stretch of the order.
pub enum Stretch<'c> {
    Straight(&'c [u32]),
    Cycle(&'c [u32]),
}

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

impl Components {
    /// Of the nodes that `roots` lead to, by Pearce's form of Tarjan's algorithm.
    pub fn of<'g>(nodes: usize, roots: impl IntoIterator<Item = u32>, successors: impl Fn(u32) -> &'g [u32]) -> Self {
        let (mut found, mut lowest) = (Components::default(), vec![UNSEEN; nodes]);
        // The path has each node with its number and the successors that are still to be seen.
        let (mut path, mut waiting, mut seen) = (Vec::<(u32, u32, &[u32])>::new(), Vec::<u32>::new(), 0);
        for root in roots {
            let mut next = Some(root).filter(|root| lowest[*root as usize] == UNSEEN);
            loop {
                if let Some(node) = next.take() {
                    seen += 1;
                    lowest[node as usize] = seen;
                    path.push((node, seen, successors(node)));
                }
                let Some((node, number, rest)) = path.last_mut() else { break };
                let mut low = lowest[*node as usize];
                while let [first, others @ ..] = *rest {
                    if lowest[*first as usize] == UNSEEN {
                        next = Some(*first);
                        break;
                    }
                    (low, *rest) = (low.min(lowest[*first as usize]), others);
                }
                lowest[*node as usize] = low;
                if next.is_some() {
                    continue;
                }
                let (node, number) = (*node, *number);
                path.pop();
                waiting.push(node);
                if low == number {
                    let size = waiting.iter().rev().take_while(|member| lowest[**member as usize] >= number).count();
                    if size > 1 || successors(node).contains(&node) {
                        found.cycles.push(found.order.len()..found.order.len() + size);
                    }
                    found.order.extend(
                        waiting.drain(waiting.len() - size..).inspect(|member| lowest[*member as usize] = DONE),
                    );
                }
            }
        }
        found
    }

    pub fn stretches(&self) -> Vec<Stretch<'_>> {
        let (mut stretches, mut done) = (Vec::new(), 0);
        for cycle in &self.cycles {
            stretches.extend([
                Stretch::Straight(&self.order[done..cycle.start]),
                Stretch::Cycle(&self.order[cycle.clone()]),
            ]);
            done = cycle.end;
        }
        stretches.push(Stretch::Straight(&self.order[done..]));
        stretches
    }
}
