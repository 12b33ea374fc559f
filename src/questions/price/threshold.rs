//! The price at which an activity that sells its own items starts to pay.

/// How many times the price is quadrupled or quartered in search of the other side.
const MOST_STRIDES: usize = 10;
const MOST_NARROWINGS: usize = 60;

/// Where `gain` stops being negative, to within `slack` of gain. `None` if no price gets it there; `gain` gives `None` for
/// a price that the rules do not take.
pub fn threshold(start: f64, slack: f64, gain: impl Fn(f64) -> Option<f64>) -> Option<f64> {
    let at = |price: f64| Some((price, gain(price)?));
    let first = at(start.max(1.0))?;
    let (mut losing, mut paying) = (first, first);
    for _ in 0..MOST_STRIDES {
        if paying.1 < 0.0 {
            (losing, paying) = (paying, at(paying.0 * 4.0)?);
        } else if losing.1 >= 0.0 {
            (losing, paying) = (at(losing.0 / 4.0)?, losing);
        }
    }
    if paying.1 < 0.0 {
        return None;
    } else if losing.1 >= 0.0 {
        return Some(0.0);
    }
    for round in 0..MOST_NARROWINGS {
        // A straight line is met at the first guess; halving gets past the steps of a rule that rounds.
        let share = if round % 2 == 0 { losing.1 / (losing.1 - paying.1) } else { 0.5 };
        let guess = at(losing.0 + share * (paying.0 - losing.0))?;
        if guess.1.abs() <= slack {
            return Some(guess.0);
        }
        *(if guess.1 < 0.0 { &mut losing } else { &mut paying }) = guess;
    }
    Some(paying.0)
}
