//! One value as a user typed it in a scenario, a flag or a form.

use std::sync::Arc;

use super::ast::{Expr, ExprKind, Operator, Usage};
use super::parser;
use crate::error::{Place, Result, Source, Span};
use crate::text::literal;

/// Where a value was typed.
#[derive(Clone, Debug)]
pub struct Origin {
    /// A path or a flag.
    pub name: String,
    pub line: usize,
}

impl Origin {
    pub fn flag(name: &str) -> Self {
        Self { name: name.into(), line: 1 }
    }

    pub fn place(&self, key: &str, value: &str) -> Place {
        let (source, start) = self.source(key, value);
        source.place(start..source.text.len())
    }

    /// The place of `key = value`, and where the value starts in it.
    pub fn source(&self, key: &str, value: &str) -> (Arc<Source>, usize) {
        let text = if key.is_empty() { value.to_owned() } else { format!("{key} = {value}") };
        let start = text.len() - value.len();
        let setting = (!key.is_empty()).then(|| key.to_owned());
        (Arc::new(Source { name: self.name.clone(), text, first_line: self.line, setting }), start)
    }
}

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
        let (source, start) = origin.source(key, value);
        let span = Span { start, end: source.text.len() };
        let place = source.place(span);
        let amount = value.strip_suffix("gp").or(value.strip_suffix("GP")).unwrap_or(value).trim_end();
        let (expr, usage) = if let Some(value) = whole_amount(amount) {
            (Expr { kind: ExprKind::Number { value, percent: false }, span }, Usage::default())
        } else {
            let (mut values, usage) = parser::expressions(&source, start)?;
            (if values.len() == 1 { values.remove(0) } else { Expr { kind: ExprKind::List(values), span } }, usage)
        };
        Ok(Arc::new(Self { place, expr, usage }))
    }

    pub fn text(&self) -> &str {
        self.place.text()
    }

    /// Refuses what would run, but not as the user meant. `default` is the plain number that the setting has as shipped.
    pub fn refuse_slips(&self, default: Option<(f64, bool)>) -> Result<()> {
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
        match (default, self.expr.plain_number()) {
            (Some((_, true)), Some((value, false))) if value.abs() > 1.0 => Err(self
                .place
                .error(format!("`{name}` is a share, so {typed} would mean {}%", literal(value * 100.0)))
                .hint(format!("did you mean `{typed}%`?"))),
            // A default such as 0.25 may well be a share.
            (Some((usual, false)), Some((value, true))) if usual <= 0.0 || usual >= 1.0 => Err(self
                .place
                .error(format!("`{name}` is a plain number, so {typed} would mean {}", literal(value)))
                .hint(format!("did you mean `{}`?", typed.trim_end_matches('%')))),
            _ => Ok(()),
        }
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
