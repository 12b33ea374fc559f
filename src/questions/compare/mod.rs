//! `compare`: variants against a base, each with a verdict.

mod chart;
mod economies;
mod findings;
mod levels;
mod prose;
mod report;
mod study;
mod verdict;

use serde::{Deserialize, Serialize};

use super::limits::refusal;
use super::target::refuse_for_an_economy;
use super::{Playing, Question, Share, Subject, Work};
use crate::economy::Wired;
use crate::error::{Error, Remedy, Result};
use crate::lang::Shelf;
use crate::scenario::{Adjustable, Over, Population, Record, Scenario, Variant};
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
    /// One variant: settings with `;` between them, a house-rule file, or another scenario. In an economy, 'The war=off' leaves out an event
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
    /// Compare a percentile or a formula as well, as in 'p95(gold)' or 'gold per day'
    #[cfg_attr(feature = "cli", arg(long))]
    pub metric: Vec<String>,
    /// Whether it is played at its best
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub playing: Playing,
}

impl Compare {
    fn of_economy(self, mut base: Population, shelf: &Shelf) -> Result<Work> {
        self.playing.refuse_for_an_economy()?;
        refuse_for_an_economy(&[("tolerance", self.tolerance.is_some())])?;
        refuse_for_an_economy(&[("over", !self.over.is_empty())])
            .map_err(|error| error.remedy(Remedy::Ask { question: "sweep", to: "to go along a setting".into() }))?;
        base.add_metrics("metric", &self.metric);
        let variants = self
            .vs
            .iter()
            .map(|text| economies::variant(&base, text, &self.subject, shelf))
            .collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |watcher| {
            let name = |index: usize| self.label.get(index).unwrap_or(&self.vs[index]).trim().to_owned();
            let base = Wired::new(&base)?;
            let wired = variants.iter().enumerate().map(|(index, variant)| Ok((name(index), Wired::new(variant)?)));
            let metrics = [&self.metric[..], &self.subject.ask].concat();
            economies::report(&base, &wired.collect::<Result<Vec<_>>>()?, &metrics, watcher.progress)
        }))
    }
}

impl Question for Compare {
    const FILES: &'static [&'static str] = &["compare.csv", "verdicts.csv", "changes"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        if self.vs.is_empty() {
            return Err(Error::new("a comparison needs at least one variant in `vs`"));
        }
        if let Some(label) = self.label.get(self.vs.len()) {
            return Err(refusal("label", label, "there are more labels than variants"));
        }
        if let Some(economy) = self.subject.open_economy(shelf)? {
            return self.of_economy(economy, shelf);
        }
        let Record { scenario: mut base, method } = self.subject.open(shelf)?;
        let variant = |text: &String| Variant::parse(&base, text, shelf, |other| self.subject.adjust(other));
        let mut variants = self.vs.iter().map(variant).collect::<Result<Vec<_>>>()?;
        for (variant, label) in variants.iter_mut().zip(self.label) {
            variant.name = label;
        }
        let overs = Over::parse_all(&base, &self.over)?;
        let first = vec![0; overs.len()];
        let mut sides: Vec<&mut Scenario> =
            std::iter::once(&mut base).chain(variants.iter_mut().map(|variant| &mut variant.scenario)).collect();
        let at_first = sides.iter().map(|side| side.at(&overs, &first)).collect::<Result<Vec<_>>>()?;
        let player = self.playing.player(&at_first, self.subject.exact)?;
        for side in &mut sides {
            side.add_metrics("metric", &self.metric)?;
            player.iter().try_for_each(|player| player.goal.add_to(side))?;
        }
        let contest = Contest {
            overs,
            player,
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
