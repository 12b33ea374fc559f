//! Finds the best play for each combination of the settings that are left to him, and takes the best of those.

use rayon::prelude::*;

use super::outcome::{Certainty, Outcome};
use super::{exact, sampled};
use crate::engine::Progress;
use crate::engine::play::Effort;
use crate::error::{Error, ErrorKind, Remedy, Result};

use crate::scenario::{Adjustable, Combination, Over, Scenario};
use crate::stats::Estimate;
use crate::strategy::{Found, Goal, Problem, Pump, Solved, ordinary, search, solve, solve_at_any_cost};

const MOST_CELLS: usize = 10_000;
/// Where it is sampled, so many combinations are searched: those that do best in ordinary play.
const FINALISTS: usize = 3;
/// The careers behind that first ranking, in all and at least for each.
const SCREENING: (u64, u64) = (2_000_000, 2_048);

/// How best play is to be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approach {
    /// Exactly if that is quick, and otherwise by sampling.
    Either,
    Exact,
    Sample,
}

pub struct Study {
    pub base: Scenario,
    pub goal: Goal,
    pub overs: Vec<Over>,
    pub cells: Vec<Combination>,
    pub approach: Approach,
}

/// Cells by their number, each with the goal's value.
type Ranking = Vec<(usize, Estimate)>;

/// Reads `NAME[=VALUES]`.
pub fn chosen(base: &Scenario, text: &str) -> Result<Over> {
    let name = text.split('=').next().unwrap_or_default().trim();
    if base.is_decision(&base.setting(name)?) {
        let error = Error::new(format!("`{name}` is a decision, which he makes afresh each time in any case"));
        return Err(error.remedy(Remedy::Omit { field: "choose", to: "to see how".into() }));
    }
    Over::parse_for("choose", base, text)
}

pub fn cells(base: &Scenario, overs: &[Over]) -> Result<Vec<Combination>> {
    if overs.iter().map(|over| over.values.len() as f64).product::<f64>() > MOST_CELLS as f64 {
        return Err(Error::new(
            "there are too many options: the settings that he chooses combine in more than 10,000 ways",
        )
        .hint("take larger steps"));
    }
    Over::combinations(base, overs)
}

impl Study {
    fn problem(&self, cell: usize) -> Result<Problem> {
        Problem::new(&self.base.at(&self.overs, &self.cells[cell])?, &self.goal)
    }

    fn name_of(&self, cell: usize) -> String {
        Over::describe(&self.overs, &self.cells[cell])
    }

    /// Cells that fail are left out, unless all do.
    fn ranked(&self, values: impl IntoIterator<Item = (usize, Result<Estimate>)>) -> Result<Ranking> {
        let (mut ranking, mut first_error) = (Vec::new(), None);
        for (cell, value) in values {
            match value {
                Ok(value) => ranking.push((cell, value)),
                Err(error) if error.is_local() => drop(first_error.get_or_insert(error)),
                Err(error) => return Err(error),
            }
        }
        let sign = -self.goal.sign();
        ranking.sort_by(|a, b| (sign * a.1.mean).total_cmp(&(sign * b.1.mean)));
        first_error.filter(|_| ranking.is_empty()).map_or(Ok(ranking), Err)
    }

    pub fn run(&self, progress: &Progress) -> Result<Outcome> {
        if self.approach == Approach::Sample {
            return self.by_sampling(Certainty::Searched, progress);
        }
        match self.exactly(progress) {
            Err(error) if error.kind() != ErrorKind::TooBigToSolve => Err(error),
            Err(_) if self.approach == Approach::Either => self.by_sampling(Certainty::FellBack, progress),
            Err(error) => Err(error.remedy(Remedy::Omit { field: "exact", to: "to search by sampling".into() })),
            solved => solved,
        }
    }

    fn solve(&self, problem: &Problem, progress: &Progress) -> Result<Found<Solved>> {
        if self.approach == Approach::Exact {
            solve_at_any_cost(problem, progress)
        } else {
            solve(problem, Effort::QUICK, progress)
        }
    }

    fn exactly(&self, progress: &Progress) -> Result<Outcome> {
        let mut ranking = vec![(0, Estimate::exact(0.0))];
        if self.cells.len() > 1 {
            progress.expect(self.cells.len() as u64);
            // A pump goes to the top, and is found again below.
            let value = |cell: usize| -> Result<Estimate> {
                Ok(Estimate::exact(match self.solve(&self.problem(cell)?, progress)? {
                    Found::Best(solved) => solved.value(),
                    Found::Pump(_) => self.goal.sign() * f64::INFINITY,
                }))
            };
            let values =
                (0..self.cells.len()).into_par_iter().map(|cell| match value(cell).inspect(|_| progress.advance(1)) {
                    Err(error) if !error.is_local() => Err(error),
                    value => Ok((cell, value)),
                });
            ranking = self.ranked(values.collect::<Result<Vec<_>>>()?)?;
        }
        let problem = self.problem(ranking[0].0)?;
        let effort = if self.approach == Approach::Exact { Effort::FULL } else { Effort::QUICK };
        // Without the settings that he chooses, the plan may lack an input.
        let usual =
            || Problem::new(&self.base, &self.goal).and_then(|usual| ordinary(&usual, effort, progress)).ok().flatten();
        let aside = Progress::default();
        let whole = || {
            let found = self.solve(&problem, progress);
            if !matches!(found, Ok(Found::Best(_))) {
                aside.cancel();
            }
            found
        };
        let (found, alone) = rayon::join(whole, || exact::alone(&problem, &aside));
        let mut best = match found? {
            Found::Best(solved) if self.overs.is_empty() => exact::account(problem, solved, None, alone, progress)?,
            Found::Best(solved) => exact::account(problem, solved, Some(usual()), alone, progress)?,
            Found::Pump(pump) => {
                let ordinary = usual().map(|solution| solution.summary().map(Box::new)).transpose()?;
                return Ok(Outcome::Pump { pump, settings: self.name_of(ranking[0].0), ordinary });
            }
        };
        best.settings = self.named(ranking);
        Ok(Outcome::Best(Box::new(best)))
    }

    fn named(&self, ranking: Ranking) -> Vec<(String, Estimate)> {
        ranking
            .into_iter()
            .filter(|_| !self.overs.is_empty())
            .map(|(cell, value)| (self.name_of(cell), value))
            .collect()
    }

    fn sampled_pump(&self, pump: Pump, cell: usize, progress: &Progress) -> Outcome {
        let usual = Problem::new(&self.base, &self.goal).and_then(|usual| sampled::summary(&usual.scenario, progress));
        Outcome::Pump { pump, settings: self.name_of(cell), ordinary: usual.ok().map(Box::new) }
    }

    fn by_sampling(&self, certainty: Certainty, progress: &Progress) -> Result<Outcome> {
        let mut screened = vec![(0, Estimate::exact(0.0))];
        let careers = (SCREENING.0 / self.cells.len() as u64).max(SCREENING.1).min(self.base.careers);
        if self.cells.len() > 1 {
            let value = |cell: usize| {
                self.problem(cell).and_then(|problem| sampled::trial(&problem, &problem.scenario, careers, progress))
            };
            screened = self
                .ranked((0..self.cells.len()).into_par_iter().map(|cell| (cell, value(cell))).collect::<Vec<_>>())
                .or_else(|error| {
                    // Where ordinary play never ends, another may.
                    if error.is_local() {
                        Ok((0..self.cells.len())
                            .map(|cell| (cell, Estimate::exact(f64::NAN)))
                            .take(FINALISTS)
                            .collect())
                    } else {
                        Err(error)
                    }
                })?;
        }
        let (mut finalists, mut values) = (Vec::new(), Vec::new());
        for (cell, _) in screened.iter().take(FINALISTS) {
            let problem = self.problem(*cell)?;
            let searched = match search(&problem, progress)? {
                Found::Best(searched) => searched,
                Found::Pump(pump) => return Ok(self.sampled_pump(pump, *cell, progress)),
            };
            let played = problem.playing(&searched.play)?;
            values.push((
                *cell,
                if self.cells.len() > 1 {
                    sampled::trial(&problem, &played, self.base.careers, progress)
                } else {
                    Ok(Estimate::exact(0.0))
                },
            ));
            finalists.push((*cell, problem, searched));
        }
        let mut ranking = self.ranked(values)?;
        let (_, problem, searched) =
            finalists.swap_remove(finalists.iter().position(|(cell, ..)| *cell == ranking[0].0).unwrap_or(0));
        // With no choice to make, the first ranking is as good as the last.
        if problem.sites().is_empty() {
            ranking.extend(screened.into_iter().skip(FINALISTS));
        }
        let usual = Problem::new(&self.base, &self.goal).ok();
        let mut best = sampled::account(problem, searched, usual, certainty, progress)?;
        best.settings = self.named(ranking);
        Ok(Outcome::Best(Box::new(best)))
    }
}
