//! The report of `compare`: each verdict on a line, then its cause, then the figures.

use super::findings::{Aspect, Finding, Pair};
use super::prose::ruling;
use super::study::{Comparison, Contest, Judged};
use super::verdict::{Ruling, metrics_of};
use crate::error::Note;
use crate::lang::Terms;
use crate::metric::{Key, Kind};
use crate::report::figures::{self, GAP, rough_percent};
use crate::report::rows::setting_cells;
use crate::report::{Block, Cell, Grid, Report, Table};
use crate::scenario::Method;
use crate::study::Measure;
use crate::study::paired::Measured;
use crate::text::significant;

const MOST_FINDINGS: usize = 8;
const MOST_COMPARISONS: usize = 40;
const MOST_FAILURES: usize = 3;

pub fn report(contest: &Contest, comparisons: &[Comparison]) -> Report {
    let Contest { base, method, variants, tolerance, terms, .. } = contest;
    let careers = (*method != Method::Exact).then_some(base.careers);
    let mut report = Report::new("", figures::method(base, careers)).about(base, method);
    report.tables = vec![table(contest, comparisons), verdict_table(contest, comparisons)];
    for (index, variant) in variants.iter().enumerate() {
        report.add(Block::Lead(format!("{}: {}", variant.name, contest.ruling_along(comparisons, index))));
    }
    report.add_text(format!(
        "Judged by {}. A change of more than {} counts, or {} points for {} tries. {}.",
        contest.subject(&comparisons[0]),
        rough_percent(*tolerance),
        significant(tolerance * 50.0, 3),
        terms.flawed,
        report.subtitle
    ));
    report.blocks.extend(contest.chart(comparisons).map(Block::Chart));
    for (index, variant) in variants.iter().enumerate() {
        report.add(Block::Heading(variant.name.clone()));
        if let [only] = comparisons {
            add_details(&mut report, contest, only, index);
        } else {
            let row = |comparison: &Comparison| {
                vec![
                    contest.name_of(comparison),
                    ruling(&comparison.variants[index].verdict),
                    contest.cause(comparison, index),
                ]
            };
            let grid = Grid::new(&["at", "verdict", "why"], 0..0).with_rows(comparisons.iter().map(row));
            report.add_grid(grid, MOST_COMPARISONS, "verdicts");
        }
    }
    let failures = each_variant(comparisons)
        .filter(|(comparison, index)| comparison.base.is_err() || comparison.variants[*index].side.is_err());
    for (comparison, index) in failures.take(MOST_FAILURES) {
        report.notes.push(Note::new(format!("{}: {}", variants[index].name, contest.cause(comparison, index))));
    }
    report
}

fn each_variant(comparisons: &[Comparison]) -> impl Iterator<Item = (&Comparison, usize)> {
    comparisons.iter().flat_map(|comparison| (0..comparison.variants.len()).map(move |index| (comparison, index)))
}

fn add_details(report: &mut Report, contest: &Contest, comparison: &Comparison, index: usize) {
    let judged = &comparison.variants[index];
    let cause = contest.cause(comparison, index);
    match judged.worth.as_ref().and_then(|worth| contest.worth_in_words(comparison, worth)) {
        Some(worth) => report.add_text(format!("{cause} {worth}")),
        None => report.add_text(cause),
    }
    report.add_grid(findings_grid(judged, &contest.terms), MOST_FINDINGS, "compare");
    let (Ok(base), Ok(variant)) = (&comparison.base, &judged.side) else { return };
    if judged.verdict.ruling == Ruling::NoEffect {
        return;
    }
    report.add(Block::Grid(differences_grid(comparison, Pair { base, variant })).detail());
    if let Some(money) = variant.summary.figure(&Key::MONEY).filter(|figure| figure.unsettled) {
        let (name, money) = (&contest.variants[index].name, &money.metric.name);
        report
            .notes
            .push(Note::new(format!("With {name} the mean of `{money}` has not settled, so its figures are rough.")));
    }
}

fn findings_grid(judged: &Judged, terms: &Terms) -> Grid {
    let row = |finding: &Finding| {
        let show = if finding.aspect == Aspect::Flaws { figures::percent } else { figures::with_margin };
        let weight = match finding.gain.mean {
            -1.0..=1.0 => "",
            _ if finding.is_within_profit => "counted in the profit",
            0.0.. => "better for the player",
            _ => "worse for the player",
        };
        vec![finding.name(terms), show(finding.base), show(finding.variant), finding.size(), weight.into()]
    };
    let telling = judged.verdict.findings.iter().filter(|finding| finding.is_telling());
    Grid::new(&["judged", "before", "after", "change", ""], 1..4).with_rows(telling.map(row))
}

fn measures(comparison: &Comparison, pair: Pair) -> Vec<Measure> {
    metrics_of(pair).map(Measure::mean_of).chain(comparison.percentiles.iter().cloned()).collect()
}

fn differences_grid(comparison: &Comparison, pair: Pair) -> Grid {
    let mut grid = Grid::new(&["per career", "before", "after", "difference"], 1..4);
    for measure in measures(comparison, pair) {
        let kind = &measure.key().kind;
        if !kind.is_ratio()
            && !matches!(kind, Kind::Part(_))
            && let Some(difference) = pair.variant.difference(pair.base, &measure)
            && (difference.mean != 0.0 || measure.percentile.is_some())
        {
            let [old, new] =
                [pair.base, pair.variant].map(|side| measure.of(&side.summary).map_or(GAP.into(), figures::mean));
            grid.rows.push(vec![measure.name, old, new, figures::change(difference)]);
        }
    }
    grid
}

/// The base's mean, the variant's, their difference, its error, and the difference in percent.
fn figures_of(measure: &Measure, base: Option<&Measured>, variant: Option<&Measured>) -> [Option<f64>; 5] {
    let [old, new] = [base, variant].map(|side| Some(measure.of(&side?.summary)?.mean));
    let difference = variant.zip(base).and_then(|(variant, base)| variant.difference(base, measure));
    let percent = difference.zip(old).map(|(difference, old)| 100.0 * difference.mean / old.abs());
    [
        old,
        new,
        difference.map(|difference| difference.mean),
        difference.and_then(|difference| difference.error),
        percent,
    ]
}

fn table(contest: &Contest, comparisons: &[Comparison]) -> Table {
    let columns =
        ["variant", "metric", "base", "mean", "difference", "std_error", "percent", "verdict", "close_call", "cause"];
    let mut table = Table::new("compare", contest.overs.iter().map(|over| over.name.as_str()).chain(columns));
    table.json_only = 3;
    for (comparison, index) in each_variant(comparisons) {
        let Judged { side, verdict, .. } = &comparison.variants[index];
        let (base, variant) = (comparison.base.as_ref().ok(), side.as_ref().ok());
        let cause = contest.cause(comparison, index);
        let mut add = |metric: &String, figures: [Option<f64>; 5]| {
            let mut row = setting_cells(&contest.overs, &comparison.combination);
            row.extend([&contest.variants[index].name, metric].map(Cell::from));
            row.extend(figures.map(Cell::from));
            row.extend([verdict.ruling.words().into(), Cell::Truth(verdict.close_call), (&cause).into()]);
            table.rows.push(row);
        };
        // A side that failed has the other's rows, and where both did, one row holds the verdict.
        match base.or(variant).zip(variant.or(base)) {
            Some((first, second)) => {
                for measure in measures(comparison, Pair { base: first, variant: second }) {
                    add(&measure.name, figures_of(&measure, base, variant));
                }
            }
            None => add(&contest.terms.money, [None; 5]),
        }
    }
    table
}

fn verdict_table(contest: &Contest, comparisons: &[Comparison]) -> Table {
    let row = |(comparison, index): (&Comparison, usize)| {
        let Judged { verdict, worth, .. } = &comparison.variants[index];
        let mut row = setting_cells(&contest.overs, &comparison.combination);
        row.extend([
            (&contest.variants[index].name).into(),
            verdict.ruling.words().into(),
            Cell::Truth(verdict.close_call),
            worth.as_ref().map(|worth| worth.levels).into(),
            (&contest.cause(comparison, index)).into(),
        ]);
        row
    };
    let columns = ["variant", "verdict", "close_call", "levels", "cause"];
    Table::new("verdicts", contest.overs.iter().map(|over| over.name.as_str()).chain(columns))
        .with_rows(each_variant(comparisons).map(row))
}
