//! Best play by sampling. One choice at a time, it learns what the options are worth, races the trees that this suggests,
//! and keeps one that is clearly better. A tree can only test what he knows.

use super::moves::{constants, neighbours, simpler};
use super::race::{Halt, Track, halt_at_a_pump, is_clear};
use super::{Examples, Found, Play, Problem, Pump, Tree};
use crate::engine::Progress;
use crate::error::{ErrorKind, Result};
use crate::scenario::Scenario;
use crate::stats::Estimate;

const MOST_ROUNDS: usize = 12;
/// A choice is left alone after so many rounds without a gain, unless another choice changes.
const PATIENCE: usize = 2;
/// A gain must be this share of the gain so far to be worth more words, and a simpler tree may lose as much.
const WORTH_WORDS: f64 = 0.002;
const MOST_SIMPLIFICATIONS: usize = 12;

pub struct Searched {
    pub play: Play,
    /// For each site, occasions that come up in that play.
    pub examples: Vec<Examples>,
}

struct Search<'s> {
    track: Track<'s>,
    play: Play,
    gained: f64,
    races: usize,
}

fn with(play: &Play, site: usize, tree: Tree) -> Play {
    let mut play = play.clone();
    play[site] = tree;
    play
}

impl<'s> Search<'s> {
    /// Starts from ordinary play or, if that never ends, from the first simple play that does.
    fn start(problem: &'s Problem, progress: &'s Progress) -> Result<Self, Halt> {
        let ordinary: Play = problem.sites().iter().map(Tree::ordinary).collect();
        let simple = problem
            .sites()
            .iter()
            .enumerate()
            .flat_map(|(index, site)| constants(site).into_iter().map(move |tree| (index, tree)));
        let mut first_error = None;
        for play in std::iter::once(ordinary.clone()).chain(simple.map(|(site, tree)| with(&ordinary, site, tree))) {
            match Track::new(problem, &play, progress) {
                Ok(track) => return Ok(Search { track, play, gained: 0.0, races: 0 }),
                Err(error) if error.kind() == ErrorKind::Runaway => first_error.get_or_insert(error),
                Err(error) => return Err(error.into()),
            };
            halt_at_a_pump(problem, &problem.playing(&play)?)?;
        }
        Err(first_error.expect("ordinary play has been tried").into())
    }

    /// Takes the best of `trees` for a site, if it is clearly better; or, `to_simplify`, if it is hardly worse.
    fn try_trees(&mut self, site: usize, trees: Vec<Tree>, to_simplify: bool) -> Result<bool, Halt> {
        self.races += 1;
        let (mut plays, small) =
            (trees.into_iter().map(|tree| with(&self.play, site, tree)).collect::<Vec<_>>(), WORTH_WORDS * self.gained);
        let (luck, slack) = (
            self.track.luck(&format!("race {}", self.races)),
            if to_simplify { small + f64::MIN_POSITIVE } else { 0.0 },
        );
        let finishers = self.track.race(&self.play, &plays, luck, slack)?;
        let worth = |(number, gain): &(usize, Estimate)| {
            gain.mean - small * (plays[*number][site].leaves() as f64 - self.play[site].leaves() as f64)
        };
        let is_welcome = |finisher: &&(usize, Estimate)| {
            if to_simplify { finisher.1.mean >= -small } else { is_clear(finisher.1) && worth(finisher) > small / 2.0 }
        };
        let Some((number, gain)) = finishers
            .iter()
            .filter(is_welcome)
            .max_by(|a, b| worth(a).total_cmp(&worth(b)).then(b.0.cmp(&a.0)))
            .copied()
        else {
            return Ok(false);
        };
        self.play = plays.swap_remove(number);
        // A first success, where there was none to divide by, is no measure of what is to be had.
        self.gained += if gain.mean < 1e100 { gain.mean } else { 0.0 };
        Ok(true)
    }

    fn probe(&self, site: usize, round: usize) -> Result<Examples> {
        let luck = self.track.luck(&format!("probe {round} of {site}"));
        self.track.probe(&self.play, &self.track.problem.sites()[site], round, luck)
    }

    fn improve(&mut self, rounds: usize) -> Result<(), Halt> {
        let (sites, progress) = (self.track.problem.sites(), self.track.progress);
        let (mut idle, work) = (vec![0; sites.len()], self.track.problem.scenario.careers);
        progress.expect(work * (rounds * sites.len()) as u64);
        for (round, site) in (0..rounds).flat_map(|round| (0..sites.len()).map(move |site| (round, site))) {
            if idle[site] < PATIENCE {
                let trees = neighbours(&sites[site], &self.play[site], &self.probe(site, round)?);
                idle[site] += 1;
                if self.try_trees(site, trees, false)? {
                    idle.iter_mut().for_each(|rounds| *rounds = (*rounds).min(PATIENCE - 1));
                    idle[site] = 0;
                }
            }
            progress.advance(work);
        }
        Ok(())
    }

    fn simplify(&mut self) -> Result<(), Halt> {
        for (index, site) in self.track.problem.sites().iter().enumerate() {
            for _ in 0..MOST_SIMPLIFICATIONS {
                if !self.try_trees(index, simpler(site, &self.play[index]), true)? {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn searching(problem: &Problem, rounds: usize, progress: &Progress) -> Result<Searched, Halt> {
    let mut search = Search::start(problem, progress)?;
    search.improve(rounds)?;
    search.simplify()?;
    search.track.most_careers = search.track.most_careers.min(16_384);
    let examples = (0..search.play.len()).map(|site| search.probe(site, rounds)).collect::<Result<_>>()?;
    Ok(Searched { play: search.play, examples })
}

pub fn search(problem: &Problem, progress: &Progress) -> Result<Found<Searched>> {
    match searching(problem, MOST_ROUNDS, progress) {
        Ok(searched) => Ok(Found::Best(searched)),
        Err(Halt::Pump(pump)) => Ok(Found::Pump(pump)),
        Err(Halt::Error(error)) => Err(error),
    }
}

/// A short search, whose only use is a pump that it runs into.
pub fn only_for_a_pump(problem: &Problem, progress: &Progress) -> Option<Pump> {
    let brief = Problem { scenario: Scenario { careers: 1, ..problem.scenario.clone() }, ..problem.clone() };
    if let Err(Halt::Pump(pump)) = searching(&brief, 2, progress) { Some(pump) } else { None }
}
