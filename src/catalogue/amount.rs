//! Numbers, money and time as people write them: `1,500 gp`, `1 gp 5 sp`, `4 cp (each)`, `2 weeks`, `1.200,00`.

use crate::error::{Error, Remedy, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Money,
    Time,
    Share,
}

/// A unit, as so many gp or days divided by so many, which keeps `10 sp` exactly 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    times: f64,
    over: f64,
}

impl Unit {
    /// `coin` is what the rulebook counts its money in.
    pub fn named(word: &str, coin: &str) -> Option<Unit> {
        let word = word.trim().to_lowercase().replace('.', "");
        let word = word.strip_prefix("in ").unwrap_or(&word).trim_end_matches(" pieces");
        let (dimension, times, over) = match word {
            _ if !word.is_empty() && word.trim_end_matches('s') == coin.to_lowercase().trim_end_matches('s') => {
                (Dimension::Money, 1.0, 1.0)
            }
            "pp" | "platinum" => (Dimension::Money, 10.0, 1.0),
            "gp" | "gold" => (Dimension::Money, 1.0, 1.0),
            "ep" | "electrum" => (Dimension::Money, 1.0, 2.0),
            "sp" | "silver" => (Dimension::Money, 1.0, 10.0),
            "cp" | "copper" => (Dimension::Money, 1.0, 100.0),
            "day" | "days" => (Dimension::Time, 1.0, 1.0),
            "week" | "weeks" | "wk" | "wks" => (Dimension::Time, 7.0, 1.0),
            "%" => (Dimension::Share, 1.0, 100.0),
            _ => return None,
        };
        Some(Unit { dimension, times, over })
    }

    pub fn convert(self, amount: f64) -> f64 {
        amount * self.times / self.over
    }

    pub fn changes_nothing(self) -> bool {
        self.times == self.over
    }
}

/// The mark between whole numbers and fractions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// 1,500.25
    Point,
    /// 1.500,25
    Comma,
}

impl Decimal {
    fn marks(self) -> (char, char) {
        if self == Decimal::Point { ('.', ',') } else { (',', '.') }
    }

    /// The value of `digits` under this convention, if it is well formed.
    fn read(self, digits: &str) -> Option<f64> {
        let (decimal, grouping) = self.marks();
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, "0"));
        let groups: Vec<&str> = whole.split([grouping, ' ']).collect();
        let is_grouped = groups.len() == 1
            || (1..=3).contains(&groups[0].len())
                && !groups[0].starts_with('0')
                && groups[1..].iter().all(|group| group.len() == 3);
        let is_digits = |part: &str| part.bytes().all(|digit| digit.is_ascii_digit());
        (is_grouped && is_digits(fraction) && groups.iter().copied().all(is_digits))
            .then(|| format!("0{}.{fraction}", groups.concat()).parse().ok())?
    }
}

/// What a file's own numbers say about how it writes them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Convention<'c> {
    /// What the rulebook counts its money in.
    pub coin: &'c str,
    /// What the user has stated.
    pub stated: Option<Decimal>,
    /// Whether some number can only be read with a decimal point, and some only with a decimal comma.
    pub points: bool,
    pub commas: bool,
    /// Spreadsheets separate with semicolons where the comma is the decimal mark.
    pub semicolons: bool,
}

impl Convention<'_> {
    pub fn learn_from(&mut self, cell: &str) {
        if let Some((digits, _)) = split_number(cell.trim_start_matches(['+', '-', '−'])) {
            let [point, comma] = [Decimal::Point, Decimal::Comma].map(|decimal| decimal.read(&digits).is_some());
            self.points |= point && !comma;
            self.commas |= comma && !point;
        }
    }

    fn number(self, digits: &str, has_unit: bool) -> Result<f64> {
        match (self.stated, Decimal::Point.read(digits), Decimal::Comma.read(digits)) {
            (Some(Decimal::Point), Some(value), _)
            | (Some(Decimal::Comma), _, Some(value))
            | (None, Some(value), None)
            | (None, None, Some(value)) => Ok(value),
            (None, Some(point), Some(comma)) => match (digits.contains(','), self.points, self.commas) {
                _ if point == comma => Ok(point),
                (_, true, false) => Ok(point),
                (true, false, false) if has_unit || !self.semicolons => Ok(point),
                (false, false, true) => Ok(comma),
                _ => Err(Error::new(format!("could be {} or {}", point.max(comma), point.min(comma)))
                    .remedy(Remedy::give("decimal", "point", format!("for {point}")))
                    .remedy(Remedy::give("decimal", "comma", format!("for {comma}")))),
            },
            _ => Err(Error::new("is not a well-formed number")),
        }
    }

    /// The amount in gp or days, or the plain number, with the dimension of its units. `default` is the column's unit.
    pub fn amount(self, cell: &str, default: Option<Unit>) -> Result<(f64, Vec<Unit>)> {
        let (sign, mut rest) =
            cell.strip_prefix(['-', '−']).map_or((1.0, cell.trim_start_matches('+')), |rest| (-1.0, rest));
        let bare =
            |value| Ok((sign * default.map_or(value, |unit| unit.convert(value)), default.into_iter().collect()));
        if let Some(value) = scientific(rest) {
            return bare(value);
        }
        let (mut total, mut units) = (0.0, Vec::<Unit>::new());
        while let Some((digits, after)) = split_number(rest) {
            let after = after.trim_start();
            let length = if after.starts_with('%') {
                1
            } else {
                after.find(|character: char| !character.is_alphabetic()).unwrap_or(after.len())
            };
            let (word, after) = after.split_at(length);
            if word.is_empty() && units.is_empty() && is_note(after, false, self.coin) {
                return bare(self.number(&digits, false)?);
            }
            let unit = Unit::named(word, self.coin).ok_or_else(|| {
                Error::new(if word.is_empty() {
                    "is not one amount".into()
                } else {
                    format!("has the unit `{word}`, which is not known")
                })
            })?;
            if units
                .last()
                .is_some_and(|larger| larger.dimension != unit.dimension || larger.convert(1.0) <= unit.convert(1.0))
            {
                return Err(Error::new("is not one amount"));
            }
            total += unit.convert(self.number(&digits, true)?);
            units.push(unit);
            if is_note(after, true, self.coin) {
                return Ok((sign * total, units));
            }
            rest = after.trim_start_matches(['.', ',', ' ']).trim_start_matches("and ");
        }
        Err(Error::new(if units.is_empty() { "is not a number" } else { "is not one amount" }))
    }
}

/// `+75 gp` or `0 gp (+350 gp each)`: what comes on top of some other amount.
pub fn is_surcharge(cell: &str) -> bool {
    let adds_money = |note: &str| {
        let added = note.trim_start().strip_prefix('+').and_then(|added| split_number(added.trim_start()));
        let unit = added.and_then(|(_, rest)| rest.trim_start().split(|letter: char| !letter.is_alphabetic()).next());
        unit.and_then(|unit| Unit::named(unit, "")).is_some_and(|unit| unit.dimension == Dimension::Money)
    };
    cell.starts_with('+') || cell.split(['(', '[']).skip(1).any(adds_money)
}

/// `1.5E+05`, as spreadsheets save large numbers. Its one mark can only be the decimal mark.
fn scientific(cell: &str) -> Option<f64> {
    cell.contains(['e', 'E']).then(|| cell.replace(',', ".").parse().ok().filter(|value: &f64| value.is_finite()))?
}

/// Whether what follows an amount can be ignored: a remark in brackets, a footnote's mark or, after a unit, words with no figure.
/// A remark that names a scale or the missing unit cannot.
fn is_note(rest: &str, after_unit: bool, coin: &str) -> bool {
    let unbracketed = rest.split(['(', '[']).next().unwrap_or_default();
    let after_brackets = rest.rsplit([')', ']']).next().filter(|_| unbracketed.len() < rest.len()).unwrap_or_default();
    let is_harmless = |character: char| {
        character.is_whitespace() || "*†‡".contains(character) || after_unit && !character.is_numeric()
    };
    let changes_the_amount = |word: &str| {
        let is_scale =
            ["k", "m", "hundred", "thousand", "million"].contains(&word.to_lowercase().trim_end_matches('s'));
        is_scale || !after_unit && (Unit::named(word, coin).is_some() || word.trim_end_matches('s').ends_with("000"))
    };
    unbracketed.chars().chain(after_brackets.chars()).all(is_harmless)
        && !rest.split([' ', '(', ')', '[', ']']).any(changes_the_amount)
}

/// The digits and marks that `text` starts with, any kind of space or apostrophe between them as a space, and the rest.
fn split_number(text: &str) -> Option<(String, &str)> {
    let is_mark = |character: char| ".,'’_".contains(character) || character.is_whitespace();
    let mut end = 0;
    for (index, character) in text.char_indices() {
        match character {
            '0'..='9' => end = index + 1,
            _ if is_mark(character) && index == end => {}
            _ => break,
        }
    }
    (end > 0).then(|| {
        (
            text[..end]
                .chars()
                .map(|character| if is_mark(character) && !".,".contains(character) { ' ' } else { character })
                .collect(),
            &text[end..],
        )
    })
}
