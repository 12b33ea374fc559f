//! One price list in each kind of file that `price` reads, and files past its limits.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use zip::write::SimpleFileOptions;

use crate::harness::{Desk, Row, assert_has, number};

/// `core.spend` costs what its row says.
const SPEND: &str = "--scenario core.spend";
const TONIC: &str = "Tonique d’été";

fn rows(file: &str, content: impl AsRef<[u8]>, flags: &str) -> Vec<Row> {
    Desk::new().with(file, content).table(&format!("price {file} {SPEND} {flags}")).0
}

fn refuses(file: &str, content: impl AsRef<[u8]>, words: &[&str]) {
    Desk::new().with(file, content).refuses(&format!("price {file} {SPEND}"), words);
}

/// Our CSV puts a `'` before what a spreadsheet would take for a formula.
#[track_caller]
fn assert_is_the_list(rows: &[Row]) {
    let found = rows.iter().map(|row| (row["item"].as_str(), number(row, "expected_gold"), number(row, "list_price")));
    assert_eq!(Vec::from_iter(found), [(TONIC, 12.0, 30.0), ("'+1 dagger", 1500.0, 2000.0)]);
}

fn add_list<'w>(workbook: &'w mut Workbook, name: &str) -> &'w mut Worksheet {
    let sheet = workbook.add_worksheet().set_name(name).unwrap();
    sheet.write(0, 1, "Spring fair").unwrap().write_row(2, 1, ["Name", "Cost", "Price"]).unwrap();
    sheet.write(3, 1, TONIC).unwrap().write_row(3, 2, [12, 30]).unwrap();
    sheet.write(5, 1, "+1 dagger").unwrap().write(5, 2, "1,500 gp").unwrap();
    sheet.write(5, 3, Formula::new("=2*1000").set_result("2000")).unwrap().write(5, 6, "ask the GM").unwrap()
}

fn archive(members: &[(&str, &[u8], usize)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content, times) in members {
        zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        (0..*times).for_each(|_| zip.write_all(content).unwrap());
    }
    zip.finish().unwrap().into_inner()
}

/// A sheet with the header `Name`, `Cost`, `Price`, and these rows under it.
fn ods(rows: &str) -> Vec<u8> {
    let header = ods_row(&["Name", "Cost", "Price"].map(ods_text));
    let content = format!(r#"<office:body><table:table table:name="List">{header}{rows}</table:table></office:body>"#);
    archive(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet", 1),
        ("META-INF/manifest.xml", b"<manifest:manifest/>", 1),
        ("content.xml", content.as_bytes(), 1),
    ])
}

fn ods_row(cells: &[String]) -> String {
    format!("<table:table-row>{}</table:table-row>", cells.concat())
}

fn ods_text(text: &str) -> String {
    format!(r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#)
}

fn ods_number(value: f64, shown: &str) -> String {
    format!(
        r#"<table:table-cell office:value-type="float" office:value="{value}"><text:p>{shown}</text:p></table:table-cell>"#
    )
}

#[test]
fn text_files_give_the_same_list() {
    let files = [
        (
            "two-lines.csv",
            "Name,\"Cost\n(gp)\",Price,Notes\n{},12,30,\"Red, cold, sweet, thick.\nSay \"\"when\"\", once, twice.\"\n+1 dagger,1500,2000,\n",
        ),
        ("numbered.csv", "#;Name;Cost;Price\n1;{};12;30\n2;+1 dagger;1500;2000\n"),
        (
            "commas.csv",
            "Name, cost and price\nName;Cost, sp;Price, gp;Source (book, page, line)\n{};120;30;\n+1 dagger;15000;2000;\n",
        ),
        (
            "list.MD",
            "# Wares\n\nSome | words\n\n| **Name** | Cost | Price |\n|:--|--:|--:|\n| [{}](tonic.md) | 12 | `30` |\n| *+1 dagger* | 1,500 gp | 2,000 gp |\n",
        ),
        (
            "list.json",
            r#"[{"name": "{}", "cost": 12, "price": 30.0}, {"tags": ["a"], "price": "2,000 gp", "cost": 1.5e3, "name": "+1 dagger"}]"#,
        ),
        (
            "keyed.json",
            r#"{"by": ["me"], "items": [{"name": "{}", "cost": 12, "price": 30}, {"name": "+1 dagger", "cost": 1500, "price": 2000}]}"#,
        ),
    ];
    for (file, text) in files {
        assert_is_the_list(&rows(file, text.replace("{}", TONIC), ""));
    }
    assert_is_the_list(&rows(
        "windows.csv",
        b"Name,Cost,Price\r\nTonique d\x92\xe9t\xe9,12,30\r\n+1 dagger,1500,2000\r\n",
        "",
    ));
}

#[test]
fn a_scenario_can_be_in_a_windows_encoding() {
    let desk = Desk::new().with(
        "s.toml",
        b"title = 'Le caf\xe9 d\x92\xe9t\xe9'\nrules = ['core']\n[[plan]]\ndo = 'spend'\nwith = { cost = 1 }\n",
    );
    assert_has(&desk.ok("run s.toml").out, &["Le café d’été"]);
}

#[test]
fn the_sheet_that_has_the_list_is_found_or_asked_for() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_column(0, 0, ["Name", "My campaign"]).unwrap();
    add_list(&mut workbook, "Draft").write(3, 2, 99).unwrap().set_hidden(true);
    add_list(&mut workbook, "Wares");
    assert_is_the_list(&rows("book.xlsx", workbook.save_to_buffer().unwrap(), ""));

    add_list(&mut workbook, "Black market").write(3, 2, 70).unwrap();
    let book = workbook.save_to_buffer().unwrap();
    refuses("book.xlsx", &book, &["2 lists: `Wares` and `Black market`", "--sheet Wares"]);
    for (sheet, cost) in [("'black market'", 70.0), ("2", 99.0)] {
        assert_eq!(number(&rows("book.xlsx", &book, &format!("--sheet {sheet}"))[0], "expected_gold"), cost);
    }
    let desk = Desk::new().with("book.xlsx", &book);
    desk.refuses(&format!("price book.xlsx {SPEND} --sheet Arms"), &["no sheet `Arms`", "`Wares`"]);
    let first = desk.table(&format!("price book.xlsx {SPEND} --sheet wares --out out")).0;
    assert_eq!(desk.table("repeat out/run.json").0, first);

    let tables = "## Arms\n|name|cost|\n|-|-|\n|axe|3|\n\n## Armor\n|name|cost|\n|-|-|\n|helm|8|\n";
    refuses("list.md", tables, &["`Arms` and `Armor`"]);
    assert_eq!(rows("list.md", tables, "--sheet armor")[0]["item"], "helm");
}

#[test]
fn a_number_in_a_workbook_means_what_it_shows() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["Name", "Cost"]).unwrap().write_column(1, 0, ["item"; 7]).unwrap();
    for (row, value, format) in
        [(1, 1.125, "0.000"), (2, 15.0, r#"#,##0 "sp""#), (3, 200.0, r"0\ \c\p"), (4, 3.0, "0 [$pp-409]")]
    {
        sheet.write_with_format(row, 1, value, &Format::new().set_num_format(format)).unwrap();
    }
    sheet.write(5, 1, "2,50").unwrap();
    let date = ExcelDateTime::from_ymd(2027, 1, 2).unwrap();
    sheet.write_with_format(6, 1, &date, &Format::new().set_num_format("d-mmm")).unwrap();
    sheet.write(7, 1, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    let found = rows("book.xlsx", workbook.save_to_buffer().unwrap(), "");
    assert_eq!(Vec::from_iter(found[..5].iter().map(|row| number(row, "expected_gold"))), [1.125, 1.5, 2.0, 30.0, 2.5]);
    assert_has(&found[5]["verdict"], &["`2027-01-02` under `Cost` on line 7"]);
    assert_has(&found[6]["verdict"], &["`#DIV/0!` under `Cost` on line 8"]);

    let gap = r#"<table:table-row table:number-rows-repeated="1000"><table:table-cell table:number-columns-repeated="16384"/></table:table-row>"#;
    let tonic = ods_row(&[ods_text(TONIC), ods_number(120.0, "120 sp"), ods_number(30.0, "30,00")]);
    let dagger = ods_row(&[ods_text("+1 dagger"), ods_number(1500.0, "1.500"), ods_text("2,000 gp")]);
    assert_is_the_list(&rows("book.ods", ods(&format!("{tonic}{gap}{dagger}{}", gap.repeat(900))), ""));
}

#[test]
fn a_surcharge_is_no_price_and_a_note_is_no_choice() {
    let found = rows("list.csv", "name,cost,price\na,1,+75 gp\nb,1,0 gp (+350 gp per Bulk)\nc,+1,9 gp (+1 to hit)", "");
    found[..2].iter().for_each(|row| assert_has(&row["verdict"], &["no list price", "surcharge"]));
    assert_eq!((number(&found[2], "expected_gold"), number(&found[2], "list_price")), (1.0, 9.0));

    let desk = Desk::new().with("list.csv", "name,rarity\na,Rare (requires attunement)\nb,rare (very rare if +2)");
    let found = desk.table("price list.csv --scenario dnd5e.craft").0;
    assert_eq!(number(&found[0], "expected_gold"), 2000.0);
    assert_has(&found[1]["verdict"], &["under `rarity` on line 3"]);
}

#[test]
fn what_cannot_be_read_whole_is_refused_with_its_place() {
    refuses("list.csv", "name,cost\n\"Lucky ring,1\nb,2\n\"c, d\",3\n", &["line 2", "never closed"]);
    refuses("list.md", "|name|cost|\n|-|-|\n|a|1|\n|b|c|2|\n", &["line 4", "more cells"]);
    refuses("list.md", "|name|cost|\n|a|1|\n", &["no table"]);
    refuses("list.json", "[{\"name\": \"a\"},\n{\"name\": \"b\",}]", &["line 2"]);
    refuses("list.json", "[{\"name\": \"a\"},\n\n7]", &["line 3", "not an object"]);
    refuses("list.json", "{\"name\": \"a\"}", &["no list"]);
    refuses("list.xls", b"\xd0\xcf\x11\xe0", &["save it as .xlsx"]);
    refuses("letter.docx", archive(&[("word/document.xml", b"<a/>", 1)]), &["letter.docx", "no workbook"]);
}

#[test]
fn small_files_that_describe_vast_ones_are_refused() {
    refuses("zeros.xlsx", archive(&[("xl/sharedStrings.xml", &[b' '; 1 << 20], 257)]), &["256 MiB"]);
    refuses("styles.xlsx", archive(&[("xl/styles.xml", &[b' '; 1 << 20], 9)]), &["8 MiB"]);

    let repeated = |rows: u32, columns: u32, text: &str| {
        let cell = ods_text(text).replacen(' ', &format!(r#" table:number-columns-repeated="{columns}" "#), 1);
        ods(&format!(r#"<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>"#))
    };
    refuses("cells.ods", repeated(6000, 16_000, "x"), &["5,000,000 cells"]);
    refuses("text.ods", repeated(1000, 1000, &"x".repeat(30_000)), &["64 MiB of text"]);
    refuses("spaces.ods", repeated(1000, 1000, r#"<text:s text:c="30000"/>"#), &["64 MiB of text"]);
    refuses("rows.ods", repeated(100_001, 1, "x"), &["100,000 rows"]);

    let mut wide = Workbook::new();
    add_list(&mut wide, "Wares").write_column(6, 16_000, ["x"; 400]).unwrap();
    refuses("wide.xlsx", wide.save_to_buffer().unwrap(), &["5,000,000 cells"]);
    let keys = Vec::from_iter((0..3000).map(|key| format!(r#"{{"{key}": 1}}"#)));
    refuses("keys.json", format!("[{}]", keys.join(",")), &["5,000,000 cells"]);
}
