//! One forward pass: constant folding, copy propagation, common subexpressions, and branches that are never taken.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Label, Op, Operand, Program, Range, Stmt, Var, map_args, padded, walk};

pub fn simplify(program: &mut Program, ranges: &[Range]) {
    let body = std::mem::take(&mut program.body);
    let vars = program.vars as usize;
    let mut is_output = vec![false; vars];
    program.outputs.iter().filter_map(|output| output.var()).for_each(|var| is_output[var as usize] = true);
    let mut pass = Simplifier {
        is_output,
        program,
        ranges,
        versions: vec![0; vars],
        facts: vec![None; vars],
        computed: FxHashMap::with_capacity_and_hasher(vars / 2, Default::default()),
        learned: Vec::new(),
        exits: vec![0; program.labels as usize],
    };
    let mut simplified = Vec::new();
    pass.block(body, &mut simplified);
    let outputs = program.outputs.iter().map(|output| pass.forward(*output)).collect();
    (program.body, program.outputs) = (simplified, outputs);
}

/// A constant's bits, or a variable and how often it had been assigned.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stamped {
    Const(u64),
    Var(Var, u32),
}

type Computation = (Op, [Stamped; 3]);

struct Simplifier<'p> {
    program: &'p Program,
    ranges: &'p [Range],
    versions: Vec<u32>,
    /// What each variable was last set to, on every path to here.
    facts: Vec<Option<Computation>>,
    computed: FxHashMap<Computation, Var>,
    /// The variables with facts, in the order learned, so that leaving a branch can forget its own.
    learned: Vec<Var>,
    exits: Vec<u32>,
    is_output: Vec<bool>,
}

impl Simplifier<'_> {
    fn stamp(&self, operand: Operand) -> Stamped {
        match operand {
            Operand::Const(value) => Stamped::Const(value.to_bits()),
            Operand::Var(var) => Stamped::Var(var, self.versions[var as usize]),
        }
    }

    /// How `operand` was worked out, if the same operands still give it.
    fn origin(&self, operand: Operand) -> Option<(Op, [Operand; 3])> {
        let (op, stamped) = self.facts[operand.var()? as usize]?;
        let args = map_args(&stamped, |arg| match arg {
            Stamped::Const(bits) => Operand::Const(f64::from_bits(bits)),
            Stamped::Var(var, _) => Operand::Var(var),
        });
        (map_args(&args, |arg| self.stamp(arg)) == stamped).then_some((op, args))
    }

    fn range(&self, operand: Operand) -> Range {
        match operand {
            Operand::Const(value) => Range::only(value),
            Operand::Var(var) => self.ranges[var as usize],
        }
    }

    fn forward(&self, operand: Operand) -> Operand {
        match (self.range(operand).constant(), self.origin(operand)) {
            (Some(value), _) => value.into(),
            (None, Some((Op::Copy, [source, ..]))) => source,
            _ => operand,
        }
    }

    /// A variable that still holds the result of `computation`.
    fn holder(&self, computation: Computation) -> Option<Var> {
        self.computed.get(&computation).copied().filter(|var| self.facts[*var as usize] == Some(computation))
    }

    fn assigned(&mut self, var: Var) {
        self.versions[var as usize] += 1;
        self.facts[var as usize] = None;
    }

    /// Appends the simplified `body` to `out`. True if its end can be reached.
    fn block(&mut self, body: Vec<Stmt>, out: &mut Vec<Stmt>) -> bool {
        body.into_iter().all(|stmt| self.statement(stmt, out))
    }

    /// As [`Self::block`], for code that later code may have skipped.
    fn branch(&mut self, body: Vec<Stmt>) -> (Vec<Stmt>, bool) {
        let (known, mut out) = (self.learned.len(), Vec::new());
        let falls_through = self.block(body, &mut out);
        for var in self.learned.split_off(known) {
            self.facts[var as usize] = None;
        }
        (out, falls_through)
    }

    fn statement(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) -> bool {
        match stmt {
            Stmt::Set { to, op, args } => self.set(to, op, args, out),
            Stmt::Seed { .. } => out.push(stmt),
            Stmt::Roll { to, stream, dice, count, sides } => {
                out.push(Stmt::Roll { to, stream, dice, count: self.forward(count), sides: self.forward(sides) });
                self.assigned(to);
            }
            Stmt::Choose { to, site, options, values } => {
                out.push(Stmt::Choose {
                    to,
                    site,
                    options,
                    values: values.into_iter().map(|value| self.forward(value)).collect(),
                });
                self.assigned(to);
            }
            Stmt::Note { id, values } => {
                out.push(Stmt::Note { id, values: values.into_iter().map(|value| self.forward(value)).collect() })
            }
            Stmt::Pause => {
                self.program.inputs.iter().for_each(|input| self.assigned(input.var));
                out.push(stmt);
            }
            Stmt::Check { holds, fault, shown } => {
                let holds = self.forward(holds);
                if holds != Operand::ONE {
                    out.push(Stmt::Check { holds, fault, shown: self.forward(shown) });
                }
            }
            Stmt::Exit { from, condition, onward } => {
                let condition = self.forward(condition);
                if condition != Operand::ZERO {
                    self.exits[from as usize] += 1;
                    out.push(Stmt::Exit { from, condition, onward });
                }
                return condition != Operand::ONE;
            }
            Stmt::Block { label, body } => {
                let (body, falls_through) = self.branch(body);
                return self.close_block(label, body, falls_through, out);
            }
            Stmt::Loop { label, body, runaway } => {
                walk(&body, &mut |stmt| stmt.written().into_iter().for_each(|var| self.assigned(var)));
                let (body, repeats) = self.branch(body);
                if !repeats {
                    return self.close_block(label, body, false, out);
                }
                // A loop with no way out fails at once, unless a journal wants to show it going round.
                out.push(match runaway.filter(|_| !can_leave_or_note(&body)) {
                    Some(fault) => {
                        Stmt::Check { holds: Operand::ZERO, fault, shown: (self.program.max_rounds as f64).into() }
                    }
                    None => Stmt::Loop { label, body, runaway },
                });
            }
        }
        true
    }

    fn close_block(&mut self, label: Label, mut body: Vec<Stmt>, falls_through: bool, out: &mut Vec<Stmt>) -> bool {
        let exits = self.exits[label as usize];
        if drop_final_exits(&mut body, label) == exits {
            out.append(&mut body);
        } else {
            out.push(Stmt::Block { label, body });
        }
        falls_through || exits > 0
    }

    fn set(&mut self, to: Var, op: Op, args: [Operand; 3], out: &mut Vec<Stmt>) {
        // `x += y` arrives in two steps, with a check for NaN between them. Once that has gone, it is one again.
        let (op, args) = match self.origin(args[0]).filter(|_| op == Op::Copy && !self.range(args[0]).nan) {
            Some(increment @ (Op::Add | Op::Sub, [from, ..])) if from == Operand::Var(to) => increment,
            _ => (op, args),
        };
        let is_increment = matches!(op, Op::Add | Op::Sub) && args[0] == Operand::Var(to);
        let mut forwarded = map_args(&args, |arg| self.forward(arg));
        if is_increment && forwarded[0].var().is_some() {
            forwarded[0] = args[0];
        }
        let (mut op, mut args) = self.rewrite(op, forwarded);
        let computation = (op, map_args(&args, |arg| self.stamp(arg)));
        if let Some(earlier) = self.holder(computation).filter(|_| !is_increment && op != Op::Copy) {
            (op, args) = (Op::Copy, padded(&[earlier.into()]));
        }
        if op == Op::Copy && args[0] == Operand::Var(to) {
            return;
        }
        let computation = (op, map_args(&args, |arg| self.stamp(arg)));
        self.assigned(to);
        self.facts[to as usize] = Some(computation);
        self.learned.push(to);
        // Reusing an output would make the rules read it, and so make it part of the exact engine's state.
        if !self.is_output[to as usize] && op != Op::Copy {
            self.computed.insert(computation, to);
        }
        out.push(Stmt::Set { to, op, args });
    }

    /// A cheaper computation with the very same result.
    fn rewrite(&self, op: Op, args: [Operand; 3]) -> (Op, [Operand; 3]) {
        let ([a, b, c], ranges) = (args, map_args(&args, |arg| self.range(arg)));
        let copy = |operand| (Op::Copy, padded(&[operand]));
        if let Some(value) = self.program.range_of(op, ranges).constant() {
            return copy(value.into());
        }
        match (op, a, b) {
            (Op::Add | Op::Sub, same, Operand::ZERO) | (Op::Add, Operand::ZERO, same) => copy(same),
            (Op::Mul | Op::Div | Op::Pow, same, Operand::ONE) | (Op::Mul, Operand::ONE, same) => copy(same),
            (Op::Floor | Op::Ceil | Op::Round, ..) | (Op::FloorDiv, _, Operand::ONE) if ranges[0].whole => copy(a),
            (Op::Min | Op::Max, ..) if ranges[0].high <= ranges[1].low => copy(if op == Op::Min { a } else { b }),
            (Op::Min | Op::Max, ..) if ranges[1].high <= ranges[0].low => copy(if op == Op::Min { b } else { a }),
            (Op::Select, Operand::Const(condition), _) => copy(if condition == 0.0 { c } else { b }),
            (Op::Select, ..) if b == c => copy(b),
            (Op::Select, _, Operand::ONE) if c == Operand::ZERO => copy(a),
            (Op::Less | Op::AtMost | Op::Equal | Op::NotEqual, ..) if a == b => copy(op.apply(0.0, 0.0, 0.0).into()),
            (Op::Equal, _, Operand::ZERO) => {
                match self.origin(a).and_then(|(inner, [x, y, _])| Some((inner.opposite()?, padded(&[y, x])))) {
                    Some(opposite) => opposite,
                    None => (op, args),
                }
            }
            // Halving is exact, and much cheaper than dividing.
            (Op::Div, _, Operand::Const(divisor))
                if divisor.is_normal() && divisor.to_bits() << 12 == 0 && divisor.abs() < 1e300 =>
            {
                (Op::Mul, padded(&[a, divisor.recip().into()]))
            }
            _ => (op, args),
        }
    }
}

/// Removes exits that lead where the code would go anyway, and counts them.
fn drop_final_exits(body: &mut Vec<Stmt>, label: Label) -> u32 {
    match body.last_mut() {
        Some(Stmt::Exit { from, .. }) if *from == label => {
            body.pop();
            1 + drop_final_exits(body, label)
        }
        Some(Stmt::Block { body, .. }) => drop_final_exits(body, label),
        _ => 0,
    }
}

fn can_leave_or_note(body: &[Stmt]) -> bool {
    let (mut inner, mut found) = (FxHashSet::default(), false);
    walk(body, &mut |stmt| match stmt {
        Stmt::Block { label, .. } | Stmt::Loop { label, .. } => drop(inner.insert(*label)),
        Stmt::Exit { from, .. } => found |= !inner.contains(from),
        Stmt::Note { .. } | Stmt::Check { holds: Operand::ZERO, .. } => found = true,
        _ => {}
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::{liveness::Liveness, ranges};
    use crate::testing::{before_and_after, lowered};

    #[test]
    fn reuses_a_result_and_drops_an_impossible_branch() {
        let program = lowered("activity act {\n let x = d6\n gold += x * 3 + x * 3\n if x > 6 { gold += 100 }\n}");
        insta::assert_snapshot!(before_and_after(program, |program| {
            simplify(program, &ranges(program, 1));
            Liveness::prune(program);
        }));
    }
}
