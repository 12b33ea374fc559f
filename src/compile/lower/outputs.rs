//! What a career reports when it ends, and the names by which a scenario's conditions read the same totals.

use std::sync::Arc;

use super::Lowerer;
use super::value::{Type, Value};
use super::variable::Variable;
use crate::compile::layout::UNABLE;
use crate::compile::{Layout, Limits, OutcomeLayout, Purpose, Ratio, Reported, StepLayout};
use crate::error::Result;
use crate::lang::ast::{self, Reference, Role};
use crate::lang::{ItemId, Library};
use crate::metric::{Account, Good, Key, Kind, Metric, Unit};
use crate::program::{Op, Operand};
use crate::scenario::Step;

pub const PROFIT: &str = "profit";
const TRIES: &str = "tries";
const RATE: &str = "_rate";
const PER_SUCCESS: &str = "_per_success";

fn is_private(name: &str) -> bool {
    name.starts_with('_')
}

impl<'s> Lowerer<'s> {
    /// `ring.made`, `ring.tries`, `ring.gold`, `final.level` or `profit`, in a scenario's formula.
    pub fn result_named(&mut self, reference: &Reference) -> Result<Option<Value>> {
        let name = reference.name.as_str();
        let spelled = |spelling: fn(&Step) -> String| {
            self.scenario.plan.iter().position(|step| Some(spelling(step)) == reference.qualifier)
        };
        let step = reference
            .qualifier
            .as_ref()
            .and_then(|_| spelled(|step| step.label.clone()).or_else(|| spelled(Step::name_in_formulas)));
        let var = match (reference.qualifier.as_deref(), step) {
            (None, _) if name == PROFIT && self.find(reference, |_| true)?.is_none() => {
                // One total makes far fewer situations than the two that it comes from.
                if self.purpose == Purpose::Play {
                    return Ok(Some(Value::number(self.code.read(self.profit))));
                }
                let totals = [Library::TAKINGS, Library::MONEY].map(|ledger| self.ledger(ledger).into());
                return Ok(Some(Value::number(self.code.op(Op::Sub, &totals))));
            }
            (Some("final"), _) => {
                let state =
                    self.find(&Reference { qualifier: None, ..reference.clone() }, |kind| kind == ast::Kind::State)?;
                return state
                    .map(|state| match self.library.entries(state) {
                        Some(_) => self.all_entries(state, reference.span),
                        None => self.state(state, reference.span).map(|state| self.read(state)),
                    })
                    .transpose();
            }
            (_, Some(step)) if self.find(reference, |kind| kind != ast::Kind::Activity)?.is_none() => {
                match self.library.built_in_ledger(name) {
                    Some(Library::MONEY) => self.steps[step].money,
                    Some(Library::TIME) => self.steps[step].time,
                    _ if name == TRIES => self.steps[step].tries,
                    _ => {
                        let (position, place) = (self.outcome(step, name), self.place(reference.span));
                        self.steps[step].mentioned.push((name.into(), place));
                        self.steps[step].outcomes[position].count
                    }
                }
            }
            _ => return Ok(None),
        };
        if !self.choices.is_deciding {
            self.choices.counts.push((self.place(reference.span).text().into(), var));
        }
        Ok(Some(Value::number(self.code.read(var))))
    }

    /// Whether `STEP.name` would be the name of another row of the results.
    pub fn is_reserved_outcome(&self, name: &str) -> bool {
        let account = self.library.built_in_ledger(name.strip_suffix(PER_SUCCESS).unwrap_or(name));
        name == TRIES || name.ends_with(RATE) || matches!(account, Some(Library::MONEY | Library::TIME))
    }

    pub fn output(&mut self, value: Operand) -> usize {
        self.code.program.outputs.push(value);
        self.code.program.outputs.len() - 1
    }

    fn report(&mut self, layout: &mut Layout, metric: Metric, value: Operand, unchanged: Option<f64>) -> usize {
        let output = self.output(value);
        layout.totals.push(Reported { metric, output, unchanged });
        output
    }

    fn unit_of(&self, item: ItemId) -> Unit {
        match self.library.unit(item) {
            Some(unit) => Unit::Named(unit.into()),
            None if self.library.has_role(Role::Share, self.library.declared_name(item), None) => Unit::Share,
            None => Unit::Plain,
        }
    }

    pub fn outputs(&mut self) -> Result<Layout> {
        let scenario = self.scenario;
        let mut layout = Layout { terms: self.library.terms(), ..Layout::default() };
        self.code.reachable = true;
        if let Some(formula) = &scenario.value {
            let value = self.formula(formula, None, "value", |this| match this.value(&formula.expr, &[])? {
                Value::One(operand, kind) if kind.is_number() || matches!(kind, Type::Truth) => {
                    this.check_finite(formula.expr.span, operand, || "this is infinite, so it has no mean".into());
                    Ok(operand)
                }
                other => Err(this.mismatch("a number or a truth", &other, formula.expr.span)),
            })?;
            self.report(
                &mut layout,
                Metric { name: "value".into(), key: Key::VALUE, unit: Unit::Plain, good: Good::More },
                value,
                None,
            );
        }
        let mut asked = Vec::new();
        for ask in &scenario.asks {
            asked.push((
                ask.text(),
                self.formula(ask, None, ask.text(), |this| this.reported_as(ask.text(), |this| this.truth(&ask.expr)))?,
            ));
        }
        self.report_ledgers(&mut layout);
        for index in 0..self.steps.len() {
            self.report_step(&mut layout, index);
        }
        self.report_states(&mut layout);
        for (text, holds) in asked {
            let key = Key::of_career(Kind::Ask(text.into()));
            self.report(
                &mut layout,
                Metric { name: text.into(), key, unit: Unit::Share, good: Good::More },
                holds,
                None,
            );
        }
        scenario
            .metrics
            .iter()
            .try_for_each(|metric| self.reported_as(&metric.name, |this| this.report_metric(&mut layout, metric)))?;
        (0..self.steps.len()).try_for_each(|step| self.check_mentions(step))?;
        layout.limits = self.limits();
        Ok(layout)
    }

    /// Asking for a row must not tell him the counts in it, unless it is his goal.
    fn reported_as<T>(&mut self, name: &str, report: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let known = self.choices.counts.len();
        let reported = report(self);
        if self.scenario.goal.as_deref() != Some(name) {
            self.choices.counts.truncate(known);
        }
        reported
    }

    fn limits(&mut self) -> Limits {
        let scenario = self.scenario;
        let rescue = self.library.rescue().filter(|ledger| self.globals.contains_key(ledger)).map(|ledger| {
            let total = self.ledger(ledger).into();
            (
                self.output(total),
                self.library.versions(ledger).map(|version| version.declaration.doc.as_str()).collect(),
            )
        });
        Limits { soft_end: scenario.days.filter(|_| scenario.deadline.is_none()), rescue }
    }

    fn report_ledgers(&mut self, layout: &mut Layout) {
        let mut spent = self.ledger(Library::MONEY).into();
        if self.sums_at_end() && self.steps.len() > 1 && !self.spends_outside_steps {
            spent = self.code.sum(self.steps.iter().map(|step| step.money.into()));
        }
        let library = self.library;
        for item in library
            .items(ast::Kind::Ledger)
            .filter(|item| !is_private(library.name(*item)) && library.entries(*item).is_none())
        {
            let name = library.name(item);
            let key = match item {
                Library::MONEY => Key::MONEY,
                Library::TIME => Key::TIME,
                Library::TAKINGS => Key::TAKINGS,
                Library::IDLE_TIME => Key::IDLE,
                _ => Key::of_career(Kind::Ledger(name.into())),
            };
            let is_always_shown = matches!(key.kind, Kind::Total(_)) && self.scenario.value.is_none();
            let good = if item == Library::TAKINGS || library.has_role(Role::Gain, library.declared_name(item), None) {
                Good::More
            } else {
                Good::Less
            };
            let total = if item == Library::MONEY { spent } else { self.ledger(item).into() };
            let metric = Metric { name: name.into(), key, unit: self.unit_of(item), good };
            self.report(layout, metric, total, if is_always_shown { None } else { Some(0.0) });
        }
        if self.earns {
            let earned = self.ledger(Library::TAKINGS).into();
            let profit = if self.sums_at_end() { self.code.op(Op::Sub, &[earned, spent]) } else { self.profit.into() };
            let metric =
                Metric { name: PROFIT.into(), key: Key::PROFIT, unit: self.unit_of(Library::MONEY), good: Good::More };
            self.report(layout, metric, profit, None);
        }
    }

    fn report_states(&mut self, layout: &mut Layout) {
        let library = self.library;
        for item in self.changed.clone().into_iter().filter(|item| !is_private(library.name(*item))) {
            let Some(Some(Variable::Mutable(var, kind))) = self.globals.get(&item) else { continue };
            if kind.is_number() {
                let (name, start) = (library.shortest_name(item), self.starting_values[&item].constant());
                let good = if library.has_role(Role::Cost, library.declared_name(item), None) {
                    Good::Less
                } else {
                    Good::More
                };
                let metric = Metric {
                    name: format!("final.{name}"),
                    key: Key::of_career(Kind::Final(name)),
                    unit: self.unit_of(item),
                    good,
                };
                self.report(layout, metric, (*var).into(), start);
            }
        }
    }

    /// Refuses an outcome that the scenario names and the step does not have.
    fn check_mentions(&self, index: usize) -> Result<()> {
        let (step, totals) = (&self.scenario.plan[index], &self.steps[index]);
        let declared = totals.outcomes.iter().filter(|outcome| outcome.declared).map(|outcome| outcome.name.as_str());
        let listed: Vec<&str> = declared.chain(self.library.successes(step.activity)).chain([UNABLE]).collect();
        match totals
            .mentioned
            .iter()
            .find(|(name, _)| !listed.contains(&name.as_str()) && !totals.dormant.contains(name))
        {
            Some((name, place)) => {
                Err(place.error(format!("the step `{}` has no outcome `{name}`", step.label)).suggest(name, listed))
            }
            None => Ok(()),
        }
    }

    /// The outcomes that a step can have and their counts: the successes first, and `unable` last.
    fn counted_outcomes(&self, index: usize) -> Vec<(OutcomeLayout, Operand)> {
        let (step, totals) = (&self.scenario.plan[index], &self.steps[index]);
        let successes = self.library.successes(step.activity);
        let mut outcomes = Vec::new();
        for outcome in totals.outcomes.iter().filter(|outcome| outcome.declared) {
            let (is_success, product) =
                (successes.contains(&outcome.name.as_str()), self.library.product(step.activity, &outcome.name));
            outcomes.push((OutcomeLayout { name: outcome.name.clone(), is_success, product }, outcome.count.into()));
        }
        outcomes.sort_by_key(|(outcome, _)| (!outcome.is_success, outcome.name == UNABLE));
        outcomes
    }

    fn report_step(&mut self, layout: &mut Layout, index: usize) {
        let label: Arc<str> = self.scenario.plan[index].label.as_str().into();
        let metric = |what: &str, kind, unit, good| Metric {
            name: format!("{label}.{what}"),
            key: Key { step: Some(Arc::clone(&label)), kind },
            unit,
            good,
        };
        let good = |outcome: &OutcomeLayout| if outcome.is_success { Good::More } else { Good::Less };
        let outcomes = self.counted_outcomes(index);
        let (mut tries, mut successes) = (self.steps[index].tries.into(), self.steps[index].successes.into());
        if self.sums_at_end() {
            tries =
                self.code.sum(outcomes.iter().filter(|(outcome, _)| outcome.name != UNABLE).map(|(_, count)| *count));
            successes =
                self.code.sum(outcomes.iter().filter(|(outcome, _)| outcome.is_success).map(|(_, count)| *count));
        }
        let mut shown = Vec::new();
        for (outcome, count) in outcomes.into_iter().filter(|(outcome, _)| !is_private(&outcome.name)) {
            let counted = metric(&outcome.name, Kind::Outcome(outcome.name.clone()), Unit::Plain, good(&outcome));
            if outcome.name == UNABLE {
                self.report(layout, counted, count, Some(0.0));
            } else {
                shown.push((self.report(layout, counted, count, None), outcome));
            }
        }
        let tries = self.report(layout, metric(TRIES, Kind::Tries, Unit::Plain, Good::Less), tries, None);
        let successes = self.output(successes);
        for (count, outcome) in &shown {
            let rate = metric(
                &format!("{}{RATE}", outcome.name),
                Kind::Rate(outcome.name.clone()),
                Unit::Share,
                good(outcome),
            );
            layout.ratios.push(Ratio { metric: rate, numerator: *count, denominator: tries });
        }
        for (account, item, part) in [
            (Account::Money, Library::MONEY, self.steps[index].money),
            (Account::Time, Library::TIME, self.steps[index].time),
        ] {
            let (name, unit) = (self.library.name(item), self.unit_of(item));
            let part = match self.steps.len() {
                1 => self.output(part.into()),
                _ => {
                    self.report(layout, metric(name, Kind::Part(account), unit.clone(), Good::Less), part.into(), None)
                }
            };
            let each = metric(&format!("{name}{PER_SUCCESS}"), Kind::PerSuccess(account), unit, Good::Less);
            layout.ratios.push(Ratio { metric: each, numerator: part, denominator: successes });
        }
        let reasons = self.steps[index].reasons.clone();
        layout.steps.push(StepLayout {
            outcomes: shown.into_iter().map(|(_, outcome)| outcome).collect(),
            reasons: reasons.into_iter().map(|(reason, count)| (reason, self.output(count.into()))).collect(),
            after_flawed: self.steps[index].after_flawed.map(|count| self.output(count.into())),
            earns: self.steps[index].earns,
            label,
        });
    }
}
