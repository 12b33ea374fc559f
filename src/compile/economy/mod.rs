//! From an economy to its programs: one for each group's people, one for the world, and one for the metrics of a study.
//!
//! They meet only in [`Series`]: an output adds to one, and an input is a [`Gauge`] on one.

mod metrics;
mod series;

use std::collections::BTreeSet;

pub use series::{Directory, Gauge, LARGEST_VALUE, Occasion, Quantity, Row, Series};

use super::lower::{LoweredLife, lower_events, lower_life, truths_among_names};
use super::optimize::{optimize, shrink};
use super::{Compiled, Layout};
use crate::error::{Error, Result};
use crate::lang::ast::Kind as Declared;
use crate::program::{Operand, Range, ranges};
use crate::scenario::Population;

/// What formulas and results say besides the world's names.
const TAKEN_NAMES: [&str; 8] =
    ["year", "day", "age", "people", "person_years", "profit", "in_circulation", "cursed_in_circulation"];

pub struct Routine {
    pub compiled: Compiled,
    /// What each of its inputs is, and each of its outputs.
    pub gauges: Vec<Gauge>,
    pub outputs: Vec<Series>,
}

/// The program of one group's people.
pub struct Cohort {
    /// After the outputs that it lists comes one that tells whether his career is over.
    pub routine: Routine,
    /// For each output, whether a formula reads it during a year. The others are current only when the books are closed.
    pub is_watched: Vec<bool>,
    /// Each step that can be unable, and why.
    pub inabilities: Vec<(String, String)>,
    /// The world names that their work goes by.
    pub heeds: BTreeSet<usize>,
}

pub struct CompiledEconomy {
    pub cohorts: Vec<Cohort>,
    pub world: Routine,
    pub asked: Routine,
    pub rows: Vec<Row>,
    pub is_truth: Vec<bool>,
    /// The figures for all years together, as a study sees them. An output is a position among `summed`.
    pub layout: Layout,
    pub summed: Vec<Series>,
}

pub fn compile_economy(economy: &Population) -> Result<CompiledEconomy> {
    refuse_clashes(economy)?;
    economy.refuse_slips()?;
    let mut directory = Directory { economy, is_truth: Vec::new(), rows: Vec::new() };
    directory.is_truth = truths_among_names(&directory)?;
    directory.add_usual_rows();
    let (mut lives, mut layouts) = (Vec::new(), Vec::new());
    for (index, group) in economy.groups.iter().enumerate() {
        let mut life = lower_life(group, &directory).map_err(|error| in_group(economy, index, error))?;
        layouts.push(life.compiled.layout.clone());
        find_what_changes(&mut life);
        lives.push(life);
    }
    directory.add_totals(layouts.iter().zip(lives.iter().map(|life| &life.compiled.layout)));
    let mut world = lower_events(&directory)?;
    optimize(&mut world.compiled.program);
    let (asked, layout, summed) = metrics::lay_out(&directory)?;
    let of_people = lives.iter().flat_map(|life| &life.gauges);
    let watched: Vec<Series> =
        world.gauges.iter().chain(of_people).filter_map(Gauge::series).flat_map(Series::sources).collect();
    let headcounts =
        directory.rows.iter().map(|row| &row.series).filter(|series| !matches!(series.quantity, Quantity::Total(_)));
    let wanted: Vec<&Series> =
        watched.iter().chain(asked.gauges.iter().filter_map(Gauge::series)).chain(&summed).chain(headcounts).collect();
    let names = ranges_of_names(&world);
    let cohort = |(index, life)| cohort(life, index, &directory, Needs { wanted: &wanted, watched: &watched }, &names);
    let cohorts = lives.into_iter().enumerate().map(cohort).collect();
    Ok(CompiledEconomy { cohorts, world, asked, rows: directory.rows, is_truth: directory.is_truth, layout, summed })
}

pub fn in_group(economy: &Population, group: usize, error: Error) -> Error {
    match &economy.groups[..] {
        [_] => error,
        groups => error.hint(format!("this is in the group `{}`", groups[group].name)),
    }
}

fn refuse_clashes(economy: &Population) -> Result<()> {
    for name in &economy.names {
        let refusal = |what: String| {
            Err(name
                .place
                .error(format!("the world name `{}` clashes with {what}", name.name))
                .hint("give it another name under [world]"))
        };
        if TAKEN_NAMES.contains(&name.name.as_str()) {
            return refusal("a word that every economy has".into());
        }
        for library in economy.scenarios().map(|scenario| &scenario.library) {
            let items =
                [Declared::State, Declared::Ledger, Declared::Rule].into_iter().flat_map(|kind| library.items(kind));
            for item in items.filter(|item| library.name(*item) == name.name) {
                let own = library.qualified(item);
                match library.kind(item) {
                    Declared::Rule if library.is_decision(item) => {
                        refusal(format!("the decision `{own}`, which each person makes"))
                    }
                    Declared::Rule if library.latest(item).declaration.params.is_empty() => Ok(()),
                    Declared::Rule => refusal(format!("the rule `{own}`, which takes arguments")),
                    kind => refusal(format!("the {} `{own}`, which each person has for himself", kind.keyword())),
                }?;
            }
        }
    }
    Ok(())
}

/// Leaves in the layout only the totals that can change, and reports nothing of the others.
fn find_what_changes(life: &mut LoweredLife) {
    let LoweredLife { compiled: Compiled { program, layout, .. }, reports, departures, is_over, .. } = life;
    let totals = program.outputs.len();
    let mut others: Vec<&mut Operand> =
        reports.iter_mut().flatten().chain(departures.iter_mut().map(|(_, count)| count)).collect();
    others.push(is_over);
    program.outputs.extend(others.iter().map(|output| **output));
    shrink(program);
    others.into_iter().zip(program.outputs.split_off(totals)).for_each(|(output, now)| *output = now);
    layout.drop_unchanged(&program.outputs);
    for (reports, _) in reports.iter_mut().zip(&program.outputs).filter(|(_, total)| **total == Operand::ZERO) {
        *reports = [Operand::ZERO; 2];
    }
}

/// What the world's program can make of each name.
fn ranges_of_names(world: &Routine) -> Vec<Range> {
    let program = &world.compiled.program;
    let ranges = ranges(program, program.max_rounds);
    let range = |output: &Operand| match *output {
        Operand::Const(value) => Range::only(value),
        Operand::Var(var) => {
            let Range { low, high, whole, .. } = ranges[var as usize];
            Range { low: low.max(-LARGEST_VALUE), high: high.min(LARGEST_VALUE), whole, nan: false }
        }
    };
    program.outputs.iter().map(range).collect()
}

/// The series that anything reads, and those of them that a formula reads during a year.
struct Needs<'n> {
    wanted: &'n [&'n Series],
    watched: &'n [Series],
}

fn cohort(life: LoweredLife, group: usize, directory: &Directory, needs: Needs, names: &[Range]) -> Cohort {
    let LoweredLife { mut compiled, gauges, reports, departures, is_over, heeds } = life;
    let Compiled { program, layout, .. } = &mut compiled;
    let mut inabilities = Vec::new();
    for step in &layout.steps {
        let possible = step.reasons.iter().filter(|(_, count)| program.outputs[*count] != Operand::ZERO);
        inabilities.extend(possible.map(|(reason, _)| (step.label.to_string(), reason.clone())));
    }
    let (mut outputs, mut is_watched, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let totals = layout.totals.iter().map(|total| (Quantity::Total(total.metric.key.clone()), reports[total.output]));
    for (quantity, [always, at_the_close]) in
        totals.chain(departures.into_iter().map(|(quantity, count)| (quantity, [count; 2])))
    {
        let series = directory.series(Some(group), quantity);
        let feeds = series.feeds(layout);
        if always != Operand::ZERO && feeds.iter().any(|(fed, _)| needs.wanted.contains(&fed)) {
            is_watched.push(feeds.iter().any(|(fed, _)| needs.watched.contains(fed)));
            values.push(if is_watched[outputs.len()] { always } else { at_the_close });
            outputs.push(series);
        }
    }
    program.outputs = [values, vec![is_over]].concat();
    for (input, gauge) in program.inputs.iter_mut().zip(&gauges) {
        if let Gauge::Now(Series { quantity: Quantity::Name(name), .. }) = gauge {
            input.range = names[*name];
        }
    }
    optimize(program);
    Cohort { routine: Routine { compiled, gauges, outputs }, is_watched, inabilities, heeds }
}
