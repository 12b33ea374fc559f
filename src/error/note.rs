//! Something that a user should know, as data.

use std::fmt;

use super::{Place, Plain, Remedy, Wording};
use crate::text::capitalised;

/// A cause, its place in the user's text if it has one, and what can be done about it.
#[derive(Clone, Debug)]
pub struct Note {
    pub(super) cause: String,
    pub(super) place: Option<Place>,
    pub(super) remedies: Vec<Remedy>,
}

impl Note {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Note { cause: cause.into(), place: None, remedies: Vec::new() }
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Note { place: Some(place), ..self }
    }

    pub(crate) fn with(mut self, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        self.remedies.extend(remedies);
        self
    }

    /// What is the matter.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The file or the field of the request that it is about, and the line there.
    pub fn place(&self) -> Option<(&str, usize)> {
        self.place.as_ref().map(|place| (place.source.name(), place.line()))
    }

    /// What can be done about it.
    pub fn remedies(&self) -> &[Remedy] {
        &self.remedies
    }

    /// The remedies that a front end has words for.
    pub(crate) fn remedies_in(&self, wording: &dyn Wording) -> Vec<String> {
        self.remedies.iter().filter_map(|remedy| wording.remedy(remedy)).collect()
    }

    /// The cause and then each remedy, as sentences.
    pub fn worded(&self, wording: &dyn Wording) -> String {
        let mut text = self.cause.clone();
        for remedy in self.remedies_in(wording) {
            text += &format!(" {}{}", capitalised(&remedy), if remedy.ends_with('?') { "" } else { "." });
        }
        text
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.worded(&Plain))
    }
}
