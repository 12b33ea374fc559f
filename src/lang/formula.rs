//! One value as a user typed it in a scenario, a flag or a form.

use std::sync::Arc;

use super::ast::{Expr, ExprKind, Operator, Usage};
use super::{Scale, parser};
use crate::error::{Origin, Place, Result};
use crate::program::dice::Modifier;
use crate::text::literal;

#[derive(Debug)]
pub struct Formula {
    pub place: Place,
    pub expr: Expr,
    pub usage: Usage,
}

impl Formula {
    /// Reads `value`, which also may be an amount such as `1,500 gp`, or a list without its brackets.
    pub fn parse(origin: &Origin, key: &str, value: &str) -> Result<Arc<Self>> {
        let value = value.trim();
        let place = origin.place(key, value);
        let (source, span) = (&place.source, place.span);
        let amount = value.strip_suffix("gp").or(value.strip_suffix("GP")).unwrap_or(value).trim_end();
        let (expr, usage) = if let Some(value) = whole_amount(amount) {
            (Expr { kind: ExprKind::Number { value, percent: false }, span }, Usage::default())
        } else {
            let (mut values, usage) = parser::expressions(source, span.start)?;
            (if values.len() == 1 { values.remove(0) } else { Expr { kind: ExprKind::List(values), span } }, usage)
        };
        Ok(Arc::new(Self { place, expr, usage }))
    }

    /// The two sides of `A per B`, if that is how `text` is written.
    pub fn split_at_per<'t>(origin: &Origin, text: &'t str) -> Option<(&'t str, &'t str)> {
        let Place { source, span } = origin.place("", text);
        let word = parser::per(&source, span.start)?;
        Some((&text[..word.start - span.start], &text[word.end - span.start..]))
    }

    pub fn text(&self) -> &str {
        self.place.text()
    }

    /// Whether it was read as one amount with thousands marks, none of which a 0 gives away.
    pub fn could_be_a_list(&self) -> bool {
        self.expr.plain_number().is_some()
            && self.text().ends_with(|last: char| last.is_ascii_digit())
            && self.text().contains(',')
            && !self.text().contains(",0")
    }

    /// Refuses what would run, but not as the user meant. `scale` is that of the setting, where it is known.
    pub fn refuse_slips(&self, scale: Option<Scale>) -> Result<()> {
        let typed = self.text();
        let name = self.place.source.setting.as_deref().unwrap_or("this");
        if typed.len() > 1 && typed.bytes().all(|digit| digit == b'0') {
            return Err(self
                .place
                .error(format!("`{typed}` would be read as 0"))
                .hint("a d100 that shows 00 is 100: write `100`"));
        }
        if let ExprKind::Chain(first, rest) = &self.expr.kind
            && let [(Operator::Subtract, second)] = rest.as_slice()
            && let (Some((low, _)), Some((high, _))) = (first.plain_number(), second.plain_number())
            && (low < high || typed.ends_with("00") && high == 0.0)
        {
            let low = self.place.source.slice(first.span);
            return Err(self
                .place
                .error(format!("`{typed}` looks like a range, but would be read as a subtraction"))
                .hint(format!("`{name}` takes one value, such as `{low}`, or dice")));
        }
        scale.map_or(Ok(()), |scale| self.refuse_other_scale(&self.expr, name, scale))
    }

    /// Looks at each number that is added in or chosen, but at no factor: `cost * 110%` is a plain number.
    fn refuse_other_scale(&self, expr: &Expr, name: &str, scale: Scale) -> Result<()> {
        let place = self.place.source.place(expr.span);
        let typed = place.text();
        let parts: Vec<&Expr> = match (&expr.kind, scale, expr.plain_number()) {
            (_, Scale::Share, Some((value, false))) if value.abs() > 1.0 => {
                return Err(place
                    .error(format!("`{name}` is a share, so {typed} would mean {}%", literal(value * 100.0)))
                    .hint(format!("did you mean `{typed}%`?")));
            }
            (_, Scale::Plain, Some((value, true))) => {
                return Err(place
                    .error(format!("`{name}` is a plain number, so {typed} would mean {}", literal(value)))
                    .hint(format!("did you mean `{}`?", typed.trim_end_matches('%'))));
            }
            (ExprKind::Chain(first, rest), ..) if matches!(rest[0].0, Operator::Add | Operator::Subtract) => {
                std::iter::once(&**first).chain(rest.iter().map(|(_, term)| term)).collect()
            }
            (ExprKind::If(arms, otherwise), ..) => arms.iter().map(|(_, value)| value).chain([&**otherwise]).collect(),
            _ => Vec::new(),
        };
        parts.into_iter().try_for_each(|part| self.refuse_other_scale(part, name, scale))
    }

    /// Refuses `10d10>=8`, which many dice rollers read as a count of successes, where a number may be meant.
    pub fn refuse_unclear_pool(&self) -> Result<()> {
        let ExprKind::Chain(left, rest) = &self.expr.kind else { return Ok(()) };
        let (Some(pool), [(operator, right)]) = (last_term(left), rest.as_slice()) else { return Ok(()) };
        let ExprKind::Dice(dice) = &pool.kind else { return Ok(()) };
        let source = &self.place.source;
        let (roll, target) = (source.slice(pool.span), source.slice(right.span));
        let sign = &source.text[pool.span.end..right.span.start];
        let is_bracketed = dice.sides.span.end < pool.span.end && roll.ends_with(')');
        let counted = match (operator, right.plain_number()) {
            _ if sign.starts_with(char::is_whitespace) || is_bracketed => return Ok(()),
            (Operator::AtLeast, _) => format!(">={target}"),
            (Operator::AtMost, _) => format!("<={target}"),
            (Operator::Equal, _) => format!("={target}"),
            (Operator::Greater, Some((face, _))) => format!(">={}", face + 1.0),
            (Operator::Less, Some((face, _))) => format!("<={}", face - 1.0),
            _ => return Ok(()),
        };
        let total = format!("`{roll} {} {target}` tests the total", sign.trim());
        let error =
            source.place(pool.span.to(right.span)).error("this means different things in different dice rollers");
        if dice.modifiers.contains(&Modifier::Explode) {
            return Err(error.hint(format!("{total}, and a die here explodes on its top face alone")));
        }
        let count = dice.count.as_ref().map_or(Some(1.0), |count| Some(count.plain_number()?.0));
        let kept = |count: usize| {
            dice.modifiers.iter().fold(count, |count, modifier| modifier.kept(count).map_or(count, |kept| kept.len()))
        };
        let is_counted = matches!(dice.modifiers.last(), Some(Modifier::CountSuccesses(_)));
        if is_counted || count.is_some_and(|count| kept(count as usize) == 1) {
            return Ok(());
        }
        Err(error.hint(format!("`{roll}cs{counted}` counts the dice that succeed, and {total}")))
    }
}

/// The operand at the right end of a sum or a product.
fn last_term(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Chain(_, rest) => last_term(&rest.last()?.1).filter(|last| last.span.end == expr.span.end),
        _ => Some(expr),
    }
}

/// `1500`, `1,500` or `1,500.25`, but not `5,3` or `0,500`.
fn whole_amount(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let all_digits = |part: &str| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit());
    let grouped = match whole.split_once(',') {
        None => true,
        Some((first, rest)) => {
            first.len() <= 3 && !first.starts_with('0') && rest.split(',').all(|group| group.len() == 3)
        }
    };
    (grouped && whole.split(',').all(all_digits) && all_digits(fraction)).then(|| text.replace(',', "").parse().ok())?
}
