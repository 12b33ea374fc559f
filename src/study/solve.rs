//! `solve`: the value of a setting at which a metric meets a goal.
//!
//! Every try has the same luck, so the metric is a fixed function of the setting and an ordinary root search works.

use super::Measure;
use super::paired::measure;
use super::run::{check_rulebooks, purpose};
use crate::compile::compile;
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::lang::{Formula, Origin};
use crate::scenario::{Method, Scenario, Setting, bounds, written};
use crate::stats::Estimate;

const MOST_TRIES: usize = 90;
/// A search without bounds looks this many doublings away.
const DOUBLINGS: i32 = 14;

pub struct Solved {
    pub scenario: Scenario,
    pub setting: String,
    pub percent: bool,
    pub measure: Measure,
    pub goal: f64,
    pub is_reached: bool,
    /// The value found, or its two neighbours, or the nearest; each measured afresh.
    pub answers: Vec<(f64, Estimate)>,
    /// Every value that the search tried, in rising order.
    pub tried: Vec<(f64, Option<Estimate>)>,
    pub method: Method,
}

struct Search<'s> {
    scenario: &'s Scenario,
    setting: Setting,
    measure: &'s Measure,
    goal: f64,
    whole: bool,
    method: &'s Method,
    progress: &'s Progress,
    tried: Vec<(f64, Option<Estimate>)>,
    failure: Option<Error>,
}

/// `goal` is `METRIC=VALUE`, and `between` is `LOW..HIGH`.
pub fn solve(
    scenario: &Scenario,
    name: &str,
    goal: &str,
    between: Option<&str>,
    method: &Method,
    progress: &Progress,
) -> Result<Solved> {
    check_rulebooks(scenario)?;
    let setting = scenario.setting(name)?;
    let (measure, goal) = read_goal(goal)?;
    if scenario.choices(&setting).is_some() {
        return Err(Error::new(format!("`{name}` is a choice, and `solve` looks for a number"))
            .hint(format!("try `downtime sweep` with `--over {name}`")));
    }
    let (whole, mut low, mut high) = scenario.accepted_numbers(&setting);
    let (start, mut percent) = scenario.number_of(&setting).unwrap_or((1.0, false));
    if let Some(between) = between {
        let origin = Origin::flag("--between");
        (low, high, percent) =
            bounds(&origin, name, between).map(|(low, high, typed)| (low, high, typed || percent))?;
        for end in between.split("..") {
            let mut bounded = scenario.clone();
            bounded.assign(&setting, Formula::parse(&origin, name, end)?)?;
            compile(&bounded, purpose(method))?;
        }
    }
    let start = start.clamp(low, high);
    measure
        .check(std::iter::once(&compile(&scenario.with(&setting, &written(start, false))?, purpose(method))?.layout))?;
    let mut search = Search {
        scenario,
        setting,
        measure: &measure,
        goal,
        whole,
        method,
        progress,
        tried: Vec::new(),
        failure: None,
    };
    search.explore(start, low, high, if percent { 0.1 } else { 1.0 })?;
    let (values, is_reached) = search.close_in()?;
    let fresh = Scenario { seed: scenario.seed.wrapping_add(1), ..scenario.clone() };
    let mut answers = Vec::new();
    for value in values {
        answers.extend(search.run(&fresh, value)?.map(|estimate| (value, estimate)));
    }
    if answers.is_empty() {
        return Err(search
            .failure
            .unwrap_or_else(|| Error::new(format!("`{}` has no value anywhere in the search", measure.name))));
    }
    let tried = search.tried;
    Ok(Solved {
        scenario: scenario.clone(),
        setting: name.into(),
        percent,
        measure,
        goal,
        is_reached,
        answers,
        tried,
        method: method.clone(),
    })
}

fn read_goal(text: &str) -> Result<(Measure, f64)> {
    let malformed = || {
        Error::new(format!("`--goal {text}` is not a metric and a number"))
            .hint("write METRIC=VALUE, as in `wand.gold_per_success=6000`")
    };
    let (name, value) = text.rsplit_once('=').ok_or_else(malformed)?;
    let (measure, formula) =
        (Measure::new(name.trim_end_matches('=')), Formula::parse(&Origin::flag("--goal"), name.trim(), value)?);
    formula.refuse_slips(measure.is_share().then_some((0.0, true)))?;
    Ok((measure, formula.expr.plain_number().ok_or_else(malformed)?.0))
}

impl Search<'_> {
    /// `None` where the scenario fails or never succeeds.
    fn run(&mut self, scenario: &Scenario, value: f64) -> Result<Option<Estimate>> {
        let side = match scenario
            .with(&self.setting, &value.to_string())
            .and_then(|scenario| compile(&scenario, purpose(self.method)))
        {
            Ok(compiled) => {
                measure(scenario, &[&compiled], self.method, Some(std::slice::from_ref(self.measure)), self.progress)?
                    .remove(0)
            }
            Err(error) => Err(error),
        };
        Ok(side
            .inspect_err(|error| _ = self.failure.get_or_insert_with(|| error.clone()))
            .ok()
            .and_then(|side| self.measure.of(&side.summary)))
    }

    /// Tries a value unless it has been tried. True if it was new.
    fn try_value(&mut self, value: f64) -> Result<bool> {
        let value = if self.whole { value.round() } else { format!("{value:.9e}").parse().unwrap_or(value) } + 0.0;
        let Err(position) = self.tried.binary_search_by(|(other, _)| other.total_cmp(&value)) else { return Ok(false) };
        let result = self.run(self.scenario, value)?;
        self.tried.insert(position, (value, result));
        Ok(true)
    }

    /// Two neighbouring tries on either side of the goal, each with its miss.
    fn bracket(&self) -> Option<[(f64, f64); 2]> {
        let miss = |(value, result): &(f64, Option<Estimate>)| Some((*value, (*result)?.mean - self.goal));
        self.tried
            .array_windows()
            .filter_map(|[low, high]| Some([miss(low)?, miss(high)?]))
            .find(|[low, high]| low.1 * high.1 < 0.0)
    }

    fn nearest(&self) -> Option<(f64, Estimate)> {
        let results = self.tried.iter().filter_map(|(value, result)| Some((*value, (*result)?)));
        results.min_by(|a, b| (a.1.mean - self.goal).abs().total_cmp(&(b.1.mean - self.goal).abs()))
    }

    fn hit(&self) -> Option<f64> {
        let allowed = |estimate: Estimate| {
            if self.whole { 0.0 } else { 0.05 * estimate.margin() }.max(1e-8 * self.goal.abs()).max(1e-12)
        };
        self.nearest()
            .filter(|(_, estimate)| (estimate.mean - self.goal).abs() <= allowed(*estimate))
            .map(|(value, _)| value)
    }

    /// Looks ever further from `start` for the goal's two sides, and then along the edges of what is possible.
    fn explore(&mut self, start: f64, low: f64, high: f64, least_step: f64) -> Result<()> {
        let step = if (high - low).is_finite() { (high - low) / 8.0 } else { (start.abs() / 2.0).max(least_step) };
        let further = (0..=DOUBLINGS)
            .flat_map(|doubling| [1.0, -1.0].map(|side| (start + side * step * 2_f64.powi(doubling)).clamp(low, high)));
        for value in std::iter::once(start).chain(further) {
            if self.bracket().is_some() || self.hit().is_some() {
                return Ok(());
            }
            self.try_value(value)?;
        }
        for _ in 0..8 {
            let edges = self
                .tried
                .array_windows()
                .filter(|[low, high]| low.1.is_some() != high.1.is_some())
                .map(|[low, high]| (low.0 + high.0) / 2.0);
            for middle in edges.filter(|_| self.bracket().is_none()).collect::<Vec<_>>() {
                self.try_value(middle)?;
            }
        }
        Ok(())
    }

    /// Narrows the bracket, by a straight line and by halving in turn. Returns the values to report, and whether they reach the goal.
    fn close_in(&mut self) -> Result<(Vec<f64>, bool)> {
        for round in 0..MOST_TRIES {
            let (None, Some([(low, low_miss), (high, high_miss)])) = (self.hit(), self.bracket()) else { break };
            let straight = low + (high - low) * low_miss / (low_miss - high_miss);
            // A metric that jumps at a whole number, as with a bonus to a roll, is answered with the neighbours.
            if high - low < 1e-4 && (high.round() - high).abs() < 1e-4 && !self.whole {
                self.try_value(high.round())?;
                let is_past = self.tried.iter().any(|(value, result)| {
                    *value == high.round() && result.is_some_and(|result| (result.mean - self.goal) * high_miss >= 0.0)
                });
                let below = high.round() - f64::from(is_past);
                return Ok((vec![below, below + 1.0], true));
            }
            if !(round % 2 == 0 && self.try_value(straight)? || self.try_value((low + high) / 2.0)?) {
                break;
            }
        }
        Ok(match (self.hit(), self.bracket()) {
            (Some(value), _) => (vec![value], true),
            (None, Some(bracket)) => (bracket.map(|(value, _)| value).into(), true),
            (None, None) => (self.nearest().map(|(value, _)| value).into_iter().collect(), false),
        })
    }
}
