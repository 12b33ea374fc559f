//! Variants of an economy beside it, paired by world, year by year.

use crate::compile::economy::{Quantity, Row, Series};
use crate::economy::{Difference, Period, Twins, Wired, compare, measure};
use crate::engine::Progress;
use crate::error::{Error, Note, Result};
use crate::lang::Shelf;
use crate::questions::Subject;
use crate::report::chart::{Line, Mark, Point};
use crate::report::figures::{self, rough_percent};
use crate::report::years::{EARNED, FLAWED, PROFIT, SOUND, SPENT, YearCharts, clear_change, whole};
use crate::report::{Block, Cell, Grid, Report, Table};
use crate::scenario::{Adjustable, Changes, Population, Schedule};
use crate::stats::Estimate;
use crate::study::Measure;
use crate::text::{count, list, rough};

const MOST_ROWS: usize = 30;

/// Reads settings, events to leave out, house-rule files and at most one other economy.
pub fn variant(base: &Population, text: &str, subject: &Subject, shelf: &Shelf) -> Result<Population> {
    let Changes { settings, books, other } = Changes::parse(text)?;
    let mut economy = match other {
        None => base.clone(),
        Some(other) if base.setting(other).is_ok() => {
            return Err(Error::new(format!("`{other}` needs a value"))
                .hint(format!("to leave out an event, write `{other}=off`")));
        }
        Some(other) => {
            let mut other = Population::find(other, shelf)?.ok_or_else(|| {
                Error::new(format!("`{other}` is not an economy, a house rule or a setting"))
                    .hint("a variant of an economy is `NAME=VALUE`, `EVENT=off`, a rulebook or another economy")
            })?;
            subject.target.setup.apply_to_economy(&mut other, shelf)?;
            Population { seed: base.seed, careers: base.careers, metrics: base.metrics.clone(), ..other }
        }
    };
    books.into_iter().try_for_each(|book| economy.add_rules(shelf, book))?;
    economy.set_all("vs", settings)?;
    if economy.years != base.years {
        let [own, theirs] = [economy.years, base.years].map(|years| count(years, "year"));
        return Err(Error::new(format!(
            "`{text}` has {own} and the base has {theirs}, so they cannot be set side by side"
        )));
    }
    Ok(economy)
}

/// One variant's figures beside the base's.
struct Contrast<'w> {
    name: &'w str,
    wired: &'w Wired,
    /// The rows that either lists, by group and name, and then those of [`Self::TOLD`].
    rows: Vec<(&'w str, &'w Row)>,
    differences: Vec<Difference>,
}

impl Contrast<'_> {
    /// What the words and the charts go by, for all groups together.
    const TOLD: [Quantity; 9] = [
        SPENT,
        EARNED,
        PROFIT,
        SOUND,
        FLAWED,
        Quantity::InCirculation,
        Quantity::FlawedInCirculation,
        Quantity::People,
        Quantity::PersonYears,
    ];

    fn at(&self, position: usize, period: Period) -> Difference {
        self.differences[period.position(position, self.wired.years())]
    }

    fn of(&self, quantity: &Quantity, period: Period) -> Difference {
        let position = match quantity {
            Quantity::Average(_) => self.rows.iter().position(|(_, row)| row.series.quantity == *quantity),
            _ => Self::TOLD.iter().position(|told| told == quantity).map(|position| self.rows.len() + position),
        };
        self.at(position.expect("only what is paired is told"), period)
    }
}

/// The base's rows come first, so a world name of the base is found by its own position.
fn pair_rows<'w>(base: &'w Wired, variant: &'w Wired) -> (Vec<(&'w str, &'w Row)>, Vec<Twins>) {
    let find = |wired: &Wired, (group, row): (&str, &Row)| {
        let twin = wired.listed_rows().find(|(other, twin)| *other == group && twin.name == row.name);
        twin.and_then(|(_, twin)| wired.find(&twin.series))
    };
    let rows: Vec<_> =
        base.listed_rows().chain(variant.listed_rows().filter(|row| find(base, *row).is_none())).collect();
    let told =
        Contrast::TOLD.map(|quantity| [base, variant].map(|wired| wired.find(&Series::of_all(quantity.clone()))));
    let twins = rows.iter().map(|row| [find(base, *row), find(variant, *row)]).chain(told).collect();
    (rows, twins)
}

pub fn report(base: &Wired, variants: &[(String, Wired)], metrics: &[String], progress: &Progress) -> Result<Report> {
    let (rows, twins): (Vec<_>, Vec<_>) = variants.iter().map(|(_, variant)| pair_rows(base, variant)).unzip();
    let asked = Measure::all_named(metrics, &[&base.compiled.layout])?;
    let (worlds, results) =
        compare(base, &variants.iter().map(|(_, wired)| wired).zip(twins).collect::<Vec<_>>(), progress)?;
    let subtitle = format!(
        "{} on each side, with the same luck, seed {}; ± is the 95% margin",
        count(worlds, "world"),
        base.economy.seed
    );
    let mut report = Report::new(format!("{}: what if?", base.economy.title), subtitle);
    (report.notes, report.settings) = (base.notes(), base.economy.settings_text());
    let mut contrasts = Vec::new();
    for (((name, wired), rows), result) in variants.iter().zip(rows).zip(results) {
        let own = wired
            .unread_settings()
            .into_iter()
            .filter(|note| report.notes.iter().all(|known| known.cause() != note.cause()));
        report.notes.extend(own.collect::<Vec<Note>>());
        match result {
            Ok(differences) => contrasts.push(Contrast { name, wired, rows, differences }),
            Err(error) => {
                report.add(Block::Lead(format!("{name}: no result, since {}.", error.for_a_cell())));
                report.notes.push(error.noted_as(format!("{name} has no result: {error}.")));
            }
        }
    }
    let mut table = table(&contrasts);
    contrasts.iter().for_each(|contrast| report.add(Block::Lead(format!("{}: {}", contrast.name, headline(contrast)))));
    if !contrasts.is_empty() {
        add_charts(&mut report, base, &contrasts);
    }
    let sides: Vec<&Wired> = [base].into_iter().chain(contrasts.iter().map(|contrast| contrast.wired)).collect();
    let measured = if asked.is_empty() {
        Vec::new()
    } else {
        measure(&sides, &asked, progress)?.into_iter().collect::<Result<_>>()?
    };
    for (index, contrast) in contrasts.iter().enumerate() {
        let mut grid = totals(base, contrast);
        for metric in &asked {
            let (old, new) = (&measured[0], &measured[index + 1]);
            let figures = (metric.of(&old.summary), metric.of(&new.summary), new.difference(old, metric));
            let (Some(base), Some(variant), Some(change)) = figures else { continue };
            let shown = [base, variant].map(|estimate| figures::amount(metric, estimate));
            let difference = figures::difference(change, metric.is_share());
            grid.rows.push([metric.name.clone()].into_iter().chain(shown).chain([difference]).collect());
            table.rows.push(cells([contrast.name, "all", "all", &metric.name], Difference { base, variant, change }));
        }
        report.add(Block::Heading(contrast.name.into()));
        report.add(Block::Grid(grid));
        report.add(Block::Text("What it changes, year by year:".into()).detail());
        report.add(Block::Grid(by_year(base, contrast)).detail());
    }
    report.tables.push(table);
    Ok(report)
}

fn is_clear(change: Estimate) -> bool {
    change.mean.abs() > change.margin()
}

/// With the digits that its margin supports.
fn size_of(size: f64, change: Estimate) -> String {
    if change.margin() < 2.0 { whole(size) } else { figures::mean(Estimate { mean: size, ..change }) }
}

fn headline(contrast: &Contrast) -> String {
    let terms = contrast.wired.terms();
    let moved = |position| {
        Period::all(contrast.wired.years()).any(|period| contrast.at(position, period).change != Estimate::exact(0.0))
    };
    if !(0..contrast.rows.len()).any(moved) {
        return "no effect. Every world comes out the same.".into();
    }
    let told = |quantity: Quantity, ways: [&str; 2], words: &dyn Fn(String, &str) -> String| {
        let Difference { base, change, .. } = contrast.of(&quantity, Period::All);
        let share = if base.mean > 0.0 {
            format!(" ({})", rough_percent(change.mean.abs() / base.mean))
        } else {
            String::new()
        };
        clear_change(change, ways).map(|(size, way)| words(size_of(size, change), way) + &share)
    };
    let parts = [
        told(PROFIT, ["more", "less"], &|amount, way| format!("clear {amount} {} {way}", terms.coin)),
        told(SOUND, ["more", "fewer"], &|amount, way| format!("make {amount} {way} sound items")),
        told(FLAWED, ["more", "fewer"], &|amount, way| format!("make {amount} {way} {} items", terms.flawed)),
        told(Quantity::People, ["more", "fewer"], &|amount, way| format!("are {amount} {way} as the last year begins")),
    ];
    let mut text = match list(parts.into_iter().flatten(), "and") {
        parts if parts.is_empty() => "no clear difference to what the people clear or make in all.".into(),
        parts => format!("in {} the people {parts}.", count(contrast.wired.economy.years, "year")),
    };
    let profit = |year: &usize| contrast.of(&PROFIT, Period::Year(*year)).change;
    let years: Vec<usize> = (0..contrast.wired.years()).filter(|year| is_clear(profit(year))).collect();
    if let Some(most) = years
        .iter()
        .rev()
        .max_by(|a, b| profit(a).mean.abs().total_cmp(&profit(b).mean.abs()))
        .filter(|_| years.len() > 1)
    {
        text += &format!(" The difference in what they clear is largest in year {}.", most + 1);
    }
    text
}

/// The quantities worth a row or a column, each with its words.
fn shown(base: &Wired, contrast: &Contrast) -> Vec<(Quantity, String)> {
    let terms = base.terms();
    let mut shown = vec![
        (SPENT, format!("{} sunk", terms.money)),
        (EARNED, "earned".into()),
        (PROFIT, "cleared".into()),
        (SOUND, "sound items".into()),
        (FLAWED, format!("{} items", terms.flawed)),
        (Quantity::InCirculation, "on the market".into()),
        (Quantity::People, "people".into()),
    ];
    shown.extend(
        (0..base.economy.names.len())
            .filter(|name| has_name(base, contrast, *name))
            .map(|name| (Quantity::Average(name), base.words_for(name))),
    );
    shown.retain(|(quantity, _)| {
        let Difference { base, variant, .. } = contrast.of(quantity, Period::All);
        base.mean != 0.0 || variant.mean != 0.0
    });
    shown
}

fn has_name(base: &Wired, contrast: &Contrast, name: usize) -> bool {
    contrast.wired.economy.name_at(&base.economy.names[name].name).is_some()
}

fn totals(base: &Wired, contrast: &Contrast) -> Grid {
    let row = |(quantity, words): (Quantity, String)| {
        let Difference { base: old, variant: new, change } = contrast.of(&quantity, Period::All);
        let (words, [old, new], change) = match quantity {
            Quantity::Average(name) => {
                let change = figures::difference(change, base.is_share(name));
                (format!("{words}, on average"), [old, new].map(|value| base.value_text(name, value.mean)), change)
            }
            _ if quantity.is_level() => {
                (format!("{words}, at the end"), [old, new].map(|sum| whole(sum.mean)), figures::change(change))
            }
            _ => (words, [old, new].map(|sum| whole(sum.mean)), figures::change(change)),
        };
        vec![words, old, new, change]
    };
    let mut grid = Grid::new(&["", "as it is", "with this", "difference"], 1..4)
        .with_rows(shown(base, contrast).into_iter().map(row));
    let [profit, years] = [PROFIT, Quantity::PersonYears].map(|quantity| contrast.of(&quantity, Period::All));
    let [old, new] = [profit.base.mean / years.base.mean, profit.variant.mean / years.variant.mean];
    if (new - old).is_finite() {
        grid.rows.push(vec!["cleared a head in a year".into(), whole(old), whole(new), signed(new - old)]);
    }
    grid
}

fn signed(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, rough(change, 2))
}

fn by_year(base: &Wired, contrast: &Contrast) -> Grid {
    let mut columns = shown(base, contrast);
    columns.retain(|(quantity, _)| ![SPENT, EARNED, Quantity::InCirculation].contains(quantity));
    columns.truncate(6);
    let row = |year: usize| {
        let cell =
            |(quantity, _): &(Quantity, String)| match (quantity, contrast.of(quantity, Period::Year(year - 1)).change)
            {
                (_, change) if !is_clear(change) => figures::GAP.into(),
                (Quantity::Average(name), change) if base.is_share(*name) => signed(100.0 * change.mean) + " points",
                (_, change) => signed(change.mean),
            };
        [year.to_string()].into_iter().chain(columns.iter().map(cell)).collect()
    };
    let headers: Vec<&str> = ["year"].into_iter().chain(columns.iter().map(|(_, words)| words.as_str())).collect();
    let stride = base.years().div_ceil(MOST_ROWS);
    Grid::new(&headers, 1..headers.len()).with_rows((stride..=base.years()).step_by(stride).map(row))
}

fn add_charts(report: &mut Report, base: &Wired, contrasts: &[Contrast]) {
    let once = base.economy.events_in_force().filter(|(_, event)| matches!(event.schedule, Schedule::Year(_)));
    let marks = once.filter_map(|(_, event)| {
        Some(Mark { label: event.name.clone()?, at: vec![YearCharts::position_of(event.schedule.first_day())] })
    });
    let (charts, coin) = (YearCharts { years: base.years(), marks: marks.collect() }, &base.terms().coin);
    let line = |name: &str, contrast: &Contrast, quantity: &Quantity, pick: fn(Difference) -> Estimate| {
        let point = |year| {
            Some(pick(contrast.of(quantity, Period::Year(year))))
                .map(|figure| Point::new(figure.mean, figure.interval()))
        };
        Line { name: name.into(), points: (0..base.years()).map(point).collect() }
    };
    let side_by_side = |quantity: Quantity| {
        let has_it = |contrast: &&Contrast| {
            if let Quantity::Average(name) = quantity { has_name(base, contrast, name) } else { true }
        };
        let variants = contrasts
            .iter()
            .filter(has_it)
            .map(|contrast| line(contrast.name, contrast, &quantity, |figures| figures.variant));
        [line("as it is", &contrasts[0], &quantity, |figures| figures.base)].into_iter().chain(variants).collect()
    };
    let changes = contrasts.iter().map(|contrast| line(contrast.name, contrast, &PROFIT, |figures| figures.change));
    let changes =
        [line("as it is", &contrasts[0], &PROFIT, |_| Estimate::exact(0.0))].into_iter().chain(changes).collect();
    report.add(charts.chart("changes", "The difference in what the people clear each year".into(), coin, changes));
    for name in (0..base.economy.names.len()).filter(|name| base.changes(*name)) {
        report.add(charts.world_chart(base, name, side_by_side(Quantity::Average(name))));
    }
    if base.economy.has_turnover()
        || contrasts.iter().any(|contrast| contrast.of(&Quantity::People, Period::All).change.mean != 0.0)
    {
        report.add(charts.people_chart(side_by_side(Quantity::People)));
    }
    if contrasts[0].of(&SOUND, Period::All).base.mean > 0.0 {
        report.add(charts.items_chart(side_by_side(SOUND)));
    }
}

fn cells(labels: [&str; 4], Difference { base, variant, change }: Difference) -> Vec<Cell> {
    let figures = [
        Some(base.mean),
        Some(variant.mean),
        Some(change.mean),
        change.error,
        Some(100.0 * change.mean / base.mean.abs()),
    ];
    labels.map(Cell::from).into_iter().chain(figures.map(Cell::from)).collect()
}

fn table(contrasts: &[Contrast]) -> Table {
    let columns = ["variant", "year", "group", "metric", "base", "mean", "difference", "std_error", "percent"];
    let mut table = Table::new("compare", columns);
    for contrast in contrasts {
        for period in Period::all(contrast.wired.years()) {
            for (position, (group, row)) in contrast.rows.iter().enumerate().filter(|(_, (_, row))| period.has(row)) {
                table
                    .rows
                    .push(cells([contrast.name, &period.to_string(), group, &row.name], contrast.at(position, period)));
            }
        }
    }
    table
}
