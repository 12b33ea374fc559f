//! Horizontal bars: stacked shares, plain amounts, and the two-sided bars of a tornado chart.

use plotters::prelude::{DrawingBackend, RGBColor};

use super::canvas::{
    Align, Axis, Canvas, Drawn, INK, MARGIN, QUIET, RULE, WIDTH, below_legend, colour, fitted, text_width,
};

const MOST_BARS: usize = 30;

pub struct Bars {
    pub axis_title: String,
    pub percent: bool,
    pub arrangement: Arrangement,
    /// Values to mark with a line.
    pub marks: Vec<f64>,
    /// Each series' name and its place in the palette.
    pub series: Vec<(String, usize)>,
    pub rows: Vec<(String, Vec<Bar>)>,
}

/// How the bars of one row stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrangement {
    /// End to end, filling the row.
    Stacked,
    /// One above another.
    SideBySide,
    /// On the two sides of zero; those on one side share the row's height.
    Opposed,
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

    fn row_height(&self) -> f64 {
        if self.arrangement == Arrangement::SideBySide { 14.0 + 16.0 * self.series.len().max(1) as f64 } else { 32.0 }
    }

    pub(super) fn height(&self) -> f64 {
        below_legend(&self.names()) + self.row_height() * self.shown().len() as f64 + 60.0
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) -> Drawn {
        let (top, rows, stacked) =
            (below_legend(&self.names()), self.shown(), self.arrangement == Arrangement::Stacked);
        let bars = || rows.iter().flat_map(|(_, bars)| bars);
        let names_width = rows.iter().map(|(name, _)| text_width(name)).fold(40.0, f64::max).min(240.0);
        let label_room = |side: f64| {
            bars()
                .filter(|bar| !stacked && bar.value * side >= 0.0)
                .map(|bar| text_width(&bar.label) + 8.0)
                .fold(0.0, f64::max)
                .min(180.0)
        };
        let left = MARGIN + names_width + 12.0 + if bars().any(|bar| bar.value < 0.0) { label_room(-1.0) } else { 0.0 };
        let ends = bars().map(|bar| if stacked { 1.0 } else { bar.value });
        let x = Axis {
            percent: self.percent,
            ..Axis::over(
                ends.chain([0.0]).chain(self.marks.iter().map(|mark| mark * 1.1)),
                left,
                WIDTH - label_room(1.0).max(32.0),
            )
        };
        let bottom = top + self.row_height() * rows.len() as f64;
        canvas.legend(&self.names(), |series| colour(self.series[series].1))?;
        canvas.x_ticks(x, bottom, top)?;
        self.marks.iter().try_for_each(|mark| canvas.line(&[(x.at(*mark), top), (x.at(*mark), bottom)], QUIET, 1.0))?;
        for (row, (name, bars)) in rows.iter().enumerate() {
            let (middle, mut start) = (top + self.row_height() * (row as f64 + 0.5), 0.0);
            if self.arrangement == Arrangement::SideBySide {
                canvas.line(&[MARGIN, WIDTH - MARGIN].map(|x| (x, middle - self.row_height() / 2.0)), RULE, 1.0)?;
            }
            canvas.text(&fitted(name, names_width), (MARGIN + names_width, middle), Align::Right, INK)?;
            for (position, bar) in bars.iter().enumerate() {
                let (from, to, shade) = (x.at(start), x.at(start + bar.value), colour(self.series[bar.series].1));
                let on_its_side =
                    |bars: &[Bar]| bars.iter().filter(|other| (other.value < 0.0) == (bar.value < 0.0)).count();
                let (place, places) = match self.arrangement {
                    Arrangement::Stacked => (0, 1),
                    Arrangement::SideBySide => (bar.series, self.series.len()),
                    Arrangement::Opposed => (on_its_side(&bars[..position]), on_its_side(bars)),
                };
                let half = (self.row_height() / 2.0 - if places == 2 { 2.0 } else { 5.0 }) / places as f64;
                let middle = middle + half * ((2 * place + 1) as f64 - places as f64);
                canvas.rectangle((from, middle - half), (to, middle + half), shade)?;
                match stacked {
                    true if to - from > text_width(&bar.label) + 4.0 => {
                        canvas.text(&bar.label, ((from + to) / 2.0, middle), Align::Centre, readable_on(shade))?
                    }
                    false if half < 6.0 => {}
                    false if bar.value < 0.0 => {
                        canvas.text(&fitted(&bar.label, 172.0), (to - 6.0, middle), Align::Right, INK)?
                    }
                    false => canvas.text(&fitted(&bar.label, 172.0), (to + 6.0, middle), Align::Left, INK)?,
                    true => {}
                }
                start += if stacked { bar.value } else { 0.0 };
            }
        }
        canvas.line(&[(x.at(0.0), top), (x.at(0.0), bottom)], INK, 1.0)?;
        let cut = if rows.len() < self.rows.len() {
            format!(" (the first {MOST_BARS} of {})", self.rows.len())
        } else {
            String::new()
        };
        canvas.x_title(&format!("{}{cut}", self.axis_title), Axis { from: x.from.min(200.0), to: WIDTH - MARGIN, ..x })
    }
}

/// Not quite the page's own colours, which a dark page swaps.
pub fn readable_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    if 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue) > 135.0 {
        RGBColor(16, 16, 16)
    } else {
        RGBColor(254, 254, 254)
    }
}
