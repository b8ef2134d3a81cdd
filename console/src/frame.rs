//! What surrounds every page: the document, the navigation and the "view as" bar.

use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};
use stemma_graph::Scope;

use super::assets::{address, icon};
use super::visit::{Page, Visit};
use super::{reader, text, widgets};
use stemma_api::http::Problem;

struct NavLink {
    label: &'static str,
    icon: &'static str,
    scope: Scope,
    /// The page that it leads to, and then those that belong under it.
    pages: &'static [&'static str],
}

const fn nav(label: &'static str, icon: &'static str, scope: Scope, pages: &'static [&'static str]) -> NavLink {
    NavLink { label, icon, scope, pages }
}

/// Pages that show one reader's view.
const MEMORY: &[NavLink] = &[
    nav("Overview", "home", Scope::Read, &[""]),
    nav("Search", "search", Scope::Read, &["/search", "/memory", "/lineage"]),
    nav("Entities", "entity", Scope::Read, &["/entities", "/entity"]),
    nav("Sources", "source", Scope::Read, &["/sources", "/source"]),
    nav("Review", "review", Scope::Read, &["/review", "/instructions"]),
    nav("Runs", "run", Scope::Read, &["/runs", "/run", "/manifest"]),
    nav("SPARQL", "code", Scope::Read, &["/sparql"]),
];

const ADMINISTRATION: &[NavLink] = &[
    nav("All sources", "archive", Scope::Admin, &["/inventory"]),
    nav("Revocations", "revoke", Scope::Admin, &["/revocations", "/withdraw", "/exposure"]),
    nav("Directory", "people", Scope::Admin, &["/directory", "/principal"]),
    nav("Keys", "key", Scope::Admin, &["/keys"]),
    nav("Imports", "import", Scope::Admin, &["/imports"]),
    nav("Audit log", "audit", Scope::Audit, &["/audit", "/receipt"]),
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
    let is_administration = ADMINISTRATION.iter().any(|link| link.pages.contains(&visit.here.page.as_str()));
    let body = html! {
        a.skip href="#content" { "Skip to the content" }
        aside.sidebar {
            a.brand href=(visit.to("")) { (brand()) }
            nav aria-label="Console" {
                (nav_section(visit, "Memory", MEMORY))
                (nav_section(visit, "Administration", ADMINISTRATION))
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

fn nav_section(visit: &Visit, heading: &str, links: &[NavLink]) -> Markup {
    let open: Vec<&NavLink> = links.iter().filter(|link| visit.may(link.scope)).collect();
    html! {
        @if !open.is_empty() { h2 { (heading) } }
        @for link in open {
            @let is_current = link.pages.contains(&visit.here.page.as_str());
            a href=(visit.to(link.pages[0])) aria-current=[is_current.then_some("page")] {
                (icon(link.icon)) (link.label)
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
pub fn problem_page(visit: &Visit, problem: &Problem) -> Page {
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
