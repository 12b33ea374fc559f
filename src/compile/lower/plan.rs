//! The career: its passes through the plan, each step's repeats, and the count of each outcome.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::call::Given;
use super::value::Value;
use super::{Inlining, Lowerer};
use crate::compile::Purpose;
use crate::compile::layout::UNABLE;
use crate::error::{Place, Result, Span};
use crate::lang::ast::Name;
use crate::lang::{Formula, ItemId, Library, Product, Scope};
use crate::program::{Label, Op, Operand, Var, luck};
use crate::scenario::{Order, Step};

/// Stands for an outcome that is not known while a declaration is checked without a caller.
pub const ANY_OUTCOME: &str = "*";

/// The variables that count what one step did.
pub struct StepTotals {
    pub outcomes: Vec<Outcome>,
    pub reasons: Vec<(String, Var)>,
    /// The position of each outcome by its name, and the count of each reason by its text.
    positions: FxHashMap<String, usize>,
    reason_counts: FxHashMap<String, Var>,
    pub tries: Var,
    pub successes: Var,
    pub money: Var,
    pub time: Var,
    pub after_flawed: Option<Var>,
    pub earns: bool,
    /// Outcomes that it has only with another play, or other rules.
    pub dormant: Vec<String>,
    /// Set by a `quit`, if one can happen.
    quit: Option<Var>,
    /// Each `memory` statement's variable, and whether it has been reached.
    memories: FxHashMap<(usize, Span), (Var, Var)>,
    /// Outcomes that the scenario names, to be checked once the activity has been seen.
    pub mentioned: Vec<(String, Place)>,
}

impl StepTotals {
    /// Its part of a ledger, for the two that are split by step.
    pub fn share_of(&self, ledger: ItemId) -> Option<Var> {
        match ledger {
            Library::MONEY => Some(self.money),
            Library::TIME => Some(self.time),
            _ => None,
        }
    }
}

pub struct Outcome {
    pub name: String,
    pub count: Var,
    /// Whether the activity has an `end` for it, reachable or not.
    pub declared: bool,
}

/// The try that is being lowered.
pub struct Attempt {
    pub step: usize,
    pub successes: Vec<String>,
    /// Where `end` goes, and the variable in which it leaves the outcome's position. `None` outside the activity.
    pub ending: Option<(Label, Var)>,
}

impl<'s> Lowerer<'s> {
    pub fn formula<T>(
        &mut self,
        formula: &'s Formula,
        step: Option<&Step>,
        role: &str,
        inner: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let path = luck::name(step.map_or(0, |step| luck::name(0, &step.label, 0)), role, 1);
        let first = step.map(|step| self.library.version(step.activity, 0).book);
        self.within(Inlining::of_formula(formula, first, path), inner)
    }

    pub fn new_step(&mut self, shares: bool) {
        let repeats = self.scenario.repeats();
        let mut share = |ledger, own: bool| if own { self.code.total() } else { self.ledger(ledger) };
        let (money, time) = (share(Library::MONEY, shares), share(Library::TIME, shares || repeats));
        let (tries, successes) = (self.code.total(), self.code.total());
        self.steps.push(StepTotals {
            outcomes: Vec::new(),
            reasons: Vec::new(),
            positions: FxHashMap::default(),
            reason_counts: FxHashMap::default(),
            tries,
            successes,
            money,
            time,
            after_flawed: None,
            earns: false,
            dormant: Vec::new(),
            quit: None,
            memories: FxHashMap::default(),
            mentioned: Vec::new(),
        });
    }

    pub fn career(&mut self) -> Result<()> {
        self.begin_career()?;
        self.follow_plan()
    }

    pub fn begin_career(&mut self) -> Result<()> {
        let scenario = self.scenario;
        scenario.plan.iter().for_each(|_| self.new_step(scenario.plan.len() > 1));
        for (totals, step) in self.steps.iter_mut().zip(&scenario.plan) {
            totals.mentioned.extend(step.until.iter().chain(step.earn.iter().map(|(outcome, _)| outcome)).cloned());
        }
        self.check_settings()
    }

    pub fn follow_plan(&mut self) -> Result<()> {
        let scenario = self.scenario;
        self.block(|this, over| {
            if !scenario.repeats() {
                return this.pass(over);
            }
            let place = scenario.stop.as_ref().map_or(&scenario.plan[0].place, |stop| &stop.place).clone();
            if scenario.order == Order::Free {
                return this.menu(place, over);
            }
            this.repeat("the plan", place, "check that `stop` can come true, or set a shorter `days`", |this, _| {
                let took_no_time = this.is_instant(|this| this.pass(over))?;
                this.when(took_no_time, |this| this.as_one_try(None, Self::idle))
            })
            .map(drop)
        })
    }

    /// A setting that the plan never reads is checked all the same.
    fn check_settings(&mut self) -> Result<()> {
        for (item, formula) in &self.scenario.settings {
            self.formula(formula, None, "", |this| {
                let entries = this.library.entries(*item).unwrap_or_default().iter().map(|(_, entry)| entry);
                std::iter::once(item)
                    .chain(entries)
                    .try_for_each(|item| this.unreachable(|this| this.try_out(this.layer(*item), formula.expr.span)))
            })?;
        }
        Ok(())
    }

    fn pass(&mut self, over: Label) -> Result<()> {
        self.scenario.plan.iter().enumerate().try_for_each(|(index, step)| self.step(index, step, over))
    }

    /// One step's turn, with all its repeats.
    pub fn step(&mut self, index: usize, step: &'s Step, over: Label) -> Result<()> {
        self.end_if_over(Some(step), over)?;
        self.block(|this, skip| {
            this.skip_unless_wanted(step, skip)?;
            this.as_often_as_due(index, step, over)
        })
    }

    pub fn end_if_over(&mut self, before: Option<&Step>, over: Label) -> Result<()> {
        self.end_if_time_is_up(over);
        let Some(stop) = &self.scenario.stop else { return Ok(()) };
        self.formula(stop, before, "stop", |this| this.exit_on(&stop.expr, true, over))
    }

    pub fn skip_unless_wanted(&mut self, step: &'s Step, skip: Label) -> Result<()> {
        let Some(when) = &step.when else { return Ok(()) };
        self.formula(when, Some(step), "when", |this| this.exit_on(&when.expr, false, skip))
    }

    /// A step with `every` catches up on each period that has gone by since it last ran.
    fn as_often_as_due(&mut self, index: usize, step: &'s Step, over: Label) -> Result<()> {
        let Some(period) = step.every else { return self.tries(index, step, over) };
        let (runs, days) = (self.code.total(), self.ledger(Library::TIME));
        let due = self.code.op(Op::FloorDiv, &[days.into(), period.into()]);
        self.repeat(&format!("the step `{}`", step.label), step.place.clone(), "make `every` longer", |this, done| {
            let caught_up = this.code.op(Op::AtMost, &[due, runs.into()]);
            this.code.exit_if(caught_up, done);
            this.end_if_time_is_up(over);
            this.code.add(runs, Operand::ONE);
            this.tries(index, step, over)
        })
        .map(drop)
    }

    fn tries(&mut self, index: usize, step: &'s Step, over: Label) -> Result<()> {
        match (step.times, step.until.is_empty()) {
            (Some(0), _) => return self.unreachable(|this| this.attempt(index, step).map(drop)),
            (Some(1), _) | (None, true) => return self.attempt(index, step).map(drop),
            _ => {}
        }
        let [made, met, has_seen] = [self.code.var(), self.code.var(), self.code.var()];
        [made, met, has_seen].into_iter().for_each(|counter| self.code.assign(counter, Operand::ZERO));
        let hint = "check that an outcome in `until` can happen with these settings";
        self.repeat(&format!("the step `{}`", step.label), step.place.clone(), hint, |this, done| {
            this.choices.tries_so_far = Some(made).filter(|_| step.times.is_some());
            let outcome = this.attempt(index, step)?;
            this.choices.tries_so_far = None;
            let has_quit = this.has_quit(index);
            this.code.exit_if(has_quit, done);
            if step.counts_flawed {
                this.count_flawed(index, outcome, has_seen);
            }
            let unable = this.can_be_unable(index);
            for name in step.until.iter().map(|(name, _)| name.as_str()).chain(unable.then_some(UNABLE)) {
                let ended_so = this.ended_as(index, outcome, name);
                if step.wanted == 1 || name == UNABLE {
                    this.code.exit_if(ended_so, done);
                } else {
                    this.code.add(met, ended_so);
                }
            }
            let has_all = if step.wanted == 1 {
                Operand::ZERO
            } else {
                this.code.op(Op::AtMost, &[(step.wanted as f64).into(), met.into()])
            };
            this.code.exit_if(has_all, done);
            if let Some(times) = step.times {
                this.code.add(made, Operand::ONE);
                let enough = this.code.op(Op::AtMost, &[(times as f64).into(), made.into()]);
                this.code.exit_if(enough, done);
            }
            this.end_if_time_is_up(over);
            Ok(())
        })
        .map(drop)
    }

    /// Counts a success if a flawed item has come since the last one, which `has_seen` remembers.
    fn count_flawed(&mut self, index: usize, outcome: Var, has_seen: Var) {
        let step = &self.scenario.plan[index];
        let count = self.code.total();
        self.steps[index].after_flawed = Some(count);
        let mut seen = has_seen.into();
        for position in 0..self.steps[index].outcomes.len() {
            if self.library.product(step.activity, &self.steps[index].outcomes[position].name) == Some(Product::Flawed)
            {
                let is_flawed = self.code.op(Op::Equal, &[outcome.into(), (position as f64).into()]);
                seen = self.code.op(Op::Max, &[seen, is_flawed]);
            }
        }
        let successes: Vec<Operand> = step.until.iter().map(|(name, _)| self.ended_as(index, outcome, name)).collect();
        let succeeded = self.code.sum(successes);
        let counted = self.code.op(Op::Min, &[seen, succeeded]);
        self.code.add(count, counted);
        let still_seen = self.code.op(Op::Less, &[succeeded, seen]);
        self.code.assign(has_seen, still_seen);
    }

    pub fn can_be_unable(&self, step: usize) -> bool {
        self.steps[step].outcomes.iter().any(|outcome| outcome.name == UNABLE && outcome.declared)
    }

    /// Whether the try that has just ended did so by `quit`.
    pub fn has_quit(&mut self, step: usize) -> Operand {
        let Some(flag) = self.steps[step].quit else { return Operand::ZERO };
        let has_quit = self.code.read(flag);
        self.code.assign(flag, Operand::ZERO);
        has_quit
    }

    /// Where it cannot happen, a `quit` leaves no trace, and needs no activity to end.
    pub fn quit(&mut self, outcome: &str, span: Span) -> Result<()> {
        if !self.code.reachable {
            self.allow_outcome(outcome);
            return Ok(());
        }
        if let Some(step) = self.attempt.as_ref().map(|attempt| attempt.step) {
            let flag = *self.steps[step].quit.get_or_insert_with(|| self.code.total());
            self.code.assign(flag, Operand::ONE);
        }
        self.end_as(outcome, None, span)
    }

    /// Lets the scenario name an outcome that the results leave out, since this play never comes to it.
    pub fn allow_outcome(&mut self, name: &str) {
        self.attempt.iter().for_each(|attempt| self.steps[attempt.step].dormant.push(name.into()));
    }

    pub fn ended_as(&mut self, step: usize, outcome: Var, name: &str) -> Operand {
        let position = self.outcome(step, name) as f64;
        self.code.op(Op::Equal, &[outcome.into(), position.into()])
    }

    /// One run of the step's activity. Returns the variable that holds its outcome.
    pub fn attempt(&mut self, index: usize, step: &'s Step) -> Result<Var> {
        let outcome = self.code.var();
        let successes = self.library.successes(step.activity).into_iter().map(String::from).collect();
        self.attempt = Some(Attempt { step: index, successes, ending: None });
        self.as_one_try(Some(index), |this| {
            let given = this.inputs(step)?;
            let layer = this.layer(step.activity);
            let frame =
                Inlining::new(Scope::All { first: None }, &step.place.source, &layer.version.declaration.usage, 0);
            this.within(frame, |this| {
                this.ending_in(outcome, step.place.span, |this| {
                    this.invoke(layer, luck::name(0, &step.label, 0), given, step.place.span).map(drop)
                })
            })?;
            step.earn.iter().try_for_each(|((name, _), amount)| {
                let ended_so = this.ended_as(index, outcome, name);
                this.when(ended_so, |this| {
                    this.formula(amount, Some(step), &format!("earn {name}"), |this| this.earn(amount))
                })
            })
        })?;
        self.attempt = None;
        Ok(outcome)
    }

    /// Runs `activity` as the thing that `end` ends. Running off its end is the outcome `done`.
    pub fn ending_in(
        &mut self,
        outcome: Var,
        span: Span,
        activity: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.block(|this, ended| {
            this.attempt.iter_mut().for_each(|attempt| attempt.ending = Some((ended, outcome)));
            activity(this)?;
            if this.code.reachable { this.end_as(Library::DONE, None, span) } else { Ok(()) }
        })?;
        self.attempt.iter_mut().for_each(|attempt| attempt.ending = None);
        Ok(())
    }

    fn inputs(&mut self, step: &'s Step) -> Result<Vec<Given>> {
        let mut given = Vec::new();
        for (param, owner) in self.library.inputs(self.library.latest(step.activity))? {
            let Name { text: name, .. } = &param.name;
            let choices = self.choices_of(param, owner)?;
            given.push(match step.inputs.get(name) {
                Some(formula) => {
                    let value = self.formula(formula, Some(step), &format!("with {name}"), |this| {
                        this.setting_value(formula, &choices)
                    })?;
                    Some((value, formula.place.clone()))
                }
                None if param.default.is_some() => None,
                None => return Err(step.missing_inputs(self.library)),
            });
        }
        Ok(given)
    }

    fn earn(&mut self, formula: &'s Formula) -> Result<()> {
        let (amount, span) = (self.number(&formula.expr)?, formula.expr.span);
        let income = self.library.income(self.frame().scope);
        match income.map_err(|error| error.at(formula.place.clone()))? {
            Some(income) => {
                let path = luck::name(self.frame().path, "income", u32::MAX);
                self.invoke(
                    self.layer(income),
                    path,
                    vec![Some((Value::number(amount), formula.place.clone()))],
                    span,
                )?;
            }
            None => self.book(Library::TAKINGS, amount, span)?,
        }
        Ok(())
    }

    /// The position of an outcome among its step's.
    pub fn outcome(&mut self, step: usize, name: &str) -> usize {
        let StepTotals { outcomes, positions, .. } = &mut self.steps[step];
        *positions.entry(name.into()).or_insert_with(|| {
            outcomes.push(Outcome { name: name.into(), count: self.code.total(), declared: false });
            outcomes.len() - 1
        })
    }

    pub fn end_as(&mut self, name: &str, reason: Option<String>, span: Span) -> Result<()> {
        self.refuse_in_quote(span, "end the activity")?;
        if self.is_reserved_outcome(name) {
            return Err(self.error(span, format!("an outcome cannot be called `{name}`: results use that name")));
        }
        let Some(Attempt { step, successes, ending: Some((ended, outcome)) }) = &self.attempt else {
            return Err(self.error(span, "this ends an activity, but none is under way here"));
        };
        let (step, ended, outcome, is_success) =
            (*step, *ended, *outcome, successes.iter().any(|success| success == name));
        if self.choices.is_ruled_out && !is_success {
            self.allow_outcome(name);
            return Ok(());
        }
        let position = self.outcome(step, name);
        self.steps[step].outcomes[position].declared = true;
        let totals = &self.steps[step];
        let mut counters = vec![totals.outcomes[position].count];
        if name != UNABLE {
            counters.push(totals.tries);
        }
        if is_success {
            counters.push(totals.successes);
        }
        self.note_words(|| match &reason {
            Some(reason) => format!("Unable: {reason}."),
            None => format!("Outcome: {}.", name.replace('_', " ")),
        });
        if name == UNABLE && self.code.reachable {
            let reason = reason.unwrap_or_else(|| "the rules end it as `unable`".into());
            let StepTotals { reasons, reason_counts, .. } = &mut self.steps[step];
            counters.push(*reason_counts.entry(reason.clone()).or_insert_with(|| {
                let count = self.code.total();
                reasons.push((reason, count));
                count
            }));
        }
        counters.into_iter().for_each(|counter| self.code.add(counter, Operand::ONE));
        self.code.assign(outcome, (position as f64).into());
        self.remember_outcome(self.steps[step].outcomes[position].count);
        self.code.exit(ended);
        Ok(())
    }

    /// The current step's part of a ledger.
    pub fn share(&mut self, ledger: ItemId) -> Option<Var> {
        self.spends_outside_steps |= ledger == Library::MONEY && self.attempt.is_none() && self.code.reachable;
        self.steps[self.attempt.as_ref()?.step].share_of(ledger)
    }

    /// The variable of the `memory` statement at `span` in the current step, and the flag that it was reached.
    pub fn remembered(&mut self, span: Span) -> (Var, Var) {
        let key = (Arc::as_ptr(self.frame().source) as usize, span);
        let mut fresh = || (self.code.total(), self.code.total());
        match &self.attempt {
            Some(attempt) => *self.steps[attempt.step].memories.entry(key).or_insert_with(fresh),
            None => fresh(),
        }
    }

    pub fn sums_at_end(&self) -> bool {
        matches!(self.purpose, Purpose::Sample | Purpose::Narrate | Purpose::Probe)
    }
}
