//! Jump threading: where a block's result is tested at once, as in `if saves() { ... }`, sends each `return` straight to where it leads.

use rustc_hash::FxHashMap;

use crate::program::{Label, Op, Operand, Program, Stmt, Var, walk};

pub fn thread_jumps(program: &mut Program) {
    let (reads, mut body) = (program.reads(), std::mem::take(&mut program.body));
    visit(&mut body, program, &reads);
    program.body = body;
}

/// An exit that depends on one variable alone.
struct Test {
    var: Var,
    op: Op,
    args: [Operand; 3],
    target: Label,
}

impl Test {
    fn at_start_of(rest: &[Stmt], reads: &[u32]) -> Option<Test> {
        match *rest {
            [Stmt::Exit { from, condition: Operand::Var(var), .. }, ..] => {
                Some(Test { var, op: Op::Copy, args: [var.into(); 3], target: from })
            }
            [Stmt::Set { to, op, args }, Stmt::Exit { from, condition, .. }, ..]
                if op.is_comparison() && condition == to.into() && reads[to as usize] == 1 =>
            {
                let (Some(var), None) = (args[0].var().or(args[1].var()), args[0].var().and(args[1].var())) else {
                    return None;
                };
                Some(Test { var, op, args, target: from })
            }
            _ => None,
        }
    }

    fn is_taken(&self, value: f64) -> bool {
        let [a, b, c] = self.args.map(|arg| arg.constant().unwrap_or(value));
        self.op.apply(a, b, c) != 0.0
    }
}

/// What is known of the variable at some point.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Unreached,
    Value(f64),
    Anything,
}

impl Known {
    fn or(self, other: Known) -> Known {
        match (self, other) {
            (Known::Unreached, only) | (only, Known::Unreached) => only,
            _ if self == other => self,
            _ => Known::Anything,
        }
    }
}

fn visit(body: &mut Vec<Stmt>, program: &mut Program, reads: &[u32]) {
    let mut index = 0;
    while index < body.len() {
        let test = Test::at_start_of(&body[index + 1..], reads);
        body[index].body_mut().into_iter().for_each(|inner| visit(inner, program, reads));
        if let (Stmt::Block { label, body: inner }, Some(test)) = (&mut body[index], test) {
            let mut arrivals = FxHashMap::default();
            let mut at_end = follow(inner, Known::Anything, (*label, &test), &mut arrivals);
            if matches!(at_end, Known::Value(value) if test.is_taken(value)) {
                inner.push(Stmt::Exit { from: test.target, condition: Operand::ONE, onward: program.new_label() });
                at_end = Known::Unreached;
            }
            // If all who still arrive bring the same value, saying so lets the test fold away.
            match at_end.or(arrivals.remove(label).unwrap_or(Known::Unreached)) {
                Known::Value(value) => body.insert(index + 1, Stmt::set(test.var, Op::Copy, &[value.into()])),
                Known::Unreached | Known::Anything => {}
            }
        }
        index += 1;
    }
}

/// Tracks the tested variable through `body`, and redirects the exits from `block` for which the test is settled.
fn follow(
    body: &mut [Stmt],
    mut known: Known,
    (block, test): (Label, &Test),
    arrivals: &mut FxHashMap<Label, Known>,
) -> Known {
    for stmt in body {
        if let Stmt::Loop { body, .. } = stmt {
            walk(body, &mut |inner| known = if inner.written() == Some(test.var) { Known::Anything } else { known });
        }
        known = match stmt {
            Stmt::Set { to, op: Op::Copy, args: [Operand::Const(value), ..] } if *to == test.var => {
                Known::Value(*value)
            }
            _ if stmt.written() == Some(test.var) => Known::Anything,
            Stmt::Exit { from, condition, .. } => {
                match known {
                    Known::Value(value) if *from == block && test.is_taken(value) => *from = test.target,
                    _ => {
                        arrivals.insert(*from, known.or(arrivals.get(from).copied().unwrap_or(Known::Unreached)));
                    }
                }
                if *condition == Operand::ONE { Known::Unreached } else { known }
            }
            Stmt::Block { label, body } => {
                follow(body, known, (block, test), arrivals).or(arrivals.remove(label).unwrap_or(Known::Unreached))
            }
            Stmt::Loop { label, body, .. } => {
                follow(body, known, (block, test), arrivals);
                arrivals.remove(label).unwrap_or(Known::Unreached)
            }
            _ => known,
        };
    }
    known
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{before_and_after, lowered};

    #[test]
    fn a_return_goes_straight_to_its_branch() {
        let program = lowered(
            "fn saves() {\n if d20 == 1 { return false }\n return true\n}\nactivity act {\n if saves() { gold += 5 }\n}",
        );
        insta::assert_snapshot!(before_and_after(program, thread_jumps));
    }
}
