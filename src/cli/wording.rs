//! Fields and remedies in the words of the command line.

use crate::error::{Remedy, Wording};
use crate::request::{Shell, flag};

#[derive(Default)]
pub struct Flags {
    /// The table that `--format csv` prints, if the reader is at the terminal.
    pub main_table: Option<&'static str>,
}

impl Wording for Flags {
    fn field(&self, name: &str) -> String {
        flag(name).unwrap_or_else(|| format!("the {name}"))
    }

    fn remedy(&self, remedy: &Remedy) -> Option<String> {
        let quoted = |word: &str| Shell::of_user().quote(word);
        Some(match remedy {
            Remedy::Advice(words) => words.clone(),
            Remedy::Give { field, value: Some(value), to } => {
                format!("{to}, use `{} {}`", self.field(field), quoted(value))
            }
            Remedy::Give { field, value: None, to } => format!("{to}, use {}", self.field(field)),
            Remedy::Raise { field, to } => format!("{to}, raise {}", self.field(field)),
            Remedy::Omit { field, to } => format!("{to}, leave out {}", self.field(field)),
            Remedy::Ask { question, to } => format!("{to}, use `downtime {question}`"),
            Remedy::Replay(career) => {
                format!("it happens in career {career}; to read it, use `downtime replay` with `--career {career}`")
            }
            Remedy::ReplayWorld(world) => {
                format!("to read how it came to that, use `downtime replay` with `--world {world}`")
            }
            Remedy::LookUp { name: Some(name), to } => format!("{to}, see `downtime rules {}`", quoted(name)),
            Remedy::LookUp { name: None, to } => format!("{to}, see `downtime rules`"),
            Remedy::SeeTable(name) if self.main_table == Some(*name) => "see --format csv".into(),
            Remedy::SeeTable(name) => format!("see {name}.csv, which --out writes"),
        })
    }
}
