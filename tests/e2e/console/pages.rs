//! What pages show to whom.

use std::collections::BTreeSet;

use super::browser::Browser;
use crate::harness::*;

/// Follows every link within the console, and returns each page's address and markup.
fn crawl(browser: &mut Browser, starts: &[&str]) -> Vec<(String, String)> {
    let mut open: Vec<String> = starts.iter().map(|&start| start.into()).collect();
    let (mut seen, mut pages) = (BTreeSet::from_iter(open.clone()), Vec::new());
    while let Some(address) = open.pop() {
        let body = browser.page(&address);
        let links = body.split("href=\"").skip(1).filter_map(|rest| rest.split(['"', '#']).next());
        let own = links.filter(|link| link.starts_with("/console") && !link.contains("/assets/"));
        open.extend(own.map(|link| link.replace("&amp;", "&")).filter(|link| seen.insert(link.clone())));
        pages.push((address, body));
    }
    pages
}

#[test]
fn no_page_holds_what_its_reader_may_not_see() {
    let server = Server::organization();
    let secret = json!({ "title": "Zanzibar plan", "collection": "zanzibar", "author": "user:li" });
    server.add([
        with(source("open", "Acme delivers in 14 days.", &["everyone"]), json!({ "collection": "ops" })),
        with(source("secret", "Acme is bought under the name Zanzibar.", &["group:finance"]), secret),
    ]);
    let write = |source: &str, fields: Value| json!({ "type": "supplier", "source": source, "fields": fields });
    let writes = [
        write("open", json!({ "code": "acme", "name": "Acme" })),
        write("secret", json!({ "code": "acme", "aliases": ["Zanzibar"] })),
    ];
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": writes }));
    server.settle();

    let showing = |principal: &str| {
        let pages = crawl(&mut Browser::signed_in(&server.key(principal, &["read", "write"])), &["/console"]);
        assert!(pages.len() > 20, "{}", pages.len());
        let marked = pages.into_iter().filter(|(_, body)| body.to_lowercase().contains("zanzibar"));
        marked.map(|(address, _)| address).collect::<Vec<_>>()
    };
    assert_eq!(showing("user:bo"), [""; 0]);
    assert!(showing("user:ana").len() > 5);

    let mut bo = Browser::signed_in(&server.key("user:bo", &["read"]));
    let (hidden, absent) = (bo.get("/console/source?id=secret"), bo.get("/console/source?id=absent"));
    assert_eq!((hidden.status, hidden.body.replace("secret", "absent")), (404, absent.body));
    assert_eq!(bo.get(&format!("/console/sources?{ANA}")).status, 403);
    assert_eq!(bo.get("/console/inventory").status, 403);
    assert_eq!(bo.submit("/console/revoke", &[("source", "open")]).status, 403);
}

#[test]
fn an_admin_is_told_why_a_source_is_hidden_but_not_its_words() {
    let server = Server::organization();
    server.add([with(source("secret", "Zanzibar.", &["group:finance"]), json!({ "title": "Zanzibar" }))]);
    let mut root = Browser::signed_in(&server);
    let why = root.get(&format!("/console/source?id=secret&{ANA}&room=user:bo")).body;
    assert!(why.contains("leaves out user:bo") && !why.contains("Zanzibar"), "{why}");
    let mut admin = Browser::signed_in(&server.key("user:bo", &["admin"]));
    assert!(admin.page("/console/source?id=secret&why=user:li").contains("may see it"));
    assert!(!root.page("/console/inventory").contains("Zanzibar"));
    assert_eq!(root.get(&format!("/console/source?id=secret&{ANA}&rooom=user:bo")).status, 400);
    assert!(root.page("/console/sources").contains("Whom do you want to view as?"));
}

#[test]
fn an_admin_who_views_as_a_reader_gets_that_readers_types() {
    let server = Server::organization();
    let closure = json!({ "key": ["zanzibar"], "fields": { "zanzibar": { "type": "text", "inferred": true } } });
    let table = json!({
        "name": "closures", "type": "closure", "readers": ["group:finance"], "fields": ["zanzibar"], "rows": [["1"]],
    });
    server.post("/v1/tables", json!({ "types": { "closure": closure }, "tables": [table] }));
    let mut root = Browser::signed_in(&server);
    let mut shows = |reader| root.page(&format!("/console/entities?{reader}")).to_lowercase().contains("closure");
    assert!(shows(LI) && !shows(BO));
}

#[test]
fn a_preview_lists_copies_at_once_or_in_a_large_store_when_asked() {
    let server = Server::organization();
    let words = "The supplier has frozen all of its deliveries until the end of the second quarter.";
    server.add(["report", "pasted"].map(|id| source(id, words, &["everyone"])));
    let (mut root, preview) = (Browser::signed_in(&server), "/console/withdraw?source=report");
    assert!(root.page(preview).contains("1 copy would stay"));

    server.add((0..10_000).map(|number| source(&number.to_string(), "Hi!", &["everyone"])));
    assert!(root.page(preview).contains("Look for copies"));
    assert!(root.page(&format!("{preview}&copies=true")).contains("1 copy would stay"));
}
