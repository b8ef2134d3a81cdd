//! How fresh each import is, and how far background work has got.

use chrono::{DateTime, Utc};
use maud::{Markup, html};

use crate::assets::icon;
use crate::text;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, Tone};
use stemma_api::http::request::NoQuery;
use stemma_service::recall::ModelState;

const MOST_COLLECTIONS: usize = 5;

pub fn show(visit: &Visit, _: NoQuery) -> Result<Page> {
    let body = html! {
        (widgets::heading("Imports", "Sources can be searched at once. Facts follow in the background.", html! {}))
        .columns { (consolidation(visit)?) (embedding(visit)?) }
        // An admin's key may lack the connector's scope, which only this part needs.
        (imports(visit).unwrap_or_else(|problem| html! {
            p.notice { (icon("lock")) (text::message(&problem.detail)) }
        }))
    };
    Ok(Page::new("Imports", body))
}

fn worker(title: &str, badge: Markup, rows: &[(&str, Markup)]) -> Markup {
    html! { .card.stack { .split { h2 { (title) } (badge) } (widgets::properties(rows)) } }
}

fn consolidation(visit: &Visit) -> Result<Markup> {
    let progress = visit.service.consolidation_progress(visit.caller())?;
    let badge = match (&progress.error, progress.settled) {
        (Some(_), _) => widgets::badge(Tone::Bad, "failing"),
        (None, true) => widgets::badge(Tone::Good, "up to date"),
        (None, false) => widgets::badge(Tone::Info, "working"),
    };
    let model = html! {
        @if let Some(model) = &progress.model {
            (model.name) ": " (text::count(model.waiting, "passage", "passages")) " to read, "
            (model.tokens_today) " tokens today"
            @if let Some(reason) = &model.paused { (text::message(reason)) }
        } @else {
            "None: the built-in extractor does the work"
        }
    };
    let rows = [
        ("Backlog", html! { (text::count(progress.backlog, "item", "items")) }),
        ("Language model", model),
        ("Last failure", html! { @if let Some(error) = &progress.error { (text::message(error)) } }),
    ];
    Ok(worker("Consolidation", badge, &rows))
}

fn embedding(visit: &Visit) -> Result<Markup> {
    let status = visit.service.recall_status(visit.caller())?;
    let tone = match status.embeddings.state {
        ModelState::Ready => Tone::Good,
        ModelState::Unavailable => Tone::Bad,
        ModelState::Off | ModelState::Idle => Tone::Plain,
        ModelState::Connecting | ModelState::Downloading | ModelState::Loading => Tone::Info,
    };
    let rows = [
        ("Texts", html! { (text::number(status.embedded)) " embedded, " (text::number(status.waiting)) " waiting" }),
        ("Model", html! { (status.embeddings.model.as_deref().unwrap_or("None: search goes by words alone")) }),
        ("Detail", html! { @if let Some(detail) = &status.embeddings.detail { (text::message(detail)) } }),
    ];
    Ok(worker("Search by meaning", widgets::badge(tone, &text::word(&status.embeddings.state)), &rows))
}

fn ago(time: DateTime<Utc>) -> String {
    match usize::try_from((Utc::now() - time).num_minutes()).unwrap_or_default() {
        0 => "just now".into(),
        minutes @ 1..120 => text::count(minutes, "minute ago", "minutes ago"),
        minutes @ 120..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

fn imports(visit: &Visit) -> Result<Markup> {
    let imports = visit.service.imports(visit.caller())?.imports;
    if imports.is_empty() {
        let advice = html! { p { "Each file or folder given to " code { "stemma import" } " is listed here." } };
        return Ok(widgets::empty("import", "Nothing has been imported", advice));
    }
    let rows = html! {
        @for import in &imports {
            tr {
                td {
                    @for (place, name) in import.collections.iter().take(MOST_COLLECTIONS).enumerate() {
                        @if place > 0 { ", " }
                        a href=(visit.to("/inventory").with("collection", name)) { (text::prose(name)) }
                    }
                    @if import.collections.len() > MOST_COLLECTIONS { small { " and more" } }
                }
                td { (text::number(import.sources as usize)) }
                td { @if let Some(newest) = &import.newest_at { (text::day(newest)) } }
                td title=(import.started_at) { (ago(import.started_at)) }
                td {
                    @if import.finished_at.is_none_or(|end| end < import.started_at) {
                        (widgets::badge(Tone::Warning, "unfinished"))
                    } @else if import.failures > 0 {
                        (widgets::badge(Tone::Bad, &text::count(import.failures as usize, "failure", "failures")))
                    } @else {
                        (widgets::badge(Tone::Good, "complete"))
                    }
                }
            }
        }
    };
    Ok(widgets::table(&["Collections", "Sources", "Newest source", "Last run", "Outcome"], rows))
}
