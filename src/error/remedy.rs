//! What a user can do about an error or a note, and how each front end says it.

/// A way out. `field` names a field of the request, and `to` says what for, as in "to sample instead".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Remedy {
    /// Words that fit any front end, such as "did you mean `made`?".
    Advice(String),
    Give {
        field: &'static str,
        value: Option<String>,
        to: String,
    },
    Raise {
        field: &'static str,
        to: String,
    },
    Omit {
        field: &'static str,
        to: String,
    },
    /// Put another question, such as `economy`.
    Ask {
        question: &'static str,
        to: String,
    },
    /// The trouble arises in the career with this number, whose journal shows how.
    Replay(u64),
    /// The same for a world of an economy, and its chronicle.
    ReplayWorld(u64),
    /// Read the reference page of this name, or the list of them.
    LookUp {
        name: Option<String>,
        to: String,
    },
    /// The table of this name has all the rows.
    SeeTable(&'static str),
}

impl Remedy {
    pub(crate) fn give(field: &'static str, value: impl Into<String>, to: impl Into<String>) -> Self {
        let value = value.into();
        Remedy::Give { field, value: Some(value).filter(|value| !value.is_empty()), to: to.into() }
    }
}

/// How a front end speaks of what its users can do.
pub trait Wording: Sync {
    /// What it calls a field of the request.
    fn field(&self, name: &str) -> String;
    /// `None` where its users have no such means.
    fn remedy(&self, remedy: &Remedy) -> Option<String>;
}

/// The library's own wording, in the terms of the request.
#[derive(Clone, Copy, Debug)]
pub struct Plain;

impl Wording for Plain {
    fn field(&self, name: &str) -> String {
        name.into()
    }

    fn remedy(&self, remedy: &Remedy) -> Option<String> {
        Some(match remedy {
            Remedy::Advice(words) => words.clone(),
            Remedy::Give { field, value: Some(value), to } => format!("{to}, give `{field}` as `{value}`"),
            Remedy::Give { field, value: None, to } => format!("{to}, give `{field}`"),
            Remedy::Raise { field, to } => format!("{to}, raise `{field}`"),
            Remedy::Omit { field, to } => format!("{to}, leave out `{field}`"),
            Remedy::Ask { question, to } => format!("{to}, ask `{question}`"),
            Remedy::Replay(career) => format!("it happens in career {career}"),
            Remedy::ReplayWorld(world) => format!("the chronicle of world {world} shows how it came to that"),
            Remedy::LookUp { .. } => return None,
            Remedy::SeeTable(name) => format!("see {name}.csv"),
        })
    }
}

/// For a table's cell, which reads the same whatever asked for it.
pub(crate) struct AdviceOnly;

impl Wording for AdviceOnly {
    fn field(&self, name: &str) -> String {
        name.into()
    }

    fn remedy(&self, remedy: &Remedy) -> Option<String> {
        if let Remedy::Advice(words) = remedy { Some(words.clone()) } else { None }
    }
}
