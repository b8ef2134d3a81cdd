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
    let secret = |name: &str, content: &str| {
        server.cli(&["tables", "import", &file(&server, name, content), "--readers", "group:finance"])
    };
    import(&server, SHOPS, &["--readers", "everyone"]);
    let bo = server.key("user:bo", &["read"]);
    let routes =
        ["/v1/types", "/v1/entities?type=closure", "/v1/entities?type=shop&sort=zircon", "/v1/tables?type=shop"];
    let answers = || routes.map(|route| bo.send("GET", route, Value::Null));
    let before = answers();
    secret("closures.csv", "id,Severance\n1,900\n");
    secret("shops_2026.csv", "shopID,Zircon\n01,5\n");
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
