//! What happens in the world, and why, in sentences.

use super::study::Aftermath;
use crate::compile::economy::{Gauge, Occasion, Quantity, Series};
use crate::economy::{Outlook, Period, Wired};
use crate::metric::{Key, Kind};
use crate::report::figures::rough_percent;
use crate::report::years::{range, whole};
use crate::scenario::{DAYS_IN_YEAR, Event, Schedule};
use crate::stats::Estimate;
use crate::text::{capitalised, count, list, rough};

/// "in eight worlds out of ten".
fn in_how_many_worlds(share: f64) -> String {
    match share {
        1.0.. => "in every world".into(),
        0.95.. => "in nearly every world".into(),
        0.15.. => {
            let tenths = ["two", "three", "four", "five", "six", "seven", "eight", "nine"];
            format!("in {} worlds out of ten", tenths[((10.0 * share).round() as usize).clamp(2, 9) - 2])
        }
        _ => format!("in about one world out of {}", rough(share.recip().round(), 2)),
    }
}

fn how_often(days: u64) -> String {
    match days {
        1 => "every day".into(),
        DAYS_IN_YEAR => "every year".into(),
        _ if days.is_multiple_of(DAYS_IN_YEAR) => format!("every {}", count(days / DAYS_IN_YEAR, "year")),
        _ => format!("every {}", count(days, "day")),
    }
}

/// When a named event comes, and what it changes on the day.
pub fn tell_event(outlook: &Outlook, index: usize, event: &Event) -> String {
    let (wired, name) = (outlook.wired, capitalised(event.name.as_deref().unwrap_or_default()));
    let total = |quantity| outlook.mean(&Series::of_all(quantity), Period::All);
    let times = total(Quantity::Happened(index));
    let years = (0..wired.years())
        .filter(|year| outlook.mean(&Series::of_all(Quantity::Happened(index)), Period::Year(*year)) > 0.0);
    let mut text = match (event.schedule, &years.collect::<Vec<_>>()[..]) {
        (_, []) => return format!("{name} does not come in any of these worlds."),
        (Schedule::Year(year), _) => format!("{name} comes as year {year} begins, {}.", in_how_many_worlds(times)),
        (Schedule::Every(days), _) if event.when.is_none() => format!("{name} comes {}.", how_often(days)),
        (Schedule::Every(_), years) => {
            let (first, last) = (years[0] + 1, years[years.len() - 1] + 1);
            let span =
                if first == last { format!("in year {first}") } else { format!("from year {first} to year {last}") };
            match times {
                ..0.95 => {
                    format!("{name} can come {span}, and does so {} times in 100 worlds.", rough(100.0 * times, 2))
                }
                ..1.05 => format!("{name} can come {span}, and does so about once in a world."),
                _ => format!("{name} can come {span}, and does so about {} times in a world.", rough(times, 2)),
            }
        }
    };
    let change = |(name, _): &(usize, _)| {
        let [before, after] =
            [Quantity::Before { event: index, name: *name }, Quantity::After { event: index, name: *name }]
                .map(|quantity| total(quantity) / times);
        let (words, [from, to]) = (wired.words_for(*name), [before, after].map(|value| wired.value_text(*name, value)));
        match after {
            0.0 | 1.0 if wired.compiled.is_truth[*name] => format!("makes {words} {}", after == 1.0),
            _ if from == to => format!("leaves {words} at about {to}"),
            _ => format!("{} {words} from {from} to {to}", if after > before { "raises" } else { "lowers" }),
        }
    };
    if !event.lines.is_empty() {
        text += &format!(" It {}.", list(event.lines.iter().map(change), "and"));
    }
    text
}

/// Only what luck cannot account for is told.
pub fn tell_aftermath(outlook: &Outlook, aftermath: &Aftermath) -> String {
    let terms = outlook.wired.terms();
    let told = |change: Estimate, [more, less]: [&str; 2], words: &dyn Fn(String, &str) -> String| {
        let is_clear = change.mean.abs() > change.margin().max(0.5);
        let amount = if change.mean.abs() < 100.0 { whole(change.mean.abs()) } else { rough(change.mean.abs(), 2) };
        is_clear.then(|| words(amount, if change.mean > 0.0 { more } else { less }))
    };
    let made = [
        told(aftermath.sound, ["more", "fewer"], &|amount, way| format!("{amount} {way} sound items")),
        told(aftermath.flawed, ["more", "fewer"], &|amount, way| format!("{amount} {way} {} items", terms.flawed)),
    ];
    let made = Some(list(made.into_iter().flatten(), "and")).filter(|made| !made.is_empty());
    let parts = [
        told(aftermath.profit, ["more", "less"], &|amount, way| format!("clear about {amount} {} {way}", terms.coin)),
        told(aftermath.person_years, ["more", "fewer"], &|amount, way| {
            format!("put in {amount} {way} years between them")
        }),
        made.map(|made| format!("make {made}")),
    ];
    match list(parts.into_iter().flatten(), "and") {
        parts if parts.is_empty() => "It makes no clear difference to what the people clear or make.".into(),
        parts => format!("Because of it, over all the years, the people {parts}."),
    }
}

/// What an event without a name keeps doing, and what it goes by.
pub fn tell_routine(wired: &Wired, index: usize, event: &Event) -> String {
    let formulas = || event.lines.iter().map(|(_, formula)| formula).chain(&event.when);
    let is_set = |name: usize| event.lines.iter().any(|(set, _)| *set == name);
    let is_mentioned = |name: &str| formulas().any(|formula| formula.usage.mentions.contains_key(name));
    let names = wired.economy.names.iter().enumerate().filter(|(name, own)| !is_set(*name) && is_mentioned(&own.name));
    let mut causes: Vec<String> = names.map(|(name, _)| wired.words_for(name)).collect();
    for gauge in &wired.compiled.world.gauges {
        let cause = match gauge {
            Gauge::Since(occasion, series) if *occasion == Occasion::Event(index) => tally_in_words(wired, series),
            Gauge::Now(Series { quantity: Quantity::People, .. }) if is_mentioned("people") => {
                "the number of people".into()
            }
            Gauge::Now(Series { quantity: Quantity::InCirculation, .. }) if is_mentioned("in_circulation") => {
                "the items in circulation".into()
            }
            Gauge::Now(Series { quantity: Quantity::FlawedInCirculation, .. })
                if is_mentioned("cursed_in_circulation") =>
            {
                format!("the {} items in circulation", wired.terms().flawed)
            }
            _ => continue,
        };
        causes.extend(Some(cause).filter(|cause| !causes.contains(cause)));
    }
    causes.extend((is_mentioned("chance") || formulas().any(|formula| formula.usage.dice > 0)).then(|| "luck".into()));
    let when = match event.schedule {
        Schedule::Every(days) => capitalised(&how_often(days)),
        Schedule::Year(year) => format!("As year {year} begins"),
    };
    let mut set: Vec<String> = event.lines.iter().map(|(name, _)| wired.words_for(*name)).collect();
    set.dedup();
    let verb = match (&event.when, set.len()) {
        (Some(_), _) => "may change",
        (None, 1) => "changes",
        (None, _) => "change",
    };
    let causes = if causes.is_empty() { String::new() } else { format!(" with {}", list(causes, "and")) };
    format!("{when}, {} {verb}{causes}.", list(set, "and"))
}

fn tally_in_words(wired: &Wired, series: &Series) -> String {
    let who = series.group.map_or("the people".into(), |group| format!("the {}", wired.economy.groups[group].name));
    match &series.quantity {
        Quantity::Total(key) if *key == Key::MONEY => format!("what {who} spend"),
        Quantity::Total(key) if *key == Key::TAKINGS || *key == Key::PROFIT => format!("what {who} earn"),
        Quantity::Total(key) if wired.routines().any(|routine| routine.compiled.layout.product(key).is_some()) => {
            format!("what {who} make")
        }
        Quantity::Total(Key { kind: Kind::Ledger(name), .. }) => format!("the {} of {who}", name.replace('_', " ")),
        Quantity::Total(_) => format!("the work of {who}"),
        _ => "who comes and goes".into(),
    }
}

/// Where a world name starts, how high and how low it goes, and where it ends.
pub fn tell_name(outlook: &Outlook, name: usize) -> String {
    let (wired, words) = (outlook.wired, capitalised(&outlook.wired.words_for(name)));
    let (average, text) = (Series::of_all(Quantity::Average(name)), |value| wired.value_text(name, value));
    if wired.compiled.is_truth[name] {
        return format!("{words} holds for {} of the time.", rough_percent(outlook.mean(&average, Period::All)));
    }
    let end = outlook.of(&Series::of_all(Quantity::Name(name)), Period::All);
    let range = range(text(end.p5), text(end.p95));
    if !wired.changes(name) {
        return format!("{words} stays at {}{range}.", text(end.estimate.mean));
    }
    let by_year = || (0..wired.years()).map(|year| (outlook.mean(&average, Period::Year(year)), year + 1));
    let high = by_year().fold((f64::NEG_INFINITY, 0), |best, next| if next.0 > best.0 { next } else { best });
    let low = by_year().fold((f64::INFINITY, 0), |best, next| if next.0 < best.0 { next } else { best });
    let start = wired.economy.names[name].start.expr.plain_number();
    let start = start.map_or(String::new(), |(start, _)| format!(" starts at {} and", text(start)));
    let mut told = format!("{words}{start} ends at about {}{range}.", text(end.estimate.mean));
    if text(high.0) != text(low.0) {
        told += &format!(
            " Its highest year is year {}, at about {}, and its lowest is year {}, at about {}.",
            high.1,
            text(high.0),
            low.1,
            text(low.0)
        );
    }
    told
}

/// Whose work the world has a bearing on, and whose prices hold.
pub fn tell_bearing(wired: &Wired) -> String {
    let (mut sentences, mut untouched) = (Vec::new(), Vec::new());
    for (group, cohort) in wired.economy.groups.iter().zip(&wired.compiled.cohorts) {
        let names: Vec<String> =
            cohort.heeds.iter().filter(|name| wired.changes(**name)).map(|name| wired.words_for(*name)).collect();
        if names.is_empty() {
            untouched.push(group.name.as_str());
        } else {
            sentences.push(format!("The work of the {} depends on {}.", group.name, list(names, "and on")));
        }
    }
    let is_watched = |gauge: &Gauge| !matches!(gauge, Gauge::Since(Occasion::YearsEnd, _)) && gauge.series().is_some();
    let holds = "prices hold however much is made, and nobody runs short of buyers.";
    match &untouched[..] {
        _ if sentences.is_empty() => return format!("Nobody's work bears on anybody else's: {holds}"),
        [] => {}
        groups => sentences.push(format!("For the {}, {holds}", list(groups, "and"))),
    }
    if !wired.compiled.world.gauges.iter().any(is_watched) {
        sentences.push("What they make has no bearing on that, so there is never a glut.".into());
    }
    sentences.join(" ")
}
