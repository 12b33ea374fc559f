//! The report of `best`: the answer and how to play, then what each choice is worth.

use super::charts;
use super::outcome::{BestPlay, Certainty, Outcome};
use super::study::{Approach, Study};
use super::words::{Rule, in_a_sentence, question};
use crate::compile::StepLayout;
use crate::error::Note;
use crate::metric::{Account, Key, Kind, Metric};
use crate::report::figures::{self, GAP, rough_percent};
use crate::report::{Attachment, Block, Cell, Grid, Report, Table};
use crate::scenario::{Choice, Method, Order};
use crate::stats::{Estimate, Figure, Summary};
use crate::strategy::{Pump, is_same};
use crate::text::{capitalised, printable, significant};

pub const FILES: &[&str] = &["best.csv", "play.toml", "time", "play", "play-2", "play-3"];
const PICTURES: usize = 3;
/// More rules than this are numbered.
const MOST_IN_A_SENTENCE: usize = 4;
const MOST_SETTINGS: usize = 6;

pub fn report(study: &Study, outcome: Outcome) -> Report {
    let title = format!("{}: best play", study.base.title);
    let goal = format!("For {}", study.goal.in_words());
    let is_exact = study.approach == Approach::Exact;
    let mut report = Report::new(title, "").about(&study.base, &if is_exact { Method::Exact } else { Method::Sample });
    match outcome {
        Outcome::Best(found) => {
            report.subtitle = format!("{goal}. {}", figures::method(&study.base, found.best.careers));
            add_best_play(&mut report, *found);
        }
        Outcome::Pump { pump, settings, ordinary } => {
            let metric = ordinary
                .iter()
                .flat_map(|ordinary| &ordinary.figures)
                .find(|figure| figure.metric.name == study.goal.metric);
            report.subtitle = goal;
            report.tables.push(table(metric.map(|figure| &figure.metric.key), ordinary.as_deref(), None));
            add_pump(&mut report, study, &pump, &settings);
        }
    }
    report
}

fn add_pump(report: &mut Report, study: &Study, pump: &Pump, settings: &str) {
    let with = if settings.is_empty() { String::new() } else { format!(" with {settings}") };
    let lead = format!(
        "These rules have a money pump{with}: by {}, he makes `{}` better without end.",
        pump.way(),
        study.goal.metric
    );
    report.asides.push(lead.clone());
    report.add(Block::Lead(lead));
    report.add_text(if pump.takes_time {
        "Nothing makes him stop. Give the career a `deadline` to see what it brings in that time."
    } else {
        "It takes no time, so no deadline stops it. Let it take days, or limit how often he may do it."
    });
}

fn table(goal: Option<&Key>, ordinary: Option<&Summary>, best: Option<&Summary>) -> Table {
    let mut metrics: Vec<&Metric> = Vec::new();
    for figure in best.into_iter().chain(ordinary).flat_map(|summary| &summary.figures) {
        if metrics.iter().all(|metric| metric.key != figure.metric.key) {
            metrics.push(&figure.metric);
        }
    }
    let named =
        || [("goal", goal)].into_iter().chain(metrics.iter().map(|metric| (metric.name.as_str(), Some(&metric.key))));
    let rows = [("ordinary", ordinary), ("best", best)].into_iter().flat_map(|(play, summary)| {
        named().map(move |(name, key)| {
            let estimate = summary.zip(key).and_then(|(summary, key)| summary.estimate_or_zero(key));
            vec![
                Cell::from(play),
                name.into(),
                estimate.map(|estimate| estimate.mean).into(),
                estimate.and_then(|estimate| estimate.error).into(),
            ]
        })
    });
    Table::new("best", ["play", "metric", "mean", "std_error"]).with_rows(rows)
}

fn add_best_play(report: &mut Report, found: BestPlay) {
    report.tables.push(table(Some(&found.problem.metric.key), found.ordinary.as_ref(), Some(&found.best)));
    report.add(Block::Lead(found.headline()));
    let advice = found.advice();
    for (sites, rules) in &advice {
        let heading = found.heading(sites) + if found.is_thumb(sites[0]) { ", as a rule of thumb" } else { "" };
        if rules.len() <= MOST_IN_A_SENTENCE && in_a_sentence(rules).len() < 240 {
            report.add(Block::Lead(format!("{heading}: {}.", in_a_sentence(rules))));
            continue;
        }
        report.add(Block::Lead(format!("{heading}: the first of these that fits.")));
        for (number, Rule { when, answer }) in (1..).zip(rules) {
            let condition = if when.is_empty() { "Otherwise".into() } else { format!("If {when}") };
            report.add(Block::Lead(format!("({number}) {condition}: {answer}.")));
        }
    }
    report.add_text(found.certainty());
    if let Some(thumb) = found.thumb.as_ref().filter(|_| !found.is_ordinary) {
        let whole = "It is too large to tell in full; saved results have it as play.toml.";
        report.add_text(match thumb.value.zip(found.value_in(&found.best)) {
            Some((value, best)) => format!(
                "{whole} One who goes by these words gets {}, which is {} off the best.",
                found.amount(Estimate::exact(value)),
                found.change(Estimate::exact((value - best.mean).abs())).trim_start_matches('+')
            ),
            None => format!("{whole} These words alone would not bring every career to its end."),
        });
    }

    report
        .asides
        .extend(matches!(found.certainty, Certainty::FellBack | Certainty::Bounded(_)).then(|| found.certainty()));
    report.notes.extend(notes(&found));
    let picture = |(sites, _): &(Vec<usize>, _), name| {
        charts::regions(
            &found.teller(sites[0]),
            &found.play[sites[0]],
            found.is_thumb(sites[0]),
            name,
            found.heading(sites).replace('`', ""),
        )
    };
    let mut names = FILES[FILES.len() - PICTURES..].iter().peekable();
    for told in &advice {
        if let Some(chart) = names.peek().and_then(|name| picture(told, name)) {
            report.add(Block::Chart(chart));
            names.next();
        }
    }
    add_worth(report, &found);
    add_figures(report, &found);
    report.attachments.push(saved(found));
}

fn notes(found: &BestPlay) -> Option<Note> {
    let sign = found.problem.goal.sign();
    match found.ordinary.as_ref().map(|ordinary| found.value_in(ordinary).zip(found.value_in(&found.best))) {
        None if found.settings.is_empty() => {
            Some(Note::new("Ordinary play has no figures: it never ends, or is too large to solve."))
        }
        Some(Some((usual, best)))
            if sign * usual.mean > sign * best.mean && !is_same(usual.mean, best.mean) && found.settings.is_empty() =>
        {
            Some(Note::new(
                "Ordinary play does better only because a decision's formula goes by something that he cannot know, or by dice.",
            ))
        }
        _ => None,
    }
}

fn add_worth(report: &mut Report, found: &BestPlay) {
    let (scenario, best) = (&found.problem.scenario, found.value_in(&found.best));
    let sign = -found.problem.goal.sign();
    if !found.alone.is_empty() && !found.is_ordinary {
        let row = |(choice, gain): &(Choice, Estimate)| vec![question(scenario, *choice), found.change(*gain)];
        report.add(Block::Heading("What each choice gains alone".into()));
        report.add(Block::Grid(
            Grid::new(&["played well, with the others as usual", &found.problem.metric.name], 1..2)
                .with_rows(found.alone.iter().map(row)),
        ));
    }
    let mut others: Vec<(String, Estimate)> =
        found.next_best.iter().map(|(held, value)| (found.restriction(*held), *value)).collect();
    let behind = |(name, value): &(String, Estimate)| {
        let winner = found.settings[0].1.mean;
        (name.clone(), Estimate { mean: if is_same(value.mean, winner) { 0.0 } else { value.mean - winner }, ..*value })
    };
    others.extend(found.settings.iter().skip(1).take(MOST_SETTINGS).map(behind));
    others.sort_by(|a, b| (sign * a.1.mean).total_cmp(&(sign * b.1.mean)));
    if let Some(best) = best.filter(|_| !others.is_empty()) {
        let row =
            |(name, change): (String, Estimate)| vec![name, found.amount(best.plus(change)), found.change(change)];
        report.add(Block::Heading("The next best choices".into()));
        report.add(Block::Grid(
            Grid::new(
                &[
                    if found.best.careers.is_some() {
                        "instead, with the rest unchanged"
                    } else {
                        "instead, with the rest played well"
                    },
                    &found.problem.metric.name,
                    "change",
                ],
                1..3,
            )
            .with_rows(others.into_iter().map(row)),
        ));
    }
    if scenario.order == Order::Free && scenario.plan.len() > 1 {
        let share = |summary: &Summary, key: &Key| {
            Some(summary.mean(key) / summary.mean(&Key::TIME))
                .filter(|share| share.is_finite())
                .map_or(GAP.into(), rough_percent)
        };
        let row = |step: &StepLayout| {
            let time = step.key(Kind::Part(Account::Time));
            let usual = found.ordinary.as_ref().map_or(GAP.into(), |ordinary| share(ordinary, &time));
            vec![
                step.label.to_string(),
                significant(found.best.mean(&step.key(Kind::Tries)), 3),
                share(&found.best, &time),
                usual,
            ]
        };
        report.add(Block::Heading("How he spends his time".into()));
        let time = format!("share of the {}", found.best.terms.time);
        report.add_grid(
            Grid::new(&["step", "tries", &time, "in ordinary play"], 1..4).with_rows(found.best.steps.iter().map(row)),
            24,
            "best",
        );
        report.add(Block::Chart(charts::time(found)));
    }
}

fn add_figures(report: &mut Report, found: &BestPlay) {
    let row = |figure: &Figure| {
        let usual = found.ordinary.as_ref().and_then(|ordinary| ordinary.figure(&figure.metric.key));
        vec![figure.metric.name.clone(), usual.map_or(GAP.into(), figures::figure), figures::figure(figure)]
    };
    report.add(Block::Heading("Every figure".into()).detail());
    report.add(
        Block::Grid(
            Grid::new(&["per career", "ordinary play", "best play"], 1..3)
                .with_rows(found.best.figures.iter().map(row)),
        )
        .detail(),
    );
}

fn saved(found: BestPlay) -> Attachment {
    let text = move || {
        let (scenario, shortfall) = (found.saving)()?;
        let mut about = capitalised(&found.headline());
        if let Some(value) = shortfall {
            about += &format!(" Cut down to fit a file, it comes to {}.", significant(value, 9));
        }
        Ok(format!("# {}\n{}", printable(&about), scenario.to_standalone_toml()))
    };
    ("play.toml", Box::new(text))
}
