//! The compiled form of a scenario, which all three engines run.
//!
//! A program is three-address code inside blocks and loops, which conditional exits leave. Every value is a number: a truth is 0 or 1, and a
//! choice is its symbol. Operators never fail; whatever can go wrong is an explicit [`Stmt::Check`].

pub mod dice;
pub mod liveness;
pub mod luck;
mod op;
pub mod print;
mod range;
mod ranges;
mod steps;
mod var_set;

use std::slice::from_ref;
use std::sync::Arc;

pub use op::{Number, Op, SLACK};
pub use range::Range;
pub use ranges::ranges;
pub use steps::Steps;
pub use var_set::VarSet;

use crate::error::{Error, ErrorKind, Place, Remedy};
use crate::text;
use dice::Dice;

pub type Var = u32;
/// Names the point after a `Block`, a `Loop` or an `Exit` that is not taken.
pub type Label = u32;
pub type FaultId = u32;

/// Holds the career's hash when a career starts.
pub const CAREER: Var = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Const(f64),
    Var(Var),
}

impl Operand {
    pub const ZERO: Operand = Operand::Const(0.0);
    pub const ONE: Operand = Operand::Const(1.0);

    pub fn var(self) -> Option<Var> {
        if let Operand::Var(var) = self { Some(var) } else { None }
    }

    pub fn constant(self) -> Option<f64> {
        if let Operand::Const(value) = self { Some(value) } else { None }
    }
}

impl From<f64> for Operand {
    fn from(value: f64) -> Self {
        Operand::Const(value)
    }
}

impl From<Var> for Operand {
    fn from(var: Var) -> Self {
        Operand::Var(var)
    }
}

/// Fills up an operator's operands to three.
pub fn padded(args: &[Operand]) -> [Operand; 3] {
    map_args(&[0, 1, 2], |index| args.get(index).copied().unwrap_or(Operand::ZERO))
}

/// As `args.map(change)`, which is not inlined, and so costs a tenth of the time to compile.
#[inline(always)]
pub fn map_args<A: Copy, R>(args: &[A; 3], change: impl Fn(A) -> R) -> [R; 3] {
    [change(args[0]), change(args[1]), change(args[2])]
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    Set {
        to: Var,
        op: Op,
        args: [Operand; 3],
    },
    /// Starts the stream of the place with this name, for the current career.
    Seed {
        stream: Var,
        name: u64,
    },
    /// For [`Dice::Chance`], `count` is the probability.
    Roll {
        to: Var,
        stream: Var,
        dice: Dice,
        count: Operand,
        sides: Operand,
    },
    Block {
        label: Label,
        body: Vec<Stmt>,
    },
    /// Repeats until an `Exit`. Each return to the top is one of the career's rounds, unless there is no `runaway`.
    Loop {
        label: Label,
        body: Vec<Stmt>,
        runaway: Option<FaultId>,
    },
    /// If the condition holds, goes on after the enclosing `Block` or `Loop` labelled `from`.
    Exit {
        from: Label,
        condition: Operand,
        onward: Label,
    },
    /// Fails the career unless `holds`. The fault's message may show one value.
    Check {
        holds: Operand,
        fault: FaultId,
        shown: Operand,
    },
    /// The player picks one of some options, whose number goes in `to`. The first `options` values say whether each is open
    /// to him, and the rest are what he knows. Only the search for best play is given these.
    Choose {
        to: Var,
        site: u32,
        options: u32,
        values: Vec<Operand>,
    },
    /// Hands the values in a line of a journal to whoever runs the program.
    Note {
        id: u32,
        values: Vec<Operand>,
    },
    /// Stops until whoever runs the program goes on. Meanwhile he reads the outputs and changes the inputs.
    /// A program has at most one: it heads the last statement, a loop whose rounds are the *turns*.
    Pause,
}

impl Stmt {
    pub fn set(to: Var, op: Op, args: &[Operand]) -> Stmt {
        Stmt::Set { to, op, args: padded(args) }
    }

    /// The variables that this statement itself reads, not counting streams or nested statements.
    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = Var> {
        let (listed, more): (&[Operand], _) = match self {
            Stmt::Set { args, .. } => (args, None),
            Stmt::Note { values, .. } | Stmt::Choose { values, .. } => (values, None),
            Stmt::Roll { count, sides, .. } => (from_ref(count), sides.var()),
            Stmt::Check { holds, shown, .. } => (from_ref(holds), shown.var()),
            Stmt::Exit { condition, .. } => (from_ref(condition), None),
            Stmt::Seed { .. } | Stmt::Block { .. } | Stmt::Loop { .. } | Stmt::Pause => (&[], None),
        };
        listed.iter().filter_map(|operand| operand.var()).chain(more)
    }

    /// The same operands, constants too, to be changed.
    pub fn operands_mut(&mut self) -> Vec<&mut Operand> {
        match self {
            Stmt::Set { args, .. } => args.iter_mut().collect(),
            Stmt::Note { values, .. } | Stmt::Choose { values, .. } => values.iter_mut().collect(),
            Stmt::Roll { count, sides, .. } => vec![count, sides],
            Stmt::Check { holds, shown, .. } => vec![holds, shown],
            Stmt::Exit { condition, .. } => vec![condition],
            Stmt::Seed { .. } | Stmt::Block { .. } | Stmt::Loop { .. } | Stmt::Pause => Vec::new(),
        }
    }

    pub fn written(&self) -> Option<Var> {
        if let Stmt::Set { to, .. } | Stmt::Roll { to, .. } | Stmt::Choose { to, .. } = self { Some(*to) } else { None }
    }

    /// The amount added, if this is `x = x + amount` or `x = x - amount`.
    pub fn increment(&self) -> Option<(Op, Operand)> {
        match self {
            Stmt::Set { to, op: op @ (Op::Add | Op::Sub), args: [Operand::Var(from), amount, _] }
                if from == to && amount.var() != Some(*to) =>
            {
                Some((*op, *amount))
            }
            _ => None,
        }
    }

    pub fn body(&self) -> &[Stmt] {
        if let Stmt::Block { body, .. } | Stmt::Loop { body, .. } = self { body } else { &[] }
    }

    pub fn body_mut(&mut self) -> Option<&mut Vec<Stmt>> {
        if let Stmt::Block { body, .. } | Stmt::Loop { body, .. } = self { Some(body) } else { None }
    }
}

/// Visits every statement in program order, each before those nested in it.
pub fn walk<'p>(body: &'p [Stmt], visit: &mut impl FnMut(&'p Stmt)) {
    for stmt in body {
        visit(stmt);
        walk(stmt.body(), visit);
    }
}

/// As [`walk`], to change the statements.
pub fn walk_mut(body: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.body_mut().into_iter().for_each(|inner| walk_mut(inner, visit));
    }
}

/// Something that can go wrong in a career, and the text that is to blame.
#[derive(Clone, Debug)]
pub struct Fault {
    pub place: Place,
    /// `{}` stands for the value that the check shows.
    pub message: String,
    pub kind: FaultKind,
}

#[derive(Clone, Copy, Debug)]
pub enum FaultKind {
    Mistake,
    /// A number is too large.
    Overflow,
    /// A loop does not end. The text says where to look for the cause.
    Runaway(&'static str),
}

impl Fault {
    pub fn error(&self, shown: f64) -> Error {
        let message = self.message.replacen("{}", &text::significant(shown, 10), 1);
        match self.kind {
            FaultKind::Runaway(hint) => Error::of_kind(ErrorKind::Runaway, message)
                .at(self.place.clone())
                .hint(hint)
                .remedy(Remedy::Raise { field: "max_rounds", to: "if it really needs so many rounds".into() }),
            FaultKind::Mistake | FaultKind::Overflow => self.place.error(message),
        }
    }
}

/// A variable that no statement writes. It is given before a career starts, and again at each pause.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub var: Var,
    pub range: Range,
    /// Whether it is the same for all the careers that run side by side.
    pub is_shared: bool,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub body: Vec<Stmt>,
    pub inputs: Vec<Input>,
    /// What a career reports, read when it ends or pauses.
    pub outputs: Vec<Operand>,
    pub vars: u32,
    pub labels: u32,
    /// What [`Op::Lookup`] refers to.
    pub tables: Vec<Arc<Steps>>,
    pub faults: Arc<Vec<Fault>>,
    /// The most loop rounds that one career may take.
    pub max_rounds: u64,
    /// The most turns that it is given, which are not among those rounds.
    pub max_turns: u64,
}

impl Program {
    pub fn new_var(&mut self) -> Var {
        self.vars += 1;
        self.vars - 1
    }

    /// How often each variable is read, by statements and as an output.
    pub fn reads(&self) -> Vec<u32> {
        let mut reads = vec![0; self.vars as usize];
        walk(&self.body, &mut |stmt| stmt.reads().for_each(|var| reads[var as usize] += 1));
        self.outputs.iter().filter_map(|output| output.var()).for_each(|var| reads[var as usize] += 1);
        reads
    }

    /// How many statements write each variable.
    pub fn writes(&self) -> Vec<u32> {
        let mut writes = vec![0; self.vars as usize];
        walk(&self.body, &mut |stmt| stmt.written().into_iter().for_each(|var| writes[var as usize] += 1));
        writes
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    pub fn new_table(&mut self, steps: Steps) -> Op {
        // Sharing a recent table lets a repeated look-up be reused.
        let mut recent = (0..self.tables.len()).rev().take(64);
        let index = recent.find(|index| *self.tables[*index] == steps).unwrap_or_else(|| {
            self.tables.push(Arc::new(steps));
            self.tables.len() - 1
        });
        Op::Lookup(index as u32)
    }

    /// The value of `op` on plain numbers.
    #[inline(always)]
    pub fn apply(&self, op: Op, [a, b, c]: [f64; 3]) -> f64 {
        match op {
            Op::Lookup(table) => self.tables[table as usize].at(a),
            _ => op.apply(a, b, c),
        }
    }

    /// The error for a career that passed the limit on rounds in this loop.
    pub fn runaway(&self, fault: FaultId) -> Error {
        self.faults[fault as usize].error(self.max_rounds as f64)
    }
}
