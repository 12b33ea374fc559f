//! The functions that every rulebook has.

use super::Lowerer;
use super::value::{List, Type, Value};
use crate::error::{Result, Span};
use crate::lang::ast::{Argument, Reference};
use crate::program::{Op, Operand};

pub const BUILTINS: [&str; 11] =
    ["min", "max", "sum", "len", "floor", "ceil", "round", "abs", "sqrt", "clamp", "chance"];

impl<'s> Lowerer<'s> {
    pub fn builtin(&mut self, call: &Reference, arguments: &'s [Argument], span: Span) -> Result<Value> {
        let name = call.name.as_str();
        if let Some(named) = arguments.iter().find_map(|argument| argument.name.as_ref()) {
            return Err(self.error(named.span, format!("`{name}` takes its arguments by position")));
        }
        let result = match (name, arguments) {
            ("chance", [probability]) => return self.chance(call, &probability.value, span),
            ("len", [list]) => {
                self.value(&list.value, &[]).and_then(|value| self.as_list(&value, list.value.span))?.len
            }
            ("min", [_, ..]) => self.fold(Op::Min, f64::INFINITY, arguments, span)?,
            ("max", [_, ..]) => self.fold(Op::Max, f64::NEG_INFINITY, arguments, span)?,
            ("sum", [_, ..]) => self.fold(Op::Add, 0.0, arguments, span)?,
            ("clamp", [value, low, high]) => {
                let (value, low, high) =
                    (self.number(&value.value)?, self.number(&low.value)?, self.number(&high.value)?);
                let ordered = self.code.op(Op::AtMost, &[low, high]);
                self.check_at(span, ordered, low, "the low end of this `clamp`, {}, is above its high end");
                let raised = self.code.op(Op::Max, &[value, low]);
                self.code.op(Op::Min, &[raised, high])
            }
            ("floor" | "ceil" | "round" | "abs" | "sqrt", [value]) => {
                let op = match name {
                    "floor" => Op::Floor,
                    "ceil" => Op::Ceil,
                    "round" => Op::Round,
                    "abs" => Op::Abs,
                    _ => Op::Sqrt,
                };
                let value = self.number(&value.value)?;
                self.checked(op, &[value], span)
            }
            ("clamp", _) => return Err(self.error(span, "`clamp` takes a value, a low end and a high end")),
            ("min" | "max" | "sum", _) => {
                return Err(self.error(span, format!("`{name}` takes several numbers, or a list")));
            }
            _ => return Err(self.error(span, format!("`{name}` takes one argument"))),
        };
        Ok(Value::number(result))
    }

    /// Combines several numbers, or the elements of one list.
    fn fold(&mut self, op: Op, neutral: f64, arguments: &'s [Argument], span: Span) -> Result<Operand> {
        let list = match arguments {
            [only] => self.value(&only.value, &[]).and_then(|value| self.as_list(&value, only.value.span))?,
            _ => List::new(
                arguments.iter().map(|argument| self.number(&argument.value)).collect::<Result<_>>()?,
                Type::Number,
            ),
        };
        if !list.element.is_number() {
            return Err(self.error(span, "a list of numbers is needed here"));
        }
        if op != Op::Add {
            let filled = self.code.op(Op::Less, &[Operand::ZERO, list.len]);
            self.check_at(span, filled, Operand::ZERO, "an empty list has no highest or lowest number");
        }
        let mut result = None;
        for (index, item) in list.items.iter().enumerate() {
            let present = self.code.op(Op::Less, &[(index as f64).into(), list.len]);
            let item = self.code.op(Op::Select, &[present, *item, neutral.into()]);
            result = Some(result.map_or(item, |so_far| self.checked(op, &[so_far, item], span)));
        }
        Ok(result.unwrap_or(Operand::ZERO))
    }
}
