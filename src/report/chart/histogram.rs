//! How a metric is spread over careers, with its mean and percentiles marked.

use plotters::prelude::DrawingBackend;

use super::canvas::{Align, Axis, Canvas, Drawn, INK, LINE, QUIET, TOP, WIDTH, colour, text_width};
use crate::stats::Distribution;

pub const HEIGHT: f64 = 380.0;
const MOST_BINS: f64 = 60.0;
/// The share of careers at each end that may lie outside the picture.
const TAIL: f64 = 0.001;
const PLOT_TOP: f64 = TOP + 2.0 * LINE;
const PLOT_BOTTOM: f64 = HEIGHT - 56.0;

pub struct Histogram {
    pub metric: String,
    pub axis_title: String,
    pub bins: Vec<Bin>,
    /// Values to mark, with their labels; the first is the mean.
    pub marks: Vec<(f64, String)>,
    whole: bool,
}

#[derive(Clone, Copy)]
pub struct Bin {
    pub low: f64,
    pub high: f64,
    pub share: f64,
}

fn median_gap(points: &[(f64, f64)]) -> Option<f64> {
    let mut gaps: Vec<f64> = points.array_windows().map(|[a, b]| b.0 - a.0).collect();
    gaps.sort_by(f64::total_cmp);
    gaps.get(gaps.len() / 2).copied()
}

/// Where a few values stand out among many rarer ones: their spacing, and the commonest.
fn lattice(points: &[(f64, f64)], distribution: &Distribution) -> Option<(f64, f64)> {
    let (commonest, most) = *points.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let common: Vec<(f64, f64)> = points.iter().copied().filter(|(_, weight)| *weight >= 0.6 * most).collect();
    let gap = median_gap(&common).filter(|_| common.len() > 2 && 10 * common.len() < points.len())?;
    // Buckets blur the spacing, which is nearly always a round number.
    Some((if distribution.is_bucketed { format!("{gap:.1e}").parse().ok()? } else { gap }, commonest))
}

impl Histogram {
    pub fn new(metric: &str, axis_title: String, distribution: &Distribution, marks: Vec<(f64, String)>) -> Self {
        let few = distribution.points.len() <= 24;
        let (low, high) = (
            distribution.percentile(if few { 0.0 } else { TAIL }),
            distribution.percentile(if few { 1.0 } else { 1.0 - TAIL }),
        );
        let shown: Vec<(f64, f64)> =
            distribution.points.iter().copied().filter(|(value, _)| (low..=high).contains(value)).collect();
        // Bins a whole number of steps wide, so that values on a lattice do not draw a comb.
        let (step, on_lattice) = lattice(&shown, distribution)
            .filter(|(step, _)| !few && *step <= (high - low) / 15.0)
            .unwrap_or_else(|| (median_gap(&shown).unwrap_or((low.abs() / 50.0).max(1.0)), low));
        let width = step * (((high - low) / step + 1.0) / MOST_BINS).ceil().max(1.0);
        let start = on_lattice - step * (((on_lattice - low) / step).round() + 0.5);
        let mut bins: Vec<Bin> = (0..=((high - start) / width).min(2.0 * MOST_BINS) as usize)
            .map(|bin| Bin { low: start + width * bin as f64, high: start + width * (bin + 1) as f64, share: 0.0 })
            .collect();
        for (index, (value, weight)) in shown.iter().enumerate() {
            // A bucket stands for all the values around it, so it is shared between the bins that it overlaps.
            let neighbour = |other: Option<&(f64, f64)>| other.map_or(*value, |(other, _)| (other + value) / 2.0);
            let (from, to) = (neighbour(shown.get(index.wrapping_sub(1))), neighbour(shown.get(index + 1)));
            let (from, to) =
                if distribution.is_bucketed && to - from < 0.003 * value.abs() { (from, to) } else { (*value, *value) };
            let last = bins.len() - 1;
            for bin in
                &mut bins[(((from - start) / width) as usize).min(last)..=(((to - start) / width) as usize).min(last)]
            {
                bin.share += weight / distribution.total
                    * if to > from { (to.min(bin.high) - from.max(bin.low)).max(0.0) / (to - from) } else { 1.0 };
            }
        }
        Histogram {
            metric: metric.into(),
            axis_title,
            bins,
            marks,
            whole: shown.iter().all(|(value, _)| value.fract() == 0.0),
        }
    }

    fn x_axis(&self) -> Axis {
        let spare = if self.bins.len() < 4 { 2.0 * (self.bins[0].high - self.bins[0].low) } else { 0.0 };
        Axis {
            whole: self.whole,
            ..Axis::over(self.bins.iter().flat_map(|bin| [bin.low - spare, bin.high + spare]), 84.0, WIDTH - 36.0)
        }
    }

    /// Each bin that holds careers, with its left, top, width and height as shares of the picture.
    pub fn areas(&self) -> impl Iterator<Item = (Bin, [f64; 4])> {
        let x = self.x_axis();
        let area = move |bin: &Bin| {
            [
                x.at(bin.low) / WIDTH,
                PLOT_TOP / HEIGHT,
                (x.at(bin.high) - x.at(bin.low)) / WIDTH,
                (PLOT_BOTTOM - PLOT_TOP) / HEIGHT,
            ]
        };
        self.bins.iter().filter(|bin| bin.share > 0.0).map(move |bin| (*bin, area(bin)))
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) -> Drawn {
        let x = self.x_axis();
        let y = Axis {
            percent: true,
            ..Axis::over(self.bins.iter().map(|bin| bin.share).chain([0.0]), PLOT_BOTTOM, PLOT_TOP).padded()
        };
        canvas.y_ticks(y, x)?;
        for bin in self.bins.iter().filter(|bin| bin.share > 0.0) {
            canvas.rectangle(
                (x.at(bin.low) + 1.0, y.at(bin.share).min(y.from - 1.0)),
                (x.at(bin.high) - 1.0, y.from),
                colour(4),
            )?;
        }
        canvas.x_ticks(x, y.from, y.from)?;
        // The mean has the upper row to itself. A percentile whose label would run into the one before goes without.
        let mut free_from = f64::NEG_INFINITY;
        for (index, (value, label)) in
            self.marks.iter().enumerate().filter(|(_, (value, _))| (x.low..=x.high).contains(value))
        {
            let (at, half) = (x.at(*value), text_width(label) / 2.0);
            let centre = at.min(WIDTH - half - 4.0).max(if index == 0 { half } else { free_from + half });
            if index == 0 {
                canvas.line(&[(at, y.from), (at, y.to - 4.0)], colour(3), 2.0)?;
                canvas.text(label, (centre, TOP), Align::Centre, colour(3))?;
            } else if centre - at < half {
                canvas.line(&[(at, y.from), (at, y.to - 8.0)], QUIET, 1.0)?;
                canvas.text(label, (centre, TOP + LINE), Align::Centre, INK)?;
                free_from = centre + half + 8.0;
            }
        }
        canvas.x_title(&self.axis_title, x)?;
        canvas.y_title("share of careers", y)
    }
}
