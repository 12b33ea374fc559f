//! A JSON list of objects, alone or under a key.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::grid::Grid;
use super::{Cell, Lines, MAX_ROWS, Sheet, too_many_rows, unreadable};
use crate::error::{Error, Result};

pub fn read(file: &str, text: &str) -> Result<Vec<Sheet>> {
    let lists: Result<BTreeMap<String, &RawValue>, _> = if text.trim_start().starts_with('{') {
        serde_json::from_str(text)
    } else {
        serde_json::from_str(text).map(|list| BTreeMap::from([(String::new(), list)]))
    };
    let mut lists = Vec::from_iter(lists.map_err(|cause| unreadable(file, cause))?);
    // Raw values are slices of the text, which gives each item its line.
    let offset = |value: &RawValue| value.get().as_ptr().addr() - text.as_ptr().addr();
    lists.sort_by_key(|(_, list)| offset(list));
    let (mut grid, mut lines) = (Grid::new(file), Lines::of(text));
    for (name, list) in lists {
        let items: Vec<&RawValue> = serde_json::from_str(list.get()).unwrap_or_default();
        if items.iter().any(|item| item.get().starts_with('{')) {
            let items = items.into_iter().map(|item| (lines.at(offset(item)), item));
            add_list(file, items.take(MAX_ROWS + 1).collect(), &mut grid)?;
            grid.end_sheet(&name, false);
        }
    }
    match grid.into_sheets() {
        sheets if sheets.is_empty() => {
            Err(Error::new(format!("{file} has no list of items"))
                .hint(r#"write one as [{"name": "Wand", "price": 900}]"#))
        }
        sheets => Ok(sheets),
    }
}

/// The keys become a header, in the order in which they first appear.
fn add_list(file: &str, items: Vec<(u64, &RawValue)>, grid: &mut Grid) -> Result<()> {
    if items.len() > MAX_ROWS {
        return Err(too_many_rows(file));
    }
    let fields = |(line, item): (u64, &RawValue)| {
        serde_json::from_str::<Map<String, Value>>(item.get())
            .map_err(|_| Error::new(format!("the item on line {line} of {file} is not an object with named fields")))
    };
    let mut columns = BTreeMap::new();
    grid.start_row(0);
    for item in &items {
        for (key, _) in fields(*item)? {
            if !columns.contains_key(&key) {
                grid.put(columns.len(), Cell::of_text(&key))?;
                columns.insert(key, columns.len());
            }
        }
    }
    for item in items {
        grid.start_row(item.0);
        fields(item)?.iter().try_for_each(|(key, value)| grid.put(columns[key], cell(value)))?;
    }
    Ok(())
}

fn cell(value: &Value) -> Cell {
    match value {
        Value::Null => Cell::default(),
        Value::String(text) => Cell::of_text(text),
        Value::Number(number) => Cell { text: number.to_string(), is_number: true },
        Value::Array(parts) => Cell::of_text(&Vec::from_iter(parts.iter().map(|part| cell(part).text)).join("; ")),
        Value::Bool(_) | Value::Object(_) => Cell::of_text(&value.to_string()),
    }
}
