//! Errors and notes as data: a cause, a place in a user's text, and remedies, which each front end words for itself.

mod note;
mod place;
mod remedy;

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

pub use note::Note;
pub use place::{Origin, Place, Source, Span};
pub use remedy::{Plain, Remedy, Wording};

use crate::text::{printable, quoted_list};

/// The result of anything that reads users' input or runs careers.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is wrong.
    BadInput,
    /// A career never gets to its end: a loop runs away, or every step is unable.
    Runaway,
    /// The exact engine would pass its limit; sampling would work.
    TooBigToSolve,
    /// The caller stopped the work.
    Cancelled,
    /// Anything else, such as a full disk.
    Failed,
}

/// What went wrong, where, and how to mend it. `Display` gives the cause alone; [`Error::render`] gives it all.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    note: Note,
    is_unknown_mean: bool,
    is_pump: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::BadInput, message)
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, note: Note::new(message), is_unknown_mean: false, is_pump: false }))
    }

    /// An exact mean that cannot be settled. Sampling may do, and other settings may well be solved.
    pub(crate) fn unknown_mean(message: &str) -> Self {
        let mut error = Self::of_kind(ErrorKind::TooBigToSolve, message);
        error.0.is_unknown_mean = true;
        error
    }

    /// Best play has no figures, since it never ends and gains all the while.
    pub(crate) fn pump(message: String) -> Self {
        let mut error = Self::of_kind(ErrorKind::Runaway, message);
        error.0.is_pump = true;
        error
    }

    pub(crate) fn is_pump(&self) -> bool {
        self.0.is_pump
    }

    /// Whether a study can go on without the run that met this error.
    pub(crate) fn is_local(&self) -> bool {
        matches!(self.kind(), ErrorKind::BadInput | ErrorKind::Runaway) || self.0.is_unknown_mean
    }

    pub(crate) fn failed(doing: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::Failed, format!("{doing}: {cause}"))
    }

    /// Points at `place`, unless the error already has a place of its own.
    pub(crate) fn at(mut self, place: Place) -> Self {
        self.0.note.place.get_or_insert(place);
        self
    }

    pub(crate) fn hint(self, advice: impl Into<String>) -> Self {
        self.remedy(Remedy::Advice(advice.into()))
    }

    pub(crate) fn remedy(mut self, remedy: Remedy) -> Self {
        self.0.note.remedies.push(remedy);
        self
    }

    /// Puts words in front of the cause.
    pub(crate) fn after(mut self, words: impl fmt::Display) -> Self {
        self.0.note.cause = format!("{words} {}", self.0.note.cause);
        self
    }

    /// Offers the nearest of `names`, or all of them where they are few.
    pub(crate) fn suggest<S: AsRef<str>>(self, typed: &str, names: impl IntoIterator<Item = S>) -> Self {
        let mut names: Vec<String> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        names.sort();
        names.dedup();
        let typed = typed.to_lowercase();
        let likeness = |name: &String| {
            let name = name.to_lowercase();
            let unqualified = name.rsplit('.').next().unwrap_or(&name);
            strsim::jaro_winkler(&typed, &name).max(0.99 * strsim::jaro_winkler(&typed, unqualified))
        };
        let nearest = names.iter().rev().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
        match nearest {
            Some((likeness, name)) if likeness >= 0.8 => self.hint(format!("did you mean `{name}`?")),
            Some(_) if names.len() <= 16 => self.hint(format!("it can be {}", quoted_list(&names, "or"))),
            _ => self,
        }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Its cause, place and remedies.
    pub fn note(&self) -> &Note {
        &self.0.note
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.note.place.as_ref()
    }

    /// The cause and the remedies on one line.
    pub fn brief(&self) -> String {
        self.brief_in(&Plain)
    }

    /// As [`Self::brief`], in a front end's words.
    pub fn brief_in(&self, wording: &dyn Wording) -> String {
        let remedies = self.0.note.remedies_in(wording);
        std::iter::once(self.to_string()).chain(remedies).collect::<Vec<_>>().join("; ")
    }

    /// As [`Self::brief`], with only the remedies that hold whatever asked.
    pub(crate) fn for_a_cell(&self) -> String {
        self.brief_in(&remedy::AdviceOnly)
    }

    /// A note in other words, with those of its remedies that [`Self::for_a_cell`] leaves out.
    pub(crate) fn noted_as(&self, cause: impl Into<String>) -> Note {
        let remedies = self.0.note.remedies.iter().filter(|remedy| !matches!(remedy, Remedy::Advice(_)));
        Note { place: self.0.note.place.clone(), ..Note::new(cause).with(remedies.cloned()) }
    }

    /// The cause, the line with its place marked, and the remedies.
    pub fn render(&self, colour: bool) -> String {
        self.render_in(&Plain, colour)
    }

    /// As [`Self::render`], in a front end's words.
    pub fn render_in(&self, wording: &dyn Wording, colour: bool) -> String {
        let snippet = self.place().map(|Place { source, span }| {
            let name = match source.origin {
                Origin::File { ref name, .. } => printable(name),
                Origin::Field(name) => wording.field(name),
            };
            Snippet::source(&source.text)
                .line_start(source.origin.first_line())
                .path(name)
                .annotation(AnnotationKind::Primary.span(span.start..span.end))
        });
        let remedies = self.0.note.remedies_in(wording);
        let report = Level::ERROR
            .primary_title(printable(&self.0.note.cause))
            .elements(snippet)
            .elements(remedies.iter().map(|remedy| Level::HELP.message(printable(remedy))));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[report])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.note.cause)
    }
}

impl std::error::Error for Error {}
