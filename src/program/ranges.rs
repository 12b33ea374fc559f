//! The range of every variable over a whole career.
//!
//! One range per variable, wherever it is assigned, keeps this linear in the size of the program. A total that only
//! ever has amounts added to it stays bounded, because a career's loop rounds are.

use super::{Op, Operand, Program, Range, Stmt, Var, map_args};

/// How often a bound may creep outward before it leaps to the next of [`LEAPS`].
const PATIENCE: u8 = 4;
const LEAPS: [f64; 3] = [0.0, 30_000.0, f64::INFINITY];

/// The range of each variable, for careers of at most `rounds` loop rounds.
pub fn ranges(program: &Program, rounds: u64) -> Vec<Range> {
    let mut analysis = Analysis {
        program,
        rounds: rounds as f64 + program.max_turns as f64,
        vars: vec![Knowledge::default(); program.vars as usize],
        changed: true,
        clock: 0,
        pass_length: 0,
    };
    super::walk(&program.body, &mut |stmt| {
        analysis.pass_length += 1;
        stmt.written().into_iter().for_each(|var| analysis.vars[var as usize].writes += 1)
    });
    program.inputs.iter().for_each(|input| analysis.assign(input.var, input.range));
    while std::mem::take(&mut analysis.changed) {
        analysis.visit(&program.body, 1.0);
        analysis.vars.iter_mut().for_each(Knowledge::end_pass);
    }
    analysis.vars.iter().map(|var| var.range.unwrap_or(Range::ANY)).collect()
}

#[derive(Clone, Default)]
struct Knowledge {
    range: Option<Range>,
    /// What plain assignments give.
    assigned: Option<Range>,
    /// The most that increments can take off and add, summed in the current pass.
    growth: [f64; 2],
    /// Whether each bound moved in this pass, and in how many passes it has.
    moved: [bool; 2],
    moves: [u8; 2],
    writes: u32,
    /// The clock when `range` last changed.
    changed_at: usize,
}

impl Knowledge {
    fn end_pass(&mut self) {
        self.growth = [0.0; 2];
        for side in 0..2 {
            self.moves[side] = self.moves[side].saturating_add(std::mem::take(&mut self.moved[side]).into());
        }
    }

    fn include(&mut self, more: Range, clock: usize) -> bool {
        let Some(old) = self.range else {
            (self.range, self.changed_at) = (Some(more), clock);
            return true;
        };
        let mut new = old.union(more);
        self.moved[0] |= new.low < old.low;
        self.moved[1] |= new.high > old.high;
        // Every cycle passes through a variable with several assignments, so only those need to leap.
        let leap = |bound: f64| LEAPS.into_iter().find(|leap| *leap >= bound).unwrap_or(f64::INFINITY);
        if self.writes > 1 && new.low < old.low && self.moves[0] >= PATIENCE {
            new.low = 0.0 - leap(-new.low);
        }
        if self.writes > 1 && new.high > old.high && self.moves[1] >= PATIENCE {
            new.high = leap(new.high);
        }
        if new != old {
            (self.range, self.changed_at) = (Some(new), clock);
        }
        new != old
    }
}

struct Analysis<'p> {
    program: &'p Program,
    rounds: f64,
    vars: Vec<Knowledge>,
    changed: bool,
    /// The statements visited so far, and those in one pass.
    clock: usize,
    pass_length: usize,
}

impl Analysis<'_> {
    fn range(&self, operand: Operand) -> Range {
        match operand {
            Operand::Const(value) => Range::only(value),
            Operand::Var(var) => self.vars[var as usize].range.unwrap_or(Range::ANY),
        }
    }

    /// Whether the statement at hand has been visited before, with its operands in the same ranges.
    fn is_as_last_time(&self, args: &[Operand]) -> bool {
        let is_settled = |var: Var| self.vars[var as usize].changed_at + self.pass_length < self.clock;
        self.clock > self.pass_length && args.iter().all(|arg| arg.var().is_none_or(is_settled))
    }

    /// `times` bounds how often one career runs `body`.
    fn visit(&mut self, body: &[Stmt], times: f64) {
        for stmt in body {
            self.clock += 1;
            match (stmt, stmt.increment()) {
                (Stmt::Set { to, .. }, Some((op, amount))) => self.grow(*to, op, self.range(amount), times),
                (Stmt::Set { args, .. }, None) if self.is_as_last_time(args) => {}
                (Stmt::Set { to, op, args }, None) => {
                    self.assign(*to, self.program.range_of(*op, map_args(args, |arg| self.range(arg))))
                }
                (Stmt::Roll { to, dice, count, sides, .. }, _) => {
                    self.assign(*to, dice.range(self.range(*count), self.range(*sides)))
                }
                (Stmt::Choose { to, options, .. }, _) => self.assign(*to, Range::whole(0.0, f64::from(*options - 1))),
                (Stmt::Loop { body, .. }, _) => self.visit(body, self.rounds + 1.0),
                _ => self.visit(stmt.body(), times),
            }
        }
    }

    fn assign(&mut self, var: Var, value: Range) {
        let known = &mut self.vars[var as usize];
        let assigned = known.assigned.map_or(value, |earlier| earlier.union(value));
        self.changed |= (known.assigned.replace(assigned) != Some(assigned)) | known.include(value, self.clock);
    }

    fn grow(&mut self, var: Var, op: Op, amount: Range, times: f64) {
        let fresh = self.program.range_of(op, [self.range(var.into()), amount, Range::only(0.0)]);
        let known = &mut self.vars[var as usize];
        let (least, most) = if op == Op::Add { (amount.low, amount.high) } else { (-amount.high, -amount.low) };
        known.growth[0] += times * least.min(0.0);
        known.growth[1] += times * most.max(0.0);
        let start = known.assigned.unwrap_or(Range::ANY);
        let whole = start.whole && amount.whole;
        // Rounding can carry a long sum of fractions a little past the product.
        let reach = |from: f64, by: f64| match by {
            _ if by == 0.0 || from.is_infinite() => from,
            _ if whole && from.abs() + by.abs() < 1e15 => from + by,
            _ => from + 2.0 * by + 1e-9 * from.abs() * by.signum(),
        };
        let total = Range {
            low: reach(start.low, known.growth[0]),
            high: reach(start.high, known.growth[1]),
            whole,
            nan: fresh.nan,
        };
        self.changed |= known.include(total, self.clock);
    }
}
