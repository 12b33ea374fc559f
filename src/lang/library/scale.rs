//! Whether a setting is a share or a plain number, judged by its default, so that `90%` for `90` can be refused.

use super::{ItemId, Library, Scope, Version};
use crate::lang::ast::{AcceptsKind, Body, Expr, ExprKind, Kind, Operator, Reference, Role};

/// How many rules and operands to look through.
const MOST_VISITS: u32 = 200;
/// With a percentage in it, a formula that comes to no more than this is a share.
const LARGEST_SHARE: f64 = 2.0;
/// Nobody takes a share so many times over, so what is multiplied by this much is a plain number.
const LEAST_PLAIN_FACTOR: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// 1 is the whole, as in `25%`.
    Share,
    Plain,
}

/// Roughly how large a value is.
#[derive(Clone, Copy)]
struct Size {
    value: f64,
    has_percent: bool,
}

impl Size {
    fn plain(value: f64) -> Self {
        Size { value: value.abs(), has_percent: false }
    }

    /// The size of a sum, or of one among several values. Those that are not known are left out.
    fn largest(sizes: impl IntoIterator<Item = Option<Size>>) -> Option<Size> {
        let sizes: Vec<Option<Size>> = sizes.into_iter().collect();
        let larger =
            |a: Size, b: Size| Size { value: a.value.max(b.value), has_percent: a.has_percent || b.has_percent };
        let largest = sizes.iter().flatten().copied().reduce(larger)?;
        // `1 - x` and `max(0, x)` say nothing about `x`.
        (largest.has_percent || largest.value > 1.0 || sizes.iter().all(Option::is_some)).then_some(largest)
    }
}

impl Library {
    /// The scale of a setting that `owner` declares: as its role says, or else as its default suggests. `None` where that
    /// could be either, as 0.25 or `2 * x` could.
    pub fn scale_of(&self, name: &str, default: Option<&Expr>, owner: Version) -> Option<Scale> {
        if self.has_role(Role::Share, name, Some(owner.book)) {
            return Some(Scale::Share);
        }
        if self.has_role(Role::OutOf100, name, Some(owner.book)) {
            return Some(Scale::Plain);
        }
        let default = default?;
        if let Some((_, true)) = default.plain_number() {
            return Some(Scale::Share);
        }
        match (Sizer { library: self, visits: 0 }).size(default, owner)? {
            Size { value, has_percent: true } if value <= LARGEST_SHARE => Some(Scale::Share),
            Size { value, has_percent: true } => (value >= LEAST_PLAIN_FACTOR).then_some(Scale::Plain),
            Size { value, .. } => (value == 0.0 || value >= 1.0).then_some(Scale::Plain),
        }
    }
}

struct Sizer<'l> {
    library: &'l Library,
    visits: u32,
}

impl Sizer<'_> {
    fn size(&mut self, expr: &Expr, owner: Version) -> Option<Size> {
        self.visits += 1;
        if self.visits > MOST_VISITS {
            return None;
        }
        match &expr.kind {
            ExprKind::Number { value, percent } => Some(Size { value: *value, has_percent: *percent }),
            ExprKind::Negate(inner) => self.size(inner, owner),
            ExprKind::Dice(dice) => Some(Size::plain(self.size(&dice.sides, owner).map_or(2.0, |sides| sides.value))),
            ExprKind::List(items) => Size::largest(items.iter().map(|item| self.size(item, owner))),
            ExprKind::If(arms, otherwise) => {
                let values = arms.iter().map(|(_, value)| value).chain([&**otherwise]);
                Size::largest(values.map(|value| self.size(value, owner)))
            }
            ExprKind::Index(indexed, ..) => self.size(indexed, owner),
            ExprKind::Name(name) => self.named(name, owner),
            ExprKind::Call(name, arguments) => {
                let of_arguments = Size::largest(arguments.iter().map(|argument| self.size(&argument.value, owner)));
                match name.name.as_str() {
                    "min" | "max" | "clamp" | "abs" | "sum" => of_arguments,
                    "floor" | "ceil" | "round" | "len" => Some(whole(of_arguments)),
                    _ => self.named(name, owner),
                }
            }
            ExprKind::Chain(first, rest) => rest.iter().fold(self.size(first, owner), |left, (operator, right)| {
                combined(left, *operator, self.size(right, owner))
            }),
            ExprKind::Truth(_) | ExprKind::Not(_) => None,
        }
    }

    fn named(&mut self, name: &Reference, owner: Version) -> Option<Size> {
        if let Some(param) = owner.declaration.params.iter().find(|param| param.name.text == name.name) {
            return match (&param.default, param.accepts.as_ref().map(|accepts| &accepts.kind)) {
                (Some(default), _) => self.size(default, owner),
                (None, Some(AcceptsKind::Numbers { whole: true, .. })) => Some(whole(None)),
                _ => None,
            };
        }
        let item = self.library.find(Scope::Book(owner.book), name.qualifier.as_deref(), &name.name).ok()??;
        self.declared(item)
    }

    fn declared(&mut self, item: ItemId) -> Option<Size> {
        if self.library.kind(item) == Kind::Ledger {
            return None;
        }
        let original = self.library.version(item, 0);
        match &original.declaration.body {
            Body::Value(value) => self.size(value, original),
            Body::Rows(rows) => Size::largest(rows.iter().take(8).map(|row| self.size(&row.value, original))),
            _ => None,
        }
    }
}

fn whole(size: Option<Size>) -> Size {
    Size::plain(size.map_or(LARGEST_SHARE, |size| size.value.max(1.0)))
}

fn combined(left: Option<Size>, operator: Operator, right: Option<Size>) -> Option<Size> {
    let both = |combine: fn(f64, f64) -> f64| {
        let (left, right) = left.zip(right)?;
        Some(Size { value: combine(left.value, right.value), has_percent: left.has_percent || right.has_percent })
    };
    let is_plain_factor = |size: &Size| !size.has_percent && size.value >= LEAST_PLAIN_FACTOR;
    match operator {
        Operator::Add | Operator::Subtract => Size::largest([left, right]),
        // A state that starts at 0 does not stay there.
        Operator::Multiply => both(|a, b| a * b)
            .filter(|product| product.value > 0.0 || product.has_percent)
            .or(left.or(right).filter(is_plain_factor)),
        Operator::Divide => both(|a, b| a / b).filter(|quotient| quotient.value > 0.0),
        Operator::Power => both(f64::powf),
        Operator::FloorDivide | Operator::Modulo => Some(whole(None)),
        _ => None,
    }
}
