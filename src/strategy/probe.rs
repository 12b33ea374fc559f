//! Learns what each option of a choice is worth, by taking it once in each career and playing on as before.

use rayon::prelude::*;

use super::race::{Columns, Track};
use super::{Examples, Play};
use crate::compile::{Probe, Probing, Site};
use crate::error::Result;
use crate::program::luck::Luck;
use crate::scenario::Choice;

/// Of a wide range, only so many options are tried at a time.
const MOST_OPTIONS: usize = 12;
const PILOT_CAREERS: u64 = 512;
/// An occasion that hardly any career comes to.
const FAR_OFF: u32 = 1_000_000;
const MOST_EXAMPLES: u64 = 65_536;

/// The options to try: all of them, or some evenly apart, starting a little further on in each round.
fn some_options(site: &Site, round: usize) -> Vec<usize> {
    let count = site.answers.len();
    let stride = if site.choice == Choice::Menu { 1 } else { count.div_ceil(MOST_OPTIONS) };
    let mut options: Vec<usize> =
        [0].into_iter().chain((round * (stride / 2 + 1) % stride..count).step_by(stride)).chain([count - 1]).collect();
    options.extend((site.choice != Choice::Menu).then_some(count));
    options.dedup();
    options
}

impl Track<'_> {
    /// The examples have one option more than the site, for ordinary play.
    pub fn probe(&self, play: &Play, site: &Site, round: usize, wanders: bool, luck: Luck) -> Result<Examples> {
        let mut examples = Examples::new(site, site.answers.len() + 1);
        let probing = Probing::of(&self.problem.playing(play)?)?;
        let Some(number) = probing.0.sites.iter().position(|own| own.choice == site.choice) else {
            return Ok(examples);
        };
        let outputs = self.problem.goal.objective(&probing.0.layout)?.outputs();
        // He does not retire on a whim.
        let wanders_among = if wanders { site.answers.len() - usize::from(site.choice == Choice::Menu) } else { 0 };
        let run = |option, occasions, careers| {
            let probe = Probe { site: number, occasions, option, wanders_among, takes_notes: option.is_none() };
            self.run(&probing.program(&probe, &outputs), luck, 0..careers)
        };
        let mut met = run(None, if wanders { FAR_OFF } else { 1 }, PILOT_CAREERS)?.swap_remove(outputs.len());
        met.retain(|times| *times > 0.0);
        met.sort_by(f64::total_cmp);
        let (occasions, careers) =
            (met.get(met.len() * 49 / 50).map_or(1, |times| *times as u32), self.most_careers.min(MOST_EXAMPLES));
        let options = some_options(site, round);
        let runs =
            options.par_iter().map(|option| Some(*option)).chain([None]).map(|option| run(option, occasions, careers));
        let mut runs: Vec<Result<Columns>> = runs.collect();
        let Some(usual) = runs.pop().transpose()? else { return Ok(examples) };
        self.progress.proceed()?;
        let (rate, (open, notes)) = (self.rate(&usual), usual[outputs.len() + 1..].split_at(site.answers.len()));
        let places: Vec<Option<usize>> = site
            .facts
            .iter()
            .map(|fact| probing.0.sites[number].facts.iter().position(|own| own.name == fact.name))
            .collect();
        for career in (0..careers as usize).filter(|career| open.iter().any(|is_open| is_open[*career] != 0.0)) {
            let tried = options
                .iter()
                .zip(&runs)
                .filter(|(option, _)| open.get(**option).is_none_or(|is_open| is_open[career] != 0.0));
            let loss = |run: &Columns| self.score(&usual, career, rate) - self.score(run, career, rate);
            let losses = tried.filter_map(|(option, run)| Some((*option as u16, loss(run.as_ref().ok()?))));
            examples.push(
                places.iter().map(|place| place.map_or(0.0, |place| notes[place][career])),
                losses,
                1.0 / careers as f64 * f64::from(occasions),
            );
        }
        Ok(examples)
    }
}
