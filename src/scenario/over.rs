//! The values that a setting is to take in turn.

use std::sync::Arc;

use super::Adjustable;
use crate::error::Origin;
use crate::error::{Error, Place, Result, Span};
use crate::lang::Formula;
use crate::lang::commas::{grouped_number, split_number, thousands_error};
use crate::text::literal;

pub const MAX_CELLS: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Over {
    /// As it was typed.
    pub name: String,
    pub values: Vec<Arc<Formula>>,
}

/// One value of each [`Over`], by position.
pub type Combination = Vec<usize>;

fn too_many() -> Error {
    Error::new("a sweep has at most 100,000 cells").hint("take larger steps")
}

/// A number as a setting, with a percent sign where the setting is a share.
pub fn written(value: f64, percent: bool) -> String {
    if percent { format!("{}%", literal(value * 100.0)) } else { literal(value) }
}

/// The two ends of `LOW..HIGH`, and whether they are percentages.
pub fn bounds(origin: &Origin, name: &str, text: &str) -> Result<(f64, f64, bool)> {
    let place = origin.place(name, text);
    let (low, high) = text.split_once("..").ok_or_else(|| place.error("a range is written `LOW..HIGH`"))?;
    let end =
        |end: &str| plain(origin, name, end).ok_or_else(|| place.error("both ends of this range must be numbers"));
    let ((low, low_percent), (high, high_percent)) = (end(low)?, end(high)?);
    if low_percent != high_percent && low != 0.0 && high != 0.0 || low_percent && !high_percent && high > 1.0 {
        return Err(place.error("only one end of this range is a percentage"));
    }
    let percent = low_percent || high_percent;
    if low > high {
        return Err(place.error("this range runs backwards").hint(format!(
            "did you mean `{}..{}`?",
            written(high, percent),
            written(low, percent)
        )));
    }
    Ok((low, high, percent))
}

fn plain(origin: &Origin, name: &str, text: &str) -> Option<(f64, bool)> {
    Formula::parse(origin, name, text).ok()?.expr.plain_number().filter(|(value, _)| value.is_finite())
}

impl Over {
    pub fn parse_all(scenario: &impl Adjustable, texts: &[String]) -> Result<Vec<Over>> {
        texts.iter().map(|text| Over::parse_for("over", scenario, text)).collect()
    }

    /// Reads `level=9..20`, `retry_cost=0%..100%:10%`, `material=gem,mundane`, or `material` for every choice.
    pub fn parse_for(field: &'static str, scenario: &impl Adjustable, text: &str) -> Result<Over> {
        let origin = Origin::Field(field);
        let (name, values) =
            text.split_once('=').map_or((text.trim(), None), |(name, values)| (name.trim(), Some(values.trim())));
        let setting = scenario.setting(name)?;
        let texts = match values {
            None => scenario.choices(&setting).ok_or_else(|| {
                Error::new(format!("`{name}` has no fixed choices, so it needs its values"))
                    .hint(format!("write `{name}=LOW..HIGH`, or `{name}=A,B,C`"))
            })?,
            Some(range) if range.contains("..") => Self::range(&origin, name, range)?,
            Some(list) => Self::list(&origin, name, list)?,
        };
        Ok(Over {
            name: name.into(),
            values: texts.iter().map(|value| Formula::parse(&origin, name, value)).collect::<Result<_>>()?,
        })
    }

    fn range(origin: &Origin, name: &str, text: &str) -> Result<Vec<String>> {
        let (ends, step) = text.split_once(':').map_or((text, None), |(ends, step)| (ends, Some(step)));
        let ((low, high, percent), place) = (bounds(origin, name, ends)?, origin.place(name, text));
        let step = match step.map(|step| plain(origin, name, step)) {
            None if percent || low.fract() != 0.0 || high.fract() != 0.0 => {
                return Err(place
                    .error("this range needs a step")
                    .hint(format!("write `{ends}:{}`", written((high - low) / 10.0, percent))));
            }
            None => 1.0,
            Some(Some((step, is_percent))) if is_percent != percent && (is_percent || step >= 1.0) => {
                return Err(place.error("the step and the ends must both be percentages, or neither"));
            }
            Some(Some((step, _))) if step > 0.0 => step,
            Some(_) => return Err(place.error("the step must be a number above 0")),
        };
        let steps = ((high - low) / step + 1e-9).floor();
        if steps >= MAX_CELLS as f64 {
            return Err(too_many().at(place));
        }
        let value =
            |index: usize| Some(low + step * index as f64).filter(|value| value.abs() > 1e-9 * step).unwrap_or(0.0);
        Ok((0..=steps as usize).map(|index| written(value(index), percent)).collect())
    }

    /// Splits at the commas that are not inside brackets.
    fn list(origin: &Origin, name: &str, text: &str) -> Result<Vec<String>> {
        let mut depth = 0;
        let at_comma = |character| {
            depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
            character == ',' && depth == 0
        };
        let parts: Vec<&str> = text.split(at_comma).collect();
        let ends =
            parts.iter().scan(0, |start, part| Some(std::mem::replace(start, *start + part.len() + 1) + part.len()));
        let commas: Vec<usize> = ends.take(parts.len() - 1).collect();
        // Nobody sweeps from a single digit straight to the hundreds.
        let is_one_number = |number: &Span| parts.len() == 2 && number.end - number.start == "1,500".len();
        let lone = commas.first().and_then(|comma| grouped_number(text, *comma)).filter(is_one_number);
        if let Some(number) = split_number(text, &commas).or(lone) {
            let Place { source, span } = origin.place(name, text);
            return Err(thousands_error(source.place(span.start + number.start..span.start + number.end)));
        }
        Ok(parts.into_iter().map(String::from).collect())
    }

    /// Every combination of the values, the last varying fastest. With no `overs` there is one, which is empty.
    pub fn combinations(scenario: &impl Adjustable, overs: &[Over]) -> Result<Vec<Combination>> {
        let settings = overs.iter().map(|over| scenario.setting(&over.name)).collect::<Result<Vec<_>>>()?;
        if let Some(twice) = (0..overs.len()).find(|index| settings[..*index].contains(&settings[*index])) {
            return Err(Error::new(format!("`{}` is swept twice", overs[twice].name)));
        }
        overs.iter().try_fold(vec![Combination::new()], |cells, over| match cells.len() * over.values.len() {
            ..=MAX_CELLS => Ok(cells
                .iter()
                .flat_map(|cell| (0..over.values.len()).map(move |value| [&cell[..], &[value]].concat()))
                .collect()),
            _ => Err(too_many()),
        })
    }

    /// "level=9, material=gem".
    pub fn describe(overs: &[Over], cell: &Combination) -> String {
        overs
            .iter()
            .zip(cell)
            .map(|(over, value)| format!("{}={}", over.name, over.values[*value].text()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
