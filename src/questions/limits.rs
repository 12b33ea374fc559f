//! The numbers in a request, and their limits.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Origin, Result};
use crate::scenario::{MAX_CAREERS, MAX_PEOPLE, MAX_YEARS, parse_count};
use crate::text::literal;

/// A whole number from 1 to this.
#[derive(Clone, Copy)]
pub struct Count(pub u64);

pub const ANY_COUNT: Count = Count(MAX_CAREERS);
pub const PEOPLE: Count = Count(MAX_PEOPLE);
pub const YEARS: Count = Count(MAX_YEARS);

impl Count {
    pub fn parse(self, text: &str) -> Result<u64, String> {
        parse_count(text, 1, self.0).map_err(|wanted| format!("it must be {wanted}"))
    }

    pub fn check(self, field: &'static str, count: Option<u64>) -> Result<Option<u64>> {
        count.map(|count| reread(field, count, |text| self.parse(text))).transpose()
    }

    #[cfg(feature = "cli")]
    pub fn parser(self) -> impl Fn(&str) -> Result<u64, String> + Clone {
        move |text| self.parse(text)
    }
}

/// Holds a value that a program gave to the rule for one that a person types.
pub fn reread<T>(field: &'static str, value: impl ToString, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
    let text = value.to_string();
    parse(&text).map_err(|wanted| refusal(field, &text, &wanted))
}

pub fn refusal(field: &'static str, text: &str, wanted: &str) -> Error {
    Origin::Field(field).place("", text).error(format!("`{field}` cannot be {text}: {wanted}"))
}

/// A part of a whole, which is 1. It is written `10%` or `0.1`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "serde_json::Value")]
pub struct Share(pub f64);

impl Share {
    pub(crate) fn above_zero(self, field: &'static str) -> Result<f64> {
        if self.0 > 0.0 && self.0.is_finite() {
            return Ok(self.0);
        }
        Err(refusal(field, &String::from(self), "it must be a share above 0, such as `10%`"))
    }
}

impl FromStr for Share {
    type Err = String;

    /// A bare `10` would be 1,000%, which nobody means.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let number = text.trim_end_matches('%').trim().parse::<f64>().ok();
        match number.filter(|number| *number >= 0.0 && number.is_finite()) {
            Some(number) if text.ends_with('%') => Ok(Share(number / 100.0)),
            Some(number) if number < 1.0 => Ok(Share(number)),
            Some(number) => {
                Err(format!("it is a share, so this would mean {}%; did you mean `{text}%`?", number * 100.0))
            }
            None => Err("it must be a share, such as `10%`".into()),
        }
    }
}

impl TryFrom<serde_json::Value> for Share {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<Share> for String {
    /// As a short percentage, where that reads back to the last bit.
    fn from(share: Share) -> String {
        let short = format!("{}%", literal(share.0 * 100.0));
        match share.0 {
            _ if short.parse() == Ok(share) => short,
            ..1.0 => share.0.to_string(),
            _ => format!("{}%", share.0 * 100.0),
        }
    }
}
