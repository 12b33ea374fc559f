//! What the parser makes of a rulebook.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Source, Span};
use crate::program::dice::Modifier;

#[derive(Debug)]
pub struct Rulebook {
    pub name: String,
    pub source: Arc<Source>,
    pub doc: String,
    pub uses: Vec<Use>,
    pub declarations: Vec<Declaration>,
}

/// `use core` or `use "other.rules"`.
#[derive(Debug)]
pub struct Use {
    pub target: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: Name,
    /// Present in `replace rule classic.auto_fail`.
    pub qualifier: Option<String>,
    pub doc: String,
    pub replaces: bool,
    pub kind: Kind,
    pub params: Vec<Param>,
    pub like: Option<Reference>,
    pub accepts: Option<Accepts>,
    /// The outcomes after `for`.
    pub successes: Vec<Name>,
    pub body: Body,
    pub usage: Usage,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Rule,
    State,
    Ledger,
    Choice,
    Table,
    Fn,
    Activity,
}

impl Kind {
    pub const ALL: [Kind; 7] =
        [Kind::Rule, Kind::State, Kind::Ledger, Kind::Choice, Kind::Table, Kind::Fn, Kind::Activity];

    pub fn keyword(self) -> &'static str {
        match self {
            Kind::Rule => "rule",
            Kind::State => "state",
            Kind::Ledger => "ledger",
            Kind::Choice => "choice",
            Kind::Table => "table",
            Kind::Fn => "fn",
            Kind::Activity => "activity",
        }
    }
}

#[derive(Debug)]
pub enum Body {
    Empty,
    Value(Expr),
    Choices(Vec<Name>),
    Rows(Vec<Row>),
    Statements(Vec<Statement>),
}

/// The names that one declaration or formula mentions and assigns to.
#[derive(Debug, Default)]
pub struct Usage {
    pub mentions: FxHashMap<String, u32>,
    pub assigned: FxHashSet<String>,
    pub dice: u32,
}

#[derive(Debug)]
pub struct Param {
    pub name: Name,
    pub doc: String,
    pub accepts: Option<Accepts>,
    pub default: Option<Expr>,
}

/// What follows the colon in `level: whole 1..36`.
#[derive(Debug)]
pub struct Accepts {
    pub kind: AcceptsKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum AcceptsKind {
    Numbers {
        whole: bool,
        low: f64,
        high: f64,
    },
    Choices(Vec<Name>),
    /// The name of a `choice`.
    Named(Reference),
}

#[derive(Debug)]
pub struct Row {
    pub key: Key,
    pub span: Span,
    pub value: Expr,
}

#[derive(Debug)]
pub enum Key {
    Numbers { low: f64, high: f64 },
    Choice(String),
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Let(Name, Expr),
    Memory(Name, Expr),
    Assign(Reference, Option<Operator>, Expr),
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    While(Expr, Vec<Statement>),
    Loop(Vec<Statement>),
    Repeat(Expr, Vec<Statement>),
    For(Name, Expr, Vec<Statement>),
    Break,
    Continue,
    Return(Option<Expr>),
    End(Expr),
    Require(Expr, Vec<Piece>),
    Say(Vec<Piece>),
    Call(Expr),
}

/// Part of a quoted text.
#[derive(Debug)]
pub enum Piece {
    Words(String),
    Value(Expr),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Number {
        value: f64,
        percent: bool,
    },
    Truth(bool),
    List(Vec<Expr>),
    Name(Reference),
    Call(Reference, Vec<Argument>),
    Index(Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// Operators of one precedence, applied from the left. Flat, so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    If(Vec<(Expr, Expr)>, Box<Expr>),
    Dice(Box<Dice>),
}

impl Expr {
    /// The value and whether it has a percent sign, if this is nothing but a number.
    pub fn plain_number(&self) -> Option<(f64, bool)> {
        match &self.kind {
            ExprKind::Number { value, percent } => Some((*value, *percent)),
            ExprKind::Negate(inner) => inner.plain_number().map(|(value, percent)| (-value, percent)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reference {
    /// A rulebook, or a step whose counts are read.
    pub qualifier: Option<String>,
    pub name: String,
    /// How many mentions of this name come earlier in the declaration. It names the dice of a call.
    pub ordinal: u32,
    pub span: Span,
}

#[derive(Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Dice {
    pub count: Option<Expr>,
    pub sides: Expr,
    pub modifiers: Vec<Modifier>,
    /// How many dice come earlier in the declaration.
    pub ordinal: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
}
