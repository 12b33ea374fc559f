//! A key and its value in a TOML file, read with the place of every mistake.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::parse_count;
use crate::error::{Error, Origin, Place, Result, Source};
use crate::lang::Formula;
use crate::lang::commas::{grouped_number, split_number, thousands_error};

/// The version of the scenario format, which a file may state as `format`.
const FORMAT: u64 = 1;

#[derive(Clone, Copy)]
pub struct TomlEntry<'t> {
    source: &'t Arc<Source>,
    pub key: &'t str,
    key_span: (usize, usize),
    value: &'t Spanned<DeValue<'t>>,
}

impl<'t> TomlEntry<'t> {
    /// Parses `source` and hands its top level to `read`.
    pub fn read<T>(source: &Arc<Source>, read: impl FnOnce(TomlEntry) -> Result<T>) -> Result<T> {
        let table = DeTable::parse(&source.text).map_err(|cause| {
            let place = source.place(cause.span().unwrap_or(0..0));
            let error = place.error(format!("this is not valid TOML: {}", cause.message()));
            let line = source.text.lines().nth(place.line() - 1).unwrap_or_default();
            // The parser stops at the comma, in the group after it, or just past that.
            let is_comma = |at: &usize| source.text.as_bytes().get(*at) == Some(&b',');
            let mut commas = (place.span.start.saturating_sub(",000 }".len())..=place.span.start).filter(is_comma);
            if let Some(number) = commas.find_map(|comma| grouped_number(&source.text, comma)) {
                return thousands_error(source.place(number));
            }
            match line.chars().find(|character| "“”„‘’\u{a0}".contains(*character)) {
                Some('\u{a0}') => error.hint("the line holds a no-break space (U+00A0); type a plain space"),
                Some(quote) => error.hint(format!("`{quote}` is a curly quote; use straight ones: \"...\"")),
                None if line.starts_with('[') && !line.starts_with("[[") && cause.message().contains("duplicate") => {
                    error.hint(format!("a table that stands several times has double brackets: `[{}]`", line.trim()))
                }
                None if line.contains('\\') => error.hint("write paths with `/`, or between single quotes"),
                None => error.hint("dice, percentages, names and formulas go in quotes, as in `retry_cost = \"25%\"`"),
            }
        })?;
        let value = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        read(TomlEntry { source, key: "", key_span: (0, 0), value: &value })
    }

    pub fn place(self) -> Place {
        self.source.place(self.value.span())
    }

    pub fn key_place(self) -> Place {
        self.source.place(self.key_span.0..self.key_span.1)
    }

    fn needs(self, what: &str) -> Error {
        self.place().error(format!("`{}` must be {what}", self.key))
    }

    pub fn entries(self) -> Result<Vec<TomlEntry<'t>>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.needs("a table of names and values"))?;
        Ok(table
            .iter()
            .map(|(key, value)| TomlEntry {
                key: key.get_ref(),
                key_span: (key.span().start, key.span().end),
                value,
                ..self
            })
            .collect())
    }

    pub fn get(self, key: &str) -> Option<TomlEntry<'t>> {
        self.entries().ok()?.into_iter().find(|entry| entry.key == key)
    }

    pub fn require(self, key: &str, example: &str) -> Result<TomlEntry<'t>> {
        self.get(key).ok_or_else(|| self.place().error(format!("`{key}` is missing")).hint(format!("add {example}")))
    }

    /// Refuses any key but these. `home` may say where a stray one belongs.
    pub fn only(self, keys: &[&str], home: impl Fn(&str) -> Option<String>) -> Result<()> {
        let Some(stray) = self.entries()?.into_iter().find(|entry| !keys.contains(&entry.key)) else { return Ok(()) };
        let error = stray.key_place().error(format!("`{}` is not a key that can stand here", stray.key));
        Err(match home(stray.key) {
            Some(home) => error.hint(home),
            None => error.suggest(stray.key, keys),
        })
    }

    /// The elements of an array; anything else counts as an array of one.
    pub fn elements(self) -> Vec<TomlEntry<'t>> {
        self.value
            .get_ref()
            .as_array()
            .map_or(vec![self], |array| array.iter().map(|value| TomlEntry { value, ..self }).collect())
    }

    pub fn string(self) -> Result<&'t str> {
        self.value.get_ref().as_str().ok_or_else(|| self.needs("text in quotes"))
    }

    pub fn truth(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.needs("`true` or `false`"))
    }

    /// The value as the rulebook language writes it.
    pub fn text(self) -> Result<String> {
        Ok(match self.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Boolean(truth) => truth.to_string(),
            DeValue::Integer(number) if number.radix() == 10 => number.as_str().trim_start_matches('+').into(),
            DeValue::Float(number) => number.as_str().trim_start_matches('+').replace("inf", "unlimited"),
            DeValue::Array(_) => {
                self.refuse_split_number()?;
                format!(
                    "[{}]",
                    self.elements().into_iter().map(TomlEntry::text).collect::<Result<Vec<_>>>()?.join(", ")
                )
            }
            _ => return Err(self.needs("a number, a list, or a formula in quotes")),
        })
    }

    fn refuse_split_number(self) -> Result<()> {
        let text = &self.source.text;
        let ends = self.elements().into_iter().map(|element| element.value.span().end);
        let commas: Vec<usize> = ends.filter(|end| text[*end..].starts_with(',')).collect();
        split_number(text, &commas).map_or(Ok(()), |number| Err(thousands_error(self.source.place(number))))
    }

    pub fn origin(self) -> Origin {
        Origin::File { name: self.source.name().into(), first_line: self.place().line() }
    }

    pub fn formula(self) -> Result<Arc<Formula>> {
        Formula::parse(&self.origin(), self.key, &self.text()?)
    }

    pub fn count(self, least: u64, most: u64) -> Result<u64> {
        parse_count(&self.text()?, least, most).map_err(|wanted| self.needs(&wanted))
    }

    pub fn days(self) -> Result<f64> {
        let days = self.formula().ok().and_then(|formula| formula.expr.plain_number());
        days.filter(|(days, percent)| *days > 0.0 && days.is_finite() && !percent)
            .map(|(days, _)| days)
            .ok_or_else(|| self.needs("a number of days above 0"))
    }

    /// `a.b = 1` nests in TOML, but is one qualified name here.
    pub fn assignments(self) -> Result<Vec<(String, TomlEntry<'t>)>> {
        let mut assignments = Vec::new();
        for entry in self.entries()? {
            match entry.assignments() {
                Ok(inner) => {
                    assignments.extend(inner.into_iter().map(|(name, inner)| (format!("{}.{name}", entry.key), inner)))
                }
                Err(_) => assignments.push((entry.key.to_owned(), entry)),
            }
        }
        Ok(assignments)
    }

    pub fn refuse_newer_format(self) -> Result<()> {
        match self.get("format") {
            Some(format) if format.count(1, u64::MAX)? > FORMAT => {
                Err(format.place().error("this file is in a newer format than this release reads"))
            }
            _ => Ok(()),
        }
    }
}
