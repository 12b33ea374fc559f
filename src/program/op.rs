//! What each operator means. The constant folder and all three engines call [`Op::apply`].

/// How far apart two numbers may be and still count as equal, so that `10% + 20% == 30%` holds as on paper.
pub const SLACK: f64 = 1e-7;

/// 2^53. From here on a double cannot hold every whole number.
const FIRST_INEXACT: f64 = 9_007_199_254_740_992.0;
/// The rounding in a divisor such as 0.1 passes the slack once it has gone into the dividend about this often.
const MOST_INEXACT_DIVISORS: f64 = 2e8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Copy,
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    /// Not a number where the dividend is too large for its remainder to be known.
    Mod,
    Pow,
    /// On truths, `and`.
    Min,
    /// On truths, `or`.
    Max,
    Floor,
    Ceil,
    Round,
    Abs,
    Sqrt,
    Less,
    AtMost,
    Equal,
    NotEqual,
    /// The second operand if the first is true, else the third.
    Select,
    IsNumber,
    IsFinite,
    /// One of the program's tables, at the operand.
    Lookup(u32),
}

/// What a column holds: doubles, or 32-bit integers where the compiler has proved that they do.
pub trait Number: Copy + PartialOrd + Send + Sync + 'static {
    const ZERO: Self;
    const ONE: Self;
    const SLACK: Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn to_f64(self) -> f64;
    /// Exact for whole numbers that fit, and harmless for the rest.
    fn from_f64(value: f64) -> Self;
}

impl Number for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const SLACK: Self = SLACK;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}

// Arithmetic wraps because lanes that are masked out compute on leftovers.
impl Number for i32 {
    const ZERO: Self = 0;
    const ONE: Self = 1;
    const SLACK: Self = 0;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        // Adding 1.5 * 2^52 leaves the integer in the low bits. Unlike `as`, which saturates, this vectorises.
        (value + 6_755_399_441_055_744.0).to_bits() as i32
    }
}

impl Op {
    /// Operands that an operator does not take are ignored.
    #[inline(always)]
    pub fn apply<T: Number>(self, a: T, b: T, c: T) -> T {
        let pick = |condition: bool, yes: T, no: T| if condition { yes } else { no };
        let truth = |condition: bool| pick(condition, T::ONE, T::ZERO);
        let less = |a: T, b: T| a.plus(T::SLACK) < b;
        let (x, y) = (a.to_f64(), b.to_f64());
        match self {
            Op::Copy | Op::Lookup(_) => a,
            Op::Add => a.plus(b),
            Op::Sub => a.minus(b),
            Op::Mul => a.times(b),
            Op::Min => pick(a < b, a, b),
            Op::Max => pick(a > b, a, b),
            Op::Abs => pick(a < T::ZERO, T::ZERO.minus(a), a),
            Op::Less => truth(less(a, b)),
            Op::AtMost => truth(!less(b, a)),
            Op::Equal => truth(!(less(a, b) | less(b, a))),
            Op::NotEqual => truth(less(a, b) | less(b, a)),
            Op::Select => pick(a != T::ZERO, b, c),
            Op::IsNumber => truth(!x.is_nan()),
            Op::IsFinite => truth(x.is_finite()),
            Op::Div => T::from_f64(x / y),
            Op::FloorDiv => T::from_f64(floor_div(x, y)),
            Op::Mod => T::from_f64(remainder(x, y)),
            // `libm` gives the same bits on every platform. Adding 0 turns -0 into 0.
            Op::Pow => T::from_f64(libm::pow(x + 0.0, y)),
            Op::Floor => T::from_f64((x + SLACK).floor()),
            Op::Ceil => T::from_f64((x - SLACK).ceil()),
            // From 2^52 on there are no halves, and adding one would round an odd number up.
            Op::Round => T::from_f64(if x.abs() < FIRST_INEXACT / 2.0 { (x + (0.5 + SLACK)).floor() } else { x }),
            Op::Sqrt => T::from_f64(if (-SLACK..0.0).contains(&x) { 0.0 } else { x }.sqrt()),
        }
    }

    /// The comparison that holds exactly when this one does not, with its operands swapped.
    pub fn opposite(self) -> Option<Op> {
        match self {
            Op::Less => Some(Op::AtMost),
            Op::AtMost => Some(Op::Less),
            Op::Equal => Some(Op::NotEqual),
            Op::NotEqual => Some(Op::Equal),
            _ => None,
        }
    }

    pub fn is_comparison(self) -> bool {
        self.opposite().is_some()
    }
}

/// The slack goes on the dividend, not the quotient, so that whole numbers divide exactly at any size.
#[inline(always)]
fn floor_div(dividend: f64, divisor: f64) -> f64 {
    ((dividend + slack_for(divisor)) / divisor).floor()
}

#[inline(always)]
fn remainder(dividend: f64, divisor: f64) -> f64 {
    let is_exact_divisor = (divisor * 1024.0).floor() == divisor * 1024.0;
    let largest = divisor.abs().min(1.0) * if is_exact_divisor { FIRST_INEXACT } else { MOST_INEXACT_DIVISORS };
    let quotient = floor_div(dividend, divisor);
    let multiple = divisor * quotient;
    if quotient != 0.0 && dividend.abs().max(multiple.abs()) >= largest {
        return f64::NAN;
    }
    if (dividend - multiple).abs() <= slack_for(divisor).abs() { 0.0 } else { dividend - multiple }
}

#[inline(always)]
fn slack_for(divisor: f64) -> f64 {
    SLACK * divisor.clamp(-1.0, 1.0)
}
