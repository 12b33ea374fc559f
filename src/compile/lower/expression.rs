//! Expressions and conditions.

use super::Lowerer;
use super::builder::Captured;
use super::value::{Join, List, Type, Value};
use crate::error::{Result, Span};
use crate::lang::Symbol;
use crate::lang::ast::{Expr, ExprKind, Operator};
use crate::program::{Fault, FaultKind, Label, Op, Operand};

/// One arm of an `if` that gives a value.
struct Arm {
    test: Captured,
    condition: Operand,
    work: Captured,
    value: Value,
    span: Span,
}

impl<'s> Lowerer<'s> {
    /// `expected` lists the choices that would fit here; they win over other names but locals.
    pub fn value(&mut self, expr: &'s Expr, expected: &[Symbol]) -> Result<Value> {
        self.visit(expr.span, |this| match &expr.kind {
            ExprKind::Number { value, .. } => Ok(Value::number((*value).into())),
            ExprKind::Truth(value) => Ok(Value::truth(f64::from(*value).into())),
            ExprKind::List(items) => this.list(items, expected),
            ExprKind::Name(reference) => this.named(reference, expected),
            ExprKind::Call(reference, arguments) => this.call(reference, arguments, expr.span),
            ExprKind::Index(indexed, keys, field) => this.index(indexed, keys, field.as_ref(), expr.span),
            ExprKind::Dice(dice) => this.dice(dice, expr.span),
            ExprKind::Negate(inner) => {
                this.number(inner).map(|inner| Value::number(this.code.op(Op::Sub, &[Operand::ZERO, inner])))
            }
            ExprKind::Not(inner) => this.truth(inner).map(|inner| Value::truth(this.code.not(inner))),
            ExprKind::If(arms, otherwise) => match this.large_tree(expr, expected)? {
                Some(value) => Ok(value),
                None => this.conditional(arms, otherwise, expected),
            },
            ExprKind::Chain(first, rest) => match rest[0].0 {
                Operator::And | Operator::Or => this.logical(expr),
                _ => this.chain(first, rest),
            },
        })
    }

    pub fn number(&mut self, expr: &'s Expr) -> Result<Operand> {
        let value = self.value(expr, &[])?;
        self.as_number(&value, expr.span)
    }

    pub fn truth(&mut self, expr: &'s Expr) -> Result<Operand> {
        let value = self.value(expr, &[])?;
        self.as_truth(&value, expr.span)
    }

    fn list(&mut self, items: &'s [Expr], expected: &[Symbol]) -> Result<Value> {
        let (mut operands, mut shape) = (Vec::new(), None);
        for item in items {
            let value = self.value(item, expected)?;
            let Value::One(operand, _) = value else { return Err(self.mismatch("a single value", &value, item.span)) };
            shape = Some(self.common(shape.as_ref().unwrap_or(&value), &value, item.span)?);
            operands.push(operand);
        }
        let element = if let Some(Value::One(_, kind)) = shape { kind } else { Type::Number };
        Ok(Value::List(List::new(operands, element)))
    }

    fn chain(&mut self, first: &'s Expr, rest: &'s [(Operator, Expr)]) -> Result<Value> {
        let (mut left, mut left_span) = (self.value(first, &[])?, first.span);
        for (operator, expr) in rest {
            let right = self.value(expr, left.family())?;
            let span = first.span.to(expr.span);
            left = if matches!(operator, Operator::Equal | Operator::NotEqual) {
                self.equality(*operator, (&left, left_span), (&right, expr.span))?
            } else {
                let (a, b) = (self.as_number(&left, left_span)?, self.as_number(&right, expr.span)?);
                self.arithmetic(*operator, a, b, span)
            };
            left_span = span;
        }
        Ok(left)
    }

    fn equality(
        &mut self,
        operator: Operator,
        (left, left_span): (&Value, Span),
        (right, span): (&Value, Span),
    ) -> Result<Value> {
        let Value::One(a, _) = left else { return Err(self.mismatch("a single value", left, left_span)) };
        let Value::One(b, _) = right else { return Err(self.mismatch("a single value", right, span)) };
        self.common(left, right, span)?;
        Ok(Value::truth(self.code.op(if operator == Operator::Equal { Op::Equal } else { Op::NotEqual }, &[*a, *b])))
    }

    pub fn arithmetic(&mut self, operator: Operator, a: Operand, b: Operand, span: Span) -> Value {
        let (op, args) = match operator {
            Operator::Less => (Op::Less, [a, b]),
            Operator::AtMost => (Op::AtMost, [a, b]),
            Operator::Greater => (Op::Less, [b, a]),
            Operator::AtLeast => (Op::AtMost, [b, a]),
            Operator::Equal => (Op::Equal, [a, b]),
            Operator::NotEqual => (Op::NotEqual, [a, b]),
            Operator::And => (Op::Min, [a, b]),
            Operator::Or => (Op::Max, [a, b]),
            Operator::Add => (Op::Add, [a, b]),
            Operator::Subtract => (Op::Sub, [a, b]),
            Operator::Multiply => (Op::Mul, [a, b]),
            Operator::Divide => (Op::Div, [a, b]),
            Operator::FloorDivide => (Op::FloorDiv, [a, b]),
            Operator::Modulo => (Op::Mod, [a, b]),
            Operator::Power => (Op::Pow, [a, b]),
        };
        if matches!(op, Op::Div | Op::FloorDiv | Op::Mod | Op::Pow) {
            let divisor = if op == Op::Pow { a } else { b };
            // A divisor that is written out is taken as written; one that is worked out is zero within the slack.
            let mut holds = match divisor {
                Operand::Const(value) if value.abs() > 1e-12 => Operand::ONE,
                _ => self.code.op(Op::NotEqual, &[divisor, Operand::ZERO]),
            };
            if op == Op::Pow {
                let multiplies = self.code.op(Op::AtMost, &[Operand::ZERO, b]);
                holds = self.code.op(Op::Max, &[holds, multiplies]);
            }
            self.check_at(span, holds, Operand::ZERO, "this divides by zero");
        }
        let result = self.checked(op, &args, span);
        if op.is_comparison() { Value::truth(result) } else { Value::number(result) }
    }

    /// Applies an operator whose result might not be a number.
    pub fn checked(&mut self, op: Op, args: &[Operand], span: Span) -> Operand {
        let result = self.code.op(op, args);
        let is_number = self.code.op(Op::IsNumber, &[result]);
        let (message, kind) = match op {
            Op::Mod => ("{} is too large for this remainder to be exact", FaultKind::Overflow),
            Op::Sqrt | Op::Pow => ("the result of this is not a number", FaultKind::Mistake),
            _ => ("the result of this is not a number", FaultKind::Overflow),
        };
        let (source, shown) = (self.frame().source, if op == Op::Mod { args[0] } else { Operand::ZERO });
        self.check(is_number, shown, || Fault { place: source.place(span), message: message.into(), kind });
        result
    }

    /// Leaves the block `label` if `condition` comes out as `on`, evaluating no more of it than that takes.
    pub fn exit_on(&mut self, condition: &'s Expr, on: bool, label: Label) -> Result<()> {
        match &condition.kind {
            ExprKind::Not(inner) => self.exit_on(inner, !on, label),
            ExprKind::Chain(first, rest) if matches!(rest[0].0, Operator::And | Operator::Or) => {
                let decides = rest[0].0 == Operator::Or;
                let mut parts = std::iter::once(&**first).chain(rest.iter().map(|(_, part)| part));
                if decides == on {
                    return parts.try_for_each(|part| self.exit_on(part, on, label));
                }
                self.block(|this, decided| {
                    parts.take(rest.len()).try_for_each(|part| this.exit_on(part, decides, decided))?;
                    this.exit_on(&rest[rest.len() - 1].1, on, label)
                })
            }
            _ => {
                let truth = self.truth(condition)?;
                let leaves = if on { truth } else { self.code.not(truth) };
                if leaves == Operand::ONE && self.code.reachable {
                    self.ruling_out = Some((self.place(condition.span), on));
                }
                self.code.exit_if(leaves, label);
                Ok(())
            }
        }
    }

    /// `and` or `or`, as a value.
    fn logical(&mut self, expr: &'s Expr) -> Result<Value> {
        let mut join = Join::default();
        self.block(|this, done| {
            this.block(|this, fails| {
                this.exit_on(expr, false, fails)?;
                this.deliver(&mut join, &Value::truth(Operand::ONE), expr.span)?;
                this.code.exit(done);
                Ok(())
            })?;
            this.deliver(&mut join, &Value::truth(Operand::ZERO), expr.span)
        })?;
        Ok(join.value())
    }

    fn conditional(&mut self, arms: &'s [(Expr, Expr)], otherwise: &'s Expr, expected: &[Symbol]) -> Result<Value> {
        let (reachable, first_temporary) = (self.code.reachable, self.code.program.vars);
        let mut lowered = Vec::new();
        for (condition, expr) in arms.iter().map(|(condition, expr)| (Some(condition), expr)).chain([(None, otherwise)])
        {
            let (test, truth) =
                self.capture(|this| condition.map_or(Ok(Operand::ONE), |condition| this.truth(condition)))?;
            if let (Some(condition), Some(_), true) = (condition, truth.constant(), self.code.reachable) {
                self.ruling_out = Some((self.place(condition.span), truth == Operand::ONE));
            }
            let (work, value) = self.capture(|this| {
                this.code.reachable &= truth != Operand::ZERO;
                this.value(expr, expected)
            })?;
            self.code.reachable &= truth != Operand::ONE;
            lowered.push(Arm { test, condition: truth, work, value, span: expr.span });
        }
        self.code.reachable = reachable;
        let is_plain = |arm: &Arm| {
            let harmless = |code: &Captured| code.body.is_empty() || code.is_pure(first_temporary);
            harmless(&arm.test) && harmless(&arm.work) && matches!(arm.value, Value::One(..))
        };
        if lowered.iter().all(is_plain) {
            return self.select(lowered);
        }
        let mut join = Join::default();
        self.block(|this, done| {
            lowered.into_iter().try_for_each(|arm| {
                this.code.splice(arm.test);
                this.when(arm.condition, |this| {
                    this.code.splice(arm.work);
                    this.deliver(&mut join, &arm.value, arm.span)?;
                    this.code.exit(done);
                    Ok(())
                })
            })
        })?;
        Ok(join.value())
    }

    /// Works out every arm and picks one, which is cheaper than branching when the arms do nothing else.
    fn select(&mut self, arms: Vec<Arm>) -> Result<Value> {
        let mut shape = arms[0].value.clone();
        let mut choices = Vec::new();
        for arm in arms {
            shape = self.common(&shape, &arm.value, arm.span)?;
            for body in [arm.test.body, arm.work.body] {
                self.code.splice(Captured { body, falls_through: true });
            }
            choices.push((arm.condition, arm.value.parts()[0]));
        }
        let chosen = choices.into_iter().rev().fold(Operand::ZERO, |otherwise, (condition, value)| {
            self.code.op(Op::Select, &[condition, value, otherwise])
        });
        Ok(shape.with_parts(&[chosen]))
    }
}
