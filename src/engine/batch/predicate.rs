//! Turns exits into masks, and marks the regions that are worth narrowing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::tape::{DIE_COST, Kind, Mask, Operation, Region, Tape, cost_of};
use crate::program::liveness::Liveness;
use crate::program::{CAREER, Label, Op, Operand, Program, Range, Steps, Stmt, Var, VarSet, padded, walk};

/// What is left of a block must cost this much to become a region.
const LEAST_REGION_COST: u32 = 16;

/// The regions of one block lie inside one another, and each lists what all the later ones use. Past this many, one
/// starts only where the rest has halved, which keeps those lists in proportion to the block.
const MOST_CLOSE_REGIONS: usize = 24;

pub fn predicate(program: &Program, liveness: &Liveness, ranges: Vec<Range>) -> Tape {
    let mut kinds: Vec<Kind> =
        ranges.iter().map(|range| if range.fits_i32() { Kind::Whole } else { Kind::Real }).collect();
    kinds[CAREER as usize] = Kind::Bits;
    walk(&program.body, &mut |stmt| {
        if let Stmt::Seed { stream, .. } = stmt {
            kinds[*stream as usize] = Kind::Bits;
        }
    });
    let mut builder = Builder {
        liveness,
        tables: &program.tables,
        shapes: vec![Shape::default(); program.labels as usize],
        open: Vec::new(),
        last_write: vec![0; kinds.len()],
        straight_from: 0,
        tape: Tape { steps: Vec::new(), regions: Vec::new(), kinds, ranges, first_added: program.vars },
    };
    builder.measure(&program.body, &mut Vec::new());
    builder.list(&program.body, Mask::ONE);
    builder.tape.sweep(&program.outputs);
    builder.tape.merge_masks();
    builder.tape
}

/// What is known of a block or a loop before its steps are made.
#[derive(Clone, Default)]
struct Shape {
    cost: u32,
    /// The labels further out that it has exits from.
    escapes: Vec<Label>,
}

/// A block or a loop that is being made.
struct Open {
    label: Label,
    is_loop: bool,
    /// The lanes that have left it so far.
    left: Mask,
    /// Whether `left` is a variable to be updated in place, as a region needs.
    pinned: bool,
    /// Whether lanes may be waiting after it, so that what they need must not be overwritten.
    has_waiting: bool,
}

struct Builder<'p> {
    liveness: &'p Liveness,
    tables: &'p [Arc<Steps>],
    shapes: Vec<Shape>,
    open: Vec<Open>,
    /// For each variable, one more than the position of the step that last wrote it.
    last_write: Vec<usize>,
    /// No region starts or ends from this step on.
    straight_from: usize,
    tape: Tape,
}

impl Builder<'_> {
    fn cost(&self, stmt: &Stmt) -> u32 {
        match stmt {
            Stmt::Set { to, op, .. } => cost_of(*op, self.tape.kinds[*to as usize]),
            Stmt::Seed { .. } | Stmt::Roll { .. } | Stmt::Note { .. } => DIE_COST,
            Stmt::Exit { condition, .. } | Stmt::Check { holds: condition, .. } => condition.var().is_some().into(),
            Stmt::Block { label, .. } | Stmt::Loop { label, .. } => self.shapes[*label as usize].cost,
        }
    }

    fn measure(&mut self, body: &[Stmt], exits: &mut Vec<Label>) {
        for stmt in body {
            match stmt {
                Stmt::Exit { from, .. } => exits.push(*from),
                Stmt::Block { label, body } | Stmt::Loop { label, body, .. } => {
                    let mut escapes = Vec::new();
                    self.measure(body, &mut escapes);
                    escapes.sort_unstable();
                    escapes.dedup();
                    escapes.retain(|from| from != label);
                    exits.extend(&escapes);
                    self.shapes[*label as usize] =
                        Shape { cost: body.iter().map(|stmt| self.cost(stmt)).sum(), escapes };
                }
                _ => {}
            }
        }
    }

    fn push(&mut self, step: Operation) {
        step.writes().for_each(|var| self.last_write[var as usize] = self.tape.steps.len() + 1);
        if matches!(step, Operation::Enter(_) | Operation::Leave(_)) {
            self.straight_from = self.tape.steps.len() + 1;
        }
        self.tape.steps.push(step);
    }

    fn fresh(&mut self, kind: Kind) -> Var {
        self.tape.kinds.push(kind);
        self.tape.ranges.push(Range::ANY);
        self.last_write.push(0);
        self.tape.kinds.len() as Var - 1
    }

    fn compute(&mut self, kind: Kind, op: Op, args: &[Operand]) -> Var {
        let to = self.fresh(kind);
        self.push(Operation::Compute { to, op, args: padded(args) });
        to
    }

    fn converted(&mut self, operand: Operand, kind: Kind) -> Operand {
        if operand.var().is_none() || self.tape.kind(operand) == kind {
            operand
        } else {
            self.compute(kind, Op::Copy, &[operand]).into()
        }
    }

    /// How `operand` was just worked out, if a later step could do the same again and so fuse it.
    fn origin(&self, operand: Operand) -> Option<(Op, [Operand; 3])> {
        let written = self.last_write[operand.var()? as usize];
        let Operation::Compute { op, args, .. } =
            *self.tape.steps[self.straight_from..].get(written.checked_sub(self.straight_from + 1)?)?
        else {
            return None;
        };
        args.iter().filter_map(|arg| arg.var()).all(|arg| self.last_write[arg as usize] < written).then_some((op, args))
    }

    /// The lanes of `mask` in which `condition` is as `wanted`.
    fn gate(&mut self, mask: Mask, condition: Operand, wanted: bool) -> Mask {
        if let Some(value) = condition.constant() {
            return if (value != 0.0) == wanted { mask } else { Mask::ZERO };
        }
        let (op, a, b) = match self.origin(condition) {
            Some((op, [a, b, Mask::ONE])) if op.is_comparison() => (op, a, b),
            _ => (Op::NotEqual, condition, Operand::ZERO),
        };
        match op.opposite().filter(|_| !wanted) {
            Some(opposite) => self.compute(Kind::Whole, opposite, &[b, a, mask]).into(),
            None => self.compute(Kind::Whole, op, &[a, b, mask]).into(),
        }
    }

    fn either(&mut self, a: Mask, b: Mask) -> Mask {
        match (a, b) {
            (Mask::ZERO, only) | (only, Mask::ZERO) => only,
            _ => self.compute(Kind::Whole, Op::Max, &[a, b]).into(),
        }
    }

    /// The mask that a write to `var` needs: none, unless a lane that is waiting elsewhere still needs the old value.
    fn protecting(&self, var: Var, mask: Mask) -> Mask {
        if self.open.iter().any(|open| open.has_waiting && self.liveness.after(open.label).contains(var)) {
            mask
        } else {
            Mask::ONE
        }
    }

    /// Writes to `to` by way of `write`, which itself writes every lane.
    fn write(&mut self, to: Var, mask: Mask, write: impl FnOnce(&mut Self, Var)) {
        if self.protecting(to, mask) == Mask::ONE {
            return write(self, to);
        }
        let value = self.fresh(self.tape.kinds[to as usize]);
        write(self, value);
        self.push(Operation::Compute { to, op: Op::Select, args: [mask, value.into(), to.into()] });
    }

    fn set(&mut self, to: Var, op: Op, mut args: [Operand; 3], mask: Mask) {
        let (kind, is_masked) = (self.tape.kinds[to as usize], self.protecting(to, mask) != Mask::ONE);
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max
                if is_masked && args[0] == to.into() && (kind == Kind::Real || self.tape.kind(args[1]) == kind) =>
            {
                return self.push(Operation::Update { to, op, amount: args[1], mask });
            }
            Op::Copy if is_masked => {
                let value = self.converted(args[0], kind);
                return self.push(Operation::Compute { to, op: Op::Select, args: [mask, value, to.into()] });
            }
            Op::Select => {
                args =
                    [self.converted(args[0], Kind::Whole), self.converted(args[1], kind), self.converted(args[2], kind)]
            }
            Op::Lookup(table) => args[0] = self.within_table(args[0], &self.tables[table as usize]),
            _ if op.is_comparison() && kind == Kind::Real => {
                let truth = self.compute(Kind::Whole, op, &[args[0], args[1], Mask::ONE]);
                return self.set(to, Op::Copy, padded(&[truth.into()]), mask);
            }
            _ if op.is_comparison() => args[2] = Mask::ONE,
            _ => {}
        }
        match self.quotient(op, args).filter(|_| kind == Kind::Whole) {
            Some((value, offset, divisor)) if op == Op::Mod => {
                let quotient = self.fresh(kind);
                self.push(Operation::Quotient { to: quotient, value, offset, divisor });
                let multiple = self.compute(kind, Op::Mul, &[quotient.into(), divisor.into()]);
                self.write(to, mask, |this, to| {
                    this.push(Operation::Compute { to, op: Op::Sub, args: padded(&[value.into(), multiple.into()]) })
                });
            }
            Some((value, offset, divisor)) => {
                self.write(to, mask, |this, to| this.push(Operation::Quotient { to, value, offset, divisor }))
            }
            None => self.write(to, mask, |this, to| this.push(Operation::Compute { to, op, args })),
        }
    }

    /// Brings a whole key within the stretch where a long table changes, so that the table can be an array.
    fn within_table(&mut self, key: Operand, table: &Steps) -> Operand {
        let mut edges = table.starts.iter().filter(|start| start.abs() < 1e9).map(|start| start.ceil());
        let (Some(var), Some(first), Some(last)) = (key.var(), edges.next(), edges.next_back()) else { return key };
        let keys = self.tape.ranges[var as usize];
        if self.tape.kind(key) != Kind::Whole
            || keys.high - keys.low < 1e4
            || table.starts.len() < 24
            || table.starts.iter().any(|start| (1e9..f64::MAX).contains(&start.abs()))
        {
            return key;
        }
        let raised = self.compute(Kind::Whole, Op::Max, &[key, (first - 1.0).into()]);
        let within = self.compute(Kind::Whole, Op::Min, &[raised.into(), last.into()]);
        self.tape.ranges[within as usize] = Range::whole(first - 1.0, last);
        within.into()
    }

    /// A whole number divided by a constant one and rounded, which needs no division.
    fn quotient(&self, op: Op, [a, b, _]: [Operand; 3]) -> Option<(Var, f64, f64)> {
        let (value, divisor) = match (op, self.origin(a)) {
            (Op::FloorDiv | Op::Mod, _) => (a, b.constant()?),
            (Op::Floor | Op::Ceil | Op::Round, Some((Op::Div, [value, Operand::Const(divisor), _]))) => {
                (value, divisor)
            }
            (Op::Floor | Op::Ceil | Op::Round, Some((Op::Mul, [value, Operand::Const(share), _])))
                if share.to_bits() << 12 == 0 =>
            {
                (value, share.recip())
            }
            _ => return None,
        };
        let offset = match op {
            Op::Ceil => divisor - 1.0,
            Op::Round => (divisor / 2.0).floor(),
            _ => 0.0,
        };
        // Up to a million, no quotient lies within the slack of a whole number without being one.
        let is_exact = self.tape.kind(value) == Kind::Whole && divisor.fract() == 0.0 && (1.0..=1e6).contains(&divisor);
        is_exact.then_some((value.var()?, offset, divisor))
    }

    /// Makes the steps of `body` for the lanes in `mask`, and returns the lanes that reach its end.
    fn list(&mut self, body: &[Stmt], mut mask: Mask) -> Mask {
        let mut remaining: u32 = body.iter().map(|stmt| self.cost(stmt)).sum();
        let (mut regions, mut thinned_at, mut since_region) = (Vec::new(), None, u32::MAX);
        let mut last_exit = FxHashMap::default();
        for (position, stmt) in body.iter().enumerate() {
            match stmt {
                Stmt::Exit { from, .. } => drop(last_exit.insert(*from, position)),
                Stmt::Block { label, .. } | Stmt::Loop { label, .. } => {
                    last_exit.extend(self.shapes[*label as usize].escapes.iter().map(|from| (*from, position)))
                }
                _ => {}
            }
        }
        for (position, stmt) in body.iter().enumerate() {
            let cost = self.cost(stmt);
            // Another test for an exit may thin the lanes further, and a loop is a region by itself.
            let starts_work = match stmt {
                Stmt::Set { op, .. } => !op.is_comparison(),
                Stmt::Exit { .. } => false,
                _ => true,
            };
            if let (Some((label, since)), Some(var), true) = (thinned_at, mask.var(), starts_work) {
                let only_a_loop = matches!(stmt, Stmt::Loop { .. }) && remaining - cost < LEAST_REGION_COST;
                let least_gap = if regions.len() < MOST_CLOSE_REGIONS { LEAST_REGION_COST / 2 } else { remaining };
                if remaining >= LEAST_REGION_COST && since_region >= least_gap && !only_a_loop {
                    let mut live: VarSet = self.liveness.after(label).clone();
                    body[since..position].iter().filter_map(Stmt::written).for_each(|var| live.insert(var));
                    regions.push(
                        self.enter(var, None, live, |label| {
                            last_exit.get(&label).is_some_and(|last| *last >= position)
                        }),
                    );
                    since_region = 0;
                }
                thinned_at = None;
            }
            let before = mask;
            mask = self.statement(stmt, mask);
            (remaining, since_region) = (remaining - cost, since_region.saturating_add(cost));
            if let Stmt::Exit { onward: label, .. } | Stmt::Block { label, .. } | Stmt::Loop { label, .. } = stmt {
                thinned_at = (mask != before).then_some((*label, position + 1));
            }
            if mask == Mask::ZERO {
                break;
            }
        }
        for region in regions.into_iter().rev() {
            let own = self.tape.regions[region].mask;
            if mask != Mask::ZERO && mask != own.into() {
                self.push(Operation::Compute { to: own, op: Op::Copy, args: padded(&[mask]) });
                mask = own.into();
            }
            self.push(Operation::Leave(region));
        }
        mask
    }

    /// Starts a region, whose statements leave the blocks and loops that `is_left` picks.
    fn enter(
        &mut self,
        mask: Var,
        repeats: Option<bool>,
        live_before: VarSet,
        is_left: impl Fn(Label) -> bool,
    ) -> usize {
        let mut live_after = VarSet::default();
        for index in 0..self.open.len() {
            let Open { label, is_loop, left, pinned, .. } = self.open[index];
            live_after.absorb(self.liveness.after(label));
            if is_loop && repeats.is_none() && index + 1 == self.open.len() {
                live_after.absorb(self.liveness.loop_head(label));
            }
            if !pinned && (is_left(label) || left == mask.into()) {
                (self.open[index].left, self.open[index].pinned) =
                    (self.compute(Kind::Whole, Op::Copy, &[left]).into(), true);
            }
        }
        self.tape.regions.push(Region { mask, repeats, live_before, live_after });
        self.push(Operation::Enter(self.tape.regions.len() - 1));
        self.tape.regions.len() - 1
    }

    fn statement(&mut self, stmt: &Stmt, mask: Mask) -> Mask {
        match *stmt {
            Stmt::Set { to, op, args } => self.set(to, op, args, mask),
            Stmt::Seed { stream, name } => self.push(Operation::Seed { stream, name }),
            Stmt::Roll { to, stream, ref dice, count, sides } => {
                let advancing = self.protecting(stream, mask);
                self.write(to, mask, |this, to| {
                    this.push(Operation::Roll { to, stream, dice: dice.clone(), count, sides, mask: advancing })
                });
            }
            Stmt::Check { holds, .. } => {
                let holds = self.converted(holds, Kind::Whole);
                self.push(Operation::Check { holds, mask });
            }
            Stmt::Note { ref values, .. } => {
                self.push(Operation::Note { days: [values[0], values[1]], totals: values[2..].into(), mask })
            }
            Stmt::Exit { from, condition, .. } => {
                // The mask that goes on for longer comes last, so that it can take the old one's column. After an `if`
                // that is the mask of those who skip it.
                let skips = self.open.last().is_some_and(|open| open.label == from && !open.is_loop);
                let (first, second) = (self.gate(mask, condition, !skips), self.gate(mask, condition, skips));
                let (leaving, staying) = if skips { (second, first) } else { (first, second) };
                self.leave(from, leaving);
                return staying;
            }
            Stmt::Block { label, ref body } => {
                self.open.push(Open { label, is_loop: false, left: Mask::ZERO, pinned: false, has_waiting: false });
                let reach_end = self.list(body, mask);
                return self.close(mask, reach_end);
            }
            Stmt::Loop { label, ref body, runaway } => {
                let escapes = self.shapes[label as usize].escapes.clone();
                self.open.iter_mut().for_each(|open| open.has_waiting |= escapes.contains(&open.label));
                self.open.push(Open { label, is_loop: true, left: Mask::ZERO, pinned: false, has_waiting: true });
                let going = self.compute(Kind::Whole, Op::Copy, &[mask]);
                let region =
                    self.enter(going, Some(runaway.is_some()), self.liveness.loop_head(label).clone(), |from| {
                        from == label || escapes.contains(&from)
                    });
                let again = self.list(body, going.into());
                self.push(Operation::Compute { to: going, op: Op::Copy, args: padded(&[again]) });
                self.push(Operation::Leave(region));
                return self.close(mask, Mask::ZERO);
            }
        }
        mask
    }

    fn leave(&mut self, from: Label, leaving: Mask) {
        let Some(index) = self.open.iter().rposition(|open| open.label == from) else { return };
        self.open[index].has_waiting = true;
        match self.open[index] {
            Open { left: Operand::Var(left), pinned: true, .. } => {
                self.push(Operation::Compute { to: left, op: Op::Max, args: padded(&[left.into(), leaving]) })
            }
            Open { left, .. } => self.open[index].left = self.either(left, leaving),
        }
    }

    /// The lanes that go on after the innermost block or loop: all that entered it, unless some escaped further.
    fn close(&mut self, entered: Mask, reach_end: Mask) -> Mask {
        match self.open.pop() {
            Some(open) if !self.shapes[open.label as usize].escapes.is_empty() => {
                let left = if open.has_waiting { open.left } else { Mask::ZERO };
                self.either(left, reach_end)
            }
            _ => entered,
        }
    }
}
