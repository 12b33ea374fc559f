//! What happens in the world, and why, in sentences.

use super::study::Aftermath;
use crate::compile::economy::{Gauge, Occasion, Quantity, Series};
use crate::economy::{Outlook, Period, Wired};
use crate::metric::{Key, Kind};
use crate::report::figures::rough_percent;
use crate::report::years::{clear_change, range, whole, within_a_sentence};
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
    let (happened, name) =
        (Series::of_all(Quantity::Happened(index)), within_a_sentence(event.name.as_deref().unwrap_or_default(), ""));
    let times = outlook.of(&happened, Period::All).estimate;
    let years: Vec<usize> =
        (1..=outlook.wired.years()).filter(|year| outlook.mean(&happened, Period::Year(year - 1)) > 0.0).collect();
    let (Some(first), Some(last)) = (years.first(), years.last()) else {
        return format!("None of these worlds sees {name}.");
    };
    let span = if first == last { format!("In year {first}") } else { format!("From year {first} to year {last}") };
    let text = match (event.schedule, times.mean) {
        (Schedule::Year(year), share) => format!("Year {year} begins with {name}, {}.", in_how_many_worlds(share)),
        (Schedule::Every(days), _) if event.when.is_none() => {
            format!("{} comes {}.", capitalised(&name), how_often(days))
        }
        (_, 1.0) if times.error == Some(0.0) => format!("{span} every world sees {name} once."),
        (_, mean) if times.error == Some(0.0) => format!("{span} every world sees {name} {} times.", whole(mean)),
        (_, mean @ ..0.95) => {
            format!("{span} a hundred worlds see {name} about {} times between them.", rough(100.0 * mean, 2))
        }
        (_, ..1.05) => format!("{span} a world sees {name} about once."),
        (_, mean) => format!("{span} a world sees {name} about {} times.", rough(mean, 2)),
    };
    if event.lines.is_empty() { text } else { format!("{text} {}", tell_changes(outlook, index, event, times)) }
}

fn tell_changes(outlook: &Outlook, index: usize, event: &Event, times: Estimate) -> String {
    let (wired, is_once) = (outlook.wired, matches!(event.schedule, Schedule::Year(_)));
    let (mut changes, mut is_always_so) = (Vec::new(), true);
    for &(name, _) in &event.lines {
        let sums = [Quantity::Before { event: index, name }, Quantity::After { event: index, name }]
            .map(|quantity| outlook.of(&Series::of_all(quantity), Period::All).estimate);
        let [before, after] = sums.map(|sum| sum.mean / times.mean);
        // Such a sum then varies only with whether it happens.
        let is_fixed = |sum: &Estimate| {
            (sum.margin() - (sum.mean / times.mean).abs() * times.margin()).abs() <= 1e-6 * sum.mean.abs()
        };
        let (words, way) = (wired.words_for(name), if after > before { "raises" } else { "lowers" });
        let [from, to, by] = [before, after, (after - before).abs()].map(|value| wired.value_text(name, value));
        if wired.compiled.is_truth[name] && (after == 0.0 || after == 1.0) {
            changes.push(format!("makes {words} {}", after == 1.0));
            continue;
        }
        is_always_so &= is_once && sums.iter().all(is_fixed);
        changes.push(match is_once {
            _ if (after - before).abs() <= 1e-9 * before.abs() => format!("neither raises nor lowers {words}"),
            true if from != to => format!("{way} {words} from {from} to {to}"),
            _ if wired.is_share(name) => format!("{way} {words} by {} points", by.trim_end_matches('%')),
            _ => format!("{way} {words} by {by}"),
        });
    }
    let start = match (is_always_so, is_once) {
        (true, _) => "That",
        (false, true) => "On average, that",
        (false, false) => "On average, each one",
    };
    format!("{start} {}.", list(changes, "and"))
}

/// Only what luck cannot account for is told.
pub fn tell_aftermath(outlook: &Outlook, aftermath: &Aftermath) -> String {
    let terms = outlook.wired.terms();
    let told = |change: Estimate, ways: [&str; 2], words: &dyn Fn(String, &str) -> String| {
        clear_change(change, ways)
            .map(|(size, way)| words(if size < 100.0 { whole(size) } else { rough(size, 2) }, way))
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
        parts if parts.is_empty() => "That makes no clear difference to what the people clear or make.".into(),
        parts => format!("Because of that, over all the years, the people {parts}."),
    }
}

/// What an event without a name keeps doing, and what it goes by.
pub fn tell_routine(wired: &Wired, index: usize, event: &Event) -> String {
    let formulas = || event.lines.iter().map(|(_, formula)| formula).chain(&event.when);
    let is_mentioned = |name: &str| formulas().any(|formula| formula.usage.mentions.contains_key(name));
    let names =
        wired.economy.names.iter().enumerate().filter(|(name, own)| !event.sets(*name) && is_mentioned(&own.name));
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
    let who = series.group.map_or("the people".into(), |group| wired.group_name(group));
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
    let (wired, words) = (outlook.wired, outlook.wired.words_for(name));
    let (average, text) = (Series::of_all(Quantity::Average(name)), |value| wired.value_text(name, value));
    if wired.compiled.is_truth[name] {
        return format!("For {} of the time, {words} holds.", rough_percent(outlook.mean(&average, Period::All)));
    }
    let end = outlook.of(&Series::of_all(Quantity::Name(name)), Period::All);
    let on_average = if end.estimate.error == Some(0.0) { "" } else { " on average" };
    let (words, ending) =
        (capitalised(&words), format!("{}{on_average}{}", text(end.estimate.mean), range(text(end.p5), text(end.p95))));
    if !wired.changes(name) {
        return format!("{words} stays at {ending}.");
    }
    let start = wired.economy.names[name].start.expr.plain_number();
    let told = format!(
        "{words}{} ends at {ending}.",
        start.map_or(String::new(), |(start, _)| format!(" starts at {} and", text(start)))
    );
    let by_year: Vec<f64> = (0..wired.years()).map(|year| outlook.mean(&average, Period::Year(year))).collect();
    let [high, low] = [f64::max, f64::min].map(|extreme| text(by_year.iter().copied().reduce(extreme).unwrap_or(0.0)));
    let when = |wanted: &String| {
        let years: Vec<usize> =
            (1..).zip(&by_year).filter(|(_, mean)| text(**mean) == *wanted).map(|(year, _)| year).collect();
        match (years[0], years[years.len() - 1]) {
            (first, last) if first == last => format!("in year {first}"),
            (first, last) if last - first + 1 == years.len() => format!("from year {first} to year {last}"),
            (first, _) => format!("in {}, first in year {first}", count(years.len() as u64, "year")),
        }
    };
    if high == low {
        return told;
    }
    format!(
        "{told} Its average over a year is at its highest, {high}, {}, and at its lowest, {low}, {}.",
        when(&high),
        when(&low)
    )
}

/// Whom the world has a bearing on, and whose prices hold.
pub fn tell_bearing(wired: &Wired) -> String {
    let holds = "prices hold however much is made, and nobody runs short of buyers.";
    let (economy, mut sentences, mut untouched) = (&wired.economy, Vec::new(), Vec::new());
    if economy.names.is_empty() && !economy.has_turnover() {
        return format!("Nobody's work bears on anybody else's: {holds}");
    }
    let on = |is_read: &dyn Fn(usize) -> bool| {
        let names = (0..economy.names.len()).filter(|name| wired.changes(*name) && is_read(*name));
        Some(list(names.map(|name| wired.words_for(name)), "and on")).filter(|names| !names.is_empty())
    };
    for (index, cohort) in wired.compiled.cohorts.iter().enumerate() {
        match on(&|name| cohort.heeds.contains(&name)) {
            Some(names) => sentences.push(format!("The work of {} depends on {names}.", wired.group_name(index))),
            None => untouched.push(wired.group_name(index)),
        }
    }
    let is_watched = |gauge: &Gauge| !matches!(gauge, Gauge::Since(Occasion::YearsEnd, _)) && gauge.series().is_some();
    if !sentences.is_empty() && !wired.compiled.world.gauges.iter().any(is_watched) {
        sentences.push("Nothing in the world depends on how much is made, so there is never a glut.".into());
    }
    let turnover = || economy.groups.iter().flat_map(|group| group.joins.iter().chain(&group.leaves));
    let moves_people =
        on(&|name| turnover().any(|formula| formula.usage.mentions.contains_key(&economy.names[name].name)));
    sentences.extend(moves_people.map(|names| format!("Who joins or leaves depends on {names}.")));
    if !untouched.is_empty() {
        sentences
            .push(format!("No change in the world reaches the work of {}: for them, {holds}", list(untouched, "or")));
    }
    sentences.join(" ")
}
