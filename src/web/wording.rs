//! Fields and remedies in the words of the page.

use crate::error::{Remedy, Wording};

pub struct OnThePage;

impl Wording for OnThePage {
    fn field(&self, _: &str) -> String {
        "the form".into()
    }

    fn remedy(&self, remedy: &Remedy) -> Option<String> {
        match remedy {
            Remedy::Advice(words) => Some(words.clone()),
            Remedy::Raise { field: "careers", to } => Some(format!("{to}, ask for more careers")),
            Remedy::Give { field: "set", .. } => Some("here, fill in its field".into()),
            Remedy::Give { field: "scenario", to, .. } => Some(format!("{to}, choose it as the target")),
            Remedy::Replay(career) => Some(format!("it happens in career {career}, which the journal can show")),
            Remedy::SeeTable(_) => Some("download the tables to see them all".into()),
            _ => None,
        }
    }
}
