//! A choice that the player meets in a plan: what he can pick there, and what he knows.

use super::Shown;
use crate::scenario::Choice;

/// In a formula that makes a choice, what ordinary play would pick.
pub const ORDINARY: &str = "ordinary";
/// The last option of every menu.
pub const RETIRE: &str = "retire";

#[derive(Clone, Debug)]
pub struct Site {
    pub choice: Choice,
    pub answers: Vec<Answer>,
    pub facts: Vec<Fact>,
    /// The option of ordinary play, if that is always the same.
    pub ordinary: Option<u16>,
}

/// One option.
#[derive(Clone, Debug)]
pub struct Answer {
    /// As a formula gives it.
    pub formula: String,
    pub words: String,
}

/// One value that he can go by.
#[derive(Clone, Debug)]
pub struct Fact {
    /// As a formula reads it.
    pub name: String,
    pub shown: Shown,
    pub knowledge: Knowledge,
}

/// How he comes to know a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knowledge {
    /// An argument of the decision, or the number of his try.
    Given,
    /// A state that is not private.
    State,
    /// A ledger that is not private.
    Ledger,
    /// A count that the plan itself goes by, which is part of where he is in it.
    Position,
}
