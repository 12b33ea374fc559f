//! What all charts share: colours, text, axes and legends, in points from the top left.
//!
//! `plotters` hangs on an infinite range and panics on NaN, so no value reaches it except through an [`Axis`].

use plotters::coord::Shift;
use plotters::coord::ranged1d::{BoldPoints, Ranged};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::text::{printable, significant};

pub const WIDTH: f64 = 880.0;
pub const MARGIN: f64 = 16.0;
/// Where the title ends.
pub const TOP: f64 = 52.0;
pub const LINE: f64 = 20.0;
/// A little over the mean width of a letter.
const LETTER: f64 = 7.7;

pub const INK: RGBColor = RGBColor(0x22, 0x25, 0x2a);
pub const QUIET: RGBColor = RGBColor(0x5f, 0x66, 0x70);
pub const RULE: RGBColor = RGBColor(0xe2, 0xe4, 0xe8);

/// Okabe and Ito's colours, which people with any kind of colour blindness can tell apart, and then four of Tol's.
const PALETTE: [u32; 11] =
    [0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0x56b4e9, 0xcc79a7, 0x999999, 0x882255, 0xddcc77, 0x44aa99, 0x7766cc];

pub fn colour(index: usize) -> RGBColor {
    let [_, red, green, blue] = PALETTE[index % PALETTE.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

pub type Drawn = Result<(), String>;
pub type Spot = (f64, f64);

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
}

/// Maps values to points.
#[derive(Clone, Copy)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub from: f64,
    pub to: f64,
    pub logarithmic: bool,
    pub percent: bool,
    pub whole: bool,
}

impl Axis {
    /// Spans the finite `values`, with some width even if they are all alike.
    pub fn over(values: impl IntoIterator<Item = f64>, from: f64, to: f64) -> Axis {
        let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| value.clamp(-1e300, 1e300));
        let (low, high) =
            finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let spare = if high - low > 1e-9 * high.abs().max(1e-290) { 0.0 } else { (0.1 * high.abs()).max(1.0) };
        Axis {
            low: if low == 0.0 { 0.0 } else { low - spare },
            high: high + spare,
            from,
            to,
            logarithmic: false,
            percent: false,
            whole: false,
        }
    }

    /// With room beyond the values, but never across zero.
    pub fn padded(self) -> Axis {
        let spare = 0.05 * (self.high - self.low);
        Axis {
            low: if self.low >= 0.0 { (self.low - spare).max(0.0) } else { self.low - spare },
            high: self.high + spare,
            ..self
        }
    }

    pub fn at(self, value: f64) -> f64 {
        let scaled = |value: f64| if self.logarithmic { value.max(1e-300).ln() } else { value };
        let share = (scaled(value) - scaled(self.low)) / (scaled(self.high) - scaled(self.low));
        self.from + (self.to - self.from) * if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }

    pub fn ticks(self, most: usize) -> Vec<f64> {
        let mut ticks = if self.logarithmic {
            let decades = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
            let (steps, stride): (&[f64], _) = if decades.clone().count() <= 4 {
                (&[1.0, 2.0, 5.0], 1)
            } else {
                (&[1.0], decades.clone().count() / most + 1)
            };
            decades.step_by(stride).flat_map(|power| steps.iter().map(move |step| step * 10_f64.powi(power))).collect()
        } else {
            RangedCoordf64::from(self.low..self.high).key_points(BoldPoints(most))
        };
        ticks.retain(|tick| (self.low..=self.high).contains(tick) && (!self.whole || tick.fract() == 0.0));
        ticks
    }

    pub fn label(self, value: f64) -> String {
        let value = if value.abs() < 1e-9 * (self.high - self.low) && !self.logarithmic { 0.0 } else { value };
        match value.abs() {
            _ if self.percent => format!("{}%", significant(value * 100.0, 6)),
            1e12.. => format!("{value:.2e}"),
            1e5.. if self.high >= 2e6 && self.high - self.low > 1e5 && !self.logarithmic => {
                format!("{}M", significant(value / 1e6, 6))
            }
            _ => significant(value, 8),
        }
    }
}

/// About how wide text is at the usual size.
pub fn text_width(text: &str) -> f64 {
    LETTER * unicode_width::UnicodeWidthStr::width(text) as f64
}

/// `text`, less its middle if it is wider than `room`: names that start alike often differ at the end.
pub fn fitted(text: &str, room: f64) -> String {
    let (most, letters) = ((room / LETTER + 0.01).max(2.0) as usize, text.chars().count());
    if letters <= most {
        return text.into();
    }
    let end = (most - 1) / 3;
    text.chars().take(most - 1 - end).chain(['…']).chain(text.chars().skip(letters - end)).collect()
}

/// Where each name of a legend goes, row by row.
pub fn legend_spots(names: &[String]) -> Vec<Spot> {
    let mut next = (MARGIN, TOP);
    let spot = |name: &String| {
        let width = 36.0 + text_width(&fitted(name, 260.0));
        if next.0 + width > WIDTH {
            next = (MARGIN, next.1 + LINE);
        }
        next.0 += width;
        (next.0 - width, next.1)
    };
    names.iter().map(spot).collect()
}

/// Where the plot can start, below a legend of these names.
pub fn below_legend(names: &[String]) -> f64 {
    legend_spots(names).last().filter(|_| names.len() > 1).map_or(TOP, |(_, y)| y + LINE)
}

pub struct Canvas<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    scale: f64,
    pub height: f64,
}

impl<B: DrawingBackend> Canvas<B> {
    pub fn new(area: DrawingArea<B, Shift>, scale: f64, height: f64) -> Self {
        Canvas { area, scale, height }
    }

    pub fn begin(&self, title: &str) -> Drawn {
        self.area.fill(&WHITE).map_err(|cause| cause.to_string())?;
        let font = ("sans-serif", 20.0 * self.scale, FontStyle::Bold).into_font().color(&INK);
        self.write(
            &fitted(title, (WIDTH - 2.0 * MARGIN) * 0.74),
            (MARGIN, 24.0),
            font.pos(Pos::new(HPos::Left, VPos::Center)),
        )
    }

    pub fn end(&self) -> Drawn {
        self.area.present().map_err(|cause| cause.to_string())
    }

    fn pixel(&self, (x, y): Spot) -> (i32, i32) {
        ((x * self.scale).round() as i32, (y * self.scale).round() as i32)
    }

    fn write(&self, text: &str, at: Spot, style: TextStyle) -> Drawn {
        self.area.draw(&Text::new(printable(text), self.pixel(at), style)).map_err(|cause| cause.to_string())
    }

    pub fn text(&self, text: &str, at: Spot, align: Align, colour: RGBColor) -> Drawn {
        let side = [HPos::Left, HPos::Center, HPos::Right][align as usize];
        self.write(
            text,
            at,
            ("sans-serif", 15.0 * self.scale).into_font().color(&colour).pos(Pos::new(side, VPos::Center)),
        )
    }

    pub fn rectangle(&self, corner: Spot, opposite: Spot, colour: impl Color) -> Drawn {
        self.area
            .draw(&Rectangle::new([self.pixel(corner), self.pixel(opposite)], colour.filled()))
            .map_err(|cause| cause.to_string())
    }

    pub fn line(&self, spots: &[Spot], colour: RGBColor, width: f64) -> Drawn {
        let mut pixels: Vec<_> = spots.iter().map(|spot| self.pixel(*spot)).collect();
        pixels.dedup();
        self.area
            .draw(&PathElement::new(pixels, colour.stroke_width((width * self.scale) as u32)))
            .map_err(|cause| cause.to_string())
    }

    pub fn polygon(&self, spots: &[Spot], colour: impl Color) -> Drawn {
        self.area
            .draw(&Polygon::new(spots.iter().map(|spot| self.pixel(*spot)).collect::<Vec<_>>(), colour.filled()))
            .map_err(|cause| cause.to_string())
    }

    pub fn dot(&self, at: Spot, radius: f64, colour: impl Color) -> Drawn {
        self.area
            .draw(&Circle::new(self.pixel(at), (radius * self.scale).round(), colour.filled()))
            .map_err(|cause| cause.to_string())
    }

    pub fn legend(&self, names: &[String], colour_of: impl Fn(usize) -> RGBColor) -> Drawn {
        for (index, (name, (x, y))) in names.iter().zip(legend_spots(names)).enumerate().filter(|_| names.len() > 1) {
            self.rectangle((x, y - 6.0), (x + 12.0, y + 6.0), colour_of(index))?;
            self.text(&fitted(name, 260.0), (x + 18.0, y), Align::Left, INK)?;
        }
        Ok(())
    }

    /// The ticks of `x` along the bottom, each with a grid line up to `top`.
    pub fn x_ticks(&self, x: Axis, bottom: f64, top: f64) -> Drawn {
        for tick in x.ticks(8) {
            self.line(&[(x.at(tick), bottom + 4.0), (x.at(tick), top)], RULE, 1.0)?;
            self.text(&x.label(tick), (x.at(tick), bottom + 16.0), Align::Centre, QUIET)?;
        }
        self.line(&[(x.from, bottom), (x.to, bottom)], QUIET, 1.0)
    }

    pub fn x_title(&self, title: &str, x: Axis) -> Drawn {
        self.text(&fitted(title, x.to - x.from), ((x.from + x.to) / 2.0, self.height - 16.0), Align::Centre, INK)
    }

    pub fn y_title(&self, title: &str, y: Axis) -> Drawn {
        let font = ("sans-serif", 15.0 * self.scale).into_font().transform(FontTransform::Rotate270).color(&INK);
        self.write(
            &fitted(title, y.from - y.to + 40.0),
            (MARGIN + 4.0, (y.from + y.to) / 2.0),
            font.pos(Pos::new(HPos::Center, VPos::Center)),
        )
    }

    pub fn y_ticks(&self, y: Axis, x: Axis) -> Drawn {
        y.ticks(7).into_iter().try_for_each(|tick| {
            self.line(&[(x.from, y.at(tick)), (x.to, y.at(tick))], RULE, 1.0)?;
            self.text(&y.label(tick), (x.from - 8.0, y.at(tick)), Align::Right, QUIET)
        })
    }
}
