//! What is wrong with a scenario, or has no effect, before anything runs.

use std::sync::Arc;

use crate::compile::{Compiled, verify};
use crate::error::{Error, Note, Result};
use crate::lang::{Formula, ItemId};
use crate::scenario::{MAX_CAREERS, Scenario, Setting};

/// Checks the scenario's own limits, and a user's rulebooks whole, also the parts that the plan does not reach.
pub fn check_scenario(scenario: &Scenario) -> Result<()> {
    for (name, value) in [("careers", scenario.careers), ("max_rounds", scenario.max_rounds)] {
        if !(1..=MAX_CAREERS).contains(&value) {
            return Err(Error::new(format!("`{name}` must be from 1 to 10^12, but is {value}")));
        }
    }
    let is_own: Vec<bool> = scenario.library.books().map(|book| !scenario.is_shipped(&book.name)).collect();
    verify(scenario, |book| is_own[book])
}

/// Why a rule or a state cannot matter to the plan, if it cannot.
pub fn why_unread(scenario: &Scenario, compiled: &Compiled, item: ItemId) -> Option<String> {
    let name = scenario.shortest_name(&Setting::Item(item));
    match compiled.ruled_out.get(&item) {
        _ if compiled.reads.contains(&item) => None,
        Some(condition) => Some(format!("the plan never gets as far as `{name}`, because {condition}")),
        None => Some(format!("the plan never reads `{name}`")),
    }
}

pub fn unread_settings(scenario: &Scenario, compiled: &Compiled) -> Vec<Note> {
    let note = |(item, formula): (&ItemId, &Arc<Formula>)| {
        let reason = why_unread(scenario, compiled, *item)?;
        Some(Note::new(format!("A setting has no effect: {reason}.")).at(formula.place.clone()))
    };
    scenario.settings.iter().filter_map(note).collect()
}
