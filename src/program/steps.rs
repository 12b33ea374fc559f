//! A table of numbers, as a step function of its key.

use super::{Range, SLACK};

#[derive(Clone, Debug, PartialEq)]
pub struct Steps {
    /// `values[i + 1]` applies from `starts[i]` on, and `values[0]` below them all.
    pub starts: Vec<f64>,
    pub values: Vec<f64>,
}

impl Steps {
    /// From `(low, high, value)` rows in rising order; keys outside them all give `elsewhere`.
    pub fn from_rows(rows: impl IntoIterator<Item = (f64, f64, f64)>, elsewhere: f64) -> Self {
        let mut steps = Steps { starts: Vec::new(), values: vec![elsewhere] };
        for (low, high, value) in rows {
            steps.change(low - SLACK, value);
            if high < f64::INFINITY {
                steps.change((high + SLACK).next_up(), elsewhere);
            }
        }
        steps
    }

    fn change(&mut self, start: f64, value: f64) {
        self.starts.push(self.starts.last().map_or(start, |last| last.max(start)));
        self.values.push(value);
    }

    pub fn at(&self, key: f64) -> f64 {
        self.values[self.index(key)]
    }

    fn index(&self, key: f64) -> usize {
        self.starts.partition_point(|start| *start <= key)
    }

    /// The steps that a key in `keys` can land on, each as its lowest such key and its value.
    pub fn reached(&self, keys: Range) -> impl Iterator<Item = (f64, f64)> {
        let first = self.index(keys.low);
        (first..=self.index(keys.high)).filter_map(move |index| {
            let start = if index == first { keys.low } else { self.starts[index - 1] };
            let lowest = if keys.whole { start.ceil() } else { start };
            self.starts.get(index).is_none_or(|next| lowest < *next).then_some((lowest, self.values[index]))
        })
    }

    pub fn range(&self, keys: Range) -> Range {
        self.reached(keys).map(|(_, value)| Range::only(value)).reduce(Range::union).unwrap_or(Range::ANY)
    }
}
