//! Finds out what the paths that sampling may miss would do to a career.
//!
//! A sample's own spread says nothing of a disaster that it has not met. So a few careers are played one at a time, to
//! see which values each instruction gives. Where one could give a value that it never did, such as `true` for
//! `chance(0.005%)`, that career is played again with the value forced, and so on for whatever that brings into reach.

use super::flat::{Instruction, Register, Stop};
use super::single::{Single, Witness};
use crate::program::dice::{Dice, Modifier};
use crate::program::luck::Luck;
use crate::program::{Op, Operand, Program, Range, Stmt};

const PLAIN_CAREERS: u64 = 48;
/// How many forced values a path can take, one inside another.
const MOST_FORCED: usize = 8;
/// A variable that the rules update may go this many times further than it was seen to.
const HEADROOM: f64 = 3.0;
/// An end of a range counts as seen once a value has come within this share of the range.
const NEAR: f64 = 0.25;
/// A die is taken to explode until that is as unlikely as one in 2 to this power.
const EXPLOSION_BITS: f64 = 26.0;

/// A way for a career to go that the plain careers did not take.
#[derive(Clone, Debug)]
pub struct RarePath {
    /// What it did to each output.
    pub swings: Vec<f64>,
    /// The most that its probability can be, which is 1 unless the rules state it.
    pub chance: f64,
}

/// How to make a career reach some instruction.
#[derive(Clone, Default)]
struct Route {
    career: u64,
    /// The first time that each of these instructions runs, it gives this value.
    forced: Vec<(usize, f64)>,
    chance: f64,
}

/// What one instruction has done so far.
#[derive(Clone)]
struct Seen {
    values: Range,
    /// The first route that came here.
    route: usize,
    /// How often the plain careers came here, or else that route.
    visits: u32,
}

struct Explorer {
    seen: Vec<Option<Seen>>,
    routes: Vec<Route>,
    /// Those of the current route's values that are still to be forced.
    pending: Vec<(usize, f64)>,
    steps: u64,
}

impl Witness for Explorer {
    fn overrule(&mut self, at: usize, value: &mut f64) {
        if let Some(position) = self.pending.iter().position(|(forced, _)| *forced == at) {
            *value = self.pending.swap_remove(position).1;
        }
        let (route, values) = (self.routes.len() - 1, Range { low: *value, high: *value, whole: false, nan: false });
        let seen = self.seen[at].get_or_insert(Seen { values, route, visits: 0 });
        seen.values = seen.values.union(values);
        seen.visits += u32::from(seen.route == route || self.routes[route].forced.is_empty());
        self.steps += 1;
    }
}

impl Explorer {
    /// A career's outputs. A forced value may be one that the rules cannot give, so a failure means nothing.
    fn follow(&mut self, single: &Single, route: Route) -> Option<Vec<f64>> {
        let career = route.career;
        self.pending.clone_from(&route.forced);
        self.routes.push(route);
        single.career(career, self).ok()
    }
}

/// The rare paths that so many instructions' work finds. `work` is given the instructions that a career takes.
pub fn rare_paths(program: &Program, luck: Luck, work: impl Fn(u64) -> u64) -> Vec<RarePath> {
    let mut program = program.clone();
    let mut body = std::mem::take(&mut program.body);
    give_exits_own_conditions(&mut body, &mut program);
    program.body = body;
    program.max_rounds = program.max_rounds.min(work(1).max(1_000));
    let single = Single::new(&program, luck);
    let code = &single.flat().code;
    let mut explorer = Explorer { seen: vec![None; code.len()], routes: Vec::new(), pending: Vec::new(), steps: 0 };
    let (mut plain, mut allowed) = (Vec::new(), u64::MAX);
    while (plain.len() as u64) < PLAIN_CAREERS && explorer.steps < allowed / 3 {
        plain.push(explorer.follow(&single, Route { career: plain.len() as u64 + 1, forced: Vec::new(), chance: 1.0 }));
        allowed = work(explorer.steps / plain.len() as u64);
    }
    let (mut paths, mut is_tried) = (Vec::new(), vec![[false; 2]; code.len()]);
    for _ in 0..MOST_FORCED {
        let (ranges, followed) = (possible_values(&single, &explorer.seen), explorer.routes.len());
        // Rolls come first, since what follows from them then needs no forcing, and `chance` says how rare they are.
        let (rolls, others): (Vec<usize>, Vec<usize>) =
            (0..code.len()).partition(|at| matches!(code[*at], Instruction::Stop(_)));
        for (at, end) in rolls.into_iter().chain(others).flat_map(|at| [(at, 0), (at, 1)]) {
            let (Some(seen), Some(possible)) = (&explorer.seen[at], &ranges[at]) else { continue };
            let Range { low, high, .. } = possible.values;
            let (value, gap) = [(low, seen.values.low - low), (high, high - seen.values.high)][end];
            if is_tried[at][end]
                || !possible.values.is_finite()
                || gap <= NEAR * (high - low)
                || explorer.steps > allowed
            {
                continue;
            }
            is_tried[at][end] = true;
            let mut route = explorer.routes[seen.route].clone();
            let visits = f64::from(seen.visits) / if route.forced.is_empty() { plain.len() as f64 } else { 1.0 };
            route.chance *= (possible.chances[end] * HEADROOM * visits.max(1.0)).min(1.0);
            route.forced.push((at, value));
            let (before, chance) = (&plain[route.career as usize - 1], route.chance);
            if let (Some(after), Some(before)) = (explorer.follow(&single, route), before) {
                let swing = |(after, before): (f64, &f64)| if after == *before { 0.0 } else { after - before };
                paths.push(RarePath { swings: after.into_iter().zip(before).map(swing).collect(), chance });
            }
        }
        if explorer.routes.len() == followed {
            break;
        }
    }
    paths
}

/// So that a branch can be forced by itself, though its condition was worked out earlier and for other uses too.
fn give_exits_own_conditions(body: &mut Vec<Stmt>, program: &mut Program) {
    for mut stmt in std::mem::take(body) {
        if let Stmt::Exit { condition: condition @ Operand::Var(_), .. } = &mut stmt {
            let own = program.new_var();
            body.push(Stmt::set(own, Op::NotEqual, &[*condition, Operand::ZERO]));
            *condition = own.into();
        }
        stmt.body_mut().into_iter().for_each(|inner| give_exits_own_conditions(inner, program));
        body.push(stmt);
    }
}

/// What an instruction could give, and the most that the chance of its lowest and its highest value can be.
struct Possible {
    values: Range,
    chances: [f64; 2],
}

/// By position. A variable that is written in several places is taken as it was seen, and the rest follow from the dice.
fn possible_values(single: &Single, seen: &[Option<Seen>]) -> Vec<Option<Possible>> {
    let flat = single.flat();
    let writes = flat.program.writes();
    let is_updated = |register: Register| writes.get(register).is_some_and(|writes| *writes > 1);
    let mut observed: Vec<Option<Range>> = vec![None; flat.registers.len()];
    for (instruction, seen) in flat.code.iter().zip(seen) {
        if let (Instruction::Set { to, .. } | Instruction::Stop(Stop::Roll { to, .. }), Some(seen)) =
            (instruction, seen)
        {
            observed[*to] = Some(observed[*to].map_or(seen.values, |known| known.union(seen.values)));
        }
    }
    let with_headroom = |(observed, start): (&Option<Range>, &f64)| match *observed {
        Some(range) if range.is_finite() => {
            let more = HEADROOM * (range.high - range.low);
            Range { low: range.low - if range.low < 0.0 { more } else { 0.0 }, high: range.high + more, ..range }
        }
        other => other.unwrap_or(Range::only(*start)),
    };
    let mut ranges: Vec<Range> = observed.iter().zip(&flat.registers).map(with_headroom).collect();
    let possible = |instruction: &Instruction| {
        let (to, values, chances) = match *instruction {
            Instruction::Set { op: Op::IsFinite | Op::IsNumber, .. } => return None,
            Instruction::Set { to, op, .. } if op.is_comparison() => (to, Range::TRUTH, [1.0; 2]),
            Instruction::Set { to, op, args } if args[0] != to => {
                (to, flat.program.range_of(op, args.map(|arg| ranges[arg])), [1.0; 2])
            }
            Instruction::Stop(Stop::Roll { to, dice: Dice::Chance, count, .. }) => {
                let (least, most) = (ranges[count].low.clamp(0.0, 1.0), ranges[count].high.clamp(0.0, 1.0));
                (to, Dice::Chance.range(ranges[count], ranges[count]), [1.0 - least, most])
            }
            Instruction::Stop(Stop::Roll { to, dice: Dice::Pool(modifiers), count, sides, .. }) => {
                (to, likely_totals(modifiers, ranges[count], ranges[sides]), [1.0; 2])
            }
            _ => return None,
        };
        if !is_updated(to) {
            ranges[to] = values;
        }
        // A sum is no rarer than its terms, so it is worth forcing only where something else is made of it.
        let is_sum = matches!(instruction, Instruction::Set { op: Op::Copy | Op::Add | Op::Sub, .. });
        Some(Possible { values, chances }).filter(|_| !is_sum)
    };
    flat.code.iter().map(possible).collect()
}

fn likely_totals(modifiers: &[Modifier], count: Range, sides: Range) -> Range {
    let all = Dice::Pool(modifiers.into()).range(count, sides);
    if !modifiers.contains(&Modifier::Explode) {
        return all;
    }
    let explosions = (EXPLOSION_BITS / libm::log2(sides.low.max(2.0))).ceil();
    Range { high: all.high.min((count.high + explosions) * sides.high).max(all.low), ..all }
}
