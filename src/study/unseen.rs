//! How far the careers that a sample has not met could move its figures.

use crate::compile::{Compiled, Layout};
use crate::engine::rare::{RarePath, rare_paths};
use crate::error::{Note, Remedy};
use crate::metric::{Key, Kind};
use crate::program::luck::Luck;
use crate::scenario::Scenario;
use crate::stats::Summary;
use crate::text::significant;

/// What no career met comes no more often than this in as many careers, 19 times in 20.
pub const MOST_MISSED: f64 = 3.0;
/// The instructions that a run which stops by itself spends on finding rare paths.
const THOROUGH_WORK: u64 = 30_000_000;
/// A run of a fixed length plays one career singly for every so many, which takes a fiftieth of its time.
const CAREERS_FOR_EACH_PROBE: u64 = 8_000;
const LEAST_WORK: u64 = 30_000;
/// A fixed run is flagged for a swing of this many times a usual career, that could move the mean by this share.
const DISASTER: f64 = 20.0;
const LEAST_SHIFT: f64 = 1e-3;

pub struct Unseen<'c> {
    layout: &'c Layout,
    paths: Vec<RarePath>,
}

/// The worst that one rare path can do to a figure.
#[derive(Clone, Copy, Default)]
pub struct Risk {
    /// To one career.
    pub swing: f64,
    /// To the mean.
    pub shift: f64,
}

impl<'c> Unseen<'c> {
    pub fn thoroughly(scenario: &Scenario, compiled: &'c Compiled) -> Self {
        Unseen {
            layout: &compiled.layout,
            paths: rare_paths(&compiled.program, Luck::new(scenario.seed), |_| THOROUGH_WORK),
        }
    }

    pub fn in_passing(scenario: &Scenario, compiled: &'c Compiled) -> Self {
        let probes = scenario.careers / CAREERS_FOR_EACH_PROBE;
        let work = |career: u64| career.saturating_mul(probes).clamp(LEAST_WORK, THOROUGH_WORK);
        Unseen { layout: &compiled.layout, paths: rare_paths(&compiled.program, Luck::new(scenario.seed), work) }
    }

    /// If so many of the summary's careers had taken a rare path, or as many as its stated chance allows.
    pub fn risk(&self, summary: &Summary, key: &Key, careers_on_it: f64) -> Risk {
        let share = careers_on_it / summary.careers.unwrap_or(1) as f64;
        let weights = match (self.layout.total(key), self.layout.ratio(key)) {
            (Some(total), _) => vec![(total.output, 1.0)],
            (_, Some(ratio)) => {
                let divisor = summary.output_means[ratio.denominator];
                vec![(ratio.numerator, 1.0 / divisor), (ratio.denominator, -summary.mean(key) / divisor)]
            }
            _ => Vec::new(),
        };
        let risk = |path: &RarePath| {
            let swing = weights.iter().map(|(output, weight)| weight * path.swings[*output]).sum::<f64>().abs();
            Risk { swing, shift: swing * path.chance.min(share) }
        };
        let finite = self.paths.iter().map(risk).filter(|risk| risk.shift.is_finite());
        finite.max_by(|a, b| a.shift.total_cmp(&b.shift)).unwrap_or_default()
    }

    /// Marks as unsettled the totals whose margins leave out a disaster that no career met, and tells of the first.
    pub fn flag(&self, summary: &mut Summary) -> Option<Note> {
        let mut note = None;
        let is_amount = |kind: &Kind| kind.is_ledger() || matches!(kind, Kind::Value | Kind::Profit);
        for metric in self.layout.metrics().filter(|metric| is_amount(&metric.key.kind)).take(16) {
            let risk = self.risk(summary, &metric.key, MOST_MISSED);
            let Some(figure) = summary.figure_mut(&metric.key) else { continue };
            let Some(total) = &figure.total else { continue };
            let size = total.mean.mean.abs();
            let is_disaster = size > 0.0 && risk.swing > DISASTER * size.max(total.std_dev.unwrap_or(f64::INFINITY));
            if is_disaster && risk.shift > (3.0 * total.mean.margin()).max(LEAST_SHIFT * size) {
                figure.unsettled = true;
                note.get_or_insert_with(|| risk.note(&metric.name));
            }
        }
        note
    }
}

impl Risk {
    fn note(self, metric: &str) -> Note {
        let (swing, shift) = (significant(self.swing, 3), significant(self.shift, 2));
        Note::new(format!(
            "The rules let a rare career move `{metric}` by {swing}. None of these did, so its mean may be off by as much as {shift}."
        ))
        .with([Remedy::give("exact", "", "for the true mean"), Remedy::give("precision", "1%", "to wait for such careers")])
    }
}
