use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use rand::prelude::*;
use serde_json::json;
use stemma_knowledge::{EntityType, built_in_types};

use super::*;

const CLEAN: &str = "partID,name,price,stock,due,active\n\
    007,\"Valve, brass\",1234.5,1200,2026-03-02,true\n\
    010,Pump,0.25,,2026-03-14,false\n";

fn tables(files: &[(&str, &[u8])]) -> Result<Vec<Table>, TableError> {
    let folder = tempfile::tempdir().unwrap();
    let mut tables = Vec::new();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
        tables.extend(read(&folder.path().join(name))?);
    }
    Ok(tables)
}

fn load_with(name: &str, content: &[u8], spelling: Spelling) -> Result<(EntityType, Records), TableError> {
    let tables = tables(&[(name, content)])?;
    let mapping = propose(&tables, &BTreeMap::new(), &Wishes { spelling, ..Wishes::default() })?.mapping;
    let records = mapping.records(&tables[0], spelling)?;
    Ok((mapping.types[&records.type_name].clone(), records))
}

fn load(name: &str, content: impl AsRef<[u8]>) -> (EntityType, Records) {
    load_with(name, content.as_ref(), Spelling::default()).unwrap()
}

#[test]
fn a_clean_file_gives_typed_rows() {
    let (definition, records) = load("parts.csv", CLEAN);
    assert_eq!((records.type_name.as_str(), &definition.key[..]), ("part", &["part_id".to_owned()][..]));
    assert!(definition.fields["name"].naming);
    let rows = json!([
        ["007", "Valve, brass", "1234.5", 1200, "2026-03-02", true],
        ["010", "Pump", "0.25", null, "2026-03-14", false]
    ]);
    assert_eq!(json!(records.rows), rows);
}

#[test]
fn files_as_people_save_them_give_the_same_rows() {
    let german = "\u{feff}Parts list;;;;;\r\n;;;;;\r\nPart ID;Name;Price;Stock;Due;Active\r\n\
        007;Valve, brass;1.234,5;1.200;02.03.2026;WAHR\r\n;;;;;\r\n010;Pump;0,25;NULL;14.03.2026;FALSCH\r\nTotal;;1.234,75;;;";
    let american = "Parts, as of March\n\npartID\tname\tprice\tstock\tdue\tactive\t\n\
        =\"007\"\tValve, brass\t$1,234.5\t1,200\t3/2/26\tYes\t\n010\t Pump \t０．２５\tn/a\t3/14/26\tNo\t\n";
    let lines = r#"{"partID": "007", "name": "Valve, brass", "price": 1234.5, "stock": 1200, "due": "2 Mar 2026", "active": true}

        {"active": false, "partID": "010", "name": "Pump", "price": 0.25, "due": "2026-03-14 00:00:00"}"#;
    let declared = format!("sep=,\r{}", CLEAN.replace('\n', "\r"));
    for (name, content) in
        [("Parts.CSV", german), ("parts.tsv", american), ("parts.jsonl", lines), ("parts.csv", &declared)]
    {
        assert_eq!(load(name, content), load("parts.csv", CLEAN), "{name}");
    }
}

#[test]
fn a_rule_under_the_header_and_any_line_ends_change_nothing() {
    assert_eq!(load("parts.csv", CLEAN.replacen('\n', "\n------,----,-,,-,-\n", 1)), load("parts.csv", CLEAN));
    let lines = |end: &str| load("parts.jsonl", [r#"{"id": "a"}"#, r#"{"id": "b"}"#, ""].join(end));
    assert!(lines("\r") == lines("\n") && lines("\r\n") == lines("\n"));
}

#[test]
fn a_guess_is_noted_wherever_its_cause_stands() {
    for (content, note) in [
        ("id,rent\n1,#DIV/0!\n2,9.5\n3,7\n", "row 2, column 2 (rent): \"#DIV/0!\" makes the whole column text"),
        ("id,rent\n1,7\n2,9.5\n3,#DIV/0!\n", "row 4, column 2 (rent): \"#DIV/0!\" makes the whole column text"),
        ("postal code,ticket id\n511,1\n440,2\n", "took postal code for the key"),
    ] {
        let tables = tables(&[("parts.csv", content.as_bytes())]).unwrap();
        let notes = propose(&tables, &BTreeMap::new(), &Wishes::default()).unwrap().notes;
        assert!(notes["parts"].concat().contains(note), "{notes:?}");
    }
}

#[test]
fn a_workbook_keeps_padded_codes_and_dates() {
    let text = |cells: &str| -> String {
        cells.split('|').map(|cell| format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#)).collect()
    };
    let sheet = format!(
        r#"<worksheet><sheetData><row r="1">{}</row><row r="3">{}</row>
        <row r="4"><c s="1"><v>7</v></c>{}<c><v>1234.5</v></c><c><v>1200</v></c><c s="2"><v>46083</v></c><c t="b"><v>1</v></c></row>
        <row r="5"><c s="1"><v>10</v></c>{}<c><v>0.25000000000000006</v></c><c/><c s="2"><v>46095</v></c><c t="b"><v>0</v></c></row>
        </sheetData></worksheet>"#,
        text("Parts list"),
        text("partID|name|price|stock|due|active"),
        text("Valve, brass"),
        text("Pump"),
    );
    assert_eq!(load("parts.xlsx", workbook(&sheet)), load("parts.csv", CLEAN));
}

fn workbook(sheet: &str) -> Vec<u8> {
    let relation = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let styles = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>"#;
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("_rels/.rels", &*relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="Sheet1" sheetId="1" r:id="r1"/></sheets></workbook>"#),
        ("xl/styles.xml", styles),
        ("xl/worksheets/sheet1.xml", sheet),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn hidden_rows_and_columns_are_left_out() {
    let row = |attributes: &str, cells: &str| {
        let cell = |text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
        format!("<row {attributes}>{}</row>", cells.split('|').map(cell).collect::<String>())
    };
    for (columns, rows) in [(r#"hidden="1""#, r#"hidden="true""#), (r#"width="0""#, r#"r="3" ht="0""#)] {
        let sheet = format!(
            r#"<worksheet><cols><col min="1" max="1" hidden="0"/><col min="2" max="3" {columns}/></cols>
            <sheetData>{}{}{}{}</sheetData></worksheet>"#,
            row("", "id|pay|bonus|name"),
            row("", "p1|900|90|Ana"),
            row(rows, "p2|800|80|New hire"),
            row("", "p3|700|70|Bo"),
        );
        assert_eq!(load("staff.xlsx", workbook(&sheet)), load("staff.csv", "id,name\np1,Ana\np3,Bo\n"), "{columns}");
    }
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_with_its_place() {
    for (content, message) in [
        (&b"id,due\n1,01/02/2026\n"[..], "row 2, column 2 (due): \"01/02/2026\" is ambiguous"),
        (b"id;price\n1;1.234\n", "row 2, column 2 (price): \"1.234\" is ambiguous"),
        (b"id,due\n1,13/02/2026\n2,02/13/2026\n", "row 3, column 2 (due): \"02/13/2026\" is spelled unlike"),
        (b"id,street,fax\r\n1,Elm,\r\n\r\n2,9, Oak,\r\n", "row 4, column 4: 4 cells under a header of 3"),
        (b"id,name,city\n1,Ann,Rome\n2,Bo\n", "row 3, column 3: the row ends after 2"),
        (b"id,name\n1,\"Ann\n2,Bo\n", "row 2: a quote is opened"),
        (b"id,name\n1,Ann\n1,Bo\n", "row 3: the key \"1\" is in row 2 too"),
        (b"id,name\n1,Ann\n,Bo\n", "row 3, column 1 (id): the key is empty"),
        (b"id,name\n1,Caf\xe9\n", "row 2: the text is not UTF-8"),
        (b"1,Ann\n2,Bo\n", "add a header row"),
        (b"", "empty"),
    ] {
        let error = load_with("t.csv", content, Spelling::default()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let spelling = Spelling { dates: Some(DateOrder::DayFirst), ..Spelling::default() };
    assert_eq!(load_with("t.csv", b"id,due\n1,01/02/2026\n", spelling).unwrap().1.rows[0][1], "2026-02-01");
}

#[test]
fn a_data_frames_whole_numbers_stay_whole_and_prices_are_decimal() {
    let (definition, records) = load("t.csv", "groupID,partID,stock,price\n1.0,7.0,12.0,9\n1.0,8.0,,10\n");
    assert_eq!(definition.key, ["part_id"]);
    assert_eq!(json!(records.rows), json!([["1", "7", 12, "9"], ["1", "8", null, "10"]]));
}

#[test]
fn tables_link_to_each_other_and_fit_or_replace_built_in_types() {
    let tables = tables(&[
        ("orders.csv", b"orderID,shopCode\n1,a\n"),
        ("order_lines.csv", b"orderID,skuCode,count\n1,x,2\n"),
        ("suppliers.csv", b"Code,Lead time,Rating\nacme,14,A\n"),
    ])
    .unwrap();
    let known = |replaceable| -> BTreeMap<_, _> {
        built_in_types().into_iter().map(|(name, definition)| (name, KnownType { definition, replaceable })).collect()
    };
    let mapping = propose(&tables, &known(true), &Wishes::default()).unwrap().mapping;
    assert_eq!(mapping.types["order"].key, ["order_id"]);
    assert_eq!(mapping.types["order_line"].key, ["order_id", "sku_code"]);
    assert_eq!(json!(mapping.records(&tables[1], Spelling::default()).unwrap().rows), json!([["order:1", "sku:x", 2]]));
    assert_eq!(mapping.records(&tables[2], Spelling::default()).unwrap().fields, ["code", "lead_days", "rating"]);
    assert!(propose(&tables, &known(false), &Wishes::default()).unwrap_err().to_string().contains("has the key code"));
}

#[test]
fn any_text_survives_any_separator_and_noise_never_panics() {
    let mut rng = StdRng::seed_from_u64(3);
    let alphabet: Vec<char> = "ab仓1290,;|\t\"\n\r .:/-=e年".chars().collect();
    for _ in 0..150 {
        let mut noise = |length| (0..length).map(|_| *alphabet.choose(&mut rng).unwrap()).collect::<String>();
        let notes: Vec<String> = (0..6).map(|_| format!("<{}>", noise(8)).replace('\r', "")).collect();
        let _ = load_with("t.csv", noise(60).as_bytes(), Spelling::default());
        let _ = stemma_text::dates::Moment::parse(&noise(12), DateOrder::DayFirst);
        let mut writer =
            csv::WriterBuilder::new().delimiter(*b",;\t|".choose(&mut rng).unwrap()).from_writer(Vec::new());
        writer.write_record(["id", "note"]).unwrap();
        notes.iter().enumerate().for_each(|(id, note)| writer.write_record([&id.to_string(), note]).unwrap());
        let (_, records) = load("t.csv", writer.into_inner().unwrap());
        assert_eq!(records.rows.iter().map(|row| row[1].as_str().unwrap()).collect::<Vec<_>>(), notes);
    }
}
