//! What a career reports when it ends, and the names by which a scenario's conditions read the same totals.

use super::Lowerer;
use super::plan::UNABLE;
use super::value::{Type, Value};
use super::variable::Variable;
use crate::compile::{Layout, Metric, MetricKind, Ratio, RatioKind, StepLayout};
use crate::error::Result;
use crate::lang::Library;
use crate::lang::ast::{Kind, Reference};
use crate::program::{Op, Operand};

impl<'s> Lowerer<'s> {
    /// `ring.made`, `ring.tries`, `ring.gold`, `final.level` or `profit`, in a scenario's formula.
    pub fn result_named(&mut self, reference: &Reference) -> Result<Option<Value>> {
        let name = reference.name.as_str();
        let step = self.scenario.plan.iter().position(|step| Some(&step.label) == reference.qualifier.as_ref());
        let var = match (reference.qualifier.as_deref(), step) {
            (None, _) if name == "profit" && self.find(reference, |_| true)?.is_none() => {
                let totals = [Library::EARNED, Library::GOLD].map(|ledger| self.ledger(ledger).into());
                return Ok(Some(Value::number(self.code.op(Op::Sub, &totals))));
            }
            (Some("final"), _) => {
                let state =
                    self.find(&Reference { qualifier: None, ..reference.clone() }, |kind| kind == Kind::State)?;
                return state.map(|state| self.state(state, reference.span).map(|state| self.read(state))).transpose();
            }
            (_, Some(step)) if self.find(reference, |kind| kind != Kind::Activity)?.is_none() => match name {
                "tries" => self.steps[step].tries,
                "gold" => self.steps[step].gold,
                "days" => self.steps[step].days,
                _ => {
                    let (position, place) = (self.outcome(step, name), self.place(reference.span));
                    self.steps[step].mentioned.push((name.into(), place));
                    self.steps[step].outcomes[position].count
                }
            },
            _ => return Ok(None),
        };
        Ok(Some(Value::number(self.code.read(var))))
    }

    fn output(&mut self, value: Operand) -> usize {
        self.code.program.outputs.push(value);
        self.code.program.outputs.len() - 1
    }

    fn report(
        &mut self,
        layout: &mut Layout,
        name: String,
        kind: MetricKind,
        value: Operand,
        unchanged: Option<f64>,
    ) -> usize {
        let output = self.output(value);
        if kind != MetricKind::Outcome || !name.split('.').next_back().is_some_and(|outcome| outcome.starts_with('_')) {
            layout.metrics.push(Metric { name, kind, output, unchanged });
        }
        output
    }

    pub fn outputs(&mut self) -> Result<Layout> {
        let (scenario, mut layout) = (self.scenario, Layout::default());
        self.code.reachable = true;
        if let Some(formula) = &scenario.value {
            let value = self.formula(formula, None, "value", |this| match this.value(&formula.expr, &[])? {
                Value::One(operand, kind) if kind.is_number() || matches!(kind, Type::Truth) => {
                    this.check_finite(formula.expr.span, operand, || "this is infinite, so it has no mean".into());
                    Ok(operand)
                }
                other => Err(this.mismatch("a number or a truth", &other, formula.expr.span)),
            })?;
            self.report(&mut layout, "value".into(), MetricKind::Value, value, None);
        }
        let mut asked = Vec::new();
        for ask in &scenario.asks {
            asked.push((ask.text(), self.formula(ask, None, ask.text(), |this| this.truth(&ask.expr))?));
        }
        self.report_ledgers(&mut layout);
        for index in 0..self.steps.len() {
            self.report_step(&mut layout, index)?;
        }
        for item in self.changed.clone().into_iter().filter(|item| !scenario.library.name(*item).starts_with('_')) {
            if let Some(Some(Variable::Mutable(var, kind))) = self.globals.get(&item)
                && kind.is_number()
            {
                let (name, start) =
                    (format!("final.{}", self.library.shortest_name(item)), self.starting_values[&item].constant());
                self.report(&mut layout, name, MetricKind::Final, (*var).into(), start);
            }
        }
        for (text, holds) in asked {
            self.report(&mut layout, text.into(), MetricKind::Ask, holds, None);
        }
        Ok(layout)
    }

    fn report_ledgers(&mut self, layout: &mut Layout) {
        let mut gold = self.ledger(Library::GOLD).into();
        if self.sums_at_end() && self.steps.len() > 1 && !self.spends_outside_steps {
            gold = self.code.sum(self.steps.iter().map(|step| step.gold.into()));
        }
        let library = self.library;
        for item in library.items(Kind::Ledger).filter(|item| !library.name(*item).starts_with('_')) {
            let always = matches!(item, Library::GOLD | Library::DAYS) && self.scenario.value.is_none();
            let total = if item == Library::GOLD { gold } else { self.ledger(item).into() };
            self.report(layout, self.library.name(item).into(), MetricKind::Ledger, total, (!always).then_some(0.0));
        }
        if self.earns {
            let earned = self.ledger(Library::EARNED).into();
            let profit = if self.sums_at_end() { self.code.op(Op::Sub, &[earned, gold]) } else { self.profit.into() };
            self.report(layout, "profit".into(), MetricKind::Profit, profit, None);
        }
    }

    fn report_step(&mut self, layout: &mut Layout, index: usize) -> Result<()> {
        let (step, totals) = (&self.scenario.plan[index], &self.steps[index]);
        let (label, successes) = (&step.label, self.library.successes(step.activity));
        let mut outcomes: Vec<(String, Operand)> = totals
            .outcomes
            .iter()
            .filter(|outcome| outcome.declared)
            .map(|outcome| (outcome.name.clone(), outcome.count.into()))
            .collect();
        let known = || outcomes.iter().map(|(name, _)| name.as_str()).chain(successes.iter().copied()).chain([UNABLE]);
        if let Some((name, place)) = totals.mentioned.iter().find(|(name, _)| !known().any(|known| known == name)) {
            return Err(place.error(format!("the step `{label}` has no outcome `{name}`")).suggest(name, known()));
        }
        let is_success = |name: &str| successes.contains(&name);
        outcomes.sort_by_key(|(name, _)| (!is_success(name), name == UNABLE));
        let (reasons, shares) = (totals.reasons.clone(), [("gold", totals.gold), ("days", totals.days)]);
        let (mut tries, mut succeeded) = (totals.tries.into(), totals.successes.into());
        if self.sums_at_end() {
            tries = self.code.sum(outcomes.iter().filter(|(name, _)| name != UNABLE).map(|(_, count)| *count));
            succeeded = self.code.sum(outcomes.iter().filter(|(name, _)| is_success(name)).map(|(_, count)| *count));
        }
        let counts: Vec<usize> = outcomes
            .iter()
            .map(|(name, count)| {
                self.report(
                    layout,
                    format!("{label}.{name}"),
                    MetricKind::Outcome,
                    *count,
                    (name == UNABLE).then_some(0.0),
                )
            })
            .collect();
        let tries = self.report(layout, format!("{label}.tries"), MetricKind::Tries, tries, None);
        let succeeded = self.output(succeeded);
        outcomes.retain(|(name, _)| name != UNABLE);
        for ((name, _), count) in outcomes.iter().zip(counts).filter(|((name, _), _)| !name.starts_with('_')) {
            layout.ratios.push(Ratio {
                name: format!("{label}.{name}_rate"),
                kind: RatioKind::Rate,
                numerator: count,
                denominator: tries,
            });
        }
        for (ledger, share) in shares {
            let share = match self.steps.len() {
                1 => self.output(share.into()),
                _ => self.report(layout, format!("{label}.{ledger}"), MetricKind::Share, share.into(), None),
            };
            let name = format!("{label}.{ledger}_per_success");
            layout.ratios.push(Ratio { name, kind: RatioKind::Amount, numerator: share, denominator: succeeded });
        }
        layout.steps.push(StepLayout {
            label: label.clone(),
            outcomes: outcomes
                .into_iter()
                .filter(|(name, _)| !name.starts_with('_'))
                .map(|(name, _)| (name.clone(), is_success(&name)))
                .collect(),
            reasons: reasons.into_iter().map(|(reason, count)| (reason, self.output(count.into()))).collect(),
            after_watched: self.steps[index].after_watched.map(|count| self.output(count.into())),
            earns: self.steps[index].earns,
        });
        Ok(())
    }
}
