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
    pub roles: Vec<RoleLine>,
}

/// `role item = forged, mended`, or `role unit "crowns" = gold`.
#[derive(Debug)]
pub struct RoleLine {
    pub role: Role,
    /// Empty but for [`Role::Unit`].
    pub unit: String,
    pub names: Vec<Name>,
}

/// What a name means to the studies and the reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The ledgers of what is spent, of the days, and of what is earned.
    Money,
    Time,
    Takings,
    Unit,
    /// Ledgers of which more is better, and states of which less is.
    Gain,
    Cost,
    /// Outcomes that are sound items, and those that only look like them.
    Item,
    Flawed,
    Level,
    /// The `fn` that takes in a step's `earn`.
    Income,
    /// The ledger of the money that reaches him from outside the plan, when he cannot pay.
    Rescue,
    /// Settings and ledgers in which 1 is the whole, and those in which 100 is.
    Share,
    OutOf100,
    /// Parts of names: of the rules that are prices, and of the inputs that are money or time.
    PriceWords,
    MoneyWords,
    TimeWords,
}

impl Role {
    pub const ALL: [(&str, Role); 16] = [
        ("money", Role::Money),
        ("time", Role::Time),
        ("takings", Role::Takings),
        ("unit", Role::Unit),
        ("gain", Role::Gain),
        ("cost", Role::Cost),
        ("item", Role::Item),
        ("flawed", Role::Flawed),
        ("level", Role::Level),
        ("income", Role::Income),
        ("rescue", Role::Rescue),
        ("share", Role::Share),
        ("out_of_100", Role::OutOf100),
        ("price_words", Role::PriceWords),
        ("money_words", Role::MoneyWords),
        ("time_words", Role::TimeWords),
    ];

    /// Whether only one name can have it.
    pub fn is_single(self) -> bool {
        matches!(self, Role::Money | Role::Time | Role::Takings | Role::Level | Role::Income | Role::Rescue)
    }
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
    /// A rule whose value is the player's to pick.
    pub is_decision: bool,
    /// The choice after a state or a ledger that holds one value for each of its names.
    pub index: Option<Reference>,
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
    Rows(Vec<TableRow>),
    Statements(Vec<Statement>),
}

/// The names that one declaration or formula mentions and assigns to.
#[derive(Debug, Default)]
pub struct Usage {
    pub mentions: FxHashMap<String, u32>,
    pub assigned: FxHashSet<String>,
    /// The names that stand after `end`.
    pub outcomes: Vec<String>,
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

/// One value of a table, however its keys and braces were written.
#[derive(Debug)]
pub struct TableRow {
    pub keys: Vec<(Key, Span)>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub enum Key {
    Numbers {
        low: f64,
        high: f64,
    },
    /// A choice or, in the last place, a field.
    Word(String),
}

impl TableRow {
    /// Its last key, if that could name a field.
    pub fn field(&self) -> Option<&str> {
        if let [_, .., (Key::Word(name), _)] = &self.keys[..] { Some(name) } else { None }
    }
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
    Assign(Assignment),
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    While(Expr, Vec<Statement>),
    Loop(Vec<Statement>),
    Repeat(Expr, Vec<Statement>),
    For(Name, Expr, Vec<Statement>),
    Break,
    Continue,
    Return(Option<Expr>),
    End(Expr),
    /// Ends the try, and the step's repeats too.
    Quit(Name),
    Require(Expr, Vec<Piece>),
    Say(Vec<Piece>),
    Call(Expr),
}

#[derive(Debug)]
pub struct Assignment {
    pub target: Reference,
    /// Present in `bag[ore] += 1`.
    pub key: Option<Expr>,
    pub operator: Option<Operator>,
    pub value: Expr,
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
    /// `list[2]`, `dc[rarity, tier]` or `recipe[item].cost`.
    Index(Box<Expr>, Vec<Expr>, Option<Name>),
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
    /// All before the last dot: a rulebook, or a step or a group whose counts are read.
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
