//! Moves each yearly note up to where its try's last day is settled. The totals that change only after that, such as the
//! count of each outcome, then need no copy from before the try.

use crate::program::{Operand, Stmt, Var, walk};

pub fn lift_notes(body: &mut Vec<Stmt>) {
    body.iter_mut().filter_map(Stmt::body_mut).for_each(lift_notes);
    for index in (0..body.len()).rev() {
        if let Stmt::Note { values, .. } = &body[index]
            && let [Operand::Var(first_day), Operand::Var(days), ..] = values[..]
            && let Some(start) = body[..index].iter().rposition(|stmt| stmt.written() == Some(first_day))
            && first_day != days
        {
            let note = body.remove(index);
            place(note, days, body, start..index, false);
        }
    }
}

/// Puts `note` after the last statement within `range` that changes `days`, or inside it. Every career that has spent days
/// must get to it; `has_spent` tells whether some have before `range`.
fn place(note: Stmt, days: Var, body: &mut Vec<Stmt>, range: std::ops::Range<usize>, has_spent: bool) {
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

/// Whether it has an exit to somewhere other than its own end.
fn can_be_left(stmt: &Stmt) -> bool {
    let mut own = Vec::new();
    any_within(stmt, |stmt| match stmt {
        Stmt::Exit { from, .. } => !own.contains(from),
        Stmt::Block { label, .. } | Stmt::Loop { label, .. } => {
            own.push(*label);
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
