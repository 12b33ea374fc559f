//! Runs an executable on one batch, and decides as it goes which regions to skip and which to narrow.

use super::assemble::{Executable, Instruction};
use super::frame::{Frame, Register};
use super::gates::Gate;
use super::kernel::Context;
use super::tape::RegionKind;
use crate::engine::Progress;
use crate::lanes::{BLOCK, Column, Vectors, each_lane};

/// The cycles that it takes to move a block of lanes of one register, and to list the lanes of one block.
const MOVE_COST: usize = 11;
const LIST_COST: usize = 3;
/// The cycles that moving a register takes before the first lane.
const START_COST: usize = 16;

pub enum Trouble {
    CheckFailed,
    /// The batch took more rounds than the executable was built for.
    ManyRounds,
    Cancelled,
}

/// A region that is under way.
struct Visit {
    /// How many narrowings were in force when it began.
    depth: usize,
    /// The cycles spent on idle lanes since it last narrowed.
    wasted: usize,
}

pub struct Machine<'e> {
    pub executable: &'e Executable,
    pub context: Context,
    pub rounds: u64,
    /// Outermost first.
    visits: Vec<Visit>,
}

impl<'e> Machine<'e> {
    pub fn new(executable: &'e Executable, lanes: usize, vectors: Vectors) -> Self {
        let frame = Frame::new(&executable.homes, lanes, executable.arena_per_lane(), vectors);
        let mut machine =
            Machine { executable, context: Context { frame, failed: false }, rounds: 0, visits: Vec::new() };
        executable.constants.iter().for_each(|(register, value)| machine.share(*register, *value));
        machine
    }

    /// Gives a value to a register that has one for all lanes.
    pub fn share(&mut self, register: Register, value: f64) {
        let writer = self.context.frame.writer();
        writer.blocks(false).for_each(|block| match register.width() {
            4 => writer.cells_mut(register.slot()).set(block, [value as i32; BLOCK]),
            _ => writer.cells_mut(register.slot()).set(block, [value; BLOCK]),
        });
    }

    /// Runs `count` careers to their end, or to their pause. `hash` gives that of the career in each lane.
    pub fn start(&mut self, count: usize, hash: impl Fn(usize) -> u64, progress: &Progress) -> Result<(), Trouble> {
        self.context.frame.start(count);
        self.write_hashes(count, hash);
        self.run(0, 0, progress)
    }

    /// Gives a turn to `count` careers, none of which has taken more than `rounds` so far.
    pub fn resume(&mut self, count: usize, rounds: u64, progress: &Progress) -> Result<(), Trouble> {
        self.context.frame.start(count);
        self.run(self.executable.turn, rounds, progress)
    }

    fn run(&mut self, mut position: usize, rounds: u64, progress: &Progress) -> Result<(), Trouble> {
        self.visits.clear();
        (self.rounds, self.context.failed) = (rounds, false);
        let code = &self.executable.code[..];
        while let Some(instruction) = code.get(position) {
            position += 1;
            match instruction {
                Instruction::Run(kernel) => kernel(&mut self.context),
                Instruction::Pause => break,
                Instruction::Enter(gate) => {
                    let mut visit = Visit { depth: self.context.frame.depth(), wasted: 0 };
                    if admit(&mut self.context.frame, gate, &mut visit) {
                        self.visits.push(visit)
                    } else {
                        position = gate.end + 1
                    }
                }
                Instruction::Leave(start) => {
                    let (Instruction::Enter(gate), Some(mut visit)) = (&code[*start], self.visits.pop()) else {
                        continue;
                    };
                    if self.context.failed {
                        break;
                    }
                    self.rounds += u64::from(gate.kind == RegionKind::CountedLoop);
                    if self.rounds > self.executable.rounds {
                        return Err(Trouble::ManyRounds);
                    }
                    if gate.kind != RegionKind::Branch && admit(&mut self.context.frame, gate, &mut visit) {
                        progress.proceed().map_err(|_| Trouble::Cancelled)?;
                        self.visits.push(visit);
                        position = start + 1;
                        continue;
                    }
                    while self.context.frame.depth() > visit.depth {
                        self.context.frame.widen(&gate.outputs);
                    }
                }
            }
        }
        if self.context.failed { Err(Trouble::CheckFailed) } else { Ok(()) }
    }

    fn write_hashes(&mut self, count: usize, hash: impl Fn(usize) -> u64) {
        let career = self.executable.career.slot::<u64>();
        self.context.frame.write(
            #[inline(always)]
            |frame| {
                let careers = frame.cells_mut(career);
                for block in frame.blocks(true) {
                    careers.set(
                        block,
                        each_lane(
                            #[inline(always)]
                            |lane| hash(block.first_lane() + lane),
                        ),
                    );
                }
            },
        );
        let frame = self.context.frame.writer();
        if let Some(last) = frame.blocks(true).last().filter(|_| !count.is_multiple_of(BLOCK)) {
            let hashes = frame.cells(career).get(last);
            frame.cells_mut(career).set(last, each_lane(|lane| hashes[lane.min(count % BLOCK - 1)]));
        }
    }

    pub fn output(&self, index: usize) -> Column<'_> {
        self.context.frame.column(self.executable.outputs[index])
    }
}

/// False if no lane needs the region. Narrows it once idle lanes have cost as much as that would.
#[inline(always)]
fn admit(frame: &mut Frame, gate: &Gate, visit: &mut Visit) -> bool {
    let active = frame.count(gate.mask.slot());
    if active == 0 {
        return false;
    }
    let (wide, narrow) = (frame.width(), active.div_ceil(BLOCK));
    let moves = gate.inputs.len() + gate.outputs.len();
    visit.wasted += (wide - narrow) * gate.cost as usize;
    if narrow < wide && visit.wasted > wide * LIST_COST + (moves + 2) * START_COST + moves * narrow * MOVE_COST {
        frame.narrow(gate.mask, &gate.inputs, &gate.fresh);
        visit.wasted = 0;
    }
    true
}
