//! What a command's TARGET can be: a file, a saved run, a shipped scenario or a bare activity.

use std::path::Path;
use std::sync::Arc;

use include_dir::{Dir, include_dir};

use super::{Record, Scenario, Step};
use crate::error::{Error, Result, Source};
use crate::lang::ast::{ExprKind, Kind, Rulebook};
use crate::lang::{Formula, Library, MAX_FILE_BYTES, Origin, Shelf, read_text, shipped_rulebooks};
use crate::text::fixed;

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// The name and text of each scenario and economy in the binary.
pub fn shipped_scenarios() -> impl Iterator<Item = (&'static str, &'static str)> {
    SHIPPED.files().filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
}

/// Reads `250000`, `250,000`, `250k` or `0.25M`. The error says what was wanted.
pub fn parse_count(text: &str, least: u64, most: u64) -> Result<u64, String> {
    let grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let text = text.trim().replace([',', '_'], "").to_lowercase();
    let scale = [("k", 1e3), ("m", 1e6), ("b", 1e9), ("g", 1e9), ("t", 1e12)]
        .into_iter()
        .find(|(suffix, _)| text.ends_with(suffix));
    let scaled = scale.map_or(text.parse::<f64>(), |(suffix, scale)| {
        text[..text.len() - suffix.len()].parse::<f64>().map(|value| value * scale)
    });
    let whole = scaled
        .ok()
        .filter(|value| (0.0..1e18).contains(value) && (value - value.round()).abs() < 1e-3)
        .map(|value| value.round() as u64);
    text.parse().ok().or(whole).filter(|count| grouped && (least..=most).contains(count)).ok_or_else(|| match most {
        u64::MAX => format!("a whole number of at least {least}"),
        _ => format!("a whole number from {least} to {}", fixed(most as f64, 0)),
    })
}

/// How often to run a plan or its only step, where that differs from the target's own.
#[derive(Clone, Debug, Default)]
pub struct Repeats {
    pub times: Option<u64>,
    pub until: Vec<String>,
    pub days: Option<f64>,
}

impl Scenario {
    /// Opens a scenario file, a `run.json`, a shipped scenario such as `wizard-tower`, or an activity such as `highlevel.ring`.
    pub fn open(target: &str) -> Result<Self> {
        Ok(Record::open(target, &[])?.scenario)
    }

    /// Reads the text of a scenario file that uses shipped rulebooks only.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::parse(&Source::new("scenario.toml", text), &Shelf::shipped_only())
    }

    /// The text of a scenario or an economy, if `target` names one, and where its paths lead from.
    pub(crate) fn source_of(target: &str, shelf: &Shelf) -> Result<Option<(Arc<Source>, Shelf)>> {
        if let Some((name, text)) = shipped_scenarios().find(|(name, _)| *name == target) {
            let shelf = if let Shelf::Bundle(_) = shelf { shelf.clone() } else { Shelf::shipped_only() };
            return Ok(Some((Source::new(format!("{name}.toml"), text), shelf)));
        }
        let Shelf::Folder(folder) = shelf else { return Ok(None) };
        let path = folder.join(target);
        let is_file = has_extension(target, "toml") || !has_extension(target, "rules") && path.is_file();
        is_file
            .then(|| {
                Ok((Source::new(path.display().to_string(), read_text(&path, MAX_FILE_BYTES)?), Shelf::beside(&path)))
            })
            .transpose()
    }

    /// As [`Self::open`] but for saved runs, with `rules` laid over the target's own rulebooks.
    pub(crate) fn find(target: &str, shelf: &Shelf, rules: &[String]) -> Result<Self> {
        if let Some((source, own_shelf)) = Self::source_of(target, shelf)? {
            let mut scenario = Self::parse(&source, &own_shelf)?;
            rules.iter().try_for_each(|book| scenario.add_rules(shelf, book))?;
            return Ok(scenario);
        }
        let mut library = Library::default();
        let (book, activity) = match target.rsplit_once('.') {
            _ if has_extension(target, "rules") => (Some(target), None),
            Some((book, activity)) => (Some(book), Some(activity)),
            None if shipped_rulebooks().any(|(name, ..)| name == target) => (Some(target), None),
            None => (None, Some(target)),
        };
        let is_added = |book: &&str| !Shelf::is_path(book) && rules.iter().any(|added| Shelf::name_of(added) == *book);
        for book in book.filter(|book| !is_added(book)).into_iter().chain(rules.iter().map(String::as_str)) {
            library.load(shelf, book)?;
        }
        let name = match (book.map(Shelf::name_of), activity) {
            (Some(book), Some(activity)) => format!("{book}.{activity}"),
            (Some(book), None) => only_activity(&library, book)?,
            (None, _) if rules.is_empty() => return Self::find(&shipped_activity(target)?, shelf, rules),
            (None, _) => target.into(),
        };
        let mut step = Step::new(&library, &name, Source::new("the target", name.clone()).place(0..name.len()))?;
        library.inputs(library.latest(step.activity))?;
        step.until_success(&library);
        Ok(Scenario { plan: vec![step], ..Scenario::new(name, library) })
    }

    /// This character making one good item by each activity, and whether the first is what the target itself does.
    ///
    /// The scenario has one step, or none if it stands for a whole rulebook.
    pub(crate) fn recipes(&self) -> Result<(Vec<Scenario>, bool)> {
        if self.plan.len() > 1 {
            return Err(Error::new(format!(
                "`{}` has {} steps, and an item is priced by one",
                self.title,
                self.plan.len()
            ))
            .hint("give --scenario a rulebook, an activity, or a scenario with one step"));
        }
        let library = &self.library;
        let mut activities: Vec<_> = library.items(Kind::Activity).collect();
        let own = self.plan.first().map(|step| step.activity);
        let makers: Vec<_> =
            activities.iter().copied().filter(|activity| library.successes(*activity).contains(&"made")).collect();
        let only =
            if let [only] = if makers.is_empty() { &activities[..] } else { &makers } { Some(*only) } else { None };
        activities.sort_by_key(|activity| (Some(*activity) != own.or(only), !makers.contains(activity)));
        let recipe = |activity| {
            let name = library.qualified(activity);
            let mut step = Step::new(library, &name, Source::new("the catalogue", name.clone()).place(0..name.len()))?;
            step.until_success(library);
            step.inputs =
                self.plan.first().filter(|_| own == Some(activity)).map(|own| own.inputs.clone()).unwrap_or_default();
            Ok(Scenario { title: name, plan: vec![step], days: None, stop: None, asks: Vec::new(), ..self.clone() })
        };
        match activities.into_iter().map(recipe).collect::<Result<Vec<_>>>()? {
            recipes if recipes.is_empty() => {
                Err(Error::new(format!("`{}` has no activity to make anything with", self.title)))
            }
            recipes => Ok((recipes, own.or(only).is_some())),
        }
    }

    /// A rulebook and all that it uses, with no plan; or `None` if `target` is not a rulebook.
    pub(crate) fn of_rulebook(target: &str) -> Result<Option<Self>> {
        if !has_extension(target, "rules") && !shipped_rulebooks().any(|(shipped, ..)| shipped == target) {
            return Ok(None);
        }
        let mut scenario = Scenario::new(Shelf::name_of(target), Library::default());
        scenario.add_rules(&Shelf::Folder("".into()), target)?;
        Ok(Some(scenario))
    }

    /// Applies each `NAME=VALUE` to those of `scenarios` that have such a setting. At least one must.
    pub(crate) fn set_where_known(scenarios: &mut [&mut Scenario], assignments: &[String]) -> Result<()> {
        let knows = |scenario: &Scenario, assignment: &str| {
            scenario.has_setting(assignment.split('=').next().unwrap_or_default().trim())
        };
        if let Some(stray) =
            assignments.iter().find(|assignment| !scenarios.iter().any(|scenario| knows(scenario, assignment)))
        {
            scenarios[0].set(stray)?;
        }
        scenarios.iter_mut().try_for_each(|scenario| {
            let known: Vec<&str> =
                assignments.iter().map(String::as_str).filter(|assignment| knows(scenario, assignment)).collect();
            scenario.set_all("--set", known)
        })
    }

    /// The distribution of one expression, which may call the functions of `rules`.
    pub fn of_expression(expression: &str, rules: &[String]) -> Result<Self> {
        let mut scenario = Scenario::new(expression.trim(), Library::default());
        rules.iter().try_for_each(|book| scenario.add_rules(&Shelf::Folder("".into()), book))?;
        let formula = Formula::parse(&Origin::flag("the expression"), "", expression)?;
        formula.refuse_unclear_pool()?;
        scenario.value = Some(formula);
        Ok(scenario)
    }

    pub(crate) fn add_rules(&mut self, shelf: &Shelf, book: &str) -> Result<()> {
        Arc::make_mut(&mut self.library).load(shelf, book).map(drop)
    }

    /// The rulebooks that do not come with the binary.
    pub(crate) fn own_books(&self) -> impl Iterator<Item = &Rulebook> {
        self.library.books().filter(|book| !self.is_shipped(&book.name))
    }

    /// Whether the rulebook of this name is the one in the binary, word for word.
    pub(crate) fn is_shipped(&self, name: &str) -> bool {
        let text = self.library.book_named(name).map(|book| self.library.book(book).source.text.as_str());
        shipped_rulebooks().any(|(shipped, shipped_text, _)| shipped == name && Some(shipped_text) == text)
    }

    /// Adds the chance that a career meets `condition` to the results.
    pub fn ask(&mut self, condition: &str) -> Result<()> {
        if self.asks.iter().all(|asked| asked.text() != condition.trim()) {
            let formula = Formula::parse(&Origin::flag("--ask"), "", condition)?;
            if let ExprKind::List(_) = formula.expr.kind {
                return Err(formula
                    .place
                    .error("a comma splits this condition into a list")
                    .hint("write 5,000 as `5000` or `5_000`, and join conditions with `and`"));
            }
            self.asks.push(formula);
        }
        Ok(())
    }

    pub(crate) fn repeat(&mut self, repeats: &Repeats) -> Result<()> {
        self.days = repeats.days.or(self.days);
        if repeats.times.is_none() && repeats.until.is_empty() {
            return Ok(());
        }
        let [step] = self.plan.as_mut_slice() else {
            return Err(Error::new("--times and --until need a target with one step")
                .hint("in a plan, each step has its own `times` and `until`"));
        };
        step.times = repeats.times;
        step.until = repeats
            .until
            .iter()
            .map(|name| (name.trim().into(), Source::new("--until", name.clone()).place(0..name.len())))
            .collect();
        Ok(())
    }
}

pub fn has_extension(target: &str, extension: &str) -> bool {
    Path::new(target).extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn only_activity(library: &Library, book: &str) -> Result<String> {
    let own = |item: &usize| library.book(library.latest(*item).book).name == book;
    match &library.items(Kind::Activity).filter(own).map(|item| library.qualified(item)).collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(format!("the rulebook `{book}` has no activity to run"))
            .hint("lay it over a target with --rules")),
        several => Err(Error::new(format!("`{book}` is a rulebook, so it needs an activity"))
            .hint(format!("write {}", crate::text::quoted_list(several, "or")))
            .hint("for a file of your own, name the activity and add `--rules FILE`")),
    }
}

/// The qualified name of the one shipped activity that is called `name`.
fn shipped_activity(name: &str) -> Result<String> {
    let mut library = Library::default();
    for (book, ..) in shipped_rulebooks().filter(|(.., is_house_rule)| !is_house_rule) {
        library.load(&Shelf::shipped_only(), book)?;
    }
    let found =
        library.find_where(crate::lang::Scope::All { first: None }, None, name, |kind| kind == Kind::Activity)?;
    found.map(|item| library.qualified(item)).ok_or_else(|| {
        let names = shipped_scenarios()
            .map(|(name, _)| name.to_owned())
            .chain(library.items(Kind::Activity).map(|item| library.qualified(item)));
        Error::new(format!("`{name}` is not a file, a shipped scenario or an activity"))
            .suggest(name, names)
            .hint("`downtime rules` lists what is shipped")
    })
}
