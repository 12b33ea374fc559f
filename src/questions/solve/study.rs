//! Every run has the same luck, so the metric is a fixed function of the setting, which [`search`] explores.

use std::sync::Mutex;

use super::search::{self, Domain};
use super::trials::{Answer, Trial, Values};
use crate::compile::{Layout, compile};
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Error, Origin, Remedy, Result};
use crate::lang::{Formula, Scale};
use crate::scenario::{Method, Record, Scenario, Setting, bounds, written};
use crate::stats::{Estimate, Summary};
use crate::strategy::{Player, played};
use crate::study::Measure;
use crate::study::checks::check_scenario;
use crate::study::methods::{purpose, solve as solve_exactly};
use crate::study::paired::measure;
use crate::study::stretches::lock;

/// A scout has one career for so many of a full run's, but no fewer than the second figure.
const CAREERS_FOR_EACH_OF_A_SCOUT: u64 = 256;
const FEWEST_SCOUT_CAREERS: u64 = 1024;
/// Scouts go far afield, where a setting can make every career very long.
const MOST_SCOUT_ROUNDS: u64 = 50_000;

pub struct Solved {
    pub scenario: Scenario,
    pub setting: String,
    pub percent: bool,
    pub measure: Measure,
    pub goal: f64,
    /// None if the goal is out of reach.
    pub answers: Vec<Answer>,
    /// The ends of each answer, or else the nearest value; each measured afresh.
    pub checked: Vec<Checked>,
    /// Every value that got a full run, and every one that got a scout, in rising order.
    pub tried: Vec<Trial>,
    pub scouted: Vec<Trial>,
    pub method: Method,
    pub player: Option<Player>,
}

pub struct Checked {
    pub value: f64,
    pub estimate: Estimate,
    /// The steps that are unable there.
    pub inability: Option<String>,
}

/// Runs a scenario at any value of one setting.
struct Experiment<'s> {
    setting: Setting,
    measure: &'s Measure,
    player: Option<&'s Player>,
    progress: &'s Progress,
    /// What went wrong at the smallest value that failed.
    failure: Mutex<Option<(f64, Error)>>,
}

/// `goal` is `METRIC=VALUE`, and `between` is `LOW..HIGH`.
pub fn solve(
    Record { scenario, method }: &Record,
    name: &str,
    goal: &str,
    between: Option<&str>,
    player: impl FnOnce(&Scenario) -> Result<Option<Player>>,
    progress: &Progress,
) -> Result<Solved> {
    check_scenario(scenario)?;
    let setting = scenario.setting(name)?;

    if scenario.choices(&setting).is_some() {
        return Err(Error::new(format!("`{name}` is a choice, and `solve` looks for a number"))
            .remedy(Remedy::Ask { question: "sweep", to: "to try each of its values".into() }));
    }
    let domain = domain(scenario, &setting, name, between, method)?;
    let at_start = scenario.with(&setting, &written(domain.start, false))?;
    let (measure, goal) = read_goal(goal, &compile(&at_start, purpose(method))?.layout)?;
    let player = player(&at_start)?;
    let experiment =
        Experiment { setting, measure: &measure, player: player.as_ref(), progress, failure: Mutex::new(None) };
    let scout_careers =
        (scenario.careers / CAREERS_FOR_EACH_OF_A_SCOUT).max(FEWEST_SCOUT_CAREERS).min(scenario.careers);
    let brief =
        Scenario { careers: scout_careers, max_rounds: scenario.max_rounds.min(MOST_SCOUT_ROUNDS), ..scenario.clone() };
    let solves_quickly = *method == Method::Exact && experiment.solved_quickly(&brief, domain.start).is_some();
    let full = |value| Ok(experiment.run(scenario, method, value)?.and_then(|summary| measure.of(&summary)));
    let scout = |value| match solves_quickly.then(|| experiment.solved_quickly(&brief, value)).flatten() {
        Some(estimate) => Ok(Some(estimate)),
        None => Ok(experiment.run(&brief, &Method::Sample, value)?.and_then(|summary| measure.of(&summary))),
    };
    let found = search::search(&full, &scout, goal, &domain)?;
    let mut values: Vec<f64> = found.answers.iter().flat_map(|answer| <[f64; 2]>::from(answer.ends())).collect();
    values.extend(found.nearest.filter(|_| found.answers.is_empty()));
    let (fresh, mut checked) =
        (Scenario { seed: scenario.seed.wrapping_add(1), ..scenario.clone() }, Vec::<Checked>::new());
    for value in values {
        if checked.iter().all(|known| known.value != value)
            && let Some(summary) = experiment.run(&fresh, method, value)?
            && let Some(estimate) = measure.of(&summary)
        {
            checked.push(Checked { value, estimate, inability: summary.inability() });
        }
    }
    if checked.is_empty() {
        let no_value = || Error::new(format!("`{}` has no value anywhere in the search", measure.name));
        return Err(lock(&experiment.failure).take().map_or_else(no_value, |(_, error)| error));
    }
    Ok(Solved {
        scenario: scenario.clone(),
        setting: name.into(),
        percent: domain.values == Values::Shares,
        measure,
        goal,
        answers: found.answers,
        checked,
        tried: found.runs,
        scouted: found.scouts,
        method: method.clone(),
        player,
    })
}

fn domain(
    scenario: &Scenario,
    setting: &Setting,
    name: &str,
    between: Option<&str>,
    method: &Method,
) -> Result<Domain> {
    let (whole, mut low, mut high) = scenario.accepted_numbers(setting);
    let (start, mut percent) = scenario.number_of(setting).unwrap_or((1.0, false));
    if let Some(between) = between {
        let origin = Origin::Field("between");
        let typed_percent;
        (low, high, typed_percent) = bounds(&origin, name, between)?;
        percent |= typed_percent;
        for end in between.split("..") {
            let mut bounded = scenario.clone();
            bounded.assign(setting, Formula::parse(&origin, name, end)?)?;
            compile(&bounded, purpose(method))?;
        }
    }
    let values = match (whole, percent) {
        (true, _) => Values::Whole,
        (_, true) => Values::Shares,
        _ => Values::Amounts,
    };
    Ok(Domain { values, limits: low..=high, start: start.clamp(low, high) })
}

fn read_goal(text: &str, layout: &Layout) -> Result<(Measure, f64)> {
    let origin = Origin::Field("goal");
    let malformed = || {
        let error = origin.place("", text).error("this is not a metric and a number");
        error.hint("write METRIC=VALUE, as in `wand.gold_per_success=6000`")
    };
    let (name, value) = text.rsplit_once('=').ok_or_else(malformed)?;
    let formula = Formula::parse(&origin, name.trim(), value)?;
    let measure = Measure::named(name.trim_end_matches('='), &[layout])?;
    formula.refuse_slips(measure.is_share().then_some(Scale::Share))?;
    Ok((measure, formula.expr.plain_number().ok_or_else(malformed)?.0))
}

impl Experiment<'_> {
    fn at(&self, scenario: &Scenario, value: f64) -> Result<Scenario> {
        played(self.player, scenario.with(&self.setting, &value.to_string())?, self.progress)
    }

    /// `None` where the scenario fails.
    fn run(&self, scenario: &Scenario, method: &Method, value: f64) -> Result<Option<Summary>> {
        let side = match self.at(scenario, value).and_then(|scenario| compile(&scenario, purpose(method))) {
            Ok(compiled) => {
                measure(scenario, &[&compiled], method, std::slice::from_ref(self.measure), self.progress)?.remove(0)
            }
            Err(error) if error.is_local() => Err(error),
            Err(error) => return Err(error),
        };
        let mut failure = lock(&self.failure);
        if let Err(error) = &side
            && failure.as_ref().is_none_or(|(lowest, _)| value.abs() < *lowest)
        {
            *failure = Some((value.abs(), error.clone()));
        }
        Ok(side.ok().map(|side| side.summary))
    }

    fn solved_quickly(&self, scenario: &Scenario, value: f64) -> Option<Estimate> {
        let scenario = self.at(scenario, value).ok()?;
        let compiled = compile(&scenario, purpose(&Method::Exact)).ok()?;

        let summary = solve_exactly(
            &scenario,
            &compiled,
            Effort::QUICK,
            |key| self.measure.needs_distribution(key),
            self.progress,
        )
        .ok()?;
        self.measure.of(&summary).filter(|_| summary.why_nothing_happened().is_none())
    }
}
