//! The values that a metric takes, and how often.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Distribution {
    /// Each value and its weight, a count or a probability, in rising order.
    pub points: Vec<(f64, f64)>,
    pub total: f64,
    /// Whether each value stands for a narrow bucket of them.
    pub is_bucketed: bool,
}

impl Distribution {
    pub fn new(mut points: Vec<(f64, f64)>) -> Self {
        points.retain(|(_, weight)| *weight > 0.0);
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 += if same { next.1 } else { 0.0 };
            same
        });
        Distribution { total: points.iter().map(|(_, weight)| weight).sum(), points, is_bucketed: false }
    }

    /// The smallest value with at least `share` of the weight at or below it.
    pub fn percentile(&self, share: f64) -> f64 {
        // Without the slack, rounding could push the median of a d20 from 10 to 11.
        let (wanted, mut below) = (share * self.total * (1.0 - 1e-12), 0.0);
        let reached = self.points.iter().find(|(_, weight)| {
            below += weight;
            below >= wanted
        });
        reached.or(self.points.last()).map_or(f64::NAN, |(value, _)| *value)
    }

    pub fn share_where(&self, holds: impl Fn(f64) -> bool) -> f64 {
        self.points.iter().filter(|(value, _)| holds(*value)).fold(0.0, |sum, (_, weight)| sum + weight) / self.total
    }
}
