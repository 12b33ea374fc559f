//! The ways in which a catalogue's items can be made.

use crate::error::{Error, Origin, Result};
use crate::lang::ast::Kind;
use crate::lang::{ItemId, Library};
use crate::scenario::{Order, Scenario, Step};

/// One character making one good item, as a scenario of one step for each activity.
#[derive(Clone)]
pub struct Recipes {
    pub all: Vec<Scenario>,
    /// Whether the first is for the rows that name no activity.
    pub has_default: bool,
    /// The titles of those that are worth offering as a way to make an item.
    pub makers: Vec<String>,
}

impl Recipes {
    /// If `base` has one step, that is the default. Otherwise it only gives the character and the rulebooks.
    pub fn of(base: &Scenario) -> Result<Recipes> {
        let library = &base.library;
        let own = if let [only] = &base.plan[..] { Some(only) } else { None };
        let mut activities: Vec<ItemId> = library.items(Kind::Activity).collect();
        let makers = makers(library, &activities);
        let default = match (own, &makers[..]) {
            (Some(step), _) => Some(step.activity),
            (None, [only]) => Some(*only),
            _ => None,
        };
        activities.sort_by_key(|activity| (Some(*activity) != default, !makers.contains(activity)));
        let mut all = Vec::new();
        for activity in activities {
            let name = library.qualified(activity);
            let mut step = Step::new(library, &name, Origin::file("the catalogue").place("", &name))?;
            step.until_success(library);
            if let Some(own) = own.filter(|own| own.activity == activity) {
                step.inputs = own.inputs.clone();
            }
            all.push(Scenario {
                title: name,
                plan: vec![step],
                days: None,
                stop: None,
                deadline: None,
                order: Order::Fixed,
                play: base.play_without_plan(),
                asks: Vec::new(),
                metrics: Vec::new(),
                value: None,
                ..base.clone()
            });
        }
        if all.is_empty() {
            return Err(Error::new(format!("`{}` has no activity to make anything with", base.title)));
        }
        let makers = makers.into_iter().map(|activity| library.qualified(activity)).collect();
        Ok(Recipes { all, has_default: default.is_some(), makers })
    }
}

/// The activities that make items or, where none says so, those of the last rulebook, and not of those that it builds on.
fn makers(library: &Library, activities: &[ItemId]) -> Vec<ItemId> {
    let mut makers = Vec::from_iter(activities.iter().copied().filter(|activity| library.makes_items(*activity)));
    if makers.is_empty() {
        let last = activities.last().and_then(|activity| library.first_book(*activity));
        makers.extend(activities.iter().filter(|activity| library.first_book(**activity) == last));
    }
    makers
}
