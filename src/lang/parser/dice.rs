//! Dice notation, from the `d` on: `d20`, `d%`, `d(sides)`, then modifiers such as `kh3`, `ro<=2`, `!` and `min10`.

use winnow::Parser as _;
use winnow::ascii::Caseless;
use winnow::combinator::{alt, not, opt, preceded, terminated};

use super::Parser;
use super::token::{Scanned, digits, is_word_character};
use crate::error::{Result, Span};
use crate::lang::ast::{Dice, Expr, ExprKind};
use crate::program::dice::{End, Faces, Modifier};

const MAX_MODIFIERS: usize = 16;

impl Parser<'_> {
    pub(super) fn dice(&mut self, count: Option<Expr>) -> Result<Expr> {
        let letter = self.advance();
        let start = count.as_ref().map_or(letter, |count| count.span);
        let sides = match self.scan(alt(('%'.value(100.0), amount))) {
            Some(value) => {
                Expr { kind: ExprKind::Number { value, percent: false }, span: (letter.end..self.position).into() }
            }
            None => self.parenthesised()?,
        };
        let mut modifiers = Vec::new();
        while let Some(modifier) = self.scan(modifier) {
            modifiers.push(modifier);
        }
        if modifiers.len() > MAX_MODIFIERS {
            return Err(self.error(self.since(start), format!("a roll may have at most {MAX_MODIFIERS} modifiers")));
        }
        self.refuse_unknown_modifier()?;
        self.refuse_unclear_count(&modifiers, start)?;
        self.usage.dice += 1;
        let dice = Dice { count, sides, modifiers, ordinal: self.usage.dice - 1 };
        Ok(Expr { kind: ExprKind::Dice(Box::new(dice)), span: self.since(start) })
    }

    /// Applies `scanner` right at the cursor, with no space allowed before it.
    fn scan<'s, T>(&'s mut self, scanner: impl winnow::Parser<&'s str, T, winnow::error::EmptyError>) -> Option<T> {
        let mut rest = &self.source.text[self.position..];
        let found = opt(scanner).parse_next(&mut rest).ok().flatten()?;
        self.position = self.source.text.len() - rest.len();
        Some(found)
    }

    fn refuse_unclear_count(&self, modifiers: &[Modifier], start: Span) -> Result<()> {
        let is_count = |modifier: &Modifier| matches!(modifier, Modifier::CountSuccesses(_));
        let Some(position) = modifiers.iter().position(is_count) else { return Ok(()) };
        if position + 1 < modifiers.len() {
            return Err(self.error(self.since(start), "`cs` must be the last modifier, since it leaves only a count"));
        }
        if modifiers.contains(&Modifier::Explode) {
            return Err(self
                .error(self.since(start), "dice rollers differ on whether the extra dice of `!` count as successes")
                .hint("roll them in a loop, and count those that you mean"));
        }
        Ok(())
    }

    fn refuse_unknown_modifier(&self) -> Result<()> {
        let rest = &self.text()[self.position..];
        if !rest.starts_with(is_word_character) {
            return Ok(());
        }
        let length = rest.find(|c| !is_word_character(c) && !"<>=".contains(c)).unwrap_or(rest.len());
        let typed = rest[..length].to_lowercase();
        let span = Span { start: self.position, end: self.position + length };
        let (letters, tail) = typed.split_at(typed.find(|c: char| !c.is_alphabetic()).unwrap_or(typed.len()));
        let face: i64 = tail.trim_start_matches(['<', '>', '=']).parse::<u32>().unwrap_or(1).into();
        let either = match (letters, tail.chars().next()) {
            ("k", _) => format!("`kh{face}` to keep the highest or `kl{face}` to keep the lowest"),
            ("d", _) => format!("`dl{face}` to drop the lowest or `dh{face}` to drop the highest"),
            ("r", _) => format!("`ro={face}` to reroll once or `rr={face}` to reroll until it no longer matches"),
            ("ro" | "rr" | "cs", Some('<')) => format!("`{letters}<={face}` or `{letters}<={}`", face - 1),
            ("ro" | "rr" | "cs", Some('>')) => format!("`{letters}>={face}` or `{letters}>={}`", face + 1),
            _ => {
                return Err(self.error(span, format!("`{typed}` is not a dice modifier")).hint(
                    "the modifiers are kh, kl, dh, dl, ro, rr, !, min, max and cs, as in `4d6dl1` or `2d6ro<=2`",
                ));
            }
        };
        Err(self
            .error(span, format!("`{typed}` means different things in different dice rollers"))
            .hint(format!("write {either}")))
    }
}

fn amount(input: &mut &str) -> Scanned<f64> {
    digits.verify_map(|text: &str| text.replace('_', "").parse().ok()).parse_next(input)
}

fn face(input: &mut &str) -> Scanned<u32> {
    amount.map(|value| value.min(1e9) as u32).parse_next(input)
}

fn faces(input: &mut &str) -> Scanned<Faces> {
    alt((
        preceded(alt(("<=", "≤")), face).map(|high| Faces { low: 0, high }),
        preceded(alt((">=", "≥")), face).map(|low| Faces { low, high: u32::MAX }),
        preceded(opt('='), face).map(|only| Faces { low: only, high: only }),
    ))
    .parse_next(input)
}

fn modifier(input: &mut &str) -> Scanned<Modifier> {
    let how_many = |letters| preceded(Caseless(letters), opt(face)).map(|count| count.unwrap_or(1));
    alt((
        how_many("kh").map(|count| Modifier::Keep(End::Highest, count)),
        how_many("kl").map(|count| Modifier::Keep(End::Lowest, count)),
        how_many("dh").map(|count| Modifier::Drop(End::Highest, count)),
        how_many("dl").map(|count| Modifier::Drop(End::Lowest, count)),
        alt((
            preceded(Caseless("ro"), faces).map(Modifier::RerollOnce),
            preceded(Caseless("rr"), faces).map(Modifier::RerollUntil),
        )),
        preceded(Caseless("min"), face).map(Modifier::AtLeast),
        preceded(Caseless("max"), face).map(Modifier::AtMost),
        preceded(Caseless("cs"), faces).map(Modifier::CountSuccesses),
        // `1d6!=3` is a comparison, while `1d6!==3` compares an exploding die.
        terminated('!', not(('=', not('=')))).value(Modifier::Explode),
    ))
    .parse_next(input)
}
