//! A program as a list of instructions with jumps, for the engines that follow one path at a time.

use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::program::dice::Dice;
use crate::program::{Fault, FaultId, Label, Op, Operand, Program, Stmt};

/// A variable, or one of the constants that follow them.
pub type Register = usize;

pub enum Instruction<'p> {
    Set { to: Register, op: Op, args: [Register; 3] },
    JumpIf { condition: Register, target: usize },
    Check { holds: Register, fault: FaultId, shown: Register },
    Stop(Stop<'p>),
}

/// What each engine handles in its own way.
pub enum Stop<'p> {
    Seed { stream: Register, name: u64 },
    Roll { to: Register, stream: Register, dice: &'p Dice, count: Register, sides: Register },
    Choose { to: Register, site: u32, open: Vec<Register>, known: Vec<Register> },
    Enter(Label),
    Repeat { label: Label, head: usize, runaway: Option<FaultId> },
    Note { id: u32, values: Vec<Register> },
    Pause,
    End,
}

/// A check that a career has failed.
#[derive(Debug)]
pub(crate) struct Failure<'p> {
    pub fault: &'p Fault,
    shown: f64,
}

impl From<Failure<'_>> for Error {
    fn from(failure: Failure) -> Self {
        failure.fault.error(failure.shown)
    }
}

pub struct Flat<'p> {
    pub program: &'p Program,
    pub code: Vec<Instruction<'p>>,
    /// The registers as a career finds them.
    pub registers: Vec<f64>,
    pub outputs: Vec<Register>,
    constants: FxHashMap<u64, Register>,
}

impl<'p> Flat<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut flat = Flat {
            program,
            code: Vec::new(),
            registers: vec![0.0; program.vars as usize],
            outputs: Vec::new(),
            constants: FxHashMap::default(),
        };
        let mut targets = vec![0; program.labels as usize];
        flat.append(&program.body, &mut targets);
        flat.code.push(Instruction::Stop(Stop::End));
        for instruction in &mut flat.code {
            if let Instruction::JumpIf { target, .. } = instruction {
                *target = targets[*target];
            }
        }
        flat.outputs = program.outputs.iter().map(|output| flat.register(*output)).collect();
        flat
    }

    fn register(&mut self, operand: Operand) -> Register {
        match operand {
            Operand::Var(var) => var as Register,
            Operand::Const(value) => *self.constants.entry(value.to_bits()).or_insert_with(|| {
                self.registers.push(value);
                self.registers.len() - 1
            }),
        }
    }

    fn append(&mut self, body: &'p [Stmt], targets: &mut [usize]) {
        for stmt in body {
            let instruction = match *stmt {
                Stmt::Set { to, op, args } => {
                    Instruction::Set { to: to as Register, op, args: args.map(|arg| self.register(arg)) }
                }
                Stmt::Exit { from, condition, .. } => {
                    Instruction::JumpIf { condition: self.register(condition), target: from as usize }
                }
                Stmt::Check { holds, fault, shown } => {
                    Instruction::Check { holds: self.register(holds), fault, shown: self.register(shown) }
                }
                Stmt::Seed { stream, name } => Instruction::Stop(Stop::Seed { stream: stream as Register, name }),
                Stmt::Roll { to, stream, ref dice, count, sides } => {
                    let (count, sides) = (self.register(count), self.register(sides));
                    Instruction::Stop(Stop::Roll { to: to as Register, stream: stream as Register, dice, count, sides })
                }
                Stmt::Choose { to, site, options, ref values } => {
                    let mut open: Vec<Register> = values.iter().map(|value| self.register(*value)).collect();
                    let known = open.split_off(options as usize);
                    Instruction::Stop(Stop::Choose { to: to as Register, site, open, known })
                }
                Stmt::Note { id, ref values } => Instruction::Stop(Stop::Note {
                    id,
                    values: values.iter().map(|value| self.register(*value)).collect(),
                }),
                Stmt::Pause => Instruction::Stop(Stop::Pause),
                Stmt::Block { label, ref body } => {
                    self.append(body, targets);
                    targets[label as usize] = self.code.len();
                    continue;
                }
                Stmt::Loop { label, ref body, runaway } => {
                    self.code.push(Instruction::Stop(Stop::Enter(label)));
                    let head = self.code.len();
                    self.append(body, targets);
                    targets[label as usize] = self.code.len() + 1;
                    Instruction::Stop(Stop::Repeat { label, head, runaway })
                }
            };
            self.code.push(instruction);
        }
    }

    /// Runs from `at` to the next stop, and returns its position. `on_set` hears of each assignment, by its
    /// position, and may change the value.
    #[inline(always)]
    pub fn advance(
        &self,
        mut at: usize,
        registers: &mut [f64],
        mut on_set: impl FnMut(usize, Register, &[Register; 3], &mut f64),
    ) -> Result<(usize, &Stop<'p>), Failure<'p>> {
        loop {
            match &self.code[at] {
                Instruction::Set { to, op, args } => {
                    registers[*to] =
                        self.program.apply(*op, [registers[args[0]], registers[args[1]], registers[args[2]]]);
                    on_set(at, *to, args, &mut registers[*to]);
                }
                Instruction::JumpIf { condition, target } if registers[*condition] != 0.0 => {
                    at = *target;
                    continue;
                }
                Instruction::Check { holds, fault, shown } if registers[*holds] == 0.0 => {
                    return Err(Failure { fault: &self.program.faults[*fault as usize], shown: registers[*shown] });
                }
                Instruction::Stop(stop) => return Ok((at, stop)),
                Instruction::JumpIf { .. } | Instruction::Check { .. } => {}
            }
            at += 1;
        }
    }

    /// Of the loops around `at`, the one to blame for a runaway: the one that has gone round most since it was entered.
    pub fn culprit(&self, at: usize, rounds: &[u64]) -> Option<FaultId> {
        let around = self.code[at..].iter().filter_map(|instruction| match instruction {
            Instruction::Stop(Stop::Repeat { label, head, runaway }) if *head <= at => {
                Some((rounds[*label as usize], (*runaway)?))
            }
            _ => None,
        });
        around.max_by_key(|(rounds, _)| *rounds).map(|(_, fault)| fault)
    }
}
