//! Where in a user's text something stands.

use std::ops::Range;
use std::sync::Arc;

use super::Error;

/// Where text was typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    File {
        name: String,
        first_line: usize,
    },
    /// A field of the request, such as `set`.
    Field(&'static str),
}

impl Origin {
    pub fn file(name: impl Into<String>) -> Self {
        Origin::File { name: name.into(), first_line: 1 }
    }

    pub fn name(&self) -> &str {
        match self {
            Origin::File { name, .. } => name,
            Origin::Field(name) => name,
        }
    }

    pub fn first_line(&self) -> usize {
        if let Origin::File { first_line, .. } = self { *first_line } else { 1 }
    }

    /// The place of `value` in `key = value`.
    pub(crate) fn place(&self, key: &str, value: &str) -> Place {
        let text = if key.is_empty() { value.to_owned() } else { format!("{key} = {value}") };
        let span = text.len() - value.len()..text.len();
        Arc::new(Source { origin: self.clone(), text, setting: (!key.is_empty()).then(|| key.to_owned()) }).place(span)
    }
}

/// Text that a user wrote: a whole file, or one setting.
#[derive(Debug)]
pub struct Source {
    pub origin: Origin,
    pub text: String,
    /// The setting that this text gives a value to, so that a form can mark its field.
    pub setting: Option<String>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { origin: Origin::file(name), text: text.into(), setting: None })
    }

    pub fn name(&self) -> &str {
        self.origin.name()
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
pub struct Span {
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
pub struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Place {
    pub fn text(&self) -> &str {
        self.source.slice(self.span)
    }

    pub fn line(&self) -> usize {
        self.source.origin.first_line() + self.source.text[..self.span.start].matches('\n').count()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.clone())
    }
}
