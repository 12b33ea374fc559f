//! Counts as people type them.

use crate::text::fixed;

/// Reads `250000`, `250,000`, `250k` or `0.25M`. The error says what was wanted.
pub fn parse_count(text: &str, least: u64, most: u64) -> Result<u64, String> {
    let grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let text = text.trim().replace([',', '_'], "").to_lowercase();
    let scale = [("k", 1e3), ("m", 1e6), ("b", 1e9), ("g", 1e9), ("t", 1e12)]
        .into_iter()
        .find(|(suffix, _)| text.ends_with(suffix));
    let scaled = scale.map_or(text.parse::<f64>(), |(suffix, scale)| {
        text[..text.len() - suffix.len()].parse::<f64>().map(|value| value * scale)
    });
    let whole = scaled
        .ok()
        .filter(|value| (0.0..1e18).contains(value) && (value - value.round()).abs() < 1e-3)
        .map(|value| value.round() as u64);
    text.parse().ok().or(whole).filter(|count| grouped && (least..=most).contains(count)).ok_or_else(|| match most {
        u64::MAX => format!("a whole number of at least {least}"),
        _ => format!("a whole number from {least} to {}", fixed(most as f64, 0)),
    })
}
