//! What the figures of a run say against themselves.

use crate::error::Note;
use crate::stats::Summary;
use crate::text::{quoted_list, rough};

const MOST_NAMED: usize = 6;

pub fn warnings(summary: &Summary) -> Vec<Note> {
    let mut notes = Vec::new();
    let totals = || summary.figures.iter().filter(|figure| !figure.metric.key.kind.is_ratio());
    let unsettled: Vec<&str> =
        totals().filter(|figure| figure.unsettled).map(|figure| figure.metric.name.as_str()).take(MOST_NAMED).collect();
    if !unsettled.is_empty() {
        notes.push(Note::new(format!(
            "The mean of {} has not settled: one career can outweigh a great many others, so it is unsettled whatever its error says. Go by the percentiles.",
            quoted_list(unsettled, "and")
        )));
    }
    for unable in summary.unable.iter().take(MOST_NAMED) {
        let times = rough(unable.times, 3);
        notes.push(Note::new(format!("`{}` is unable {times} times a career: {}.", unable.step, unable.reason)));
    }
    let without_percentiles: Vec<&str> = totals()
        .filter(|figure| figure.metric.key.kind.has_percentiles() && figure.distribution().is_none())
        .map(|figure| figure.metric.name.as_str())
        .collect();
    if summary.careers.is_none() && !without_percentiles.is_empty() {
        notes.push(Note::new(format!(
            "There are too many possible values of {} for exact percentiles; the means are exact.",
            quoted_list(without_percentiles, "and")
        )));
    }
    notes
}
