//! One tight loop for each storage of operation. The operators are those of [`Op::apply`]; the compiler vectorises them.

use bytemuck::Pod;

use super::frame::{Block, Register, Writer};
use super::kernel::{Context, Kernel, map, typed, unary};
use super::lookups::look_up;
use super::registers::Registers;
use super::tape::{Operation, Storage};
use crate::lanes::{BLOCK, Vectors, each_lane};
use crate::program::dice::Dice;
use crate::program::{CAREER, Number, Op, Operand, Program, Range, luck};

/// Evaluates `$body` with `$constant` set to `$op`, which must be among those listed, so that it folds away in the loop.
macro_rules! specialised {
    ($op:expr, [$($name:ident),*], $constant:ident => $body:expr) => {
        match $op {
            $(Op::$name => {
                const $constant: Op = Op::$name;
                $body
            })*
            other => unreachable!("{other:?} has no kernel of this shape"),
        }
    };
}

/// A comparison within a mask.
fn compare<A: Number + Pod, B: Number + Pod>(
    columns: [Register; 4],
    holds: impl Fn(A, B) -> bool + Send + Sync + 'static,
) -> Kernel {
    map(
        columns,
        #[inline(always)]
        move |a, b, mask: i32| if holds(a, b) { mask } else { 0 },
    )
}

pub fn choose(operation: &Operation, program: &Program, vectors: Vectors, registers: &mut Registers) -> Kernel {
    let tape = registers.tape;
    let mut number = |operand| registers.of(operand, tape.storage_of(operand));
    match *operation {
        Operation::Compute { to, op: Op::Lookup(table), args: [key, ..] } => {
            let keys = key.var().map_or(Range::ANY, |key| tape.ranges[key as usize]);
            look_up(number(to.into()), number(key), keys, &program.tables[table as usize], vectors)
        }
        Operation::Compute { to, op, args } => compute(to, op, args, registers),
        Operation::Update { to, op, amount, mask } => {
            let amount = registers.of(amount, tape.storage_of(if amount.var().is_some() { amount } else { to.into() }));
            let columns = [registers.var(to), registers.var(to), amount, registers.of(mask, Storage::Whole)];
            specialised!(op, [Add, Sub, Mul, Min, Max], OP => match tape.storage_of(to.into()) {
                Storage::Whole => map(columns, #[inline(always)] |old: i32, amount, mask: i32| if mask != 0 { OP.apply(old, amount, 0) } else { old }),
                _ => typed!(amount, B => map(columns, #[inline(always)] |old: f64, amount: B, mask: i32| if mask != 0 { OP.apply(old, amount.to_f64(), 0.0) } else { old })),
            })
        }
        Operation::Quotient { to, value, offset, divisor } => {
            quotient(number(to.into()), number(value.into()), tape.ranges[value as usize], offset, divisor)
        }
        Operation::Seed { stream, name } => unary(
            registers.var(stream),
            registers.var(CAREER),
            #[inline(always)]
            move |career| luck::stream(career, name),
        ),
        Operation::Roll { to, stream, ref dice, count, sides, mask } => {
            let (to, stream, mask) = (
                registers.var(to),
                registers.var(stream),
                (mask != Operand::ONE).then(|| registers.of(mask, Storage::Whole)),
            );
            let (count_register, sides) =
                (registers.of(count, tape.storage_of(count)), registers.of(sides, tape.storage_of(sides)));
            match dice {
                Dice::Chance if to.width() == 4 => {
                    let chances = count
                        .var()
                        .map_or_else(|| Range::only(count.constant().unwrap_or(0.0)), |var| tape.ranges[var as usize]);
                    let may_be_fine = luck::is_fine(chances.low) || luck::is_fine(chances.high);
                    typed!(count_register, P => draw::<P>(to, stream, count_register, mask, Chance { may_be_fine }))
                }
                Dice::Pool(modifiers)
                    if modifiers.is_empty() && count == Operand::ONE && to.width() == 4 && sides.width() == 4 =>
                {
                    draw(to, stream, sides, mask, Face)
                }
                _ => lane_by_lane(dice.clone(), [to, stream, count_register, sides], mask),
            }
        }
        Operation::Check { holds, mask } => {
            check(registers.of(holds, Storage::Whole), registers.of(mask, Storage::Whole))
        }
        Operation::Enter(_) | Operation::Leave(_) | Operation::Pause => unreachable!("the machine does this itself"),
    }
}

fn compute(to: u32, op: Op, [a, b, c]: [Operand; 3], registers: &mut Registers) -> Kernel {
    let tape = registers.tape;
    let (storage, to) = (tape.storage_of(to.into()), registers.var(to));
    if op == Op::Select {
        let columns = [to, registers.of(a, Storage::Whole), registers.of(b, storage), registers.of(c, storage)];
        return typed!(to, T => map(columns, #[inline(always)] |condition: i32, yes: T, no: T| if condition != 0 { yes } else { no }));
    }
    let all_whole = [storage, tape.storage_of(a), tape.storage_of(b)] == [Storage::Whole; 3];
    let stays_whole = all_whole
        && (op.is_comparison() || matches!(op, Op::Copy | Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max | Op::Abs));
    let mut operand = |operand: Operand| {
        registers
            .of(operand, if operand.var().is_some() || stays_whole { tape.storage_of(operand) } else { Storage::Real })
    };
    let (a, b) = (operand(a), operand(b));
    let columns = [to, a, b, registers.of(c, Storage::Whole)];
    match op {
        _ if op.is_comparison() => specialised!(op, [Less, AtMost, Equal, NotEqual], OP => match stays_whole {
            true => compare(columns, #[inline(always)] |a: i32, b: i32| OP.apply(a, b, 0) != 0),
            false => typed!(a, A => typed!(b, B => compare(columns, #[inline(always)] |a: A, b: B| OP.apply(a.to_f64(), b.to_f64(), 0.0) != 0.0))),
        }),
        _ if stays_whole => {
            specialised!(op, [Copy, Add, Sub, Mul, Min, Max, Abs], OP => map(columns, #[inline(always)] |a: i32, b: i32, _: i32| OP.apply(a, b, 0)))
        }
        Op::Copy | Op::Floor | Op::Ceil | Op::Round | Op::Abs | Op::Sqrt | Op::IsNumber | Op::IsFinite => {
            specialised!(op, [Copy, Floor, Ceil, Round, Abs, Sqrt, IsNumber, IsFinite], OP => typed!(a, A => typed!(to, R => {
                unary(to, a, #[inline(always)] |a: A| R::from_f64(OP.apply(a.to_f64(), 0.0, 0.0)))
            })))
        }
        _ => {
            specialised!(op, [Add, Sub, Mul, Div, FloorDiv, Mod, Pow, Min, Max], OP => typed!(a, A => typed!(b, B => typed!(to, R => {
                map(columns, #[inline(always)] |a: A, b: B, _: i32| R::from_f64(OP.apply(a.to_f64(), b.to_f64(), 0.0)))
            }))))
        }
    }
}

/// Aims half an operation above the dividend, so that rounding in the reciprocal cannot reach a boundary.
fn quotient(to: Register, value: Register, values: Range, offset: f64, divisor: f64) -> Kernel {
    let (scale, shift) = (divisor.recip(), (offset + 0.5) / divisor);
    let largest = values.high.max(-values.low) + offset;
    if (divisor as u32).is_power_of_two() && largest < f64::from(i32::MAX) {
        let (offset, bits) = (offset as i32, (divisor as u32).ilog2());
        unary(
            to,
            value,
            #[inline(always)]
            move |value: i32| value.wrapping_add(offset) >> (bits & 31),
        )
    } else if largest < 1e6 {
        let (scale, shift) = (scale as f32, shift as f32);
        // As `from_f64`, with 1.5 * 2^23.
        unary(
            to,
            value,
            #[inline(always)]
            move |value: i32| {
                (((value as f32 * scale + shift).floor() + 12_582_912.0).to_bits() as i32).wrapping_sub(0x4b40_0000)
            },
        )
    } else {
        unary(
            to,
            value,
            #[inline(always)]
            move |value: i32| i32::from_f64((f64::from(value) * scale + shift).floor()),
        )
    }
}

/// Advances each lane's stream, and turns its bits and one operand into a result.
fn draw<P: Pod + Send + Sync>(
    to: Register,
    stream: Register,
    operand: Register,
    mask: Option<Register>,
    result: impl Reading<P>,
) -> Kernel {
    match mask {
        Some(mask) => draw_within::<P, true>([to, stream, operand, mask], result),
        None => draw_within::<P, false>([to, stream, operand, to], result),
    }
}

fn draw_within<P: Pod + Send + Sync, const MASKED: bool>(
    [to, stream, operand, mask]: [Register; 4],
    result: impl Reading<P>,
) -> Kernel {
    // Two slots for one column keep the compiler from using masked stores, which are slow on many CPUs.
    let (next, bits_slot) = (std::hint::black_box(stream).slot::<u64>(), to.slot::<u32>());
    let (to, stream, operand, mask) = (to.slot::<i32>(), stream.slot::<u64>(), operand.slot::<P>(), mask.slot::<i32>());
    Box::new(move |Context { frame, .. }| {
        frame.write(
            #[inline(always)]
            |frame| {
                let (to, stream, operand, mask) =
                    (frame.cells_mut(to), frame.cells(stream), frame.cells(operand), frame.cells(mask));
                let (next, bits, drawn) = (frame.cells_mut(next), frame.cells_mut(bits_slot), frame.cells(bits_slot));
                for block in frame.blocks(true) {
                    let (states, mask) = (stream.get(block), mask.get(block));
                    next.set(
                        block,
                        each_lane(
                            #[inline(always)]
                            |lane| if !MASKED || mask[lane] != 0 { luck::draw(states[lane]).0 } else { states[lane] },
                        ),
                    );
                    bits.set(
                        block,
                        each_lane(
                            #[inline(always)]
                            |lane| luck::draw(states[lane]).1,
                        ),
                    );
                }
                // A loop of its own gives the 32-bit half of the work whole vectors, and shortens the chain of dependencies.
                for block in frame.blocks(true) {
                    to.set(
                        block,
                        result.of(
                            drawn.get(block),
                            operand.get(block),
                            #[inline(always)]
                            || stream.get(block),
                        ),
                    );
                }
            },
        );
    })
}

/// Turns a block of draws, and an operand for each, into results. `states` gives the streams after the draws.
trait Reading<P>: Send + Sync + 'static {
    fn of(&self, bits: [u32; BLOCK], operands: [P; BLOCK], states: impl Fn() -> [u64; BLOCK]) -> [i32; BLOCK];
}

struct Face;

impl Reading<u32> for Face {
    #[inline(always)]
    fn of(&self, bits: [u32; BLOCK], sides: [u32; BLOCK], _: impl Fn() -> [u64; BLOCK]) -> [i32; BLOCK] {
        each_lane(
            #[inline(always)]
            |lane| luck::face(bits[lane], sides[lane]) as i32,
        )
    }
}

struct Chance {
    /// Whether the probability can be one that 32 bits do not settle.
    may_be_fine: bool,
}

impl<P: Number> Reading<P> for Chance {
    #[inline(always)]
    fn of(&self, bits: [u32; BLOCK], chances: [P; BLOCK], states: impl Fn() -> [u64; BLOCK]) -> [i32; BLOCK] {
        if self.may_be_fine {
            let ties = each_lane(
                #[inline(always)]
                |lane| i32::from(luck::is_on_the_line(bits[lane], chances[lane].to_f64())),
            );
            if ties != [0; BLOCK] {
                return settle_ties(bits, chances, states());
            }
        }
        each_lane(
            #[inline(always)]
            |lane| luck::is_below(bits[lane], chances[lane].to_f64()).into(),
        )
    }
}

#[cold]
fn settle_ties<P: Number>(bits: [u32; BLOCK], chances: [P; BLOCK], states: [u64; BLOCK]) -> [i32; BLOCK] {
    each_lane(|lane| luck::happens(bits[lane], states[lane], chances[lane].to_f64()).into())
}

fn read<'f>(frame: Writer<'f>, register: Register, block: Block<'f>) -> [f64; BLOCK] {
    typed!(register, T => frame.cells(register.slot::<T>()).get(block).map(Number::to_f64))
}

/// For the odd pools that are not spelled out.
fn lane_by_lane(dice: Dice, [to, stream, count, sides]: [Register; 4], mask: Option<Register>) -> Kernel {
    Box::new(move |Context { frame, .. }| {
        let (frame, stream, mut pool) = (frame.writer(), stream.slot::<u64>(), Vec::new());
        for block in frame.blocks(true) {
            let (mut states, counts, sides) =
                (frame.cells(stream).get(block), read(frame, count, block), read(frame, sides, block));
            let mask = mask.map_or([1.0; BLOCK], |mask| read(frame, mask, block));
            let totals: [f64; BLOCK] = each_lane(|lane| {
                if mask[lane] == 0.0 { 0.0 } else { dice.roll(counts[lane], sides[lane], &mut states[lane], &mut pool) }
            });
            frame.cells_mut(stream).set(block, states);
            typed!(to, R => frame.cells_mut(to.slot()).set(block, totals.map(R::from_f64)));
        }
    })
}

fn check(holds: Register, mask: Register) -> Kernel {
    let (holds, mask) = (holds.slot::<i32>(), mask.slot::<i32>());
    Box::new(move |Context { frame, failed, .. }| {
        *failed |= frame.write(
            #[inline(always)]
            |frame| {
                let (mut failing, varies) = ([0; BLOCK], holds.varies() || mask.varies());
                let (holds, mask) = (frame.cells(holds), frame.cells(mask));
                for block in frame.blocks(varies) {
                    let (holds, mask) = (holds.get(block), mask.get(block));
                    failing = each_lane(|lane| failing[lane] | mask[lane] & !holds[lane]);
                }
                failing != [0; BLOCK]
            },
        );
    })
}
