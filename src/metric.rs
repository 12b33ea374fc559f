//! What a figure measures: its step, its kind, its unit, and which way is good.

use std::sync::Arc;

/// A row of the results.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    /// As users see and type it, such as `wand.cursed_rate`. Nothing is ever read out of it.
    pub name: String,
    /// What it is, in any rulebook's words.
    pub key: Key,
    /// What it is counted in.
    pub unit: Unit,
    /// Which way the player wants it to go.
    pub good: Good,
}

/// Tells one metric from the others of a run, and finds its twin in another run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// The label of its step, if it belongs to one.
    pub step: Option<Arc<str>>,
    /// What it measures.
    pub kind: Kind,
}

/// The two ledgers that are split by step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Account {
    /// What is spent.
    Money,
    /// What goes by.
    Time,
}

/// What a metric measures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The result of a roll.
    Value,
    /// All that a career spends, or all the time that it takes.
    Total(Account),
    /// All that it earns.
    Takings,
    /// The time in which it does nothing.
    Idle,
    /// Any other ledger, by name.
    Ledger(String),
    /// Takings less spending.
    Profit,
    /// Where a state ends up.
    Final(String),
    /// Whether a condition holds.
    Ask(String),
    /// A formula of a career's totals and final states.
    Formula(String),
    /// One such formula over another, each summed over all careers.
    Quotient(String),
    /// How often a step ends in this way.
    Outcome(String),
    /// How often it runs.
    Tries,
    /// Its part of a total.
    Part(Account),
    /// The share of its tries that end in this way.
    Rate(String),
    /// Its part of a total, over its successes.
    PerSuccess(Account),
    /// Profit over time.
    ProfitPerDay,
}

/// What a metric is counted in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A bare number.
    Plain,
    /// 1 is the whole, and it is shown as a percentage.
    Share,
    /// Such as "gp".
    Named(Arc<str>),
}

/// Which way is good for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Good {
    /// As with income.
    More,
    /// As with costs.
    Less,
}

impl Good {
    /// What to multiply a value by, so that more is better.
    pub(crate) fn sign(self) -> f64 {
        if self == Good::More { 1.0 } else { -1.0 }
    }
}

impl Account {
    pub(crate) const BOTH: [Account; 2] = [Account::Money, Account::Time];
}

impl Key {
    pub(crate) const VALUE: Key = Key::of_career(Kind::Value);
    pub(crate) const MONEY: Key = Key::of_career(Kind::Total(Account::Money));
    pub(crate) const TIME: Key = Key::of_career(Kind::Total(Account::Time));
    pub(crate) const TAKINGS: Key = Key::of_career(Kind::Takings);
    pub(crate) const IDLE: Key = Key::of_career(Kind::Idle);
    pub(crate) const PROFIT: Key = Key::of_career(Kind::Profit);
    pub(crate) const PROFIT_PER_DAY: Key = Key::of_career(Kind::ProfitPerDay);
    /// What a run is about, where nobody says. It has either the first or some of the others.
    pub(crate) const HEADLINES: [Key; 4] = [Key::VALUE, Key::MONEY, Key::TIME, Key::PROFIT];

    pub(crate) const fn of_career(kind: Kind) -> Key {
        Key { step: None, kind }
    }
}

impl Kind {
    pub(crate) fn is_ledger(&self) -> bool {
        matches!(self, Kind::Total(_) | Kind::Takings | Kind::Idle | Kind::Ledger(_))
    }

    /// Whether it is a quotient of two totals over all careers, which no one career has.
    pub(crate) fn is_ratio(&self) -> bool {
        matches!(self, Kind::Rate(_) | Kind::PerSuccess(_) | Kind::ProfitPerDay | Kind::Quotient(_))
    }

    /// Whether the user asked for it by its formula.
    pub(crate) fn is_asked_for(&self) -> bool {
        matches!(self, Kind::Ask(_) | Kind::Formula(_) | Kind::Quotient(_))
    }

    pub(crate) fn has_percentiles(&self) -> bool {
        !self.is_ratio() && !matches!(self, Kind::Part(_))
    }

    /// Whether a run that lacks it has it at 0, as with a ledger that its plan cannot change.
    pub(crate) fn is_zero_when_absent(&self) -> bool {
        !matches!(self, Kind::Final(_) | Kind::PerSuccess(_) | Kind::Profit | Kind::ProfitPerDay | Kind::Quotient(_))
    }
}

impl Metric {
    pub(crate) fn is_share(&self) -> bool {
        self.unit == Unit::Share
    }

    /// " gp", to stand after a figure.
    pub(crate) fn suffix(&self) -> String {
        if let Unit::Named(unit) = &self.unit { format!(" {unit}") } else { String::new() }
    }
}
