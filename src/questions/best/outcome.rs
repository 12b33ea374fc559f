//! What `best` finds, by either method.

use crate::error::Result;
use crate::metric::Kind;
use crate::scenario::{Choice, Scenario};
use crate::stats::{Estimate, Summary};
use crate::strategy::{Examples, Play, Problem, Pump, Tree};

pub enum Outcome {
    Best(Box<BestPlay>),
    /// With the settings that make it possible, in words, and the results of ordinary play if that ends.
    Pump {
        pump: Pump,
        settings: String,
        ordinary: Option<Box<Summary>>,
    },
}

/// How sure it is that nothing is better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Certainty {
    /// With what one who saw everything would get, if that is more.
    Proved(Option<f64>),
    Bounded(f64),
    Searched,
    /// Searched, because it was too large to solve.
    FellBack,
}

/// Makes the scenario that plays that way, and tells the goal's value there if that falls short. It can take a while.
pub type Saving = Box<dyn Fn() -> Result<(Scenario, Option<f64>)> + Send + Sync>;

pub struct BestPlay {
    /// With the settings that he chose.
    pub problem: Problem,
    pub certainty: Certainty,
    /// `None` if ordinary play has no results, as when it never ends.
    pub ordinary: Option<Summary>,
    pub best: Summary,
    /// Whether ordinary play does as well.
    pub is_ordinary: bool,
    /// The play as it is told, with the occasions of each site.
    pub play: Play,
    pub examples: Vec<Examples>,
    pub thumb: Option<Thumb>,
    /// How far the goal moves if he makes one choice well and the others as is ordinary.
    pub alone: Vec<(Choice, Estimate)>,
    /// How far the goal moves if he is held to something else.
    pub next_best: Vec<(Restriction, Estimate)>,
    /// The settings in words, and the goal's value with each, the best first.
    pub settings: Vec<(String, Estimate)>,
    pub saving: Saving,
}

/// Where the true play is too large to tell.
pub struct Thumb {
    /// For each site, whether its tree is only a rule of thumb.
    pub sites: Vec<bool>,
    /// The goal's value for one who follows it, if his careers end.
    pub value: Option<f64>,
}

/// One option that he must always take or, on the menu, never.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Restriction {
    /// The first site of the choice, which stands for all of them.
    pub site: usize,
    pub option: u16,
}

/// At most so many restrictions are tried.
const MOST_RESTRICTIONS: usize = 10;

/// Each choice once, whatever its steps, with its first site.
pub fn choices(problem: &Problem) -> Vec<(Choice, usize)> {
    let mut choices: Vec<(Choice, usize)> = Vec::new();
    for (index, site) in problem.sites().iter().enumerate() {
        if choices.iter().all(|(choice, _)| *choice != site.choice.anywhere()) {
            choices.push((site.choice.anywhere(), index));
        }
    }
    choices
}

/// What is worth holding him to: doing without a step that he uses, or making a decision one way that he does not.
pub fn restrictions(problem: &Problem, play: &Play, best: &Summary) -> Vec<Restriction> {
    let mut all = Vec::new();
    for (choice, index) in choices(problem) {
        let (site, count) = (&problem.sites()[index], problem.sites()[index].answers.len() as u16);
        let is_his = |option: &u16| {
            let mut trees = problem.sites().iter().zip(play).filter(|(site, _)| site.choice.anywhere() == choice);
            trees.all(|(site, tree)| {
                *tree == Tree::Leaf(vec![*option]) || *tree == Tree::ordinary(site) && site.ordinary == Some(*option)
            })
        };
        let is_used = |option: &u16| {
            let step = best.steps.iter().find(|step| *step.label == site.answers[usize::from(*option)].words);
            step.is_some_and(|step| best.mean(&step.key(Kind::Tries)) > 0.0)
        };
        let mut options: Vec<u16> = match (choice, &play[index]) {
            (Choice::Menu, _) => (0..count - 1).filter(is_used).collect(),
            (_, Tree::Leaf(his)) if count > 4 => vec![0, his[0].saturating_sub(1), his[0] + 1, count - 1],
            _ if count > 4 => vec![0, count - 1],
            _ => (0..count).collect(),
        };
        options.dedup();
        options.retain(|option| *option < count && (choice == Choice::Menu || !is_his(option)));
        all.extend(options.into_iter().map(|option| Restriction { site: index, option }));
    }
    all.truncate(MOST_RESTRICTIONS);
    all
}
