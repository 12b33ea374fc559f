//! Which of a few answers holds where, over one or two quantities.

use plotters::prelude::DrawingBackend;

use super::bars::readable_on;
use super::canvas::{Align, Axis, Canvas, Drawn, MARGIN, QUIET, WIDTH, below_legend, colour, fitted, text_width};

pub struct Regions {
    pub x_title: String,
    /// Empty if there is one row.
    pub y_title: String,
    pub columns: Vec<String>,
    pub rows: Vec<String>,
    pub answers: Vec<String>,
    /// Column by column, the number of an answer. `None` is a gap.
    pub cells: Vec<Option<usize>>,
}

impl Regions {
    pub(super) fn height(&self) -> f64 {
        below_legend(&self.answers) + (self.rows.len() as f64 * 44.0).min(380.0) + 60.0
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) -> Drawn {
        let widest = |names: &[String]| names.iter().map(|name| text_width(name)).fold(0.0, f64::max).min(160.0);
        let x = Axis::over([0.0, self.columns.len() as f64], MARGIN + 32.0 + widest(&self.rows), WIDTH - 2.0 * MARGIN);
        let y = Axis::over([0.0, self.rows.len() as f64], canvas.height - 56.0, below_legend(&self.answers));
        let (width, height) = (x.at(1.0) - x.from, y.from - y.at(1.0));
        canvas.legend(&self.answers, colour)?;
        let has_room = widest(&self.answers) + 6.0 < width && height > 17.0;
        for (index, answer) in self.cells.iter().enumerate().filter_map(|(index, cell)| Some((index, (*cell)?))) {
            let (across, up) = ((index / self.rows.len()) as f64, (index % self.rows.len()) as f64);
            canvas.rectangle(
                (x.at(across) + 0.5, y.at(up + 1.0) + 0.5),
                (x.at(across + 1.0) - 0.5, y.at(up) - 0.5),
                colour(answer),
            )?;
            if has_room {
                canvas.text(
                    &fitted(&self.answers[answer], width),
                    (x.at(across + 0.5), y.at(up + 0.5)),
                    Align::Centre,
                    readable_on(colour(answer)),
                )?;
            }
        }
        for (across, name) in
            (0..).map(f64::from).zip(&self.columns).step_by(((widest(&self.columns) + 12.0) / width).ceil() as usize)
        {
            canvas.text(&fitted(name, 160.0), (x.at(across + 0.5), y.from + 16.0), Align::Centre, QUIET)?;
        }
        for (up, name) in (0..).map(f64::from).zip(&self.rows).step_by((18.0 / height).ceil() as usize) {
            canvas.text(&fitted(name, 160.0), (x.from - 8.0, y.at(up + 0.5)), Align::Right, QUIET)?;
        }
        canvas.x_title(&self.x_title, x)?;
        canvas.y_title(&self.y_title, y)
    }
}
