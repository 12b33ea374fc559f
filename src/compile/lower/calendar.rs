//! Time: spending it, idling, and the day on which a career ends.

use super::Lowerer;
use crate::compile::Purpose;
use crate::error::{Result, Span};
use crate::lang::Library;
use crate::program::{Label, Op, Operand};

/// The outcome of a try that the deadline cuts short.
const UNFINISHED: &str = "unfinished";

impl Lowerer<'_> {
    pub fn spend_time(&mut self, amount: Operand, span: Span) -> Result<()> {
        let forwards = self.code.op(Op::AtMost, &[Operand::ZERO, amount]);
        self.check_at(span, forwards, amount, "days cannot run backwards, but this adds {}");
        if let Some(flag) = self.took_time {
            let is_some = self.code.op(Op::Less, &[Operand::ZERO, amount]);
            let raised = self.code.op(Op::Max, &[flag.into(), is_some]);
            self.code.assign(flag, raised);
        }
        let is_in_a_try = self.attempt.as_ref().is_some_and(|attempt| attempt.ending.is_some());
        let Some(deadline) = self.scenario.deadline.filter(|_| is_in_a_try) else {
            let amount = self.within_deadline(amount);
            return self.add_to_ledger(Library::TIME, amount, span);
        };
        let days = self.ledger(Library::TIME);
        let done_on = self.code.op(Op::Add, &[days.into(), amount]);
        let is_too_late = self.code.op(Op::Less, &[deadline.into(), done_on]);
        self.when(is_too_late, |this| {
            let left = this.within_deadline(amount);
            this.add_to_ledger(Library::TIME, left, span)?;
            this.end_as(UNFINISHED, None, span)
        })?;
        self.add_to_ledger(Library::TIME, amount, span)
    }

    /// As much of `amount` as is left.
    fn within_deadline(&mut self, amount: Operand) -> Operand {
        let Some(deadline) = self.scenario.deadline else { return amount };
        let days = self.ledger(Library::TIME);
        let mut left = self.code.op(Op::Sub, &[deadline.into(), days.into()]);
        left = self.code.op(Op::Max, &[left, Operand::ZERO]);
        self.code.op(Op::Min, &[amount, left])
    }

    /// Runs `work`, and tells whether that took no time.
    pub fn is_instant(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Operand> {
        // Remembering the day is cheapest to sample, but would tell apart states that are alike for the player.
        if self.purpose != Purpose::Play {
            let days = self.ledger(Library::TIME);
            let start = self.code.read(days);
            work(self)?;
            return Ok(self.code.op(Op::AtMost, &[days.into(), start]));
        }
        let flag = self.code.var();
        self.code.assign(flag, Operand::ZERO);
        self.took_time = Some(flag);
        work(self)?;
        self.took_time = None;
        Ok(self.code.not(flag.into()))
    }

    pub fn idle(&mut self) -> Result<()> {
        let day = self.within_deadline(Operand::ONE);
        for ledger in [Library::TIME, Library::IDLE_TIME] {
            let var = self.ledger(ledger);
            self.code.add(var, day);
        }
        self.note_words(|| "Idles.".into());
        Ok(())
    }

    pub fn end_if_time_is_up(&mut self, over: Label) {
        self.end_with_the_economy(over);
        if let Some(length) = self.scenario.last_day() {
            let days = self.ledger(Library::TIME);
            let is_up = self.code.op(Op::AtMost, &[length.into(), days.into()]);
            self.code.exit_if(is_up, over);
        }
    }
}
