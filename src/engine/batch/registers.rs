//! Gives each variable of a tape a register, and each register a column, which it shares where their lives allow.

use rustc_hash::FxHashMap;

use super::frame::{Home, Register};
use super::tape::{Operation, Storage, Tape};
use crate::program::{CAREER, Operand, Var};

/// Numbers the variables and constants that kernels use.
pub struct Registers<'t> {
    pub tape: &'t Tape,
    pub varies: Vec<bool>,
    known: FxHashMap<(Option<Var>, u64, bool), Register>,
    all: Vec<(Register, Option<Var>)>,
    pub constants: Vec<(Register, f64)>,
}

impl<'t> Registers<'t> {
    pub fn new(tape: &'t Tape) -> Self {
        Registers { tape, varies: tape.varying(), known: FxHashMap::default(), all: Vec::new(), constants: Vec::new() }
    }

    pub fn var(&mut self, var: Var) -> Register {
        self.of(var.into(), self.tape.storage[var as usize])
    }

    /// The register of a variable, if anything uses it.
    pub fn used(&self, var: Var) -> Option<Register> {
        self.known.get(&(Some(var), 0, self.tape.storage[var as usize] != Storage::Whole)).copied()
    }

    /// A constant is stored as whichever storage its user wants.
    pub fn of(&mut self, operand: Operand, storage: Storage) -> Register {
        let is_wide = storage != Storage::Whole;
        *self.known.entry((operand.var(), operand.constant().map_or(0, f64::to_bits), is_wide)).or_insert_with(|| {
            let varies = operand.var().is_some_and(|var| self.varies[var as usize]);
            let register = Register::new(self.all.len() as u32, is_wide, varies);
            self.all.push((register, operand.var()));
            self.constants.extend(operand.constant().map(|value| (register, value)));
            register
        })
    }

    /// Variables whose lives do not overlap share a column, the most recently freed first, which keeps the cache warm.
    pub fn homes(&self, lives: &Lives) -> Vec<Home> {
        let mut homes: Vec<Home> = self.all.iter().map(|(register, _)| Home { register: *register, nth: 0 }).collect();
        let (mut events, mut blocks) = (Vec::new(), 0..);
        for (index, (register, var)) in self.all.iter().enumerate() {
            if var.is_some_and(|var| self.tape.kept.binary_search(&var).is_ok()) {
                // Its column is in a store.
                continue;
            }
            match var.filter(|_| register.varies()).map(|var| lives.spans[var as usize]) {
                // An operation may write where it has just read, since it works a block at a time.
                Some((first, last)) => {
                    events.extend([(2 * first + 1, true, index), ((2 * last).max(2 * first + 2), false, index)])
                }
                None => homes[index].nth = blocks.next().unwrap_or_default(),
            }
        }
        events.sort_unstable();
        let mut pools = [(0, Vec::new()), (0, Vec::new())];
        for (_, begins, index) in events {
            let (made, free) = &mut pools[usize::from(homes[index].register.width() == 8)];
            if begins {
                homes[index].nth = free.pop().unwrap_or_else(|| std::mem::replace(made, *made + 1));
            } else {
                free.push(homes[index].nth);
            }
        }
        homes
    }
}

/// The stretch of the tape over which each variable needs its column.
pub struct Lives {
    /// The first and last operations that use it, counted from 1.
    pub uses: Vec<(usize, usize)>,
    spans: Vec<(usize, usize)>,
}

impl Lives {
    pub fn new(tape: &Tape, outputs: &[Operand]) -> Self {
        let mut uses = vec![(usize::MAX, 0); tape.storage.len()];
        let mut touch = |var: Var, position: usize| {
            let (first, last) = &mut uses[var as usize];
            (*first, *last) = (position.min(*first), position.max(*last));
        };
        touch(CAREER, 0);
        let mut held = Vec::new();
        for (position, operation) in (1..).zip(&tape.operations) {
            tape.reads(operation).for_each(|var| touch(var, position));
            operation.writes().for_each(|var| touch(var, position));
            // A roll reads its operands after it has begun to write, so its result cannot take one of their columns.
            tape.reads(operation)
                .filter(|_| matches!(operation, Operation::Roll { .. }))
                .for_each(|var| held.push((var, position)));
        }
        outputs.iter().filter_map(|output| output.var()).for_each(|var| touch(var, tape.operations.len() + 2));
        for var in &tape.kept {
            touch(*var, 0);
            touch(*var, tape.operations.len() + 2);
        }
        let mut lives = Lives { spans: uses.clone(), uses };
        held.into_iter().for_each(|(var, position)| lives.cover(var, position - 1, position - 1));
        lives
    }

    pub fn is_within(&self, var: Var, start: usize, end: usize) -> bool {
        let (first, last) = self.uses[var as usize];
        first > start && last <= end + 1
    }

    /// Keeps the column from before the operation at `start` until after that at `end`.
    pub fn cover(&mut self, var: Var, start: usize, end: usize) {
        let (first, last) = &mut self.spans[var as usize];
        (*first, *last) = ((start + 1).min(*first), (end + 2).max(*last));
    }
}
