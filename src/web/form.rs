//! The form, from the rulebooks' own declarations and documentation.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::settings::{HOUSE_RULES, Own, Settings};
use crate::compile::outcomes_of;
use crate::error::Result;
use crate::lang::ast::Kind;
use crate::lang::{Library, Shelf, shipped_rulebooks};
use crate::report::reference::{accepted, question};
use crate::scenario::{Adjustable, Scenario, Setting, shipped_scenarios};

/// A mistake in the user's rules leaves the form as it would be without them; the run reports it.
pub fn form(settings: &Settings, own: &Own) -> Result<Value> {
    let plain = Settings { books: Default::default(), ..settings.clone() };
    let scenario = settings.unchanged(own).or_else(|error| plain.unchanged(own).or(Err(error)))?;
    let library = &scenario.library;
    let reads: BTreeSet<_> = scenario
        .plan
        .iter()
        .filter_map(|step| outcomes_of(&scenario, step.activity).ok())
        .flat_map(|(_, reads)| reads)
        .collect();
    let mut groups: Vec<(String, String, bool, Vec<Value>)> = Vec::new();
    let mut settings_in_order = scenario.all_settings();
    let is_read = |setting: &Setting| !matches!(setting, Setting::Item(item) if !reads.contains(item));
    settings_in_order.sort_by_key(|setting| {
        (!is_read(setting), !matches!(setting, Setting::Item(item) if library.kind(*item) == Kind::State))
    });
    for setting in &settings_in_order {
        let (title, about, is_open) = match setting {
            Setting::Input { step, .. } | Setting::Earning { step, .. } => (
                format!("Step: {}", scenario.plan[*step].label),
                library.latest(scenario.plan[*step].activity).declaration.doc.as_str(),
                scenario.plan.len() == 1,
            ),
            _ if !is_read(setting) => ("Rules that this plan does not read".into(), "", false),
            Setting::Item(item) if library.kind(*item) == Kind::State => ("Character".into(), "", true),
            Setting::Item(item) => (format!("Rules: {}", library.book(library.version(*item, 0).book).name), "", false),
        };
        let index = groups.iter().position(|(known, ..)| *known == title).unwrap_or(groups.len());
        if index == groups.len() {
            groups.push((title, about.into(), is_open, Vec::new()));
        }
        groups[index].3.push(field(&scenario, setting));
    }
    let last_book = library
        .books()
        .filter(|book| book.name != HOUSE_RULES)
        .map(|book| format!("use {}\n", book.name))
        .last()
        .unwrap_or_default();
    let starter = format!(
        "## My house rules. Declare rules of your own here, or `replace` any rule, table, fn or activity.\n\n{last_book}\n"
    );
    let books = library.books().filter(|book| book.name != HOUSE_RULES).map(|book| {
        (book.name.as_str(), original(&book.name, &plain, own).unwrap_or_else(|| book.source.text.clone()))
    });
    Ok(json!({
        "target": settings.target(own),
        "targets": targets(settings, own),
        "careers": scenario.careers.to_string(),
        "seed": scenario.seed.to_string(),
        "groups": groups.into_iter().map(|(title, about, open, fields)| json!({ "title": title, "about": about, "open": open, "fields": fields })).collect::<Vec<_>>(),
        "books": std::iter::once((HOUSE_RULES, starter)).chain(books).map(|(name, text)| json!({ "name": name, "text": text })).collect::<Vec<_>>(),
    }))
}

/// A rulebook's text before the page changed it.
fn original(name: &str, plain: &Settings, own: &Own) -> Option<String> {
    let mut library = Library::default();
    let book = library.load(&plain.shelf(own).ok()?, name).ok()?;
    Some(library.book(book).source.text.clone())
}

fn field(scenario: &Scenario, setting: &Setting) -> Value {
    let about = match setting {
        Setting::Item(item) => scenario
            .library
            .versions(*item)
            .rev()
            .map(|version| version.declaration.doc.as_str())
            .find(|doc| !doc.is_empty()),
        Setting::Input { step, name } => scenario.param(*step, name).map(|(param, _)| param.doc.as_str()),
        Setting::Earning { .. } => Some("What he takes in for this outcome."),
    };
    let (whole, low, high) = scenario.accepted_numbers(setting);
    // A slider needs ends, so an open range gets some that suit the value.
    let slider = scenario.number_of(setting).map(|(value, percent)| {
        let (scale, reach) =
            if percent { (100.0, (2.0 * value).max(1.0)) } else { (1.0, (3.0 * value.abs()).max(10.0)) };
        let (min, max) =
            (scale * if low.is_finite() { low } else { -reach }, scale * if high.is_finite() { high } else { reach });
        let step = 10_f64.powf(((max - min) / 20.0).log10().floor()).max(if whole || percent || value.fract() == 0.0 {
            1.0
        } else {
            0.01
        });
        json!({ "min": min, "max": max, "step": step, "suffix": if percent { "%" } else { "" } })
    });
    json!({
        "key": scenario.qualified_name(setting),
        "name": scenario.bare_name(setting),
        "about": about.unwrap_or_default(),
        "accepts": accepted(&scenario.library, scenario.accepts(setting)),
        "value": scenario.text_of(setting).map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")),
        "choices": scenario.choices(setting),
        "slider": slider,
    })
}

/// The scenarios, and then each rulebook's activities.
fn targets(settings: &Settings, own: &Own) -> Value {
    let scenarios = shipped_scenarios()
        .filter(|(_, text)| !text.contains("[[population]]"))
        .map(|(name, text)| (name, question(text)));
    let scenarios = own
        .offers_scenario()
        .filter(|name| shipped_scenarios().all(|(shipped, _)| shipped != *name))
        .map(|name| (name, "Your own scenario."))
        .into_iter()
        .chain(scenarios);
    let mut groups = vec![
        json!({ "title": "Scenarios", "options": scenarios.map(|(name, about)| json!({ "name": name, "about": about })).collect::<Vec<_>>() }),
    ];
    let (shelf, overlays) = (settings.shelf(own).unwrap_or_else(|_| Shelf::shipped_only()), settings.overlays(own));
    let overlays: Vec<&str> = overlays.iter().map(|book| Shelf::name_of(book)).collect();
    let shipped = shipped_rulebooks()
        .filter(|(name, _, is_house_rule)| !is_house_rule && !overlays.contains(name))
        .map(|(name, ..)| name);
    for name in overlays.iter().copied().chain(shipped) {
        let mut library = Library::default();
        let Ok(book) = library.load(&shelf, name) else { continue };
        let activities =
            library.items(Kind::Activity).map(|item| library.version(item, 0)).filter(|version| version.book == book);
        let options: Vec<Value> = activities
            .map(|version| json!({ "name": library.qualified(version.item), "about": version.declaration.doc }))
            .collect();
        if !options.is_empty() {
            groups.push(json!({ "title": format!("Activities of {name}"), "options": options }));
        }
    }
    groups.into()
}
