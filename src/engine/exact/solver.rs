//! Empties the stations, earliest first, until all probability has reached the end.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cargo::{Cargo, Effect, Hold};
use super::prepare::Prepared;
use super::{Effort, MAX_STATES, Solution, key, pool, too_big};
use crate::engine::Progress;
use crate::engine::flat::{Flat, Instruction, Register, Stop};
use crate::error::{Error, Result};
use crate::program::Var;
use crate::program::dice::Dice;

/// States are refused before they take more memory than this.
const MOST_BYTES: usize = 320 << 20;
/// Transitions are remembered, for loops that meet a state again, while they take no more than this.
const MEMO_BYTES: usize = 48 << 20;
/// A state is dropped from a loop once it can add less than this share to a mean or a variance.
const NEGLIGIBLE: f64 = 1e-17;

/// Where to give up on a loop whose values grow as fast as its probability shrinks.
#[derive(Clone, Copy)]
pub struct Horizon {
    probability: f64,
    size: f64,
}

impl Horizon {
    pub const NEAR: Horizon = Horizon { probability: 1e-180, size: 1e126 };
    pub const FAR: Horizon = Horizon { probability: 1e-200, size: 1e140 };
}

/// The cases of one roll that the program tells apart, and the probability left out.
type Cases = Rc<(Vec<(f64, f64)>, f64)>;

#[derive(Default)]
struct Station {
    /// The registers that make up a state here.
    live: Vec<Register>,
    in_loop: bool,
    states: States,
    waiting: Vec<u32>,
    cases: FxHashMap<[u64; 2], Cases>,
    /// The size of the values that matter in this loop.
    scale: f64,
}

#[derive(Default)]
struct States {
    numbers: FxHashMap<Box<[u64]>, u32>,
    values: Vec<f64>,
    cargo: Vec<Cargo>,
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
    horizon: Horizon,
    /// By position in the code; the last is the end.
    stations: Vec<Station>,
    occupied: BTreeSet<usize>,
    /// The register behind each total, and the total that rides in each register.
    totals: Vec<Register>,
    rider: Vec<Option<u32>>,
    hold: Hold,
    registers: Vec<f64>,
    keys: Vec<u64>,
    touched: Vec<(u32, bool)>,
    work_left: u64,
    /// How many states are held, and their bytes.
    stored: (usize, usize),
    /// `None` once remembering has taken too much room.
    memo_bytes: Option<usize>,
    left_out: f64,
    cut_short: bool,
}

impl<'p> Solver<'p> {
    pub fn new(
        prepared: &'p Prepared,
        flat: &'p Flat<'p>,
        distributions: &[usize],
        effort: Effort,
        horizon: Horizon,
        progress: &'p Progress,
    ) -> Self {
        let (mut before_rolls, mut depth) = (prepared.liveness.before_rolls(), 0);
        let station = |instruction: &Instruction| {
            let live = match instruction {
                Instruction::Stop(Stop::Roll { .. }) => before_rolls.next(),
                Instruction::Stop(Stop::Repeat { label, .. }) => Some(prepared.liveness.loop_head(*label)),
                _ => None,
            };
            let station = Station {
                live: live.map(|live| prepared.state(live)).unwrap_or_default(),
                in_loop: depth > 0,
                ..Station::default()
            };
            depth += i32::from(matches!(instruction, Instruction::Stop(Stop::Enter(_))))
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
        let mut rider = vec![None; flat.registers.len()];
        (0..)
            .zip(&totals)
            .filter(|(_, register)| prepared.riders.contains(&(**register as Var)))
            .for_each(|(total, register)| rider[*register] = Some(total));
        let wanted =
            totals.iter().map(|register| distributions.iter().any(|output| flat.outputs[*output] == *register));
        Solver {
            prepared,
            flat,
            progress,
            horizon,
            stations: flat.code.iter().map(station).collect(),
            occupied: BTreeSet::new(),
            hold: Hold::new(wanted, effort),
            totals,
            rider,
            registers: flat.registers.clone(),
            keys: Vec::new(),
            touched: Vec::new(),
            work_left: effort.work,
            stored: (0, 0),
            memo_bytes: Some(0),
            left_out: 0.0,
            cut_short: false,
        }
    }

    /// Also tells whether a loop was given up on at the horizon.
    pub fn solve(mut self) -> Result<(Solution, bool)> {
        let (end, mut start) = (self.stations.len() - 1, Transitions::default());
        self.follow(0, 1.0, &mut start)?;
        self.send(&Cargo::certain(self.totals.len()), &start)?;
        // The loops under way, innermost last, each with its rounds so far.
        let mut loops: Vec<(usize, u64)> = Vec::new();
        while let Some(at) = self.occupied.pop_first().filter(|at| *at != end) {
            if let Instruction::Stop(Stop::Repeat { runaway: Some(fault), .. }) = self.flat.code[at] {
                loops.retain(|(other, _)| *other >= at);
                let rounds = loops.pop_if(|(other, _)| *other == at).map_or(1, |(_, rounds)| rounds + 1);
                loops.push((at, rounds));
                if rounds > self.flat.program.max_rounds {
                    return Err(self.flat.program.runaway(fault));
                }
            }
            self.empty(at)?;
        }
        let ended = self.stations[end].states.cargo.first().ok_or_else(|| Error::new("no career ever ends"))?;
        let odds = |output: &Register| match self.totals.binary_search(output) {
            Ok(total) => self.hold.odds(ended, total, self.left_out == 0.0),
            Err(_) => super::Odds::certain(self.flat.registers[*output]),
        };
        Ok((
            Solution { outputs: self.flat.outputs.iter().map(odds).collect(), left_out: self.left_out },
            self.cut_short,
        ))
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work_left =
            self.work_left.checked_sub(work as u64).ok_or_else(|| too_big("its careers branch in too many ways"))?;
        self.progress.proceed()
    }

    fn state_bytes(&self, at: usize) -> usize {
        64 + 16 * self.stations[at].live.len() + Cargo::bytes(self.totals.len())
    }

    fn empty(&mut self, at: usize) -> Result<()> {
        if self.memo_bytes.is_some_and(|bytes| bytes + self.stored.1 > MEMO_BYTES) {
            self.memo_bytes = None;
            self.stations.iter_mut().for_each(|station| station.states.known.fill(None));
        }
        let station = &mut self.stations[at];
        let (remembers, width) = (station.in_loop && self.memo_bytes.is_some(), station.live.len());
        let waiting = std::mem::take(&mut station.waiting);
        let cargo: Vec<Cargo> =
            waiting.iter().map(|state| std::mem::take(&mut station.states.cargo[*state as usize])).collect();
        let values: Vec<f64> = waiting
            .iter()
            .flat_map(|state| &station.states.values[*state as usize * width..][..width])
            .copied()
            .collect();
        let forgotten = if remembers { 0 } else { std::mem::take(&mut station.states).cargo.len() };
        let values_of = |index: usize| &values[index * width..][..width];
        let size = |index: usize, cargo: &Cargo| {
            values_of(index)
                .iter()
                .filter(|value| value.is_finite())
                .fold(cargo.largest_mean().max(1.0), |size, value| size.max(value.abs()))
        };
        let repeats = matches!(self.flat.code[at], Instruction::Stop(Stop::Repeat { .. }));
        if repeats {
            station.scale = station
                .scale
                .max(cargo.iter().enumerate().map(|(index, cargo)| cargo.probability * size(index, cargo)).sum());
        }
        let mut fresh = Transitions::default();
        for (index, cargo) in cargo.into_iter().enumerate() {
            if repeats && cargo.probability < 1e-9 && self.can_drop(at, cargo.probability, size(index, &cargo)) {
                self.left_out += cargo.probability;
            } else if let Some(known) =
                remembers.then(|| self.stations[at].states.known[waiting[index] as usize].clone()).flatten()
            {
                self.send(&cargo, &known)?;
            } else {
                self.explore(at, values_of(index), waiting.len() - index, &mut fresh)?;
                self.send(&cargo, &fresh)?;
                if let Some(bytes) = self.memo_bytes.as_mut().filter(|bytes| remembers && **bytes <= MEMO_BYTES) {
                    *bytes += 96 + size_of_val(&fresh.edges[..]) + size_of_val(&fresh.effects[..]);
                    self.stations[at].states.known[waiting[index] as usize] = Some(Rc::new(fresh.clone()));
                }
            }
            self.hold.release(cargo);
        }
        self.stored = (self.stored.0 - forgotten, self.stored.1 - forgotten * self.state_bytes(at));
        Ok(())
    }

    fn can_drop(&mut self, at: usize, probability: f64, size: f64) -> bool {
        let is_negligible = probability * (size / self.stations[at].scale.max(1.0)).max(1.0).powi(2) < NEGLIGIBLE;
        let is_beyond = !is_negligible && (probability < self.horizon.probability || size > self.horizon.size);
        self.cut_short |= is_beyond;
        is_negligible || is_beyond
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
                    return Err(too_big("a roll would lead to more than 5,000,000 states, which is the limit"));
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
        let (mut results, left_out) = pool::distribution(modifiers, count as usize, sides as usize)?;
        self.spend(results.len() * (1 + count as usize / 16))?;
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
        let cases = Rc::new((results, left_out));
        self.stored.1 += size_of_val(&cases.0[..]);
        self.stations[at].cases.insert([count, sides].map(f64::to_bits), Rc::clone(&cases));
        Ok(cases)
    }

    /// Runs from `next` to the next station, and adds that edge to `out`.
    fn follow(&mut self, mut next: usize, probability: f64, out: &mut Transitions) -> Result<()> {
        let (rider, touched) = (&self.rider, &mut self.touched);
        let at = loop {
            let note =
                |to: Register, from: &[Register; 3]| touched.extend(rider[to].map(|total| (total, from[0] != to)));
            match self.flat.advance(next, &mut self.registers, note)? {
                (at, Stop::Roll { .. } | Stop::Repeat { .. } | Stop::End) => break at,
                (at, _) => next = at + 1,
            }
        };
        if at == self.stations.len() - 1 {
            touched.extend(
                (0..)
                    .zip(&self.totals)
                    .filter(|(_, register)| rider[**register].is_none())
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
        let bytes = self.state_bytes(at);
        let Station { live, states, .. } = &mut self.stations[at];
        if live.is_empty() && !states.cargo.is_empty() {
            return Ok(0);
        }
        self.keys.clear();
        self.keys.extend(live.iter().map(|register| key(self.registers[*register])));
        if let Some(number) = states.numbers.get(&self.keys[..]) {
            return Ok(*number);
        }
        self.stored = (self.stored.0 + 1, self.stored.1 + bytes);
        if self.stored.0 > MAX_STATES || self.stored.1 > MOST_BYTES {
            return Err(too_big("it has more states than the limit of 5,000,000, or than fit in 320 MB"));
        }
        states.numbers.insert(self.keys[..].into(), states.cargo.len() as u32);
        states.values.extend(live.iter().map(|register| self.registers[*register]));
        states.cargo.push(Cargo::default());
        states.known.push(None);
        Ok(states.cargo.len() as u32 - 1)
    }

    fn send(&mut self, cargo: &Cargo, transitions: &Transitions) -> Result<()> {
        self.spend(transitions.edges.len() * (1 + self.hold.totals() / 4))?;
        self.left_out += cargo.probability * transitions.left_out;
        for Edge { station: at, state, probability, effects } in &transitions.edges {
            let station = &mut self.stations[*at as usize];
            let there = &mut station.states.cargo[*state as usize];
            if there.is_empty() {
                self.occupied.extend(station.waiting.is_empty().then_some(*at as usize));
                station.waiting.push(*state);
            }
            self.hold.carry(
                there,
                cargo,
                *probability,
                &transitions.effects[effects.start as usize..effects.end as usize],
            );
        }
        Ok(())
    }
}
