//! The request that each view of the page stands for.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::settings::{Own, SCENARIO_FILE, Settings};
use crate::error::{Error, Result};
use crate::lang::Files;
use crate::questions::{Compare, Price, Replay, Run, Setup, Sweep, Target};
use crate::request::Request;
use crate::scenario::{Adjustable, Method, Over, Record, Scenario, Setting};

/// A sweep's cells share this many careers, unless the form says how many each is to have.
const SWEEP_CAREERS: u64 = 4_000_000;
const MOST_CELLS: usize = 2_500;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum View {
    Form,
    Run,
    /// The settings in the form against the pinned ones.
    Verdict {
        pinned: Settings,
    },
    Sweep {
        overs: Vec<String>,
    },
    /// A career by its number, or one from a bar of a histogram: its metric and its ends.
    Journal {
        career: Option<u64>,
        bar: Option<(String, f64, f64)>,
    },
    /// `content` has one character for each byte of the file.
    Price {
        name: String,
        content: String,
        wage: f64,
        markup: f64,
    },
}

/// What to answer, and the request as a person would type it.
pub struct Asking {
    pub request: Request,
    pub files: Files,
    pub typed: Request,
}

impl View {
    pub fn asking(&self, settings: &Settings, own: &Own) -> Result<Asking> {
        let (target, scenario) = settings.open(own)?;
        let sent = match self {
            View::Verdict { pinned } => return verdict(pinned, settings, scenario, own),
            View::Price { name, content, .. } => Some((name.clone(), content.chars().map(|byte| byte as u8).collect())),
            _ => None,
        };
        Ok(Asking {
            typed: self.request(settings.as_typed(&target, &scenario), &scenario, settings)?,
            request: self.request(target, &scenario, settings)?,
            files: settings.files(own, sent)?,
        })
    }

    fn request(&self, mut target: Target, scenario: &Scenario, settings: &Settings) -> Result<Request> {
        Ok(match self {
            View::Form | View::Run | View::Verdict { .. } => Run { target, ..Run::default() }.into(),
            View::Sweep { overs } => {
                let cells = Over::combinations(scenario, &Over::parse_all(scenario, overs)?)?.len();
                if overs.is_empty() || cells > MOST_CELLS {
                    return Err(Error::new("a sweep here takes one or two fields, and at most 2,500 cells"));
                }
                if settings.careers.is_empty() {
                    target.setup.careers =
                        Some(scenario.careers.min(10_u64.pow((SWEEP_CAREERS / cells as u64).ilog10())));
                }
                Sweep { subject: target.into(), over: overs.clone(), ..Sweep::default() }.into()
            }
            View::Journal { bar: Some((metric, low, high)), .. } => {
                Replay { target, within: Some(format!("{metric}={low}..{high}")), ..Replay::default() }.into()
            }
            View::Journal { career, .. } => {
                Replay { target, career: Some(career.unwrap_or(1).max(1)), ..Replay::default() }.into()
            }
            View::Price { name, wage, markup, .. } => {
                let set =
                    target.setup.set.iter().filter_map(|assignment| for_a_catalogue(assignment, scenario)).collect();
                // The form's careers are those of one run; here they would cap the precision.
                let setup = Setup { set, careers: None, ..target.setup };
                let (wage, markup) = (Some(*wage), Some(*markup));
                Price { file: name.clone(), scenario: target.target, setup, wage, markup, ..Price::default() }.into()
            }
        })
    }
}

/// A catalogue knows inputs by their activity, and takes none from a plan of several steps.
fn for_a_catalogue(assignment: &str, scenario: &Scenario) -> Option<String> {
    let (name, value) = assignment.split_once('=')?;
    match (scenario.setting(name).ok()?, &scenario.plan[..]) {
        (Setting::Item(_), _) => Some(assignment.into()),
        (Setting::Input { name, .. }, [step]) => {
            Some(format!("{}.{name}={value}", scenario.library.name(step.activity)))
        }
        (Setting::Input { .. } | Setting::Earning { .. }, _) => None,
    }
}

/// The two sides can have different texts for one rulebook, so each goes as a saved run.
fn verdict(pinned: &Settings, settings: &Settings, scenario: Scenario, own: &Own) -> Result<Asking> {
    let pinned = Settings { careers: settings.careers.clone(), seed: settings.seed.clone(), ..pinned.clone() };
    let (target, base) = pinned.open(own)?;
    let change = |name: &String| {
        let setting = scenario.setting(name).ok().filter(|_| settings.set.get(name) != pinned.set.get(name))?;
        Some(format!("{}={}", scenario.shortest_name(&setting), scenario.text_of(&setting)?))
    };
    let names: BTreeSet<&String> = settings.set.keys().chain(pinned.set.keys()).collect();
    let changes = names.into_iter().filter_map(change).collect::<Vec<_>>().join("; ");
    let (label, typed_variant) = if settings.books != pinned.books || settings.target(own) != pinned.target(own) {
        ("Your changes".into(), SCENARIO_FILE.into())
    } else if changes.is_empty() {
        ("Nothing changed".into(), SCENARIO_FILE.into())
    } else {
        (changes.clone(), changes)
    };
    let typed =
        Compare { subject: pinned.as_typed(&target, &base).into(), vs: vec![typed_variant], ..Compare::default() };
    let base = Scenario { careers: scenario.careers, seed: scenario.seed, ..base };
    let saved = |scenario| Record { scenario, method: Method::Sample }.to_json().to_string();
    let files = Files::given([("pinned.json".into(), saved(base)), ("changed.json".into(), saved(scenario))]);
    let subject = Target::new("pinned.json", &[]).into();
    let request = Compare { subject, vs: vec!["changed.json".into()], label: vec![label], ..Compare::default() };
    Ok(Asking { request: request.into(), files, typed: typed.into() })
}
