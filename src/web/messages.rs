//! What the page sends, and the lines of JSON that it gets back.

use std::cell::Cell;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::form::form;
use super::settings::{Own, SCENARIO_FILE, Settings};
use super::views::{Asking, View};
use super::wording::OnThePage;
use crate::engine::Progress;
use crate::error::{Error, ErrorKind, Note, Result};
use crate::questions::Partial;
use crate::report::Report;
use crate::report::chart::Plot;
use crate::request::{Request, Shell};
use crate::scenario::Scenario;
use crate::text::number;

/// Drawing a partial result takes time from the run, so they come no closer than this.
const REDRAW: Duration = Duration::from_millis(150);

#[derive(Deserialize)]
pub struct Message {
    /// A newer message on the same channel cancels an older one.
    pub channel: String,
    settings: Settings,
    view: View,
    /// Asks for files to save instead of something to show.
    #[serde(default)]
    download: Option<Download>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Download {
    Scenario,
    Tables,
    Report,
}

impl Message {
    pub fn reply(&self, own: &Own, progress: &Progress, send: &dyn Fn(Value)) {
        match self.last_line(own, progress, send) {
            Ok(last) => send(last),
            Err(error) if error.kind() == ErrorKind::Cancelled => {}
            Err(error) => send(json!({ "error": mistake(&error) })),
        }
    }

    fn last_line(&self, own: &Own, progress: &Progress, send: &dyn Fn(Value)) -> Result<Value> {
        if let View::Form = self.view {
            return Ok(json!({ "form": form(&self.settings, own)? }));
        }
        let files = match self.download {
            None => return shown(&self.report(own, progress, Some(send))?, true),
            Some(Download::Scenario) => scenario_files(&self.settings.open(own)?.1),
            Some(Download::Report) => {
                vec![("report.html".into(), self.report(own, progress, None)?.to_html(&OnThePage)?)]
            }
            Some(Download::Tables) => {
                let mut files = Vec::new();
                for table in self.report(own, progress, None)?.tables() {
                    files.push((
                        format!("{}.csv", table.name()),
                        String::from_utf8_lossy(&table.to_file()?).into_owned(),
                    ));
                }
                files
            }
        };
        Ok(json!({ "files": files }))
    }

    /// Partial results go to `send`.
    fn report(&self, own: &Own, progress: &Progress, send: Option<&dyn Fn(Value)>) -> Result<Report> {
        let Asking { request, files, mut typed } = self.view.asking(&self.settings, own)?;
        let drawn = Cell::new(None::<Instant>);
        let draw = |so_far: Partial| {
            if let Some(send) = send
                && drawn.get().is_none_or(|drawn| drawn.elapsed() > REDRAW)
            {
                let command = typed.command_line(Shell::of_user());
                if let Ok(line) = so_far().and_then(|report| shown(&Report { command, ..report }, false)) {
                    send(line);
                }
                drawn.set(Some(Instant::now()));
            }
        };
        let mut report = request.prepare(&files)?.answer(progress, Some(&draw))?;
        if let Request::Replay(replay) = &mut typed {
            (replay.within, replay.career) = (None, report.career);
        }
        report.command = typed.command_line(Shell::of_user());
        if let Some(failure) = report.failure.take() {
            report.notes.push(Note::new(failure.brief_in(&OnThePage)));
        }
        Ok(report)
    }
}

fn scenario_files(scenario: &Scenario) -> Vec<(String, String)> {
    let mut files = vec![(SCENARIO_FILE.to_owned(), scenario.to_toml())];
    files.extend(scenario.own_books().map(|book| (format!("{}.rules", book.name), book.source.text.clone())));
    files
}

/// The message, and the field or the stretch of a rulebook that it is about. Positions count as JavaScript does.
fn mistake(error: &Error) -> Value {
    let message = error.brief_in(&OnThePage);
    let Some(place) = error.place() else { return json!({ "message": message }) };
    let [start, end] = [place.span.start, place.span.end].map(|byte| place.source.text[..byte].encode_utf16().count());
    let book = place.source.name().strip_suffix(".rules").filter(|_| place.source.setting.is_none());
    json!({ "message": message, "field": place.source.setting, "book": book, "line": place.line(), "start": start, "end": end })
}

/// A report for the page, with the areas of its histograms that can be clicked.
fn shown(report: &Report, done: bool) -> Result<Value> {
    let mut bars = Vec::new();
    for chart in report.charts() {
        let Plot::Histogram(histogram) = &chart.plot else { continue };
        for (bin, area) in histogram.areas() {
            let label =
                format!("Read a career with {} from {} to {}", histogram.metric, number(bin.low), number(bin.high));
            bars.push(json!({ "chart": chart.name, "area": area, "label": label, "bar": (&histogram.metric, bin.low, bin.high) }));
        }
    }
    let Report { title, subtitle, command, career, .. } = report;
    let html = report.to_html_body(&OnThePage)?;
    Ok(
        json!({ "title": title, "subtitle": subtitle, "html": html, "bars": bars, "command": command, "career": career, "done": done }),
    )
}
