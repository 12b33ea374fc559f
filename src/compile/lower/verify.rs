//! Checks every declaration of a rulebook, also those that no plan reaches.

use super::call::Layer;
use super::plan::{ANY_OUTCOME, Attempt};
use super::value::{List, Type, Value};
use super::{Inlining, Lowerer};
use crate::compile::Purpose;
use crate::error::{Result, Span};
use crate::lang::ast::{Body, Kind, Param};
use crate::lang::{BookId, ItemId, Scope, Version};
use crate::program::Operand;
use crate::scenario::Scenario;

/// Checks the declarations of those of the scenario's rulebooks that `wanted` picks.
pub fn verify(scenario: &Scenario, wanted: impl Fn(BookId) -> bool) -> Result<()> {
    let library = &*scenario.library;
    let items = [Kind::State, Kind::Rule, Kind::Table, Kind::Fn, Kind::Activity]
        .into_iter()
        .flat_map(|kind| library.items(kind));
    let bare = Scenario { plan: Vec::new(), settings: Default::default(), ..scenario.clone() };
    let mut visits = 0;
    for version in items.flat_map(|item| library.versions(item)).filter(|version| wanted(version.book)) {
        let mut lowerer = Lowerer::new(&bare, Purpose::Sample);
        lowerer.visits = visits;
        lowerer.declaration(version)?;
        // Each declaration has the full allowance but for a share of what went before, which bounds the whole.
        visits += (lowerer.visits - visits) / 8;
    }
    Ok(())
}

/// The outcomes that an activity can have, and the rules and states that it can read, whatever its inputs and settings.
pub fn outcomes_of(scenario: &Scenario, activity: ItemId) -> Result<(Vec<String>, Vec<ItemId>)> {
    let bare = Scenario { plan: Vec::new(), ..scenario.clone() };
    let mut lowerer = Lowerer::new(&bare, Purpose::Sample);
    lowerer.declaration(bare.library.latest(activity))?;
    let outcomes = lowerer.steps[0]
        .outcomes
        .iter()
        .map(|outcome| outcome.name.clone())
        .filter(|name| name != ANY_OUTCOME)
        .collect();
    lowerer.reads.extend(lowerer.ruled_out.keys());
    Ok((outcomes, lowerer.reads.into_iter().collect()))
}

/// Whether an activity can be given a list for this input.
pub fn takes_list(scenario: &Scenario, activity: ItemId, input: &str) -> bool {
    let bare = Scenario { plan: Vec::new(), ..scenario.clone() };
    let (mut lowerer, version) = (Lowerer::new(&bare, Purpose::Sample), bare.library.latest(activity));
    lowerer
        .in_activity(version, |this| {
            let place = version.source.place(version.declaration.name.span);
            let value = |(param, _): &(&Param, Version)| match Operand::Var(this.code.var()) {
                operand if param.name.text == input => {
                    Some((Value::List(List::new(vec![operand; 2], Type::Unknown)), place.clone()))
                }
                operand => Some((Value::One(operand, Type::Unknown), place.clone())),
            };
            let given = bare.library.inputs(version)?.iter().map(value).collect();
            this.invoke(Layer { version, setting: None }, 0, given, place.span).map(drop)
        })
        .is_ok()
}

impl<'s> Lowerer<'s> {
    /// Runs `inner` as if a step had called `version`.
    fn in_activity(&mut self, version: Version<'s>, inner: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.new_step(false);
        self.attempt = Some(Attempt { step: 0, successes: Vec::new(), ending: None });
        let (outcome, frame) =
            (self.code.var(), Inlining::new(Scope::Book(version.book), version.source, &version.declaration.usage, 0));
        self.within(frame, |this| this.ending_in(outcome, version.declaration.name.span, inner))
    }

    fn declaration(&mut self, version: Version<'s>) -> Result<()> {
        let (declaration, layer) = (version.declaration, Layer { version, setting: None });
        self.in_activity(version, |this| this.try_out(layer, declaration.name.span))?;
        let outcomes = || self.steps[0].outcomes.iter().map(|outcome| outcome.name.as_str());
        match declaration
            .successes
            .iter()
            .find(|success| !outcomes().any(|name| name == success.text || name == ANY_OUTCOME))
        {
            Some(success) => {
                let message =
                    format!("`{}` is listed as a success, but `{}` never ends so", success.text, declaration.name.text);
                let ends = format!(
                    "it ends as {}; check the spelling here and after each `end`",
                    crate::text::quoted_list(outcomes(), "or")
                );
                Err(version.source.place(success.span).error(message).suggest(&success.text, outcomes()).hint(ends))
            }
            None => Ok(()),
        }
    }

    /// Lowers a declaration with inputs of which nothing is known.
    pub fn try_out(&mut self, layer: Layer<'s>, span: Span) -> Result<()> {
        if let Body::Rows(rows) = &layer.version.declaration.body {
            return self.inline(layer, 0, span, Vec::new(), |this| this.check_table(rows));
        }
        if self.library.entries(layer.version.item).is_some() {
            // Each entry is checked for itself.
            return Ok(());
        }
        let inputs = self.library.inputs(layer.version)?;
        let mut unknown = || {
            Some((
                Value::One(self.code.var().into(), Type::Unknown),
                layer.version.source.place(layer.version.declaration.name.span),
            ))
        };
        let required = inputs.iter().map(|(param, _)| unknown().filter(|_| param.default.is_none())).collect();
        let all = inputs.iter().map(|_| unknown()).collect();
        if inputs.iter().any(|(param, _)| param.default.is_some()) {
            self.unreachable(|this| this.invoke(layer, 0, required, span))?;
        }
        let value = self.invoke(layer, 0, all, span)?;
        if self.library.is_decision(layer.version.item) {
            self.options(layer.version.item, &value)?;
        }
        Ok(())
    }
}
