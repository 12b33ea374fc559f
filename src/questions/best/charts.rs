//! The pictures of `best`: a choice over the two facts that matter most, and how the menu's time is spent.

use std::collections::BTreeMap;

use super::outcome::BestPlay;
use super::words::Teller;
use crate::compile::{Shown, StepLayout};
use crate::metric::{Account, Kind};
use crate::report::chart::{Arrangement, Bar, Bars, Chart, Plot, Regions};
use crate::stats::Summary;
use crate::strategy::{Feature, Tree};
use crate::text::rough;

const MOST_COLUMNS: usize = 32;
const MOST_ROWS: usize = 18;

/// A fact's values, each by itself where they are few, and otherwise in even bands.
struct Bands {
    fact: usize,
    starts: Vec<f64>,
}

impl Bands {
    fn of(teller: &Teller, fact: usize, most: usize) -> Self {
        let mut starts: Vec<f64> = teller.examples.seen().map(|example| teller.examples.facts(example)[fact]).collect();
        starts.sort_by(f64::total_cmp);
        starts.dedup();
        if let [low, .., high] = starts[..]
            && starts.len() > most
        {
            let least = (high - low) / most as f64;
            let power = libm::exp10(least.log10().floor());
            let step = [1.0, 2.0, 5.0]
                .into_iter()
                .map(|digit| digit * power)
                .find(|step| *step >= least)
                .unwrap_or(10.0 * power);
            starts =
                ((low / step).floor() as i64..=(high / step).floor() as i64).map(|band| band as f64 * step).collect();
        }
        Bands { fact, starts }
    }

    fn at(&self, facts: &[f64]) -> usize {
        self.starts.partition_point(|start| *start <= facts[self.fact]).saturating_sub(1)
    }

    fn labels(&self, teller: &Teller) -> Vec<String> {
        let shown = teller.site.facts[self.fact].shown;
        let label = |start: &f64| {
            if shown == Shown::Number { rough(*start, 4) } else { shown.text(*start, &teller.scenario.library) }
        };
        self.starts.iter().map(label).collect()
    }
}

/// The facts that a tree tests, those nearest its root first.
fn tested(tree: &Tree) -> Vec<usize> {
    let mut branches = tree.branches();
    branches.sort_by_key(|(path, _)| path.len());
    let mut facts = Vec::new();
    for (test, _) in branches.iter().filter_map(|(path, _)| path.last()) {
        let used = match test.feature {
            Feature::Fact(fact) | Feature::OtherThan(fact, _) => vec![fact],
            Feature::Ratio(top, bottom) => vec![bottom, top],
        };
        facts.extend(used.into_iter().filter(|fact| !facts.contains(fact)).collect::<Vec<_>>());
    }
    facts
}

/// Each cell has the option that he takes most often there. Where the tree is a rule of thumb, that is the true best.
pub fn regions(teller: &Teller, tree: &Tree, is_thumb: bool, name: &'static str, title: String) -> Option<Chart> {
    let (examples, mut facts) = (teller.examples, tested(tree));
    let others = examples
        .features(teller.site, false)
        .into_iter()
        .filter_map(|feature| if let Feature::Fact(fact) = feature { Some(fact) } else { None });
    facts.extend(others.filter(|fact| is_thumb && !facts.contains(fact)).collect::<Vec<_>>());
    let mut axes: Vec<usize> = facts.into_iter().take(2).collect();
    axes.sort_by_key(|fact| std::cmp::Reverse(Bands::of(teller, *fact, usize::MAX).starts.len()));
    let (across, up) =
        (Bands::of(teller, *axes.first()?, MOST_COLUMNS), axes.get(1).map(|fact| Bands::of(teller, *fact, MOST_ROWS)));
    let rows = up.as_ref().map_or(vec![String::new()], |up| up.labels(teller));
    let mut weights = vec![BTreeMap::<u16, f64>::new(); across.starts.len() * rows.len()];
    for example in examples.seen() {
        let facts = examples.facts(example);
        let least = examples.losses(example).min_by(|a, b| a.1.total_cmp(&b.1));
        let by_tree = examples.taken(example, tree.answer(facts)).filter(|(_, loss)| !is_thumb || *loss == 0.0);
        if let Some((option, _)) = by_tree.or(least.filter(|_| is_thumb)) {
            let cell = across.at(facts) * rows.len() + up.as_ref().map_or(0, |up| up.at(facts));
            *weights[cell].entry(option).or_default() += examples.weights[example as usize];
        }
    }
    let commonest: Vec<Option<u16>> =
        weights.iter().map(|cell| cell.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(option, _)| *option)).collect();
    let mut options: Vec<u16> = commonest.iter().flatten().copied().collect();
    options.sort_unstable();
    options.dedup();
    let words = |option: &u16| {
        teller.site.answers.get(usize::from(*option)).map_or("as is ordinary".into(), |answer| answer.words.clone())
    };
    let regions = Regions {
        x_title: teller.name(across.fact),
        y_title: up.map(|up| teller.name(up.fact)).unwrap_or_default(),
        columns: across.labels(teller),
        rows,
        answers: options.iter().map(words).collect(),
        cells: commonest.into_iter().map(|option| options.binary_search(&option?).ok()).collect(),
    };
    (2..=11).contains(&options.len()).then_some(Chart { name, title, plot: Plot::Regions(regions) })
}

pub fn time(found: &BestPlay) -> Chart {
    let plays: Vec<_> =
        found.ordinary.iter().map(|ordinary| ("ordinary play", ordinary)).chain([("best play", &found.best)]).collect();
    let row = |step: &StepLayout| {
        let bar = |(series, (_, summary)): (usize, &(&str, &Summary))| {
            let value = summary.mean(&step.key(Kind::Part(Account::Time)));
            Bar { series, value, label: rough(value, 3) }
        };
        (step.label.to_string(), plays.iter().enumerate().map(bar).collect())
    };
    let time = &found.best.terms.time;
    let bars = Bars {
        axis_title: format!("{time} in a career"),
        percent: false,
        arrangement: Arrangement::SideBySide,
        marks: Vec::new(),
        series: plays
            .iter()
            .map(|(name, summary)| ((*name).into(), if std::ptr::eq(*summary, &found.best) { 0 } else { 6 }))
            .collect(),
        rows: found.best.steps.iter().map(row).collect(),
    };
    Chart { name: "time", title: format!("Where his {time} go"), plot: Plot::Bars(bars) }
}
