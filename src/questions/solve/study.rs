//! Every run has the same luck, so the metric is a fixed function of the setting, which [`search`] explores.

use std::sync::Mutex;

use super::search::{self, Domain};
use super::trials::{Answer, Trial, Values};
use crate::compile::Layout;
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Error, Origin, Remedy, Result};
use crate::lang::{Formula, Scale};
use crate::questions::model::Model;
use crate::report::About;
use crate::scenario::{Method, bounds, written};
use crate::stats::{Estimate, Summary};
use crate::strategy::Player;
use crate::study::Measure;
use crate::study::stretches::lock;

pub struct Solved {
    pub about: About,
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
struct Experiment<'s, M: Model> {
    setting: M::Setting,
    name: &'s str,
    measure: &'s Measure,
    player: Option<&'s Player>,
    progress: &'s Progress,
    /// What went wrong at the smallest value that failed.
    failure: Mutex<Option<(f64, Error)>>,
}

/// `goal` is `METRIC=VALUE`, and `between` is `LOW..HIGH`.
pub fn solve<M: Model>(
    scenario: &M,
    method: &Method,
    name: &str,
    goal: &str,
    between: Option<&str>,
    player: impl FnOnce(&M) -> Result<Option<Player>>,
    progress: &Progress,
) -> Result<Solved> {
    scenario.check()?;
    let setting = scenario.setting(name)?;

    if scenario.choices(&setting).is_some() {
        return Err(Error::new(format!("`{name}` is a choice, and `solve` looks for a number"))
            .remedy(Remedy::Ask { question: "sweep", to: "to try each of its values".into() }));
    }
    let domain = domain(scenario, &setting, name, between, method)?;
    let at_start = scenario.with(&setting, name, &written(domain.start, false))?;
    let (measure, goal) = read_goal(goal, M::layout(&at_start.build(method)?))?;
    let player = player(&at_start)?;
    let experiment =
        Experiment { setting, name, measure: &measure, player: player.as_ref(), progress, failure: Mutex::new(None) };
    let brief = scenario.scout();
    let solves_quickly = *method == Method::Exact && experiment.solved_quickly(&brief, domain.start).is_some();
    let full = |value| Ok(experiment.run(scenario, method, value)?.and_then(|summary| measure.of(&summary)));
    let scout = |value| match solves_quickly.then(|| experiment.solved_quickly(&brief, value)).flatten() {
        Some(estimate) => Ok(Some(estimate)),
        None => Ok(experiment.run(&brief, &Method::Sample, value)?.and_then(|summary| measure.of(&summary))),
    };
    let found = search::search(&full, &scout, goal, &domain)?;
    let mut values: Vec<f64> = found.answers.iter().flat_map(|answer| <[f64; 2]>::from(answer.ends())).collect();
    values.extend(found.nearest.filter(|_| found.answers.is_empty()));
    let (fresh, mut checked) = (scenario.with_next_seed(), Vec::<Checked>::new());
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
        about: scenario.about(method),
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

fn domain<M: Model>(
    scenario: &M,
    setting: &M::Setting,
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
            bounded.build(method)?;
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

impl<M: Model> Experiment<'_, M> {
    fn at(&self, scenario: &M, value: f64) -> Result<M> {
        scenario.with(&self.setting, self.name, &value.to_string())?.played(self.player, self.progress)
    }

    /// `None` where the scenario fails.
    fn run(&self, scenario: &M, method: &Method, value: f64) -> Result<Option<Summary>> {
        let side = match self.at(scenario, value).and_then(|scenario| scenario.build(method)) {
            Ok(built) => {
                scenario.measure(&[&built], method, std::slice::from_ref(self.measure), self.progress)?.remove(0)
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

    fn solved_quickly(&self, scenario: &M, value: f64) -> Option<Estimate> {
        let scenario = self.at(scenario, value).ok()?;
        let (built, is_wanted) = (scenario.build(&Method::Exact).ok()?, |key: &_| self.measure.needs_distribution(key));
        let summary = scenario.summary(&built, &Method::Exact, Effort::QUICK, is_wanted, self.progress).ok()?;
        self.measure.of(&summary).filter(|_| summary.why_nothing_happened().is_none())
    }
}
