//! Generated economies against a plain simulation, which takes one day at a time and one person at a time.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;

use super::simulator::Simulator;
use super::{Period, Wired, chronicle};
use crate::compile::{Purpose, lower};
use crate::engine::Progress;
use crate::engine::single::{Single, Witness};
use crate::lanes::Vectors;
use crate::program::luck::Luck;
use crate::testing::{config, economy, scenario};

const WORLDS: u64 = 3;
const YEARS: u64 = 4;
const STEPS: [&str; 2] = ["first", "second"];
const RULES: &str = "rule price = 1\nactivity make(time, slow) for made {\n let roll = d20\n gold += price / 4\n \
                     days += time + slow * (roll mod 3)\n if roll == 20 { end cursed }\n if roll > 6 { end made }\n end failed\n}";

#[derive(Clone, Debug)]
struct Group {
    count: u64,
    /// Of each step: its `time` and its `slow`.
    times: [(u64, u64); 2],
    repeats: u64,
    /// The second step is only for a price above this.
    wants: f64,
    starts: u64,
    /// By `stop`.
    enough: f64,
    oldest: u64,
    /// He leaves if he has made so many, and the price is low.
    most_made: f64,
    /// Newcomers come while there are fewer people than this.
    room: f64,
}

#[derive(Clone, Copy, Debug)]
struct Event {
    /// A year if it is below 0.
    every: i64,
    formula: usize,
    only_if_dear: bool,
}

const FORMULAS: [&str; 5] = [
    "20 + 600 / (1 + first.made + second.made)",
    "(price + (earned - gold) / 100) / 2",
    "10 + g0.first.tries mod 50 + people",
    "10 + (in_circulation + 3 * cursed_in_circulation) / 8",
    "price / 2 + year + day / 100",
];

fn groups() -> impl Strategy<Value = Vec<Group>> {
    let time = || (select(vec![0, 0, 5, 30, 73, 146, 365, 500]), select(vec![0, 0, 1, 35]));
    let plan = ([time(), time()], 1..4_u64, select(vec![0.0, 40.0]), select(vec![0, 0, 73, 400]));
    let going = (select(vec![300.0, 1e9]), 1..6_u64, select(vec![3.0, 1e9]), select(vec![0.0, 12.0, 30.0]));
    let group = (1..20_u64, plan, going).prop_map(
        |(count, (mut times, repeats, wants, starts), (enough, oldest, most_made, room))| {
            times[0].0 += 73 * u64::from(times[0].0 + times[1].0 == 0);
            Group { count, times, repeats, wants, starts, enough, oldest, most_made, room }
        },
    );
    prop::collection::vec(group, 1..3)
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let event = (select(vec![1, 30, 73, 365, 500, -1, -2, -4]), 0..FORMULAS.len(), any::<bool>());
    prop::collection::vec(event.prop_map(|(every, formula, only_if_dear)| Event { every, formula, only_if_dear }), 0..4)
}

fn wired(groups: &[Group], events: &[Event]) -> Wired {
    let mut text = format!("years = {YEARS}\nattrition = '25%'\n[world]\nprice = 50\n");
    for Event { every, formula, only_if_dear } in events {
        let (schedule, when) =
            (if *every < 0 { "year" } else { "every" }, if *only_if_dear { "price > 30" } else { "true" });
        text += &format!(
            "[[event]]\n{schedule} = {}\nwhen = '{when}'\nset.price = '{}'\n",
            every.abs(),
            FORMULAS[*formula]
        );
    }
    for (index, Group { count, times: [first, second], starts, oldest, most_made, room, .. }) in
        groups.iter().enumerate()
    {
        text += &format!(
            "[[population]]\nname = 'g{index}'\ncount = {count}\nscenario = 's.toml'\nstarts = {starts}\n\
             joins = 'if people < {room} {{ 1 + g{index}.left }} else {{ 0 }}'\n\
             leaves = 'age >= {oldest} or first.made >= {most_made} and price < 45'\n\
             set = {{ 'first.time' = {}, 'first.slow' = {}, 'second.time' = {}, 'second.slow' = {} }}\n",
            first.0, first.1, second.0, second.1
        );
    }
    let plan = |group: &Group| {
        let step = |name| {
            format!("[[plan]]\ndo = 'make'\nname = '{name}'\nwith = {{ time = 1, slow = 0 }}\nearn.made = 'price'\n")
        };
        let [first, second] = STEPS.map(step);
        format!(
            "[career]\nstop = 'earned >= {}'\n{first}times = {}\n{second}when = 'price > {}'",
            group.enough, group.repeats, group.wants
        )
    };
    let mut all = economy(RULES, &plan(&groups[0]), &text);
    for (index, group) in groups.iter().enumerate() {
        all.groups[index] = economy(RULES, &plan(group), &text).groups.remove(index);
    }
    Wired::new(&all).unwrap_or_else(|error| panic!("{}", error.render(false)))
}

/// Writes down the dice of a career.
#[derive(Default)]
struct Dice(f64, Vec<u64>);

impl Witness for Dice {
    fn overrule(&mut self, _: usize, value: &mut f64) {
        self.0 = *value;
    }

    fn rolled(&mut self, _: f64) {
        self.1.push(self.0 as u64);
    }
}

/// Sums by the names of their rows.
type Sums = BTreeMap<String, f64>;

struct Person {
    group: usize,
    joined: u64,
    /// The rolls to come of each step, last first.
    dice: [Vec<u64>; 2],
    free_on: u64,
    under_way: Sums,
    ended: Sums,
    /// The tries of this pass so far, and the day on which it began.
    position: u64,
    pass_began: u64,
    is_present: bool,
}

struct Plain<'p> {
    groups: &'p [Group],
    people: Vec<Person>,
    price: f64,
    /// Each row's name has its group in front, as a formula has it.
    years: Vec<Sums>,
    windows: Vec<Sums>,
    /// All items, and the cursed ones, as the year began.
    held: [f64; 2],
}

fn get(sums: &Sums, name: &str) -> f64 {
    sums.get(name).copied().unwrap_or(0.0)
}

impl Plain<'_> {
    fn add(&mut self, group: usize, name: &str, amount: f64) {
        for sums in self.years.last_mut().into_iter().chain(&mut self.windows) {
            for name in [name.into(), format!("g{group}.{name}")] {
                *sums.entry(name).or_default() += amount;
            }
        }
    }

    fn present(&self) -> f64 {
        self.people.iter().filter(|person| person.is_present).count() as f64
    }

    fn stocks(&self, day: u64) -> [f64; 2] {
        let (year, kept) = (self.years.last().unwrap(), if day.is_multiple_of(365) { 0.75 } else { 1.0 });
        let [made, cursed] = ["made", "cursed"]
            .map(|outcome| STEPS.iter().map(|step| get(year, &format!("{step}.{outcome}"))).sum::<f64>());
        [self.held[0] * kept + made + cursed, self.held[1] * kept + cursed]
    }

    fn join(&mut self, group: usize, day: u64, hash: u64) {
        let dice = STEPS.map(|step| {
            let plan = format!("[[plan]]\ndo = 'make'\nname = '{step}'\nwith = {{ time = 1, slow = 0 }}\ntimes = 4500");
            let (compiled, mut dice) = (lower(&scenario(RULES, &plan), Purpose::Sample).unwrap(), Dice::default());
            Single::new(&compiled.program, Luck::new(0)).run(hash, [], &mut dice).unwrap();
            dice.1.into_iter().rev().collect()
        });
        let (free_on, sums) = (day + self.groups[group].starts, Sums::new);
        self.people.push(Person {
            group,
            joined: day,
            dice,
            free_on,
            under_way: sums(),
            ended: sums(),
            position: 0,
            pass_began: free_on,
            is_present: true,
        });
    }

    fn finish(&mut self, person: usize) {
        for (name, amount) in std::mem::take(&mut self.people[person].under_way) {
            *self.people[person].ended.entry(name.clone()).or_default() += amount;
            self.add(self.people[person].group, &name, amount);
        }
    }

    fn happen(&mut self, index: usize, event: Event, day: u64) {
        let (since, [items, cursed]) = (std::mem::take(&mut self.windows[index]), self.stocks(day));
        let year = if event.every < 0 { -event.every as u64 } else { day.div_ceil(365) };
        let price = match event.formula {
            0 => 20.0 + 600.0 / (1.0 + get(&since, "first.made") + get(&since, "second.made")),
            1 => (self.price + (get(&since, "earned") - get(&since, "gold")) / 100.0) / 2.0,
            2 => 10.0 + get(&since, "g0.first.tries") % 50.0 + self.present(),
            3 => 10.0 + (items + 3.0 * cursed) / 8.0,
            _ => self.price / 2.0 + year as f64 + day as f64 / 100.0,
        };
        if self.price > 30.0 + 1e-7 || !event.only_if_dear {
            self.price = price;
        }
    }

    /// He begins one thing after another, until one takes time.
    fn work(&mut self, index: usize, day: u64, years_end: u64) {
        while self.people[index].free_on == day && self.people[index].is_present {
            let (person, price) = (&mut self.people[index], self.price);
            let (group, position) = (&self.groups[person.group], person.position);
            person.position = (position + 1) % (group.repeats + 2);
            if position > group.repeats {
                if person.pass_began == day {
                    (person.free_on, person.under_way) =
                        (day + 1, [("days".into(), 1.0), ("idle_days".into(), 1.0)].into());
                }
                person.pass_began = person.free_on;
                continue;
            }
            let step = usize::from(position == group.repeats);
            if (position == 0 || step == 1) && get(&person.ended, "earned") >= group.enough - 1e-7 {
                person.is_present = false;
                let group = person.group;
                self.add(group, "retired", 1.0);
                return self.add(group, "person_years", (day as f64 - years_end as f64) / 365.0);
            }
            if step == 1 && price <= group.wants + 1e-7 {
                continue;
            }
            let roll = person.dice[step].pop().unwrap();
            let outcome = if roll == 20 {
                "cursed"
            } else if roll > 6 {
                "made"
            } else {
                "failed"
            };
            let days = group.times[step].0 + group.times[step].1 * (roll % 3);
            let counts = [outcome, "tries"].map(|count| (format!("{}.{count}", STEPS[step]), 1.0));
            let amounts =
                [("gold", price / 4.0), ("days", days as f64), ("earned", if outcome == "made" { price } else { 0.0 })];
            person.under_way = amounts.map(|(name, amount)| (name.into(), amount)).into_iter().chain(counts).collect();
            person.free_on += days;
            if days == 0 {
                self.finish(index);
            }
        }
    }

    fn test_leaving(&mut self, day: u64) {
        for index in 0..self.people.len() {
            let person = &mut self.people[index];
            let Group { oldest, most_made, .. } = self.groups[person.group];
            let is_tired = get(&person.ended, "first.made") >= most_made && self.price < 45.0 - 1e-7;
            if person.is_present && ((day - person.joined) / 365 >= oldest || is_tired) {
                person.is_present = false;
                self.add(self.people[index].group, "left", 1.0);
            }
        }
    }

    fn begin_year(&mut self) {
        self.years.push(Sums::new());
        for group in
            self.people.iter().filter(|person| person.is_present).map(|person| person.group).collect::<Vec<_>>()
        {
            ["people", "person_years"].iter().for_each(|name| self.add(group, name, 1.0));
        }
    }

    fn end_year(&mut self, day: u64, world: u64) {
        self.held = self.stocks(day);
        let levels =
            [("in_circulation", self.held[0]), ("cursed_in_circulation", self.held[1]), ("world.price", self.price)];
        self.years.last_mut().unwrap().extend(levels.map(|(name, value)| (name.into(), value)));
        if day == 365 * YEARS {
            return self.years.push(Sums::new());
        }
        let present = self.present();
        for (index, _) in self.groups.iter().enumerate().filter(|(_, group)| present < group.room) {
            let luck = Luck::new(1).of_part(&format!("g{index}")).of_newcomers(world, day);
            for nth in 0..=get(self.years.last().unwrap(), &format!("g{index}.left")) as u64 {
                self.join(index, day, luck.career(nth));
                self.add(index, "joined", 1.0);
            }
        }
        self.begin_year();
    }
}

/// The sums of each year, and then of what ends later.
fn simulate(groups: &[Group], events: &[Event], world: u64) -> Vec<Sums> {
    let mut plain = Plain {
        groups,
        people: Vec::new(),
        price: 50.0,
        years: Vec::new(),
        windows: vec![Sums::new(); events.len()],
        held: [0.0; 2],
    };
    for (index, group) in groups.iter().enumerate() {
        let luck = Luck::new(1).of_part(&format!("g{index}"));
        (1..=group.count).for_each(|nth| plain.join(index, 0, luck.career(world * group.count + nth)));
    }
    plain.begin_year();
    for day in 0..=365 * YEARS {
        let (ends_a_year, goes_on) = (day > 0 && day.is_multiple_of(365), day < 365 * YEARS);
        (0..plain.people.len()).for_each(|person| {
            if plain.people[person].free_on == day {
                plain.finish(person)
            }
        });
        for (index, event) in events.iter().enumerate() {
            let is_due = if event.every < 0 {
                day as i64 == 365 * (-event.every - 1)
            } else {
                day > 0 && day as i64 % event.every == 0
            };
            if is_due {
                plain.happen(index, *event, day);
            }
        }
        if ends_a_year && goes_on {
            plain.test_leaving(day);
        }
        if goes_on {
            (0..plain.people.len()).for_each(|person| plain.work(person, day, day.max(1).next_multiple_of(365)));
            if !ends_a_year {
                continue;
            }
        }
        plain.end_year(day, world);
        if goes_on {
            (0..plain.people.len()).for_each(|person| plain.work(person, day, day + 365));
        }
    }
    (0..plain.people.len()).for_each(|person| plain.finish(person));
    plain.years
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn each_world_is_as_a_plain_simulation_has_it(groups in groups(), events in events()) {
        let (wired, progress) = (wired(&groups, &events), Progress::default());
        let expected: Vec<Vec<Sums>> = (0..WORLDS).map(|world| simulate(&groups, &events, world)).collect();
        let alone = chronicle(&wired, WORLDS, &progress).unwrap();
        for vectors in Vectors::available() {
            let simulator = Simulator::on(&wired, vectors);
            let mut worker = simulator.worker();
            worker.run(0..WORLDS, &progress).unwrap();
            for (period, group, row) in wired.table_rows() {
                let found = worker.figures.of(wired.position(&row.series), period);
                prop_assert_eq!(found[WORLDS as usize - 1], alone.of(&row.series, period));
                let is_simulated = row.name != "average.price" && (group == "all" || !row.name.ends_with("in_circulation"));
                if period == Period::All || !is_simulated {
                    continue;
                }
                for (found, expected) in found.iter().zip(&expected) {
                    let sums = &expected[period.position(0, YEARS as usize)];
                    let of = |name: &str| get(sums, &if group == "all" { name.into() } else { format!("{group}.{name}") });
                    let expected = if row.name == "profit" { of("earned") - of("gold") } else { of(&row.name) };
                    prop_assert!((found - expected).abs() < 1e-6, "{group} {} in year {period}: {found} is not {expected}", row.name);
                }
            }
        }
    }
}
