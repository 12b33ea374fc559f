//! A tape as text, for tests and for whoever works on the engine.

use std::fmt::{Display, Formatter, Result};

use super::tape::{Mask, Operation, RegionKind, Tape};

fn within(mask: Mask) -> String {
    if mask == Mask::ONE { String::new() } else { format!(" within {mask}") }
}

impl Display for Tape {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let mut depth = 0;
        for operation in &self.operations {
            let line = match operation {
                Operation::Compute { to, op, args } if op.is_comparison() => {
                    format!("v{to} = {}{}", op.written_with(args), within(args[2]))
                }
                Operation::Compute { to, op, args } => format!("v{to} = {}", op.written_with(args)),
                Operation::Update { to, op, amount, mask } => {
                    format!("v{to} = {}{}", op.written_with(&[(*to).into(), *amount, *amount]), within(*mask))
                }
                Operation::Quotient { to, value, offset, divisor } => {
                    format!("v{to} = (v{value} + {offset}) // {divisor}")
                }
                Operation::Seed { stream, .. } => format!("seed v{stream}"),
                Operation::Roll { to, stream, dice, count, sides, mask } => {
                    format!("v{to} = {} from v{stream}{}", dice.written_with(*count, *sides), within(*mask))
                }
                Operation::Check { holds, mask } => format!("check {holds}{}", within(*mask)),
                Operation::Pause => "pause".into(),
                Operation::Enter(region) => {
                    let region = &self.regions[*region];
                    format!(
                        "{} v{}:",
                        if region.kind == RegionKind::Branch { "if any" } else { "while any" },
                        region.mask
                    )
                }
                Operation::Leave(_) => {
                    depth -= 1;
                    continue;
                }
            };
            writeln!(out, "{}{line}", "    ".repeat(depth))?;
            depth += usize::from(matches!(operation, Operation::Enter(_)));
        }
        Ok(())
    }
}
