//! What a request's target can be: a file, a saved run, a shipped scenario or a bare activity.

use std::path::Path;
use std::sync::Arc;

use include_dir::{Dir, include_dir};

use super::{Record, Scenario, Step};
use crate::error::{Error, Origin, Remedy, Result, Source};
use crate::lang::ast::Kind;
use crate::lang::{Formula, Library, Shelf, shipped_rulebooks};

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// The name and text of each scenario and economy in the binary.
pub fn shipped_scenarios() -> impl Iterator<Item = (&'static str, &'static str)> {
    SHIPPED.files().filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
}

impl Scenario {
    /// Opens a scenario file, a `run.json`, a shipped scenario such as `wizard-tower`, or an activity such as `highlevel.ring`.
    pub fn open(target: &str) -> Result<Self> {
        Ok(Record::find(target, &Shelf::on_disk(), &[])?.scenario)
    }

    /// Reads the text of a scenario file that uses shipped rulebooks only.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::parse(&Source::new("scenario.toml", text), &Shelf::shipped_only())
    }

    /// The text of a scenario or an economy, if `target` names one, and where its paths lead from.
    pub(crate) fn source_of(target: &str, shelf: &Shelf) -> Result<Option<(Arc<Source>, Shelf)>> {
        let (name, current) = (format!("{target}.toml"), shipped_scenarios().find(|(name, _)| *name == target));
        if let Some(text) = shelf.files.shipped(&name, current.map(|(_, text)| text)) {
            return Ok(Some((Source::new(name, text), shelf.clone())));
        }
        let path = shelf.path(target);
        let is_file = if has_extension(target, "toml") {
            shelf.files.may_have(&path)
        } else {
            !has_extension(target, "rules") && shelf.files.has(&path)
        };
        is_file.then(|| shelf.open(target)).transpose()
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
        let mut step = Step::new(&library, &name, Origin::Field("target").place("", &name))?;
        library.inputs(library.latest(step.activity))?;
        step.until_success(&library);
        Ok(Scenario { plan: vec![step], once: true, ..Scenario::new(name, library) })
    }

    /// A rulebook and all that it uses, with no plan; or `None` if `target` is not a rulebook.
    pub(crate) fn of_rulebook(target: &str, shelf: &Shelf) -> Result<Option<Self>> {
        if !has_extension(target, "rules") && !shipped_rulebooks().any(|(shipped, ..)| shipped == target) {
            return Ok(None);
        }
        let mut scenario = Scenario::new(Shelf::name_of(target), Library::default());
        scenario.add_rules(shelf, target)?;
        Ok(Some(scenario))
    }

    /// The distribution of one expression, which may call the functions of `rules`.
    pub fn of_expression(expression: &str, rules: &[String]) -> Result<Self> {
        Self::of_roll(expression, &Shelf::on_disk(), rules)
    }

    pub(crate) fn of_roll(expression: &str, shelf: &Shelf, rules: &[String]) -> Result<Self> {
        let mut scenario = Scenario::new(expression.trim(), Library::default());
        rules.iter().try_for_each(|book| scenario.add_rules(shelf, book))?;
        let formula = Formula::parse(&Origin::Field("expression"), "", expression)?;
        formula.refuse_unclear_pool()?;
        scenario.value = Some(formula);
        Ok(scenario)
    }
}

pub fn has_extension(target: &str, extension: &str) -> bool {
    Path::new(target).extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn only_activity(library: &Library, book: &str) -> Result<String> {
    let own = |item: &usize| library.book(library.latest(*item).book).name == book;
    match &library.items(Kind::Activity).filter(own).map(|item| library.qualified(item)).collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(format!("the rulebook `{book}` has no activity to run")).remedy(Remedy::give(
            "rules",
            "FILE",
            "to lay it over another target",
        ))),
        several => Err(Error::new(format!("`{book}` is a rulebook, so it needs an activity"))
            .hint(format!("write {}", crate::text::quoted_list(several, "or")))
            .remedy(Remedy::give("rules", "FILE", "with an activity from a file of your own"))),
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
            .remedy(Remedy::LookUp { name: None, to: "for what is shipped".into() })
    })
}
