//! What each column of a catalogue is for.

use super::amount::Unit;
use crate::error::{Error, Result};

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
    /// Only `--column` can reach a state or a rule, so that an item's `Level` is never taken for the wizard's.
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
    /// Each `--column SETTING=HEADER`.
    pub mapped: Vec<(&'v str, &'v str)>,
}

impl Vocabulary<'_> {
    pub fn knows(&self, header: &str) -> bool {
        let (name, _) = split(header);
        let known = self.inputs.iter().chain(ROLES.iter().flat_map(|(_, headers)| headers.iter()));
        !name.is_empty()
            && known
                .map(|known| plain(known))
                .chain(self.mapped.iter().map(|(_, header)| split(header).0))
                .any(|known| known == name)
    }

    pub fn matches(&self, headers: &[String]) -> Result<Vec<Match>> {
        let mut matches: Vec<Match> = Vec::new();
        for (meaning, wanted) in &self.mapped {
            let whole = only(headers, |header| plain(header) == plain(wanted))?;
            let column = whole
                .map_or_else(|| only(headers, |header| split(header).0 == plain(wanted)), |column| Ok(Some(column)))?;
            let column = column.ok_or_else(|| {
                Error::new(format!("the catalogue has no column `{wanted}`")).suggest(wanted, headers)
            })?;
            let meaning = if *meaning == "item" { NAME } else { meaning };
            if matches.iter().any(|earlier| earlier.meaning == meaning) {
                return Err(Error::new(format!("--column gives `{meaning}` twice")));
            }
            matches.push(Match {
                meaning: meaning.into(),
                column,
                unit: split(&headers[column]).1.and_then(Unit::named),
                is_mapped: true,
            });
        }
        let taken: Vec<&String> = matches.iter().map(|found| &headers[found.column]).collect();
        let inputs = self.inputs.iter().map(|input| (*input, std::slice::from_ref(input)));
        for (meaning, names) in ROLES.into_iter().chain(inputs) {
            if matches.iter().any(|earlier| earlier.meaning == meaning) {
                continue;
            }
            let is_free = |header: &str| meaning == LIST_PRICE || !taken.iter().any(|other| *other == header);
            let candidates =
                names.iter().map(|name| only(headers, |header| split(header).0 == plain(name) && is_free(header)));
            let Some(column) = { candidates }.find_map(Result::transpose).transpose()? else { continue };
            let (header, written) =
                (&headers[column], split(&headers[column]).1.filter(|_| meaning != NAME && meaning != ACTIVITY));
            let unknown = |unit| {
                Error::new(format!("the column `{header}` is in `{unit}`, which is not a unit that is known"))
                    .hint(format!("use gp, sp, cp, ep, pp, days or weeks; or take its numbers as they are, with `--column '{meaning}={header}'`"))
            };
            matches.push(Match {
                meaning: meaning.into(),
                column,
                unit: written.map(|unit| Unit::named(unit).ok_or_else(|| unknown(unit))).transpose()?,
                is_mapped: false,
            });
        }
        // `Cost in sp` or `Time weeks` would otherwise be passed over, and the input left at its default.
        for (column, header) in headers
            .iter()
            .enumerate()
            .filter(|(column, _)| matches.iter().all(|found| found.column != *column))
            .collect::<Vec<_>>()
        {
            let Some((name, unit)) = header
                .trim()
                .rsplit_once([' ', '_', '/', ','])
                .and_then(|(name, unit)| Some((plain(name.trim_end_matches(" in")), Unit::named(unit)?)))
            else {
                continue;
            };
            let meanings = self
                .inputs
                .iter()
                .copied()
                .filter(|input| plain(input) == name)
                .chain(ROLES[2].1.iter().any(|role| plain(role) == name).then_some(LIST_PRICE));
            for meaning in
                meanings.filter(|meaning| matches.iter().all(|found| found.meaning != *meaning)).collect::<Vec<_>>()
            {
                matches.push(Match { meaning: meaning.into(), column, unit: Some(unit), is_mapped: false });
            }
        }
        Ok(matches)
    }
}

fn only(headers: &[String], is_it: impl Fn(&str) -> bool) -> Result<Option<usize>> {
    match (0..headers.len()).filter(|column| is_it(&headers[*column])).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [column] => Ok(Some(column)),
        [first, second, ..] => {
            Err(Error::new(format!("the columns `{}` and `{}` mean the same", headers[first], headers[second]))
                .hint("rename one, or pick one with --column"))
        }
    }
}
