//! Lets a career go on from where it stopped, with nothing but blocks and exits.
//!
//! Each exit by which it can stop comes straight after setting the variable `place` to a number, and the numbers rise in the
//! order of the text. When the code is entered again from the top, it skips all that lies before that exit.

use super::builder::Builder;
use crate::program::{Op, Operand, Stmt, Var};

impl Builder {
    /// `last` is the number of the last place before `body`. Returns that of the last one before its end.
    pub fn make_resumable(&mut self, body: &mut Vec<Stmt>, place: Var, mut last: f64) -> f64 {
        let (mut stmts, mut part) = (std::mem::take(body).into_iter(), Vec::new());
        while let Some(mut stmt) = stmts.next() {
            if let Stmt::Set { to, args: [Operand::Const(number), ..], .. } = stmt
                && to == place
            {
                part.extend([stmt].into_iter().chain(stmts.next()));
                debug_assert!(matches!(part.last(), Some(Stmt::Exit { .. })));
                body.push(self.skipped_past(last, place, std::mem::take(&mut part)));
                last = number;
                continue;
            }
            let within = stmt.body_mut().map_or(last, |inner| self.make_resumable(inner, place, last));
            if within > last {
                body.push(self.skipped_past(last, place, std::mem::take(&mut part)));
                last = within;
                if let Stmt::Loop { body: round, .. } = &mut stmt {
                    // The next round skips nothing.
                    round.push(Stmt::set(place, Op::Copy, &[Operand::ZERO]));
                }
            }
            part.push(stmt);
        }
        body.append(&mut part);
        last
    }

    /// `part`, for the careers that did not stop at a later place than `last`.
    fn skipped_past(&mut self, last: f64, place: Var, part: Vec<Stmt>) -> Stmt {
        let (label, is_later) = (self.label(), self.var());
        let skip = [
            Stmt::set(is_later, Op::Less, &[last.into(), place.into()]),
            Stmt::Exit { from: label, condition: is_later.into(), onward: self.label() },
        ];
        Stmt::Block { label, body: skip.into_iter().chain(part).collect() }
    }
}
