//! Best play, exactly.

use super::{Found, Problem, Pump};
use crate::compile::StepLayout;
use crate::engine::Progress;
use crate::engine::play::{
    Allowed, Budget, Effort, Finding, Graph, Groups, Objective, Optimum, Prepared, Recall, explore,
};
use crate::error::{Error, ErrorKind, Result};
use crate::metric::Kind;
use crate::stats::Summary;

/// Going by clues may take one part in so many of the effort.
const SHARE_FOR_CLUES: u64 = 12;
/// Values that differ by this share are the same.
const SAME: f64 = 1e-10;

pub struct Solved {
    pub graph: Graph,
    pub optimum: Optimum,
    pub objective: Objective,
    pub groups: Groups,
    /// What a player who saw everything would get, if that is more.
    pub bound: Option<f64>,
    /// Whether no play that uses only what he knows does better.
    pub is_proved: bool,
    /// The means of ordinary play, if it ends and is not too large.
    pub ordinary: Option<Solution>,
}

/// The mean of each output of a problem.
pub struct Solution {
    pub problem: Problem,
    pub means: Vec<f64>,
}

impl Solution {
    pub fn summary(&self) -> Result<Summary> {
        self.problem.summary(&self.means)
    }

    pub fn value(&self) -> Option<f64> {
        self.problem.goal.objective(self.problem.layout()).ok()?.value(&self.means)
    }
}

pub fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= SAME * a.abs().min(b.abs())
}

fn graph_of(problem: &Problem, prepared: &Prepared, objective: Objective, budget: &Budget) -> Result<Graph> {
    explore(prepared, problem.scenario.last_day(), objective, budget)
}

pub fn ordinary(problem: &Problem, effort: Effort, progress: &Progress) -> Result<Option<Solution>> {
    let (problem, budget) = (problem.only(|_| false)?, Budget::new(effort, progress));
    let objective = problem.goal.objective(problem.layout())?;
    let graph = graph_of(&problem, &Prepared::new(&problem.lowered, Recall::NoMore), objective, &budget);
    let means = graph.and_then(|graph| Ok(graph.visits_under(|_| 0, &budget)?.map(|visits| graph.means(&visits))));
    match means {
        Err(error) if error.kind() == ErrorKind::TooBigToSolve => Ok(None),
        means => Ok(means?.map(|means| Solution { problem, means })),
    }
}

fn no_play(problem: &Problem) -> Error {
    match problem.metric.key.kind.is_ratio() {
        true => Error::of_kind(
            ErrorKind::Runaway,
            format!(
                "`{}` has no value however he plays: no career that ends has anything to divide by",
                problem.metric.name
            ),
        ),
        false => Error::of_kind(ErrorKind::Runaway, "however he plays, some careers never end")
            .hint("check that an outcome in `until` can happen, or give the career a `deadline`"),
    }
}

pub fn solve(problem: &Problem, effort: Effort, progress: &Progress) -> Result<Found<Solved>> {
    let objective = problem.goal.objective(problem.layout())?;
    if let Some(pump) = Pump::on_the_menu(problem) {
        return Ok(Found::Pump(pump));
    }
    let prepared = Prepared::new(&problem.lowered, Recall::NoMore);
    let graph = graph_of(problem, &prepared, objective, &Budget::new(effort, progress))?;
    let ordinary = ordinary(problem, effort, progress)?;
    let (start, budget) = (ordinary.as_ref().and_then(Solution::value), Budget::for_solving(&graph, effort, progress));
    let groups = Groups::of(&graph);
    let optimum = match graph.optimum(objective, start, &groups, &|_, _| true, &budget)? {
        Finding::Best(optimum) => optimum,
        Finding::Endless(round) => return Ok(Found::Pump(Pump::of(problem, problem.layout(), &round))),
        Finding::NoPlay => return Err(no_play(problem)),
    };
    let (steps, mean) = (&problem.layout().steps, |output: usize| optimum.means[output]);
    let has_tried = |step: &StepLayout| {
        problem.layout().total(&step.key(Kind::Tries)).is_some_and(|tries| mean(tries.output) > 0.0)
    };
    if !steps.iter().any(has_tried)
        && let Some(reason) = problem.summary(&optimum.means)?.why_nothing_happened()
    {
        return Err(Error::of_kind(ErrorKind::Runaway, reason));
    }
    let mut solved = Solved { is_proved: optimum.is_proved, graph, optimum, objective, groups, bound: None, ordinary };
    if !solved.groups.is_empty() {
        solved.weigh_what_is_hidden(problem, prepared.told, effort.share(SHARE_FOR_CLUES), progress)?;
    }
    Ok(Found::Best(solved))
}

impl Solved {
    pub fn value(&self) -> f64 {
        self.objective.value(&self.optimum.means).unwrap_or(f64::NAN)
    }

    pub fn is_no_better_than_ordinary(&self) -> bool {
        self.ordinary.as_ref().and_then(Solution::value).is_some_and(|ordinary| is_same(ordinary, self.value()))
    }

    /// The goal's value if he may take only some options.
    pub fn value_if(&self, allowed: Allowed, progress: &Progress) -> Result<Option<f64>> {
        self.value_with(&self.groups, allowed, &Budget::for_solving(&self.graph, Effort::QUICK, progress))
    }

    fn value_with(&self, groups: &Groups, allowed: Allowed, budget: &Budget) -> Result<Option<f64>> {
        let start = self.ordinary.as_ref().and_then(Solution::value).unwrap_or(self.value());
        match self.graph.best_value(self.objective, Some(start), groups, allowed, budget) {
            Err(error) if error.kind() == ErrorKind::TooBigToSolve => Ok(None),
            value => value,
        }
    }

    /// Where he falls short of one who sees everything, states and ledgers that bear on nothing else may still be clues.
    fn weigh_what_is_hidden(
        &mut self,
        problem: &Problem,
        mut told: Vec<Vec<bool>>,
        effort: Effort,
        progress: &Progress,
    ) -> Result<()> {
        let bound = self
            .value_with(&Groups::default(), &|_, _| true, &Budget::unlimited(progress))?
            .unwrap_or(self.objective.sign * f64::INFINITY);
        for recall in [Recall::States, Recall::Everything] {
            if is_same(self.value(), bound) {
                break;
            }
            let (prepared, budget) = (Prepared::new(&problem.lowered, recall), Budget::new(effort, progress));
            if std::mem::replace(&mut told, prepared.told.clone()) == told {
                continue;
            }
            let with_clues = graph_of(problem, &prepared, self.objective, &budget).and_then(|graph| {
                let groups = Groups::of(&graph);
                Ok((graph.optimum(self.objective, Some(self.value()), &groups, &|_, _| true, &budget)?, groups, graph))
            });
            self.is_proved = false;
            match with_clues {
                Ok((Finding::Best(optimum), groups, graph)) => {
                    let (old, new) = (self.objective.merit(&self.optimum.means), self.objective.merit(&optimum.means));
                    self.is_proved = optimum.is_proved;
                    if new > old && !is_same(new, old) {
                        (self.graph, self.optimum, self.groups) = (graph, optimum, groups);
                    }
                }
                Err(error) if error.kind() != ErrorKind::TooBigToSolve => return Err(error),
                _ => break,
            }
        }
        self.bound = Some(bound).filter(|bound| !is_same(self.value(), *bound));
        self.is_proved |= self.bound.is_none();
        Ok(())
    }
}
