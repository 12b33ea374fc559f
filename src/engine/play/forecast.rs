//! How large a career with a last day will turn out, from how its first days go. That spares a long wait for a refusal, and
//! keeps a steady problem from being given up with its end in sight.

/// A problem is hopeless once it has this many situations, and at that pace would come to the second figure.
const HOPELESS: (usize, f64) = (1_000_000, 2e9);
/// The work for a day counts as steady if it has grown by no more than this over the last tenth of the days.
const STEADY: f64 = 1.03;

pub struct Forecast {
    last_day: f64,
    /// Each day that is done, and the work until then.
    history: Vec<(f64, u64)>,
}

impl Forecast {
    pub fn new(last_day: f64) -> Self {
        Forecast { last_day, history: vec![(0.0, 0)] }
    }

    pub fn is_hopeless(&self, today: f64, situations: usize) -> bool {
        situations > HOPELESS.0 && situations as f64 * self.last_day / today.max(1.0) > HOPELESS.1
    }

    pub fn note(&mut self, day: f64, work: u64) {
        self.history.push((day, work));
    }

    /// The work that the days to come will take, if the last ones were much alike.
    pub fn work_to_come(&self) -> Option<u64> {
        let tenth = Some(self.history.len() / 10).filter(|tenth| *tenth >= 3)?;
        let [before, middle, now] = [2, 1, 0].map(|back| self.history[self.history.len() - 1 - back * tenth]);
        let pace = |from: (f64, u64), to: (f64, u64)| (to.1 - from.1) as f64 / (to.0 - from.0);
        (pace(middle, now) <= STEADY * pace(before, middle))
            .then(|| (pace(middle, now) * (self.last_day - now.0)) as u64)
    }
}
