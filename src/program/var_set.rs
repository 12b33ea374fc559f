//! A set of variables that shares its memory with the sets that it was made from.
//!
//! Liveness keeps a set for every label. Neighbours differ in a few members out of what may be thousands, so as trees of
//! bits with shared branches they take room in proportion to the program rather than to its square.

use std::rc::Rc;

use super::Var;

const FAN_OUT: usize = 8;
const LEAF_BITS: usize = 64 * FAN_OUT;

#[derive(Clone, Debug, Default)]
pub struct VarSet {
    root: Node,
    /// How many branches lie above each leaf.
    height: u32,
}

#[derive(Clone, Debug, Default)]
enum Node {
    #[default]
    Empty,
    Leaf(Rc<[u64; FAN_OUT]>),
    Branch(Rc<[Node; FAN_OUT]>),
}

/// How many variables a node of this height covers.
fn span(height: u32) -> usize {
    LEAF_BITS << (FAN_OUT.ilog2() * height)
}

impl VarSet {
    pub fn contains(&self, var: Var) -> bool {
        let (var, mut node, mut height) = (var as usize, &self.root, self.height);
        while let Node::Branch(children) = node {
            height -= 1;
            node = &children[var / span(height) % FAN_OUT];
        }
        var < span(self.height) && matches!(node, Node::Leaf(words) if words[var / 64 % FAN_OUT] >> (var % 64) & 1 == 1)
    }

    pub fn insert(&mut self, var: Var) {
        if !self.contains(var) {
            while var as usize >= span(self.height) {
                self.grow();
            }
            self.root.flip(var as usize, self.height);
        }
    }

    /// True if it was a member.
    pub fn remove(&mut self, var: Var) -> bool {
        let was_member = self.contains(var);
        if was_member {
            self.root.flip(var as usize, self.height);
        }
        was_member
    }

    /// Adds the members of `other`. True if any was new.
    pub fn absorb(&mut self, other: &VarSet) -> bool {
        let mut other = other.clone();
        while self.height != other.height {
            if self.height < other.height { self.grow() } else { other.grow() }
        }
        self.root.absorb(&other.root)
    }

    /// Those of its members that are also in `other`, in rising order.
    pub fn shared_with(&self, other: &VarSet) -> Vec<Var> {
        let mut members = Vec::new();
        self.root.visit(0, self.height, &mut |var| {
            if other.contains(var) {
                members.push(var);
            }
        });
        members
    }

    fn grow(&mut self) {
        let mut children: [Node; FAN_OUT] = Default::default();
        children[0] = std::mem::take(&mut self.root);
        (self.root, self.height) = (Node::Branch(Rc::new(children)), self.height + 1);
    }
}

impl FromIterator<Var> for VarSet {
    fn from_iter<I: IntoIterator<Item = Var>>(vars: I) -> Self {
        let mut set = VarSet::default();
        vars.into_iter().for_each(|var| set.insert(var));
        set
    }
}

impl Node {
    fn flip(&mut self, var: usize, height: u32) {
        match self {
            Node::Empty => {
                *self = if height == 0 { Node::Leaf(Rc::default()) } else { Node::Branch(Rc::default()) };
                self.flip(var, height);
            }
            Node::Leaf(words) => Rc::make_mut(words)[var / 64 % FAN_OUT] ^= 1 << (var % 64),
            Node::Branch(children) => Rc::make_mut(children)[var / span(height - 1) % FAN_OUT].flip(var, height - 1),
        }
    }

    fn includes(&self, other: &Node) -> bool {
        match (self, other) {
            (_, Node::Empty) => true,
            (Node::Leaf(own), Node::Leaf(theirs)) => own.iter().zip(&**theirs).all(|(own, theirs)| theirs & !own == 0),
            (Node::Branch(own), Node::Branch(theirs)) => {
                Rc::ptr_eq(own, theirs) || own.iter().zip(&**theirs).all(|(own, theirs)| own.includes(theirs))
            }
            (_, Node::Leaf(theirs)) => **theirs == [0; FAN_OUT],
            (_, Node::Branch(theirs)) => theirs.iter().all(|child| Node::Empty.includes(child)),
        }
    }

    fn absorb(&mut self, other: &Node) -> bool {
        if self.includes(other) {
            return false;
        }
        let is_within_other = other.includes(self);
        match (&mut *self, other) {
            (Node::Leaf(own), Node::Leaf(theirs)) if !is_within_other => {
                Rc::make_mut(own).iter_mut().zip(&**theirs).for_each(|(own, theirs)| *own |= theirs);
            }
            (Node::Branch(own), Node::Branch(theirs)) if !is_within_other => {
                for (own, theirs) in Rc::make_mut(own).iter_mut().zip(&**theirs) {
                    own.absorb(theirs);
                }
            }
            _ => *self = other.clone(),
        }
        true
    }

    fn visit(&self, first: usize, height: u32, member: &mut impl FnMut(Var)) {
        match self {
            Node::Empty => {}
            Node::Leaf(words) => {
                for (start, mut word) in (first..).step_by(64).zip(**words) {
                    while word != 0 {
                        member(start as Var + word.trailing_zeros());
                        word &= word - 1;
                    }
                }
            }
            Node::Branch(children) => {
                for (index, child) in children.iter().enumerate() {
                    child.visit(first + index * span(height - 1), height - 1, member);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    fn vars() -> impl Strategy<Value = BTreeSet<Var>> {
        prop::collection::btree_set(prop_oneof![0..40_u32, 500..530_u32, 0..300_000_u32], 0..30)
    }

    proptest! {
        #![proptest_config(crate::testing::config(200))]

        #[test]
        fn it_behaves_as_a_plain_set_and_leaves_its_copies_alone(first in vars(), removed in vars(), second in vars()) {
            let everything: VarSet = first.iter().chain(&removed).chain(&second).copied().collect();
            let original: VarSet = first.iter().copied().collect();
            let mut set = original.clone();
            for var in &removed {
                prop_assert_eq!(set.remove(*var), first.contains(var));
            }
            let rest = &first - &removed;
            prop_assert_eq!(set.absorb(&second.iter().copied().collect()), !second.is_subset(&rest));
            prop_assert_eq!(set.shared_with(&everything), Vec::from_iter(&rest | &second));
            prop_assert_eq!(everything.shared_with(&original), Vec::from_iter(first));
        }
    }
}
