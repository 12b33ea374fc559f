//! A request as JSON, and the one that a `run.json` holds.

use serde_json::Value;

use super::Request;
use crate::error::{Error, Result};
use crate::lang::{Files, Shelf};
use crate::questions::{Run, Target};
use crate::report::Asked;
use crate::scenario::Record;

impl Request {
    /// Only the fields that are given.
    pub fn to_json(&self) -> Value {
        let mut json = self.with_every_field();
        if let Some(fields) = json.as_object_mut() {
            fields.retain(|_, value| {
                !value.is_null() && *value != false && value.as_array().is_none_or(|list| !list.is_empty())
            });
        }
        json
    }

    fn with_every_field(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Reads `{"kind": "sweep", "target": "potion-shop", "over": ["level=9..12"]}`. A field that it does not have is an error.
    pub fn from_json(text: &str) -> Result<Request> {
        Self::from_value(&serde_json::from_str(text).map_err(malformed)?)
    }

    fn from_value(json: &Value) -> Result<Request> {
        let request: Request = serde::Deserialize::deserialize(json).map_err(malformed)?;
        let known = request.with_every_field();
        let names =
            |json: &Value| json.as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect::<Vec<_>>();
        match names(json).iter().find(|name| known.get(name).is_none()) {
            Some(stray) => {
                Err(Error::new(format!("a request of this kind has no field `{stray}`")).suggest(stray, names(&known)))
            }
            None => Ok(request),
        }
    }

    /// The request that the `run.json` at `path` was saved from, and the files to answer it with.
    pub fn saved_in(path: &str, files: &Files) -> Result<(Request, Files)> {
        let json = Record::read_json(path, &Shelf::new(files))?;
        if json.get("request").is_none() {
            let run = Run { target: Target::new(path, &[]), ..Run::default() };
            return Ok((run.into(), files.clone()));
        }
        let Asked { request, files } = Asked::from_json(json).map_err(|cause| Record::unreadable(path, cause))?;
        Ok((Self::from_value(&request).map_err(|error| error.after(format_args!("in {path},")))?, files))
    }
}

fn malformed(cause: serde_json::Error) -> Error {
    Error::new(format!("the request cannot be read: {cause}"))
}
