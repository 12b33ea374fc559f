//! Statements.

use super::Lowerer;
use super::plan::ANY_OUTCOME;
use super::value::{Type, Value};
use super::variable::Variable;
use crate::compile::layout::UNABLE;
use crate::error::{Result, Span};
use crate::lang::ast::{Expr, ExprKind, Kind, Name, Statement, StatementKind};
use crate::program::{Label, Op, Operand, luck};

const LOOP_HINT: &str = "check that what ends the loop can happen with these settings";

impl<'s> Lowerer<'s> {
    pub fn statements(&mut self, body: &'s [Statement]) -> Result<()> {
        let outer_locals = self.frame().locals.len();
        for statement in body {
            self.visit(statement.span, |this| this.statement(statement))?;
        }
        self.frame_mut().locals.truncate(outer_locals);
        Ok(())
    }

    fn statement(&mut self, statement: &'s Statement) -> Result<()> {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Let(name, expr) => {
                let value = self.something(expr)?;
                self.bind(&name.text, value);
            }
            StatementKind::Memory(name, expr) => self.memory(name, expr)?,
            StatementKind::Assign(assignment) => self.assign(assignment, span)?,
            StatementKind::If(arms, otherwise) => self.block(|this, done| {
                for (condition, body) in arms {
                    this.block(|this, next| {
                        let (was_reachable, decided) = (this.code.reachable, this.choices.made);
                        this.exit_on(condition, false, next)?;
                        let is_ruled_out = !this.scenario.shows_every_outcome
                            && was_reachable
                            && !this.code.reachable
                            && this.choices.made > decided;
                        let outer = this.choices.is_ruled_out;
                        this.choices.is_ruled_out |= is_ruled_out;
                        this.statements(body)?;
                        this.choices.is_ruled_out = outer;
                        this.code.exit(done);
                        Ok(())
                    })?;
                }
                this.statements(otherwise)
            })?,
            StatementKind::While(condition, body) => {
                self.looped(span, body, |this, done| this.exit_on(condition, false, done))?
            }
            StatementKind::Loop(body) => self.looped(span, body, |_, _| Ok(()))?,
            StatementKind::Repeat(times, body) => self.counted(times, body, span)?,
            StatementKind::For(name, list, body) => self.for_each(name, list, body)?,
            StatementKind::Break | StatementKind::Continue => {
                let &(done, next) =
                    self.frame().loops.last().ok_or_else(|| self.error(span, "this is not inside a loop"))?;
                self.code.exit(if matches!(statement.kind, StatementKind::Break) { done } else { next });
            }
            StatementKind::Return(expr) => {
                let so_far =
                    self.frame().returns.as_ref().and_then(|(_, join)| join.shape.clone()).unwrap_or(Value::Nothing);
                let value = expr.as_ref().map_or(Ok(Value::Nothing), |expr| self.value(expr, so_far.family()))?;
                let value = self.without_dormant(value);
                self.give_back(&value, span)?;
            }
            StatementKind::End(outcome) => self.end(outcome, span)?,
            StatementKind::Quit(outcome) => self.quit(&outcome.text, span)?,
            StatementKind::Require(condition, reason) => self.block(|this, able| {
                this.exit_on(condition, true, able)?;
                let reason = this.reason(reason)?;
                this.end_as(UNABLE, Some(reason), span)
            })?,
            StatementKind::Say(pieces) => self.say(pieces)?,
            StatementKind::Call(call) => drop(self.value(call, &[])?),
        }
        Ok(())
    }

    fn something(&mut self, expr: &'s Expr) -> Result<Value> {
        match self.value(expr, &[])? {
            Value::Nothing => Err(self.error(expr.span, "this call gives no value")),
            value => Ok(value),
        }
    }

    fn looped(
        &mut self,
        span: Span,
        body: &'s [Statement],
        test: impl FnOnce(&mut Self, Label) -> Result<()>,
    ) -> Result<()> {
        let first_line = self.frame().source.slice(span).lines().next().map_or(0, str::len);
        let place = self.place(Span { end: span.start + first_line, ..span });
        let label = self.repeat("this loop", place, LOOP_HINT, |this, done| {
            test(this, done)?;
            this.round(body, done)
        })?;
        self.code.reachable &= !self.code.is_sealed(label);
        Ok(())
    }

    fn round(&mut self, body: &'s [Statement], done: Label) -> Result<()> {
        self.block(|this, next| {
            this.frame_mut().loops.push((done, next));
            this.statements(body)?;
            this.frame_mut().loops.pop();
            Ok(())
        })
    }

    fn counted(&mut self, times: &'s Expr, body: &'s [Statement], span: Span) -> Result<()> {
        let count = self.number(times)?;
        let rounded = self.code.op(Op::Round, &[count]);
        let whole = self.code.op(Op::Max, &[rounded, Operand::ZERO]);
        let holds = self.code.op(Op::Equal, &[count, whole]);
        self.check_at(times.span, holds, count, "`repeat` takes a whole number of at least 0, not {}");
        let done_so_far = self.code.var();
        self.code.assign(done_so_far, Operand::ZERO);
        self.looped(span, body, |this, done| {
            let enough = this.code.op(Op::AtMost, &[whole, done_so_far.into()]);
            this.code.exit_if(enough, done);
            this.code.add(done_so_far, Operand::ONE);
            Ok(())
        })
    }

    /// Unrolled, so that each element folds into its own copy of the body.
    fn for_each(&mut self, name: &'s Name, list: &'s Expr, body: &'s [Statement]) -> Result<()> {
        let mut list = self.value(list, &[]).and_then(|value| self.as_list(&value, list.span))?;
        if list.items.is_empty() {
            // The body never runs, but is checked all the same.
            (list.items, list.element) = (vec![self.code.var().into()], Type::Unknown);
        }
        let (path, own_path) = (self.frame().path, self.frame().own_path);
        self.block(|this, done| {
            for (index, item) in (0..).zip(&list.items) {
                let present = this.code.op(Op::Less, &[f64::from(index).into(), list.len]);
                this.code.exit_unless(present, done);
                let frame = this.frame_mut();
                (frame.path, frame.own_path) = (luck::name(path, "for", index), luck::name(own_path, "for", index));
                let outer_locals = frame.locals.len();
                this.bind(&name.text, Value::One(*item, list.element.clone()));
                this.visit(name.span, |this| this.round(body, done))?;
                this.frame_mut().locals.truncate(outer_locals);
            }
            Ok(())
        })?;
        (self.frame_mut().path, self.frame_mut().own_path) = (path, own_path);
        Ok(())
    }

    fn memory(&mut self, name: &'s Name, expr: &'s Expr) -> Result<()> {
        self.refuse_in_quote(name.span, "change anything")?;
        let (work, value) = self.capture(|this| this.something(expr))?;
        let Value::One(start, kind) = value else {
            self.code.splice(work);
            self.bind(&name.text, value);
            return Ok(());
        };
        // 0 and `false` are what every total starts as, so they need no flag.
        let is_blank = start == Operand::ZERO && work.body.is_empty();
        let (var, reached) = self.remembered(name.span);
        let first_time = if is_blank { Operand::ZERO } else { self.code.not(reached.into()) };
        self.when(first_time, |this| {
            this.code.splice(work);
            this.code.assign(var, start);
            this.code.assign(reached, Operand::ONE);
            Ok(())
        })?;
        let kind = if let Type::Choice { family, .. } = kind { Type::choice(family) } else { kind };
        self.frame_mut().locals.push(&name.text, Variable::Remembered(var, kind));
        Ok(())
    }

    /// `end made` names an outcome, unless the name holds a choice; then that choice is the outcome.
    fn end(&mut self, outcome: &'s Expr, span: Span) -> Result<()> {
        if let ExprKind::Name(reference) = &outcome.kind {
            let names_a_value = self.local(reference).is_some()
                || self.find(reference, |kind| matches!(kind, Kind::Rule | Kind::State))?.is_some();
            let holds_choice = names_a_value
                && matches!(
                    self.unreachable(|this| this.value(outcome, &[]))?,
                    Value::One(_, Type::Choice { .. } | Type::Unknown)
                );
            if !holds_choice {
                return self.end_as(&reference.name, None, span);
            }
        }
        match self.value(outcome, &[])? {
            Value::One(choice, Type::Choice { members, .. }) => {
                for (index, member) in members.iter().enumerate() {
                    let is_it = if index + 1 == members.len() {
                        Operand::ONE
                    } else {
                        self.code.op(Op::Equal, &[choice, f64::from(*member).into()])
                    };
                    let name = &self.library.choice_names()[*member as usize];
                    self.when(is_it, |this| this.end_as(name, None, span))?;
                }
                Ok(())
            }
            Value::One(_, Type::Unknown) => self.end_as(ANY_OUTCOME, None, span),
            other => Err(self.mismatch("an outcome's name, or a choice,", &other, outcome.span)),
        }
    }
}
