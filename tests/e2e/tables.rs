//! Importing and exporting tables.

use crate::harness::*;

const SHOPS: &str = "shopID,Shop name,Opened,Note\n01,Harbour,2026-03-14,by the quay\n02,Hill,2026-04-02,\n";

fn file(server: &Server, name: &str, content: &str) -> String {
    let path = server.home.path().join("erp").join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path.to_str().unwrap().into()
}

/// Imports `content` as `shops.csv`, and returns its report.
#[track_caller]
fn import(server: &Server, content: &str, options: &[&str]) -> Value {
    let path = file(server, "shops.csv", content);
    serde_json::from_str::<Value>(&server.cli(&[&["tables", "import", &path, "--json"], options].concat())).unwrap()[0]
        .take()
}

fn counts(report: &Value) -> Value {
    json!([report["outcome"], report["stored"], report["ended"]])
}

fn value(server: &Server, query: &str, field: &str) -> Value {
    server.get(&format!("/v1/entities/shop:01?{query}"))["fields"][field]["value"].take()
}

fn total(server: &Server, reader: &str) -> Value {
    server.get(&format!("/v1/entities?type=shop&{reader}"))["total"].take()
}

#[test]
fn a_folder_loads_with_its_links_or_not_at_all() {
    let server = Server::organization();
    file(&server, "shops.csv", SHOPS);
    let folder = file(&server, "stock.csv", "shopID;sku;count\n01;a/b;4\n01;c;1;5\n").replace("/stock.csv", "");
    let command = ["tables", "import", &folder, "--readers", "everyone"];
    assert!(cli_error(&server.data(), &command).contains("stock.csv: row 3, column 4"));
    assert_eq!(total(&server, BO), 0);

    file(&server, "stock.csv", "shopID;sku;count\n01;a/b;4\n01;c;15\n02;c;3\n");
    server.cli(&[&command[..], &["--dry-run"]].concat());
    assert_eq!(total(&server, BO), 0);
    assert!(server.cli(&command).contains("key shop_id (link to shop) + sku"));
    let neighbours = server.get(&format!("/v1/entities/shop:01/neighbours?{BO}"));
    assert_eq!((&neighbours["total"], &neighbours["neighbours"][0]["id"]), (&json!(2), &json!("stock:01/a%2Fb")));
    assert_eq!(server.cli(&command).matches("nothing changed").count(), 2);
}

#[test]
fn a_nightly_import_appends_what_changed_and_ends_only_its_own_values() {
    let server = Server::organization();
    assert_eq!(
        counts(&import(&server, SHOPS, &["--readers", "everyone", "--as-of", "2026-01-01"])),
        json!(["created", 7, 0])
    );
    assert_eq!(counts(&import(&server, SHOPS, &["--as-of", "2026-01-02"])), json!(["unchanged", 0, 0]));
    let shorter = "shopID,Shop name,Opened,Note\n01,Old Harbour,,by the quay\n";
    assert_eq!(counts(&import(&server, shorter, &["--as-of", "2026-02-01"])), json!(["updated", 1, 1]));
    assert_eq!([value(&server, BO, "opened"), total(&server, BO)], [Value::Null, json!(2)]);
    assert_eq!(value(&server, &format!("{BO}&as_of=2026-01-15T00:00:00Z"), "shop_name"), "Harbour");

    server.add([source("visit", "We moved.", &["everyone"])]);
    server.cli(&["entities", "set", "shop", "shop_id=01", "note=moved inland", "--source", "visit", "--as", "user:bo"]);
    assert_eq!(
        counts(&import(&server, &shorter.replace("by the quay", ""), &["--complete"])),
        json!(["updated", 0, 4])
    );
    assert_eq!([value(&server, BO, "note"), total(&server, BO)], [json!("moved inland"), json!(1)]);
    let older = ["tables", "import", &file(&server, "shops.csv", SHOPS), "--as-of", "2026-01-20"];
    assert!(cli_error(&server.data(), &older).contains("must be later"));
}

#[test]
fn importing_again_neither_undoes_a_revocation_nor_widens_history() {
    let server = Server::organization();
    let first = import(&server, SHOPS, &["--readers", "group:finance"]);
    let other = file(&server, "shops.csv", "shopID,Shop name\n03,Market\n");
    assert!(
        cli_error(&server.data(), &["tables", "import", &other, "--readers", "everyone"]).contains("earlier values")
    );
    let finds = |reader: &str| server.status("GET", &format!("/v1/entities/shop:01?{reader}"), Value::Null) == 200;
    assert!(finds(LI) && !finds(BO));
    import(&server, SHOPS, &["--readers", "everyone"]);
    assert_eq!(total(&server, BO), 2);
    server.revoke(&[first["source"].as_str().unwrap()]);
    assert_eq!(import(&server, SHOPS, &[])["outcome"], "revoked");
    assert!(!finds(LI));
}

#[test]
fn a_secret_tables_name_and_headers_are_secret_too() {
    let server = Server::organization();
    import(&server, SHOPS, &["--readers", "everyone"]);
    let bo = server.key("user:bo", &["read"]);
    let routes =
        ["/v1/types", "/v1/entities?type=closure", "/v1/entities?type=shop&sort=zircon", "/v1/tables?type=shop"];
    let answers = || routes.map(|route| bo.send("GET", route, Value::Null));
    let before = answers();
    secret(&server, "closures.csv", "id,Severance\n1,900\n");
    secret(&server, "shops_2026.csv", "shopID,Zircon\n01,5\n");
    assert_eq!(answers(), before);
    let known = server.get(&format!("/v1/types?{LI}"));
    assert!(mentions(&known, "severance") && mentions(&known, "zircon"));
    assert!(!mentions(&server.key("agent:books", &["read"]).get("/v1/types"), "severance"));
}

#[test]
fn a_complete_table_that_was_cut_short_is_questioned() {
    let server = Server::organization();
    let rows = |count| (1..=count).fold(String::from("shopID\n"), |text, n| format!("{text}{n}\n"));
    import(&server, &rows(40), &["--readers", "everyone"]);
    let cut = ["tables", "import", &file(&server, "shops.csv", &rows(20)), "--complete"];
    assert!(cli_error(&server.data(), &cut).contains("20 of the 40 rows"));
    assert_eq!(import(&server, &rows(20), &["--complete", "--force"])["ended"], 20);
}

#[test]
fn a_header_alone_declares_no_type_but_can_empty_a_table() {
    let (server, header) = (Server::organization(), SHOPS.lines().next().unwrap());
    let before = server.get("/v1/types");
    server.cli(&["tables", "import", &file(&server, "shops.csv", header), "--readers", "everyone"]);
    assert_eq!(server.get("/v1/types"), before);
    assert_eq!(import(&server, SHOPS, &["--readers", "everyone"])["declared"]["fields"]["opened"]["type"], "date");
    assert_eq!(import(&server, header, &["--complete"])["ended"], 7);
}

#[test]
fn a_proposal_can_be_edited() {
    let server = Server::organization();
    let mut mapping: Value =
        serde_json::from_str(&server.cli(&["tables", "propose", &file(&server, "shops.csv", SHOPS)])).unwrap();
    mapping["types"] = json!({});
    mapping["tables"]["shops"]["columns"] =
        json!({ "shopID": "code", "Shop name": "name", "Opened": "opened_on", "Note": null });
    import(
        &server,
        SHOPS,
        &["--readers", "everyone", "--mapping", &file(&server, "mapping.json", &mapping.to_string())],
    );
    assert_eq!([value(&server, BO, "opened_on"), value(&server, BO, "note")], [json!("2026-03-14"), Value::Null]);
}

#[test]
fn an_export_runs_no_formula_and_imports_as_the_same_values() {
    let server = Server::organization();
    import(&server, "shopID,Note,Margin\n01,=1+1,-2.50\n02,\"ok;@SUM(A1), \"\"x\"\"\",3\n", &["--readers", "everyone"]);
    let export = server.cli(&["tables", "export", "shop", "--as", "user:bo"]);
    assert_eq!(export, "\u{feff}shop_id,margin,note\r\n01,-2.50,'=1+1\r\n02,3,\"ok;'@SUM(A1), \"\"x\"\"\"\r\n");
    assert_eq!(import(&server, &export, &[])["outcome"], "unchanged");
}

/// Imports a file for finance alone, and returns its source.
fn secret(server: &Server, name: &str, content: &str) -> String {
    let report =
        server.cli(&["tables", "import", &file(server, name, content), "--readers", "group:finance", "--json"]);
    serde_json::from_str::<Value>(&report).unwrap()[0]["source"].as_str().unwrap().into()
}

#[test]
fn a_built_in_type_stays_for_those_who_cannot_read_the_table_that_replaces_it() {
    // The first has another key, and the second the same key but a status that the built-in type does not allow.
    for table in ["orderID,Zircon,Total\n7,5,much\n", "code,Zircon,Status\n7,5,lost\n"] {
        let answers = [false, true].map(|holds_table| {
            let mut server = Server::organization();
            server.add([source("call", "We ordered.", &["everyone"])]);
            let import = holds_table.then(|| secret(&server, "orders.csv", table));
            let prices = json!({ "name": "prices", "type": "sku", "fields": ["code"], "rows": [["A-1"]],
                                 "readers": ["everyone"], "occurred_at": "2026-01-01T00:00:00Z" });
            let prices = server.post("/v1/tables", json!({ "tables": [prices] }))["tables"][0]["source"].clone();
            let write = |fields: Value| {
                let write = json!({ "type": "order", "source": "call", "fields": fields });
                server.send("POST", &format!("/v1/entities?{BO}"), json!({ "entities": [write] }))
            };
            let mut answers = vec![
                server.key("agent:books", &["read"]).send("GET", "/v1/types", Value::Null),
                write(json!({ "code": "PO-1", "status": "lost" })),
                write(json!({ "code": "PO-1", "zircon": 1 })),
                write(json!({ "code": "PO-1", "status": "placed", "total": "9.50", "currency": "EUR" })),
            ];
            assert_eq!(answers[3].0, 200);
            // To cite a table of another type is not to import one of this type.
            let citing = json!({ "type": "order", "source": prices, "fields": { "code": "PO-2" } });
            server.post(&format!("/v1/entities?{BO}"), json!({ "entities": [citing] }));
            server.kill();
            server.start();
            let routes = ["/v1/types?", "/v1/tables?type=order&", "/v1/tables?type=order&sort=zircon&"];
            let read = |reader: &str| routes.map(|route| server.send("GET", &format!("{route}{reader}"), Value::Null));
            answers.extend(read(BO));
            if let Some(import) = import {
                assert!(["zircon", "EUR", "9.50"].iter().all(|word| mentions(&read(LI)[1].1, word)));
                secret(&server, "orders.csv", &table.replace("Zircon", "Zircon,Beryl").replace(",5,", ",5,6,"));
                assert_eq!(read(BO), answers[4..]);
                server.post("/v1/revocations", json!({ "collection": import.split('/').next() }));
                assert_eq!(read(LI), read(BO));
            }
            answers
        });
        assert_eq!(answers[0], answers[1]);
    }
}

#[test]
fn a_value_that_is_hidden_does_not_tell_of_its_field() {
    let server = Server::organization();
    secret(&server, "closures.csv", "id,Severance\n1,900\n");
    server.add([source("call", "We spoke.", &["everyone"])]);
    server.post(&format!("/v1/runs?{ANA}&agent=agent:books"), json!({ "id": "r", "goal": "Plan" }));
    let write = json!({ "type": "closure", "source": "call", "fields": { "id": "2", "severance": 5 } });
    server.post(&format!("/v1/entities?{ANA}&agent=agent:books&run=r"), json!({ "entities": [write] }));
    assert!(!mentions(&server.get(&format!("/v1/types?{BO}")), "closure"));
}

#[test]
fn a_column_links_only_to_a_type_that_all_its_readers_know() {
    let server = Server::organization();
    secret(&server, "closures.csv", "id,Severance\n1,900\n");
    secret(&server, "payouts.csv", "id,closureID\n8,1\n");
    server.cli(&["tables", "import", &file(&server, "tickets.csv", "id,closureID\n4,1\n"), "--readers", "everyone"]);
    let field = |name: &str| server.get(&format!("/v1/types/{name}?{LI}"))["fields"]["closure_id"]["type"].take();
    assert_eq!([field("payout"), field("ticket")], ["link", "text"]);
}

#[test]
fn erasing_a_table_takes_its_name_and_headers_along() {
    let mut server = Server::organization();
    import(&server, SHOPS, &["--readers", "everyone"]);
    let before = server.get("/v1/types");
    let sources = [
        secret(&server, "garnets.csv", "id,Severance,Opal\n1,900,\n"),
        secret(&server, "garnets.csv", "id,Severance,Topaz\n1,900,2\n"),
        secret(&server, "shops_2026.csv", "shopID,Zircon\n01,5\n"),
        secret(&server, "orders.csv", "berylID,Total\n7,5\n"),
    ];
    server.post("/v1/erasures", json!({ "sources": sources }));
    assert_eq!(server.get("/v1/types"), before);
    server.cli(&["verify"]);
    server.kill();
    let words = ["garnet", "severance", "opal", "topaz", "zircon", "beryl"];
    assert_eq!(crate::erasure::left_in(&server.data(), &words), [""; 0]);
    server.start();
    assert_eq!((server.get("/v1/types"), value(&server, BO, "shop_name")), (before, json!("Harbour")));
    secret(&server, "orders.csv", "orderID,Total\n8,6\n");
}
