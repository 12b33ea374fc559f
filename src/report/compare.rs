//! The report of `compare`: each verdict on a line, then its cause, then the figures.

use super::chart::{Arrangement, Bar, Bars, Chart, Line, Lines, Plot, Point};
use super::figures::{self, GAP, rough, rough_percent};
use super::sweep::{cell_values, positions};
use super::{Block, Cell, Grid, Report, Table};
use crate::compile::MetricKind;
use crate::scenario::{Method, Over};
use crate::stats::Estimate;
use crate::study::Measure;
use crate::study::compare::{Comparison, Judged, Question};
use crate::study::paired::Measured;
use crate::study::verdict::{Aspect, Finding, Ruling, shared_measures};
use crate::text::{capitalised, list, number, significant};

pub const FILES: [&str; 3] = ["compare.csv", "verdicts.csv", "changes"];
const MOST_FINDINGS: usize = 8;

pub fn report(question: &Question, comparisons: &[Comparison]) -> Report {
    let careers = (question.method != Method::Exact).then_some(question.base.careers);
    let mut report = Report::new("", figures::method(&question.base, careers));
    report.tables = vec![table(question, comparisons), verdict_table(question, comparisons)];
    report.settings = question.base.to_toml();
    let variants = || question.variants.iter().map(|variant| &variant.name).enumerate();
    report.blocks.extend(
        variants().map(|(index, name)| Block::Lead(format!("{name}: {}", ruling_along(question, comparisons, index)))),
    );
    let tolerance = format!(
        "A change of more than {} counts, or {} points for curses.",
        rough_percent(question.tolerance),
        significant(question.tolerance * 50.0, 3)
    );
    report.blocks.push(Block::Text(format!(
        "Judged by {}. {tolerance} {}.",
        subject(question, &comparisons[0]),
        report.subtitle
    )));
    report.blocks.extend(chart(question, comparisons).map(Block::Chart));
    for (index, name) in variants() {
        report.blocks.push(Block::Heading(name.clone()));
        let [comparison] = comparisons else {
            let row = |comparison: &Comparison| {
                vec![
                    Over::describe(&question.overs, &comparison.cell),
                    ruling(&comparison.variants[index]),
                    cause(comparison, index),
                ]
            };
            report.blocks.extend(
                Grid { rows: comparisons.iter().map(row).collect(), ..Grid::new(&["at", "verdict", "why"], 0..0) }
                    .cut_to(40, "verdicts.csv"),
            );
            continue;
        };
        let judged = &comparison.variants[index];
        report.blocks.push(Block::Text(
            std::iter::once(cause(comparison, index)).chain(worth(comparison, judged)).collect::<Vec<_>>().join(" "),
        ));
        report.blocks.extend(findings_grid(judged).cut_to(MOST_FINDINGS, "--format table"));
        if let (Ok(base), Ok(side), false) = (&comparison.base, &judged.side, judged.verdict.ruling == Ruling::NoEffect)
        {
            report.blocks.push(Block::Grid(differences_grid(question, base, side)).detail());
            report.notes.extend(
                side.summary
                    .figures
                    .iter()
                    .find(|figure| figure.unsettled && figure.name == "gold")
                    .map(|_| format!("With {name} the mean of `gold` has not settled, so its figures are rough.")),
            );
        }
    }
    let failures = comparisons.iter().flat_map(|comparison| {
        comparison
            .variants
            .iter()
            .enumerate()
            .filter(|(_, judged)| comparison.base.is_err() || judged.side.is_err())
            .map(move |(index, _)| (comparison, index))
    });
    report.notes.extend(
        failures
            .take(3)
            .map(|(comparison, index)| format!("{}: {}", question.variants[index].name, cause(comparison, index))),
    );
    report
}

fn ruling(judged: &Judged) -> String {
    format!("{}{}", judged.verdict.ruling.words(), if judged.verdict.close_call { " (a close call)" } else { "" })
}

/// "too generous at level=9 to 12; balanced at level=13 to 20".
fn ruling_along(question: &Question, comparisons: &[Comparison], variant: usize) -> String {
    let stretches: Vec<&[Comparison]> =
        comparisons.chunk_by(|a, b| a.variants[variant].verdict.ruling == b.variants[variant].verdict.ruling).collect();
    let stretch = |stretch: &&[Comparison]| {
        let [first, last] = [&stretch[0], &stretch[stretch.len() - 1]]
            .map(|comparison| Over::describe(&question.overs, &comparison.cell));
        let last = if question.overs.len() == 1 {
            last.split_once('=').map_or(last.as_str(), |(_, value)| value)
        } else {
            &last
        };
        format!(
            "{} at {first}{}",
            stretch[0].variants[variant].verdict.ruling.words(),
            if stretch.len() > 1 { format!(" to {last}") } else { String::new() }
        )
    };
    match question.overs.len() {
        0 => ruling(&comparisons[0].variants[variant]),
        _ => stretches
            .iter()
            .take(6)
            .map(stretch)
            .chain((stretches.len() > 6).then(|| "and so on".into()))
            .collect::<Vec<_>>()
            .join("; "),
    }
}

/// "making one good wand at level 11".
fn subject(question: &Question, comparison: &Comparison) -> String {
    let base = &question.base;
    let what = match &base.plan[..] {
        [step]
            if !base.repeats()
                && step.times.is_none()
                && step.until.iter().map(|(name, _)| name.as_str()).eq(base.library.successes(step.activity)) =>
        {
            if step.until[0].0 == "made" {
                format!("making one good {}", step.label)
            } else {
                format!("one success at `{}`", step.label)
            }
        }
        _ => format!(
            "the plan of \"{}\"{}",
            base.title,
            base.days.map(|days| format!(" over {} days", number(days))).unwrap_or_default()
        ),
    };
    what + &comparison
        .level
        .filter(|_| question.overs.iter().all(|over| !over.name.ends_with("level")))
        .map(|level| format!(" at level {}", number(level)))
        .unwrap_or_default()
}

fn success_of(finding: &Finding) -> String {
    if finding.makes { format!("a good {}", finding.step) } else { format!("a success at `{}`", finding.step) }
}

/// "a good wand costs 18% less: 5,210 gp, not 6,350".
fn in_words(finding: &Finding) -> String {
    let (old, new, thing) = (finding.base.mean, finding.variant.mean, success_of(finding));
    let [old_text, new_text] = [finding.base, finding.variant].map(|estimate| {
        if estimate.margin() > 1e-4 * estimate.mean.abs() { figures::mean(estimate) } else { rough(estimate.mean, 4) }
    });
    let by = if old == 0.0 { String::new() } else { format!("{} ", rough_percent(((new - old) / old).abs())) };
    match finding.aspect {
        Aspect::Gold => {
            format!("{thing} costs {by}{}: {new_text} gp, not {old_text}", if new < old { "less" } else { "more" })
        }
        Aspect::Days => format!(
            "{thing} takes {by}{}: {new_text} days, not {old_text}",
            if new < old { "less time" } else { "longer" }
        ),
        Aspect::Curses => {
            format!("{} of the tries at `{}` are cursed, not {}", rough_percent(new), finding.step, rough_percent(old))
        }
        Aspect::Yield => format!("`{}` succeeds {new_text} times in a career, not {old_text}", finding.step),
        Aspect::Profit => format!("the profit is {new_text} gp {}, not {old_text}", finding.step),
        Aspect::Success => format!(
            "`{}` {}",
            finding.step,
            if finding.gain.mean > 0.0 { "succeeds only with this change" } else { "no longer succeeds at all" }
        ),
    }
}

fn cause(comparison: &Comparison, variant: usize) -> String {
    let Judged { side, verdict, why_not, .. } = &comparison.variants[variant];
    let weightiest = |side: f64| {
        verdict.findings.iter().find(|finding| finding.gain.mean * side > 0.0).map(in_words).unwrap_or_default()
    };
    let moved = verdict
        .ledgers
        .iter()
        .take(3)
        .map(|(name, old, new)| format!("`{name}` goes from {} to {}", rough(old.mean, 3), rough(new.mean, 3)));
    let sentence = match (verdict.ruling, &comparison.base, side) {
        (_, Err(error), Err(_)) => format!("neither side can succeed: {error}"),
        (Ruling::Unknown, Err(error), _) | (Ruling::Unknown, _, Err(error)) => {
            format!("a career fails: {}", error.brief())
        }
        (_, _, Err(error)) => format!("with this change he never succeeds: {error}"),
        (_, Err(error), _) => format!("he succeeds only with this change; without it, {error}"),
        (Ruling::NoEffect, ..) if why_not.is_empty() => {
            "every career comes out the same: none gets far enough for the change to matter, or nothing is changed"
                .into()
        }
        (Ruling::NoEffect, ..) => format!("every career comes out the same: {}", list(why_not, "and")),
        (Ruling::TooGenerous, ..) => weightiest(1.0),
        (Ruling::TooHarsh, ..) => weightiest(-1.0),
        (Ruling::TradeOff, ..) => format!("{}; but {}", weightiest(1.0), weightiest(-1.0)),
        _ => {
            let largest = verdict.findings.iter().find(|finding| finding.gain.mean.abs() > 1e-9);
            let largest = largest.map_or("no success costs more or less, and no curse is likelier".into(), |finding| {
                format!("the largest change: {}", in_words(finding))
            });
            if verdict.ledgers.is_empty() { largest } else { format!("{largest}. But {}", list(moved, "and")) }
        }
    };
    capitalised(&sentence) + "."
}

fn worth(comparison: &Comparison, judged: &Judged) -> Option<String> {
    let (step, levels) = judged.levels.as_ref()?;
    let amount = match significant((levels.abs() * 10.0).round() / 10.0, 3).as_str() {
        "0" => "less than a tenth of a level".into(),
        "1" => "about 1 level".into(),
        amount => format!("about {amount} levels"),
    };
    let level = significant(((comparison.level? + levels) * 10.0).round() / 10.0, 3);
    let verb = if *levels > 0.0 { "is worth" } else { "sets him back" };
    Some(format!("In gold it {verb} {amount}: without it, a success at `{step}` costs the same at level {level}."))
}

fn finding_name(finding: &Finding) -> String {
    match finding.aspect {
        Aspect::Gold | Aspect::Success => format!("{}: gold per success", finding.step),
        Aspect::Days => format!("{}: days per success", finding.step),
        Aspect::Curses => format!("{}: cursed tries", finding.step),
        Aspect::Yield => format!("{}: successes", finding.step),
        Aspect::Profit => format!("profit {}", finding.step),
    }
}

fn change_of(finding: &Finding) -> String {
    let (old, new) = (finding.base.mean, finding.variant.mean);
    let signed =
        |value: f64| format!("{}{}", if value > 0.0 { "+" } else { "" }, significant((value * 1e6).round() / 1e6, 2));
    match finding.aspect {
        Aspect::Curses => {
            let points = signed(100.0 * (new - old));
            format!("{points} point{}", if points.trim_start_matches(['+', '-']) == "1" { "" } else { "s" })
        }
        _ if old == 0.0 || finding.aspect == Aspect::Success => GAP.into(),
        _ => format!("{}%", signed(100.0 * (new - old) / old.abs())),
    }
}

/// Both sides spend nothing, or have no curses: there is nothing to tell.
fn is_telling(finding: &&Finding) -> bool {
    finding.aspect != Aspect::Success && (finding.base.mean != 0.0 || finding.variant.mean != 0.0)
}

fn findings_grid(judged: &Judged) -> Grid {
    let row = |finding: &Finding| {
        let show = if finding.aspect == Aspect::Curses { figures::percent } else { figures::with_margin };
        let counts = if finding.gain.mean.abs() <= 1.0 {
            ""
        } else if finding.is_within_profit {
            "counted in the profit"
        } else if finding.gain.mean > 0.0 {
            "better for the player"
        } else {
            "worse for the player"
        };
        vec![finding_name(finding), show(finding.base), show(finding.variant), change_of(finding), counts.into()]
    };
    Grid {
        rows: judged.verdict.findings.iter().filter(is_telling).map(row).collect(),
        ..Grid::new(&["judged", "before", "after", "change", ""], 1..4)
    }
}

fn measures(question: &Question, base: &Measured, side: &Measured) -> Vec<Measure> {
    let mut measures = shared_measures(base, side);
    measures.extend(question.measures.iter().filter(|measure| measure.percentile.is_some()).cloned());
    measures
}

fn differences_grid(question: &Question, base: &Measured, side: &Measured) -> Grid {
    let is_main = |measure: &Measure| {
        base.summary
            .figure(&measure.metric)
            .or(side.summary.figure(&measure.metric))
            .is_some_and(|figure| !matches!(figure.kind, None | Some(MetricKind::Share)))
    };
    let row = |measure: Measure| {
        let difference = side
            .difference(base, &measure)
            .filter(|difference| difference.mean != 0.0 || measure.percentile.is_some())?;
        let [old, new] = [base, side].map(|side| measure.of(&side.summary).map_or(GAP.into(), figures::mean));
        Some(vec![measure.name, old, new, figures::change(difference)])
    };
    Grid {
        rows: measures(question, base, side).into_iter().filter(is_main).filter_map(row).collect(),
        ..Grid::new(&["per career", "before", "after", "difference"], 1..4)
    }
}

fn table(question: &Question, comparisons: &[Comparison]) -> Table {
    let columns =
        ["variant", "metric", "base", "mean", "difference", "std_error", "percent", "verdict", "close_call", "cause"];
    let mut table = Table {
        json_only: 3,
        ..Table::new("compare", question.overs.iter().map(|over| over.name.as_str()).chain(columns))
    };
    for comparison in comparisons {
        for (index, (variant, judged)) in question.variants.iter().zip(&comparison.variants).enumerate() {
            let (base, side) = (comparison.base.as_ref().ok(), judged.side.as_ref().ok());
            let verdict = [
                judged.verdict.ruling.words().into(),
                Cell::Truth(judged.verdict.close_call),
                (&cause(comparison, index)).into(),
            ];
            for measure in base
                .or(side)
                .zip(side.or(base))
                .map_or(vec![Measure::new("gold")], |(base, side)| measures(question, base, side))
            {
                let [old, new] = [base, side].map(|side| Some(measure.of(&side?.summary)?.mean));
                let difference: Option<Estimate> =
                    side.zip(base).and_then(|(side, base)| side.difference(base, &measure));
                let percent = difference.zip(old).map(|(difference, old)| 100.0 * difference.mean / old.abs());
                let figures = [
                    old,
                    new,
                    difference.map(|difference| difference.mean),
                    difference.and_then(|difference| difference.error),
                    percent,
                ]
                .map(Cell::from);
                table.rows.push(
                    cell_values(&question.overs, &comparison.cell)
                        .chain([(&variant.name).into(), (&measure.name).into()])
                        .chain(figures)
                        .chain(verdict.clone())
                        .collect(),
                );
            }
        }
    }
    table
}

fn verdict_table(question: &Question, comparisons: &[Comparison]) -> Table {
    let mut table = Table::new(
        "verdicts",
        question.overs.iter().map(|over| over.name.as_str()).chain([
            "variant",
            "verdict",
            "close_call",
            "levels",
            "cause",
        ]),
    );
    for comparison in comparisons {
        for (index, (variant, judged)) in question.variants.iter().zip(&comparison.variants).enumerate() {
            let (levels, verdict) = (judged.levels.as_ref().map(|(_, levels)| *levels), &judged.verdict);
            let cells = [
                (&variant.name).into(),
                verdict.ruling.words().into(),
                Cell::Truth(verdict.close_call),
                levels.into(),
                (&cause(comparison, index)).into(),
            ];
            table.rows.push(cell_values(&question.overs, &comparison.cell).chain(cells).collect());
        }
    }
    table
}

/// The weightiest finding of each variant, in tolerances: as bars, or as lines along `--over`.
fn chart(question: &Question, comparisons: &[Comparison]) -> Option<Chart> {
    let gain = |finding: &Finding| (finding.gain.mean * question.tolerance).clamp(-10.0, 10.0);
    let axis_title =
        format!("better for the player by (curses count double; past {} it counts)", rough_percent(question.tolerance));
    let plot = if let [over] = &question.overs[..] {
        let point = |judged: &Judged| {
            Some(Point::new(judged.verdict.findings.first().map_or(0.0, gain), None)).filter(|_| judged.side.is_ok())
        };
        let points = |index: usize| {
            comparisons
                .iter()
                .map(|comparison| point(&comparison.variants[index]).filter(|_| comparison.base.is_ok()))
                .collect()
        };
        let lines = question
            .variants
            .iter()
            .enumerate()
            .map(|(index, variant)| Line { name: variant.name.clone(), points: points(index) })
            .collect();
        Plot::Lines(Lines {
            x_title: over.name.clone(),
            y_title: "largest gain for the player".into(),
            positions: positions(over),
            percent: true,
            lines,
            levels: vec![question.tolerance, -question.tolerance],
        })
    } else {
        let aspects = [
            (Aspect::Gold, "gold per success", 1),
            (Aspect::Days, "days per success", 0),
            (Aspect::Curses, "cursed tries", 3),
            (Aspect::Profit, "profit", 2),
            (Aspect::Yield, "successes", 4),
        ];
        let [comparison] = comparisons else { return None };
        let shown: Vec<_> = aspects
            .into_iter()
            .filter(|(aspect, ..)| {
                comparison
                    .variants
                    .iter()
                    .flat_map(|judged| &judged.verdict.findings)
                    .any(|finding| finding.aspect == *aspect && !finding.is_within_profit)
            })
            .collect();
        let bars = |judged: &Judged| {
            let weightiest = |aspect| {
                judged.verdict.findings.iter().filter(is_telling).find(|finding| {
                    finding.aspect == aspect && !finding.is_within_profit && finding.gain.mean.abs() > 1e-9
                })
            };
            shown
                .iter()
                .enumerate()
                .filter_map(|(series, (aspect, ..))| {
                    weightiest(*aspect).map(|finding| Bar { series, value: gain(finding), label: change_of(finding) })
                })
                .collect()
        };
        let rows = question
            .variants
            .iter()
            .zip(&comparison.variants)
            .map(|(variant, judged)| (variant.name.clone(), bars(judged)))
            .collect();
        let series = shown.iter().map(|(_, name, shade)| ((*name).into(), *shade)).collect();
        Plot::Bars(Bars {
            axis_title,
            percent: true,
            arrangement: Arrangement::SideBySide,
            series,
            rows,
            marks: vec![question.tolerance, -question.tolerance],
        })
    };
    Some(Chart { name: "changes", title: "What each change does for the player".into(), plot })
}
