//! The audit log: who was shown what.

use chrono::{NaiveDate, NaiveTime, Utc};
use maud::{Markup, html};
use serde::Deserialize;

use super::Id;
use crate::link::Link;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, PAGE_ROWS, Tone};
use crate::{reader, text};
use stemma_service::audit::{ExposureQuery, Occasion, ReceiptDetail, ReceiptInfo, ReceiptQuery};

const MOST_ITEMS: usize = 200;
const MOST_PARTIES: usize = 50;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    person: Option<String>,
    given_to: Option<String>,
    in_run: Option<String>,
    kind: Option<Occasion>,
    since: Option<NaiveDate>,
    until: Option<NaiveDate>,
    cursor: Option<String>,
}

fn occasion(kind: Occasion) -> Markup {
    let tone = match kind {
        Occasion::Read => Tone::Plain,
        Occasion::Manifest | Occasion::Post => Tone::Info,
        Occasion::Audit => Tone::Warning,
    };
    widgets::badge(tone, &text::word(&kind))
}

pub fn show(visit: &Visit, query: Query) -> Result<Page> {
    // The log is oldest first, so it opens on one day.
    let since = query.since.or(query.until).unwrap_or_else(|| Utc::now().date_naive());
    let search = ReceiptQuery {
        person: query.person.clone(),
        agent: query.given_to.clone(),
        run: query.in_run.clone(),
        kind: query.kind,
        from: Some(since.and_time(NaiveTime::MIN).and_utc()),
        to: widgets::end_of(query.until),
        cursor: query.cursor.clone(),
        limit: Some(PAGE_ROWS),
    };
    let page = visit.service.receipts(visit.caller(), &search)?;
    let kinds =
        [("", "All kinds"), ("read", "Reads"), ("manifest", "Manifests"), ("post", "Posts"), ("audit", "Audits")];
    let named = [
        ("person", "Person", Some("users"), &query.person),
        ("given_to", "Agent", Some("agents"), &query.given_to),
        ("in_run", "Run", None, &query.in_run),
    ];
    let rows = html! { @for receipt in &page.receipts { (row(visit, receipt)) } };
    let body = html! {
        (widgets::heading("Audit log", "Every read leaves a receipt, and so does each look at this log.", html! {}))
        form.actions.filters action=(Link::to("/audit")) {
            (widgets::carried(&visit.to(""), &[]))
            @for (name, label, list, value) in named {
                input name=(name) list=[list] value=[value] placeholder=(label) aria-label=(label) autocomplete="off";
            }
            (widgets::choice("kind", kinds, query.kind.as_ref().map(text::word).as_deref()))
            (widgets::date("From", "since", Some(since)))
            (widgets::date("to", "until", query.until))
            button.small { "Filter" }
        }
        (reader::suggestion_lists(visit))
        @if page.receipts.is_empty() {
            (widgets::empty("audit", "No receipts", html! { p { "Choose an earlier date, or fewer filters." } }))
        } @else {
            (widgets::table(&["When", "Kind", "Operation", "Shown to", "Key", "Run", "Items"], rows))
        }
        (widgets::pager(visit, page.next.as_deref()))
    };
    Ok(Page::new("Audit log", body))
}

fn row(visit: &Visit, receipt: &ReceiptInfo) -> Markup {
    html! {
        tr {
            td { a href=(visit.about("/receipt", &receipt.id)) { (text::moment(&receipt.at)) } }
            td { (occasion(receipt.kind)) }
            td { code { (receipt.operation) } }
            td { @if !receipt.parties.is_empty() { (visit.people(&receipt.parties, 2)) } }
            td { code title=(receipt.key) { (text::clipped(&receipt.key, 12)) } }
            td { @if let Some(run) = &receipt.run { code { (run) } } }
            td { (text::number(receipt.items)) }
        }
    }
}

pub fn receipt(visit: &Visit, Id { id }: Id) -> Result<Page> {
    let ReceiptDetail { receipt, shown, erased, manifest } = visit.service.receipt(visit.caller(), &id)?;
    let body = html! {
        (widgets::subheading(("Audit log", visit.to("/audit")), "Receipt", html! {}))
        .with-aside {
            div {
                .card.rows {
                    @for item in shown.iter().take(MOST_ITEMS) {
                        article {
                            @if !item.text.is_empty() { p { (text::prose(&text::clipped(&item.text, 400))) } }
                            .meta {
                                (widgets::badge(Tone::Plain, &item.kind))
                                @if item.withdrawn { (widgets::badge(Tone::Bad, "withdrawn since")) }
                                code { (item.id) }
                            }
                        }
                    }
                    @if shown.len() > MOST_ITEMS { p.quiet { "These are the first " (MOST_ITEMS) "." } }
                    @if erased > 0 { p.quiet { (text::count(erased, "item has", "items have")) " been erased." } }
                    @if receipt.items == 0 { p.quiet { "It showed no content." } }
                }
                @if let Some(manifest) = &manifest {
                    details.card { summary { "The prompt as it was served" } pre.verbatim { (manifest.prompt) } }
                }
            }
            aside.card {
                (widgets::properties(&[
                    ("Kind", html! { (occasion(receipt.kind)) " " code { (receipt.operation) } }),
                    ("When", text::moment(&receipt.at)),
                    ("Shown to", html! {
                        @if !receipt.parties.is_empty() { (visit.people(&receipt.parties, MOST_PARTIES)) }
                    }),
                    ("Run", html! { @if let Some(run) = &receipt.run { code { (run) } } }),
                    ("Key", html! { code { (receipt.key) } }),
                    ("Id", html! { code { (receipt.id) } }),
                ]))
            }
        }
    };
    Ok(Page::new("Receipt", body))
}

pub fn exposure(visit: &Visit, query: ExposureQuery) -> Result<Page> {
    let exposure = visit.service.exposure(visit.caller(), &query)?;
    let occasions = [
        ("Given to a model", &exposure.given_to_models),
        ("Posted to a room", &exposure.posted_to_rooms),
        ("Read by people", &exposure.read_by_people),
    ];
    let rows = html! {
        @for (how, showings) in occasions {
            tr {
                th scope="row" { (how) }
                td { (text::number(showings.count)) }
                td { (visit.people(&Vec::from_iter(&showings.parties), MOST_PARTIES)) }
            }
        }
        tr {
            th scope="row" { "Only allowed to read it" } td {} td {
                (visit.people(&exposure.merely_allowed, MOST_PARTIES))
            }
        }
    };
    let body = html! {
        (widgets::subheading(("Revocations", visit.to("/revocations")), "Who was shown it", html! {}))
        p.quiet { "This counts anything that came of it, too." }
        (widgets::table(&["How", "Times", "Who"], rows))
    };
    Ok(Page::new("Who was shown it", body))
}
