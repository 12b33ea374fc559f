//! The account of a best play that was searched for, measured on luck that the search has not seen.

use super::outcome::{BestPlay, Certainty, Restriction, choices, restrictions};
use crate::compile::{Purpose, Site, compile};
use crate::engine::Progress;
use crate::error::{Error, Result};

use crate::scenario::{Choice, Method, Scenario};
use crate::stats::{Estimate, Summary};
use crate::strategy::{Play, Problem, Searched, Tree};
use crate::study::Measure;
use crate::study::paired::{Side, measure};

/// Plays that are only told of get one career for so many, but no fewer than the second figure.
const SIDELINES: (u64, u64) = (16, 16_384);

/// Runs them on the careers of the first, with the goal's differences from it.
fn sides(problem: &Problem, scenarios: &[Scenario], progress: &Progress) -> Result<Vec<Side>> {
    let programs = scenarios.iter().map(|scenario| compile(scenario, Purpose::Sample)).collect::<Result<Vec<_>>>()?;
    measure(&scenarios[0], &Vec::from_iter(&programs), &Method::Sample, &[Measure::mean_of(&problem.metric)], progress)
}

pub fn summary(scenario: &Scenario, progress: &Progress) -> Result<Summary> {
    Ok(measure(scenario, &[&compile(scenario, Purpose::Sample)?], &Method::Sample, &[], progress)?.remove(0)?.summary)
}

/// The goal's value, for choosing by; so not on the seed that measures what is chosen.
pub fn trial(problem: &Problem, played: &Scenario, careers: u64, progress: &Progress) -> Result<Estimate> {
    let summary = summary(&Scenario { careers, seed: played.seed.wrapping_add(1), ..played.clone() }, progress)?;
    summary
        .estimate_or_zero(&problem.metric.key)
        .ok_or_else(|| Error::new(format!("`{}` has nothing to divide by", problem.metric.name)))
}

/// `usual` is the problem with the scenario's own settings, if it has all that it needs.
pub fn account(
    mut problem: Problem,
    Searched { mut play, examples }: Searched,
    usual: Option<Problem>,
    certainty: Certainty,
    progress: &Progress,
) -> Result<BestPlay> {
    let scenarios: Vec<Scenario> =
        [problem.playing(&play)?].into_iter().chain(usual.as_ref().map(|usual| usual.scenario.clone())).collect();
    let mut measured = sides(&problem, &scenarios, progress)?.into_iter().map(|side| side.map(|side| side.summary));
    let (mut best, ordinary) =
        (measured.next().expect("there is a side for each scenario")?, measured.next().and_then(Result::ok));
    let merit = |summary: &Summary| Some(summary.estimate_or_zero(&problem.metric.key)?.mean * problem.goal.sign());
    // What the search took for a gain was luck.
    if let Some((ordinary, usual)) = ordinary.as_ref().filter(|ordinary| merit(ordinary) > merit(&best)).zip(usual) {
        (best, play, problem) = (ordinary.clone(), usual.ordinary_play(), usual);
    }
    let is_ordinary = problem.sites().iter().zip(&play).all(|(site, tree)| *tree == Tree::ordinary(site));
    let careers = problem.scenario.careers;
    let mut brief = problem.clone();
    brief.scenario.careers = (careers / SIDELINES.0).max(SIDELINES.1).min(careers);
    let played = problem.playing(&play)?;
    Ok(BestPlay {
        alone: if is_ordinary { Vec::new() } else { alone(&brief, &play, progress)? },
        next_best: next_best(&brief, &play, &best, progress)?,
        problem,
        certainty,
        ordinary,
        best,
        is_ordinary,
        play,
        examples,
        thumb: None,
        settings: Vec::new(),
        saving: Box::new(move || Ok((played.clone(), None))),
    })
}

/// How far the goal is in each of the other scenarios from the first.
fn differences<T>(
    problem: &Problem,
    first: Scenario,
    others: Vec<(T, Scenario)>,
    progress: &Progress,
) -> Result<Vec<(T, Estimate)>> {
    let (names, others): (Vec<T>, Vec<Scenario>) = others.into_iter().unzip();
    let mut sides = sides(problem, &[vec![first], others].concat(), progress)?;
    let Ok(first) = sides.remove(0) else { return Ok(Vec::new()) };
    let difference =
        |(name, side): (T, Side)| Some((name, side.ok()?.difference_of_means(&first, &problem.metric.key)?));
    Ok(names.into_iter().zip(sides).filter_map(difference).collect())
}

fn changed(problem: &Problem, play: &Play, change: impl Fn(Choice, &Tree) -> Option<Tree>) -> Result<Scenario> {
    let tree =
        |(site, tree): (&Site, &Tree)| change(site.choice.anywhere(), tree).unwrap_or_else(|| Tree::ordinary(site));
    problem.playing(&problem.sites().iter().zip(play).map(tree).collect())
}

fn alone(problem: &Problem, play: &Play, progress: &Progress) -> Result<Vec<(Choice, Estimate)>> {
    let choices = choices(problem);
    if choices.len() < 2 {
        return Ok(Vec::new());
    }
    let only = |(choice, _): (Choice, usize)| {
        Ok((choice, changed(problem, play, |own, tree| (own == choice).then(|| tree.clone()))?))
    };
    differences(problem, problem.scenario.clone(), choices.into_iter().map(only).collect::<Result<_>>()?, progress)
}

fn next_best(
    problem: &Problem,
    play: &Play,
    best: &Summary,
    progress: &Progress,
) -> Result<Vec<(Restriction, Estimate)>> {
    let restricted = |held: Restriction| {
        let site = &problem.sites()[held.site];
        let is_held = |choice: Choice| choice == site.choice.anywhere() && choice != Choice::Menu;
        let mut scenario = changed(problem, play, |choice, tree| {
            Some(if is_held(choice) { Tree::Leaf(vec![held.option]) } else { tree.clone() })
        })?;
        let struck_off = scenario
            .plan
            .iter_mut()
            .filter(|step| site.choice == Choice::Menu && step.label == site.answers[usize::from(held.option)].words);
        struck_off.for_each(|step| step.times = Some(0));
        Ok((held, scenario))
    };
    let others = restrictions(problem, play, best).into_iter().map(restricted).collect::<Result<_>>()?;

    let differences = differences(problem, problem.playing(play)?, others, progress)?.into_iter();
    Ok(differences.filter(|(_, difference)| difference.mean != 0.0).collect())
}
