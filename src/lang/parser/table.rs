//! A table's rows. Keys stand side by side, as in `rare, 1..4: 15`, or in braces inside one another.

use rustc_hash::FxHashMap;

use super::Parser;
use super::token::Token;
use crate::error::{Result, Span};
use crate::lang::ast::{Key, TableRow};
use crate::lang::commas::{grouped_number, thousands_error};

impl Parser<'_> {
    pub(super) fn rows(&mut self) -> Result<Vec<TableRow>> {
        self.skip_lines();
        let mut rows = Vec::new();
        self.rows_under(&[], &mut rows)?;
        self.refuse_uneven_keys(&rows)?;
        self.refuse_overlaps(Vec::from_iter(&rows), 0)?;
        Ok(rows)
    }

    /// Reads one pair of braces, whose rows all start with the keys in `outer`.
    fn rows_under(&mut self, outer: &[(Key, Span)], rows: &mut Vec<TableRow>) -> Result<()> {
        let (start, first) = (self.peek().1, rows.len());
        self.expect("{")?;
        let mut commas = Vec::new();
        while !self.eat_across_lines("}") {
            self.skip_lines();
            let comma_before = commas.last().copied();
            let keys = [outer, &self.keys(&mut commas)?].concat();
            // Fields are often written `cost = 10`.
            let is_closed = self.eat(":") || !outer.is_empty() && self.eat("=");
            let has_more_keys = rows.last().is_some_and(|row| row.keys.len() < keys.len());
            if (!is_closed || has_more_keys)
                && let Some(number) = comma_before.and_then(|comma| grouped_number(self.text(), comma))
            {
                return Err(thousands_error(self.source.place(number)));
            }
            if !is_closed {
                return Err(self.unexpected("`:`"));
            }
            self.skip_lines();
            if self.at("{") {
                self.nested(false, |parser| parser.rows_under(&keys, rows))?;
            } else {
                rows.push(TableRow { keys, value: self.expression()? });
            }
            if self.at(",") {
                commas.push(self.advance().start);
            } else {
                self.end_of_line()?;
            }
        }
        self.refuse_split_number(&commas)?;
        if rows.len() == first {
            return Err(self.error(self.since(start), "a table needs at least one row"));
        }
        Ok(())
    }

    /// `rare`, `rare, 1..4`, or the same in brackets.
    fn keys(&mut self, commas: &mut Vec<usize>) -> Result<Vec<(Key, Span)>> {
        let close = [("(", ")"), ("[", "]")].into_iter().find(|(open, _)| self.eat(open));
        let mut keys = Vec::new();
        loop {
            let (token, start) = self.peek();
            let key = match token {
                Token::Word(_) => Key::Word(self.name("a key")?.text),
                _ => self.range().map(|(low, high)| Key::Numbers { low, high })?,
            };
            keys.push((key, self.since(start)));
            let before = self.position;
            if !self.at(",") {
                break;
            }
            let comma = self.advance().start;
            if matches!(self.peek().0, Token::LineBreak | Token::Symbol("}")) {
                self.position = before;
                break;
            }
            if let Some(number) = grouped_number(self.text(), comma) {
                return Err(thousands_error(self.source.place(number)));
            }
            commas.push(comma);
        }
        close.map_or(Ok(()), |(_, close)| self.expect(close))?;
        Ok(keys)
    }

    fn refuse_uneven_keys(&self, rows: &[TableRow]) -> Result<()> {
        let first = &rows[0].keys;
        for TableRow { keys, .. } in rows {
            if keys.len() != first.len() {
                let (own, usual) = (crate::text::count(keys.len() as u64, "key"), first.len());
                let span = keys[keys.len() - 1].1;
                return Err(self.error(span, format!("this row has {own}, but the table's first has {usual}")));
            }
            for pair in keys.iter().zip(first) {
                if let ((Key::Word(_), span), (Key::Numbers { .. }, _))
                | ((Key::Numbers { .. }, _), (Key::Word(_), span)) = pair
                {
                    return Err(self.error(*span, "a table's keys are all numbers or all choices"));
                }
            }
        }
        Ok(())
    }

    /// `rows` all match some one value in each place before `place`.
    fn refuse_overlaps(&self, mut rows: Vec<&TableRow>, place: usize) -> Result<()> {
        let [first, second, ..] = rows[..] else { return Ok(()) };
        let Some((key, _)) = first.keys.get(place) else { return Err(self.overlap(first, second)) };
        if let Key::Word(_) = key {
            let mut alike: FxHashMap<&str, Vec<&TableRow>> = FxHashMap::default();
            rows.iter().for_each(|row| alike.entry(self.source.slice(row.keys[place].1)).or_default().push(row));
            return alike.into_values().try_for_each(|rows| self.refuse_overlaps(rows, place + 1));
        }
        let ends = |row: &TableRow| match row.keys[place].0 {
            Key::Numbers { low, high } => (low, high),
            Key::Word(_) => (0.0, 0.0),
        };
        rows.sort_by(|a, b| ends(a).0.total_cmp(&ends(b).0));
        let mut open: Vec<&TableRow> = Vec::new();
        for starting in rows.chunk_by(|a, b| ends(a).0 == ends(b).0) {
            open.retain(|row| ends(row).1 >= ends(starting[0]).0);
            open.extend(starting);
            self.refuse_overlaps(open.clone(), place + 1)?;
        }
        Ok(())
    }

    fn overlap(&self, first: &TableRow, second: &TableRow) -> crate::error::Error {
        let [first_keys, second_keys] = [first, second]
            .map(|row| row.keys.iter().map(|(_, span)| self.source.slice(*span)).collect::<Vec<_>>().join(", "));
        let span = second.keys[second.keys.len() - 1].1;
        if second.keys.iter().all(|(key, _)| matches!(key, Key::Word(_))) {
            return self.error(span, format!("`{second_keys}` is listed twice"));
        }
        self.error(span, format!("the key `{second_keys}` overlaps `{first_keys}`"))
            .hint("a range includes both of its ends")
    }
}
