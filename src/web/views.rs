//! What the page can ask for, and the study and report behind each.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::form::form;
use super::settings::{Own, Settings};
use crate::catalogue::{Catalogue, Reading};
use crate::engine::Progress;
use crate::error::{Error, ErrorKind, Result};
use crate::lang::Shelf;
use crate::report::chart::Plot;
use crate::report::{self, Report, blocks_to_html, to_html};
use crate::scenario::{Method, Over, Scenario, Variant};
use crate::study::compare::{Question, compare};
use crate::study::price::{MOST_CAREERS, Terms, price};
use crate::study::replay::{Pick, replay};
use crate::study::run::run_in_stages;
use crate::study::sweep::sweep;
use crate::study::verdict::TOLERANCE;
use crate::text::number;

/// Drawing a partial result takes time from the run, so they come no closer than this.
const REDRAW: Duration = Duration::from_millis(150);
/// A sweep's cells share this many careers, unless the form says how many each is to have.
const SWEEP_CAREERS: u64 = 4_000_000;
const MOST_CELLS: usize = 2_500;

#[derive(Deserialize)]
pub struct Request {
    /// A newer request on the same channel cancels an older one.
    pub channel: String,
    settings: Settings,
    view: View,
    /// Asks for files to save instead of something to show.
    #[serde(default)]
    download: Option<Download>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum View {
    Form,
    Run,
    Verdict {
        pinned: Settings,
    },
    Sweep {
        overs: Vec<String>,
    },
    Journal {
        career: Option<u64>,
        bar: Option<(String, f64, f64)>,
    },
    /// `content` has one character for each byte of the file.
    Price {
        name: String,
        content: String,
        wage: f64,
        markup: f64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Download {
    Scenario,
    Tables,
    Report,
}

pub fn answer(request: &Request, own: &Own, progress: &Progress, send: &dyn Fn(Value)) {
    match work(request, own, progress, send) {
        Ok(last) => send(last),
        Err(error) if error.kind() == ErrorKind::Cancelled => {}
        Err(error) => send(json!({ "error": mistake(&error) })),
    }
}

/// The message, and the field or the stretch of a rulebook that it is about. Positions count as JavaScript does.
fn mistake(error: &Error) -> Value {
    let Some(place) = error.place() else { return json!({ "message": error.brief() }) };
    let [start, end] = [place.span.start, place.span.end].map(|byte| place.source.text[..byte].encode_utf16().count());
    let book = place.source.name.strip_suffix(".rules").filter(|_| place.source.setting.is_none());
    json!({ "message": error.brief(), "field": place.source.setting, "book": book, "line": place.line(), "start": start, "end": end })
}

fn work(
    Request { settings, view, download, .. }: &Request,
    own: &Own,
    progress: &Progress,
    send: &dyn Fn(Value),
) -> Result<Value> {
    if let View::Form = view {
        return Ok(json!({ "form": form(settings, own)? }));
    }
    let scenario = settings.scenario(own)?;
    if *download == Some(Download::Scenario) {
        let own_books = scenario.own_books().map(|book| (format!("{}.rules", book.name), book.source.text.clone()));
        return Ok(
            json!({ "files": std::iter::once(("scenario.toml".to_owned(), scenario.to_toml())).chain(own_books).collect::<Vec<_>>() }),
        );
    }
    let command = |words: &[&str]| settings.command(own, &scenario, words);
    let (report, command) = match view {
        View::Form | View::Run => {
            let (command, mut drawn) = (command(&["run", "TARGET"]), None::<Instant>);
            let run = run_in_stages(&scenario, progress, |so_far| {
                if download.is_none() && drawn.is_none_or(|drawn| drawn.elapsed() > REDRAW) {
                    so_far()
                        .and_then(|run| shown(&report::run::report(&run), &command, false))
                        .into_iter()
                        .for_each(send);
                    drawn = Some(Instant::now());
                }
            })?;
            (report::run::report(&run), command)
        }
        View::Verdict { pinned } => verdict(pinned, settings, scenario, own, progress)?,
        View::Sweep { overs } => {
            let parsed = overs.iter().map(|over| Over::parse(&scenario, over)).collect::<Result<Vec<_>>>()?;
            let cells = Over::cells(&scenario, &parsed)?.len();
            if parsed.is_empty() || cells > MOST_CELLS {
                return Err(Error::new("a sweep here takes one or two fields, and at most 2,500 cells")
                    .hint("`downtime sweep` takes more"));
            }
            let careers = if settings.careers.is_empty() {
                scenario.careers.min(10_u64.pow((SWEEP_CAREERS / cells as u64).ilog10()))
            } else {
                scenario.careers
            };
            let words: Vec<&str> =
                ["sweep", "TARGET"].into_iter().chain(overs.iter().flat_map(|over| ["--over", over])).collect();
            let command = Settings { careers: careers.to_string(), ..settings.clone() }.command(own, &scenario, &words);
            (
                report::sweep::report(&sweep(
                    &Scenario { careers, ..scenario },
                    parsed,
                    Vec::new(),
                    &Method::Sample,
                    progress,
                )?),
                command,
            )
        }
        View::Journal { career, bar } => {
            let pick = bar.clone().map_or(Pick::Number(career.unwrap_or(1).max(1)), |(metric, low, high)| {
                Pick::Within(metric, low, high)
            });
            let journal = replay(&scenario, &pick, progress)?;
            let mut report = report::journal::report(&journal);
            report.notes.extend(journal.totals.as_ref().err().map(Error::brief));
            let command = command(&["replay", "TARGET", "--career", &journal.career.to_string()]);
            if download.is_none() {
                let mut line = shown(&report, &command, true)?;
                line["career"] = journal.career.into();
                return Ok(line);
            }
            (report, command)
        }
        View::Price { name, content, wage, markup } => {
            if *wage < 0.0 || *markup < 1.0 {
                return Err(Error::new("the wage must be at least 0, and the markup at least 1"));
            }
            let (recipes, has_default) = Scenario {
                plan: if scenario.plan.len() == 1 { scenario.plan.clone() } else { Vec::new() },
                ..scenario.clone()
            }
            .recipes()?;
            let bytes: Vec<u8> = content.chars().map(|character| character as u8).collect();
            let catalogue =
                Catalogue::read(name, &bytes, Reading { recipes, has_default, columns: Vec::new(), decimal: None })?;
            let prices = price(
                catalogue,
                Terms {
                    overs: Vec::new(),
                    batch: 1,
                    wage: *wage,
                    markup: *markup,
                    exact: false,
                    most_careers: MOST_CAREERS,
                },
                progress,
            )?;
            let command = command(&[
                "price",
                name,
                "--scenario",
                "TARGET",
                "--wage",
                &wage.to_string(),
                "--markup",
                &markup.to_string(),
            ]);
            // No command takes its character from a plan of several steps.
            let command = if scenario.plan.len() == 1 { command } else { String::new() };
            (report::price::report(&prices, Shelf::name_of(name)), command)
        }
    };
    match download {
        None => shown(&report, &command, true),
        Some(Download::Report) => Ok(json!({ "files": [("report.html", to_html(&Report { command, ..report })?)] })),
        Some(_) => Ok(
            json!({ "files": report.tables.iter().map(|table| Ok((format!("{}.csv", table.name), String::from_utf8_lossy(&table.to_file()?).into_owned()))).collect::<Result<Vec<_>>>()? }),
        ),
    }
}

/// The settings in the form against the pinned ones.
fn verdict(
    pinned: &Settings,
    settings: &Settings,
    scenario: Scenario,
    own: &Own,
    progress: &Progress,
) -> Result<(Report, String)> {
    let base = Scenario { careers: scenario.careers, seed: scenario.seed, ..pinned.scenario(own)? };
    let change = |name: &String| {
        let setting = scenario.setting(name).ok().filter(|_| settings.set.get(name) != pinned.set.get(name))?;
        Some(format!("{}={}", scenario.shortest_name(&setting), scenario.text_of(&setting)?))
    };
    let names: std::collections::BTreeSet<&String> = settings.set.keys().chain(pinned.set.keys()).collect();
    let is_form_only = settings.books == pinned.books && settings.target(own) == pinned.target(own);
    let changes = names.into_iter().filter_map(change).collect::<Vec<_>>().join("; ");
    let name = if !is_form_only {
        "scenario.toml".into()
    } else if changes.is_empty() {
        "Nothing changed".into()
    } else {
        changes
    };
    let command = Settings { careers: settings.careers.clone(), seed: settings.seed.clone(), ..pinned.clone() }
        .command(own, &base, &["compare", "TARGET", "--vs", &name]);
    let variants = vec![Variant { name: if is_form_only { name } else { "Your changes".into() }, scenario }];
    let question = Question {
        base,
        variants,
        overs: Vec::new(),
        measures: Vec::new(),
        tolerance: TOLERANCE,
        method: Method::Sample,
    };
    Ok((report::compare::report(&question, &compare(&question, progress)?), command))
}

/// A report for the page, with the areas of its histograms that can be clicked.
fn shown(report: &Report, command: &str, done: bool) -> Result<Value> {
    let histograms = report.charts().filter_map(|chart| {
        if let Plot::Histogram(histogram) = &chart.plot { Some((chart.name, histogram)) } else { None }
    });
    let bars = histograms.flat_map(|(chart, histogram)| {
        histogram.areas().map(move |(bin, area)| {
            let label =
                format!("Read a career with {} from {} to {}", histogram.metric, number(bin.low), number(bin.high));
            json!({ "chart": chart, "area": area, "label": label, "bar": (&histogram.metric, bin.low, bin.high) })
        })
    });
    Ok(
        json!({ "title": report.title, "subtitle": report.subtitle, "html": blocks_to_html(report)?, "bars": bars.collect::<Vec<_>>(), "command": command, "done": done }),
    )
}
