//! The weightiest findings of each variant: as bars, or as lines along a setting.

use super::findings::{Aspect, Finding};
use super::study::{Comparison, Contest, Judged};
use crate::report::chart::{Arrangement, Bar, Bars, Chart, Line, Lines, Plot, Point};
use crate::report::figures::rough_percent;
use crate::report::rows::positions;
use crate::scenario::Over;

const SHADES: [(Aspect, usize); 6] = [
    (Aspect::Cost, 1),
    (Aspect::Time, 0),
    (Aspect::Flaws, 3),
    (Aspect::ProfitPerDay, 2),
    (Aspect::Profit, 10),
    (Aspect::Yield, 4),
];

impl Contest {
    pub fn chart(&self, comparisons: &[Comparison]) -> Option<Chart> {
        let plot = match (&self.overs[..], comparisons) {
            ([over], _) => Plot::Lines(self.lines(over, comparisons)),
            (_, [only]) => Plot::Bars(self.bars(only)),
            _ => return None,
        };
        Some(Chart { name: "changes", title: "What each change does for the player".into(), plot })
    }

    /// As a share.
    fn gain(&self, finding: &Finding) -> f64 {
        (finding.gain.mean * self.tolerance).clamp(-10.0, 10.0)
    }

    fn lines(&self, over: &Over, comparisons: &[Comparison]) -> Lines {
        let point = |comparison: &Comparison, variant: usize| {
            let Judged { side, verdict, .. } = &comparison.variants[variant];
            let gain = verdict.grounds().next().map_or(0.0, |finding| self.gain(finding));
            (comparison.base.is_ok() && side.is_ok()).then_some(Point::new(gain, None))
        };
        let line = |variant: usize| Line {
            name: self.variants[variant].name.clone(),
            points: comparisons.iter().map(|comparison| point(comparison, variant)).collect(),
        };
        Lines {
            x_title: over.name.clone(),
            y_title: "largest gain for the player".into(),
            positions: positions(over),
            percent: true,
            lines: (0..self.variants.len()).map(line).collect(),
            levels: vec![self.tolerance, -self.tolerance],
            marks: Vec::new(),
        }
    }

    fn bars(&self, comparison: &Comparison) -> Bars {
        let mut series = Vec::new();
        let mut rows: Vec<(String, Vec<Bar>)> =
            self.variants.iter().map(|variant| (variant.name.clone(), Vec::new())).collect();
        for (aspect, shade) in SHADES {
            let is_judged = |finding: &&Finding| finding.aspect == aspect;
            if !comparison
                .variants
                .iter()
                .flat_map(|judged| judged.verdict.grounds())
                .any(|finding| is_judged(&finding))
            {
                continue;
            }
            for ((_, bars), judged) in rows.iter_mut().zip(&comparison.variants) {
                let mut findings = judged.verdict.grounds().filter(is_judged);
                if let Some(finding) = findings.find(|finding| finding.is_telling() && finding.gain.mean.abs() > 1e-9) {
                    bars.push(Bar { series: series.len(), value: self.gain(finding), label: finding.size() });
                }
            }
            series.push((aspect.name(&self.terms), shade));
        }
        let (flawed, tolerance) = (&self.terms.flawed, rough_percent(self.tolerance));
        Bars {
            axis_title: format!("better for the player by ({flawed} tries count double; past {tolerance} it counts)"),
            percent: true,
            arrangement: Arrangement::SideBySide,
            series,
            rows,
            marks: vec![self.tolerance, -self.tolerance],
        }
    }
}
