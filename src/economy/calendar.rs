//! The days on which a world stops.

use crate::scenario::{DAYS_IN_YEAR, Population, Schedule};

pub struct Stop {
    pub day: u64,
    /// The positions of the events that fall due.
    pub events: Vec<usize>,
}

impl Stop {
    pub fn ends_a_year(&self) -> bool {
        self.day > 0 && self.day.is_multiple_of(DAYS_IN_YEAR)
    }
}

/// The year that a day lies in, counted from 0. A year's last day belongs to it.
pub fn year_of(day: u64) -> usize {
    (day.saturating_sub(1) / DAYS_IN_YEAR) as usize
}

/// Day 0, each day on which an event falls due, and the end of each year.
pub fn stops(economy: &Population) -> impl Iterator<Item = Stop> {
    let mut due: Vec<_> =
        economy.events_in_force().map(|(index, event)| (index, event.schedule, event.schedule.first_day())).collect();
    let mut next = 0;
    std::iter::from_fn(move || {
        let mut stop = Stop { day: Some(next).filter(|day| *day <= economy.last_day())?, events: Vec::new() };
        for (index, schedule, day) in due.iter_mut().filter(|(.., day)| *day == stop.day) {
            stop.events.push(*index);
            *day = if let Schedule::Every(days) = schedule { *day + *days } else { u64::MAX };
        }
        next = due.iter().map(|(.., day)| *day).fold((stop.day + 1).next_multiple_of(DAYS_IN_YEAR), u64::min);
        Some(stop)
    })
}
