//! One request for any question, and one function that answers it. Every front end goes through here.

mod command_line;
mod json;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use command_line::{Shell, flag};

use crate::engine::Progress;
use crate::error::Result;
use crate::lang::{Files, Shelf};
use crate::questions::{self, Partial, Question, Watcher, Work};
use crate::report::{Asked, Report};

/// Makes a variant of [`Request`] for each of these types of `questions`.
macro_rules! requests {
    ($($(#[doc = $about:literal])+ $name:ident,)+) => {
        /// Any question, as data. In JSON, `kind` says which, and its fields stand beside that.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "cli", derive(clap::Subcommand))]
        #[serde(tag = "kind", rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Request {
            $($(#[doc = $about])+ $name(questions::$name),)+
        }

        $(impl From<questions::$name> for Request {
            fn from(question: questions::$name) -> Self {
                Request::$name(question)
            }
        })+

        impl Request {
            /// Reads the files that it names and checks it, which is quick.
            pub(crate) fn prepare(&self, files: &Files) -> Result<Prepared> {
                match self {
                    $(Request::$name(question) => Prepared::new(self, question.clone(), files),)+
                }
            }
        }
    };
}

requests! {
    /// Simulate careers, and summarise them
    Run,
    /// Show the odds of one expression; exact where that fits, unless the careers are given
    Roll,
    /// Tell one career as a dated journal, with every roll, or one world of an economy as a chronicle
    Replay,
    /// Find what a clever player would do with these rules
    Best,
    /// Judge house rules against a target: too generous, too harsh or balanced
    Compare,
    /// Run a target at each value of one or more settings
    Sweep,
    /// Find the rules and states that move a metric most
    Sensitivity,
    /// Find the value of a setting at which a metric meets a goal
    Solve,
    /// Work out what each item of a catalogue costs to make, and what it should sell for
    Price,
    /// Follow a population over the years: prices, people, gold, items and curses
    Economy,
}

/// Answers any request, on all cores. `files` has what it names; `progress` follows the work, and can stop it.
pub fn answer(request: &Request, files: &Files, progress: &Progress) -> Result<Report> {
    request.prepare(files)?.answer(progress, None)
}

/// A request whose files have been read.
pub(crate) struct Prepared {
    /// The tables and charts that its report can have.
    pub outputs: &'static [&'static str],
    /// The files of the user that it read.
    pub inputs: Vec<PathBuf>,
    work: Work,
    command: String,
    asked: Option<Asked>,
}

impl Prepared {
    fn new<Q: Question>(request: &Request, question: Q, files: &Files) -> Result<Self> {
        let files = files.afresh();
        Ok(Prepared {
            outputs: Q::FILES,
            work: question.prepare(&Shelf::new(&files))?,
            command: request.command_line(Shell::of_user()),
            inputs: files.inputs(),
            asked: (!Q::IS_ITS_SCENARIO).then(|| Asked { request: request.to_json(), files }),
        })
    }

    pub fn answer(self, progress: &Progress, on_partial: Option<&dyn Fn(Partial)>) -> Result<Report> {
        let report = (self.work)(&Watcher { progress, on_partial })?;
        Ok(Report { command: self.command, asked: self.asked, ..report })
    }
}
