//! A way to make one choice: tests on what he knows, which lead to an answer.

use crate::compile::{ORDINARY, Shown, Site};
use crate::lang::Library;
use crate::program::Op;
use crate::scenario::Choice;
use crate::text::literal;

/// A tree for each site.
pub type Play = Vec<Tree>;

#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    /// He takes the first of these options that is open. One past the site's last stands for ordinary play.
    Leaf(Vec<u16>),
    /// Where the test holds, and where it does not.
    Fork(Test, Box<[Tree; 2]>),
}

/// Something to go by, made of facts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    Fact(usize),
    /// 0 if a fact is this choice, and otherwise 1.
    OtherThan(usize, f64),
    /// One fact over another, which is above 0.
    Ratio(usize, usize),
}

/// Whether a feature is less than a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub feature: Feature,
    pub threshold: f64,
}

impl Feature {
    #[inline]
    pub fn of(self, facts: &[f64]) -> f64 {
        match self {
            Feature::Fact(fact) => facts[fact],
            Feature::OtherThan(fact, choice) => f64::from(facts[fact] != choice),
            Feature::Ratio(top, bottom) => facts[top] / facts[bottom],
        }
    }
}

impl Test {
    /// Just as its formula works it out.
    #[inline]
    pub fn holds(self, facts: &[f64]) -> bool {
        let (value, threshold) = match self.feature {
            Feature::Ratio(top, bottom) => (facts[top], self.threshold * facts[bottom]),
            feature => (feature.of(facts), self.threshold),
        };
        Op::Less.apply(value, threshold, 0.0) != 0.0
    }

    /// The formula that says it holds, or that it does not.
    fn formula(self, holds: bool, site: &Site, library: &Library) -> String {
        let (name, threshold) = (|fact: usize| &site.facts[fact].name, literal(self.threshold));
        let (less, equal, not) = if holds { ("<", "==", "not ") } else { (">=", "!=", "") };
        match self.feature {
            Feature::Fact(fact) if site.facts[fact].shown == Shown::Truth => format!("{not}{}", name(fact)),
            Feature::Fact(fact) => format!("{} {less} {threshold}", name(fact)),
            Feature::OtherThan(fact, choice) => {
                format!("{} {equal} {}", name(fact), Shown::Choice.formula(choice, library))
            }
            Feature::Ratio(top, bottom) => format!("{} {less} {threshold} * {}", name(top), name(bottom)),
        }
    }
}

impl Tree {
    pub fn ordinary(site: &Site) -> Tree {
        Tree::Leaf(vec![site.answers.len() as u16])
    }

    /// Two branches that are the same need no test.
    pub fn fork(test: Test, holds: Tree, fails: Tree) -> Tree {
        if holds == fails { holds } else { Tree::Fork(test, Box::new([holds, fails])) }
    }

    pub fn leaves(&self) -> usize {
        match self {
            Tree::Leaf(_) => 1,
            Tree::Fork(_, branches) => branches.iter().map(Tree::leaves).sum(),
        }
    }

    #[inline]
    pub fn answer(&self, facts: &[f64]) -> &[u16] {
        let mut tree = self;
        loop {
            match tree {
                Tree::Leaf(options) => return options,
                Tree::Fork(test, branches) => tree = &branches[usize::from(!test.holds(facts))],
            }
        }
    }

    /// Each branch, from the whole tree down to its leaves, with the tests that lead to it and whether they hold.
    pub fn branches(&self) -> Vec<(Vec<(Test, bool)>, &Tree)> {
        let (mut found, mut waiting) = (Vec::new(), vec![(Vec::new(), self)]);
        while let Some((path, tree)) = waiting.pop() {
            if let Tree::Fork(test, branches) = tree {
                waiting.extend(
                    [(false, &branches[1]), (true, &branches[0])]
                        .map(|(holds, branch)| ([&path[..], &[(*test, holds)]].concat(), branch)),
                );
            }
            found.push((path, tree));
        }
        found
    }

    /// This tree with another branch at the end of `path`.
    pub fn with(&self, path: &[(Test, bool)], branch: Tree) -> Tree {
        match (self, path) {
            (Tree::Fork(test, old), [(_, true), rest @ ..]) => {
                Tree::fork(*test, old[0].with(rest, branch), old[1].clone())
            }
            (Tree::Fork(test, old), [(_, false), rest @ ..]) => {
                Tree::fork(*test, old[0].clone(), old[1].with(rest, branch))
            }
            _ => branch,
        }
    }

    /// This tree with each leaf changed.
    pub fn map(&self, change: &impl Fn(&[u16]) -> Vec<u16>) -> Tree {
        match self {
            Tree::Leaf(wishes) => Tree::Leaf(change(wishes)),
            Tree::Fork(test, branches) => Tree::fork(*test, branches[0].map(change), branches[1].map(change)),
        }
    }

    /// The branch that is left once the tests that `path` settles are gone from its top.
    fn given(&self, path: &[(Test, bool)]) -> &Tree {
        let Tree::Fork(test, branches) = self else { return self };
        let settles = |(known, holds): &&(Test, bool)| {
            known.feature == test.feature
                && if *holds { known.threshold <= test.threshold } else { known.threshold >= test.threshold }
        };
        path.iter().find(settles).map_or(self, |(_, holds)| branches[usize::from(!holds)].given(path))
    }

    /// This tree, with the changes that `other` makes to `base`.
    pub fn merged(&self, base: &Tree, other: &Tree, path: &[(Test, bool)]) -> Tree {
        let trees = [base, self, other].map(|tree| tree.given(path));
        let [base, own, other] = trees;
        match trees.iter().find_map(|tree| if let Tree::Fork(test, _) = tree { Some(*test) } else { None }) {
            None => if other == base { own } else { other }.clone(),
            Some(test) => {
                let [holds, fails] =
                    [true, false].map(|holds| own.merged(base, other, &[path, &[(test, holds)]].concat()));
                Tree::fork(test, holds, fails)
            }
        }
    }

    /// The tree in the rulebook language.
    pub fn formula(&self, site: &Site, library: &Library) -> String {
        if *self == Tree::ordinary(site) {
            return ORDINARY.into();
        }
        let mut text = String::new();
        self.write(site, library, &mut text);
        text
    }

    /// The smaller branch goes inside the braces, which keeps even a huge tree within the language's limit on nesting.
    fn write(&self, site: &Site, library: &Library, text: &mut String) {
        let mut tree = self;
        while let Tree::Fork(test, branches) = tree {
            let holds = branches[0].leaves() <= branches[1].leaves();
            *text += &format!("if {} {{ ", test.formula(holds, site, library));
            branches[usize::from(!holds)].write(site, library, text);
            tree = &branches[usize::from(holds)];
            *text += match tree {
                Tree::Leaf(_) => " } else { ",
                Tree::Fork(..) => " }\nelse ",
            };
        }
        let Tree::Leaf(options) = tree else { return };
        let names = options
            .iter()
            .map(|option| site.answers.get(usize::from(*option)).map_or(ORDINARY, |answer| &answer.formula));
        let names = names.collect::<Vec<_>>().join(", ");
        *text += &if site.choice == Choice::Menu { format!("[{names}]") } else { names };
        if let Tree::Fork(..) = self {
            *text += " }";
        }
    }
}
