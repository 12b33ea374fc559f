//! What a scenario and an economy have in common: settings, which a request or a study gives values to by name.

use std::sync::Arc;

use super::{Combination, Over};
use crate::error::{Origin, Result};
use crate::lang::{Formula, Scale};

pub trait Adjustable: Clone + Send + Sync {
    type Setting: PartialEq + Send + Sync;

    fn setting(&self, name: &str) -> Result<Self::Setting>;

    /// Every value that a setting can take, if it is a choice or a truth.
    fn choices(&self, setting: &Self::Setting) -> Option<Vec<String>>;

    /// Whether a setting must be whole, and its lowest and highest value.
    fn accepted_numbers(&self, setting: &Self::Setting) -> (bool, f64, f64);

    /// The value in force, if it is a plain number, and whether it is a percentage.
    fn number_of(&self, setting: &Self::Setting) -> Option<(f64, bool)>;

    fn scale_of(&self, setting: &Self::Setting) -> Option<Scale>;

    /// As [`Self::assign`], for a value that no person has typed.
    fn put(&mut self, setting: &Self::Setting, formula: Arc<Formula>) -> Result<()>;

    fn assign(&mut self, setting: &Self::Setting, formula: Arc<Formula>) -> Result<()> {
        formula.refuse_slips(self.scale_of(setting))?;
        self.put(setting, formula)
    }

    /// Applies each `NAME=VALUE` that came in this field of a request, refusing two for one setting.
    fn set_all<'a>(&mut self, field: &'static str, assignments: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let (origin, mut seen) = (Origin::Field(field), Vec::new());
        for assignment in assignments {
            let (name, value) = assignment.split_once('=').ok_or_else(|| {
                origin.place("", assignment).error("this has no `=`").hint("write NAME=VALUE, as in `retry_cost=25%`")
            })?;
            let name = name.trim();
            let place = origin.place(name, value.trim()).source.place(0..name.len());
            let setting = self.setting(name).map_err(|error| error.at(place.clone()))?;
            if seen.contains(&setting) {
                return Err(place.error(format!("`{name}` is set twice")));
            }
            let holds_another = value.split_once(',').is_some_and(|(_, rest)| rest.contains('='));
            let formula = Formula::parse(&origin, name, value).map_err(|error| match holds_another {
                true => place
                    .error("a comma does not separate settings")
                    .hint("give each by itself, or in a variant put `;` between them"),
                false => error,
            })?;
            self.assign(&setting, formula)?;
            seen.push(setting);
        }
        Ok(())
    }

    /// A copy with the values of one cell.
    fn at(&self, overs: &[Over], cell: &Combination) -> Result<Self> {
        let mut changed = self.clone();
        for (over, value) in overs.iter().zip(cell) {
            changed.assign(&self.setting(&over.name)?, Arc::clone(&over.values[*value]))?;
        }
        Ok(changed)
    }

    /// A copy with the setting called `name` changed, by a study rather than by the user.
    fn with(&self, setting: &Self::Setting, name: &str, value: &str) -> Result<Self> {
        let mut changed = self.clone();
        changed.put(setting, Formula::parse(&Origin::file("the study"), name, value)?)?;
        Ok(changed)
    }
}
