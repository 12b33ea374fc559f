//! A program without branches: a straight list of operations, whose masks are variables like any other.

use crate::program::dice::Dice;
use crate::program::{CAREER, Op, Operand, Range, Var, VarSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Whole,
    Real,
    /// A hash, or a stream's state.
    Bits,
}

/// A truth for each lane: whether it is on the path at hand. `ONE` is every lane and `ZERO` none.
pub type Mask = Operand;

#[derive(Clone, Debug)]
pub enum Operation {
    /// A comparison is false outside the mask that is its third operand.
    Compute {
        to: Var,
        op: Op,
        args: [Operand; 3],
    },
    /// `to = op(to, amount)`, within the mask.
    Update {
        to: Var,
        op: Op,
        amount: Operand,
        mask: Mask,
    },
    /// `(value + offset) // divisor`, for whole numbers.
    Quotient {
        to: Var,
        value: Var,
        offset: f64,
        divisor: f64,
    },
    Seed {
        stream: Var,
        name: u64,
    },
    /// Only the lanes in the mask advance their streams.
    Roll {
        to: Var,
        stream: Var,
        dice: Dice,
        count: Operand,
        sides: Operand,
        mask: Mask,
    },
    Check {
        holds: Operand,
        mask: Mask,
    },
    /// Ends a career's start. All that follows is a turn.
    Pause,
    /// Starts the region with this number, or a round of it if it is a loop.
    Enter(usize),
    Leave(usize),
}

/// Operations that are skipped when no lane needs them, and narrowed when few do.
#[derive(Clone, Debug)]
pub struct Region {
    pub mask: Var,
    pub kind: RegionKind,
    /// Of the program's own variables, those that are live on entry, and those that may be afterwards.
    pub live_before: VarSet,
    pub live_after: VarSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Branch,
    /// Its rounds count towards a career's limit.
    CountedLoop,
    /// It is known to end.
    BoundedLoop,
}

pub struct Tape {
    pub operations: Vec<Operation>,
    pub regions: Vec<Region>,
    pub storage: Vec<Storage>,
    pub ranges: Vec<Range>,
    /// Variables from this one on are masks and temporaries that the program does not have.
    pub first_added: Var,
    /// The variables whose values outlast a pause.
    pub kept: Vec<Var>,
}

impl Operation {
    pub fn writes(&self) -> impl Iterator<Item = Var> {
        match *self {
            Operation::Compute { to, .. } | Operation::Update { to, .. } | Operation::Quotient { to, .. } => {
                [Some(to), None]
            }
            Operation::Seed { stream, .. } => [Some(stream), None],
            Operation::Roll { to, stream, .. } => [Some(to), Some(stream)],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

impl Tape {
    pub fn reads(&self, operation: &Operation) -> impl Iterator<Item = Var> {
        let none = Operand::ZERO;
        let operands = match *operation {
            Operation::Compute { args: [a, b, c], .. } => [a, b, c, none],
            Operation::Update { to, amount, mask, .. } => [to.into(), amount, mask, none],
            Operation::Quotient { value, .. } => [value.into(), none, none, none],
            Operation::Seed { .. } => [CAREER.into(), none, none, none],
            Operation::Roll { stream, count, sides, mask, .. } => [stream.into(), count, sides, mask],
            Operation::Check { holds, mask } => [holds, mask, none, none],
            Operation::Enter(region) | Operation::Leave(region) => [self.regions[region].mask.into(), none, none, none],
            Operation::Pause => [none; 4],
        };
        operands.into_iter().filter_map(Operand::var)
    }

    pub fn storage_of(&self, operand: Operand) -> Storage {
        match operand {
            Operand::Var(var) => self.storage[var as usize],
            Operand::Const(value) if Range::only(value).fits_i32() => Storage::Whole,
            Operand::Const(_) => Storage::Real,
        }
    }

    /// Removes the operations whose results nothing reads: mostly masks that were made in case they were needed.
    pub fn sweep(&mut self, outputs: &[Operand]) {
        let mut needed = vec![false; self.storage.len()];
        outputs.iter().filter_map(|output| output.var()).for_each(|var| needed[var as usize] = true);
        let is_needed = |operation: &Operation, needed: &[bool]| {
            operation.writes().next().is_none() || operation.writes().any(|var| needed[var as usize])
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for operation in self.operations.iter().rev() {
                if is_needed(operation, &needed) {
                    self.reads(operation)
                        .for_each(|var| changed |= !std::mem::replace(&mut needed[var as usize], true));
                }
            }
        }
        self.operations.retain(|operation| is_needed(operation, &needed));
    }

    /// Removes copies of masks, by having the mask made where it is to be copied to.
    pub fn merge_masks(&mut self) {
        let mut uses = vec![(usize::MAX, 0); self.storage.len()];
        for (position, operation) in self.operations.iter().enumerate() {
            self.reads(operation)
                .chain(operation.writes())
                .for_each(|var| uses[var as usize] = (position.min(uses[var as usize].0), position));
        }
        for position in 0..self.operations.len() {
            let Operation::Compute { to, op: Op::Copy, args: [Operand::Var(from), ..] } = self.operations[position]
            else {
                continue;
            };
            let (made, last_use) = uses[from as usize];
            if to.min(from) < self.first_added
                || self.storage[to as usize] != self.storage[from as usize]
                || last_use != position
            {
                continue;
            }
            let mut depth = 0;
            let is_free = self.operations[made + 1..position].iter().all(|operation| {
                depth += i32::from(matches!(operation, Operation::Enter(_)))
                    - i32::from(matches!(operation, Operation::Leave(_)));
                depth >= 0 && self.reads(operation).chain(operation.writes()).all(|var| var != to)
            });
            if is_free && depth == 0 {
                (made..=position).for_each(|operation| self.rename(operation, from, to));
                uses[to as usize].0 = uses[to as usize].0.min(made);
            }
        }
        self.operations.retain(
            |operation| !matches!(operation, Operation::Compute { to, op: Op::Copy, args } if args[0] == Operand::Var(*to)),
        );
    }

    fn rename(&mut self, operation: usize, from: Var, to: Var) {
        let (written, read): (Option<&mut Var>, Vec<&mut Operand>) = match &mut self.operations[operation] {
            Operation::Compute { to, args, .. } => (Some(to), args.iter_mut().collect()),
            Operation::Update { mask, .. } | Operation::Roll { mask, .. } | Operation::Check { mask, .. } => {
                (None, vec![mask])
            }
            Operation::Enter(region) => (Some(&mut self.regions[*region].mask), Vec::new()),
            Operation::Quotient { .. } | Operation::Seed { .. } | Operation::Leave(_) | Operation::Pause => return,
        };
        written.into_iter().filter(|var| **var == from).for_each(|var| *var = to);
        read.into_iter().filter(|operand| **operand == from.into()).for_each(|operand| *operand = to.into());
    }

    /// Which variables can differ between lanes. The rest, such as the cost of the third retry, are worked out once.
    pub fn varying(&self) -> Vec<bool> {
        let mut varies: Vec<bool> = self.storage.iter().map(|storage| *storage == Storage::Bits).collect();
        self.kept.iter().for_each(|var| varies[*var as usize] = true);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for operation in &self.operations {
                if self.reads(operation).any(|var| varies[var as usize]) {
                    operation.writes().for_each(|var| changed |= !std::mem::replace(&mut varies[var as usize], true));
                }
            }
        }
        varies
    }
}

/// Roughly the cycles that an operator takes on a block of 16 lanes.
pub fn cost_of(op: Op, storage: Storage) -> u32 {
    match op {
        Op::Pow => 400,
        Op::Div | Op::FloorDiv | Op::Mod | Op::Sqrt => 10,
        Op::Lookup(_) => LOOKUP_COST,
        _ if storage == Storage::Whole => 2,
        _ => 3,
    }
}

pub const DIE_COST: u32 = 10;
pub const LOOKUP_COST: u32 = 10;
