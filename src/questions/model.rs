//! What `sweep`, `solve` and `sensitivity` ask of what they study, which is a scenario or an economy.

use crate::compile::{Compiled, Layout, Purpose, compile, lower};
use crate::economy::{self, Wired};
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Note, Result};
use crate::metric::Key;
use crate::report::{About, figures};
use crate::scenario::{Adjustable, MAX_PEOPLE, Method, Population, Record, Scenario};
use crate::stats::Summary;
use crate::strategy::{Player, played};
use crate::study::Measure;
use crate::study::checks::{check_scenario, unread_settings};
use crate::study::methods::{purpose, sample, solve};
use crate::study::paired::{Side, measure};
use crate::text::count;

/// What a study of an economy watches where nobody says.
pub const INCOME_A_HEAD: &str = "profit per person_year";

/// A scout has one career for so many of a full run's, but no fewer than the second figure, or so many worlds.
const CAREERS_FOR_EACH_OF_A_SCOUT: u64 = 256;
const FEWEST_SCOUT_CAREERS: u64 = 1024;
const FEWEST_SCOUT_WORLDS: u64 = 8;
/// Scouts go far afield, where a setting can make every career very long, or a population very large.
const MOST_SCOUT_ROUNDS: u64 = 50_000;
const MOST_SCOUT_GROWTH: u64 = 50;

pub trait Model: Adjustable + 'static {
    /// Ready to run.
    type Built: Send + Sync;

    /// Refuses what is wrong whatever the study does to it.
    fn check(&self) -> Result<()>;
    fn build(&self, method: &Method) -> Result<Self::Built>;
    fn layout(built: &Self::Built) -> &Layout;
    /// True only if both are sure to give the same results.
    fn is_same(built: &Self::Built, other: &Self::Built) -> bool;
    fn played(self, player: Option<&Player>, progress: &Progress) -> Result<Self>;
    /// The metrics to chart where nobody says.
    fn headlines(&self, layouts: &[&Layout]) -> Vec<Measure>;
    fn unread_settings(&self, built: &Self::Built, is_played: bool) -> Result<Vec<Note>>;

    /// Its figures, with the distributions of those that `is_wanted` picks. Exact odds get so much effort.
    fn summary(
        &self,
        built: &Self::Built,
        method: &Method,
        effort: Effort,
        is_wanted: impl Fn(&Key) -> bool,
        progress: &Progress,
    ) -> Result<Summary>;
    /// The work that [`Self::summary`] does without announcing it.
    fn work(&self, method: &Method) -> u64;
    /// Runs `sides`, the base first, with the same luck.
    fn measure(
        &self,
        sides: &[&Self::Built],
        method: &Method,
        wanted: &[Measure],
        progress: &Progress,
    ) -> Result<Vec<Side>>;

    /// The same, for a quick look.
    fn scout(&self) -> Self;
    fn with_next_seed(&self) -> Self;
    fn about(&self, method: &Method) -> About;
}

fn scout_careers(careers: u64) -> u64 {
    (careers / CAREERS_FOR_EACH_OF_A_SCOUT).max(FEWEST_SCOUT_CAREERS).min(careers)
}

impl Model for Scenario {
    type Built = Compiled;

    fn check(&self) -> Result<()> {
        check_scenario(self)
    }

    fn build(&self, method: &Method) -> Result<Compiled> {
        compile(self, purpose(method))
    }

    fn layout(built: &Compiled) -> &Layout {
        &built.layout
    }

    fn is_same(built: &Compiled, other: &Compiled) -> bool {
        built.is_same_as(other)
    }

    fn played(self, player: Option<&Player>, progress: &Progress) -> Result<Self> {
        played(player, self, progress)
    }

    fn headlines(&self, layouts: &[&Layout]) -> Vec<Measure> {
        let headline = |key: &Key| layouts.iter().find_map(|layout| layout.metric(key)).map(Measure::mean_of);
        Key::HEADLINES.iter().filter_map(headline).collect()
    }

    fn unread_settings(&self, built: &Compiled, is_played: bool) -> Result<Vec<Note>> {
        // Ordinary play does not come to all that he can.
        if is_played {
            lower(self, Purpose::Play).map(|open| unread_settings(self, &open))
        } else {
            Ok(unread_settings(self, built))
        }
    }

    fn summary(
        &self,
        built: &Compiled,
        method: &Method,
        effort: Effort,
        is_wanted: impl Fn(&Key) -> bool,
        progress: &Progress,
    ) -> Result<Summary> {
        match method {
            Method::Exact => solve(self, built, effort, is_wanted, progress),
            _ => sample(self, built, self.careers, progress, |_| false),
        }
    }

    fn work(&self, method: &Method) -> u64 {
        if *method == Method::Exact { 1 } else { self.careers }
    }

    fn measure(
        &self,
        sides: &[&Compiled],
        method: &Method,
        wanted: &[Measure],
        progress: &Progress,
    ) -> Result<Vec<Side>> {
        measure(self, sides, method, wanted, progress)
    }

    fn scout(&self) -> Self {
        Scenario {
            careers: scout_careers(self.careers),
            max_rounds: self.max_rounds.min(MOST_SCOUT_ROUNDS),
            ..self.clone()
        }
    }

    fn with_next_seed(&self) -> Self {
        Scenario { seed: self.seed.wrapping_add(1), ..self.clone() }
    }

    fn about(&self, method: &Method) -> About {
        About {
            title: self.title.clone(),
            method: figures::method(self, (*method != Method::Exact).then_some(self.careers)),
            seed: self.seed,
            samples: "careers",
            settings: None,
            record: Some(Record { scenario: self.clone(), method: method.clone() }),
        }
    }
}

impl Model for Population {
    type Built = Wired;

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn build(&self, _: &Method) -> Result<Wired> {
        Wired::new(self)
    }

    fn layout(built: &Wired) -> &Layout {
        &built.compiled.layout
    }

    fn is_same(_: &Wired, _: &Wired) -> bool {
        false
    }

    fn played(self, _: Option<&Player>, _: &Progress) -> Result<Self> {
        Ok(self)
    }

    fn headlines(&self, layouts: &[&Layout]) -> Vec<Measure> {
        let is_set = |name: &usize| self.events.iter().any(|event| event.sets(*name));
        let names =
            (0..self.names.len()).filter(is_set).take(2).map(|name| format!("average.{}", self.names[name].name));
        let people = self.has_turnover().then(|| "people".into());
        let wanted = [INCOME_A_HEAD.into()].into_iter().chain(people).chain(names).chain(["in_circulation".into()]);
        wanted.filter_map(|name| Measure::named(&name, layouts).ok()).take(4).collect()
    }

    fn unread_settings(&self, built: &Wired, _: bool) -> Result<Vec<Note>> {
        Ok(built.unread_settings())
    }

    fn summary(
        &self,
        built: &Wired,
        _: &Method,
        _: Effort,
        _: impl Fn(&Key) -> bool,
        progress: &Progress,
    ) -> Result<Summary> {
        economy::measure(&[built], &[], progress)?.remove(0).map(|side| side.summary)
    }

    fn work(&self, _: &Method) -> u64 {
        0
    }

    fn measure(&self, sides: &[&Wired], _: &Method, wanted: &[Measure], progress: &Progress) -> Result<Vec<Side>> {
        economy::measure(sides, wanted, progress)
    }

    fn scout(&self) -> Self {
        let most_people = (MOST_SCOUT_GROWTH * self.people().max(100)).min(MAX_PEOPLE);
        let mut scout = Population {
            careers: scout_careers(self.careers) / 4,
            fewest_worlds: FEWEST_SCOUT_WORLDS,
            most_people,
            ..self.clone()
        };
        scout.scenarios_mut().for_each(|scenario| scenario.max_rounds = scenario.max_rounds.min(MOST_SCOUT_ROUNDS));
        scout
    }

    fn with_next_seed(&self) -> Self {
        Population { seed: self.seed.wrapping_add(1), ..self.clone() }
    }

    fn about(&self, _: &Method) -> About {
        let (years, careers) = (count(self.years, "year"), count(self.careers, "career"));
        About {
            title: self.title.clone(),
            method: format!(
                "{years}, {careers} or at least {} worlds, seed {}; ± is the 95% margin",
                self.fewest_worlds, self.seed
            ),
            seed: self.seed,
            samples: "worlds",
            settings: Some(self.settings_text()),
            record: None,
        }
    }
}
