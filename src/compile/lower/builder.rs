//! Emits statements, folding what is already known and dropping what cannot be reached.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::program::dice::Dice;
use crate::program::{
    Fault, FaultId, Input, Label, Op, Operand, Program, Range, Steps, Stmt, Var, map_args, padded, walk, walk_mut,
};

pub struct Builder {
    pub program: Program,
    /// Runs before everything else: starting values.
    pub prologue: Vec<Stmt>,
    /// False in code that is only type-checked.
    pub reachable: bool,
    pub emitted: usize,
    current: Vec<Stmt>,
    /// Known for temporaries; anything for variables that are assigned again.
    ranges: Vec<Range>,
    exited: Vec<bool>,
    loop_depth: usize,
    /// Streams are seeded just before the outermost loop that rolls them.
    seeds: Vec<Stmt>,
}

/// Statements that were set aside, and whether their end can be reached.
#[derive(Default)]
pub struct Captured {
    pub body: Vec<Stmt>,
    pub falls_through: bool,
}

impl Captured {
    /// True if running it when it is not needed does no harm.
    pub fn is_pure(&self, first_temporary: Var) -> bool {
        self.falls_through
            && self.body.iter().all(|stmt| matches!(stmt, Stmt::Set { to, .. } if *to >= first_temporary))
    }
}

impl Builder {
    pub fn new(max_rounds: u64) -> Self {
        let program = Program {
            body: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            vars: 1,
            labels: 0,
            tables: Vec::new(),
            faults: Arc::default(),
            max_rounds,
            max_turns: 0,
        };
        Self {
            program,
            prologue: Vec::new(),
            reachable: true,
            emitted: 0,
            current: Vec::new(),
            ranges: vec![Range::ANY],
            exited: Vec::new(),
            loop_depth: 0,
            seeds: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Program {
        self.prologue.append(&mut self.current);
        Program { body: self.prologue, ..self.program }
    }

    pub fn emit(&mut self, stmt: Stmt) {
        if self.reachable {
            self.emitted += usize::from(!matches!(stmt, Stmt::Set { op: Op::Copy, .. } | Stmt::Block { .. }));
            self.current.push(stmt);
        }
    }

    /// Visits every statement that has been emitted, outside the prologue.
    pub fn edit(&mut self, change: &mut impl FnMut(&mut Stmt)) {
        walk_mut(&mut self.current, change);
    }

    /// Has `total` grow by so many times whatever is added to each of these variables. Returns those that cannot be
    /// followed, since they are also assigned in other ways.
    pub fn follow(&mut self, total: Var, mut factors: BTreeMap<Var, f64>) -> BTreeMap<Var, f64> {
        let mut others = BTreeMap::new();
        for (body, is_start) in [(&self.prologue, true), (&self.current, false)] {
            walk(body, &mut |stmt| {
                let starts_at_zero =
                    is_start && matches!(stmt, Stmt::Set { op: Op::Copy, args: [Operand::ZERO, ..], .. });
                if stmt.increment().is_none() && !starts_at_zero {
                    others.extend(stmt.written().and_then(|var| factors.remove_entry(&var)));
                }
            });
        }
        let (mut prologue, mut current) = (std::mem::take(&mut self.prologue), std::mem::take(&mut self.current));
        self.add_alongside(&mut prologue, total, &factors);
        self.add_alongside(&mut current, total, &factors);
        prologue.insert(0, Stmt::set(total, Op::Copy, &[Operand::ZERO]));
        (self.prologue, self.current) = (prologue, current);
        others
    }

    fn add_alongside(&mut self, body: &mut Vec<Stmt>, total: Var, factors: &BTreeMap<Var, f64>) {
        for mut stmt in std::mem::take(body) {
            stmt.body_mut().into_iter().for_each(|inner| self.add_alongside(inner, total, factors));
            if let (Some((op, amount)), Some(factor)) =
                (stmt.increment(), stmt.written().and_then(|var| factors.get(&var)))
            {
                let scaled = self.var();
                body.push(Stmt::set(scaled, Op::Mul, &[amount, (*factor).into()]));
                body.push(Stmt::set(total, op, &[total.into(), scaled.into()]));
            }
            body.push(stmt);
        }
    }

    pub fn var(&mut self) -> Var {
        self.temporary(Range::ANY)
    }

    fn temporary(&mut self, range: Range) -> Var {
        self.ranges.push(range);
        self.program.new_var()
    }

    pub fn input(&mut self, range: Range, is_shared: bool) -> Var {
        let var = self.temporary(range);
        self.program.inputs.push(Input { var, range, is_shared });
        var
    }

    /// A variable that is 0 when the career starts.
    pub fn total(&mut self) -> Var {
        let var = self.var();
        self.prologue.push(Stmt::set(var, Op::Copy, &[Operand::ZERO]));
        var
    }

    pub fn label(&mut self) -> Label {
        self.exited.push(false);
        self.program.new_label()
    }

    pub fn range(&self, operand: Operand) -> Range {
        match operand {
            Operand::Const(value) => Range::only(value),
            Operand::Var(var) => self.ranges[var as usize],
        }
    }

    pub fn op(&mut self, op: Op, args: &[Operand]) -> Operand {
        let args = padded(args);
        if let (Op::Select, Some(condition)) = (op, args[0].constant()) {
            return args[if condition == 0.0 { 2 } else { 1 }];
        }
        let range = self.program.range_of(op, map_args(&args, |arg| self.range(arg)));
        if let Some(value) = range.constant() {
            return value.into();
        }
        let to = self.temporary(range);
        self.emit(Stmt::Set { to, op, args });
        to.into()
    }

    pub fn not(&mut self, truth: Operand) -> Operand {
        self.op(Op::Equal, &[truth, Operand::ZERO])
    }

    /// The value that `var` has now, whatever happens to it later.
    pub fn read(&mut self, var: Var) -> Operand {
        self.op(Op::Copy, &[var.into()])
    }

    pub fn assign(&mut self, to: Var, value: Operand) {
        self.emit(Stmt::set(to, Op::Copy, &[value]));
    }

    pub fn add(&mut self, to: Var, amount: Operand) {
        self.emit(Stmt::set(to, Op::Add, &[to.into(), amount]));
    }

    /// The value of a step function.
    pub fn look_up(&mut self, steps: Steps, key: Operand) -> Operand {
        if let Some(key) = key.constant() {
            return steps.at(key).into();
        }
        let op = self.program.new_table(steps);
        self.op(op, &[key])
    }

    /// The element of `values` at `position`, counted from 0.
    pub fn element(&mut self, values: &[f64], position: Operand) -> Operand {
        let starts = (1..values.len()).map(|index| index as f64 - 0.5).collect();
        self.look_up(Steps { starts, values: values.into() }, position)
    }

    /// The value of the entry whose key is `key`. One of them must have it.
    pub fn pick(&mut self, key: Operand, entries: impl IntoIterator<Item = (f64, Operand)>) -> Operand {
        let picked = entries.into_iter().reduce(|(_, otherwise), (own, value)| {
            let is_it = self.op(Op::Equal, &[key, own.into()]);
            (own, self.op(Op::Select, &[is_it, value, otherwise]))
        });
        picked.map_or(Operand::ZERO, |(_, value)| value)
    }

    pub fn sum(&mut self, parts: impl IntoIterator<Item = Operand>) -> Operand {
        parts.into_iter().reduce(|sum, part| self.op(Op::Add, &[sum, part])).unwrap_or(Operand::ZERO)
    }

    pub fn roll(&mut self, name: u64, dice: Dice, count: Operand, sides: Operand) -> Operand {
        let range = dice.range(self.range(count), self.range(sides));
        if let Some(value) = range.constant() {
            return value.into();
        }
        let (to, stream) = (self.temporary(range), self.var());
        if self.loop_depth > 0 {
            self.seeds.push(Stmt::Seed { stream, name });
        } else {
            self.emit(Stmt::Seed { stream, name });
        }
        self.emit(Stmt::Roll { to, stream, dice, count, sides });
        to.into()
    }

    pub fn fault(&mut self, fault: Fault) -> FaultId {
        let faults = Arc::make_mut(&mut self.program.faults);
        faults.push(fault);
        faults.len() as FaultId - 1
    }

    pub fn check(&mut self, holds: Operand, shown: Operand, fault: impl FnOnce() -> Fault) {
        if holds != Operand::ONE && self.reachable {
            let fault = self.fault(fault());
            self.emit(Stmt::Check { holds, fault, shown });
        }
    }

    pub fn exit_if(&mut self, condition: Operand, from: Label) {
        if condition != Operand::ZERO && self.reachable {
            let onward = self.label();
            self.emit(Stmt::Exit { from, condition, onward });
            self.exited[from as usize] = true;
            self.reachable = condition != Operand::ONE;
        }
    }

    pub fn exit_unless(&mut self, condition: Operand, from: Label) {
        let fails = self.not(condition);
        self.exit_if(fails, from);
    }

    pub fn exit(&mut self, from: Label) {
        self.exit_if(Operand::ONE, from);
    }

    /// Starts to set statements aside; hand the result to [`Self::close`].
    pub fn open(&mut self) -> Captured {
        Captured { body: std::mem::take(&mut self.current), falls_through: self.reachable }
    }

    pub fn close(&mut self, outer: Captured) -> Captured {
        let body = std::mem::replace(&mut self.current, outer.body);
        Captured { body, falls_through: std::mem::replace(&mut self.reachable, outer.falls_through) }
    }

    pub fn splice(&mut self, mut inner: Captured) {
        if self.reachable {
            self.current.append(&mut inner.body);
            self.reachable = inner.falls_through;
        }
    }

    pub fn block(&mut self, label: Label, inner: Captured) {
        if self.exited[label as usize] {
            self.emit(Stmt::Block { label, body: inner.body });
        } else {
            self.splice(inner);
        }
    }

    pub fn open_loop(&mut self) -> Captured {
        self.loop_depth += 1;
        self.open()
    }

    pub fn close_loop(&mut self, outer: Captured, label: Label, runaway: Option<Fault>) {
        let body = self.close(outer).body;
        self.loop_depth -= 1;
        if self.loop_depth == 0 {
            std::mem::take(&mut self.seeds).into_iter().for_each(|seed| self.emit(seed));
        }
        let runaway = runaway.map(|fault| self.fault(fault));
        self.emit(Stmt::Loop { label, body, runaway });
    }

    /// True if nothing leaves the loop or block with this label.
    pub fn is_sealed(&self, label: Label) -> bool {
        !self.exited[label as usize]
    }

    /// Like [`Self::open`], for code that goes in the prologue whatever is being built now.
    pub fn open_prologue(&mut self) -> (Captured, usize, Vec<Stmt>) {
        let outer = (self.open(), std::mem::take(&mut self.loop_depth), std::mem::take(&mut self.seeds));
        self.reachable = true;
        outer
    }

    pub fn close_prologue(&mut self, (outer, loop_depth, seeds): (Captured, usize, Vec<Stmt>)) {
        let mut inner = self.close(outer);
        self.prologue.append(&mut inner.body);
        (self.loop_depth, self.seeds) = (loop_depth, seeds);
    }
}
