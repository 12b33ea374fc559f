//! Occasions of one choice, each with what he knew and what each option would lose.

use super::{Feature, Test, Tree};
use crate::compile::{Knowledge, Shown, Site};

/// Ratios are tried between this many of a decision's arguments.
const MOST_IN_RATIOS: usize = 4;
/// Whole numbers up to this are counts or dice, of which nobody takes a share.
const LARGEST_COUNT: f64 = 20.0;
/// Two amounts that differ by more than this are of different kinds, and their ratio means nothing to a player.
const ALIKE: std::ops::Range<f64> = 0.04..25.0;

#[derive(Clone)]
pub struct Examples {
    width: usize,
    options: usize,
    facts: Vec<f64>,
    /// Not a number where the option was not open.
    losses: Vec<f32>,
    /// How often each comes up.
    pub weights: Vec<f64>,
}

impl Examples {
    pub fn new(site: &Site, options: usize) -> Self {
        Examples { width: site.facts.len(), options, facts: Vec::new(), losses: Vec::new(), weights: Vec::new() }
    }

    /// `losses` has the options that are open.
    pub fn push(
        &mut self,
        facts: impl IntoIterator<Item = f64>,
        losses: impl IntoIterator<Item = (u16, f64)>,
        weight: f64,
    ) {
        let first = self.losses.len();
        self.losses.resize(first + self.options, f32::NAN);
        losses.into_iter().for_each(|(option, loss)| self.losses[first + usize::from(option)] = loss.min(1e30) as f32);
        self.facts.extend(facts);
        self.weights.push(weight);
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn all(&self) -> Vec<u32> {
        (0..self.len() as u32).collect()
    }

    /// Those that have come up.
    pub fn seen(&self) -> impl Iterator<Item = u32> {
        (0..self.len() as u32).filter(|example| self.weights[*example as usize] > 0.0)
    }

    #[inline]
    pub fn facts(&self, example: u32) -> &[f64] {
        &self.facts[example as usize * self.width..][..self.width]
    }

    /// Each option that was open, and its loss.
    #[inline]
    pub fn losses(&self, example: u32) -> impl Iterator<Item = (u16, f64)> {
        let losses = &self.losses[example as usize * self.options..][..self.options];
        (0..).zip(losses).filter(|(_, loss)| !loss.is_nan()).map(|(option, loss)| (option, f64::from(*loss)))
    }

    /// The first of `wishes` that was open, and its loss.
    pub fn taken(&self, example: u32, wishes: &[u16]) -> Option<(u16, f64)> {
        wishes.iter().find_map(|wish| self.losses(example).find(|(option, _)| option == wish))
    }

    /// Those for which each test comes out as it says.
    pub fn at(&self, path: &[(Test, bool)]) -> Vec<u32> {
        let mut members = self.all();
        members.retain(|example| path.iter().all(|(test, holds)| test.holds(self.facts(*example)) == *holds));
        members
    }

    /// Adds an occasion, with no weight, for each leaf that has none. A sample can miss a rule that is rare and yet matters.
    pub fn cover(&mut self, tree: &Tree) {
        for (path, _) in tree.branches().into_iter().filter(|(_, branch)| matches!(branch, Tree::Leaf(_))) {
            if self.len() == 0 || !self.at(&path).is_empty() {
                continue;
            }
            let mut facts = self.facts(0).to_vec();
            for (test, holds) in &path {
                if test.holds(&facts) != *holds {
                    let value = test.threshold - if *holds { 1e-4 } else { 0.0 };
                    match test.feature {
                        Feature::Fact(fact) => facts[fact] = value,
                        Feature::OtherThan(fact, choice) => facts[fact] = if *holds { choice } else { -1.0 },
                        Feature::Ratio(top, bottom) => facts[top] = value * facts[bottom],
                    }
                }
            }
            self.push(facts, (0..self.options as u16).map(|option| (option, 0.0)), 0.0);
        }
    }

    /// What there is to go by. Of features that do equally well, the first is the simplest to follow.
    pub fn features(&self, site: &Site, with_ratios: bool) -> Vec<Feature> {
        let values = |fact: usize| (0..self.len() as u32).map(move |example| self.facts(example)[fact]);
        let varies =
            |fact: &usize| values(*fact).all(f64::is_finite) && values(*fact).any(|value| value != self.facts[*fact]);
        let varying: Vec<usize> = (0..self.width).filter(varies).collect();
        let mut features = Vec::new();
        for fact in varying.iter().copied() {
            if site.facts[fact].shown != Shown::Choice {
                features.push(Feature::Fact(fact));
                continue;
            }
            let choices: std::collections::BTreeSet<u32> = values(fact).map(|value| value as u32).collect();
            features.extend(choices.into_iter().map(|choice| Feature::OtherThan(fact, choice.into())));
        }
        let is_amount = |fact: &usize| {
            (site.facts[*fact].knowledge, site.facts[*fact].shown) == (Knowledge::Given, Shown::Number)
                && !values(*fact).all(|value| value.fract() == 0.0 && value.abs() <= LARGEST_COUNT)
        };
        let amounts: Vec<usize> =
            varying.into_iter().filter(is_amount).take(if with_ratios { MOST_IN_RATIOS } else { 0 }).collect();
        for (position, bottom) in
            amounts.iter().enumerate().filter(|(_, bottom)| values(**bottom).all(|value| value > 0.0))
        {
            let are_alike = |top: &&usize| {
                ALIKE.contains(&(values(**top).map(f64::abs).sum::<f64>() / values(*bottom).sum::<f64>()))
            };
            features.extend(amounts[..position].iter().filter(are_alike).map(|top| Feature::Ratio(*top, *bottom)));
        }
        features
    }
}
