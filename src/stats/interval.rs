//! Estimates, and the 95% intervals around them.

/// 95% of a normal distribution lies within this many standard errors.
pub const Z95: f64 = 1.959_963_984_540_054;

/// A figure and its standard error. An exact figure has an error of 0, and one from a single career has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The best guess at the true value.
    pub mean: f64,
    /// How far off it typically is.
    pub error: Option<f64>,
}

impl Estimate {
    pub(crate) fn exact(mean: f64) -> Self {
        Estimate { mean, error: Some(0.0) }
    }

    /// Half the width of the usual 95% interval.
    pub fn margin(self) -> f64 {
        Z95 * self.error.unwrap_or(0.0)
    }

    pub(crate) fn interval(self) -> Option<(f64, f64)> {
        self.error.map(|_| (self.mean - self.margin(), self.mean + self.margin()))
    }

    /// The errors add up too, which is enough however the two are related.
    pub(crate) fn plus(self, other: Self) -> Self {
        Estimate { mean: self.mean + other.mean, error: self.error.zip(other.error).map(|(own, other)| own + other) }
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        Estimate { mean: self.mean * factor, error: self.error.map(|error| error * factor.abs()) }
    }
}

/// Wilson's interval for a share of so many independent trials. It stays within 0 and 1, and above 0 for the unseen.
pub fn wilson(share: f64, trials: f64) -> (f64, f64) {
    let lower = |share: f64| {
        let pull = Z95 * Z95 / trials;
        let bound =
            (share + pull / 2.0 - Z95 * (share * (1.0 - share) / trials + pull / (4.0 * trials)).sqrt()) / (1.0 + pull);
        // For the first few events Wilson's bound is too tight; these are Poisson's (Brown, Cai and DasGupta, 2001).
        let poisson = [0.0, 0.0513, 0.3554, 0.8177].get((share * trials).round() as usize);
        poisson.map_or(bound, |events| bound.min(events / trials)).max(0.0)
    };
    (lower(share), 1.0 - lower(1.0 - share))
}

/// The interval for a rate whose tries come in careers, and so are not independent.
///
/// Its error says how many independent tries they are worth. Where it has none, each career counts as one.
pub fn rate(rate: Estimate, careers_that_tried: f64) -> (f64, f64) {
    let spread = rate.mean * (1.0 - rate.mean);
    match rate.error {
        Some(0.0) if spread > 0.0 => (rate.mean, rate.mean),
        Some(error) if spread > 0.0 => wilson(rate.mean, spread / (error * error)),
        _ => wilson(rate.mean, careers_that_tried),
    }
}

/// Fieller's interval for a ratio of two means, which holds even where the denominator is uncertain.
///
/// `covariance` is that of the two means. The upper end is infinite if the denominator could be 0.
pub fn fieller(top: Estimate, bottom: Estimate, covariance: f64) -> Option<(f64, f64)> {
    let (top_spread, bottom_spread) = ((Z95 * top.error?).powi(2), (Z95 * bottom.error?).powi(2));
    let a = bottom.mean * bottom.mean - bottom_spread;
    let b = top.mean * bottom.mean - Z95 * Z95 * covariance;
    let c = top.mean * top.mean - top_spread;
    let root = (b * b - a * c).max(0.0).sqrt();
    Some(if a > 0.0 {
        ((b - root) / a, (b + root) / a)
    } else {
        ((c / (b + root)).min(top.mean / bottom.mean), f64::INFINITY)
    })
}
