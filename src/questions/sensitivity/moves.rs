//! How each kind of setting is nudged.

use crate::lang::ItemId;
use crate::lang::ast::{AcceptsKind, Expr, ExprKind};
use crate::scenario::{Scenario, Setting, written};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Down,
    Up,
    Switched,
}

/// The values to try for one rule or state.
pub fn moves(scenario: &Scenario, item: ItemId) -> Vec<(String, Direction)> {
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
