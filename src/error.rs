//! The one error type: a cause, the place in a user's text, and hints towards a fix.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::text::{printable, quoted_list};

/// The result of anything that reads users' input or runs careers.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Text that a user wrote: a whole file, or one setting.
#[derive(Debug)]
pub(crate) struct Source {
    /// A path or a flag.
    pub name: String,
    pub text: String,
    pub first_line: usize,
    /// The setting that this text gives a value to, so that a form can mark its field.
    pub setting: Option<String>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), first_line: 1, setting: None })
    }

    pub fn place(self: &Arc<Self>, span: impl Into<Span>) -> Place {
        Place { source: Arc::clone(self), span: span.into() }
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Span { start: range.start, end: range.end }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Place {
    pub fn text(&self) -> &str {
        self.source.slice(self.span)
    }

    pub fn line(&self) -> usize {
        self.source.first_line + self.source.text[..self.span.start].matches('\n').count()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.clone())
    }
}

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
    message: String,
    place: Option<Place>,
    hints: Vec<String>,
    is_unknown_mean: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::BadInput, message)
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            place: None,
            hints: Vec::new(),
            is_unknown_mean: false,
        }))
    }

    /// An exact mean that cannot be settled. Sampling may do, and other settings may well be solved.
    pub(crate) fn unknown_mean(message: &str) -> Self {
        let mut error = Self::of_kind(ErrorKind::TooBigToSolve, message);
        error.0.is_unknown_mean = true;
        error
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
        self.0.place.get_or_insert(place);
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hints.push(hint.into());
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

    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The cause and the hints on one line, for a table cell or a form.
    pub fn brief(&self) -> String {
        std::iter::once(&self.0.message).chain(&self.0.hints).map(String::as_str).collect::<Vec<_>>().join("; ")
    }

    /// The cause, the line with its place marked, and the hints.
    pub fn render(&self, colour: bool) -> String {
        let snippet = self.place().map(|Place { source, span }| {
            Snippet::source(&source.text)
                .line_start(source.first_line)
                .path(printable(&source.name))
                .annotation(AnnotationKind::Primary.span(span.start..span.end))
        });
        let report = Level::ERROR
            .primary_title(printable(&self.0.message))
            .elements(snippet)
            .elements(self.0.hints.iter().map(|hint| Level::HELP.message(printable(hint))));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[report])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
