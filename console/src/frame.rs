//! What surrounds every page: the document, the navigation and the "view as" bar.

use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};
use stemma_graph::Scope;

use super::assets::{address, icon};
use super::visit::{Page, Visit};
use super::{reader, text, widgets};
use stemma_api::http::Problem;

struct Place {
    label: &'static str,
    icon: &'static str,
    scope: Scope,
    /// The page that it leads to, and then those that belong under it.
    pages: &'static [&'static str],
}

const fn place(label: &'static str, icon: &'static str, scope: Scope, pages: &'static [&'static str]) -> Place {
    Place { label, icon, scope, pages }
}

/// Pages that show one reader's view.
const MEMORY: &[Place] = &[
    place("Overview", "home", Scope::Read, &[""]),
    place("Search", "search", Scope::Read, &["/search", "/memory", "/lineage"]),
    place("Entities", "entity", Scope::Read, &["/entities", "/entity"]),
    place("Sources", "source", Scope::Read, &["/sources", "/source"]),
    place("Review", "review", Scope::Read, &["/review", "/instructions"]),
    place("Runs", "run", Scope::Read, &["/runs", "/run", "/manifest"]),
    place("SPARQL", "code", Scope::Read, &["/sparql"]),
];

const ADMINISTRATION: &[Place] = &[
    place("All sources", "archive", Scope::Admin, &["/inventory"]),
    place("Revocations", "revoke", Scope::Admin, &["/revocations", "/withdraw", "/exposure"]),
    place("Directory", "people", Scope::Admin, &["/directory", "/principal"]),
    place("Keys", "key", Scope::Admin, &["/keys"]),
    place("Imports", "import", Scope::Admin, &["/imports"]),
    place("Audit log", "audit", Scope::Audit, &["/audit", "/receipt"]),
];

pub fn document(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Stemma" }
                link rel="icon" href=(address("mark.svg"));
                link rel="stylesheet" href=(address("console.css"));
                script src=(address("console.js")) {}
            }
            body { (body) }
        }
    }
}

pub fn brand() -> Markup {
    html! { img src=(address("mark.svg")) alt="" width="26" height="26"; "Stemma" }
}

pub fn around(visit: &Visit, page: &Page) -> Markup {
    let notice = visit.session.notice.lock().take();
    let is_administration = ADMINISTRATION.iter().any(|place| place.pages.contains(&visit.here.page.as_str()));
    let body = html! {
        a.skip href="#content" { "Skip to the content" }
        aside.sidebar {
            a.brand href=(visit.to("")) { (brand()) }
            nav aria-label="Console" {
                (places(visit, "Memory", MEMORY))
                (places(visit, "Administration", ADMINISTRATION))
            }
            (account(visit))
        }
        .workspace {
            @if !is_administration { (reader::bar(visit)) }
            main #content tabindex="-1" {
                @if let Some(notice) = notice { p.notice.good role="status" { (icon("check")) (notice) } }
                (page.body)
            }
        }
    };
    document(&page.title, body)
}

fn places(visit: &Visit, heading: &str, places: &[Place]) -> Markup {
    let open: Vec<&Place> = places.iter().filter(|place| visit.may(place.scope)).collect();
    html! {
        @if !open.is_empty() { h2 { (heading) } }
        @for place in open {
            @let is_current = place.pages.contains(&visit.here.page.as_str());
            a href=(visit.to(place.pages[0])) aria-current=[is_current.then_some("page")] {
                (icon(place.icon)) (place.label)
            }
        }
    }
}

fn account(visit: &Visit) -> Markup {
    let scopes: Vec<&str> = visit.identity.scopes.iter().map(|scope| scope.name()).collect();
    html! {
        .account {
            .holder title={ "Scopes: " (scopes.join(", ")) } {
                small { "Signed in as" }
                (text::prose(visit.identity.principal.as_deref().map_or("Root key", |id| visit.name(id))))
            }
            button.tool type="button" data-theme-switch title="Light or dark" aria-label="Light or dark" {
                (icon("theme"))
            }
            (visit.form("/sign-out", "", html! {
                button.tool title="Sign out" aria-label="Sign out" { (icon("leave")) }
            }))
        }
    }
}

/// Stands in for a page that could not be made, or an action that was refused.
pub fn trouble(visit: &Visit, problem: &Problem) -> Page {
    let (title, advice) = match problem.status() {
        StatusCode::NOT_FOUND => ("Nothing here", "It does not exist, or this reader may not see it."),
        StatusCode::FORBIDDEN => ("Not allowed", ""),
        StatusCode::CONFLICT => ("This has changed", "Someone else acted first. Look at it again."),
        status if status.is_server_error() => ("The server could not do that", "Try again in a moment."),
        _ => ("That did not work", ""),
    };
    let body = widgets::empty(
        "alert",
        title,
        html! {
            p role="alert" { (text::message(&problem.detail)) }
            @if !advice.is_empty() { p { (advice) } }
            .actions {
                button type="button" data-back { "Go back" }
                a.button href=(visit.to("")) { "Overview" }
            }
        },
    );
    Page { status: problem.status(), ..Page::new(title, body) }
}
