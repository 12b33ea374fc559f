//! What a clever player would do: exactly where that fits, and otherwise by a search on shared luck.
//!
//! Either way a play is a [`Tree`] for each site, which is written as formulas into a scenario that any engine can run.

mod examples;
mod fit;
mod goal;
mod moves;
mod probe;
mod problem;
mod pump;
mod race;
mod search;
mod solved;
mod thumb;
mod tree;

pub use examples::Examples;
pub use goal::Goal;

pub use problem::Problem;
pub use pump::Pump;
pub use search::{Searched, search};
pub use solved::{Solution, Solved, is_same, ordinary, solve};
pub use thumb::{in_full, tell};
pub use tree::{Feature, Play, Test, Tree};

use crate::engine::Progress;
use crate::engine::play::Effort;
use crate::error::{ErrorKind, Result};
use crate::scenario::Scenario;

/// What was looked for, unless he can gain without end.
pub enum Found<T> {
    Best(T),
    Pump(Pump),
}

/// As [`solve`] with all the effort there is.
pub fn solve_at_any_cost(problem: &Problem, progress: &Progress) -> Result<Found<Solved>> {
    match solve(problem, Effort::FULL, progress) {
        // A purse that grows for ever never comes back to the same situation, so only playing it out shows the loop.
        Err(error) if error.kind() == ErrorKind::TooBigToSolve => {
            Pump::in_a_decision(problem).map(Found::Pump).ok_or(error)
        }
        found => found,
    }
}

impl<T> Found<T> {
    fn unless_a_pump(self) -> Result<T> {
        match self {
            Found::Best(best) => Ok(best),
            Found::Pump(pump) => Err(pump.into_error()),
        }
    }
}

/// One who plays each scenario that he is given at its best.
#[derive(Clone, Debug)]
pub struct Player {
    pub goal: Goal,
    /// Whether he must solve it. Otherwise he does if that is quick, and else searches.
    pub is_exact: bool,
}

impl Player {
    /// A scenario with no choice in it stays as it is, and a money pump is an error.
    pub fn play(&self, scenario: &Scenario, progress: &Progress) -> Result<Scenario> {
        let problem = Problem::new(scenario, &self.goal)?;
        if problem.sites().is_empty() {
            return Ok(scenario.clone());
        }
        // A study solves many, so it spends more only where it has no answer at all.
        let solved = match solve(&problem, Effort::QUICK, progress) {
            Err(error) if error.kind() == ErrorKind::TooBigToSolve && self.is_exact => {
                solve_at_any_cost(&problem, progress)
            }
            solved => solved,
        };
        let play = match solved.and_then(Found::unless_a_pump) {
            Ok(solved) => in_full(&problem, &solved, &tell(&problem, &solved, progress)?, progress)?.0,
            Err(error) if error.kind() == ErrorKind::TooBigToSolve && !self.is_exact => {
                search(&problem, progress)?.unless_a_pump()?.play
            }
            Err(error) => return Err(error),
        };
        Ok(Scenario { play: problem.playing(&play)?.play, ..scenario.clone() })
    }
}

/// As [`Player::play`], where there may be no such player.
pub fn played(player: Option<&Player>, scenario: Scenario, progress: &Progress) -> Result<Scenario> {
    match player {
        Some(player) => player.play(&scenario, progress),
        None => Ok(scenario),
    }
}
