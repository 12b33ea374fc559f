//! The account of a best play that was solved.

use rayon::prelude::*;

use super::outcome::{BestPlay, Certainty, Restriction, Thumb, choices, restrictions};
use crate::engine::Progress;
use crate::engine::play::Effort;
use crate::error::Result;
use crate::scenario::Choice;
use crate::stats::Estimate;
use crate::strategy::{Found, Problem, Solution, Solved, in_full, is_same, solve, tell};

/// With more choices than this, each is not solved for alone.
const MOST_ALONE: usize = 8;

/// `usual` is ordinary play with the scenario's own settings, where he has chosen others.
pub fn account(
    problem: Problem,
    solved: Solved,
    usual: Option<Option<Solution>>,
    alone: Vec<(Choice, f64)>,
    progress: &Progress,
) -> Result<BestPlay> {
    let is_ordinary = solved.is_no_better_than_ordinary();
    let told = tell(&problem, &solved, progress)?;
    let best = match (&solved.ordinary, &told.means) {
        (Some(ordinary), _) if is_ordinary => ordinary.summary()?,
        (_, Some(means)) if told.loses_nothing(&solved) => problem.summary(means)?,
        _ => problem.summary(&solved.optimum.means)?,
    };
    let gain = |(choice, value): (Choice, f64)| {
        let usual = solved.ordinary.as_ref()?.value()?;
        Some((choice, change(usual, value)))
    };
    let value = told.means.as_ref().and_then(|means| solved.objective.value(means));
    Ok(BestPlay {
        certainty: match solved.bound {
            Some(bound) if !solved.is_proved => Certainty::Bounded(bound),
            bound => Certainty::Proved(bound),
        },
        ordinary: usual.as_ref().unwrap_or(&solved.ordinary).as_ref().map(Solution::summary).transpose()?,
        next_best: next_best(&problem, &solved, restrictions(&problem, &told.play, &best), progress)?,
        best,
        is_ordinary,
        play: told.play.clone(),
        examples: told.examples.clone(),
        thumb: (!told.loses_nothing(&solved)).then(|| Thumb { sites: told.is_thumb.clone(), value }),
        alone: alone.into_iter().filter_map(gain).collect(),
        settings: Vec::new(),
        problem: problem.clone(),
        saving: Box::new(move || {
            let (play, value) = in_full(&problem, &solved, &told, &Progress::default())?;
            Ok((problem.playing(&play)?, value.filter(|value| !is_same(*value, solved.value()))))
        }),
    })
}

/// The goal's value if he makes one choice well and the others as is ordinary.
pub fn alone(problem: &Problem, progress: &Progress) -> Vec<(Choice, f64)> {
    let mut choices = choices(problem);
    if !(2..=MOST_ALONE).contains(&choices.len()) {
        choices.clear();
    }
    let value = |(choice, _): (Choice, usize)| match solve(
        &problem.only(|other| other.anywhere() == choice).ok()?,
        Effort::QUICK,
        progress,
    ) {
        Ok(Found::Best(alone)) => Some((choice, alone.value())),
        _ => None,
    };
    choices.into_iter().filter_map(value).collect()
}

fn next_best(
    problem: &Problem,
    solved: &Solved,
    restrictions: Vec<Restriction>,
    progress: &Progress,
) -> Result<Vec<(Restriction, Estimate)>> {
    let value = |held: Restriction| {
        let choice = problem.sites()[held.site].choice.anywhere();
        let allowed = |site: usize, option| {
            problem.sites()[site].choice.anywhere() != choice || (option == held.option) != (choice == Choice::Menu)
        };
        Ok(solved.value_if(&allowed, progress)?.map(|value| (held, change(solved.value(), value))))
    };
    restrictions.into_par_iter().filter_map(|held| value(held).transpose()).collect()
}

fn change(from: f64, to: f64) -> Estimate {
    Estimate::exact(if is_same(from, to) { 0.0 } else { to - from })
}
