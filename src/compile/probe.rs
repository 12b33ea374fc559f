//! Programs that try out one option. Each career plays as its scenario says, but for one occasion of one choice. With the
//! same luck and each option in turn, they show what the options are worth there.

use super::{Compiled, Purpose, lower, optimize};
use crate::error::Result;
use crate::program::dice::Dice;
use crate::program::{Op, Operand, Program, Stmt, Var, luck};
use crate::scenario::Scenario;

/// A scenario whose choices can be overruled.
pub struct Probing(pub Compiled);

pub struct Probe {
    pub site: usize,
    /// The occasion is one of the first so many, by lot.
    pub occasions: u32,
    /// One past the site's options stands for ordinary play, and `None` leaves the choice as it is.
    pub option: Option<usize>,
    /// Before that occasion, half of his choices there are drawn from the first so many options, which takes him off his beaten path.
    pub wanders_among: usize,
    /// Whether to report what he knew.
    pub takes_notes: bool,
}

/// The variables that a probe adds.
struct Notebook {
    met: Var,
    occasion: Var,
    notes: Vec<Var>,
    /// The stream of his wandering.
    whim: Var,
}

impl Probing {
    pub fn of(scenario: &Scenario) -> Result<Self> {
        lower(scenario, Purpose::Probe).map(Probing)
    }

    /// Its outputs are these of the scenario's, then how often the choice was met, and then any notes: whether each option
    /// was open on that occasion, and each fact. If the career never came to it, none was open.
    pub fn program(&self, probe: &Probe, outputs: &[usize]) -> Program {
        let mut program = self.0.program.clone();
        let site = &self.0.sites[probe.site];
        let notes = if probe.takes_notes { site.answers.len() + site.facts.len() } else { 0 };
        let notebook = Notebook {
            met: program.new_var(),
            occasion: program.new_var(),
            whim: program.new_var(),
            notes: (0..notes).map(|_| program.new_var()).collect(),
        };
        let (stream, mut body) = (program.new_var(), std::mem::take(&mut program.body));
        fill_in(&mut body, &mut program, probe, &notebook);
        let added = std::iter::once(notebook.met).chain(notebook.notes.iter().copied());
        program.body = added.clone().map(|var| Stmt::set(var, Op::Copy, &[Operand::ZERO])).collect();
        program.body.push(Stmt::Seed { stream, name: luck::name(0, "probe", u32::MAX) });
        program.body.push(Stmt::Seed { stream: notebook.whim, name: luck::name(0, "whim", u32::MAX) });
        let (dice, sides) = (Dice::Pool([].into()), f64::from(probe.occasions).into());
        program.body.push(Stmt::Roll { to: notebook.occasion, stream, dice, count: Operand::ONE, sides });
        program.body.append(&mut body);
        program.outputs =
            outputs.iter().map(|output| program.outputs[*output]).chain(added.map(Operand::Var)).collect();
        optimize::optimize(&mut program);
        program
    }
}

fn fill_in(body: &mut Vec<Stmt>, program: &mut Program, probe: &Probe, notebook: &Notebook) {
    for mut stmt in std::mem::take(body) {
        stmt.body_mut().into_iter().for_each(|inner| fill_in(inner, program, probe, notebook));
        let Stmt::Choose { to, site, options, values } = stmt else {
            body.push(stmt);
            continue;
        };
        let as_played = Operand::Const(-1.0);
        body.push(Stmt::set(to, Op::Copy, &[as_played]));
        if site as usize != probe.site {
            continue;
        }
        let (label, is_another) = (program.new_label(), program.new_var());
        let mut then = vec![
            Stmt::set(notebook.met, Op::Add, &[notebook.met.into(), Operand::ONE]),
            Stmt::set(is_another, Op::NotEqual, &[notebook.met.into(), notebook.occasion.into()]),
            Stmt::Exit { from: label, condition: is_another.into(), onward: program.new_label() },
        ];
        then.extend(notebook.notes.iter().zip(&values).map(|(note, value)| Stmt::set(*note, Op::Copy, &[*value])));
        if let Some(option) = probe.option {
            let is_open = if option < options as usize { values[option] } else { Operand::ONE };
            then.push(Stmt::set(to, Op::Select, &[is_open, (option as f64).into(), as_played]));
        }
        body.push(Stmt::Block { label, body: then });
        if probe.wanders_among > 0 {
            body.push(wander(program, to, &values[..probe.wanders_among], notebook));
        }
    }
}

/// `open` says which options he can take.
fn wander(program: &mut Program, to: Var, open: &[Operand], notebook: &Notebook) -> Stmt {
    let (label, [has_come, die, drawn, is_open, is_it]) = (program.new_label(), [(); 5].map(|()| program.new_var()));
    let (dice, sides) = (Dice::Pool([].into()), (2.0 * open.len() as f64).into());
    let mut body = vec![
        Stmt::set(has_come, Op::AtMost, &[notebook.occasion.into(), notebook.met.into()]),
        Stmt::Exit { from: label, condition: has_come.into(), onward: program.new_label() },
        Stmt::Roll { to: die, stream: notebook.whim, dice, count: Operand::ONE, sides },
        Stmt::set(drawn, Op::Sub, &[die.into(), Operand::ONE]),
        Stmt::set(is_open, Op::Less, &[drawn.into(), (open.len() as f64).into()]),
    ];
    for (option, open) in (0..).map(f64::from).zip(open).filter(|(_, open)| **open != Operand::ONE) {
        body.push(Stmt::set(is_it, Op::Equal, &[drawn.into(), option.into()]));
        body.push(Stmt::set(is_open, Op::Select, &[is_it.into(), *open, is_open.into()]));
    }
    body.push(Stmt::set(to, Op::Select, &[is_open.into(), drawn.into(), to.into()]));
    Stmt::Block { label, body }
}
