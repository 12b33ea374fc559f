//! Loop rotation: moves the test of a `while` from the top of its loop to before it and to the bottom.
//!
//! A round then starts with only the lanes that will work in it, and a loop that no lane enters costs one comparison.

use crate::program::{Operand, Program, Stmt};

/// The most statements of a test that are worth repeating.
const LONGEST_TEST: usize = 4;

pub fn rotate(program: &mut Program) {
    let mut body = std::mem::take(&mut program.body);
    visit(&mut body, program);
    program.body = body;
}

fn visit(body: &mut [Stmt], program: &mut Program) {
    for stmt in body {
        stmt.body_mut().into_iter().for_each(|inner| visit(inner, program));
        let Stmt::Loop { label, body: round, .. } = stmt else { continue };
        let length = round.iter().take_while(|stmt| matches!(stmt, Stmt::Set { .. })).count();
        let Some(&Stmt::Exit { from, condition: condition @ Operand::Var(_), .. }) =
            round.get(length).filter(|_| length <= LONGEST_TEST)
        else {
            continue;
        };
        let skip = program.new_label();
        let mut before = round[..length].to_vec();
        before.push(Stmt::Exit {
            from: if from == *label { skip } else { from },
            condition,
            onward: program.new_label(),
        });
        round.rotate_left(length + 1);
        before.push(std::mem::replace(stmt, Stmt::Block { label: skip, body: Vec::new() }));
        *stmt = Stmt::Block { label: skip, body: before };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{before_and_after, optimized};

    #[test]
    fn the_test_moves_to_the_bottom() {
        let program = optimized("activity act {\n while gold < 10 { gold += d4 }\n}");
        insta::assert_snapshot!(before_and_after(program, rotate));
    }
}
