//! Interval arithmetic: the values that an operator can give. It folds constants, removes checks and picks 32-bit columns.

use super::{Op, Program, map_args};

const INFINITY: f64 = f64::INFINITY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    pub whole: bool,
    /// Only a fresh result can be NaN: a check follows it, so operands never are.
    pub nan: bool,
}

impl Range {
    pub const ANY: Range = Range { low: -INFINITY, high: INFINITY, whole: false, nan: false };
    /// No value at all: what follows from a result that is never a number, and so never gets past its check.
    const EMPTY: Range = Range::whole(INFINITY, -INFINITY);
    pub const TRUTH: Range = Range::whole(0.0, 1.0);

    pub const fn whole(low: f64, high: f64) -> Range {
        Range { low, high, whole: true, nan: false }
    }

    pub fn only(value: f64) -> Range {
        if value.is_nan() {
            return Range { nan: true, ..Range::EMPTY };
        }
        Range { low: value, high: value, whole: is_whole(value), nan: false }
    }

    pub fn union(self, other: Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            whole: self.whole && other.whole,
            nan: self.nan || other.nan,
        }
    }

    pub fn constant(self) -> Option<f64> {
        (self.low == self.high && !self.nan).then_some(self.low)
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn fits_i32(self) -> bool {
        self.whole && !self.nan && self.low > f64::from(i32::MIN) && self.high < f64::from(i32::MAX)
    }

    fn truth(always: bool, ever: bool) -> Range {
        Range::whole(f64::from(always), f64::from(ever))
    }

    /// For an operator that is monotone in each operand, the extremes lie at the corners.
    fn corners(op: Op, a: Range, b: Range, whole: bool) -> Range {
        let mut range = Range { low: INFINITY, high: -INFINITY, whole, nan: false };
        for (x, y) in [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)] {
            let mut value = op.apply(x, y, 0.0);
            if value.is_nan() {
                range.nan = true;
                // Beside `0 * unlimited` and `unlimited / unlimited` lies 0; the other corners cover the rest.
                value = if matches!(op, Op::Add | Op::Sub) { continue } else { 0.0 };
            }
            (range.low, range.high) = (range.low.min(value), range.high.max(value));
        }
        range
    }
}

/// As `value == value.floor()`, without the library call that this takes on x86.
fn is_whole(value: f64) -> bool {
    value.abs() >= 1e18 || value == value as i64 as f64
}

impl Program {
    /// The range of `op` on operands in these ranges.
    pub fn range_of(&self, op: Op, args: [Range; 3]) -> Range {
        let [a, b, c] = args;
        match op {
            Op::IsNumber => return Range::truth(!a.nan, true),
            Op::IsFinite => return Range::truth(!a.nan && a.is_finite(), true),
            _ if op != Op::Select && args.iter().any(|arg| arg.low > arg.high) => return Range::EMPTY,
            _ if args.iter().all(|arg| arg.low == arg.high) => {
                return Range::only(self.apply(op, map_args(&args, |arg| arg.low)));
            }
            _ => {}
        }
        let whole = a.whole && b.whole;
        let unknown = Range { nan: true, ..Range::ANY };
        let range = match op {
            Op::Copy => a,
            Op::Add | Op::Sub | Op::Min | Op::Max => Range::corners(op, a, b, whole),
            Op::Mul => {
                let zero_times_infinity = a.contains(0.0) && !b.is_finite() || b.contains(0.0) && !a.is_finite();
                return Range { nan: zero_times_infinity, ..Range::corners(op, a, b, whole) };
            }
            Op::Div | Op::FloorDiv if b.contains(0.0) => return Range { whole: op == Op::FloorDiv, ..unknown },
            Op::Div => Range::corners(op, a, b, false),
            Op::FloorDiv if b.constant().is_some() || whole => Range::corners(op, a, b, true),
            Op::FloorDiv => return Range { whole: true, nan: !a.is_finite() && !b.is_finite(), ..Range::ANY },
            Op::Mod if whole && b.low >= 1.0 && a.low.abs().max(a.high.abs()).max(b.high) < 1e15 => {
                Range::whole(0.0, b.high - 1.0)
            }
            Op::Mod => return Range { whole, ..unknown },
            Op::Pow => {
                return Range {
                    nan: a.low < 0.0 && !b.whole,
                    low: if a.low >= 0.0 { 0.0 } else { -INFINITY },
                    ..Range::ANY
                };
            }
            Op::Floor | Op::Ceil | Op::Round | Op::Less | Op::AtMost => Range::corners(op, a, b, true),
            Op::Abs => Range { low: a.low.max(-a.high).max(0.0), high: a.high.max(-a.low), ..a },
            Op::Sqrt => {
                return Range {
                    low: a.low.max(0.0).sqrt(),
                    high: a.high.max(0.0).sqrt(),
                    whole: false,
                    nan: a.low < 0.0,
                };
            }
            Op::Equal | Op::NotEqual => {
                let apart = Op::Less.apply(a.high, b.low, 0.0) + Op::Less.apply(b.high, a.low, 0.0) > 0.0;
                if apart { Range::only(f64::from(op == Op::NotEqual)) } else { Range::TRUTH }
            }
            Op::Select => a.constant().map_or(b.union(c), |condition| if condition == 0.0 { c } else { b }),
            Op::Lookup(table) => self.tables[table as usize].range(a),
            Op::IsNumber | Op::IsFinite => Range::TRUTH,
        };
        Range { nan: range.nan && !matches!(op, Op::Copy | Op::Abs | Op::Select), ..range }
    }
}
