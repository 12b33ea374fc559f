//! What each column of a catalogue is for.

use super::amount::Unit;
use crate::error::{Error, Remedy, Result};

pub const NAME: &str = "name";
pub const ACTIVITY: &str = "activity";
pub const LIST_PRICE: &str = "list_price";
/// The headers that serve for each of those, the first that is there.
const ROLES: [(&str, &[&str]); 3] = [
    (NAME, &["name", "item", "item_name"]),
    (ACTIVITY, &["activity"]),
    (LIST_PRICE, &["list_price", "price", "value"]),
];

/// A column that has been given a meaning.
#[derive(Clone, Debug)]
pub struct Match {
    /// One of the roles above, or a setting's name.
    pub meaning: String,
    pub column: usize,
    pub unit: Option<Unit>,
    /// Only a column that the user has paired can reach a state or a rule, so that an item's `Level` is never taken for the wizard's.
    pub is_mapped: bool,
}

/// Case, spaces and the like do not matter.
pub fn plain(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// `Cost (sp)` as `cost` and `sp`.
fn split(header: &str) -> (String, Option<&str>) {
    header
        .split_once(['(', '['])
        .map_or((plain(header), None), |(name, unit)| (plain(name), Some(unit.trim_end().trim_end_matches([')', ']']))))
}

pub struct Vocabulary<'v> {
    /// The inputs of the activities that rows can name.
    pub inputs: Vec<&'v str>,
    /// Each setting and header that the user has paired.
    pub mapped: Vec<(&'v str, &'v str)>,
    /// What the rulebook counts its money in.
    pub coin: &'v str,
}

impl Vocabulary<'_> {
    pub fn knows(&self, header: &str) -> bool {
        self.knows_name(&split(header).0) || self.split_at_unit(header).is_some_and(|(name, _)| self.knows_name(&name))
    }

    /// `Cost in sp` or `Cost, sp` as `cost` and its unit.
    fn split_at_unit(&self, header: &str) -> Option<(String, Unit)> {
        let (name, unit) = header.trim().rsplit_once([' ', '_', '/', ','])?;
        Some((plain(name.trim_end_matches(" in")), Unit::named(unit, self.coin)?))
    }

    fn knows_name(&self, name: &str) -> bool {
        let known = self.inputs.iter().chain(ROLES.iter().flat_map(|(_, headers)| headers.iter()));
        !name.is_empty()
            && known
                .map(|known| plain(known))
                .chain(self.mapped.iter().map(|(_, header)| split(header).0))
                .any(|known| known == name)
    }

    pub fn matches(&self, headers: &[String]) -> Result<Vec<Match>> {
        let mut matches = self.paired(headers)?;
        self.add_by_name(headers, &mut matches)?;
        self.add_by_name_and_unit(headers, &mut matches);
        Ok(matches)
    }

    fn paired(&self, headers: &[String]) -> Result<Vec<Match>> {
        let mut matches: Vec<Match> = Vec::new();
        for (meaning, wanted) in &self.mapped {
            let column = match only(headers, |header| plain(header) == plain(wanted))? {
                Some(column) => column,
                None => only(headers, |header| split(header).0 == plain(wanted))?.ok_or_else(|| {
                    Error::new(format!("the catalogue has no column `{wanted}`")).suggest(wanted, headers)
                })?,
            };
            let meaning = if *meaning == "item" { NAME } else { meaning };
            if is_matched(&matches, meaning) {
                return Err(Error::new(format!("`{meaning}` is given a column twice")));
            }
            let unit = split(&headers[column]).1.and_then(|unit| Unit::named(unit, self.coin));
            matches.push(Match { meaning: meaning.into(), column, unit, is_mapped: true });
        }
        Ok(matches)
    }

    fn add_by_name(&self, headers: &[String], matches: &mut Vec<Match>) -> Result<()> {
        let taken: Vec<&String> = matches.iter().map(|found| &headers[found.column]).collect();
        let inputs = self.inputs.iter().map(|input| (*input, std::slice::from_ref(input)));
        for (meaning, names) in ROLES.into_iter().chain(inputs) {
            if is_matched(matches, meaning) {
                continue;
            }
            let is_free = |header: &str| meaning == LIST_PRICE || !taken.iter().any(|other| *other == header);
            let mut candidates =
                names.iter().map(|name| only(headers, |header| split(header).0 == plain(name) && is_free(header)));
            let Some(column) = candidates.find_map(Result::transpose).transpose()? else { continue };
            let header = &headers[column];
            let unknown = |unit| {
                Error::new(format!("the column `{header}` is in `{unit}`, which is not a unit that is known"))
                    .hint("use gp, sp, cp, ep, pp, days or weeks")
                    .remedy(Remedy::give("column", format!("{meaning}={header}"), "to take its numbers as they are"))
            };
            let written = split(header).1.filter(|_| meaning != NAME && meaning != ACTIVITY);
            let unit = written.map(|unit| Unit::named(unit, self.coin).ok_or_else(|| unknown(unit))).transpose()?;
            matches.push(Match { meaning: meaning.into(), column, unit, is_mapped: false });
        }
        Ok(())
    }

    /// `Cost in sp` or `Time weeks` would otherwise be passed over, and the input left at its default.
    fn add_by_name_and_unit(&self, headers: &[String], matches: &mut Vec<Match>) {
        for (column, header) in headers.iter().enumerate() {
            let is_free = matches.iter().all(|found| found.column != column);
            let (Some((name, unit)), true) = (self.split_at_unit(header), is_free) else { continue };
            let mut meanings: Vec<&str> = self.inputs.iter().copied().filter(|input| plain(input) == name).collect();
            if ROLES[2].1.iter().any(|role| plain(role) == name) {
                meanings.push(LIST_PRICE);
            }
            for meaning in meanings {
                if !is_matched(matches, meaning) {
                    matches.push(Match { meaning: meaning.into(), column, unit: Some(unit), is_mapped: false });
                }
            }
        }
    }
}

fn is_matched(matches: &[Match], meaning: &str) -> bool {
    matches.iter().any(|found| found.meaning == meaning)
}

fn only(headers: &[String], is_it: impl Fn(&str) -> bool) -> Result<Option<usize>> {
    match (0..headers.len()).filter(|column| is_it(&headers[*column])).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [column] => Ok(Some(column)),
        [first, second, ..] => {
            Err(Error::new(format!("the columns `{}` and `{}` mean the same", headers[first], headers[second]))
                .hint("rename one")
                .remedy(Remedy::give("column", "SETTING=HEADER", "to pick one")))
        }
    }
}
