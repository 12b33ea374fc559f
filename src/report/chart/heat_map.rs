//! One metric over two settings.

use plotters::prelude::{DrawingBackend, RGBColor};

use super::bars::readable_on;
use super::canvas::{Align, Axis, Canvas, Drawn, MARGIN, QUIET, TOP, WIDTH, fitted, text_width};

/// Larger grids are thinned to this many cells a side.
const MOST_CELLS: usize = 100;
/// From light to dark, so that it reads without colour too.
const SHADES: [[f64; 3]; 4] = [[247.0, 244.0, 191.0], [127.0, 205.0, 187.0], [29.0, 145.0, 192.0], [37.0, 52.0, 148.0]];

pub struct HeatMap {
    pub x_title: String,
    pub y_title: String,
    pub columns: Vec<String>,
    pub rows: Vec<String>,
    /// Column by column. `None` is a gap.
    pub cells: Vec<Option<Tile>>,
    pub percent: bool,
}

pub struct Tile {
    pub value: f64,
    pub label: String,
    /// Whether it has a marked corner, to set it apart from the rest.
    pub is_flagged: bool,
}

fn shade(share: f64) -> RGBColor {
    let position = share * (SHADES.len() - 1) as f64;
    let below = (position as usize).min(SHADES.len() - 2);
    let [red, green, blue] = [0, 1, 2].map(|part| {
        (SHADES[below][part] + (SHADES[below + 1][part] - SHADES[below][part]) * (position - below as f64)) as u8
    });
    RGBColor(red, green, blue)
}

impl HeatMap {
    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) -> Drawn {
        let thinned = |count: usize| (0..count).step_by(count.div_ceil(MOST_CELLS)).collect::<Vec<_>>();
        let (columns, rows) = (thinned(self.columns.len()), thinned(self.rows.len()));
        let names_width = self.rows.iter().map(|name| text_width(name)).fold(20.0, f64::max).min(160.0);
        let x = Axis::over([0.0, columns.len() as f64], MARGIN + 32.0 + names_width, WIDTH - 120.0);
        let y = Axis::over([0.0, rows.len() as f64], canvas.height - 56.0, TOP);
        let values =
            Axis { percent: self.percent, ..Axis::over(self.cells.iter().flatten().map(|tile| tile.value), 0.0, 1.0) };
        let (width, height) = (x.at(1.0) - x.from, y.from - y.at(1.0));
        for (across, column) in (0..).map(f64::from).zip(&columns) {
            for (up, row) in (0..).map(f64::from).zip(&rows) {
                let centre = (x.at(across + 0.5), y.at(up + 0.5));
                match &self.cells[column * self.rows.len() + row] {
                    Some(Tile { value, label, is_flagged }) => {
                        canvas.rectangle(
                            (x.at(across), y.at(up + 1.0)),
                            (x.at(across + 1.0), y.at(up)),
                            shade(values.at(*value)),
                        )?;
                        if *is_flagged {
                            let (left, top, size) = (x.at(across), y.at(up + 1.0), width.min(height).min(16.0));
                            canvas.polygon(
                                &[(left, top), (left + size, top), (left, top + size)],
                                readable_on(shade(values.at(*value))),
                            )?;
                        }
                        if text_width(label) + 2.0 < width && height > 15.0 {
                            canvas.text(label, centre, Align::Centre, readable_on(shade(values.at(*value))))?;
                        }
                    }
                    None if width.min(height) > 12.0 => canvas.text("×", centre, Align::Centre, QUIET)?,
                    None => {}
                }
            }
        }
        let widest = self.columns.iter().map(|name| text_width(name)).fold(0.0, f64::max).min(width.max(90.0) - 8.0);
        for (across, column) in (0..).map(f64::from).zip(&columns).step_by(((widest + 8.0) / width).ceil() as usize) {
            canvas.text(
                &fitted(&self.columns[*column], widest),
                (x.at(across + 0.5), y.from + 16.0),
                Align::Centre,
                QUIET,
            )?;
        }
        for (up, row) in (0..).map(f64::from).zip(&rows).step_by((18.0 / height).ceil() as usize) {
            canvas.text(&fitted(&self.rows[*row], names_width), (x.from - 8.0, y.at(up + 0.5)), Align::Right, QUIET)?;
        }
        let key = Axis { from: y.from, to: y.to, ..values };
        for band in (0..48).map(f64::from) {
            let edge = |band: f64| y.from + (y.to - y.from) * band / 48.0;
            canvas.rectangle((x.to + 16.0, edge(band + 1.0)), (x.to + 30.0, edge(band)), shade(band / 47.0))?;
        }
        key.ticks(7)
            .into_iter()
            .try_for_each(|tick| canvas.text(&key.label(tick), (x.to + 36.0, key.at(tick)), Align::Left, QUIET))?;
        canvas.x_title(&self.x_title, x)?;
        canvas.y_title(&self.y_title, y)
    }
}
