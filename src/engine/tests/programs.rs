//! Generates rulebooks and plans, as text.

use proptest::prelude::*;
use proptest::sample::select;

type Text = BoxedStrategy<String>;

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    /// Few small dice and no open-ended loops, so that every roll can be listed.
    Small,
    Large,
}

fn one_of(words: &[&'static str]) -> Text {
    select(words.to_vec()).prop_map(String::from).boxed()
}

pub fn pool(count: impl Strategy<Value: ToString> + 'static, explodes: bool) -> Text {
    let bounded = ["kh", "kl2", "kh3", "dl", "dh2", "ro<=2", "ro=3", "rr=1", "rr>=3", "min2", "max3"];
    let modifier = one_of(&[&bounded[..], if explodes { &["!"] } else { &[] }].concat());
    (count, 3..=4, prop::collection::vec(modifier, 0..3), one_of(&["", "", "", "", "cs>=3", "cs=2"]))
        .prop_filter("few enough explosions to list", |(count, _, modifiers, _)| {
            let explosions = modifiers.iter().filter(|modifier| *modifier == "!").count();
            explosions == 0
                || explosions == 1 && count.to_string().parse::<u32>().is_ok_and(|count| count <= 2)
                || count.to_string().len() > 1
        })
        .prop_map(|(count, sides, modifiers, successes)| {
            let modifiers = modifiers.concat();
            format!("{}d{sides}{modifiers}{}", count.to_string(), if modifiers.contains('!') { "" } else { &successes })
        })
        .boxed()
}

fn number(size: Size, helpers: bool) -> Text {
    let constants = one_of(&["0", "1", "2", "3", "7", "10", "100", "1500", "50%", "0.1", "(-3)", "40_000"]);
    let names = one_of(&["a", "b", "a", "b", "luck", "wealth", "days", "marks"]);
    let dice = match size {
        Size::Small => prop_oneof![3 => one_of(&["d2", "d3"]), 1 => pool(2..=2, false)].boxed(),
        Size::Large => prop_oneof![4 => one_of(&["d2", "d6", "d20", "d100", "1d(2 + abs(floor(a)) mod 5)"]), 1 => pool(one_of(&["1", "2", "4", "11", "(d4 - 1)", "30"]), true)].boxed(),
    };
    let leaf = prop_oneof![2 => constants, 4 => names, 2 => dice];
    leaf.prop_recursive(3, 8, 3, move |inner| {
        let calls = one_of(if helpers { &["helper(_)", "banded[_]", "rolled[floor(_)]", "[5, 2.5, 9][1 + floor(_) mod 3]"] } else { &["abs(_)"] });
        let unary = one_of(&["floor(_)", "ceil(_ / 3)", "round(_ * 50%)", "round(_ / 5)", "abs(_)", "(_ // 4)", "(_ // 7)", "(_ mod 2)", "(_ mod 2.5)", "(_ / 100)", "sqrt(abs(_))", "(-_)", "clamp(_, 0, 9)"]);
        let binary = one_of(&["(_ + _)", "(_ + _)", "(_ - _)", "(_ * min(abs(_), 9))", "min(_, _)", "max(_, _)", "(_ / (1 + abs(_)))", "(_ // (1 + abs(_)))", "(min(abs(_), 5) ^ (_ mod 3))"]);
        prop_oneof![
            3 => (prop_oneof![unary, calls], inner.clone()).prop_map(|(form, a)| form.replacen('_', &a, 1)),
            4 => (binary, inner.clone(), inner.clone()).prop_map(|(form, a, b)| form.replacen('_', "@", 1).replacen('_', &b, 1).replace('@', &a)),
            1 => (condition(inner.clone()), inner.clone(), inner).prop_map(|(test, a, b)| format!("(if {test} {{ {a} }} else {{ {b} }})")),
        ]
    })
    .boxed()
}

fn condition(number: Text) -> Text {
    let comparison = (number.clone(), one_of(&["<", "<=", ">", ">=", "==", "!="]), number)
        .prop_map(|(a, sign, b)| format!("{a} {sign} {b}"));
    let leaf = prop_oneof![6 => comparison, 2 => one_of(&["chance(5%)", "chance(60%)", "chance(0.001%)", "chance(99.9999%)", "d3 == 1", "flag"])].boxed();
    prop_oneof![
        4 => leaf.clone(),
        2 => (leaf.clone(), one_of(&["and", "or", "and not", "or not"]), leaf).prop_map(|(a, word, b)| format!("{a} {word} {b}")),
    ]
    .boxed()
}

/// `leaves` are the ways out that are allowed here, besides `break` and `continue` inside loops.
fn block(size: Size, depth: u32, in_loop: bool, leaves: &'static [&'static str]) -> Text {
    let number = number(size, !leaves.contains(&"return a"));
    let test = condition(number.clone());
    let assignments = [
        "a = _",
        "b = _",
        "a += _",
        "b -= _",
        "gold += _",
        "gold += _",
        "days += min(abs(_), 40)",
        "marks += _",
        "luck = _ mod 5",
        "wealth += _",
        "earned += _",
    ];
    let exits = one_of(&[leaves, if in_loop { &["break", "continue"] } else { &[] }].concat());
    let simple = prop_oneof![
        8 => (one_of(&assignments), number.clone()).prop_map(|(form, value)| form.replacen('_', &value, 1)),
        2 => one_of(&["marks += 1", "gold += 250", "days += 3", "a *= 50%", "b = 1", "a += 1"]),
        1 => one_of(&["earned += 100_000_000", "gold += 3e9", "if chance(0.0001%) { gold += 1e9 }", "marks += 10 ^ (3 * d3)"]),
        1 => test.clone().prop_map(|test| format!("flag = {test}")),
        3 => (test.clone(), exits).prop_map(|(test, exit)| format!("if {test} {{ {exit} }}")),
    ];
    let statement = if depth == 0 {
        simple.boxed()
    } else {
        let (inner, round) = (block(size, depth - 1, in_loop, leaves), block(size, depth - 1, true, leaves));
        let head = match size {
            Size::Small => one_of(&["repeat 2 {", "repeat d2 - 1 {", "for b in [1, 4] {"]),
            Size::Large => one_of(&[
                "repeat 3 {",
                "repeat d6 - 1 {",
                "for b in [1, 4] {",
                "while chance(55%) {",
                "loop {\nif d6 >= 4 { break }",
                "while d20 > 17 {",
            ]),
        };
        let chain = prop::collection::vec((0..30, 0..900, any::<bool>()), 2..9).prop_map(move |arms| {
            let arm = |(edge, amount, counts): &(i32, i32, bool)| {
                format!(
                    "if roll <= {edge} {{\ngold += {amount} / 8\n{}\n}}",
                    if *counts { "marks += 2" } else { "b = roll" }
                )
            };
            format!(
                "let roll = d{}\n{}",
                if size == Size::Small { 4 } else { 30 },
                arms.iter().map(arm).collect::<Vec<_>>().join(" else ")
            )
        });
        prop_oneof![
            6 => simple,
            2 => (test.clone(), inner.clone()).prop_map(|(test, body)| format!("if {test} {{\n{body}\n}}")),
            2 => (test, inner.clone(), inner).prop_map(|(test, a, b)| format!("if {test} {{\n{a}\n}} else {{\n{b}\n}}")),
            3 => (head, round).prop_map(|(head, body)| format!("{head}\n{body}\n}}")),
            1 => chain,
        ]
        .boxed()
    };
    prop::collection::vec(statement, 1..if size == Size::Small { 3 } else { 5 })
        .prop_map(|lines| lines.join("\n"))
        .boxed()
}

/// A rulebook, and the plan of a scenario that uses it.
pub fn files(size: Size) -> impl Strategy<Value = (String, String)> {
    let depth = if size == Size::Small { 1 } else { 3 };
    let activity =
        block(size, depth, false, &["end made", "end made", "end cursed", "return", "require a < 100, \"no\""]);
    let helper = block(size, depth / 2, false, &["return a", "return b", "end failed"]);
    let plans = [
        "[[plan]]\ndo = \"act\"",
        "[[plan]]\ndo = \"act\"\nwith = { a = \"d2\" }\nearn = { made = \"d2 * 5\" }",
        "[[plan]]\ndo = \"act\"\ntimes = 2\nuntil = \"made\"",
        "[[plan]]\ndo = \"act\"\n[[plan]]\ndo = \"act\"\nname = \"again\"\nwhen = \"act.made == 0\"",
        "[career]\ndays = 12\n[[plan]]\ndo = \"act\"\ntimes = 2\n[[plan]]\ndo = \"act\"\nname = \"due\"\nevery = 5",
    ];
    let rulebook = |(activity, helper): (String, String)| {
        format!(
            "state luck = 2\nstate wealth = 100.5\nstate flag = false\nledger marks\n\
             table banded {{ ..0: 4, 0.001..3: 1.5, 3.001..: 20 }}\n\
             table rolled {{ ..0: 0, 1: d2, 2..3: 2d2 * 5, 4..6: luck + d3 * d2, 7..: 900 }}\n\
             fn helper(a) {{\nlet b = 3\n{helper}\nreturn a + b\n}}\n\
             activity act(a = 1) for made {{\nmemory b = d2\n{activity}\nend made\n}}"
        )
    };
    ((activity, helper).prop_map(rulebook), one_of(&plans[..if size == Size::Small { 4 } else { 5 }]))
}
