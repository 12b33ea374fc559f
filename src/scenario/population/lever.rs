//! `NAME=VALUE` in an economy: a world name, a count, an event, or a setting of some groups.

use std::sync::Arc;

use super::file::attrition;
use super::{MAX_PEOPLE, MAX_YEARS, Population, Schedule};
use crate::error::{Error, Result};
use crate::lang::ast::{ExprKind, Kind};
use crate::lang::{Formula, Scale};
use crate::scenario::{Adjustable, Scenario, Setting, parse_count};
use crate::text::quoted_list;

const OFF_AND_ON: [&str; 2] = ["off", "on"];

/// Something that an economy can give a value to. A number is the position of a world name, a group or an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lever {
    Start(usize),
    Years,
    Attrition,
    Count(usize),
    Starts(usize),
    Joins(usize),
    Leaves(usize),
    Switch(usize),
    Schedule(usize),
    When(usize),
    /// A setting of some of [`Population::scenarios`], each by its position there.
    Settings(Vec<(usize, Setting)>),
}

impl Population {
    pub(super) fn event_at(&self, name: &str) -> Option<usize> {
        let name = name.to_lowercase();
        self.events.iter().position(|event| event.name.as_ref().is_some_and(|own| own.to_lowercase() == name))
    }

    /// The levers that are no setting of a scenario, each with its full name.
    pub fn levers(&self) -> Vec<(String, Lever)> {
        let mut levers = vec![("years".into(), Lever::Years), ("attrition".into(), Lever::Attrition)];
        levers.extend(self.names.iter().enumerate().map(|(index, name)| (name.name.clone(), Lever::Start(index))));
        for (index, group) in self.groups.iter().enumerate() {
            let own = [Lever::Count, Lever::Starts, Lever::Joins, Lever::Leaves].map(|lever| lever(index));
            let names = ["count", "starts", "joins", "leaves"].map(|key| format!("{}.{key}", group.name));
            levers.extend(names.into_iter().zip(own));
        }
        for (index, event) in self.events.iter().enumerate() {
            let Some(name) = &event.name else { continue };
            let timing = if let Schedule::Year(_) = event.schedule { "year" } else { "every" };
            levers.push((name.clone(), Lever::Switch(index)));
            levers.push((format!("{name}.{timing}"), Lever::Schedule(index)));
            levers.push((format!("{name}.when"), Lever::When(index)));
        }
        levers
    }

    /// What `name` means in those of its scenarios that have such a setting, or in the one group that stands in front.
    fn settings_named(&self, name: &str) -> Result<Option<Lever>> {
        let knowing = self.scenarios().enumerate().filter(|(_, scenario)| scenario.has_setting(name));
        let settings =
            knowing.map(|(index, scenario)| Ok((index, scenario.setting(name)?))).collect::<Result<Vec<_>>>()?;
        if !settings.is_empty() {
            return Ok(Some(Lever::Settings(settings)));
        }
        for (index, group) in self.groups.iter().enumerate() {
            let own = name.split_at_checked(group.name.len()).filter(|(start, _)| is_spelled(&group.name, start));
            if let Some(own) =
                own.and_then(|(_, rest)| rest.strip_prefix('.')).filter(|own| group.scenario.has_setting(own))
            {
                return Ok(Some(Lever::Settings(vec![(index, group.scenario.setting(own)?)])));
            }
        }
        Ok(None)
    }

    /// The first of the settings that a lever stands for.
    pub fn first_setting<'l>(&self, lever: &'l Lever) -> Option<(&Scenario, &'l Setting)> {
        let Lever::Settings(settings) = lever else { return None };
        settings.first().and_then(|(index, setting)| Some((self.scenarios().nth(*index)?, setting)))
    }

    /// The rules that a world name takes the place of.
    pub fn rules_named(&self, name: &str) -> impl Iterator<Item = (&Scenario, Setting)> {
        self.scenarios().flat_map(move |scenario| {
            let rules = scenario.library.items(Kind::Rule).filter(move |rule| scenario.library.name(*rule) == name);
            rules.map(move |rule| (scenario, Setting::Item(rule)))
        })
    }

    fn scale_of_name(&self, index: usize) -> Option<Scale> {
        let name = &self.names[index];
        let as_written = match name.start.expr.plain_number() {
            Some((_, true)) => Some(Scale::Share),
            Some((2.0.., false)) => Some(Scale::Plain),
            _ => None,
        };
        self.rules_named(&name.name).find_map(|(scenario, rule)| scenario.scale_of(&rule)).or(as_written)
    }

    /// Refuses a starting value such as `50` for a rule that is a share.
    pub fn refuse_slips(&self) -> Result<()> {
        self.names.iter().enumerate().try_for_each(|(index, name)| name.start.refuse_slips(self.scale_of_name(index)))
    }
}

/// Whether `typed` is this name, in any letter case and with `_` for a space.
fn is_spelled(name: &str, typed: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace('_', " ");
    plain(name) == plain(typed)
}

fn count(formula: &Formula, least: u64, most: u64) -> Result<u64> {
    parse_count(formula.text(), least, most).map_err(|wanted| formula.place.error(format!("this must be {wanted}")))
}

impl Adjustable for Population {
    type Setting = Lever;

    fn setting(&self, name: &str) -> Result<Lever> {
        if let Some(index) = self.name_at(name.strip_prefix("world.").unwrap_or(name)) {
            return Ok(Lever::Start(index));
        }
        if let Some(settings) = self.settings_named(name)? {
            return Ok(settings);
        }
        let levers = self.levers();
        if let Some((_, lever)) =
            levers.iter().find(|(own, _)| own == name).or(levers.iter().find(|(own, _)| is_spelled(own, name)))
        {
            return Ok(lever.clone());
        }
        let is_meant = |own: &str| {
            own.rsplit_once('.').is_some_and(|(owner, key)| key == name || key == "count" && is_spelled(owner, name))
        };
        match levers.iter().filter(|(own, _)| is_meant(own)).collect::<Vec<_>>()[..] {
            [(_, only)] => Ok(only.clone()),
            [] => {
                let settings = self.scenarios().flat_map(|scenario| {
                    scenario.all_settings().into_iter().map(|setting| scenario.bare_name(&setting).to_owned())
                });
                let error = Error::new(format!("there is no world name, event, rule, state or input called `{name}`"));
                let has_the_word = |own: &str| own.split(' ').any(|word| is_spelled(word, name));
                let name = levers.iter().map(|(own, _)| own.as_str()).find(|own| has_the_word(own)).unwrap_or(name);
                Err(error.suggest(name, levers.iter().map(|(own, _)| own.clone()).chain(settings)))
            }
            ref several => Err(Error::new(format!("`{name}` could mean more than one thing"))
                .hint(format!("write {}", quoted_list(several.iter().map(|(own, _)| own), "or")))),
        }
    }

    fn choices(&self, lever: &Lever) -> Option<Vec<String>> {
        match lever {
            Lever::Switch(_) => Some(OFF_AND_ON.map(String::from).into()),
            Lever::Start(name) if matches!(self.names[*name].start.expr.kind, ExprKind::Truth(_)) => {
                Some(vec!["false".into(), "true".into()])
            }
            _ => self.first_setting(lever).and_then(|(scenario, setting)| scenario.choices(setting)),
        }
    }

    fn accepted_numbers(&self, lever: &Lever) -> (bool, f64, f64) {
        let any = (false, f64::NEG_INFINITY, f64::INFINITY);
        match lever {
            Lever::Attrition => (false, 0.0, 1.0),
            Lever::Years => (true, 1.0, (10 * self.years).min(MAX_YEARS) as f64),
            // A run takes as long as its people are many, so a search that is to go further has to be told so.
            Lever::Count(group) | Lever::Joins(group) => {
                let most = (10 * self.groups[*group].count.max(10))
                    .min(MAX_PEOPLE - self.people() + self.groups[*group].count);
                (true, f64::from(matches!(lever, Lever::Count(_))), most as f64)
            }
            Lever::Schedule(event) => match self.events[*event].schedule {
                Schedule::Every(_) => (true, 1.0, self.last_day() as f64),
                Schedule::Year(_) => (true, 1.0, self.years as f64),
            },
            Lever::Start(name) => self
                .rules_named(&self.names[*name].name)
                .next()
                .map_or(any, |(scenario, rule)| scenario.accepted_numbers(&rule)),
            _ => self.first_setting(lever).map_or(any, |(scenario, setting)| scenario.accepted_numbers(setting)),
        }
    }

    fn number_of(&self, lever: &Lever) -> Option<(f64, bool)> {
        match lever {
            Lever::Start(name) => self.names[*name].start.expr.plain_number(),
            Lever::Years => Some((self.years as f64, false)),
            Lever::Attrition => Some((self.attrition, true)),
            Lever::Count(group) => Some((self.groups[*group].count as f64, false)),
            Lever::Schedule(event) => {
                let (Schedule::Every(number) | Schedule::Year(number)) = self.events[*event].schedule;
                Some((number as f64, false))
            }
            _ => self.first_setting(lever).and_then(|(scenario, setting)| scenario.number_of(setting)),
        }
    }

    fn scale_of(&self, lever: &Lever) -> Option<Scale> {
        match lever {
            Lever::Start(name) => self.scale_of_name(*name),
            _ => self.first_setting(lever).and_then(|(scenario, setting)| scenario.scale_of(setting)),
        }
    }

    fn put(&mut self, lever: &Lever, formula: Arc<Formula>) -> Result<()> {
        match *lever {
            Lever::Start(name) => self.names[name].start = formula,
            Lever::Years => self.years = count(&formula, 1, MAX_YEARS)?,
            Lever::Attrition => self.attrition = attrition(&formula)?,
            Lever::Count(group) => {
                let others = self.people() - self.groups[group].count;
                self.groups[group].count = count(&formula, 0, MAX_PEOPLE - others)?;
            }
            Lever::Starts(group) => self.groups[group].starts = Some(formula),
            Lever::Joins(group) => self.groups[group].joins = Some(formula),
            Lever::Leaves(group) => self.groups[group].leaves = Some(formula),
            Lever::Switch(event) => {
                self.events[event].is_on = match formula.text().to_lowercase().as_str() {
                    "on" | "true" => true,
                    "off" | "false" => false,
                    _ => return Err(formula.place.error("an event is `on` or `off`")),
                }
            }
            Lever::Schedule(event) => {
                let (event, number) = (&mut self.events[event], count(&formula, 1, u64::MAX)?);
                let (Schedule::Every(own) | Schedule::Year(own)) = &mut event.schedule;
                (*own, event.place, event.is_as_written) = (number, formula.place.clone(), false);
            }
            Lever::When(event) => (self.events[event].when, self.events[event].is_as_written) = (Some(formula), false),
            Lever::Settings(ref settings) => {
                let mut scenarios: Vec<&mut Scenario> = self.scenarios_mut().collect();
                settings
                    .iter()
                    .try_for_each(|(index, setting)| scenarios[*index].put(setting, Arc::clone(&formula)))?;
            }
        }
        Ok(())
    }
}
