//! Rolls: their limits, and the names that tie them to their streams.

use super::Lowerer;
use super::value::Value;
use crate::error::{Result, Span};
use crate::lang::ast::{self, Expr, ExprKind, Reference};
use crate::program::dice::{Dice, MAX_DICE, MAX_SIDES, Modifier};
use crate::program::{Op, Operand, luck};

impl<'s> Lowerer<'s> {
    pub fn dice(&mut self, dice: &'s ast::Dice, span: Span) -> Result<Value> {
        self.refuse_in_quote(span, "roll dice")?;
        let count = match &dice.count {
            Some(count) => {
                self.whole_within(count, 0.0, MAX_DICE, "a roll takes a whole number of dice from 0 to 1,000, not {}")?
            }
            None => Operand::ONE,
        };
        let sides = self.whole_within(
            &dice.sides,
            1.0,
            MAX_SIDES,
            "a die has a whole number of sides from 1 to 1,000,000, not {}",
        )?;
        for modifier in &dice.modifiers {
            let (fewest_sides, message) = match modifier {
                Modifier::Explode => (2.0, "a d{} that explodes never stops"),
                Modifier::RerollUntil(faces) if faces.low <= 1 => {
                    (f64::from(faces.high) + 1.0, "every face of a d{} would be rerolled, for ever")
                }
                _ => continue,
            };
            let holds = self.code.op(Op::AtMost, &[fewest_sides.into(), sides]);
            self.check_roll(&dice.sides, span, holds, sides, message)?;
        }
        let name = luck::name(self.frame().own_path, "", dice.ordinal);
        let total = Value::number(self.code.roll(name, Dice::Pool(dice.modifiers.as_slice().into()), count, sides));
        self.note_roll(span, &total);
        Ok(total)
    }

    pub fn chance(&mut self, call: &Reference, probability: &'s Expr, span: Span) -> Result<Value> {
        self.refuse_in_quote(span, "roll dice")?;
        let (typed, probability) = (probability, self.number(probability)?);
        // A formula may pass 100% and so be certain, but a whole number that is typed or set has lost its `%`.
        let slip = match (typed.plain_number(), &typed.kind) {
            (Some((value, percent)), _) => Some(value).filter(|_| !percent),
            (None, ExprKind::Name(_)) => probability.constant().filter(|value| value.fract() == 0.0),
            _ => None,
        };
        if let Some(value) = slip.filter(|value| *value > 1.0) {
            return Err(self
                .error(typed.span, format!("a chance is a share from 0 to 1, but this is {value}"))
                .hint(format!("did you mean `{value}%`?")));
        }
        let name = luck::name(self.frame().own_path, &call.name, call.ordinal);
        let happens = Value::truth(self.code.roll(name, Dice::Chance, probability, Operand::ZERO));
        self.note_roll(span, &happens);
        Ok(happens)
    }

    fn whole_within(&mut self, expr: &'s Expr, low: f64, high: f64, message: &str) -> Result<Operand> {
        let value = self.number(expr)?;
        let rounded = self.code.op(Op::Round, &[value]);
        let not_below = self.code.op(Op::Max, &[rounded, low.into()]);
        let within = self.code.op(Op::Min, &[not_below, high.into()]);
        let holds = self.code.op(Op::Equal, &[value, within]);
        self.check_roll(expr, expr.span, holds, value, message)?;
        Ok(within)
    }

    /// A roll that is wrong as written is refused at once; one that depends on the career is checked in it.
    fn check_roll(&mut self, culprit: &Expr, span: Span, holds: Operand, shown: Operand, message: &str) -> Result<()> {
        if let (Some((value, _)), Operand::ZERO) = (culprit.plain_number(), holds) {
            return Err(self.error(span, message.replace("{}", &crate::text::number(value))));
        }
        self.check_at(span, holds, shown, message);
        Ok(())
    }
}
