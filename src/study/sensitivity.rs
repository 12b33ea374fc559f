//! `sensitivity`: which rules and states matter, found by nudging each in turn.

use rayon::prelude::*;

use super::Measure;
use super::paired::{Measured, measure};
use super::run::{check_scenario, purpose};
use crate::compile::{Compiled, compile};
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::lang::ItemId;
use crate::lang::ast::{AcceptsKind, Expr, ExprKind};
use crate::scenario::{Method, Scenario, Setting, written};
use crate::stats::Estimate;

/// Variants that share one run of the base. More would crowd the cache.
const VARIANTS_AT_ONCE: usize = 24;

pub struct Sensitivity {
    pub scenario: Scenario,
    pub measure: Measure,
    pub base: Estimate,
    pub careers: Option<u64>,
    /// The largest effect first.
    pub effects: Vec<Effect>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Down,
    Up,
    Switched,
}

pub struct Effect {
    pub setting: String,
    pub value: String,
    pub direction: Direction,
    /// The measure, and its difference from the base.
    pub result: Result<(Estimate, Estimate)>,
    /// The steps that the move leaves unable, where the base has none or others.
    pub inability: Option<String>,
}

pub fn sensitivity(scenario: &Scenario, wanted: Measure, method: &Method, progress: &Progress) -> Result<Sensitivity> {
    check_scenario(scenario)?;
    let base = compile(scenario, purpose(method))?;
    wanted.check(std::iter::once(&base.layout))?;
    let moves = base
        .reads
        .iter()
        .filter(|item| !scenario.library.name(**item).starts_with('_'))
        .flat_map(|item| moves(scenario, *item).into_iter().map(|(value, direction)| (*item, value, direction)));
    // A move that leaves what the rule accepts is no move.
    let build = |(item, value, direction): (ItemId, String, Direction)| {
        let compiled = compile(&scenario.with(&Setting::Item(item), &value).ok()?, purpose(method)).ok()?;
        Some(((scenario.shortest_name(&Setting::Item(item)), value, direction), compiled))
    };
    let (moves, programs): (Vec<_>, Vec<Compiled>) =
        moves.collect::<Vec<_>>().into_par_iter().filter_map(build).unzip();
    let no_value = || Error::new(format!("`{}` has no value, since the step never succeeds", wanted.name));
    let (mut found, mut results) = (None, Vec::new());
    while found.is_none() || results.len() < programs.len() {
        let mut changing = 0;
        let some = programs[results.len()..].iter().take_while(|compiled| {
            changing += usize::from(!compiled.is_same_as(&base));
            changing <= VARIANTS_AT_ONCE
        });
        let mut sides = measure(
            scenario,
            &std::iter::once(&base).chain(some).collect::<Vec<_>>(),
            method,
            Some(std::slice::from_ref(&wanted)),
            progress,
        )?;
        let unchanged = sides.remove(0)?;
        found = Some((wanted.of(&unchanged.summary).ok_or_else(no_value)?, unchanged.summary.careers));
        let result =
            |side: Measured| wanted.of(&side.summary).zip(side.difference(&unchanged, &wanted)).ok_or_else(no_value);
        let usual = unchanged.summary.inability();
        for side in sides {
            let inability = side.as_ref().ok().and_then(|side| side.summary.inability());
            results.push((inability.filter(|inability| Some(inability) != usual.as_ref()), side.and_then(result)));
        }
    }
    let effect =
        |((setting, value, direction), (inability, result))| Effect { setting, value, direction, result, inability };
    let mut effects: Vec<Effect> = moves.into_iter().zip(results).map(effect).collect();
    let size = |effect: &Effect| effect.result.as_ref().map_or(-1.0, |(_, difference)| difference.mean.abs());
    effects.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let (base, careers) = found.ok_or_else(no_value)?;
    Ok(Sensitivity { scenario: scenario.clone(), measure: wanted, base, careers, effects })
}

/// The values to try for one rule or state.
fn moves(scenario: &Scenario, item: ItemId) -> Vec<(String, Direction)> {
    let setting = Setting::Item(item);
    let current = scenario.text_of(&setting).unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some(choices) = scenario.choices(&setting) {
        return choices
            .into_iter()
            .filter(|choice| *choice != current)
            .map(|choice| (choice, Direction::Switched))
            .collect();
    }
    let both = |down: String, up: String| vec![(down, Direction::Down), (up, Direction::Up)];
    if let Some((value, percent)) = scenario.number_of(&setting) {
        let step = match value {
            0.0 if percent => 0.1,
            _ if !percent && value.fract() == 0.0 => (value.abs() / 10.0).round().max(1.0),
            _ => value.abs() / 10.0,
        };
        return both(written(value - step, percent), written(value + step, percent));
    }
    let declaration = scenario.library.latest(item).declaration;
    let formula = scenario.expr_of(&setting);
    // In a setting its own name means the rulebook's value, with the same luck.
    let old = match &declaration.params[..] {
        _ if scenario.formula_of(&setting).is_some() || formula.is_some_and(is_arithmetic) => format!("({current})"),
        [] => declaration.name.text.clone(),
        params => format!(
            "{}({})",
            declaration.name.text,
            params.iter().map(|param| param.name.text.as_str()).collect::<Vec<_>>().join(", ")
        ),
    };
    match scenario.accepts(&setting).map(|(accepts, _)| &accepts.kind) {
        _ if current == "unlimited" => Vec::new(),
        _ if formula.is_some_and(is_arithmetic) => both(format!("{old} * 90%"), format!("{old} * 110%")),
        Some(AcceptsKind::Numbers { high: 1.0, .. }) => {
            both(format!("max(0, {old} - 10%)"), format!("min(1, {old} + 10%)"))
        }
        _ => both(format!("{old} - 1"), format!("{old} + 1")),
    }
}

/// A number that is written as a sum or a fraction.
fn is_arithmetic(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Chain(first, rest) => is_arithmetic(first) && rest.iter().all(|(_, part)| is_arithmetic(part)),
        _ => expr.plain_number().is_some(),
    }
}
