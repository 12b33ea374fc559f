//! Empties the stations, earliest first, until all probability has reached the end.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::mass::{Distributions, Effect, Mass};
use super::prepare::Prepared;
use super::{Effort, MAX_STATES, Solution, key, pool, too_big, too_much_work};
use crate::engine::Progress;
use crate::engine::flat::{Flat, Instruction, Register, Stop};
use crate::error::Error;
use crate::program::dice::Dice;
use crate::program::{FaultKind, Var, VarSet};

/// States are refused before they take more memory than this.
const MOST_BYTES: usize = 320 << 20;
/// Transitions are remembered, for loops that meet a state again, while they take no more than this.
const MEMO_BYTES: usize = 48 << 20;

/// One pass through a program, down to some depth.
pub struct Pass {
    pub solution: Solution,
    pub work: u64,
    /// The most rounds that any loop was followed for.
    pub longest_loop: u64,
}

/// Why a pass did not get to its end.
pub enum Halt {
    /// A career comes to a number that is too large to hold.
    Overflow(Error),
    /// A career fails, the limits are reached, or the work is cancelled.
    Other(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Halt::Other(error)
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        let (Halt::Overflow(error) | Halt::Other(error)) = halt;
        error
    }
}

type Result<T, E = Halt> = std::result::Result<T, E>;

/// The cases of one roll that the program tells apart, and the probability left out.
type Cases = Rc<(Vec<(f64, f64)>, f64)>;

#[derive(Default)]
struct Station {
    /// The registers that make up a state here, which are listed when the first career arrives.
    live: Vec<Register>,
    unlisted: Option<VarSet>,
    in_loop: bool,
    states: States,
    waiting: Vec<u32>,
    cases: FxHashMap<[u64; 2], Cases>,
}

#[derive(Default)]
struct States {
    numbers: FxHashMap<Box<[u64]>, u32>,
    values: Vec<f64>,
    mass: Vec<Mass>,
    known: Vec<Option<Rc<Transitions>>>,
}

#[derive(Clone, Default)]
struct Transitions {
    edges: Vec<Edge>,
    effects: Vec<Effect>,
    left_out: f64,
}

#[derive(Clone)]
struct Edge {
    station: u32,
    state: u32,
    probability: f64,
    effects: Range<u32>,
}

pub struct Solver<'p> {
    prepared: &'p Prepared,
    flat: &'p Flat<'p>,
    progress: &'p Progress,
    /// A loop or an exploding die is not followed where it is less likely than this.
    depth: f64,
    /// By position in the code; the last is the end.
    stations: Vec<Station>,
    occupied: BTreeSet<usize>,
    /// The register behind each total, and the total that each register accumulates.
    totals: Vec<Register>,
    accumulator: Vec<Option<u32>>,
    distributions: Distributions,
    registers: Vec<f64>,
    keys: Vec<u64>,
    touched: Vec<(u32, bool)>,
    work_left: u64,
    /// How many states are held, and their bytes.
    stored: (usize, usize),
    /// `None` once remembering has taken too much room.
    memo_bytes: Option<usize>,
    left_out: f64,
}

impl<'p> Solver<'p> {
    pub fn new(
        prepared: &'p Prepared,
        flat: &'p Flat<'p>,
        distributions: &[usize],
        effort: Effort,
        depth: f64,
        progress: &'p Progress,
    ) -> Self {
        let (mut before_forks, mut open_loops) = (prepared.liveness.before_forks(), 0);
        let station = |instruction: &Instruction| {
            let live = match instruction {
                Instruction::Stop(Stop::Roll { .. }) => before_forks.next(),
                Instruction::Stop(Stop::Repeat { label, .. }) => Some(prepared.liveness.loop_head(*label)),
                _ => None,
            };
            let station = Station { unlisted: live.cloned(), in_loop: open_loops > 0, ..Station::default() };
            open_loops += i32::from(matches!(instruction, Instruction::Stop(Stop::Enter(_))))
                - i32::from(matches!(instruction, Instruction::Stop(Stop::Repeat { .. })));
            station
        };
        let totals: Vec<Register> = flat
            .outputs
            .iter()
            .copied()
            .filter(|output| *output < prepared.program.vars as usize)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let mut accumulator = vec![None; flat.registers.len()];
        (0..)
            .zip(&totals)
            .filter(|(_, register)| prepared.accumulators.contains(&(**register as Var)))
            .for_each(|(total, register)| accumulator[*register] = Some(total));
        let distributions: BTreeSet<Register> = distributions.iter().map(|output| flat.outputs[*output]).collect();
        let wanted = totals.iter().map(|register| distributions.contains(register));
        Solver {
            prepared,
            flat,
            progress,
            depth,
            stations: flat.code.iter().map(station).collect(),
            occupied: BTreeSet::new(),
            distributions: Distributions::new(wanted, effort),
            totals,
            accumulator,
            registers: flat.registers.clone(),
            keys: Vec::new(),
            touched: Vec::new(),
            work_left: effort.work,
            stored: (0, 0),
            memo_bytes: Some(0),
            left_out: 0.0,
        }
    }

    pub fn solve(mut self) -> Result<Pass> {
        let (allowed, mut longest_loop) = (self.work_left, 0);
        let (end, mut start) = (self.stations.len() - 1, Transitions::default());
        self.follow(0, 1.0, &mut start)?;
        self.send(&Mass::certain(self.totals.len()), &start)?;
        // The loops under way, innermost last, each with its rounds so far.
        let mut loops: Vec<(usize, u64)> = Vec::new();
        while let Some(at) = self.occupied.pop_first().filter(|at| *at != end) {
            if let Instruction::Stop(Stop::Repeat { runaway: Some(fault), .. }) = self.flat.code[at] {
                loops.retain(|(other, _)| *other >= at);
                let rounds = loops.pop_if(|(other, _)| *other == at).map_or(1, |(_, rounds)| rounds + 1);
                loops.push((at, rounds));
                longest_loop = longest_loop.max(rounds);
                if rounds > self.flat.program.max_rounds {
                    return Err(self.flat.program.runaway(fault).into());
                }
            }
            self.empty(at)?;
        }
        let ended = self.stations[end].states.mass.first().ok_or_else(|| Error::new("no career ever ends"))?;
        let odds = |output: &Register| match self.totals.binary_search(output) {
            Ok(total) => self.distributions.odds(ended, total, self.left_out == 0.0),
            Err(_) => super::Odds::certain(self.flat.registers[*output]),
        };
        let solution = Solution { outputs: self.flat.outputs.iter().map(odds).collect(), left_out: self.left_out };
        Ok(Pass { solution, work: allowed - self.work_left, longest_loop })
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work_left = self.work_left.checked_sub(work as u64).ok_or_else(too_much_work)?;
        Ok(self.progress.proceed()?)
    }

    fn state_bytes(&self, at: usize) -> usize {
        64 + 16 * self.stations[at].live.len() + Mass::bytes(self.totals.len())
    }

    fn empty(&mut self, at: usize) -> Result<()> {
        if self.memo_bytes.is_some_and(|bytes| bytes + self.stored.1 > MEMO_BYTES) {
            self.memo_bytes = None;
            self.stations.iter_mut().for_each(|station| station.states.known.fill(None));
        }
        let station = &mut self.stations[at];
        let (remembers, width) = (station.in_loop && self.memo_bytes.is_some(), station.live.len());
        let waiting = std::mem::take(&mut station.waiting);
        let mass: Vec<Mass> =
            waiting.iter().map(|state| std::mem::take(&mut station.states.mass[*state as usize])).collect();
        let values: Vec<f64> = waiting
            .iter()
            .flat_map(|state| &station.states.values[*state as usize * width..][..width])
            .copied()
            .collect();
        let forgotten = if remembers { 0 } else { std::mem::take(&mut station.states).mass.len() };
        let values_of = |index: usize| &values[index * width..][..width];
        let repeats = matches!(self.flat.code[at], Instruction::Stop(Stop::Repeat { .. }));
        let mut fresh = Transitions::default();
        for (index, mass) in mass.into_iter().enumerate() {
            if repeats && mass.probability < self.depth {
                self.left_out += mass.probability;
            } else if let Some(known) =
                remembers.then(|| self.stations[at].states.known[waiting[index] as usize].clone()).flatten()
            {
                self.send(&mass, &known)?;
            } else {
                self.explore(at, values_of(index), waiting.len() - index, &mut fresh)?;
                self.send(&mass, &fresh)?;
                if let Some(bytes) = self.memo_bytes.as_mut().filter(|bytes| remembers && **bytes <= MEMO_BYTES) {
                    *bytes += 96 + size_of_val(&fresh.edges[..]) + size_of_val(&fresh.effects[..]);
                    self.stations[at].states.known[waiting[index] as usize] = Some(Rc::new(fresh.clone()));
                }
            }
            self.distributions.release(mass);
        }
        self.stored = (self.stored.0 - forgotten, self.stored.1 - forgotten * self.state_bytes(at));
        Ok(())
    }

    /// Finds where one state leads. `states_left` are still to be expanded here, this one included.
    fn explore(&mut self, at: usize, values: &[f64], states_left: usize, out: &mut Transitions) -> Result<()> {
        out.edges.clear();
        out.effects.clear();
        let restore = |this: &mut Self| {
            this.stations[at].live.iter().zip(values).for_each(|(register, value)| this.registers[*register] = *value)
        };
        restore(self);
        match self.flat.code[at] {
            Instruction::Stop(Stop::Roll { to, dice, count, sides, .. }) => {
                let cases = self.cases(at, to, dice, self.registers[count], self.registers[sides])?;
                if (states_left * cases.0.len()) as u64 > self.work_left.min(8 * MAX_STATES as u64) {
                    return Err(too_big("a roll would lead to more than 5,000,000 states, which is the limit").into());
                }
                self.spend(2 * cases.0.len())?;
                out.left_out = cases.1;
                cases.0.iter().try_for_each(|(result, probability)| {
                    restore(self);
                    self.registers[to] = *result;
                    self.follow(at + 1, *probability, out)
                })
            }
            Instruction::Stop(Stop::Repeat { head, .. }) => self.follow(head, 1.0, out),
            _ => Ok(()),
        }
    }

    fn cases(&mut self, at: usize, to: Register, dice: &Dice, count: f64, sides: f64) -> Result<Cases> {
        let Dice::Pool(modifiers) = dice else {
            let chance = count.clamp(0.0, 1.0);
            return Ok(Rc::new((
                [(0.0, 1.0 - chance), (1.0, chance)].into_iter().filter(|case| case.1 > 0.0).collect(),
                0.0,
            )));
        };
        if let Some(cases) = self.stations[at].cases.get(&[count, sides].map(f64::to_bits)) {
            return Ok(Rc::clone(cases));
        }
        let pool::Totals { mut results, left_out, work } =
            pool::distribution(modifiers, count as usize, sides as usize, self.depth, self.work_left)?;
        self.spend(work + results.len())?;
        if let Some(comparisons) = self.prepared.comparisons.get(&(to as Var)) {
            let program = self.flat.program;
            let answers = |result: f64| {
                comparisons
                    .iter()
                    .map(move |(op, args)| program.apply(*op, args.map(|arg| arg.constant().unwrap_or(result))))
            };
            results.dedup_by(|next, kept| {
                let alike = answers(next.0).eq(answers(kept.0));
                kept.1 += if alike { next.1 } else { 0.0 };
                alike
            });
        }
        results.shrink_to_fit();
        let cases = Rc::new((results, left_out));
        self.stored.1 += size_of_val(&cases.0[..]);
        self.stations[at].cases.insert([count, sides].map(f64::to_bits), Rc::clone(&cases));
        Ok(cases)
    }

    /// Runs from `next` to the next station, and adds that edge to `out`.
    fn follow(&mut self, mut next: usize, probability: f64, out: &mut Transitions) -> Result<()> {
        let (accumulator, touched) = (&self.accumulator, &mut self.touched);
        let at = loop {
            let note = |_, to: Register, from: &[Register; 3], _: &mut f64| {
                touched.extend(accumulator[to].map(|total| (total, from[0] != to)))
            };
            let advanced =
                self.flat.advance(next, &mut self.registers, note).map_err(|failure| match failure.fault.kind {
                    FaultKind::Overflow => Halt::Overflow(failure.into()),
                    _ => Halt::Other(failure.into()),
                });
            match advanced? {
                (at, Stop::Roll { .. } | Stop::Repeat { .. } | Stop::End) => break at,
                (at, _) => next = at + 1,
            }
        };
        if at == self.stations.len() - 1 {
            touched.extend(
                (0..)
                    .zip(&self.totals)
                    .filter(|(_, register)| accumulator[**register].is_none())
                    .map(|(total, _)| (total, true)),
            );
        }
        // Overwriting sorts first, and so wins.
        touched.sort_unstable_by_key(|(total, overwrites)| (*total, !overwrites));
        touched.dedup_by_key(|(total, _)| *total);
        let first = out.effects.len();
        for (total, overwrites) in touched.drain(..) {
            out.effects.push(Effect {
                total,
                overwrites,
                amount: std::mem::take(&mut self.registers[self.totals[total as usize]]),
            });
        }
        let state = self.state_number(at)?;
        match out.edges.last_mut() {
            Some(last)
                if (last.station, last.state) == (at as u32, state)
                    && out.effects[last.effects.start as usize..first] == out.effects[first..] =>
            {
                last.probability += probability;
                out.effects.truncate(first);
            }
            _ => out.edges.push(Edge {
                station: at as u32,
                state,
                probability,
                effects: first as u32..out.effects.len() as u32,
            }),
        }
        Ok(())
    }

    fn state_number(&mut self, at: usize) -> Result<u32> {
        if let Some(live) = self.stations[at].unlisted.take() {
            self.stations[at].live = self.prepared.state(&live);
            self.stored.1 += size_of_val(&self.stations[at].live[..]);
        }
        let bytes = self.state_bytes(at);
        let Station { live, states, .. } = &mut self.stations[at];
        if live.is_empty() && !states.mass.is_empty() {
            return Ok(0);
        }
        self.keys.clear();
        self.keys.extend(live.iter().map(|register| key(self.registers[*register])));
        if let Some(number) = states.numbers.get(&self.keys[..]) {
            return Ok(*number);
        }
        self.stored = (self.stored.0 + 1, self.stored.1 + bytes);
        if self.stored.0 > MAX_STATES || self.stored.1 > MOST_BYTES {
            return Err(too_big("it has more states than the limit of 5,000,000, or than fit in 320 MB").into());
        }
        states.numbers.insert(self.keys[..].into(), states.mass.len() as u32);
        states.values.extend(live.iter().map(|register| self.registers[*register]));
        states.mass.push(Mass::default());
        states.known.push(None);
        Ok(states.mass.len() as u32 - 1)
    }

    fn send(&mut self, mass: &Mass, transitions: &Transitions) -> Result<()> {
        self.spend(transitions.edges.len() * (1 + self.distributions.totals() / 4))?;
        self.left_out += mass.probability * transitions.left_out;
        for Edge { station: at, state, probability, effects } in &transitions.edges {
            let station = &mut self.stations[*at as usize];
            let there = &mut station.states.mass[*state as usize];
            if there.is_empty() {
                if station.waiting.is_empty() {
                    self.occupied.insert(*at as usize);
                }
                station.waiting.push(*state);
            }
            self.distributions.carry(
                there,
                mass,
                *probability,
                &transitions.effects[effects.start as usize..effects.end as usize],
            );
        }
        Ok(())
    }
}
