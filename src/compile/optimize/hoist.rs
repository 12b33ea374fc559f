//! Loop-invariant code motion: moves what every round of a loop would work out alike to before the loop.

use rustc_hash::FxHashSet;

use crate::program::{Operand, Program, Stmt, Var, walk};

pub fn hoist(program: &mut Program) {
    let writes = program.writes();
    visit(&mut program.body, &writes);
}

fn visit(body: &mut Vec<Stmt>, writes: &[u32]) {
    for mut stmt in std::mem::take(body) {
        stmt.body_mut().into_iter().for_each(|inner| visit(inner, writes));
        // The inputs change from turn to turn.
        if let Stmt::Loop { body: round, .. } = &mut stmt
            && round.first() != Some(&Stmt::Pause)
        {
            let mut changing = FxHashSet::default();
            walk(round, &mut |stmt| changing.extend(stmt.written()));
            take_invariant(round, true, writes, &mut changing, body);
        }
        body.push(stmt);
    }
}

/// Stops at the first exit inside a block: what follows may be too rare to be worth working out for every career.
fn take_invariant(
    round: &mut Vec<Stmt>,
    is_loop: bool,
    writes: &[u32],
    changing: &mut FxHashSet<Var>,
    before: &mut Vec<Stmt>,
) {
    let mut guarded = false;
    for mut stmt in std::mem::take(round) {
        match &mut stmt {
            _ if guarded => {}
            Stmt::Set { to, args, .. }
                if writes[*to as usize] == 1
                    && !args.iter().copied().filter_map(Operand::var).any(|var| changing.contains(&var)) =>
            {
                changing.remove(to);
                before.push(stmt);
                continue;
            }
            Stmt::Block { body, .. } => take_invariant(body, false, writes, changing, before),
            Stmt::Exit { .. } => guarded = !is_loop,
            _ => {}
        }
        round.push(stmt);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{before_and_after, optimized};

    #[test]
    fn a_product_leaves_its_loop() {
        let program = optimized("activity act {\n let x = d6\n while d4 > 1 { gold += x * 7 }\n}");
        insta::assert_snapshot!(before_and_after(program, hoist));
    }
}
