//! Most rules do not care what day it is until the end is near. What follows from a situation is then worked out once, and
//! holds on every later day until a comparison with the day could come out otherwise.

use rustc_hash::FxHashSet;

use super::Prepared;
use crate::engine::flat::{Flat, Instruction, Register, Stop};
use crate::program::Op;

/// Well past the slack of a comparison.
const MARGIN: f64 = 1e-5;

/// What one instruction does with the day.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    None,
    /// It gives the day plus something, which is only compared with constants.
    Offsets,
    /// Anything else, so that what follows holds for this day alone.
    Reads,
}

pub struct Clock {
    pub register: Register,
    /// By position in the code.
    pub uses: Vec<Use>,
    /// The constants that it is compared with, in rising order.
    marks: Vec<f64>,
    /// Those that it is divided by and rounded down, as for `every`. Each multiple of them is a mark too.
    periods: Vec<f64>,
}

/// The days, plus whatever was added to them, that came up in following one situation.
#[derive(Clone, Copy)]
pub struct Sighting {
    earliest: f64,
    latest: f64,
}

impl Sighting {
    pub fn of(day: f64) -> Self {
        Sighting { earliest: day, latest: day }
    }

    #[inline]
    pub fn note(&mut self, how: Use, value: f64) {
        match how {
            Use::None => {}
            Use::Offsets => (self.earliest, self.latest) = (self.earliest.min(value), self.latest.max(value)),
            Use::Reads => (self.earliest, self.latest) = (f64::NEG_INFINITY, f64::INFINITY),
        }
    }
}

impl Clock {
    /// `None` if the rules never read the day.
    pub fn of(prepared: &Prepared, flat: &Flat) -> Option<Self> {
        let in_state: FxHashSet<Register> = prepared.states.iter().flatten().map(|var| *var as Register).collect();
        let register = prepared.time.map(|var| var as Register).filter(|register| in_state.contains(register))?;
        let constant =
            |register: Register| (register >= prepared.program.vars as usize).then(|| flat.registers[register]);
        let compared = |op: Op, [a, b, _]: [Register; 3]| constant(a).or(constant(b)).filter(|_| op.is_comparison());
        let mut is_only_compared = vec![true; flat.registers.len()];
        let mut is_rolled_with = false;
        for instruction in &flat.code {
            let others: Vec<Register> = match instruction {
                Instruction::Set { op, args, .. } if compared(*op, *args).is_none() => args.into(),
                Instruction::Stop(Stop::Roll { count, sides, .. }) => {
                    is_rolled_with |= [*count, *sides].contains(&register);
                    vec![*count, *sides]
                }
                _ => Vec::new(),
            };
            others.into_iter().for_each(|read| is_only_compared[read] = false);
        }
        let mut clock =
            Clock { register, uses: vec![Use::None; flat.code.len()], marks: Vec::new(), periods: Vec::new() };
        let mut offsets = FxHashSet::from_iter([register]);
        for (instruction, how) in flat.code.iter().zip(&mut clock.uses) {
            let Instruction::Set { to, op, args } = *instruction else { continue };
            if let Some(mark) = compared(op, args) {
                clock.marks.extend(args.iter().any(|arg| offsets.contains(arg)).then_some(mark));
            } else if let Some(period) = constant(args[1])
                .filter(|period| op == Op::FloorDiv && args[0] == register && to != register && *period > 0.0)
            {
                clock.periods.push(period);
            } else if args.contains(&register) || to == register {
                let is_plus = matches!(op, Op::Add | Op::Copy) && (args[0] == register) != (args[1] == register);
                let stays_a_day = to == register || is_only_compared[to] && !in_state.contains(&to);
                *how = if is_plus && stays_a_day { Use::Offsets } else { Use::Reads };
                offsets.extend((*how == Use::Offsets).then_some(to));
            }
        }
        clock.marks.sort_by(f64::total_cmp);
        (!is_rolled_with).then_some(clock)
    }

    /// The day before which a situation goes on as it did on `day`.
    pub fn holds_until(&self, day: f64, Sighting { earliest, latest }: Sighting) -> f64 {
        if !latest.is_finite() {
            return day;
        }
        let fixed = self.marks.get(self.marks.partition_point(|mark| *mark < earliest - MARGIN)).copied();
        let periodic = self.periods.iter().map(|period| ((earliest - MARGIN) / period).ceil() * period);
        periodic.chain(fixed).fold(f64::INFINITY, f64::min) - (latest - day) - MARGIN
    }
}
