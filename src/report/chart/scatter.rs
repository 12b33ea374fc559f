//! One price against another on logarithmic axes, with lines of equal markup and the outliers named.

use plotters::prelude::{Color, DrawingBackend, RGBColor};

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

/// Where a label stands.
#[derive(Clone, Copy)]
struct Rectangle {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

impl Rectangle {
    fn overlaps(self, other: Rectangle) -> bool {
        self.right >= other.left && other.right >= self.left && self.bottom >= other.top && other.bottom >= self.top
    }

    fn touches(self, (across, down): (f64, f64)) -> bool {
        (self.left - 3.0..self.right + 3.0).contains(&across) && (self.top - 3.0..self.bottom + 3.0).contains(&down)
    }
}

/// Puts each label beside its spot, clear of the other labels and over as few dots as it can.
struct Labels {
    leftmost: f64,
    dots: Vec<(f64, f64)>,
    taken: Vec<Rectangle>,
}

impl Labels {
    fn add(
        &mut self,
        canvas: &Canvas<impl DrawingBackend>,
        text: &str,
        (across, down): (f64, f64),
        shade: RGBColor,
    ) -> Drawn {
        let width = text_width(text);
        let offsets =
            [(8.0, 0.0), (-8.0 - width, 0.0), (4.0, -13.0), (-4.0 - width, -13.0), (4.0, 13.0), (-4.0 - width, 13.0)];
        let places = offsets.map(|(dx, dy)| Rectangle {
            left: across + dx,
            top: down + dy - 7.0,
            right: across + dx + width,
            bottom: down + dy + 7.0,
        });
        let is_free = |place: &Rectangle| {
            place.left > self.leftmost && place.right < WIDTH && !self.taken.iter().any(|other| place.overlaps(*other))
        };
        let dots_under = |place: &Rectangle| self.dots.iter().filter(|dot| place.touches(**dot)).count();
        let Some(place) = places.into_iter().filter(is_free).min_by_key(dots_under) else { return Ok(()) };
        self.taken.push(place);
        if place.left > across {
            canvas.text(text, (place.left, place.top + 7.0), Align::Left, shade)
        } else {
            canvas.text(text, (place.right, place.top + 7.0), Align::Right, shade)
        }
    }
}

impl Scatter {
    fn axis(&self, values: impl Iterator<Item = f64>, from: f64, to: f64) -> Axis {
        let mut ends: Vec<f64> =
            values.filter(|value| *value > 0.0).flat_map(|value| [value / 1.6, value * 1.6]).collect();
        if self.dots.is_empty() {
            ends.push(1.0);
        }
        let axis = Axis::over(ends, from, to);
        Axis { logarithmic: true, low: axis.low.max(axis.high * 1e-12), ..axis }
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) -> Drawn {
        let names: Vec<String> = self.series.iter().map(|(name, _)| name.clone()).collect();
        let x = self.axis(self.dots.iter().map(|dot| dot.x), 110.0, WIDTH - 36.0);
        let y = self.axis(self.dots.iter().flat_map(|dot| [dot.y, dot.x]), canvas.height - 56.0, below_legend(&names));
        canvas.legend(&names, |series| colour(self.series[series].1))?;
        canvas.y_ticks(y, x)?;
        canvas.x_ticks(x, y.from, y.to)?;
        let spot = |dot: &Dot| (x.at(dot.x), y.at(dot.y));
        let mut labels =
            Labels { leftmost: x.from, dots: self.dots.iter().take(MOST_DOTS).map(spot).collect(), taken: Vec::new() };
        for (multiple, name) in &self.diagonals {
            let (from, to) = (x.low.max(y.low / multiple), x.high.min(y.high / multiple));
            if from < to {
                canvas.line(&[from, to].map(|value| (x.at(value), y.at(value * multiple))), QUIET, 1.0)?;
                let along = from * (to / from).powf(0.12);
                let (dx, dy) = if *multiple > 1.0 { (-text_width(name) - 18.0, -22.0) } else { (10.0, 4.0) };
                labels.add(canvas, name, ((x.at(along) + dx).max(x.from), y.at(along * multiple) + dy), QUIET)?;
            }
        }
        let stride = self.dots.len().div_ceil(MOST_DOTS).max(1);
        for dot in self.dots.iter().step_by(stride).chain(self.dots.iter().take(MOST_NAMES)) {
            canvas.dot(spot(dot), 4.0, colour(self.series[dot.series].1).mix(0.85))?;
        }
        for (dot, name) in self.dots.iter().filter_map(|dot| Some((dot, dot.name.as_ref()?))).take(MOST_NAMES) {
            labels.add(canvas, &fitted(name, 200.0), spot(dot), INK)?;
        }
        canvas.x_title(&self.x_title, x)?;
        canvas.y_title(&self.y_title, y)
    }
}
