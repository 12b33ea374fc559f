//! Square brackets: `table[key]`, `inventory[key]` and `list[position]`.

use super::Lowerer;
use super::value::Value;
use crate::error::{Result, Span};
use crate::lang::ast::{Expr, ExprKind, Kind, Name};
use crate::program::{Op, Operand, Steps};

impl<'s> Lowerer<'s> {
    pub fn index(&mut self, indexed: &'s Expr, keys: &'s [Expr], field: Option<&Name>, span: Span) -> Result<Value> {
        let name = match &indexed.kind {
            ExprKind::Name(reference) if self.local(reference).is_none() => Some(reference),
            _ => None,
        };
        if let Some(reference) = name
            && let Some(table) = self.find(reference, |kind| kind == Kind::Table)?
        {
            return self.look_up(table, reference, keys, field, span);
        }
        let ([key], None) = (keys, field) else {
            self.value(indexed, &[])?;
            return Err(self.error(span, "only a table has several keys, or fields"));
        };
        match name.map(|reference| self.inventory(reference)).transpose()?.flatten() {
            Some(inventory) => self.entry(inventory, key),
            None => self.element(indexed, key, span),
        }
    }

    fn element(&mut self, indexed: &'s Expr, key: &'s Expr, span: Span) -> Result<Value> {
        let list = self.value(indexed, &[]).and_then(|value| self.as_list(&value, indexed.span))?;
        let position = self.number(key)?;
        let rounded = self.code.op(Op::Round, &[position]);
        let from_first = self.code.op(Op::Max, &[rounded, Operand::ONE]);
        let within = self.code.op(Op::Min, &[from_first, list.len]);
        let exists = if list.items.is_empty() { Operand::ZERO } else { self.code.op(Op::Equal, &[position, within]) };
        self.check_at(span, exists, position, "this list has no element {}; the first is number 1");
        let positions = (1..).map(f64::from);
        let element = if let Some(values) = list.items.iter().map(|item| item.constant()).collect::<Option<Vec<f64>>>()
        {
            let rows = positions.zip(&values).map(|(position, value)| (position, position, *value));
            self.code.look_up(Steps::from_rows(rows, values.first().copied().unwrap_or(0.0)), within)
        } else {
            positions.zip(&list.items).fold(Operand::ZERO, |otherwise, (position, item)| {
                let here = self.code.op(Op::Equal, &[within, position.into()]);
                self.code.op(Op::Select, &[here, *item, otherwise])
            })
        };
        Ok(Value::One(element, list.element))
    }
}
