//! One price against another on logarithmic axes, with lines of equal markup and the outliers named.

use plotters::prelude::{Color, DrawingBackend};

use super::canvas::{Align, Axis, Canvas, Drawn, INK, QUIET, WIDTH, below_legend, colour, fitted, text_width};

const MOST_DOTS: usize = 2_000;
const MOST_NAMES: usize = 14;

pub struct Scatter {
    pub x_title: String,
    pub y_title: String,
    /// Each series' name and its place in the palette.
    pub series: Vec<(String, usize)>,
    /// The most notable first.
    pub dots: Vec<Dot>,
    /// Lines where y is this multiple of x, with their names.
    pub diagonals: Vec<(f64, String)>,
}

pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub series: usize,
    pub name: Option<String>,
}

impl Scatter {
    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) -> Drawn {
        let names: Vec<String> = self.series.iter().map(|(name, _)| name.clone()).collect();
        let axis = |values: Vec<f64>, from, to| {
            let positive = values.into_iter().filter(|value| *value > 0.0);
            Axis {
                logarithmic: true,
                ..Axis::over(
                    positive.flat_map(|value| [value / 1.6, value * 1.6]).chain(self.dots.is_empty().then_some(1.0)),
                    from,
                    to,
                )
            }
        };
        let at_least = |axis: Axis| Axis { low: axis.low.max(axis.high * 1e-12), ..axis };
        let x = at_least(axis(self.dots.iter().map(|dot| dot.x).collect(), 110.0, WIDTH - 36.0));
        let y = at_least(axis(
            self.dots.iter().flat_map(|dot| [dot.y, dot.x]).collect(),
            canvas.height - 56.0,
            below_legend(&names),
        ));
        canvas.legend(&names, |series| colour(self.series[series].1))?;
        canvas.y_ticks(y, x)?;
        canvas.x_ticks(x, y.from, y.to)?;
        // Rectangles that a label may not run into.
        let mut taken: Vec<[f64; 4]> = Vec::new();
        let spots: Vec<(f64, f64)> = self.dots.iter().take(MOST_DOTS).map(|dot| (x.at(dot.x), y.at(dot.y))).collect();
        let dots_under = |own: &[f64; 4]| {
            let is_under = |spot: &&(f64, f64)| {
                (own[0] - 3.0..own[2] + 3.0).contains(&spot.0) && (own[1] - 3.0..own[3] + 3.0).contains(&spot.1)
            };
            spots.iter().filter(is_under).count()
        };
        let mut label = |text: &str, (across, down): (f64, f64), shade| {
            let width = text_width(text);
            let places = [
                (8.0, 0.0),
                (-8.0 - width, 0.0),
                (4.0, -13.0),
                (-4.0 - width, -13.0),
                (4.0, 13.0),
                (-4.0 - width, 13.0),
            ];
            let is_free = |own: &[f64; 4]| {
                own[0] > x.from
                    && own[2] < WIDTH
                    && taken
                        .iter()
                        .all(|other| own[2] < other[0] || other[2] < own[0] || own[3] < other[1] || other[3] < own[1])
            };
            let Some(own) = places
                .map(|(dx, dy)| [across + dx, down + dy - 7.0, across + dx + width, down + dy + 7.0])
                .into_iter()
                .filter(is_free)
                .min_by_key(dots_under)
            else {
                return Ok(());
            };
            taken.push(own);
            if own[0] > across {
                canvas.text(text, (own[0], own[1] + 7.0), Align::Left, shade)
            } else {
                canvas.text(text, (own[2], own[1] + 7.0), Align::Right, shade)
            }
        };
        for (multiple, name) in &self.diagonals {
            let (from, to) = (x.low.max(y.low / multiple), x.high.min(y.high / multiple));
            if from < to {
                canvas.line(&[from, to].map(|value| (x.at(value), y.at(value * multiple))), QUIET, 1.0)?;
                let along = from * (to / from).powf(0.12);
                let below = if *multiple > 1.0 { -text_width(name) - 18.0 } else { 10.0 };
                label(
                    name,
                    (
                        (x.at(along) + below).max(x.from),
                        y.at(along * multiple) + if *multiple > 1.0 { -22.0 } else { 4.0 },
                    ),
                    QUIET,
                )?;
            }
        }
        for dot in self
            .dots
            .iter()
            .step_by(self.dots.len().div_ceil(MOST_DOTS).max(1))
            .chain(self.dots.iter().take(MOST_NAMES))
        {
            canvas.dot((x.at(dot.x), y.at(dot.y)), 4.0, colour(self.series[dot.series].1).mix(0.85))?;
        }
        for (dot, name) in self.dots.iter().filter_map(|dot| Some((dot, dot.name.as_ref()?))).take(MOST_NAMES) {
            label(&fitted(name, 200.0), (x.at(dot.x), y.at(dot.y)), INK)?;
        }
        canvas.x_title(&self.x_title, x)?;
        canvas.y_title(&self.y_title, y)
    }
}
