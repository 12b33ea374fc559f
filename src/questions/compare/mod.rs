//! `compare`: variants against a base, each with a verdict.

mod chart;
mod findings;
mod levels;
mod prose;
mod report;
mod study;
mod verdict;

use serde::{Deserialize, Serialize};

use super::limits::refusal;
use super::{Question, Share, Subject, Work};
use crate::error::{Error, Result};
use crate::lang::Shelf;
use crate::scenario::{Over, Record, Variant};
use study::Contest;

const TOLERANCE: Share = Share(0.1);

/// Judges house rules against a target: too generous, too harsh or balanced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Compare {
    /// The base
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub subject: Subject,
    /// One variant: settings with `;` between them, a house-rule file, or another scenario
    #[cfg_attr(feature = "cli", arg(long, required = true, value_name = "VARIANT"))]
    pub vs: Vec<String>,
    /// What to call each variant, in their order (default: as it is written)
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub label: Vec<String>,
    /// Repeat the comparison along a setting, as in level=9..20
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=VALUES"))]
    pub over: Vec<String>,
    /// How large a change must be to count (default: 10%)
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE"))]
    pub tolerance: Option<Share>,
    /// Compare a percentile as well, as in 'p95(gold)'
    #[cfg_attr(feature = "cli", arg(long))]
    pub metric: Vec<String>,
}

impl Question for Compare {
    const FILES: &'static [&'static str] = &["compare.csv", "verdicts.csv", "changes"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let Record { scenario: base, method } = self.subject.open(shelf)?;
        if self.vs.is_empty() {
            return Err(Error::new("a comparison needs at least one variant in `vs`"));
        }
        if let Some(label) = self.label.get(self.vs.len()) {
            return Err(refusal("label", label, "there are more labels than variants"));
        }
        let variant = |text: &String| Variant::parse(&base, text, shelf, |other| self.subject.adjust(other));
        let mut variants = self.vs.iter().map(variant).collect::<Result<Vec<_>>>()?;
        for (variant, label) in variants.iter_mut().zip(self.label) {
            variant.name = label;
        }
        let contest = Contest {
            overs: Over::parse_all(&base, &self.over)?,
            tolerance: self.tolerance.unwrap_or(TOLERANCE).above_zero("tolerance")?,
            terms: base.library.terms(),
            metrics: self.metric,
            base,
            variants,
            method,
        };
        Ok(Box::new(move |watcher| Ok(report::report(&contest, &contest.compare(watcher.progress)?))))
    }
}
