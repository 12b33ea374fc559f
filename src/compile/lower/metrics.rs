//! Metrics that are formulas. One that is a weighted sum of totals becomes a total of its own for the exact engines, which
//! would otherwise have to tell apart every value of each.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Lowerer;
use super::value::{Type, Value};
use crate::compile::{Layout, Ratio, Reported};
use crate::error::Result;
use crate::lang::Formula;
use crate::metric::{Good, Key, Kind, Metric, Unit};
use crate::program::{Op, Operand, Stmt, Var};
use crate::scenario::MetricFormula;

/// A constant, and so many times each of some variables.
#[derive(Clone, Default)]
struct Sum {
    constant: f64,
    factors: BTreeMap<Var, f64>,
}

impl Sum {
    fn plus(mut self, times: f64, other: Sum) -> Sum {
        self.constant += times * other.constant;
        other.factors.into_iter().for_each(|(var, factor)| *self.factors.entry(var).or_default() += times * factor);
        self
    }
}

/// What `result` is a sum of after `code`. The checks that its parts are numbers go, since they would read those parts.
fn as_sum(code: &mut [Stmt], result: Operand, first_temporary: Var) -> Sum {
    let mut writes: FxHashMap<Var, u32> = FxHashMap::default();
    crate::program::walk(code, &mut |stmt| {
        stmt.written().into_iter().for_each(|var| *writes.entry(var).or_default() += 1)
    });
    let mut sums: FxHashMap<Var, Sum> = FxHashMap::default();
    let sum_of = |sums: &FxHashMap<Var, Sum>, operand| match operand {
        Operand::Const(constant) => Sum { constant, ..Sum::default() },
        Operand::Var(var) => {
            sums.get(&var).cloned().unwrap_or_else(|| Sum { constant: 0.0, factors: [(var, 1.0)].into() })
        }
    };
    // A formula that calls a `fn` may change what it reads.
    if writes.keys().any(|var| *var < first_temporary) {
        return sum_of(&sums, result);
    }
    for stmt in code {
        let Stmt::Set { to, op, args: [a, b, _] } = *stmt else { continue };
        let (first, second) = (sum_of(&sums, a), sum_of(&sums, b));
        let sum = match (op, a, b) {
            (Op::Copy, ..) => first,
            (Op::Add, ..) => first.plus(1.0, second),
            (Op::Sub, ..) => first.plus(-1.0, second),
            (Op::Mul, Operand::Const(factor), _) => Sum::default().plus(factor, second),
            (Op::Mul, _, Operand::Const(factor)) => Sum::default().plus(factor, first),
            (Op::Div, _, Operand::Const(divisor)) => Sum::default().plus(divisor.recip(), first),
            (Op::IsNumber, Operand::Var(var), _) if sums.contains_key(&var) => {
                *stmt = Stmt::set(to, Op::Copy, &[Operand::ONE]);
                continue;
            }
            _ => continue,
        };
        if writes[&to] == 1 {
            sums.insert(to, sum);
        }
    }
    sum_of(&sums, result)
}

/// One side of a metric, once it is an output.
struct Amount {
    output: usize,
    unit: Unit,
    good: Good,
    is_condition: bool,
}

impl<'s> Lowerer<'s> {
    pub fn report_metric(
        &mut self,
        layout: &mut Layout,
        MetricFormula { name, amount, per }: &'s MetricFormula,
    ) -> Result<()> {
        if layout.metrics().any(|metric| metric.name == *name) {
            return Ok(());
        }
        let Amount { output, unit, good, is_condition } = self.amount(layout, amount)?;
        let metric = |kind, unit| Metric { name: name.clone(), key: Key::of_career(kind), unit, good };
        match per {
            Some(per) => {
                let denominator = self.amount(layout, per)?.output;
                let unit = if is_condition { Unit::Plain } else { unit };
                layout.ratios.push(Ratio {
                    metric: metric(Kind::Quotient(name.clone()), unit),
                    numerator: output,
                    denominator,
                });
            }
            None => {
                let kind = if is_condition { Kind::Ask(name.clone()) } else { Kind::Formula(name.clone()) };
                layout.totals.push(Reported { metric: metric(kind, unit), output, unchanged: None });
            }
        }
        Ok(())
    }

    fn amount(&mut self, layout: &Layout, formula: &'s Formula) -> Result<Amount> {
        self.formula(formula, None, formula.text(), |this| {
            let (span, first_temporary) = (formula.expr.span, this.code.program.vars);
            let (mut code, value) = this.capture(|this| this.value(&formula.expr, &[]))?;
            let (mut result, is_condition) = match value {
                Value::One(operand, Type::Truth) => (operand, true),
                Value::One(operand, kind) if kind.is_number() => (operand, false),
                other => return Err(this.mismatch("a number or a condition", &other, span)),
            };
            let sum = as_sum(&mut code.body, result, first_temporary);
            let (unit, good) = if is_condition { (Unit::Share, Good::More) } else { this.meaning(layout, &sum) };
            this.code.splice(code);
            if !this.sums_at_end() && !is_condition {
                result = this.running_total(sum).into();
            }
            this.check_finite(span, result, || "this is infinite, so it has no mean".into());
            Ok(Amount { output: this.output(result), unit, good, is_condition })
        })
    }

    /// The unit of a sum's first part that is not scaled. It is a cost if each of its parts is.
    fn meaning(&mut self, layout: &Layout, sum: &Sum) -> (Unit, Good) {
        let money = self.ledger(crate::lang::Library::MONEY);
        let metric_of = |var: Var| {
            let is_its_row = |total: &&Reported| self.code.program.outputs[total.output] == var.into();
            layout
                .totals
                .iter()
                .find(is_its_row)
                .map(|total| &total.metric)
                .or(layout.metric(&Key::MONEY).filter(|_| var == money))
        };
        let parts: Vec<(&Metric, f64)> =
            sum.factors.iter().filter_map(|(var, factor)| Some((metric_of(*var)?, *factor))).collect();
        let is_cost =
            !parts.is_empty() && parts.iter().all(|(metric, factor)| (metric.good == Good::Less) == (*factor > 0.0));
        let unit =
            parts.iter().find(|(_, factor)| factor.abs() == 1.0).map_or(Unit::Plain, |(metric, _)| metric.unit.clone());
        (unit, if is_cost { Good::Less } else { Good::More })
    }

    fn running_total(&mut self, Sum { constant, factors }: Sum) -> Var {
        let total = self.code.var();
        for (var, factor) in self.code.follow(total, factors) {
            let part = self.code.op(Op::Mul, &[var.into(), factor.into()]);
            self.code.add(total, part);
        }
        self.code.add(total, constant.into());
        total
    }
}
