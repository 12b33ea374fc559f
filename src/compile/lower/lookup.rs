//! `table[key]` and `list[position]`.

use super::Lowerer;
use super::builder::Captured;
use super::value::{Join, Type, Value};
use crate::error::{Result, Span};
use crate::lang::ast::{Body, Expr, ExprKind, Key, Kind, Reference, TableRow};
use crate::lang::{ItemId, Symbol};
use crate::program::{Label, Op, Operand, Steps};

impl<'s> Lowerer<'s> {
    pub fn index(&mut self, indexed: &'s Expr, key: &'s Expr, span: Span) -> Result<Value> {
        if let ExprKind::Name(reference) = &indexed.kind
            && self.local(reference).is_none()
            && let Some(table) = self.find(reference, |kind| kind == Kind::Table)?
        {
            return self.look_up(table, reference, key, span);
        }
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
            self.step_function(Steps::from_rows(rows, values.first().copied().unwrap_or(0.0)), within)
        } else {
            positions.zip(&list.items).fold(Operand::ZERO, |otherwise, (position, item)| {
                let here = self.code.op(Op::Equal, &[within, position.into()]);
                self.code.op(Op::Select, &[here, *item, otherwise])
            })
        };
        Ok(Value::One(element, list.element))
    }

    fn step_function(&mut self, steps: Steps, key: Operand) -> Operand {
        if let Some(key) = key.constant() {
            return steps.at(key).into();
        }
        let op = self.code.program.new_table(steps);
        self.code.op(op, &[key])
    }

    /// Each row with its keys as numbers, in rising order.
    pub fn sorted_rows(&self, rows: &'s [TableRow]) -> Result<Vec<(f64, f64, &'s TableRow)>> {
        let keys = |row: &'s TableRow| match &row.key {
            Key::Numbers { low, high } => Ok((*low, *high, row)),
            Key::Choice(name) => match self.library.choice(name) {
                Some((symbol, _)) => Ok((symbol.into(), symbol.into(), row)),
                None => Err(self
                    .error(row.span, format!("`{name}` is not a declared choice"))
                    .suggest(name, self.library.choice_names())),
            },
        };
        let mut sorted = rows.iter().map(keys).collect::<Result<Vec<_>>>()?;
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(sorted)
    }

    fn look_up(&mut self, table: ItemId, reference: &Reference, key: &'s Expr, span: Span) -> Result<Value> {
        let layer = self.layer(table);
        let Body::Rows(rows) = &layer.version.declaration.body else { return Ok(Value::Nothing) };
        let path = self.call_path(table, reference);
        let mut rows = self.inline(layer, path, span, Vec::new(), |this| this.sorted_rows(rows))?;
        let by_choice = matches!(rows[0].2.key, Key::Choice(_));
        // In rising order.
        let choices: Vec<Symbol> = rows.iter().filter(|_| by_choice).map(|row| row.0 as Symbol).collect();
        let key_value = self.value(key, &choices)?;
        let key = match &key_value {
            Value::One(operand, Type::Unknown) => *operand,
            Value::One(operand, Type::Choice { family, .. })
                if family.iter().any(|choice| choices.binary_search(choice).is_ok()) =>
            {
                *operand
            }
            _ if by_choice => return Err(self.mismatch(&self.choice_list(&choices), &key_value, key.span)),
            _ => self.as_number(&key_value, key.span)?,
        };
        let present = self.step_function(Steps::from_rows(rows.iter().map(|row| (row.0, row.1, 1.0)), 0.0), key);
        let missing = match &key_value {
            Value::One(_, Type::Choice { members, .. }) => self.choice_list(
                &members.iter().copied().filter(|member| choices.binary_search(member).is_err()).collect::<Vec<_>>(),
            ),
            _ => "{}".into(),
        };
        self.check_at(span, present, key, &format!("the table `{}` has no row for {missing}", reference.name));
        let numbered = |rows: &[(f64, f64, &TableRow)]| {
            Steps::from_rows(rows.iter().zip(0..).map(|(row, index)| (row.0, row.1, f64::from(index))), 0.0)
        };
        if let Some(key) = key.constant() {
            rows = vec![rows[numbered(&rows).at(key) as usize]];
        }
        self.inline(layer, path, span, Vec::new(), |this| {
            let mut entries = Vec::new();
            for (.., row) in &rows {
                let (code, value) = this.capture(|this| this.value(&row.value, &[]))?;
                entries.push((code, value, row.value.span));
            }
            let constants = |(code, value, _): &(Captured, Value, Span)| {
                value
                    .parts()
                    .into_iter()
                    .map(Operand::constant)
                    .collect::<Option<Vec<f64>>>()
                    .filter(|_| code.body.is_empty())
            };
            let Some(columns) = entries.iter().map(constants).collect::<Option<Vec<_>>>() else {
                let (index, mut join) = (this.step_function(numbered(&rows), key), Join::default());
                this.block(|this, done| this.branch_to_row(index, 0, &mut entries, done, &mut join))?;
                return Ok(join.value());
            };
            let shape =
                this.common_to_all(&entries.iter().map(|(_, value, span)| (value, *span)).collect::<Vec<_>>())?;
            let parts: Vec<Operand> = (0..columns.iter().map(Vec::len).max().unwrap_or(0))
                .map(|part| {
                    let entry = |row: &Vec<f64>| row.get(part).copied().unwrap_or(0.0);
                    let values = rows.iter().zip(&columns).map(|(row, values)| (row.0, row.1, entry(values)));
                    this.step_function(Steps::from_rows(values, entry(&columns[0])), key)
                })
                .collect();
            Ok(shape.with_parts(&parts))
        })
    }

    /// A binary search for the entry numbered `index`, for tables whose entries roll dice or read state.
    fn branch_to_row(
        &mut self,
        index: Operand,
        first: usize,
        entries: &mut [(Captured, Value, Span)],
        done: Label,
        join: &mut Join,
    ) -> Result<()> {
        if let [(code, value, span)] = entries {
            self.code.splice(std::mem::take(code));
            self.deliver(join, value, *span)?;
            self.code.exit(done);
            return Ok(());
        }
        let half = entries.len() / 2;
        let (lower, upper) = entries.split_at_mut(half);
        let is_lower = self.code.op(Op::Less, &[index, ((first + half) as f64).into()]);
        self.when(is_lower, |this| this.branch_to_row(index, first, lower, done, join))?;
        self.branch_to_row(index, first + half, upper, done, join)
    }
}
