//! Works out what narrowing each region would have to move, and what a round of it costs.

use std::collections::BTreeMap;

use super::frame::Register;
use super::registers::{Lives, Registers};
use super::tape::{DIE_COST, Operation, Region, RegionKind, Tape, cost_of};
use crate::program::Var;

/// A region, as the machine needs it to decide on narrowing.
pub struct Gate {
    pub mask: Register,
    pub kind: RegionKind,
    /// The position of its `Leave`.
    pub end: usize,
    /// What narrowing must copy in.
    pub inputs: Vec<Register>,
    /// What it need only make room for.
    pub fresh: Vec<Register>,
    /// Which of those it must put back.
    pub outputs: Vec<Register>,
    /// Roughly the cycles that one round takes for each block.
    pub cost: u32,
}

/// The most that a region does with a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Read,
    Written,
}

/// The variables that a region shares with the code around it, which must keep their columns throughout it.
pub type Uses = BTreeMap<Var, Use>;

/// What has been seen of a region so far.
#[derive(Default)]
struct Survey {
    /// The position of its `Enter`.
    start: usize,
    cost: u32,
    uses: Uses,
}

impl Survey {
    fn add_use(&mut self, var: Var, how: Use) {
        let most = self.uses.entry(var).or_insert(how);
        *most = how.max(*most);
    }

    fn add_operation(&mut self, operation: &Operation, registers: &Registers) {
        for var in registers.tape.reads(operation) {
            self.add_use(var, Use::Read);
        }
        for var in operation.writes() {
            self.add_use(var, Use::Written);
        }
        self.cost += cost(operation, registers);
    }

    fn add_nested(&mut self, inner: &Survey) {
        // A nested region narrows by itself, so only part of its cost follows this one's width.
        self.cost += inner.cost.min(24 + inner.cost / 4);
        for (var, how) in &inner.uses {
            self.add_use(*var, *how);
        }
    }

    fn gate(&self, region: &Region, end: usize, lives: &Lives, registers: &mut Registers) -> Gate {
        let (mut inputs, mut fresh) = (Vec::new(), Vec::new());
        let (mut outputs, mut fresh_outputs) = (Vec::new(), Vec::new());
        for (&var, &how) in &self.uses {
            if var == region.mask || !registers.varies[var as usize] {
                continue;
            }
            let (is_live_before, is_live_after) = if var < registers.tape.first_added {
                (region.live_before.contains(var), region.live_after.contains(var))
            } else {
                let (first, last) = lives.uses[var as usize];
                (first <= self.start, last > end + 1)
            };
            let (moved, put_back) = match (is_live_before, how) {
                (true, _) => (&mut inputs, &mut outputs),
                (false, Use::Written) => (&mut fresh, &mut fresh_outputs),
                (false, _) => continue,
            };
            moved.push(registers.var(var));
            if how == Use::Written && is_live_after {
                put_back.push(registers.var(var));
            }
        }
        outputs.append(&mut fresh_outputs);
        let mask = registers.var(region.mask);
        // A branch leaves in its mask the lanes that reach its end.
        if region.kind == RegionKind::Branch && self.uses.get(&region.mask) == Some(&Use::Written) {
            outputs.push(mask);
        }
        Gate { mask, kind: region.kind, end, inputs, fresh, outputs, cost: self.cost }
    }
}

fn cost(operation: &Operation, registers: &Registers) -> u32 {
    match *operation {
        Operation::Compute { to, .. } | Operation::Update { to, .. } | Operation::Quotient { to, .. }
            if !registers.varies[to as usize] =>
        {
            0
        }
        Operation::Compute { to, op, .. } | Operation::Update { to, op, .. } => {
            cost_of(op, registers.tape.storage[to as usize])
        }
        Operation::Seed { .. } | Operation::Roll { .. } => DIE_COST,
        Operation::Quotient { .. } => 4,
        Operation::Check { .. } | Operation::Enter(_) | Operation::Leave(_) | Operation::Pause => 1,
    }
}

/// Each region's gate and uses, by the position of its `Enter`.
pub fn gates(tape: &Tape, lives: &Lives, registers: &mut Registers) -> BTreeMap<usize, (Gate, Uses)> {
    let mut gates = BTreeMap::new();
    let mut open: Vec<Survey> = Vec::new();
    for (position, operation) in tape.operations.iter().enumerate() {
        if let Operation::Enter(_) = operation {
            open.push(Survey { start: position, ..Survey::default() });
        }
        if let Some(innermost) = open.last_mut() {
            innermost.add_operation(operation, registers);
        }
        if let Operation::Leave(region) = operation
            && let Some(mut survey) = open.pop()
        {
            survey.uses.retain(|var, _| !lives.is_within(*var, survey.start, position));
            if let Some(outer) = open.last_mut() {
                outer.add_nested(&survey);
            }
            let gate = survey.gate(&tape.regions[*region], position, lives, registers);
            gates.insert(survey.start, (gate, survey.uses));
        }
    }
    gates
}
