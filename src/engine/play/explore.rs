//! Builds the graph, a day at a time. Small rolls are followed at once, so most situations are ones in which he chooses.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::components::Components;
use super::follow::{Edge, Follower};
use super::forecast::Forecast;
use super::graph::{Action, END, Graph, Node, START, Shape, Situation, TRAP, indices};
use super::interner::Interner;
use super::{Budget, Objective, Prepared, too_big, too_many_situations};
use crate::engine::exact::key;
use crate::engine::flat::Flat;
use crate::error::Result;

/// Situations less likely than the first of these are not followed, unless that could matter. In a long walk even
/// the likeliest way is too unlikely for a double, so the last follows everything.
const DEPTHS: [f64; 4] = [1e-20, 1e-60, 1e-300, 0.0];
/// The shapes that every graph has: one with no moves, and one that ends a career which is not followed further.
const NO_MOVES: u32 = 0;
const CUT_SHORT: u32 = 1;
const WORK_FOR_AN_EDGE: usize = 7;
const WORK_FOR_A_NODE: usize = 25;
/// Once one day has led to so many situations, their tables no longer fit the cache.
const CROWD: usize = 60_000;

/// The situations of one day.
#[derive(Default)]
struct Day {
    by_core: FxHashMap<u32, Node>,
    waiting: Vec<Node>,
}

/// Where a core leads, on the days before `until`.
#[derive(Clone, Copy, Default)]
struct Known {
    shape: u32,
    first_edge: u32,
    until: f64,
}

struct Explorer<'p> {
    follower: Follower<'p>,
    graph: Graph,
    shapes: Interner,
    days: Vec<Day>,
    spare: Vec<FxHashMap<u32, Node>>,
    /// The days that are still to come, by their bits.
    calendar: BTreeMap<u64, u32>,
    /// For each delay, the day on which it was last met and the day that it led to.
    leads_to: Vec<(u32, u32)>,
    known: Vec<Known>,
    known_edges: Vec<Edge>,
    /// The chance of the likeliest way to each situation.
    reach: Vec<f64>,
    forecast: Option<Forecast>,
}

/// Follows a program to every situation that is likely enough to matter to the objective. If it has a `last_day`, time alone
/// brings it to an end, and only what takes none is ever cut short.
pub fn explore(prepared: &Prepared, last_day: Option<f64>, objective: Objective, budget: &Budget) -> Result<Graph> {
    let flat = Flat::new(&prepared.program);
    let follower = Follower::new(prepared, &flat, Clock::of(prepared, &flat), budget);
    let blank = Situation { shape: NO_MOVES, first_target: 0, core: 0, day: 0 };
    let graph = Graph {
        situations: vec![blank; 3],
        targets: vec![END],
        shapes: vec![Shape { site: None, actions: 0..0, edges: 0 }, Shape { site: None, actions: 0..1, edges: 1 }],
        actions: vec![Action { option: 0, first_edge: 0, chances: 0..1, effects: 0..1 }],
        chances: vec![1.0],
        effects: vec![(Graph::CUT, 1.0)],
        cores: Interner::new(key),
        days: vec![0.0],
        views: follower.views(),
        totals: follower.totals(),
        components: Components::default(),
        is_cut: false,
    };
    let mut explorer = Explorer {
        follower,
        graph,
        shapes: Interner::new(f64::to_bits),
        days: vec![Day::default()],
        calendar: BTreeMap::new(),
        leads_to: Vec::new(),
        spare: Vec::new(),
        known: Vec::new(),
        known_edges: Vec::new(),
        reach: vec![1.0; 3],
        forecast: last_day.map(Forecast::new),
    };
    explorer.graph.situations[START as usize] =
        Situation { shape: CUT_SHORT, core: explorer.follower.start(), ..blank };
    for depth in DEPTHS {
        explorer.reopen(depth);
        explorer.follow_all(depth, budget)?;
        budget.spend(explorer.graph.work())?;
        let graph = &mut explorer.graph;
        graph.is_cut = graph.situations.iter().any(|situation| situation.shape == CUT_SHORT);
        // From the last day back, a search seldom has far to go.
        graph.components = Components::of(graph.situations(), (START..graph.situations() as Node).rev(), |node| {
            graph.successors(node)
        });
        if graph.is_deep_enough(objective, budget)? {
            return Ok(Graph { cores: explorer.follower.cores, ..explorer.graph });
        }
    }
    Err(too_big("ever rarer careers go on mattering"))
}

impl Explorer<'_> {
    /// Goes back to the situations that were cut short, and are as likely as `depth`.
    fn reopen(&mut self, depth: f64) {
        self.known.clear();
        self.leads_to.clear();
        self.calendar = self.graph.days.iter().map(|date| key(*date)).zip(0..).collect();
        for (node, situation) in (0..).zip(&self.graph.situations).skip(START as usize) {
            let day = &mut self.days[situation.day as usize];
            day.by_core.insert(situation.core, node);
            day.waiting.extend((situation.shape == CUT_SHORT && self.reach[node as usize] >= depth).then_some(node));
        }
    }

    fn follow_all(&mut self, depth: f64, budget: &Budget) -> Result<()> {
        while let Some((_, &today)) = self.calendar.first_key_value() {
            self.empty(today, depth, budget)?;
            self.calendar.pop_first();
            if let Some(forecast) = self.forecast.as_mut().filter(|_| depth == DEPTHS[0]) {
                forecast.note(self.graph.days[today as usize], budget.spent.get());
                budget.see_through(|| forecast.work_to_come());
            }
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        let graph = &self.graph;
        // Solving takes some 40 bytes more for each situation.
        (size_of::<Situation>() + 40) * graph.situations.len()
            + size_of_val(&graph.targets[..])
            + size_of_val(&graph.actions[..])
            + size_of_val(&graph.effects[..])
            + size_of_val(&self.known[..])
            + size_of_val(&self.known_edges[..])
            + self.shapes.bytes()
            + self.follower.cores.bytes()
    }

    fn is_hopeless(&self, today: u32) -> bool {
        self.forecast
            .as_ref()
            .is_some_and(|forecast| forecast.is_hopeless(self.graph.days[today as usize], self.graph.situations()))
    }

    fn empty(&mut self, today: u32, depth: f64, budget: &Budget) -> Result<()> {
        let (mut edges, settled) = (Vec::new(), self.graph.situations.len());
        while let waiting @ [_, ..] = &std::mem::take(&mut self.days[today as usize].waiting)[..] {
            for (index, node) in waiting.iter().enumerate() {
                let shape = self.follow(*node, &mut edges)?;
                self.link(*node, shape, &edges, depth);
                let is_crowded = self.graph.situations.len() - settled > CROWD;
                budget.spend((WORK_FOR_A_NODE + WORK_FOR_AN_EDGE * edges.len()) * if is_crowded { 8 } else { 1 })?;
                if index % 1024 == 0 && (self.bytes() > budget.bytes || self.is_hopeless(today)) {
                    return Err(too_many_situations());
                }
            }
        }
        let mut by_core = std::mem::take(&mut self.days[today as usize]).by_core;
        // A table that was well filled suits the days to come, and spares them its growth.
        if by_core.len() > by_core.capacity() / 4 && self.spare.len() < 4 {
            by_core.clear();
            self.spare.push(by_core);
        }
        Ok(())
    }

    /// The shape of a situation, and its edges.
    fn follow(&mut self, node: Node, edges: &mut Vec<Edge>) -> Result<u32> {
        let Situation { core, day, .. } = self.graph.situations[node as usize];
        let day = self.graph.days[day as usize];
        edges.clear();
        if let Some(known) = self.known.get(core as usize).filter(|known| day < known.until) {
            let count = self.graph.shapes[known.shape as usize].edges as usize;
            edges.extend_from_slice(&self.known_edges[known.first_edge as usize..][..count]);
            return Ok(known.shape);
        }
        let until = self.follower.follow(core, day)?;
        let shape = self.shape();
        edges.extend_from_slice(&self.follower.draft.edges);
        if until > day {
            self.known.resize(self.known.len().max(core as usize + 1), Known::default());
            self.known[core as usize] = Known { shape, first_edge: self.known_edges.len() as u32, until };
            self.known_edges.extend_from_slice(edges);
        }
        Ok(shape)
    }

    /// The number of the shape that the follower has just found.
    fn shape(&mut self) -> u32 {
        let (graph, draft) = (&mut self.graph, &mut self.follower.draft);
        let shape = CUT_SHORT + 1 + self.shapes.number(draft.signature());
        if shape as usize == graph.shapes.len() {
            let shifted = |range: &std::ops::Range<u32>, by: usize| range.start + by as u32..range.end + by as u32;
            let actions = shifted(&(0..draft.actions.len() as u32), graph.actions.len());
            graph.shapes.push(Shape { site: draft.site, actions, edges: draft.edges.len() as u32 });
            graph.actions.extend(draft.actions.iter().map(|action| Action {
                chances: shifted(&action.chances, graph.chances.len()),
                effects: shifted(&action.effects, graph.effects.len()),
                ..action.clone()
            }));
            graph.chances.extend_from_slice(&draft.chances);
            graph.effects.extend_from_slice(&draft.effects);
        }
        shape
    }

    fn link(&mut self, node: Node, shape: u32, edges: &[Edge], depth: f64) {
        let situation = &mut self.graph.situations[node as usize];
        (situation.shape, situation.first_target) = (shape, self.graph.targets.len() as u32);
        let (today, reach) = (situation.day, self.reach[node as usize]);
        let first_chance =
            self.graph.actions[indices(&self.graph.shapes[shape as usize].actions)][0].chances.start as usize;
        for (index, edge) in edges.iter().enumerate() {
            let target = match *edge {
                Edge::END => END,
                Edge::TRAP => TRAP,
                Edge { delay, core } => {
                    let day = self.day_after(today, delay);
                    let is_nearer_the_end = self.forecast.is_some() && day != today;
                    self.node(
                        day,
                        core,
                        if is_nearer_the_end { 1.0 } else { reach * self.graph.chances[first_chance + index] },
                        depth,
                    )
                }
            };
            self.graph.targets.push(target);
        }
    }

    #[inline]
    fn day_after(&mut self, today: u32, delay: u32) -> u32 {
        if let Some((_, day)) = self.leads_to.get(delay as usize).filter(|(from, _)| *from == today) {
            return *day;
        }
        let date = self.graph.days[today as usize] + self.follower.delay(delay);
        let day = *self.calendar.entry(key(date)).or_insert_with(|| {
            self.graph.days.push(date);
            self.days.push(Day { by_core: self.spare.pop().unwrap_or_default(), waiting: Vec::new() });
            self.days.len() as u32 - 1
        });
        self.leads_to.resize(self.leads_to.len().max(delay as usize + 1), (u32::MAX, 0));
        self.leads_to[delay as usize] = (today, day);
        day
    }

    #[inline]
    fn node(&mut self, day: u32, core: u32, reach: f64, depth: f64) -> Node {
        let Day { by_core, waiting } = &mut self.days[day as usize];
        let node = *by_core.entry(core).or_insert_with(|| {
            self.graph.situations.push(Situation { shape: CUT_SHORT, first_target: 0, core, day });
            self.reach.push(-1.0);
            self.reach.len() as Node - 1
        });
        let known = &mut self.reach[node as usize];
        if reach > *known {
            waiting.extend((*known < depth && reach >= depth).then_some(node));
            *known = reach;
        }
        node
    }
}
