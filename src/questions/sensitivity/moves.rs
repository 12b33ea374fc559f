//! How each kind of setting is nudged.

use crate::compile::Compiled;
use crate::economy::Wired;
use crate::lang::ItemId;
use crate::lang::ast::{AcceptsKind, Expr, ExprKind};
use crate::questions::model::Model;
use crate::scenario::{Adjustable, Lever, Population, Scenario, Setting, written};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Down,
    Up,
    Switched,
}

pub struct Move {
    pub setting: String,
    pub value: String,
    pub direction: Direction,
}

type Values = Vec<(String, Direction)>;

/// One of an economy's scenarios, with its position, and a rule or a state that it reads.
type Reader<'s> = (usize, &'s Scenario, ItemId);

pub trait Movable: Model {
    /// Each value to try, of each setting that it can read.
    fn moves(&self, built: &Self::Built) -> Vec<(Self::Setting, Move)>;
}

fn each_of<S: Clone>(setting: S, name: String, values: Values) -> impl Iterator<Item = (S, Move)> {
    values
        .into_iter()
        .map(move |(value, direction)| (setting.clone(), Move { setting: name.clone(), value, direction }))
}

/// How he plays is no rule of the game, and an inventory is moved entry by entry.
fn movable_items(scenario: &Scenario, compiled: &Compiled) -> Vec<ItemId> {
    let library = &scenario.library;
    let is_movable = |item: &ItemId| {
        !library.name(*item).starts_with('_') && !library.is_decision(*item) && library.entries(*item).is_none()
    };
    compiled.reads.iter().copied().filter(is_movable).collect()
}

impl Movable for Scenario {
    fn moves(&self, built: &Compiled) -> Vec<(Setting, Move)> {
        let of_item =
            |item| each_of(Setting::Item(item), self.shortest_name(&Setting::Item(item)), values_of(self, item));
        movable_items(self, built).into_iter().flat_map(of_item).collect()
    }
}

impl Movable for Population {
    fn moves(&self, built: &Wired) -> Vec<(Lever, Move)> {
        let mut moves = Vec::new();
        for (name, lever) in self.levers() {
            let values = match lever {
                Lever::Start(index) if built.compiled.is_truth[index] => {
                    let others = ["false", "true"].into_iter().filter(|truth| *truth != self.names[index].start.text());
                    others.map(|truth| (truth.into(), Direction::Switched)).collect()
                }
                Lever::Start(index) => {
                    let start = self.names[index].start.text();
                    plain_values(self, &lever, start)
                        .unwrap_or_else(|| both(format!("({start}) * 90%"), format!("({start}) * 110%")))
                }
                Lever::Count(_) => plain_values(self, &lever, "").unwrap_or_default(),
                Lever::Switch(event) => {
                    plain_values(self, &lever, if self.events[event].is_on { "on" } else { "off" }).unwrap_or_default()
                }
                _ => continue,
            };
            moves.extend(each_of(lever, name, values));
        }
        // A rule moves for all who read it, unless they have it at different values.
        let mut readers: Vec<(String, Vec<Reader>)> = Vec::new();
        for (index, (scenario, routine)) in self.scenarios().zip(built.routines()).enumerate() {
            for item in movable_items(scenario, &routine.compiled)
                .into_iter()
                .filter(|item| self.name_at(scenario.library.name(*item)).is_none())
            {
                let name = scenario.library.qualified(item);
                match readers.iter_mut().find(|(known, _)| *known == name) {
                    Some((_, readers)) => readers.push((index, scenario, item)),
                    None => readers.push((name, vec![(index, scenario, item)])),
                }
            }
        }
        for (_, readers) in readers {
            let text = |(_, scenario, item): &Reader| scenario.text_of(&Setting::Item(*item)).map(String::from);
            let agree = readers.iter().all(|reader| text(reader) == text(&readers[0]));
            for together in readers.chunks(if agree { readers.len() } else { 1 }) {
                let (index, scenario, item) = together[0];
                let owner =
                    self.groups.get(index).filter(|_| !agree).map_or(String::new(), |group| format!("{}.", group.name));
                let lever =
                    Lever::Settings(together.iter().map(|(index, _, item)| (*index, Setting::Item(*item))).collect());
                moves.extend(each_of(
                    lever,
                    owner + &scenario.shortest_name(&Setting::Item(item)),
                    values_of(scenario, item),
                ));
            }
        }
        moves
    }
}

fn both(down: String, up: String) -> Values {
    vec![(down, Direction::Down), (up, Direction::Up)]
}

/// The values to try for a choice or a plain number.
fn plain_values<A: Adjustable>(owner: &A, setting: &A::Setting, current: &str) -> Option<Values> {
    if let Some(choices) = owner.choices(setting) {
        return Some(
            choices
                .into_iter()
                .filter(|choice| choice != current)
                .map(|choice| (choice, Direction::Switched))
                .collect(),
        );
    }
    let (value, percent) = owner.number_of(setting)?;
    let step = match value {
        0.0 if percent => 0.1,
        _ if !percent && value.fract() == 0.0 => (value.abs() / 10.0).round().max(1.0),
        _ => value.abs() / 10.0,
    };
    Some(both(written(value - step, percent), written(value + step, percent)))
}

/// The values to try for one rule or state.
fn values_of(scenario: &Scenario, item: ItemId) -> Values {
    let setting = Setting::Item(item);
    let current = scenario.text_of(&setting).unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some(values) = plain_values(scenario, &setting, &current) {
        return values;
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
