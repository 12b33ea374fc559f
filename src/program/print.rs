//! A program as text, for tests and for whoever works on the compiler.

use std::fmt::{Display, Formatter, Result};

use super::dice::Dice;
use super::{Op, Operand, Program, Stmt};

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Operand::Const(value) => write!(out, "{value}"),
            Operand::Var(var) => write!(out, "v{var}"),
        }
    }
}

impl Op {
    /// `v1 + 2`, or `max(v1, 0)`.
    pub fn written_with(self, [a, b, c]: &[Operand; 3]) -> String {
        let infix = |sign: &str| format!("{a} {sign} {b}");
        let name = format!("{self:?}").to_lowercase();
        match self {
            Op::Copy => a.to_string(),
            Op::Add => infix("+"),
            Op::Sub => infix("-"),
            Op::Mul => infix("*"),
            Op::Div => infix("/"),
            Op::FloorDiv => infix("//"),
            Op::Less => infix("<"),
            Op::AtMost => infix("<="),
            Op::Equal => infix("=="),
            Op::NotEqual => infix("!="),
            Op::Mod | Op::Pow | Op::Min | Op::Max => format!("{name}({a}, {b})"),
            Op::Floor | Op::Ceil | Op::Round | Op::Abs | Op::Sqrt | Op::IsNumber | Op::IsFinite => {
                format!("{name}({a})")
            }
            Op::Select => format!("{b} if {a} else {c}"),
            Op::Lookup(table) => format!("table{table}[{a}]"),
        }
    }
}

impl Dice {
    pub fn written_with(&self, count: Operand, sides: Operand) -> String {
        match self {
            Dice::Chance => format!("chance({count})"),
            Dice::Pool(modifiers) if modifiers.is_empty() => format!("{count} d {sides}"),
            Dice::Pool(modifiers) => format!("{count} d {sides} {modifiers:?}"),
        }
    }
}

fn listed(operands: &[Operand]) -> String {
    operands.iter().map(Operand::to_string).collect::<Vec<_>>().join(", ")
}

fn write_body(out: &mut Formatter, body: &[Stmt], depth: usize) -> Result {
    let indent = "    ".repeat(depth);
    for stmt in body {
        let line = match stmt {
            Stmt::Set { to, op, args } => format!("v{to} = {}", op.written_with(args)),
            Stmt::Seed { stream, .. } => format!("seed v{stream}"),
            Stmt::Roll { to, stream, dice, count, sides } => {
                format!("v{to} = {} from v{stream}", dice.written_with(*count, *sides))
            }
            Stmt::Block { label, .. } => format!("block L{label}:"),
            Stmt::Loop { label, .. } => format!("loop L{label}:"),
            Stmt::Exit { from, condition: Operand::ONE, .. } => format!("exit L{from}"),
            Stmt::Exit { from, condition, .. } => format!("exit L{from} if {condition}"),
            Stmt::Check { holds, .. } => format!("check {holds}"),
            Stmt::Choose { to, options, values, .. } => format!("v{to} = one of {options}, by {}", listed(values)),
            Stmt::Note { values, .. } => format!("note {}", listed(values)),
            Stmt::Pause => "pause".into(),
        };
        writeln!(out, "{indent}{line}")?;
        write_body(out, stmt.body(), depth + 1)?;
    }
    Ok(())
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write_body(out, &self.body, 0)?;
        writeln!(out, "output {}", listed(&self.outputs))
    }
}
