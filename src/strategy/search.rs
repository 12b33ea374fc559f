//! Best play by sampling. One choice at a time, it learns what the options are worth, races the trees that this suggests,
//! and keeps one that is clearly better. A tree can only test what he knows.

use super::moves::{Moves, around_the_mark, constants, simpler};
use super::race::{Halt, Track, halt_at_a_pump, is_clear};
use super::{Examples, Found, Play, Problem, Tree};
use crate::engine::Progress;
use crate::error::{ErrorKind, Result};

use crate::stats::Estimate;

const MOST_ROUNDS: usize = 12;
/// In instructions: no round starts after the first figure, and it looks no further after the second.
const MOST_WORK: u64 = 150_000_000_000;
const WORK_TO_LOOK_FURTHER: u64 = 30_000_000_000;
/// As a share of the gain so far.
const WORTH_A_NEW_PLAY: f64 = 0.01;
/// Progress is counted in careers, of about this many instructions.
const WORK_FOR_A_TICK: u64 = 20_000;
/// A choice is left alone after so many rounds without a gain, unless another choice changes.
const PATIENCE: usize = 3;
/// A gain must be this share of the gain so far to be worth more words, and a simpler tree may lose as much.
const WORTH_WORDS: f64 = 0.0015;
/// How often in a round the changes of so many runners-up are tried on top of the winner.
const MOST_MERGES: usize = 4;
const RUNNERS_UP: usize = 16;
const MOST_SIMPLIFICATIONS: usize = 20;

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
    /// For each site, whether he had nothing to go by there when it was last probed. Its few answers need no second race.
    is_plain: Vec<bool>,
    /// The progress that has been reported.
    reported: u64,
}

fn with(play: &Play, site: usize, tree: Tree) -> Play {
    let mut play = play.clone();
    play[site] = tree;
    play
}

impl<'s> Search<'s> {
    /// Starts from ordinary play or, if that never ends, from the first simple play that does.
    fn start(problem: &'s Problem, progress: &'s Progress) -> Result<Self, Halt> {
        let ordinary = problem.ordinary_play();
        let simple = problem
            .sites()
            .iter()
            .enumerate()
            .flat_map(|(index, site)| constants(site).into_iter().map(move |tree| (index, tree)));
        let mut first_error = None;
        for play in std::iter::once(ordinary.clone()).chain(simple.map(|(site, tree)| with(&ordinary, site, tree))) {
            match Track::new(problem, &play, progress) {
                Ok(track) => {
                    return Ok(Search {
                        track,
                        is_plain: vec![false; play.len()],
                        play,
                        gained: 0.0,
                        races: 0,
                        reported: 0,
                    });
                }
                Err(error) if error.kind() == ErrorKind::Runaway => first_error.get_or_insert(error),
                Err(error) => return Err(error.into()),
            };
            halt_at_a_pump(problem, &problem.playing(&play)?)?;
        }
        Err(first_error.expect("ordinary play has been tried").into())
    }

    /// Races `trees` in the place of a site's. Returns each that did well with its gain, the most welcome first.
    fn race(&mut self, site: usize, trees: Vec<Tree>, slack: f64) -> Result<Vec<(Tree, Estimate)>, Halt> {
        self.races += 1;
        let plays: Vec<Play> = trees.iter().map(|tree| with(&self.play, site, tree.clone())).collect();
        let finishers = self.track.race(&self.play, &plays, self.track.luck(&format!("race {}", self.races)), slack)?;
        Ok(finishers.into_iter().map(|(number, gain)| (trees[number].clone(), gain)).collect())
    }

    /// What a gain must be to be worth one more leaf.
    fn price_of_a_leaf(&self) -> f64 {
        WORTH_WORDS * self.gained
    }

    fn adopt(&mut self, site: usize, (tree, gain): (Tree, Estimate)) -> Tree {
        // A first success, where there was none to divide by, is no measure of what is to be had.
        self.gained += if gain.mean < 1e100 { gain.mean } else { 0.0 };
        std::mem::replace(&mut self.play[site], tree)
    }

    /// Takes the best tree that is clearly better, and then what the runners-up can add to it. False if there is none.
    fn step(&mut self, site: usize, round: usize) -> Result<bool, Halt> {
        let examples = self.probe(site, round)?;
        let moves = Moves::new(&self.track.problem.sites()[site], &examples);
        self.is_plain[site] = !moves.has_more_to_try();
        let lot = self.track.luck("moves").career(self.races as u64);
        let (mut trees, mut has_gained) = (moves.neighbours(&self.play[site], lot), false);
        let problem = self.track.problem;
        if let Some(goal) = problem.scenario.formula_named(&problem.goal.metric).filter(|_| round == 0) {
            trees.extend(around_the_mark(&problem.sites()[site], goal));
        }
        for _ in 0..MOST_MERGES {
            let (mut finishers, price, leaves) =
                (self.race(site, trees, 0.0)?, self.price_of_a_leaf(), self.play[site].leaves() as f64);
            let worth = |(tree, gain): &(Tree, Estimate)| {
                gain.mean - gain.margin() - price * (tree.leaves() as f64 - leaves).max(0.25)
            };
            finishers.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
            let Some(best) = finishers.iter().position(|finisher| is_clear(finisher.1) && worth(finisher) > 0.0) else {
                break;
            };
            let base = self.adopt(site, finishers.remove(best));
            let others: Vec<Tree> = finishers.into_iter().take(RUNNERS_UP).map(|(tree, _)| tree).collect();
            (trees, has_gained) = (moves.merged(&self.play[site], &base, &others), true);
        }
        Ok(has_gained)
    }

    fn probe(&self, site: usize, round: usize) -> Result<Examples> {
        let luck = self.track.luck(&format!("probe {round} of {site}"));
        self.track.probe(&self.play, &self.track.problem.sites()[site], round, false, luck)
    }

    fn improve(&mut self) -> Result<(), Halt> {
        let sites = self.track.problem.sites();
        let mut idle = vec![0; sites.len()];
        for (round, site) in (0..MOST_ROUNDS).flat_map(|round| (0..sites.len()).map(move |site| (round, site))) {
            if idle[site] < PATIENCE && self.track.work() < MOST_WORK {
                idle[site] += 1;
                if self.step(site, round)? {
                    idle.iter_mut().for_each(|rounds| *rounds = (*rounds).min(PATIENCE - 1));
                    idle[site] = 0;
                }
                if self.is_plain[site] {
                    idle[site] = PATIENCE;
                }
            }
            self.report(self.track.work());
        }
        Ok(())
    }

    fn report(&mut self, work: u64) {
        let done = work.min(MOST_WORK) / WORK_FOR_A_TICK;
        self.track.progress.advance(done - std::mem::replace(&mut self.reported, done));
    }

    /// A search comes to rest where a gain would take him to situations in which its play is poor. So, while that is cheap,
    /// it learns a play for situations off its path too, and takes that if it is better.
    fn look_further(&mut self) -> Result<(), Halt> {
        let (sites, settled, mut plays) = (self.track.problem.sites(), self.play.clone(), Vec::new());
        for (round, site) in (0..MOST_ROUNDS).flat_map(|round| (0..sites.len()).map(move |site| (round, site))) {
            if self.track.work() > WORK_TO_LOOK_FURTHER {
                break;
            }
            if self.is_plain[site] {
                continue;
            }
            let luck = self.track.luck(&format!("wander {round} of {site}"));
            let examples = match self.track.probe(&self.play, &sites[site], round, true, luck) {
                Err(error) if error.is_local() => break,
                examples => examples?,
            };
            plays.extend(Moves::new(&sites[site], &examples).fitted().map(|tree| with(&self.play, site, tree)));
            self.play = plays.last().unwrap_or(&settled).clone();
        }
        self.play = settled;
        let finishers = self.track.race(&self.play, &plays, self.track.luck("further"), 0.0)?;
        let Some((number, gain)) =
            finishers.into_iter().find(|(_, gain)| is_clear(*gain) && gain.mean > WORTH_A_NEW_PLAY * self.gained)
        else {
            return Ok(());
        };
        (self.play, self.gained) = (plays.swap_remove(number), self.gained + gain.mean);
        self.simplify()?;
        self.improve()
    }

    fn simplify(&mut self) -> Result<(), Halt> {
        for (index, site) in self.track.problem.sites().iter().enumerate() {
            for _ in 0..MOST_SIMPLIFICATIONS {
                let price = self.price_of_a_leaf();
                let finishers = self.race(index, simpler(site, &self.play[index]), price + f64::MIN_POSITIVE)?;
                let Some(simpler) =
                    finishers.into_iter().find(|(_, gain)| gain.mean >= -price && gain.margin() <= 4.0 * price)
                else {
                    break;
                };
                self.adopt(index, simpler);
            }
        }
        Ok(())
    }
}

fn searching(problem: &Problem, progress: &Progress) -> Result<Searched, Halt> {
    let mut search = Search::start(problem, progress)?;
    progress.expect(MOST_WORK / WORK_FOR_A_TICK);
    search.improve()?;
    search.look_further()?;
    search.simplify()?;
    search.report(MOST_WORK);
    search.track.most_careers = search.track.most_careers.min(16_384);
    let mut examples =
        (0..search.play.len()).map(|site| search.probe(site, MOST_ROUNDS)).collect::<Result<Vec<_>>>()?;
    examples.iter_mut().zip(&search.play).for_each(|(examples, tree)| examples.cover(tree));
    Ok(Searched { play: search.play, examples })
}

pub fn search(problem: &Problem, progress: &Progress) -> Result<Found<Searched>> {
    match searching(problem, progress) {
        Ok(searched) => Ok(Found::Best(searched)),
        Err(Halt::Pump(pump)) => Ok(Found::Pump(pump)),
        Err(Halt::Error(error)) => Err(error),
    }
}
