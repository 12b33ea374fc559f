//! One alternative to a scenario.

use super::target::has_extension;
use super::{Adjustable, Record, Scenario};
use crate::error::{Error, Origin, Result};
use crate::lang::{Shelf, shipped_rulebooks};

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub scenario: Scenario,
}

/// What the text of a variant names: settings, house-rule files and at most one other target, with `;` between them.
pub struct Changes<'t> {
    pub settings: Vec<&'t str>,
    pub books: Vec<&'t str>,
    pub other: Option<&'t str>,
}

impl<'t> Changes<'t> {
    pub fn parse(text: &'t str) -> Result<Self> {
        let parts = text.split(';').map(str::trim).filter(|part| !part.is_empty());
        let is_file = |part: &str| ["rules", "toml", "json"].iter().any(|extension| has_extension(part, extension));
        let (settings, files): (Vec<&str>, Vec<&str>) = parts.partition(|part| part.contains('=') && !is_file(part));
        let (books, others): (Vec<&str>, Vec<&str>) = files
            .into_iter()
            .partition(|part| has_extension(part, "rules") || shipped_rulebooks().any(|(name, ..)| name == *part));
        match others[..] {
            [] if settings.is_empty() && books.is_empty() => {
                Err(Error::new("a variant is empty").hint("give it settings, as in `retry_cost=25%`, or a file"))
            }
            [] | [_] => Ok(Changes { settings, books, other: others.first().copied() }),
            _ => Err(Origin::Field("vs").place("", text).error("this names more than one scenario")),
        }
    }
}

impl Variant {
    /// `adjust` does to another scenario what the request did to the base.
    pub fn parse(
        base: &Scenario,
        text: &str,
        shelf: &Shelf,
        adjust: impl Fn(&mut Scenario) -> Result<()>,
    ) -> Result<Variant> {
        let Changes { settings, books, other } = Changes::parse(text)?;
        let mut scenario = match other {
            None => base.clone(),
            Some(other) => {
                let mut other = Record::find(other, shelf, &[])?.scenario;
                adjust(&mut other)?;
                Scenario { seed: base.seed, careers: base.careers, max_rounds: base.max_rounds, ..other }
            }
        };
        books.into_iter().try_for_each(|book| scenario.add_rules(shelf, book))?;
        scenario.set_all("vs", settings)?;
        Ok(Variant { name: text.trim().into(), scenario })
    }
}
