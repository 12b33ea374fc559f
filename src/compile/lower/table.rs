//! Looks a value up in a table. Several keys become one number first, so that every table is one step function.

use super::Lowerer;
use super::builder::Captured;
use super::call::Layer;
use super::value::{Join, Type, Value};
use crate::error::{Result, Span};
use crate::lang::ast::{Body, Expr, Key, Name, Reference, TableRow};
use crate::lang::{ItemId, Symbol};
use crate::program::{Label, Op, Operand, Steps};
use crate::text::{count, quoted_list};

/// The most combinations of keys that a table's rows may cover.
const MOST_CELLS: usize = 200_000;

/// The lowest and the highest key of a row.
type Ends = (f64, f64);

/// The rows by their keys, in rising order.
type Cells = Vec<(f64, f64, usize)>;

impl<'s> Lowerer<'s> {
    /// The ends of each row's key in one place.
    fn column(&self, rows: &[&TableRow], place: usize) -> Result<Vec<Ends>> {
        let ends = |row: &&TableRow| match &row.keys[place] {
            (Key::Numbers { low, high }, _) => Ok((*low, *high)),
            (Key::Word(name), span) => match self.library.choice(name) {
                Some((symbol, _)) => Ok((symbol.into(), symbol.into())),
                None => Err(self
                    .error(*span, format!("`{name}` is not a declared choice"))
                    .suggest(name, self.library.choice_names())),
            },
        };
        rows.iter().map(ends).collect()
    }

    /// Checks a table that nothing may look up. A last key that is a word could be a field, with values of its own kind.
    pub fn check_table(&mut self, rows: &'s [TableRow]) -> Result<()> {
        let places = rows[0].keys.len() - usize::from(rows[0].field().is_some());
        (0..places).try_for_each(|place| self.column(&Vec::from_iter(rows), place).map(drop))?;
        let mut firsts = rustc_hash::FxHashMap::default();
        rows.iter().try_for_each(|row| {
            let value = self.value(&row.value, &[])?;
            self.common(firsts.entry(row.field()).or_insert_with(|| value.clone()), &value, row.value.span).map(drop)
        })
    }

    /// The rows that a look-up with so many keys and this field can find.
    fn rows_for(
        &self,
        all: &'s [TableRow],
        table: &Reference,
        keys: usize,
        field: Option<&Name>,
        span: Span,
    ) -> Result<Vec<&'s TableRow>> {
        let (name, places) = (&table.name, all[0].keys.len());
        let mut fields: Vec<&str> = all.iter().filter_map(TableRow::field).collect();
        fields.sort_unstable();
        fields.dedup();
        if let Some(field) = field.filter(|field| !fields.contains(&field.text.as_str())) {
            let error = self.error(field.span, format!("the table `{name}` has no field `{}`", field.text));
            return Err(error.suggest(&field.text, fields));
        }
        let has_fields = field.is_some() || fields.iter().any(|field| self.library.choice(field).is_none());
        let wanted = places - usize::from(has_fields);
        if keys != wanted {
            let error = self
                .error(span, format!("the table `{name}` takes {}, but is given {keys}", count(wanted as u64, "key")));
            return Err(error.hint("the keys go in one pair of brackets, with commas between them"));
        }
        if has_fields && field.is_none() {
            let error = self.error(span, format!("a row of `{name}` has fields, and one must be named"));
            return Err(
                error.hint(format!("add {}", quoted_list(fields.iter().map(|field| format!(".{field}")), "or")))
            );
        }
        Ok(all.iter().filter(|row| field.is_none_or(|field| row.field() == Some(&field.text))).collect())
    }

    /// Works out one key, and checks that some row has it in this place.
    fn key(&mut self, expr: &'s Expr, ends: &[Ends], by_choice: bool, table: &str, span: Span) -> Result<Operand> {
        let covered = merged(ends);
        let choices: Vec<Symbol> = covered.iter().filter(|_| by_choice).map(|(symbol, _)| *symbol as Symbol).collect();
        let is_listed = |choice: &Symbol| choices.binary_search(choice).is_ok();
        let value = self.value(expr, &choices)?;
        let key = match &value {
            Value::One(operand, Type::Unknown) => *operand,
            Value::One(operand, Type::Choice { family, .. }) if family.iter().any(is_listed) => *operand,
            _ if by_choice => return Err(self.mismatch(&self.choice_list(&choices), &value, expr.span)),
            _ => self.as_number(&value, expr.span)?,
        };
        let present =
            self.code.look_up(Steps::from_rows(covered.iter().map(|(low, high)| (*low, *high, 1.0)), 0.0), key);
        let missing = match &value {
            Value::One(_, Type::Choice { members, .. }) => {
                self.choice_list(&members.iter().copied().filter(|member| !is_listed(member)).collect::<Vec<_>>())
            }
            _ => "{}".into(),
        };
        self.check_at(span, present, key, &format!("the table `{table}` has no row for {missing}"));
        Ok(key)
    }

    /// One number for several keys, and the cells that it leads to.
    fn combined_key(&mut self, keys: &[(Operand, Vec<Ends>)], table: &str, span: Span) -> Result<(Operand, Cells)> {
        let mut cells: Cells = (0..keys[0].1.len()).map(|row| (0.0, 0.0, row)).collect();
        let (mut combined, mut size) = (Operand::ZERO, 1.0);
        for (key, ends) in keys {
            let bands = bands(ends);
            let (band, radix) = (self.code.look_up(bands.clone(), *key), bands.values.len() as f64);
            let scaled = self.code.op(Op::Mul, &[combined, radix.into()]);
            combined = self.code.op(Op::Add, &[scaled, band]);
            let finer = cells.iter().flat_map(|(cell, _, row)| {
                let [first, last] = [ends[*row].0, ends[*row].1].map(|end| bands.at(end) as u32);
                (first..=last).map(move |band| cell * radix + f64::from(band)).map(|cell| (cell, cell, *row))
            });
            (cells, size) = (finer.take(MOST_CELLS + 1).collect(), size * radix);
            if cells.len() > MOST_CELLS || size > 1e15 {
                return Err(self.error(
                    span,
                    format!("the keys of `{table}` combine in more than 200,000 ways, which is the limit"),
                ));
            }
        }
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        let present =
            self.code.look_up(Steps::from_rows(cells.iter().map(|cell| (cell.0, cell.1, 1.0)), 0.0), combined);
        self.check_at(span, present, Operand::ZERO, &format!("the table `{table}` has no row for these keys together"));
        Ok((combined, cells))
    }

    pub fn look_up(
        &mut self,
        table: ItemId,
        reference: &Reference,
        keys: &'s [Expr],
        field: Option<&Name>,
        span: Span,
    ) -> Result<Value> {
        let layer = self.layer(table);
        let Body::Rows(all) = &layer.version.declaration.body else { return Ok(Value::Nothing) };
        let path = self.call_path(table, reference);
        let rows = self.rows_for(all, reference, keys.len(), field, span)?;
        let mut found = Vec::new();
        for (place, key) in keys.iter().enumerate() {
            let ends = self.inline(layer, path, span, Vec::new(), |this| this.column(&rows, place))?;
            let by_choice = matches!(rows[0].keys[place].0, Key::Word(_));
            found.push((self.key(key, &ends, by_choice, &reference.name, span)?, ends));
        }
        let (key, mut cells) = match &found[..] {
            [(key, ends)] => (*key, ends.iter().zip(0..).map(|((low, high), row)| (*low, *high, row)).collect()),
            _ => self.combined_key(&found, &reference.name, span)?,
        };
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(key) = key.constant() {
            cells = vec![
                cells[Steps::from_rows(
                    cells.iter().zip(0..).map(|(cell, index)| (cell.0, cell.1, f64::from(index))),
                    0.0,
                )
                .at(key) as usize],
            ];
        }
        self.value_in(layer, path, &rows, cells, key, span)
    }

    fn value_in(
        &mut self,
        table: Layer<'s>,
        path: u64,
        rows: &[&'s TableRow],
        mut cells: Cells,
        key: Operand,
        span: Span,
    ) -> Result<Value> {
        self.inline(table, path, span, Vec::new(), |this| {
            // From here on a cell has the number of its entry, not of its row.
            let (mut entries, mut numbers) = (Vec::new(), vec![None; rows.len()]);
            for (.., row) in &mut cells {
                if numbers[*row].is_none() {
                    let (code, value) = this.capture(|this| this.value(&rows[*row].value, &[]))?;
                    numbers[*row] = Some(entries.len());
                    entries.push((code, value, rows[*row].value.span));
                }
                *row = numbers[*row].unwrap_or_default();
            }
            let steps = |value: &dyn Fn(usize) -> f64| {
                Steps::from_rows(cells.iter().map(|cell| (cell.0, cell.1, value(cell.2))), value(0))
            };
            let constants =
                |(code, value, _): &(Captured, Value, Span)| value.constants().filter(|_| code.body.is_empty());
            let Some(constants) = entries.iter().map(constants).collect::<Option<Vec<_>>>() else {
                let (index, mut join) = (this.code.look_up(steps(&|entry| entry as f64), key), Join::default());
                this.block(|this, done| this.branch_to_row(index, 0, &mut entries, done, &mut join))?;
                return Ok(join.value());
            };
            let shape =
                this.common_to_all(&entries.iter().map(|(_, value, span)| (value, *span)).collect::<Vec<_>>())?;
            let part =
                |part| this.code.look_up(steps(&|entry| constants[entry].get(part).copied().unwrap_or(0.0)), key);
            Ok(shape.with_parts(&(0..constants.iter().map(Vec::len).max().unwrap_or(0)).map(part).collect::<Vec<_>>()))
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

/// The keys that some row has, as ranges that lie apart, in rising order.
fn merged(ends: &[Ends]) -> Vec<Ends> {
    let mut merged = ends.to_vec();
    merged.sort_by(|a, b| a.0.total_cmp(&b.0));
    merged.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
        overlaps
    });
    merged
}

/// Numbers the stretches of keys within which no row starts or ends.
fn bands(ends: &[Ends]) -> Steps {
    let mut starts: Vec<f64> =
        ends.iter().flat_map(|(low, high)| Steps::from_rows([(*low, *high, 1.0)], 0.0).starts).collect();
    starts.sort_by(f64::total_cmp);
    starts.dedup();
    Steps { values: (0..=starts.len()).map(|band| band as f64).collect(), starts }
}
