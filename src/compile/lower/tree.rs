//! A saved play can be thousands of `if`s inside one another. Such a tree is walked through tables, one for each level, so
//! that a career pays for its depth and not for its size.

use rustc_hash::FxHashMap;

use super::Lowerer;
use super::value::Value;
use crate::error::Result;
use crate::lang::Symbol;
use crate::lang::ast::{Expr, ExprKind, Operator};
use crate::program::{Op, Operand};

/// With fewer tests, working them all out is as quick.
const FEWEST_TESTS: usize = 48;

/// The arms of an `if` that are still to be tested, and its `else`; or, with no arms, a value.
#[derive(Clone, Copy)]
struct Branch<'s>(&'s [(Expr, Expr)], &'s Expr);

impl<'s> Branch<'s> {
    fn new(arms: &'s [(Expr, Expr)], otherwise: &'s Expr) -> Self {
        match (arms, &otherwise.kind) {
            ([], ExprKind::If(arms, otherwise)) => Branch(arms, otherwise),
            _ => Branch(arms, otherwise),
        }
    }

    /// Its first test, and where that leads if it holds and if it does not.
    fn fork(self) -> Option<(&'s Expr, [Self; 2])> {
        let ((test, value), rest) = self.0.split_first()?;
        Some((test, [Branch::new(&[], value), Branch::new(rest, self.1)]))
    }
}

/// The tests at one depth. Each asks whether an operand is less than a threshold.
#[derive(Default)]
struct Level {
    operands: Vec<f64>,
    thresholds: Vec<f64>,
    /// For each test, where "no" and "yes" lead: to a test of the next level, or, from -1 down, to a leaf.
    onward: Vec<f64>,
}

/// Expressions, each numbered once for its text.
#[derive(Default)]
struct Distinct<'s> {
    numbers: FxHashMap<&'s str, usize>,
    all: Vec<&'s Expr>,
}

impl<'s> Distinct<'s> {
    fn number(&mut self, expr: &'s Expr, text: &'s str) -> f64 {
        *self.numbers.entry(text).or_insert_with(|| {
            self.all.push(expr);
            self.all.len() - 1
        }) as f64
    }
}

/// The left side of `x < 5` or `x >= 5`, the number, and whether it is the first of the two.
fn comparison(test: &Expr) -> Option<(&Expr, f64, bool)> {
    let ExprKind::Chain(left, rest) = &test.kind else { return None };
    let [(operator @ (Operator::Less | Operator::AtLeast), right)] = &rest[..] else { return None };
    Some((left, right.plain_number()?.0, *operator == Operator::Less))
}

impl<'s> Lowerer<'s> {
    /// `None` unless `tree` makes a choice, is large, has constant leaves, and has tests that do nothing else.
    pub fn large_tree(&mut self, tree: &'s Expr, expected: &[Symbol]) -> Result<Option<Value>> {
        if !self.choices.is_deciding {
            return Ok(None);
        }
        let source = self.frame().source;
        let (mut operands, mut leaves, mut levels) = (Distinct::default(), Distinct::default(), Vec::new());
        let (mut branches, mut truths) = (vec![Branch::new(&[], tree)], Vec::new());
        while !branches.is_empty() {
            let mut level = Level::default();
            for (test, [holds, fails]) in std::mem::take(&mut branches).into_iter().filter_map(Branch::fork) {
                let (operand, threshold, is_less) = comparison(test).unwrap_or((test, 0.5, false));
                level.operands.push(operands.number(operand, source.slice(operand.span)));
                truths.resize(operands.all.len(), comparison(test).is_none());
                level.thresholds.push(threshold);
                for next in if is_less { [fails, holds] } else { [holds, fails] } {
                    level.onward.push(match next {
                        Branch([], leaf) => -1.0 - leaves.number(leaf, source.slice(leaf.span)),
                        _ => {
                            branches.push(next);
                            branches.len() as f64 - 1.0
                        }
                    });
                }
            }
            levels.push(level);
        }
        if levels.iter().map(|level| level.operands.len()).sum::<usize>() < FEWEST_TESTS {
            return Ok(None);
        }
        let first_temporary = self.code.program.vars;
        let (work, (operands, leaves)) = self.capture(|this| {
            let operand =
                |(expr, is_truth): (&&'s Expr, bool)| if is_truth { this.truth(expr) } else { this.number(expr) };
            let operands = operands.all.iter().zip(truths).map(operand).collect::<Result<Vec<_>>>()?;
            Ok((
                operands,
                leaves
                    .all
                    .iter()
                    .map(|leaf| Ok((this.value(leaf, expected)?, leaf.span)))
                    .collect::<Result<Vec<_>>>()?,
            ))
        })?;
        let constants: Option<Vec<Vec<f64>>> = leaves.iter().map(|(value, _)| value.constants()).collect();
        let Some(constants) = constants.filter(|_| work.body.is_empty() || work.is_pure(first_temporary)) else {
            return Ok(None);
        };
        self.code.splice(work);
        let leaf = self.walk(&levels, &operands)?;
        let shape = self.common_to_all(&leaves.iter().map(|(value, span)| (value, *span)).collect::<Vec<_>>())?;
        let part = |part| {
            let values: Vec<f64> = constants.iter().map(|leaf| leaf.get(part).copied().unwrap_or(0.0)).collect();
            self.code.element(&values, leaf)
        };
        Ok(Some(
            shape.with_parts(&(0..constants.iter().map(Vec::len).max().unwrap_or(0)).map(part).collect::<Vec<_>>()),
        ))
    }

    /// The number of the leaf that a career comes to.
    fn walk(&mut self, levels: &[Level], operands: &[Operand]) -> Result<Operand> {
        let reached = self.code.var();
        self.block(|Self { code, .. }, done| {
            let mut test = Operand::ZERO;
            for level in levels {
                let (which, threshold) = (code.element(&level.operands, test), code.element(&level.thresholds, test));
                let used = (0..)
                    .map(f64::from)
                    .zip(operands.iter().copied())
                    .filter(|(number, _)| level.operands.contains(number));
                let operand = code.pick(which, used);
                let is_less = code.op(Op::Less, &[operand, threshold]);
                let way = code.sum([test, test, is_less]);
                test = code.element(&level.onward, way);
                code.assign(reached, test);
                let is_leaf = code.op(Op::Less, &[test, Operand::ZERO]);
                code.exit_if(is_leaf, done);
            }
            Ok(())
        })?;
        Ok(self.code.op(Op::Sub, &[(-1.0).into(), reached.into()]))
    }
}
