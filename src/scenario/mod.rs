//! What to simulate: rulebooks, a character, house rules and a plan, from a file, a shipped name or a bare activity.

mod adjust;
mod adjustable;
mod count;
mod file;
mod metrics;
mod over;
mod play;
mod population;
mod record;
mod settings;
mod target;
mod toml_entry;
mod variant;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use adjustable::Adjustable;
pub use count::parse_count;
pub use metrics::{MetricFormula, percentile_in};
pub use over::{Combination, Over, bounds, written};
pub use play::Choice;
pub use population::{DAYS_IN_YEAR, Event, Group, Lever, MAX_NAMES, MAX_PEOPLE, MAX_YEARS, Population, Schedule};
pub use record::{Method, Record};
pub use settings::Setting;
pub use target::{has_extension, shipped_scenarios};
pub use variant::{Changes, Variant};

use crate::error::{Error, Place, Remedy};
use crate::lang::ast::Kind;
use crate::lang::{Formula, ItemId, Library};
use crate::text::quoted_list;

pub const MAX_CAREERS: u64 = 1_000_000_000_000;

/// A character, the rules that he lives by, and his plan.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// Heads the results.
    pub title: String,
    /// How many careers to simulate.
    pub careers: u64,
    /// The same seed gives the same careers.
    pub seed: u64,
    /// The most loop rounds that one career may take.
    pub max_rounds: u64,
    pub(crate) library: Arc<Library>,
    /// The values of rules and states that differ from the rulebooks'.
    pub(crate) settings: BTreeMap<ItemId, Arc<Formula>>,
    /// Infinite for a person in an economy, who goes on for as long as that does.
    pub(crate) days: Option<f64>,
    /// The day on which the career ends, even in the middle of a try.
    pub(crate) deadline: Option<f64>,
    /// Whether the plan runs once although it has a deadline, as a bare activity does.
    pub(crate) once: bool,
    pub(crate) stop: Option<Arc<Formula>>,
    pub(crate) order: Order,
    pub(crate) plan: Vec<Step>,
    /// How he makes these choices, in place of ordinary play.
    pub(crate) play: BTreeMap<Choice, Arc<Formula>>,
    /// Further rows of the results.
    pub(crate) metrics: Vec<MetricFormula>,
    /// Conditions whose chance is wanted.
    pub(crate) asks: Vec<Arc<Formula>>,
    /// The expression of `roll`, which has no plan.
    pub(crate) value: Option<Arc<Formula>>,
    /// Whether to report `profit` even if the plan earns nothing.
    pub(crate) reports_profit: bool,
    /// Whether to report what only another play can come to, so that all plays have the same rows.
    pub(crate) shows_every_outcome: bool,
    /// The metric that he plays for, whose counts he keeps.
    pub(crate) goal: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Fixed,
    /// The steps are a menu.
    Free,
}

/// An outcome's name, and where the scenario gives it.
pub type Mention = (String, Place);

#[derive(Clone, Debug)]
pub struct Step {
    pub label: String,
    pub activity: ItemId,
    pub inputs: BTreeMap<String, Arc<Formula>>,
    pub times: Option<u64>,
    pub until: Vec<Mention>,
    /// How many outcomes of `until` it takes to end the step; more than one only for a batch that is priced.
    pub wanted: u64,
    /// Whether to count the successes that had a flawed item on their way.
    pub counts_flawed: bool,
    pub every: Option<f64>,
    pub when: Option<Arc<Formula>>,
    pub earn: Vec<(Mention, Arc<Formula>)>,
    pub place: Place,
}

impl Scenario {
    pub(crate) fn new(title: impl Into<String>, library: Library) -> Self {
        Scenario {
            title: title.into(),
            careers: 1_000_000,
            seed: 1,
            max_rounds: 1_000_000,
            library: Arc::new(library),
            settings: BTreeMap::new(),
            days: None,
            deadline: None,
            once: false,
            stop: None,
            order: Order::Fixed,
            plan: Vec::new(),
            play: BTreeMap::new(),
            metrics: Vec::new(),
            asks: Vec::new(),
            value: None,
            reports_profit: false,
            shows_every_outcome: false,
            goal: None,
        }
    }

    /// Whether the plan starts over when it ends.
    pub(crate) fn repeats(&self) -> bool {
        let has_an_end = self.days.is_some() || self.stop.is_some() || self.deadline.is_some() && !self.once;
        !self.plan.is_empty() && (has_an_end || self.order == Order::Free)
    }

    /// The day from which no try starts.
    pub(crate) fn last_day(&self) -> Option<f64> {
        self.days.into_iter().chain(self.deadline).filter(|day| day.is_finite()).reduce(f64::min)
    }
}

impl Step {
    /// One try of the activity called `name`.
    pub fn new(library: &Library, name: &str, place: Place) -> Result<Self, Error> {
        let (qualifier, bare) = name.rsplit_once('.').map_or((None, name), |(book, bare)| (Some(book), bare));
        let found =
            library.find_where(crate::lang::Scope::All { first: None }, qualifier, bare, |kind| kind == Kind::Activity);
        let activity = found.map_err(|error| error.at(place.clone()))?.ok_or_else(|| {
            let books = quoted_list(library.books().map(|book| &book.name), "or");
            place
                .error(format!("there is no activity `{name}` in {books}"))
                .suggest(name, library.items(Kind::Activity).map(|item| library.qualified(item)))
        })?;
        Ok(Step {
            label: bare.into(),
            activity,
            inputs: BTreeMap::new(),
            times: None,
            until: Vec::new(),
            wanted: 1,
            counts_flawed: false,
            every: None,
            when: None,
            earn: Vec::new(),
            place,
        })
    }

    /// How a formula spells its label: `make_a_sword` for "make a sword".
    pub fn name_in_formulas(&self) -> String {
        self.label.replace(|letter: char| !letter.is_alphanumeric(), "_")
    }

    pub fn until_success(&mut self, library: &Library) {
        self.until =
            library.successes(self.activity).into_iter().map(|name| (name.into(), self.place.clone())).collect();
    }

    /// The error for a step that lacks required inputs, naming them all.
    pub fn missing_inputs(&self, library: &Library) -> Error {
        let inputs = library.inputs(library.latest(self.activity)).unwrap_or_default();
        let missing: Vec<&str> = inputs
            .iter()
            .filter(|(param, _)| param.default.is_none() && !self.inputs.contains_key(&param.name.text))
            .map(|(param, _)| param.name.text.as_str())
            .collect();
        let activity = library.qualified(self.activity);
        self.place
            .error(format!("`{activity}` needs a value for {}", quoted_list(&missing, "and")))
            .hint(format!("in a scenario, write `with = {{ {} = ... }}`", missing[0]))
            .remedy(Remedy::give("set", format!("{}=...", missing[0]), "otherwise"))
            .remedy(Remedy::LookUp { name: Some(activity), to: "for what each input means".into() })
    }
}
