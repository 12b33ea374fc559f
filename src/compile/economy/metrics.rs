//! An economy as a study sees it: one figure for each row and each world, and the formulas that the request adds.

use super::{Directory, Quantity, Routine, Series};
use crate::compile::lower::lower_asked;
use crate::compile::{Layout, Ratio, Reported};
use crate::error::{Origin, Result};
use crate::lang::Formula;
use crate::lang::ast::ExprKind;
use crate::metric::{Good, Key, Kind, Metric, Unit};
use crate::scenario::MetricFormula;
use crate::text::count;

const IN_YEAR: &str = " in year ";

/// The program for the formulas, the layout, and the series behind each of the layout's outputs.
pub fn lay_out(directory: &Directory) -> Result<(Routine, Layout, Vec<Series>)> {
    let economy = directory.economy;
    let (mut layout, mut summed) =
        (Layout { terms: economy.groups[0].scenario.library.terms(), ..Layout::default() }, Vec::new());
    let mut output = |series: Series| {
        summed.push(series);
        summed.len() - 1
    };
    let mut rows: Vec<_> = directory.rows.iter().collect();
    rows.sort_by_key(|row| row.series.group);
    for row in rows {
        let name = directory.full_name(row);
        if row.is_listed || economy.metrics.iter().any(|(_, asked)| *asked == name) {
            let metric = Metric {
                key: Key::of_career(Kind::Formula(name.clone())),
                name,
                unit: row.unit.clone(),
                good: row.good,
            };
            layout.totals.push(Reported { metric, output: output(row.series.clone()), unchanged: None });
        }
    }
    let mut asked = Vec::new();
    for (origin, text) in economy.metrics.iter().filter(|(_, text)| layout.metrics().all(|row| row.name != *text)) {
        let (formula, year) = split_off_year(origin, text, economy.years)?;
        asked.push((text, economy.rules.read_metric(origin, formula)?, year));
    }
    let sides = asked.iter().flat_map(|(_, MetricFormula { amount, per, .. }, year)| {
        [amount].into_iter().chain(per).map(|formula| (&**formula, *year))
    });
    let (routine, are_conditions) = lower_asked(directory, &sides.collect::<Vec<_>>())?;
    let mut sides = are_conditions.into_iter().enumerate();
    let mut next_side =
        || sides.next().map(|(side, is_condition)| (output(Series::of_all(Quantity::Asked(side))), is_condition));
    for (text, MetricFormula { amount, per, .. }, _) in &asked {
        let Some((output, is_condition)) = next_side() else { break };
        let (unit, good) = if is_condition { (Unit::Share, Good::More) } else { meaning(directory, amount) };
        let metric = |kind: fn(String) -> Kind| Metric {
            name: text.to_string(),
            key: Key::of_career(kind(text.to_string())),
            unit,
            good,
        };
        match per.as_ref().and_then(|_| next_side()) {
            Some((denominator, _)) => {
                layout.ratios.push(Ratio { metric: metric(Kind::Quotient), numerator: output, denominator })
            }
            None => {
                let metric = metric(if is_condition { Kind::Ask } else { Kind::Formula });
                layout.totals.push(Reported { metric, output, unchanged: None });
            }
        }
    }
    Ok((routine, layout, summed))
}

/// The two parts of `earned in year 5`.
fn split_off_year<'t>(origin: &Origin, text: &'t str, years: u64) -> Result<(&'t str, Option<u64>)> {
    let Some((formula, year)) = text.rsplit_once(IN_YEAR) else { return Ok((text, None)) };
    match year.trim().parse() {
        Ok(year) if (1..=years).contains(&year) => Ok((formula, Some(year))),
        _ => Err(origin
            .place("", text)
            .error(format!("there is no year `{year}`: the economy has {}", count(years, "year")))),
    }
}

/// A formula that is only the name of a row has that row's unit.
fn meaning(directory: &Directory, formula: &Formula) -> (Unit, Good) {
    let ExprKind::Name(name) = &formula.expr.kind else { return (Unit::Plain, Good::More) };
    let named = |qualifier| directory.rows_named(qualifier, &name.name).first().copied();
    let row = named(name.qualifier.as_deref()).or_else(|| named(Some("world")));
    row.map_or((Unit::Plain, Good::More), |row| (row.unit.clone(), row.good))
}
