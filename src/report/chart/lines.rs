//! Lines over a setting or over the years, each with a band.

use plotters::prelude::{Color, DrawingBackend, WHITE};

use super::canvas::{Align, Axis, Canvas, Drawn, INK, LINE, QUIET, WIDTH, below_legend, colour, fitted, text_width};

const MOST_LINES: usize = 20;
/// More bands than this hide one another.
const MOST_BANDS: usize = 4;
const MOST_POINTS: usize = 400;
const MOST_MARKS: usize = 12;
/// A mark with more places than this has ticks beside its label, since lines would hide the chart.
const MOST_RULED: usize = 4;

pub struct Lines {
    pub x_title: String,
    pub y_title: String,
    /// Each position along the bottom, and its label. Choices stand at 0, 1, 2 and so on.
    pub positions: Vec<(f64, String)>,
    pub percent: bool,
    pub lines: Vec<Line>,
    /// Levels to mark, such as a goal.
    pub levels: Vec<f64>,
    pub marks: Vec<Mark>,
}

/// Something that happens at one or more places along the bottom.
#[derive(Clone)]
pub struct Mark {
    pub label: String,
    pub at: Vec<f64>,
}

pub struct Line {
    pub name: String,
    /// One for each position; `None` is a gap.
    pub points: Vec<Option<Point>>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub value: f64,
    pub band: Option<(f64, f64)>,
    /// Whether it is drawn hollow, on a line apart from the points that are not.
    pub is_flagged: bool,
}

impl Point {
    pub fn new(value: f64, band: Option<(f64, f64)>) -> Self {
        Point { value, band, is_flagged: false }
    }
}

impl Lines {
    fn names(&self) -> Vec<String> {
        self.lines.iter().take(MOST_LINES).map(|line| line.name.clone()).collect()
    }

    pub(super) fn height(&self) -> f64 {
        self.top() + 340.0
    }

    /// Where the plot starts, below the legend and the labels of the marks.
    fn top(&self) -> f64 {
        let rows = self.mark_labels().iter().map(|(_, _, row)| row + 1).max().unwrap_or(0);
        below_legend(&self.names()) + rows as f64 * LINE
    }

    /// The plot's width, and the part of it that the positions take.
    fn across(&self) -> (Axis, Axis) {
        let frame = Axis::over([], 110.0, WIDTH - 24.0);
        let inset = (frame.to - frame.from) / (2.0 * self.positions.len() as f64).clamp(2.0, 30.0);
        let x = match self.positions[..] {
            [(only, _)] => Axis::over([only - 1.0, only + 1.0], frame.from, frame.to),
            _ => Axis::over(self.positions.iter().map(|(position, _)| *position), frame.from + inset, frame.to - inset),
        };
        (frame, x)
    }

    /// For each mark: its label, where that starts, and the first row in which it meets no other.
    fn mark_labels(&self) -> Vec<(String, f64, usize)> {
        let ((frame, x), mut rows) = (self.across(), Vec::<Vec<(f64, f64)>>::new());
        let label = |mark: &Mark| {
            let text = fitted(&mark.label, 260.0);
            let [first, last] = [mark.at[0], mark.at[mark.at.len() - 1]].map(|at| x.at(at).clamp(frame.from, frame.to));
            let start = (first - text_width(&text) / 2.0).clamp(frame.from, frame.to - text_width(&text));
            let span = (start - 8.0, (start + text_width(&text)).max(last) + 8.0);
            let is_free = |row: &Vec<(f64, f64)>| row.iter().all(|taken| taken.1 < span.0 || span.1 < taken.0);
            let row = rows.iter().position(is_free).unwrap_or(rows.len());
            rows.resize(rows.len().max(row + 1), Vec::new());
            rows[row].push(span);
            (text, start, row)
        };
        self.marks.iter().take(MOST_MARKS).map(label).collect()
    }

    fn draw_marks(&self, canvas: &Canvas<impl DrawingBackend>, bottom: f64) -> Drawn {
        let (frame, x) = self.across();
        let (labels, height_of) = (self.mark_labels(), |row: usize| self.top() - (row as f64 + 0.9) * LINE);
        for (mark, (.., row)) in self.marks.iter().zip(&labels) {
            let end = if mark.at.len() > MOST_RULED { height_of(*row) + 0.8 * LINE } else { bottom };
            for at in mark.at.iter().step_by(mark.at.len().div_ceil(MOST_POINTS)) {
                let at = x.at(*at).clamp(frame.from, frame.to);
                canvas.line(&[(at, height_of(*row) + 0.45 * LINE), (at, end)], QUIET, 1.0)?;
            }
        }
        for (label, start, row) in labels {
            let (y, width) = (height_of(row), text_width(&label));
            canvas.rectangle((start + 6.0, y - 0.4 * LINE), (start + width - 6.0, y + 0.35 * LINE), WHITE)?;
            canvas.text(&label, (start + width / 2.0, y), Align::Centre, INK)?;
        }
        Ok(())
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) -> Drawn {
        let lines = &self.lines[..self.lines.len().min(MOST_LINES)];
        let band_of =
            |point: &Point| point.band.filter(|_| lines.len() <= MOST_BANDS).unwrap_or((point.value, point.value));
        let values = lines
            .iter()
            .flat_map(|line| line.points.iter().flatten())
            .flat_map(|point| [point.value, band_of(point).0, band_of(point).1]);
        let y = Axis {
            percent: self.percent,
            ..Axis::over(values.chain(self.levels.iter().copied()), canvas.height - 56.0, self.top()).padded()
        };
        let (frame, x) = self.across();
        canvas.legend(&self.names(), colour)?;
        canvas.y_ticks(y, frame)?;
        canvas.line(&[(frame.from, y.from), (frame.to, y.from)], QUIET, 1.0)?;
        self.draw_marks(canvas, y.from)?;
        let mut free_from = 0.0;
        for (position, label) in &self.positions {
            let label = fitted(label, ((frame.to - frame.from) / self.positions.len() as f64 - 8.0).max(90.0));
            if x.at(*position) - text_width(&label) / 2.0 >= free_from {
                canvas.text(&label, (x.at(*position), y.from + 16.0), Align::Centre, QUIET)?;
                free_from = x.at(*position) + text_width(&label) / 2.0 + 8.0;
            }
        }
        self.levels
            .iter()
            .copied()
            .try_for_each(|level| canvas.line(&[(frame.from, y.at(level)), (frame.to, y.at(level))], QUIET, 1.0))?;
        for (index, line) in lines.iter().enumerate() {
            let points: Vec<_> = self
                .positions
                .iter()
                .zip(&line.points)
                .map(|((position, _), point)| Some((x.at(*position), (*point)?)))
                .collect();
            let flag = |point: &Option<(f64, Point)>| point.map(|(_, point)| point.is_flagged);
            for stretch in points.chunk_by(|a, b| flag(a) == flag(b)) {
                let Some(is_flagged) = flag(&stretch[0]) else { continue };
                let stretch: Vec<_> = stretch.iter().flatten().step_by(points.len().div_ceil(MOST_POINTS)).collect();
                let (lower, upper): (Vec<_>, Vec<_>) = stretch
                    .iter()
                    .map(|(x, point)| ((*x, y.at(band_of(point).0)), (*x, y.at(band_of(point).1))))
                    .unzip();
                match (&lower[..], &upper[..]) {
                    _ if lower == upper => {}
                    ([low], [high]) => {
                        canvas.rectangle((low.0 - 8.0, low.1), (high.0 + 8.0, high.1), colour(index).mix(0.2))?
                    }
                    _ => canvas.polygon(
                        &lower.iter().chain(upper.iter().rev()).copied().collect::<Vec<_>>(),
                        colour(index).mix(0.2),
                    )?,
                }
                let spots: Vec<_> = stretch.iter().map(|(x, point)| (*x, y.at(point.value))).collect();
                canvas.line(&spots, colour(index), 2.0)?;
                for spot in spots.iter().filter(|_| points.len() <= 40 || spots.len() == 1 || is_flagged) {
                    canvas.dot(*spot, if is_flagged { 5.0 } else { 3.0 }, colour(index))?;
                    if is_flagged {
                        canvas.dot(*spot, 3.0, WHITE)?;
                    }
                }
            }
        }
        let cut = if lines.len() < self.lines.len() {
            format!(" (the first {MOST_LINES} of {} lines)", self.lines.len())
        } else {
            String::new()
        };
        canvas.x_title(&format!("{}{cut}", self.x_title), frame)?;
        canvas.y_title(&self.y_title, y)
    }
}
