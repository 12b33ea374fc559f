//! Money pumps: loops that gain without end.

use rayon::prelude::*;

use super::moves::constants;
use super::{Problem, Tree};
use crate::compile::{Layout, Purpose, lower};
use crate::engine::single::{Single, Witness};
use crate::error::{Error, ErrorKind, Result};
use crate::metric::{Account, Key, Kind};
use crate::program::Operand;
use crate::program::luck::Luck;
use crate::scenario::{Choice, Scenario};
use crate::text::quoted_list;

/// A play that runs away is watched in so many careers, for few rounds and then for many.
const CAREERS: u64 = 8;
const BRIEFLY: u64 = 4_000;
const AT_LENGTH: u64 = 250_000;
const MOST_PLAYS: usize = 48;

#[derive(Clone, Debug)]
pub struct Pump {
    /// The labels of the steps in the loop.
    pub steps: Vec<String>,
    /// Whether days go by in it.
    pub takes_time: bool,
    goal: String,
}

/// Keeps the registers of a career that may fail.
struct Registers {
    last_set: usize,
    values: Vec<f64>,
}

impl Witness for Registers {
    fn set(&mut self, to: usize, _: &[usize; 3]) {
        self.last_set = to;
    }

    fn overrule(&mut self, _: usize, value: &mut f64) {
        self.values[self.last_set] = *value;
        // What is rolled is no total.
        self.last_set = 0;
    }
}

impl Pump {
    /// `round` is what going round adds to each output.
    pub fn of(problem: &Problem, layout: &Layout, round: &[f64]) -> Self {
        let grows = |key| layout.total(&key).is_some_and(|total| round[total.output] != 0.0);
        let of_steps = |kind: Kind| -> Vec<String> {
            layout
                .steps
                .iter()
                .filter(|step| grows(step.key(kind.clone())))
                .map(|step| step.label.to_string())
                .collect()
        };
        // A loop inside one activity finishes no try.
        let earning = || {
            layout
                .steps
                .iter()
                .filter(|step| step.earns || layout.steps.len() == 1)
                .map(|step| step.label.to_string())
                .collect()
        };
        let found = [Kind::Tries, Kind::Part(Account::Money), Kind::Part(Account::Time)]
            .map(of_steps)
            .into_iter()
            .find(|steps| !steps.is_empty());
        Pump { steps: found.unwrap_or_else(earning), takes_time: grows(Key::TIME), goal: problem.metric.name.clone() }
    }

    /// The pump in a play whose careers run away, if the goal gets steadily better as they do.
    pub fn in_play(problem: &Problem, played: &Scenario) -> Result<Option<Self>> {
        // The optimiser would take out a loop that has no way out, with all its gains.
        let mut compiled = lower(played, Purpose::Solve)?;
        let Ok(objective) = problem.goal.objective(&compiled.layout) else { return Ok(None) };
        let mut after = |career: u64, rounds: u64| {
            compiled.program.max_rounds = rounds;
            let single = Single::new(&compiled.program, Luck::new(played.seed));
            let mut registers = Registers { last_set: 0, values: vec![0.0; single.registers()] };
            single.career(career, &mut registers).err().filter(|error| error.kind() == ErrorKind::Runaway)?;
            let value = |output: &Operand| output.var().map_or(0.0, |var| registers.values[var as usize]);
            Some(compiled.program.outputs.iter().map(value).collect::<Vec<f64>>())
        };
        // What the last half of so many rounds adds, if that is about as much of a gain as the quarter before it, twice over.
        let mut steady_gain = |career: u64, rounds: u64| {
            let [quarter, half, whole] =
                [after(career, rounds / 4)?, after(career, rounds / 2)?, after(career, rounds)?];
            let gain = |from: &[f64], to: &[f64]| objective.sign * (to[objective.gain] - from[objective.gain]);
            let is_free = objective.per.is_none_or(|per| whole[per] == quarter[per]);
            let is_steady =
                gain(&quarter, &half) > 0.0 && (1.5..2.7).contains(&(gain(&half, &whole) / gain(&quarter, &half)));
            (is_free && is_steady)
                .then(|| whole.iter().zip(&half).map(|(whole, half)| whole - half).collect::<Vec<f64>>())
        };
        let career = (1..=CAREERS).find(|career| steady_gain(*career, BRIEFLY).is_some());
        let round =
            career.and_then(|career| steady_gain(career, problem.scenario.max_rounds.clamp(BRIEFLY, AT_LENGTH)));
        Ok(round.map(|round| Pump::of(problem, &compiled.layout, &round)))
    }

    /// The pump that keeping to two steps of the menu runs into. What he piles up on the way, as gold or goods, would
    /// keep the exact engine from ever seeing the same situation twice.
    pub fn on_the_menu(problem: &Problem) -> Option<Self> {
        let menu = problem.sites().iter().position(|site| site.choice == Choice::Menu)?;
        let steps = problem.sites()[menu].answers.len() as u16 - 1;
        let pairs = (0..steps).flat_map(|first| {
            (0..steps).filter(move |second| *second != first || steps == 1).map(move |second| vec![first, second])
        });
        Self::in_any(problem, pairs.map(|wishes| (menu, Tree::Leaf(wishes))))
    }

    /// The pump that making one choice always the same way runs into.
    pub fn in_a_decision(problem: &Problem) -> Option<Self> {
        let sites = problem.sites().iter().enumerate();
        Self::in_any(
            problem,
            sites.flat_map(|(index, site)| constants(site).into_iter().map(move |tree| (index, tree))),
        )
    }

    /// Each play is the ordinary one, but for one site.
    fn in_any(problem: &Problem, plays: impl Iterator<Item = (usize, Tree)>) -> Option<Self> {
        plays.take(MOST_PLAYS).collect::<Vec<_>>().into_par_iter().find_map_first(|(site, tree)| {
            let mut play = problem.ordinary_play();
            play[site] = tree;
            Self::in_play(problem, &problem.playing(&play).ok()?).ok()?
        })
    }

    /// "going round `buy` and `sell`".
    pub fn way(&self) -> String {
        match &self.steps[..] {
            [] => "keeping on".into(),
            [only] => format!("keeping on at `{only}`"),
            steps => format!("going round {}", quoted_list(steps, "and")),
        }
    }

    pub fn into_error(self) -> Error {
        Error::pump(format!("a money pump: `{}` gets better without end, by {}", self.goal, self.way()))
    }
}
