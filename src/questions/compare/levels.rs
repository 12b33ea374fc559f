//! What a house rule is worth in character levels: the change in level that gives the same cost per success.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::compile::{Compiled, StepLayout, compile};
use crate::engine::Progress;
use crate::metric::{Account, Kind};
use crate::scenario::{Adjustable, Method, Scenario, Setting};
use crate::stats::Summary;
use crate::study::methods::purpose;
use crate::study::paired::measure;

/// A level moves costs by far more than the error of this share of the careers.
const SHARE_OF_CAREERS: u64 = 64;
/// Each step should succeed this often in all, which takes fewer careers if they are long.
const FEWEST_SUCCESSES: f64 = 4096.0;
const FEWEST_CAREERS: u64 = 512;
const FURTHEST: i32 = 32;

pub struct Levels<'s> {
    scenario: Scenario,
    pub setting: Setting,
    pub level: f64,
    method: &'s Method,
    progress: &'s Progress,
    /// Each step's cost per success, by the change in level.
    costs: BTreeMap<i32, BTreeMap<String, f64>>,
}

impl<'s> Levels<'s> {
    /// `None` unless the plan reads a level that is a plain number. `base` is the scenario's own result.
    pub fn of(
        scenario: &Scenario,
        compiled: &Compiled,
        base: Option<&Summary>,
        method: &'s Method,
        progress: &'s Progress,
    ) -> Option<Self> {
        let setting = Setting::Item(scenario.library.levels().find(|item| compiled.reads.contains(item))?);
        let successes = base.into_iter().flat_map(|base| base.steps.iter().map(|step| base.successes(step)));
        let rarest = successes.filter(|successes| *successes > 0.0).reduce(f64::min).unwrap_or(1.0);
        let fewest = FEWEST_CAREERS.max((FEWEST_SUCCESSES / rarest.max(1.0)) as u64);
        let careers = (scenario.careers / SHARE_OF_CAREERS).max(fewest).min(scenario.careers);
        Some(Levels {
            level: scenario.number_of(&setting)?.0,
            scenario: Scenario { careers, ..scenario.clone() },
            setting,
            method,
            progress,
            costs: BTreeMap::new(),
        })
    }

    /// Each step's cost per success with this change in level.
    fn run(&self, change: i32) -> Option<BTreeMap<String, f64>> {
        let scenario = self
            .scenario
            .with(&self.setting, self.scenario.bare_name(&self.setting), &(self.level + f64::from(change)).to_string())
            .ok()?;
        let compiled = compile(&scenario, purpose(self.method)).ok()?;
        let side = measure(&scenario, &[&compiled], self.method, &[], self.progress).ok()?.pop()?.ok()?;
        let cost = |step: &StepLayout| {
            Some((step.label.to_string(), side.summary.estimate(&step.key(Kind::PerSuccess(Account::Money)))?.mean))
        };
        Some(side.summary.steps.iter().filter_map(cost).collect())
    }

    /// Runs those that are not known yet, side by side, since each may be too short for more than one thread.
    fn learn(&mut self, changes: &[i32]) {
        let unknown = changes.par_iter().filter(|change| !self.costs.contains_key(change));
        let found: Vec<_> = unknown.map(|change| (*change, self.run(*change).unwrap_or_default())).collect();
        self.costs.extend(found);
    }

    fn cost(&mut self, step: &str, change: i32) -> Option<f64> {
        self.learn(&[change]);
        self.costs[&change].get(step).copied()
    }

    /// The change in level at which a success of `step` costs `ratio` times what it does now.
    pub fn worth(&mut self, step: &str, ratio: f64) -> Option<f64> {
        let direction = if ratio < 1.0 { 1 } else { -1 };
        self.learn(&[0, direction]);
        let goal = ratio * self.cost(step, 0)?;
        // Doubles until a level is past the goal or impossible, then halves the gap.
        let (mut short, mut past) = (0, None);
        while past.is_none_or(|past| past - short > 1) {
            let next = past.map_or((2 * short).max(1), |past| (short + past) / 2);
            match self.cost(step, direction * next) {
                Some(cost) if (cost - goal) * f64::from(direction) > 0.0 && next < FURTHEST => short = next,
                _ => past = Some(next),
            }
        }
        let (before, after) = (self.cost(step, direction * short)?, self.cost(step, direction * past?)?);
        let part = (before - goal) / (before - after);
        (0.0..=1.0).contains(&part).then(|| f64::from(direction) * (f64::from(short) + part))
    }
}
