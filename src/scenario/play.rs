//! `order`, `pick` and `decide`: how he makes his choices, where that is not ordinary play.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::toml_entry::TomlEntry;
use super::{Order, Scenario, Setting};
use crate::error::Result;
use crate::lang::{Formula, ItemId};

/// Something that the player picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Choice {
    /// His next step, where their order is free.
    Menu,
    /// A decision in one step, or wherever no step has a formula of its own.
    Decision { item: ItemId, step: Option<usize> },
}

impl Choice {
    /// The same choice, whatever the step.
    pub fn anywhere(self) -> Choice {
        match self {
            Choice::Menu => Choice::Menu,
            Choice::Decision { item, .. } => Choice::Decision { item, step: None },
        }
    }
}

impl Scenario {
    /// The part of its play that holds in any plan.
    pub(crate) fn play_without_plan(&self) -> BTreeMap<Choice, Arc<Formula>> {
        let mut play = self.play.clone();
        play.retain(|choice, _| matches!(choice, Choice::Decision { step: None, .. }));
        play
    }

    /// The formula by which he makes this choice, unless he plays as is ordinary.
    pub(crate) fn played(&self, choice: Choice) -> Option<&Formula> {
        self.play.get(&choice).or(self.play.get(&choice.anywhere())).map(|formula| &**formula)
    }

    /// `decide = { NAME = FORMULA }`, in a step or under `[career]`.
    pub(super) fn read_decisions(&mut self, table: TomlEntry, step: Option<usize>) -> Result<()> {
        for (name, entry) in table.assignments()? {
            let is_decision = |setting: &Setting| self.is_decision(setting);
            let setting =
                self.setting_among(&name, "decision", is_decision).map_err(|error| error.at(entry.key_place()))?;
            if let Setting::Item(item) = setting {
                self.play.insert(Choice::Decision { item, step }, entry.formula()?);
            }
        }
        Ok(())
    }

    pub(super) fn read_order(&mut self, career: TomlEntry) -> Result<()> {
        if let Some(order) = career.get("order") {
            self.order = match order.string()?.trim().to_lowercase().as_str() {
                "fixed" => Order::Fixed,
                "free" => Order::Free,
                other => {
                    return Err(order
                        .place()
                        .error(format!("`order` cannot be `{other}`"))
                        .suggest(other, ["fixed", "free"]));
                }
            };
        }
        if let Some(pick) = career.get("pick") {
            if self.order == Order::Fixed {
                return Err(pick.key_place().error("`pick` needs a menu to pick from").hint("add `order = \"free\"`"));
            }
            self.play.insert(Choice::Menu, pick.formula()?);
        }
        Ok(())
    }
}
