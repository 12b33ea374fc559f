//! `run.json`: a report's scenario, and for a study its request with every file that it read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Report;
use crate::lang::Files;
use crate::scenario::Record;

/// A request as JSON, and the files behind it.
pub struct Asked {
    pub request: Value,
    pub files: Files,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    /// What is not UTF-8, with one character for each byte.
    Bytes {
        latin1: String,
    },
}

impl Asked {
    pub fn from_json(mut saved: Value) -> serde_json::Result<Self> {
        let contents: BTreeMap<String, Content> = serde_json::from_value(saved["files"].take())?;
        let bytes = |content| match content {
            Content::Text(text) => text.into_bytes(),
            Content::Bytes { latin1 } => latin1.chars().map(|character| character as u8).collect(),
        };
        let files = Files::given(contents.into_iter().map(|(path, content)| (path, bytes(content))));
        Ok(Asked { request: saved["request"].take(), files })
    }

    fn contents(&self) -> BTreeMap<String, Content> {
        let content = |bytes: &[u8]| match str::from_utf8(bytes) {
            Ok(text) => Content::Text(text.into()),
            Err(_) => Content::Bytes { latin1: bytes.iter().copied().map(char::from).collect() },
        };
        self.files.contents().into_iter().map(|(path, bytes)| (path, content(&bytes))).collect()
    }
}

impl Report {
    /// The text of the `run.json` that gives this report again, on a machine that lacks the user's files.
    pub fn to_run_json(&self) -> Option<String> {
        if self.record.is_none() && self.asked.is_none() {
            return None;
        }
        let mut saved = self.record.as_ref().map_or_else(Record::heading, Record::to_json);
        if let Some(asked) = &self.asked {
            saved["request"] = asked.request.clone();
            saved["files"] = json!(asked.contents());
        }
        Some(format!("{saved:#}\n"))
    }
}
