//! Instruction selection: the cheapest operations that do an assignment within a mask.

use std::sync::Arc;

use super::writer::TapeWriter;
use crate::engine::batch::tape::{Mask, Operation, Storage};
use crate::program::{Op, Operand, Range, Steps, Var, padded};

/// `(value + offset) // divisor`, for whole numbers, which needs no division.
#[derive(Clone, Copy)]
struct Quotient {
    value: Var,
    offset: f64,
    divisor: f64,
}

impl Quotient {
    fn into_var(self, to: Var) -> Operation {
        Operation::Quotient { to, value: self.value, offset: self.offset, divisor: self.divisor }
    }
}

fn is_power_of_two(value: f64) -> bool {
    value.to_bits() << 12 == 0
}

impl TapeWriter {
    /// `to = op(args)`, for the lanes of `mask`.
    pub fn assign(&mut self, to: Var, op: Op, mut args: [Operand; 3], mask: Mask, tables: &[Arc<Steps>]) {
        let storage = self.tape.storage[to as usize];
        let is_update = args[0] == to.into() && (storage == Storage::Real || self.tape.storage_of(args[1]) == storage);
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max if is_update && mask != Mask::ONE => {
                return self.push(Operation::Update { to, op, amount: args[1], mask });
            }
            Op::Copy if mask != Mask::ONE => {
                let value = self.converted(args[0], storage);
                return self.set(to, Op::Select, &[mask, value, to.into()]);
            }
            _ if op.is_comparison() && storage == Storage::Real => {
                let truth = self.compute(Storage::Whole, op, &[args[0], args[1], Mask::ONE]);
                return self.assign(to, Op::Copy, padded(&[truth.into()]), mask, tables);
            }
            _ if op.is_comparison() => args[2] = Mask::ONE,
            Op::Select => {
                args[0] = self.converted(args[0], Storage::Whole);
                args[1] = self.converted(args[1], storage);
                args[2] = self.converted(args[2], storage);
            }
            Op::Lookup(table) => args[0] = self.within_table(args[0], &tables[table as usize]),
            _ => {}
        }
        match self.as_quotient(op, args).filter(|_| storage == Storage::Whole) {
            Some(quotient) if op == Op::Mod => {
                let times = self.fresh(storage);
                self.push(quotient.into_var(times));
                let multiple = self.compute(storage, Op::Mul, &[times.into(), quotient.divisor.into()]);
                self.write_within(to, mask, |this, to| {
                    this.set(to, Op::Sub, &[quotient.value.into(), multiple.into()])
                });
            }
            Some(quotient) => self.write_within(to, mask, |this, to| this.push(quotient.into_var(to))),
            None => self.write_within(to, mask, |this, to| this.set(to, op, &args)),
        }
    }

    /// Brings a whole key within the stretch where a long table changes, so that the table can be an array.
    fn within_table(&mut self, key: Operand, table: &Steps) -> Operand {
        let mut edges = table.starts.iter().filter(|start| start.abs() < 1e9).map(|start| start.ceil());
        let (Some(var), Some(first), Some(last)) = (key.var(), edges.next(), edges.next_back()) else { return key };
        let keys = self.tape.ranges[var as usize];
        let is_needless = keys.high - keys.low < 1e4 || table.starts.len() < 24;
        let has_far_edges = table.starts.iter().any(|start| (1e9..f64::MAX).contains(&start.abs()));
        if self.tape.storage_of(key) != Storage::Whole || is_needless || has_far_edges {
            return key;
        }
        let raised = self.compute(Storage::Whole, Op::Max, &[key, (first - 1.0).into()]);
        let within = self.compute(Storage::Whole, Op::Min, &[raised.into(), last.into()]);
        self.tape.ranges[within as usize] = Range::whole(first - 1.0, last);
        within.into()
    }

    /// If this divides a whole number by a constant one, and rounds.
    fn as_quotient(&self, op: Op, [a, b, _]: [Operand; 3]) -> Option<Quotient> {
        let (value, divisor) = match op {
            Op::FloorDiv | Op::Mod => (a, b.constant()?),
            Op::Floor | Op::Ceil | Op::Round => match self.origin(a)? {
                (Op::Div, [value, Operand::Const(divisor), _]) => (value, divisor),
                (Op::Mul, [value, Operand::Const(share), _]) if is_power_of_two(share) => (value, share.recip()),
                _ => return None,
            },
            _ => return None,
        };
        let offset = match op {
            Op::Ceil => divisor - 1.0,
            Op::Round => (divisor / 2.0).floor(),
            _ => 0.0,
        };
        // Up to a million, no quotient lies within the slack of a whole number without being one.
        let is_exact =
            self.tape.storage_of(value) == Storage::Whole && divisor.fract() == 0.0 && (1.0..=1e6).contains(&divisor);
        is_exact.then_some(Quotient { value: value.var()?, offset, divisor })
    }
}
