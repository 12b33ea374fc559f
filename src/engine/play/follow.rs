//! Runs the program from one situation to the next ones, for each move.

use super::clock::{Clock, Sighting, Use};
use super::graph::{Action, Graph, Source, View};
use super::interner::Interner;
use super::rolls::{Case, Roll};
use super::{Budget, Prepared, too_big};
use crate::engine::exact::{key, unless_cancelled};
use crate::engine::flat::{Failure, Flat, Instruction, Register, Stop};
use crate::error::{Error, Result};
use crate::program::FaultKind;

/// A roll becomes a situation of its own, where careers can merge, once a move has branched in more ways than this.
const MOST_BRANCHES: usize = 24;
const WORK_FOR_AN_INSTRUCTION: usize = 5;
const WORK_FOR_AN_ARRIVAL: usize = 90;

/// Where a move can lead: a core, some days later.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    pub delay: u32,
    pub core: u32,
}

impl Edge {
    pub const END: Edge = Edge { delay: 0, core: u32::MAX };
    pub const TRAP: Edge = Edge { delay: 0, core: u32::MAX - 1 };
}

/// The moves of the situation at hand.
#[derive(Default)]
pub struct Draft {
    pub site: Option<u32>,
    pub actions: Vec<Action>,
    pub edges: Vec<Edge>,
    pub chances: Vec<f64>,
    pub effects: Vec<(u32, f64)>,
    signature: Vec<f64>,
}

impl Draft {
    /// All but the edges, as one list.
    pub fn signature(&mut self) -> &[f64] {
        self.signature.clear();
        self.signature.extend([self.site.map_or(-1.0, f64::from), self.actions.len() as f64]);
        self.signature.extend(
            self.actions
                .iter()
                .flat_map(|action| [action.option.into(), action.chances.end, action.effects.end].map(f64::from)),
        );
        self.signature.extend_from_slice(&self.chances);
        self.signature.extend(self.effects.iter().flat_map(|(total, amount)| [f64::from(*total), *amount]));
        &self.signature
    }
}

/// A place in the code where careers branch.
#[derive(Default)]
struct Fork {
    /// The registers of its state, but for the day.
    state: Vec<Register>,
    roll: Option<Roll>,
}

/// One way through the rolls of a move.
#[derive(Clone, Copy)]
struct Path {
    chance: f64,
    branches: usize,
}

pub struct Follower<'p> {
    flat: &'p Flat<'p>,
    budget: &'p Budget<'p>,
    /// By position in the code. One more, at the end, stands for the start.
    forks: Vec<Fork>,
    clock: Option<Clock>,
    /// What each instruction does with the day.
    uses: Vec<Use>,
    /// The total that each register is, or [`Graph::CUT`] if it is none.
    total_of: Vec<u32>,
    registers: Vec<f64>,
    /// Each is a position in the code, and then the values of its state.
    pub cores: Interner,
    delays: Interner,
    pub draft: Draft,
    /// What the move at hand adds to each total on average, with the size of the parts; and the totals that it has touched.
    added: Vec<(f64, f64)>,
    touched: Vec<u32>,
    day: f64,
    sighting: Sighting,
    /// Stacks, for the rolls under way.
    saved: Vec<f64>,
    cases: Vec<Case>,
}

impl<'p> Follower<'p> {
    pub fn new(prepared: &Prepared, flat: &'p Flat<'p>, clock: Option<Clock>, budget: &'p Budget<'p>) -> Self {
        let mut total_of = vec![Graph::CUT; flat.registers.len()];
        (1..).zip(&flat.outputs).for_each(|(total, register)| total_of[*register] = total);
        let uses = clock.as_ref().map_or_else(|| vec![Use::None; flat.code.len()], |clock| clock.uses.clone());
        let is_plain = |at: usize, to: Register| total_of[to] == Graph::CUT && uses[at] == Use::None;
        let (mut states, mut reads) = (prepared.states.iter(), prepared.program.reads());
        reads.resize(flat.registers.len(), 0);
        let fork = |(at, instruction): (usize, &Instruction)| {
            let Instruction::Stop(stop @ (Stop::Roll { .. } | Stop::Choose { .. })) = instruction else {
                return Fork::default();
            };
            let mut state: Vec<Register> = states.next().into_iter().flatten().map(|var| *var as Register).collect();
            let roll = match stop {
                Stop::Roll { to, .. } => Some(Roll::new(flat, at, *to, &state, &reads, is_plain)),
                _ => None,
            };
            state.retain(|register| clock.as_ref().is_none_or(|clock| clock.register != *register));
            Fork { state, roll }
        };
        Follower {
            flat,
            budget,
            forks: flat.code.iter().enumerate().map(fork).chain([Fork::default()]).collect(),
            clock,
            uses,
            total_of,
            registers: flat.registers.clone(),
            cores: Interner::new(key),
            delays: Interner::new(key),
            draft: Draft::default(),
            added: vec![(0.0, 0.0); flat.outputs.len() + 1],
            touched: Vec::new(),
            day: 0.0,
            sighting: Sighting::of(0.0),
            saved: Vec::new(),
            cases: Vec::new(),
        }
    }

    pub fn totals(&self) -> Vec<u32> {
        self.flat.outputs.iter().map(|register| self.total_of[*register]).collect()
    }

    pub fn views(&self) -> Vec<Option<View>> {
        let clock = self.clock.as_ref().map(|clock| clock.register);
        let view = |(instruction, Fork { state, .. }): (&Instruction, &Fork)| {
            let Instruction::Stop(Stop::Choose { site, known, .. }) = instruction else { return None };
            let source = |register: &Register| match state.iter().position(|own| own == register) {
                Some(position) => Source::Core(position + 1),
                None if clock == Some(*register) => Source::Day,
                None => Source::Constant(self.flat.registers[*register]),
            };
            Some(View { site: *site, facts: known.iter().map(source).collect() })
        };
        self.flat.code.iter().zip(&self.forks).map(view).collect()
    }

    pub fn start(&mut self) -> u32 {
        self.cores.number(&[self.flat.code.len() as f64])
    }

    pub fn delay(&self, number: u32) -> f64 {
        self.delays.get(number)[0]
    }

    /// Fills in the draft. Returns the day before which it holds.
    pub fn follow(&mut self, core: u32, day: f64) -> Result<f64> {
        let (flat, Draft { actions, edges, chances, effects, .. }) = (self.flat, &mut self.draft);
        actions.clear();
        edges.clear();
        chances.clear();
        effects.clear();
        let (at, whole) = (self.cores.get(core)[0] as usize, Path { chance: 1.0, branches: 1 });
        (self.day, self.sighting, self.draft.site) = (day, Sighting::of(day), None);
        self.load(at, core);
        match flat.code.get(at) {
            Some(Instruction::Stop(Stop::Choose { to, site, open, .. })) => {
                self.draft.site = Some(*site);
                for (option, is_open) in (0..).zip(open) {
                    if self.registers[*is_open] != 0.0 {
                        self.registers[*to] = option.into();
                        self.run(at + 1, whole)?;
                        self.end_move(option);
                        self.load(at, core);
                    }
                }
            }
            Some(_) => self.branch(at, whole, usize::MAX).map(|_| self.end_move(0))?,
            None => self.run(0, whole).map(|()| self.end_move(0))?,
        }
        Ok(self.clock.as_ref().map_or(day, |clock| clock.holds_until(day, self.sighting)))
    }

    fn load(&mut self, at: usize, core: u32) {
        self.forks[at]
            .state
            .iter()
            .zip(&self.cores.get(core)[1..])
            .for_each(|(register, value)| self.registers[*register] = *value);
        self.clock.iter().for_each(|clock| self.registers[clock.register] = self.day);
    }

    fn end_move(&mut self, option: u16) {
        let Draft { actions, chances, effects, .. } = &mut self.draft;
        let (first_edge, first_effect) = actions.last().map_or((0, 0), |last| (last.chances.end, last.effects.end));
        let added = self.touched.drain(..).map(|total| (total, std::mem::take(&mut self.added[total as usize])));
        effects.extend(
            added.map(|(total, (sum, size))| (total, unless_cancelled(sum, size))).filter(|(_, amount)| *amount != 0.0),
        );
        actions.push(Action {
            option,
            first_edge,
            chances: first_edge..chances.len() as u32,
            effects: first_effect..effects.len() as u32,
        });
    }

    /// Follows each case of the roll at `at`, unless that would make more than `most` branches.
    fn branch(&mut self, at: usize, path: Path, most: usize) -> Result<bool> {
        let flat = self.flat;
        let (Instruction::Stop(Stop::Roll { to, dice, count, sides, .. }), Fork { state, roll: Some(roll) }) =
            (&flat.code[at], &mut self.forks[at])
        else {
            return Ok(false);
        };
        let (first_saved, first_case, clock) =
            (self.saved.len(), self.cases.len(), self.clock.as_ref().map(|clock| clock.register));
        self.saved.extend(state.iter().chain(&clock).map(|register| self.registers[*register]));
        let restore = |state: &[Register], saved: &[f64], registers: &mut [f64]| {
            state
                .iter()
                .chain(&clock)
                .zip(&saved[first_saved..])
                .for_each(|(register, value)| registers[*register] = *value)
        };
        let roll_of = (*dice, self.registers[*count], self.registers[*sides]);
        roll.cases(
            flat,
            roll_of,
            &mut self.registers,
            |registers| restore(state, &self.saved, registers),
            &mut self.cases,
            self.budget,
        )?;
        let branches = path.branches * (self.cases.len() - first_case);
        restore(state, &self.saved, &mut self.registers);
        for index in (first_case..self.cases.len()).filter(|_| branches <= most) {
            let (result, chance) = self.cases[index];
            restore(&self.forks[at].state, &self.saved, &mut self.registers);
            self.registers[*to] = result;
            self.run(at + 1, Path { chance: path.chance * chance, branches })?;
        }
        self.saved.truncate(first_saved);
        self.cases.truncate(first_case);
        Ok(branches <= most)
    }

    /// Runs from `next` to the situations that follow.
    fn run(&mut self, mut next: usize, path: Path) -> Result<()> {
        let (flat, mut rounds) = (self.flat, 0);
        loop {
            let mut instructions = 1;
            let advanced = flat.advance(next, &mut self.registers, |at, to, _, value| {
                instructions += 1;
                self.sighting.note(self.uses[at], *value);
                if let total @ 1.. = self.total_of[to] {
                    self.touched.push(total);
                    let ((sum, size), amount) = (&mut self.added[total as usize], path.chance * std::mem::take(value));
                    (*sum, *size) = (*sum + amount, *size + amount.abs());
                }
            });
            self.budget.spend(WORK_FOR_AN_INSTRUCTION * instructions)?;
            let edge = match advanced {
                Err(Failure { fault, .. }) if matches!(fault.kind, FaultKind::Runaway(_)) => Edge::TRAP,
                Err(failure) => return Err(self.failed(failure)),
                Ok((_, Stop::End)) => Edge::END,
                Ok((_, Stop::Repeat { .. })) if rounds == flat.program.max_rounds => Edge::TRAP,
                Ok((_, Stop::Repeat { head, .. })) => {
                    (next, rounds) = (*head, rounds + 1);
                    // A long loop touches the same totals again and again.
                    if self.touched.len() > 4 * self.added.len() {
                        self.touched.sort_unstable();
                        self.touched.dedup();
                    }
                    continue;
                }
                // A roll that a loop has come round to is where its rounds merge.
                Ok((at, Stop::Roll { .. })) if rounds == 0 && self.branch(at, path, MOST_BRANCHES)? => return Ok(()),
                Ok((at, Stop::Roll { .. } | Stop::Choose { .. })) => self.arrive(at)?,
                Ok((at, _)) => {
                    next = at + 1;
                    continue;
                }
            };
            self.add_edge(edge, path.chance);
            return Ok(());
        }
    }

    fn failed(&self, failure: Failure) -> Error {
        match failure.fault.kind {
            FaultKind::Overflow => too_big("his numbers can grow without limit"),
            _ if self.draft.site.is_some() => Error::from(failure).hint("one of the player's options leads here"),
            _ => failure.into(),
        }
    }

    fn arrive(&mut self, at: usize) -> Result<Edge> {
        let first = self.saved.len();
        self.saved.push(at as f64);
        self.saved.extend(self.forks[at].state.iter().map(|register| self.registers[*register]));
        let core = self.cores.number(&self.saved[first..]);
        self.budget.spend(WORK_FOR_AN_ARRIVAL + 4 * (self.saved.len() - first))?;
        self.saved.truncate(first);
        let delay = self.clock.as_ref().map_or(0.0, |clock| self.registers[clock.register] - self.day);
        Ok(Edge { delay: self.delays.number(&[delay.max(0.0)]), core })
    }

    fn add_edge(&mut self, edge: Edge, chance: f64) {
        let Draft { actions, edges, chances, .. } = &mut self.draft;
        let first = actions.last().map_or(0, |last| last.chances.end as usize);
        match (first..edges.len()).rev().take(MOST_BRANCHES).find(|index| edges[*index] == edge) {
            Some(index) => chances[index] += chance,
            None => {
                edges.push(edge);
                chances.push(chance);
            }
        }
    }
}
