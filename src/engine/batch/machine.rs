//! Runs an executable on one batch, and decides as it goes which regions to skip and which to narrow.

use super::YearBook;
use super::assemble::{Executable, Instruction};
use super::frame::Frame;
use super::gates::Gate;
use super::kernel::{Context, Visit};
use super::tape::RegionKind;
use crate::engine::Progress;
use crate::lanes::{BLOCK, Column, Vectors, each_lane};
use crate::program::luck::Luck;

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

pub struct Machine<'e> {
    executable: &'e Executable,
    pub context: Context,
    pub rounds: u64,
}

impl<'e> Machine<'e> {
    pub fn new(executable: &'e Executable, lanes: usize, vectors: Vectors) -> Self {
        let mut frame = Frame::new(&executable.homes, lanes, executable.arena_per_lane(), vectors);
        let writer = frame.writer();
        for (register, value) in &executable.constants {
            writer.blocks(false).for_each(|block| match register.width() {
                4 => writer.cells_mut(register.slot()).set(block, [*value as i32; BLOCK]),
                _ => writer.cells_mut(register.slot()).set(block, [*value; BLOCK]),
            });
        }
        Machine {
            executable,
            context: Context {
                frame,
                failed: false,
                visits: Vec::new(),
                book: YearBook::new(&executable.whole_totals),
            },
            rounds: 0,
        }
    }

    pub fn run(&mut self, luck: Luck, first: u64, count: usize, progress: &Progress) -> Result<(), Trouble> {
        self.start(luck, first, count);
        let (code, mut position) = (&self.executable.code[..], 0);
        while let Some(instruction) = code.get(position) {
            position += 1;
            match instruction {
                Instruction::Run(kernel) => kernel(&mut self.context),
                Instruction::Enter(gate) => {
                    let mut visit = Visit { depth: self.context.frame.depth(), wasted: 0 };
                    if admit(&mut self.context.frame, gate, &mut visit) {
                        self.context.visits.push(visit)
                    } else {
                        position = gate.end + 1
                    }
                }
                Instruction::Leave(start) => {
                    let (Instruction::Enter(gate), Some(mut visit)) = (&code[*start], self.context.visits.pop()) else {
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
                        self.context.visits.push(visit);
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

    fn start(&mut self, luck: Luck, first: u64, count: usize) {
        self.context.visits.clear();
        (self.rounds, self.context.failed) = (0, false);
        self.context.frame.start(count);
        let career = self.executable.career.slot::<u64>();
        self.context.frame.write(
            #[inline(always)]
            |frame| {
                let careers = frame.cells_mut(career);
                for block in frame.blocks(true) {
                    let from = first + block.first_lane() as u64;
                    careers.set(
                        block,
                        each_lane(
                            #[inline(always)]
                            |lane| luck.career(from + lane as u64),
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
        self.context.frame.column(self.executable.outputs[index], 0)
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
