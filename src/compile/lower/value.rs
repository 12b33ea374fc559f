//! Values and their types, as the compiler sees them.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Lowerer;
use crate::compile::Shown;
use crate::error::{Error, Place, Result, Span};
use crate::lang::ast::{Accepts, AcceptsKind};
use crate::lang::{Symbol, Version};
use crate::program::{Fault, FaultKind, Op, Operand, Var};
use crate::text::{literal, quoted_list};

#[derive(Clone, Debug)]
pub enum Type {
    Number,
    /// A number typed as a setting, where a list of one may drop its brackets.
    NumberOrList,
    /// A setting such as `100,200,300`: a number, which where a list is needed could as well be several.
    Grouped(Place),
    Truth,
    /// One of `members`, out of the `family` that it may be compared with.
    Choice {
        members: Arc<[Symbol]>,
        family: Arc<[Symbol]>,
    },
    /// An input of a declaration that is checked without a caller.
    Unknown,
}

impl Type {
    pub fn choice(family: impl Into<Arc<[Symbol]>>) -> Type {
        let family = family.into();
        Type::Choice { members: Arc::clone(&family), family }
    }

    pub fn family(&self) -> &[Symbol] {
        if let Type::Choice { family, .. } = self { family } else { &[] }
    }

    pub fn shown(&self) -> Shown {
        match self {
            Type::Truth => Shown::Truth,
            Type::Choice { .. } => Shown::Choice,
            _ => Shown::Number,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Number | Type::NumberOrList | Type::Grouped(_) | Type::Unknown)
    }

    /// The type that holds both, if they are of one kind.
    pub fn join(&self, other: &Type) -> Option<Type> {
        match (self, other) {
            (Type::Unknown, _) | (_, Type::Unknown) => Some(Type::Unknown),
            (Type::Truth, Type::Truth) => Some(Type::Truth),
            (Type::Choice { members, family }, Type::Choice { members: more, family: kin }) => {
                let both = union(family, kin);
                let are_related = both.len() < family.len() + kin.len();
                are_related.then(|| Type::Choice { members: union(members, more), family: both })
            }
            _ => (self.is_number() && other.is_number()).then_some(Type::Number),
        }
    }
}

/// Those of `first`, and then those that only `second` has. Neither has any twice.
pub fn union(first: &Arc<[Symbol]>, second: &Arc<[Symbol]>) -> Arc<[Symbol]> {
    if Arc::ptr_eq(first, second) {
        return Arc::clone(first);
    }
    let added: Vec<Symbol> = if let [only] = second[..] {
        second.iter().copied().filter(|_| !first.contains(&only)).collect()
    } else {
        let known: FxHashSet<Symbol> = first.iter().copied().collect();
        second.iter().copied().filter(|symbol| !known.contains(symbol)).collect()
    };
    if added.is_empty() { Arc::clone(first) } else { [&first[..], &added].concat().into() }
}

#[derive(Clone, Debug)]
pub enum Value {
    Nothing,
    One(Operand, Type),
    List(List),
}

#[derive(Clone, Debug)]
pub struct List {
    pub items: Vec<Operand>,
    /// Fewer than the items where a table's rows differ in length.
    pub len: Operand,
    pub element: Type,
    /// The setting that it was typed in.
    pub origin: Option<Place>,
}

impl List {
    pub fn new(items: Vec<Operand>, element: Type) -> Self {
        List { len: (items.len() as f64).into(), items, element, origin: None }
    }
}

impl Value {
    pub fn number(operand: Operand) -> Self {
        Value::One(operand, Type::Number)
    }

    pub fn truth(operand: Operand) -> Self {
        Value::One(operand, Type::Truth)
    }

    /// One name, which may be compared with those of `family`.
    pub fn choice(symbol: Symbol, family: Arc<[Symbol]>) -> Self {
        Value::One(f64::from(symbol).into(), Type::Choice { members: [symbol].into(), family })
    }

    pub fn family(&self) -> &[Symbol] {
        if let Value::One(_, kind) = self { kind.family() } else { &[] }
    }

    /// A list's length and then its items, or the one operand.
    pub fn parts(&self) -> Vec<Operand> {
        match self {
            Value::Nothing => Vec::new(),
            Value::One(operand, _) => vec![*operand],
            Value::List(list) => [&[list.len], &list.items[..]].concat(),
        }
    }

    /// Its [`Self::parts`], if all are known now.
    pub fn constants(&self) -> Option<Vec<f64>> {
        self.parts().into_iter().map(Operand::constant).collect()
    }

    /// A value of this type, made of other [`Self::parts`].
    pub fn with_parts(&self, parts: &[Operand]) -> Value {
        match self {
            Value::Nothing => Value::Nothing,
            Value::One(_, kind) => Value::One(parts[0], kind.clone()),
            Value::List(list) => Value::List(List { items: parts[1..].to_vec(), len: parts[0], ..list.clone() }),
        }
    }
}

/// Where the values of several branches meet.
#[derive(Default)]
pub struct Join {
    /// A value with the type of all so far.
    pub shape: Option<Value>,
    vars: Vec<Var>,
    reached: Vec<Vec<Operand>>,
}

impl Join {
    pub fn value(&self) -> Value {
        let Some(shape) = &self.shape else { return Value::Nothing };
        match self.reached.as_slice() {
            [] => shape.clone(),
            [only] => shape.with_parts(only),
            _ => shape.with_parts(&self.vars.iter().map(|var| Operand::Var(*var)).collect::<Vec<_>>()),
        }
    }
}

impl Lowerer<'_> {
    pub fn choice_name(&self, symbol: Symbol) -> &str {
        &self.library.choice_names()[symbol as usize]
    }

    pub fn choice_list(&self, symbols: &[Symbol]) -> String {
        quoted_list(symbols.iter().map(|symbol| self.choice_name(*symbol)), "or")
    }

    pub fn describe(&self, value: &Value) -> String {
        match value {
            Value::Nothing => "a call that gives no value".into(),
            Value::List(_) => "a list".into(),
            Value::One(_, Type::Truth) => "a truth (`true` or `false`)".into(),
            Value::One(_, Type::Choice { members, .. }) => format!("a choice ({})", self.choice_list(members)),
            Value::One(..) => "a number".into(),
        }
    }

    pub fn mismatch(&self, wanted: &str, value: &Value, span: Span) -> Error {
        let place = self.place(span);
        match value {
            Value::List(List { origin: Some(origin), .. }) => origin
                .error(format!(
                    "this is a list, but {wanted} is needed (line {} of {})",
                    place.line(),
                    place.source.name()
                ))
                .hint("a decimal is written with a point, as in `1.5`"),
            _ => place.error(format!("{wanted} is needed here, but this is {}", self.describe(value))),
        }
    }

    pub fn as_number(&self, value: &Value, span: Span) -> Result<Operand> {
        match value {
            Value::One(operand, kind) if kind.is_number() => Ok(*operand),
            _ => Err(self.mismatch("a number", value, span)),
        }
    }

    pub fn as_truth(&self, value: &Value, span: Span) -> Result<Operand> {
        match value {
            Value::One(operand, Type::Truth | Type::Unknown) => Ok(*operand),
            _ => Err(self.mismatch("a truth, such as `a >= b`,", value, span)),
        }
    }

    pub fn as_list(&self, value: &Value, span: Span) -> Result<List> {
        match value {
            Value::List(list) => Ok(list.clone()),
            Value::One(operand, Type::NumberOrList) => Ok(List::new(vec![*operand], Type::Number)),
            Value::One(_, Type::Grouped(typed)) => Err(typed
                .error(format!("a list is needed, and `{}` could be one number or several", typed.text()))
                .hint("put a space after each comma, or write one number without any")),
            Value::One(operand, Type::Unknown) => {
                Ok(List { len: *operand, ..List::new(vec![*operand], Type::Unknown) })
            }
            _ => Err(self.mismatch("a list", value, span)),
        }
    }

    /// A value with the type that holds both.
    pub fn common(&self, first: &Value, second: &Value, span: Span) -> Result<Value> {
        let joined = match (first, second) {
            (Value::Nothing, Value::Nothing) => Some(Value::Nothing),
            (Value::One(operand, a), Value::One(_, b)) => a.join(b).map(|kind| Value::One(*operand, kind)),
            (Value::List(a), Value::List(b)) if a.items.is_empty() || b.items.is_empty() => {
                Some(Value::List(if a.items.is_empty() { b } else { a }.clone()))
            }
            (Value::List(a), Value::List(b)) => {
                a.element.join(&b.element).map(|element| Value::List(List { element, ..a.clone() }))
            }
            (Value::List(_), Value::One(_, Type::Unknown)) => Some(second.clone()),
            (Value::One(_, Type::Unknown), Value::List(_)) => Some(first.clone()),
            _ => None,
        };
        joined.ok_or_else(|| self.mismatch(&self.describe(first), second, span))
    }

    /// As [`Self::common`], for one value or more. Halving keeps a long table of choices from taking the square of its length.
    pub fn common_to_all(&self, values: &[(&Value, Span)]) -> Result<Value> {
        if let [(only, _)] = values {
            return Ok((*only).clone());
        }
        let (earlier, later) = values.split_at(values.len().div_ceil(2));
        self.common(&self.common_to_all(earlier)?, &self.common_to_all(later)?, later[0].1)
    }

    /// Delivers one branch's value.
    pub fn deliver(&mut self, join: &mut Join, value: &Value, span: Span) -> Result<()> {
        join.shape = Some(join.shape.as_ref().map_or(Ok(value.clone()), |shape| self.common(shape, value, span))?);
        if self.code.reachable {
            let parts = value.parts();
            while join.vars.len() < parts.len() {
                join.vars.push(self.code.var());
            }
            join.vars.iter().zip(&parts).for_each(|(var, part)| self.code.assign(*var, *part));
            join.reached.push(parts);
        }
        Ok(())
    }

    /// Holds `value`, which stands at `place`, to what `name` is declared to accept.
    pub fn accept(
        &mut self,
        name: &str,
        (accepts, owner): (&Accepts, Version),
        value: Value,
        place: &Place,
    ) -> Result<Value> {
        let wrong_kind = |this: &Self, wanted: String| {
            place.error(format!("`{name}` takes {wanted}, but this is {}", this.describe(&value)))
        };
        let (operands, kind) = match &value {
            Value::One(operand, kind) => (vec![*operand], kind),
            Value::List(list) if list.items.is_empty() => return Ok(value),
            Value::List(list) if list.len.constant().is_some() => (list.items.clone(), &list.element),
            Value::List(list) => (Vec::new(), &list.element),
            Value::Nothing => return Err(wrong_kind(self, "a value".into())),
        };
        if let AcceptsKind::Numbers { whole, low, high } = accepts.kind {
            if !kind.is_number() {
                return Err(wrong_kind(self, "a number".into()));
            }
            for operand in operands {
                let mut holds = Operand::ONE;
                let rounded = if whole { self.code.op(Op::Round, &[operand]) } else { operand };
                for (op, a, b) in [
                    (Op::AtMost, low.into(), operand),
                    (Op::AtMost, operand, high.into()),
                    (Op::Equal, operand, rounded),
                ] {
                    let part = if a == b { Operand::ONE } else { self.code.op(op, &[a, b]) };
                    holds = if holds == Operand::ONE { part } else { self.code.op(Op::Min, &[holds, part]) };
                }
                let message = || format!("`{name}` must be {}, but is {{}}", numbers_in_words(whole, low, high));
                self.demand(holds, operand, || Fault {
                    place: place.clone(),
                    message: message(),
                    kind: FaultKind::Mistake,
                })?;
            }
            return Ok(value);
        }
        let allowed: Arc<[Symbol]> = self.library.accepted_choices(accepts, owner)?.unwrap_or_default().into();
        match (kind, &value) {
            (Type::Choice { members, .. }, _) if union(&allowed, members).len() > allowed.len() => {
                Err(wrong_kind(self, self.choice_list(&allowed)))
            }
            (Type::Choice { .. } | Type::Unknown, Value::One(operand, _)) => {
                Ok(Value::One(*operand, Type::choice(allowed)))
            }
            (Type::Choice { .. } | Type::Unknown, _) => Ok(value),
            _ => Err(wrong_kind(self, self.choice_list(&allowed))),
        }
    }

    /// A check that, if it is sure to fail in a setting, fails now rather than in some career.
    pub fn demand(&mut self, holds: Operand, shown: Operand, fault: impl Fn() -> Fault) -> Result<()> {
        if holds == Operand::ZERO && fault().place.source.setting.is_some() {
            return Err(fault().error(shown.constant().unwrap_or(self.code.range(shown).low)));
        }
        self.check(holds, shown, fault);
        Ok(())
    }
}

fn numbers_in_words(whole: bool, low: f64, high: f64) -> String {
    let noun = if whole { "a whole number" } else { "a number" };
    match (low.is_finite(), high.is_finite()) {
        (true, true) => format!("{noun} from {} to {}", literal(low), literal(high)),
        (true, false) => format!("{noun} of at least {}", literal(low)),
        (false, true) => format!("{noun} of at most {}", literal(high)),
        (false, false) => noun.into(),
    }
}
