//! Appends operations to a tape, and knows which of them a later one can be fused with.

use crate::engine::batch::tape::{Mask, Operation, Storage, Tape};
use crate::program::{CAREER, Op, Operand, Program, Range, Stmt, Var, padded, walk};

pub struct TapeWriter {
    pub tape: Tape,
    /// For each variable, the position of the operation that last wrote it.
    last_write: Vec<Option<usize>>,
    /// No region starts or ends from this position on.
    straight_from: usize,
}

impl TapeWriter {
    pub fn new(program: &Program, ranges: Vec<Range>) -> Self {
        let storage_for = |range: &Range| if range.fits_i32() { Storage::Whole } else { Storage::Real };
        let mut storage: Vec<Storage> = ranges.iter().map(storage_for).collect();
        storage[CAREER as usize] = Storage::Bits;
        walk(&program.body, &mut |stmt| {
            if let Stmt::Seed { stream, .. } = stmt {
                storage[*stream as usize] = Storage::Bits;
            }
        });
        TapeWriter {
            last_write: vec![None; storage.len()],
            straight_from: 0,
            tape: Tape {
                operations: Vec::new(),
                regions: Vec::new(),
                storage,
                ranges,
                first_added: program.vars,
                kept: Vec::new(),
            },
        }
    }

    pub fn push(&mut self, operation: Operation) {
        let position = self.tape.operations.len();
        for var in operation.writes() {
            self.last_write[var as usize] = Some(position);
        }
        if matches!(operation, Operation::Enter(_) | Operation::Leave(_) | Operation::Pause) {
            self.straight_from = position + 1;
        }
        self.tape.operations.push(operation);
    }

    pub fn fresh(&mut self, storage: Storage) -> Var {
        self.tape.storage.push(storage);
        self.tape.ranges.push(Range::ANY);
        self.last_write.push(None);
        self.tape.storage.len() as Var - 1
    }

    pub fn set(&mut self, to: Var, op: Op, args: &[Operand]) {
        self.push(Operation::Compute { to, op, args: padded(args) });
    }

    pub fn compute(&mut self, storage: Storage, op: Op, args: &[Operand]) -> Var {
        let to = self.fresh(storage);
        self.set(to, op, args);
        to
    }

    pub fn converted(&mut self, operand: Operand, storage: Storage) -> Operand {
        if operand.var().is_none() || self.tape.storage_of(operand) == storage {
            return operand;
        }
        self.compute(storage, Op::Copy, &[operand]).into()
    }

    /// Changes `to` within `mask` only, by way of `write`, which changes every lane of the variable that it is given.
    pub fn write_within(&mut self, to: Var, mask: Mask, write: impl FnOnce(&mut Self, Var)) {
        if mask == Mask::ONE {
            return write(self, to);
        }
        let value = self.fresh(self.tape.storage[to as usize]);
        write(self, value);
        self.set(to, Op::Select, &[mask, value.into(), to.into()]);
    }

    /// How `operand` was just worked out, if doing the same now would give the same.
    pub fn origin(&self, operand: Operand) -> Option<(Op, [Operand; 3])> {
        let written = self.last_write[operand.var()? as usize].filter(|position| *position >= self.straight_from)?;
        let Operation::Compute { op, args, .. } = self.tape.operations[written] else { return None };
        let is_unchanged = |arg: Var| self.last_write[arg as usize] < Some(written);
        args.into_iter().filter_map(Operand::var).all(is_unchanged).then_some((op, args))
    }

    /// The lanes of `mask` in which `condition` is as `wanted`.
    pub fn lanes_where(&mut self, mask: Mask, condition: Operand, wanted: bool) -> Mask {
        if let Some(value) = condition.constant() {
            return if (value != 0.0) == wanted { mask } else { Mask::ZERO };
        }
        let (op, a, b) = match self.origin(condition) {
            Some((op, [a, b, Mask::ONE])) if op.is_comparison() => (op, a, b),
            _ => (Op::NotEqual, condition, Operand::ZERO),
        };
        match op.opposite() {
            Some(opposite) if !wanted => self.compute(Storage::Whole, opposite, &[b, a, mask]).into(),
            _ => self.compute(Storage::Whole, op, &[a, b, mask]).into(),
        }
    }

    pub fn union(&mut self, a: Mask, b: Mask) -> Mask {
        match (a, b) {
            (Mask::ZERO, only) | (only, Mask::ZERO) => only,
            _ => self.compute(Storage::Whole, Op::Max, &[a, b]).into(),
        }
    }
}
