//! The ways in which a catalogue's items can be made.

use crate::error::{Error, Origin, Result};
use crate::lang::ItemId;
use crate::lang::ast::Kind;
use crate::scenario::{Order, Scenario, Step};

/// One character making one good item, as a scenario of one step for each activity.
#[derive(Clone)]
pub struct Recipes {
    pub all: Vec<Scenario>,
    /// Whether the first is for the rows that name no activity.
    pub has_default: bool,
}

impl Recipes {
    /// If `base` has one step, that is the default. Otherwise it only gives the character and the rulebooks.
    pub fn of(base: &Scenario) -> Result<Recipes> {
        let library = &base.library;
        let own = if let [only] = &base.plan[..] { Some(only) } else { None };
        let mut activities: Vec<ItemId> = library.items(Kind::Activity).collect();
        let makers: Vec<ItemId> =
            activities.iter().copied().filter(|activity| library.makes_items(*activity)).collect();
        let default = match (own, &makers[..], &activities[..]) {
            (Some(step), ..) => Some(step.activity),
            (None, [only], _) | (None, [], [only]) => Some(*only),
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
        Ok(Recipes { all, has_default: default.is_some() })
    }
}
