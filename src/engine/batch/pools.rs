//! Spells dice pools out as single dice, sums and comparisons, which vectorise.
//!
//! The dice are drawn in the order of [`Dice::roll`]. A pool that is too odd or too large is left to that function.

use crate::program::dice::{self, Dice, End, Modifier};
use crate::program::{Label, Op, Operand, Program, Range, Stmt, Var};

/// Larger pools are rolled in a loop.
const MOST_UNROLLED: usize = 8;
/// The most dice that are set aside while the others go by.
const MOST_RANKED: usize = 24;
/// Above any value in a pool that is spelled out.
const BEYOND: f64 = 1e9;

pub fn spell_out(program: &mut Program, ranges: &mut Vec<Range>) {
    let mut body = std::mem::take(&mut program.body);
    visit(&mut body, program, ranges);
    program.body = body;
    ranges.resize(program.vars as usize, Range::whole(0.0, BEYOND));
}

fn visit(body: &mut Vec<Stmt>, program: &mut Program, ranges: &[Range]) {
    for mut stmt in std::mem::take(body) {
        stmt.body_mut().into_iter().for_each(|inner| visit(inner, program, ranges));
        let range = |operand| match operand {
            Operand::Const(value) => Range::only(value),
            Operand::Var(var) => ranges[var as usize],
        };
        if let Stmt::Roll { to, stream, dice: Dice::Pool(modifiers), count, sides } = &stmt
            && (*count != Operand::ONE || !modifiers.is_empty())
            && let (each, later) = dice::split(modifiers)
            && Dice::Pool(each.into()).range(range(*count), range(*sides)).high < BEYOND
            && (sides.constant().is_some() || !each.iter().any(|modifier| matches!(modifier, Modifier::RerollUntil(_))))
            && let Some(ranking) = Ranking::of(later, count.constant())
        {
            let mut pool = Pool { program, out: Vec::new(), stream: *stream, sides: *sides, each };
            let total = pool.total(*count, ranking);
            body.append(&mut pool.out);
            body.push(Stmt::set(*to, Op::Copy, &[total]));
        } else {
            body.push(stmt);
        }
    }
}

/// The dice at one end, which are either all that is kept or all that is dropped.
#[derive(Clone, Copy)]
struct Ranking {
    end: End,
    dice: usize,
    kept: bool,
}

impl Ranking {
    fn of(modifiers: &[Modifier], count: Option<f64>) -> Option<Ranking> {
        let mut ranking = match *modifiers {
            [] => Ranking { end: End::Highest, dice: 0, kept: false },
            [Modifier::Keep(end, dice)] => Ranking { end, dice: dice as usize, kept: true },
            [Modifier::Drop(end, dice)] => Ranking { end, dice: dice as usize, kept: false },
            _ => return None,
        };
        if let Some(others) =
            count.map(|count| (count as usize).saturating_sub(ranking.dice)).filter(|others| *others < ranking.dice)
        {
            ranking = Ranking {
                end: if ranking.end == End::Highest { End::Lowest } else { End::Highest },
                dice: others,
                kept: !ranking.kept,
            };
        }
        (ranking.dice <= MOST_RANKED).then_some(ranking)
    }
}

struct Pool<'p> {
    program: &'p mut Program,
    out: Vec<Stmt>,
    stream: Var,
    sides: Operand,
    each: &'p [Modifier],
}

impl Pool<'_> {
    fn op(&mut self, op: Op, args: &[Operand]) -> Var {
        let to = self.program.new_var();
        self.out.push(Stmt::set(to, op, args));
        to
    }

    fn update(&mut self, var: Var, op: Op, operand: Operand) {
        self.out.push(Stmt::set(var, op, &[var.into(), operand]));
    }

    fn draw(&mut self, to: Var, sides: Operand) {
        self.out.push(Stmt::Roll { to, stream: self.stream, dice: Dice::Pool([].into()), count: Operand::ONE, sides });
    }

    fn exit_if(&mut self, op: Op, args: [Operand; 2], from: Label) {
        let condition = self.op(op, &args).into();
        self.out.push(Stmt::Exit { from, condition, onward: self.program.new_label() });
    }

    fn nested(&mut self, repeats: bool, inner: impl FnOnce(&mut Self, Label)) {
        let (label, outer) = (self.program.new_label(), std::mem::take(&mut self.out));
        inner(self, label);
        let body = std::mem::replace(&mut self.out, outer);
        self.out.push(if repeats { Stmt::Loop { label, body, runaway: None } } else { Stmt::Block { label, body } });
    }

    fn die(&mut self) -> Var {
        let (die, sides) = (self.program.new_var(), self.sides);
        self.draw(die, sides);
        for modifier in self.each {
            match *modifier {
                Modifier::AtLeast(least) => self.update(die, Op::Max, f64::from(least).into()),
                Modifier::AtMost(most) => self.update(die, Op::Min, f64::from(most).into()),
                Modifier::Explode => {
                    let last = self.op(Op::Copy, &[die.into()]);
                    self.nested(true, |pool, done| {
                        pool.exit_if(Op::NotEqual, [last.into(), sides], done);
                        pool.draw(last, sides);
                        pool.update(die, Op::Add, last.into());
                    });
                }
                Modifier::RerollOnce(faces) | Modifier::RerollUntil(faces) => self.nested(false, |pool, stands| {
                    let (low, high) = (f64::from(faces.low), f64::from(faces.high));
                    if low > 0.0 {
                        pool.exit_if(Op::Less, [die.into(), low.into()], stands);
                    }
                    if high < BEYOND {
                        pool.exit_if(Op::Less, [high.into(), die.into()], stands);
                    }
                    let (Modifier::RerollUntil(_), Some(sides)) = (modifier, sides.constant()) else {
                        return pool.draw(die, sides);
                    };
                    let matching = f64::from(faces.matching(sides as u32));
                    pool.draw(die, (sides - matching).into());
                    let is_past = pool.op(Op::AtMost, &[low.into(), die.into()]);
                    let skip = pool.op(Op::Mul, &[is_past.into(), matching.into()]);
                    pool.update(die, Op::Add, skip.into());
                }),
                Modifier::CountSuccesses(faces) => {
                    let from_low = self.op(Op::AtMost, &[f64::from(faces.low).into(), die.into()]);
                    let up_to_high = self.op(Op::AtMost, &[die.into(), f64::from(faces.high).min(BEYOND).into()]);
                    self.out.push(Stmt::set(die, Op::Min, &[from_low.into(), up_to_high.into()]));
                }
                Modifier::Keep(..) | Modifier::Drop(..) => {}
            }
        }
        die
    }

    /// Rolls one more die, adds it to `sum`, and lets it sink to its place among `ranked`. Returns the one pushed out.
    fn next(&mut self, sum: Option<Var>, ranked: &[Var], end: End) -> Var {
        let mut die = self.die();
        sum.into_iter().for_each(|sum| self.update(sum, Op::Add, die.into()));
        let (better, worse) = if end == End::Highest { (Op::Max, Op::Min) } else { (Op::Min, Op::Max) };
        for place in ranked {
            let loser = self.op(worse, &[(*place).into(), die.into()]);
            self.update(*place, better, die.into());
            die = loser;
        }
        die
    }

    fn total(&mut self, count: Operand, Ranking { end, dice, kept }: Ranking) -> Operand {
        let (mut sum, mut ranked) = (None, Vec::new());
        if let Some(count) =
            count.constant().map(|count| count as usize).filter(|count| (1..=MOST_UNROLLED).contains(count))
        {
            for _ in 0..count {
                let loser = self.next(sum, &ranked, end);
                if ranked.len() < dice {
                    ranked.push(loser);
                }
                sum = sum.or_else(|| Some(if dice == 0 { loser } else { self.op(Op::Copy, &[loser.into()]) }));
            }
        } else {
            let vacant = if end == End::Highest { 0.0 } else { BEYOND };
            sum = Some(self.op(Op::Copy, &[Operand::ZERO]));
            ranked = (0..dice).map(|_| self.op(Op::Copy, &[vacant.into()])).collect();
            let rolled = self.op(Op::Copy, &[Operand::ZERO]);
            self.nested(true, |pool, done| {
                pool.exit_if(Op::AtMost, [count, rolled.into()], done);
                pool.update(rolled, Op::Add, Operand::ONE);
                pool.next(sum, &ranked, end);
            });
            for place in ranked.iter_mut().filter(|_| end == End::Lowest) {
                let filled = self.op(Op::Less, &[(*place).into(), BEYOND.into()]);
                *place = self.op(Op::Mul, &[(*place).into(), filled.into()]);
            }
        }
        let set_aside = ranked.into_iter().reduce(|total, die| self.op(Op::Add, &[total.into(), die.into()]));
        match (kept, sum.map_or(Operand::ZERO, Operand::Var), set_aside) {
            (true, _, set_aside) => set_aside.map_or(Operand::ZERO, Operand::Var),
            (false, sum, None) => sum,
            (false, sum, Some(dropped)) => self.op(Op::Sub, &[sum, dropped.into()]).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::ranges;
    use crate::testing::{before_and_after, optimized};

    #[test]
    fn keeping_the_best_two_takes_no_sort() {
        let program = optimized("activity act {\n gold += 3d6kh2\n}");
        insta::assert_snapshot!(before_and_after(program, |program| spell_out(program, &mut ranges(program, 1))));
    }
}
