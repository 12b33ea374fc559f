//! Draws each yearly note, and the copies that it needs from before its try, close around what takes days.
//!
//! Totals that change only later, such as the count of each outcome, then need no copy, and a try that takes no time
//! skips it all.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::program::{Op, Operand, Program, Stmt, Var, walk};

/// Moves each note up to where its try's last day is settled.
pub fn lift_notes(body: &mut Vec<Stmt>) {
    body.iter_mut().filter_map(Stmt::body_mut).for_each(lift_notes);
    for index in (0..body.len()).rev() {
        if let Stmt::Note { values, .. } = &body[index]
            && let [Operand::Var(first_day), Operand::Var(days), ..] = values[..]
            && first_day != days
        {
            let start = body[..index].iter().rposition(|stmt| stmt.written() == Some(first_day)).unwrap_or(0);
            let note = body.remove(index);
            place(note, days, body, start..index, false);
        }
    }
}

/// Puts `note` after the last statement within `range` that changes `days`, or inside it. Every career that has spent days
/// must get to it; `has_spent` tells whether some have before `range`.
fn place(note: Stmt, days: Var, body: &mut Vec<Stmt>, range: Range<usize>, has_spent: bool) {
    let spends = |stmt: &Stmt| any_within(stmt, |stmt| stmt.written() == Some(days));
    let Some(last) = range.clone().rfind(|index| spends(&body[*index])) else { return body.insert(range.end, note) };
    let has_spent = has_spent || body[range.start..last].iter().any(spends);
    if let Stmt::Block { body: inner, .. } = &mut body[last] {
        let first = inner.iter().position(spends).filter(|_| !has_spent).unwrap_or(0);
        let end = inner.iter().rposition(spends).map_or(0, |last| last + 1);
        if !inner[first..end].iter().any(can_be_left) {
            return place(note, days, inner, 0..end, has_spent);
        }
    }
    body.insert(last + 1, note);
}

/// Moves each copy that only a note reads down to just before its total changes.
pub fn sink_copies(program: &mut Program) {
    let (reads, mut only_noted) = (program.reads(), FxHashSet::default());
    walk(&program.body, &mut |stmt| {
        if let Stmt::Note { values, .. } = stmt {
            // The first day is also a total.
            let reads_here = |var: Var| 1 + u32::from(values[0] == var.into());
            only_noted.extend(stmt.reads().filter(|var| reads[*var as usize] == reads_here(*var)));
        }
    });
    sink(&mut program.body, &only_noted);
}

fn sink(body: &mut Vec<Stmt>, only_noted: &FxHashSet<Var>) {
    for index in (0..body.len()).rev() {
        let Stmt::Set { to, op: Op::Copy, args: [Operand::Var(total), ..] } = body[index] else { continue };
        let has_its_note = |at: &usize| any_within(&body[*at], |stmt| stmt.reads().any(|var| var == to));
        let Some(noted) = only_noted.get(&to).and_then(|_| (index + 1..body.len()).find(has_its_note)) else {
            continue;
        };
        let changes = |at: &usize| any_within(&body[*at], |stmt| [Some(total), Some(to)].contains(&stmt.written()));
        let changed = (index + 1..noted).find(changes);
        let copy = body.remove(index);
        match (changed, &mut body[noted - 1]) {
            (None, Stmt::Block { body: inner, .. }) => inner.insert(0, copy),
            _ => body.insert(changed.unwrap_or(noted) - 1, copy),
        }
    }
    body.iter_mut().filter_map(Stmt::body_mut).for_each(|inner| sink(inner, only_noted));
}

/// Whether it has an exit to somewhere other than its own end.
fn can_be_left(stmt: &Stmt) -> bool {
    let mut own = FxHashSet::default();
    any_within(stmt, |stmt| match stmt {
        Stmt::Exit { from, .. } => !own.contains(from),
        Stmt::Block { label, .. } | Stmt::Loop { label, .. } => {
            own.insert(*label);
            false
        }
        _ => false,
    })
}

fn any_within(stmt: &Stmt, mut holds: impl FnMut(&Stmt) -> bool) -> bool {
    let mut found = false;
    walk(std::slice::from_ref(stmt), &mut |stmt| found |= holds(stmt));
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::{Purpose, drop_all_but_yearly, lower, shrink};
    use crate::testing::{before_and_after, scenario};

    #[test]
    fn a_note_moves_up_to_the_last_day() {
        let scenario = scenario("activity act {\n days += d4\n gold += d6\n}", "[[plan]]\ndo = \"act\"\ntimes = 3");
        let mut compiled = lower(&scenario, Purpose::Yearly).unwrap();
        drop_all_but_yearly(&mut compiled);
        shrink(&mut compiled.program);
        insta::assert_snapshot!(before_and_after(compiled.program, |program| {
            lift_notes(&mut program.body);
            sink_copies(program);
        }));
    }
}
