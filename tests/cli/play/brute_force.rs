//! On small generated games, `best` equals the best of all policies. The games are played here directly, by no engine.

use std::collections::BTreeMap;

use downtime::{Cell, Files, Progress, Request};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// He is asked one of two decisions, and told some of the dice.
#[derive(Clone, Debug)]
struct Turn {
    decision: usize,
    /// Which of the three dice are its arguments; 3 stands for none.
    told: [usize; 2],
    /// For no and for yes.
    answers: [Answer; 2],
}

#[derive(Clone, Debug)]
struct Answer {
    /// He gains so much, and so much for each pip of one die. He cannot see that ledger.
    gain: (i32, i32, usize),
    effect: Effect,
}

#[derive(Clone, Copy, Debug)]
enum Effect {
    None,
    /// Pays a die's pips, which lets him see it in his gold.
    Pay(usize),
    Day,
    /// Sets a state that he sees, or one that he does not; each adds to later gains.
    Mark(usize),
    Secret(usize),
    End,
}

#[derive(Clone, Debug)]
struct Game {
    sides: [i32; 3],
    turns: Vec<Turn>,
    is_per_day: bool,
}

fn games() -> impl Strategy<Value = Game> {
    let die = || 0..3_usize;
    let effect = || {
        prop_oneof![
            Just(Effect::None),
            die().prop_map(Effect::Pay),
            Just(Effect::Day),
            die().prop_map(Effect::Mark),
            die().prop_map(Effect::Secret),
            Just(Effect::End)
        ]
    };
    let answer = || ((-9..9, -6..6, die()), effect()).prop_map(|(gain, effect)| Answer { gain, effect });
    let turn = (0..2_usize, [0..4_usize, 2..4], [answer(), answer()]).prop_map(|(decision, told, answers)| Turn {
        decision,
        told,
        answers,
    });
    ([2..4, 2..3, 1..3], prop::collection::vec(turn, 1..4), any::<bool>()).prop_map(|(sides, turns, is_per_day)| Game {
        sides,
        turns,
        is_per_day,
    })
}

/// The decision, its arguments, and the gold, days and mark.
type Seen = [i32; 6];

impl Game {
    fn rules(&self) -> String {
        let mut text = "ledger _score\nstate mark = 0\nstate _secret = 0\ndecision ask0(a, b) = false\ndecision ask1(a, b) = true\nactivity act {\ndays += 1\nlet die3 = 0\n".to_owned();
        (0..).zip(self.sides).for_each(|(die, sides)| text += &format!("let die{die} = d{sides}\n"));
        for Turn { decision, told: [a, b], answers } in &self.turns {
            let [no, yes] = answers.clone().map(|Answer { gain: (flat, each, die), effect }| {
                let effect = match effect {
                    Effect::None => String::new(),
                    Effect::Pay(die) => format!("gold += die{die}"),
                    Effect::Day => "days += 1".into(),
                    Effect::Mark(die) => format!("mark = die{die}"),
                    Effect::Secret(die) => format!("_secret = die{die}"),
                    Effect::End => "end done".into(),
                };
                format!("_score += {flat} + {each} * (die{die} + mark - _secret)\n{effect}\n")
            });
            text += &format!("if ask{decision}(die{a}, die{b}) {{\n{yes}}} else {{\n{no}}}\n");
        }
        text + "}"
    }

    /// The score and the days with these dice, or else what he sees where the policy has no answer yet.
    fn play(&self, dice: [i32; 4], policy: &BTreeMap<Seen, usize>) -> Result<(i32, i32), Seen> {
        let (mut score, mut gold, mut days, mut mark, mut secret) = (0, 0, 1, 0, 0);
        for Turn { decision, told: [a, b], answers } in &self.turns {
            let seen = [*decision as i32, dice[*a], dice[*b], gold, days, mark];
            let Answer { gain: (flat, each, die), effect } = answers[*policy.get(&seen).ok_or(seen)?];
            score += flat + each * (dice[die] + mark - secret);
            match effect {
                Effect::None => {}
                Effect::Pay(die) => gold += dice[die],
                Effect::Day => days += 1,
                Effect::Mark(die) => mark = dice[die],
                Effect::Secret(die) => secret = dice[die],
                Effect::End => break,
            }
        }
        Ok((score - gold, days))
    }

    /// `None` once it has tried `left` policies.
    fn best(&self, policy: &mut BTreeMap<Seen, usize>, left: &mut u32) -> Option<f64> {
        let [a, b, c] = self.sides;
        let results: Result<Vec<_>, Seen> =
            (0..a * b * c).map(|all| self.play([all % a + 1, all / a % b + 1, all / a / b + 1, 0], policy)).collect();
        match results {
            Ok(results) => {
                *left = left.checked_sub(1)?;
                let (score, days) = results.iter().fold((0, 0), |sums, (score, days)| (sums.0 + score, sums.1 + days));
                Some(f64::from(score) / f64::from(if self.is_per_day { days } else { a * b * c }))
            }
            Err(seen) => {
                let mut best = f64::NEG_INFINITY;
                for answer in [0, 1] {
                    policy.insert(seen, answer);
                    best = best.max(self.best(policy, left)?);
                }
                policy.remove(&seen);
                Some(best)
            }
        }
    }
}

proptest! {
#![proptest_config(Config { cases: std::env::var("PROPTEST_CASES").map_or(250, |cases| cases.parse().unwrap()), rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

#[test]
fn best_equals_the_best_of_all_policies(game in games()) {
    let expected = game.best(&mut BTreeMap::new(), &mut 60_000);
    prop_assume!(expected.is_some());
    let goal = if game.is_per_day { "_score - gold per day" } else { "_score - gold" };
    let request = serde_json::json!({ "kind": "best", "target": "game.rules", "max": goal, "exact": true });
    let files = Files::given([("game.rules".to_owned(), game.rules())]);
    let report = downtime::answer(&Request::from_json(&request.to_string()).unwrap(), &files, &Progress::default());
    let report = report.map_err(|error| TestCaseError::fail(error.to_string()))?;
    let table = &report.tables()[0];
    let row = table.column(0).position(|play| *play == Cell::Text("best".into())).unwrap();
    let Some(Cell::Number(found)) = table.column(2).nth(row) else { panic!("no goal") };
    prop_assert!((found - expected.unwrap()).abs() < 1e-9, "{found} is not {expected:?} for\n{}", game.rules());
}
}
