//! `price`, and catalogues as spreadsheets and people write them.

use crate::harness::{Desk, ROOT, Row, Table, assert_has, assert_near, number};

fn price(csv: &str, flags: &str) -> Vec<Row> {
    Desk::new().with("items.csv", csv).table(&format!("price items.csv {flags}")).0
}

/// What the cell is read as under this header: an amount, or a message.
fn cost(header: &str, cell: &str, others: &str) -> Result<f64, String> {
    let row = price(&format!("name;{header}\nitem;{cell}\nother;{others}\n"), "--scenario core.spend").remove(0);
    row["expected_gold"].parse().map_err(|_| row["verdict"].clone())
}

#[test]
fn the_three_known_catalogues() {
    let expected = [
        ("Ring of the unseen", 1992.76, 46.80, 4000.0, "ok"),
        ("Ring of walls, greater", 3917.69, 56.92, 3500.0, "loses money"),
        ("Wand of embers", 4533.79, 83.52, 25_000.0, "money pump"),
        ("Bâton d'hiver", 18_542.15, 151.12, 40_000.0, "ok"),
        ("'+1 mace", 3178.61, 65.32, 6000.0, "ok"),
        ("Potion of ease", 815.72, 26.16, 1200.0, "ok"),
    ];
    for file in ["clean", "semicolons", "spreadsheet"] {
        let desk = Desk::new();
        let Table(rows) = desk.table(&format!("price $CASES/catalogues/{file}.csv --scenario highlevel --out out"));
        for (row, (item, gold, days, list_price, verdict)) in rows.iter().zip(expected) {
            assert_eq!(
                (row["item"].as_str(), number(row, "list_price"), row["verdict"].as_str()),
                (item, list_price, verdict)
            );
            assert_near(number(row, "expected_gold"), gold, 0.005);
            assert_near(number(row, "expected_days"), days, 0.005);
        }
        assert_eq!(rows.len(), 6 + usize::from(file == "spreadsheet"));
        rows.get(6).into_iter().for_each(|crown| assert_has(&crown["verdict"], &["no cost"]));
        assert!(desk.read("out/prices.csv").starts_with("\u{feff}item,expected_gold,"));
    }
}

#[test]
fn every_column_against_a_case_done_by_hand() {
    // A try costs 2,250 gp and 5 days; 65% are made, 15% cursed and 20% fail.
    let csv = "name,price,caster level,bonus,missing\ncloak,4500,9,11,1\n";
    let row = &price(csv, "--scenario pathfinder1")[0];
    for (column, value) in [
        ("expected_gold", 2250.0 / 0.65),
        ("gold_p95", 6750.0),
        ("expected_days", 5.0 / 0.65),
        ("first_try", 0.65),
        ("cursed", 0.15 / 0.8),
        ("fair_price", 4500.0 / 0.65),
        ("loss_chance", 0.35 * 0.35),
    ] {
        assert_near(number(row, column), value, 0.0);
    }
    let paid = &price(csv, "--scenario pathfinder1 --wage 100 --markup 1.5")[0];
    assert_near(number(paid, "fair_price"), 1.5 * 2750.0 / 0.65, 0.0);
    assert_near(number(paid, "loss_chance"), 0.35, 0.01);
}

#[test]
fn batches_share_the_design_and_over_prices_each_level() {
    let csv = "name,spells,cost,time,Level\nwand,3,1500,14,2\n";
    assert_near(
        number(&price(csv, "--scenario highlevel.wand --batch 10")[0], "expected_gold"),
        4533.79 - 1600.0 + 160.0,
        0.005,
    );
    let levels = price(csv, "--scenario highlevel.wand --over level=10..11");
    assert_has(&levels[0]["verdict"], &["unable"]);
    assert_near(number(&levels[1], "expected_gold"), 4533.79, 0.005);
    Desk::new().with("items.csv", csv).ok("price items.csv --scenario highlevel.wand");
    assert_eq!(
        Desk::new().with("items.csv", csv).run("price items.csv --scenario highlevel.wand --column level=Level").status,
        2
    );
}

#[test]
fn every_rulebook_can_be_priced() {
    let cases = [
        ("classic", "activity,powers,charges,material,rechargeable\nitem,3,20,Rare Wood,yes", 9000.0 / 0.41),
        ("craftpoints", "activity,price\nenchant,8000", 4000.0),
        ("dnd5e", "activity,rarity,consumable\ncraft,Very rare,TRUE", 10_000.0),
        ("srd35 --exact", "price,DC,bonus\n1500,18,+11", 1733.35514967),
        ("pathfinder2 --column item_level=Level", "price,Level,bonus\n230,7,17", 230.0 + 0.05 / 0.75 * 11.5),
        ("wizardry.apprenticeship --set tuition=2", "name,notes\nlessons,long", 1100.0),
    ];
    for (target, csv, gold) in cases {
        assert_near(number(&price(csv, &format!("--scenario {target}"))[0], "expected_gold"), gold, 1e-6);
    }
}

#[test]
fn money_reads_as_people_write_it() {
    let cases = [
        ("1,500 gp", 1500.0),
        ("1500GP", 1500.0),
        ("1.500E+03", 1500.0),
        ("1 gp 5 sp", 1.5),
        ("4 cp (each)", 0.04),
        ("2 pp, 1 ep", 20.5),
        ("1 500", 1500.0),
        ("1'500.25", 1500.25),
        ("1.200,50", 1200.5),
        ("12,5", 12.5),
        ("7 gp per dose", 7.0),
        ("2d4 × 10 sp", 5.0),
    ];
    for (cell, gold) in cases {
        assert_near(cost("cost", cell, "1").unwrap(), gold, 0.0);
    }
    assert_eq!(
        [
            cost("Cost (sp)", "15", "1"),
            cost("Cost (sp)", "15 gp", "1"),
            cost("Cost in cp", "15", "1"),
            cost("cost", "1.500", "2,50"),
            cost("cost", "1,500", "2.5")
        ],
        [1.5, 15.0, 0.15, 1500.0, 1500.0].map(Ok)
    );
}

#[test]
fn a_cell_with_two_readings_or_none_is_named_and_its_row_kept() {
    let cases = [
        ("1.500", "1500 or 1.5"),
        ("1,500", "1500 or 1.5"),
        ("100-200", "not one amount"),
        ("50 gp or 60 gp", "not one amount"),
        ("5k", "`k`"),
        ("2 weeks", "unit"),
        ("5 (sp)", "not one amount"),
        ("5 (in silver)", "not one amount"),
        ("2 (thousand)", "not one amount"),
        ("5 gp (k)", "not one amount"),
        ("5 (x1000)", "not one amount"),
        ("lots", "not a number"),
        ("1,5,0", "well-formed"),
    ];
    for (cell, cause) in cases {
        assert_has(&cost("cost", cell, "1").unwrap_err(), &[&format!("`{cell}` under `cost` on line 2"), cause]);
    }
    assert_eq!(
        number(&price("name;cost\nitem;1.500", "--scenario core.spend --decimal comma")[0], "expected_gold"),
        1500.0
    );
    let rows = price("name,cost,price\nRing, greater,5,9\n#1,5,priceless\n#1,5,\n", "--scenario core.spend");
    assert_has(&rows[0]["verdict"], &["line 2 has 4 cells"]);
    assert!(rows[1..].iter().all(|row| row["item"] == "#1"
        && number(row, "fair_price") == 10.0
        && row["verdict"].starts_with("no list price")));
    let hopeless = price("name,spells,cost,time\nstaff,\"9,9\",1,1\nwand,1,1,1", "--scenario highlevel.wand");
    assert_eq!(hopeless[0]["verdict"], "no chance of success");
}

#[test]
fn a_file_that_cannot_be_read_whole_is_refused() {
    let cases = [
        ("name,Cost (marks)\na,1", "--column 'cost=Cost (marks)'"),
        ("name,cost,Cost (gp)\na,1,2", "mean the same"),
        ("name,cost\n\"Lucky ring,1\nb,2\nc,3", "line 2"),
        ("a,1\nb,2", "no header"),
        ("name,cost\n", "no items"),
    ];
    for (csv, cause) in cases {
        Desk::new().with("items.csv", csv).refuses("price items.csv --scenario core.spend", &[cause]);
    }
    assert_eq!(
        number(&price(cases[0].0, "--scenario core.spend --column 'cost=Cost (marks)'")[0], "expected_gold"),
        1.0
    );
}

#[test]
fn the_example_catalogue_gives_the_same_however_it_is_saved() {
    let text = std::fs::read_to_string(format!("{ROOT}/examples/catalogue.csv")).unwrap();
    let rows: Vec<csv::StringRecord> = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes())
        .records()
        .map(Result::unwrap)
        .step_by(3)
        .collect();
    let save = |separator: u8, quoting, change: &dyn Fn(usize, usize, &str) -> String| {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).quote_style(quoting).from_writer(Vec::new());
        rows.iter().enumerate().for_each(|(line, row)| {
            writer.write_record(row.iter().enumerate().map(|(column, cell)| change(line, column, cell))).unwrap()
        });
        String::from_utf8(writer.into_inner().unwrap()).unwrap()
    };
    let figures = |bytes: &[u8]| {
        let Table(rows) =
            Desk::new().with("items.csv", bytes).table("price items.csv --scenario highlevel --set level=14");
        rows.iter()
            .map(|row| {
                ["item", "expected_gold", "expected_days", "list_price", "loss_chance"]
                    .map(|column| row[column].clone())
            })
            .collect::<Vec<_>>()
    };
    let (plain, unchanged) = (csv::QuoteStyle::Necessary, |_, _, cell: &str| cell.to_owned());
    let money = |suffix: &'static str| {
        move |_, column, cell: &str| {
            if column >= 3 && column != 4 && cell.parse::<u32>().is_ok() {
                format!("{cell}{suffix}")
            } else {
                cell.into()
            }
        }
    };
    let clean = save(b',', plain, &unchanged);
    let forms = [
        save(b';', plain, &money(",00")),
        save(b'\t', plain, &money(" gp")),
        save(b',', csv::QuoteStyle::Always, &money(".00")),
        save(b',', plain, &|line, column, cell| {
            if line == 0 || column == 1 { format!(" {} ", cell.to_uppercase().replace('_', " ")) } else { cell.into() }
        }),
        format!("\u{feff}Prices, spring fair\r\n\r\n{}\r\n,,,,,\r\n", clean.replace('\n', "\r\n\r\n")),
        format!("sep=;\n{}", save(b';', plain, &unchanged)),
        clean.lines().map(|line| format!(",{line},,\n")).collect(),
    ];
    let expected = figures(clean.as_bytes());
    forms.iter().for_each(|form| assert_eq!(figures(form.as_bytes()), expected, "{form}"));
    assert_eq!(
        figures(&format!("\u{feff}{}", forms[1]).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        expected
    );
}

#[test]
fn a_cell_that_its_activity_cannot_use_is_named() {
    let desk = Desk::new().with("items.csv", "Name,Activity,Spells,Cost\nFireball,scroll,3,900\nHealing,potion,,200");
    let notes = desk.ok("price items.csv --scenario highlevel --format csv").err;
    assert_has(&notes, &["no such input: \"Cost\" for `scroll`."]);
}

#[test]
fn an_unused_column_of_amounts_is_pointed_out() {
    let desk = Desk::new().with("items.csv", "#,Name,Source,Materials\n1,Axe,Core,40 gp\n2,Bow,Core,70 gp");
    let line = "price items.csv --scenario core.spend --set cost=5";
    assert_has(&desk.ok(line).err, &["same `cost`", "\"Materials\"", "--column cost=Materials"]);
    assert!(!desk.ok(&format!("{line} --column cost=Materials")).err.contains("Every row"));
}

#[test]
fn only_what_makes_items_is_offered_and_one_activity_needs_no_naming() {
    let rules = "use core\nactivity carve(cost: 0..) { pay(2 * cost) }\n";
    let desk = Desk::new().with("items.csv", "name,cost\nspoon,4").with("wood.rules", rules);
    assert_eq!(number(&desk.table("price items.csv --scenario wood.rules").0[0], "expected_gold"), 8.0);
    let refusal = desk.run("price items.csv --scenario dnd5e").err;
    assert!(refusal.contains("`dnd5e.craft`") && !refusal.contains("core."), "{refusal}");
}

#[test]
fn a_long_list_with_nothing_amiss_still_shows_prices() {
    let items: String = (0..40).map(|index| format!("Trinket {index},{}\n", 111 + index)).collect();
    let desk = Desk::new().with("items.csv", format!("name,cost\n{items}"));
    assert_has(&desk.ok("price items.csv --scenario core.spend --out out").out, &["Trinket 0 111 0 222"]);
    let page = desk.read("out/report.html");
    assert_eq!([">Trinket 0<", ">Trinket 39<"].map(|name| page.matches(name).count()), [1, 1]);
}

#[test]
fn an_activity_that_sells_its_items_is_priced_by_its_takings() {
    // One in four is a second, which sells at a fifth: takings are 80% of the price, or of its whole tens.
    let rules = "use core
        activity blow(cost: 0.., price: 0..) for second or fine {
            pay(cost)
            days += 4
            if d4 == 1 {
                income(price / 5)
                end second
            }
            income(price)
            end fine
        }
        activity hawk(cost: 0.., price: 0..) {
            pay(cost + price / 2)
            income(10 * floor(price / 10))
        }
        activity cast(price: 0..) {
            pay(price / 2)
            days += 5
            income(price / 10)
        }";
    let items = "name,activity,cost,price\nvial,blow,80,90\nflask,blow,80,150\norb,blow,80,900\nbead,hawk,10,50\nbell,cast,,100\ngift,blow,80,0";
    let desk = Desk::new().with("glass.rules", rules).with("items.csv", items);
    for flags in ["", "--batch 3"] {
        let Table(rows) = desk.table(&format!("price items.csv --scenario glass.rules {flags}"));
        for (row, (profit, verdict)) in rows.iter().zip([(-2.0, "loses money"), (10.0, "ok"), (160.0, "money pump")]) {
            for (column, value) in [("break_even", 100.0), ("fair_price", 200.0), ("profit_per_day", profit)] {
                assert_near(number(row, column), value, 1e-6);
            }
            assert_eq!(row["verdict"], verdict);
        }
        assert_near(number(&rows[3], "break_even"), 30.0, 1e-3);
        assert_eq!(rows[3]["fair_price"], "");
        assert_near(number(&rows[5], "break_even"), 100.0, 1e-6);
        assert_eq!(["break_even", "profit_per_day"].map(|column| number(&rows[4], column)), [50.0, 10.0]);
    }
    let Table(rows) = desk.table("price items.csv --scenario glass.rules --wage 2");
    assert_near(number(&rows[1], "break_even"), 110.0, 1e-6);
    assert_near(number(&rows[1], "loss_chance"), 0.25, 0.01);
}
