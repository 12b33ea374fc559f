//! Horizontal bars: stacked shares, plain amounts, and the two-sided bars of a tornado chart.

use plotters::prelude::{DrawingBackend, RGBColor};

use super::canvas::{Align, Axis, Canvas, Drawn, INK, MARGIN, QUIET, WIDTH, below_legend, colour, fitted, text_width};

const MOST_BARS: usize = 30;
const ROW: f64 = 32.0;

pub struct Bars {
    pub axis_title: String,
    pub percent: bool,
    /// Whether a row's parts follow one another, or each starts at zero.
    pub stacked: bool,
    /// Each series' name and its place in the palette.
    pub series: Vec<(String, usize)>,
    pub rows: Vec<(String, Vec<Bar>)>,
}

pub struct Bar {
    pub series: usize,
    pub value: f64,
    pub label: String,
}

impl Bars {
    fn names(&self) -> Vec<String> {
        self.series.iter().map(|(name, _)| name.clone()).collect()
    }

    fn shown(&self) -> &[(String, Vec<Bar>)] {
        &self.rows[..self.rows.len().min(MOST_BARS)]
    }

    pub(super) fn height(&self) -> f64 {
        below_legend(&self.names()) + ROW * self.shown().len() as f64 + 60.0
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) -> Drawn {
        let (top, rows) = (below_legend(&self.names()), self.shown());
        let bars = || rows.iter().flat_map(|(_, bars)| bars);
        let names_width = rows.iter().map(|(name, _)| text_width(name)).fold(40.0, f64::max).min(240.0);
        let label_room = |side: f64| bars().filter(|bar| !self.stacked && bar.value * side >= 0.0).map(|bar| text_width(&bar.label) + 8.0).fold(0.0, f64::max).min(180.0);
        let left = MARGIN + names_width + 12.0 + if bars().any(|bar| bar.value < 0.0) { label_room(-1.0) } else { 0.0 };
        let ends = bars().map(|bar| if self.stacked { 1.0 } else { bar.value });
        let x = Axis { percent: self.percent, ..Axis::over(ends.chain([0.0]), left, WIDTH - label_room(1.0).max(32.0)) };
        let bottom = top + ROW * rows.len() as f64;
        canvas.legend(&self.names(), |series| colour(self.series[series].1))?;
        canvas.x_ticks(x, bottom, top)?;
        for (row, (name, bars)) in rows.iter().enumerate() {
            let (middle, mut start) = (top + ROW * (row as f64 + 0.5), 0.0);
            canvas.text(&fitted(name, names_width), (MARGIN + names_width, middle), Align::Right, INK)?;
            // Two bars on one side of zero share the row's height.
            let crowded = !self.stacked && bars.iter().filter(|bar| bar.value >= 0.0).count().max(bars.iter().filter(|bar| bar.value < 0.0).count()) > 1;
            for (position, bar) in bars.iter().enumerate() {
                let (from, to, shade) = (x.at(start), x.at(start + bar.value), colour(self.series[bar.series].1));
                let half = if crowded { 14.0 / bars.len() as f64 } else { 11.0 };
                let middle = if crowded { middle - 14.0 + half * (2 * position + 1) as f64 } else { middle };
                canvas.rectangle((from, middle - half), (to, middle + half), shade)?;
                match self.stacked {
                    true if to - from > text_width(&bar.label) + 4.0 => canvas.text(&bar.label, ((from + to) / 2.0, middle), Align::Centre, readable_on(shade))?,
                    false if half < 6.0 => {}
                    false if bar.value < 0.0 => canvas.text(&fitted(&bar.label, 172.0), (to - 6.0, middle), Align::Right, INK)?,
                    false => canvas.text(&fitted(&bar.label, 172.0), (to + 6.0, middle), Align::Left, INK)?,
                    true => {}
                }
                start += if self.stacked { bar.value } else { 0.0 };
            }
        }
        canvas.line(&[(x.at(0.0), top), (x.at(0.0), bottom)], QUIET, 1.0)?;
        let cut = if rows.len() < self.rows.len() { format!(" (the first {MOST_BARS} of {})", self.rows.len()) } else { String::new() };
        canvas.x_title(&format!("{}{cut}", self.axis_title), x)
    }
}

/// Not quite the page's own colours, which a dark page swaps.
pub fn readable_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    if 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue) > 135.0 { RGBColor(16, 16, 16) } else { RGBColor(254, 254, 254) }
}
