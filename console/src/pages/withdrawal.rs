//! Revoking and erasing: what it would touch, doing it, and lifting a revocation.

use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::Error;

use super::Id;
use crate::link::Link;
use crate::visit::{Page, Reply, Result, Visit};
use crate::{reader, text, widgets};
use stemma_api::http::request::NoQuery;
use stemma_service::console::Preview;
use stemma_service::revocations::{Impact, RevocationInfo, Withdrawal};

/// Of each kind of thing that a withdrawal touches.
const MOST_NAMED: usize = 12;
/// Each that is ticked goes into the page's address.
const MOST_COPIES: usize = 50;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    #[serde(default)]
    source: Vec<String>,
    collection: Option<String>,
    author: Option<String>,
    #[serde(default)]
    reason: String,
    /// What the admin typed to confirm an erasure.
    #[serde(default)]
    confirmation: String,
    /// Look for copies, however long that takes.
    #[serde(default)]
    copies: bool,
}

impl Selection {
    fn withdrawal(&self) -> Withdrawal {
        let Self { source, collection, author, reason, .. } = self.clone();
        Withdrawal { sources: Some(source).filter(|ids| !ids.is_empty()), collection, author, reason, dry_run: false }
    }
}

fn described(visit: &Visit, sources: &[String], collection: Option<&str>, author: Option<&str>) -> Markup {
    html! {
        @if let Some(name) = collection {
            "The collection " a href=(visit.to("/inventory").with("collection", name)) { (text::prose(name)) }
            ", and whatever arrives in it later"
        } @else if let Some(author) = author {
            "Everything by " (visit.person(author)) ", now and later"
        } @else {
            (named(visit, "/source", sources))
        }
    }
}

fn named(visit: &Visit, page: &str, ids: &[String]) -> Markup {
    html! {
        @if !ids.is_empty() {
            span.chips {
                @for id in ids.iter().take(MOST_NAMED) { a.id href=(visit.about(page, id)) { (id) } }
                @if ids.len() > MOST_NAMED { small { "and more" } }
            }
        }
    }
}

pub fn preview(visit: &Visit, selection: Selection) -> Result<Page> {
    let Preview { impact, has_sought_copies } =
        visit.service.preview(visit.caller(), &selection.withdrawal(), selection.copies)?;
    let selected = described(visit, &selection.source, selection.collection.as_deref(), selection.author.as_deref());
    let kept = widgets::carried(&visit.here, &["asker", "agent", "room", "reason", "confirmation"]);
    let body = html! {
        (widgets::subheading(("Revocations", visit.to("/revocations")), "What a revocation would touch", html! {
            @if !selection.source.is_empty() {
                @let link = visit.to("/exposure").with_each("source", &selection.source);
                (widgets::button(link, "eye", "Who was shown it"))
            }
        }))
        (touched(visit, selected, &impact))
        @if has_sought_copies {
            (copies(visit, &selection, &impact))
        } @else {
            .card.split {
                p { "Other sources may repeat its words, and would stay. Finding them means reading every source." }
                (widgets::button(visit.here.clone().with("copies", true), "search", "Look for copies"))
            }
        }
        .columns {
            (visit.form("/revoke", "card stack", html! {
                div {
                    h2 { "Revoke" }
                    p.quiet { "Hides all of this from everyone, from the very next read. You can lift it later." }
                }
                (kept)
                (widgets::field("Reason", "", html! { input name="reason" maxlength="1000" value=(selection.reason); }))
                .actions { button.primary { "Revoke" } }
            }))
            (visit.form("/erase", "card stack", html! {
                div {
                    h2 { "Erase" }
                    p.quiet {
                        "Removes their words, earlier versions and all derived text for good. It cannot be undone."
                    }
                }
                (kept)
                (widgets::field("Reason for erasing", "", html! { input name="reason" maxlength="1000"; }))
                (widgets::field(&format!("Type “{}” to confirm", confirmation(&impact)), "", html! {
                    input name="confirmation" required pattern=(confirmation(&impact)) autocomplete="off";
                }))
                .actions { button.danger { "Erase for good" } }
            }))
        }
    };
    Ok(Page::new("Revoke", body))
}

fn touched(visit: &Visit, selected: Markup, impact: &Impact) -> Markup {
    html! {
        (widgets::figures(&[
            (impact.sources, "source", "sources"),
            (impact.memories, "memory", "memories"),
            (impact.manifests.len(), "manifest", "manifests"),
            (impact.runs.len(), "run", "runs"),
            (impact.people.len(), "person or agent", "people and agents"),
        ]))
        .card.wide {
            (widgets::properties(&[
                ("Selected", selected),
                ("Runs that were given it", named(visit, "/run", &impact.runs)),
                ("Manifests that held it", named(visit, "/manifest", &impact.manifests)),
                ("People in those", html! {
                    @if !impact.people.is_empty() { (visit.people(&impact.people, 4 * MOST_NAMED)) }
                }),
            ]))
        }
    }
}

fn copies(visit: &Visit, selection: &Selection, impact: &Impact) -> Markup {
    let can_add = !selection.source.is_empty();
    html! {
        @if impact.copies.is_empty() {
            p.quiet { "No other source repeats its words." }
        } @else {
            form.card.stack action=(Link::to("/withdraw")) {
                div {
                    h2 { (text::count(impact.copies.len(), "copy", "copies")) " would stay" }
                    p.quiet { "These other sources repeat its words." }
                }
                (widgets::carried(&visit.here, &[]))
                @for copy in impact.copies.iter().take(MOST_COPIES) {
                    @let label = html! {
                        (named(visit, "/source", std::slice::from_ref(&copy.source)))
                        (widgets::badge(widgets::Tone::Warning, &format!("{} copy", text::word(&copy.likeness))))
                    };
                    @if can_add { (widgets::checkbox("source", &copy.source, false, label)) } @else { div { (label) } }
                }
                @if can_add { .actions { button { "Include those ticked" } } }
            }
        }
    }
}

/// It holds the number of sources, so that none that arrived after the preview is erased unseen.
fn confirmation(impact: &Impact) -> String {
    format!("erase {}", text::count(impact.sources, "source", "sources"))
}

pub fn erase(visit: &Visit, selection: Selection) -> Result<Reply> {
    let expected = confirmation(&visit.service.preview(visit.caller(), &selection.withdrawal(), false)?.impact);
    if selection.confirmation.trim() != expected {
        return Err(Error::Invalid(format!("nothing was erased: that takes the words `{expected}`")).into());
    }
    let erased = visit.service.erase(visit.caller(), selection.withdrawal())?;
    visit.done(format!("Erased: {} are gone for good.", extent(&erased.impact)), visit.to("/revocations"))
}

fn extent(impact: &Impact) -> String {
    let sources = text::count(impact.sources, "source", "sources");
    format!("{sources} and {}", text::count(impact.memories, "memory", "memories"))
}

pub fn revoke(visit: &Visit, selection: Selection) -> Result<Reply> {
    let impact = visit.service.revoke(visit.caller(), selection.withdrawal())?;
    visit.done(format!("Revoked: {} are hidden from everyone.", extent(&impact)), visit.to("/revocations"))
}

pub fn lift(visit: &Visit, Id { id }: Id) -> Result<Reply> {
    visit.service.lift(visit.caller(), &id)?;
    visit.done("Lifted: its sources show again, unless another revocation covers them.", visit.here.clone())
}

pub fn lift_button(visit: &Visit, revocation: &str) -> Markup {
    visit.form("/lift", "", html! { button name="id" value=(revocation) { "Lift" } })
}

pub fn list(visit: &Visit, _: NoQuery) -> Result<Page> {
    let revocations = visit.service.revocations(visit.caller())?.revocations;
    let lead = "A revocation hides its sources, and all that rests on them, until it is lifted.";
    let body = html! {
        (widgets::heading("Revocations", lead, html! {}))
        @if revocations.is_empty() {
            (widgets::empty("revoke", "Nothing is revoked", html! {
                p { "Open a source and choose Revoke, or name one below." }
            }))
        } @else {
            .card.rows { @for revocation in revocations.iter().rev() { (row(visit, revocation)) } }
        }
        (erasures(visit)?)
        (widgets::section("Preview a revocation", html! {
            .columns {
                @for (name, label) in [("source", "Source id"), ("collection", "Collection"), ("author", "Author")] {
                    @let list = (name == "author").then_some("users");
                    form.card.inline action=(Link::to("/withdraw")) {
                        (widgets::carried(&visit.to(""), &[]))
                        (widgets::field(label, "", html! {
                            input name=(name) list=[list] required autocomplete="off";
                        }))
                        button { "Preview" }
                    }
                }
            }
            (reader::suggestion_lists(visit))
        }))
    };
    Ok(Page::new("Revocations", body))
}

fn erasures(visit: &Visit) -> Result<Markup> {
    let erasures = visit.service.erasures(visit.caller())?.erasures;
    let rows = html! {
        @for erasure in erasures.iter().rev().take(widgets::PAGE_ROWS) {
            tr {
                td { (text::moment(&erasure.record.at)) }
                td { @if let Some(by) = &erasure.record.by { (visit.person(by)) } }
                td { (text::prose(&erasure.record.reason)) }
                td { (text::number(erasure.record.sources)) }
                td {
                    code { (erasure.id) } @if !erasure.complete {
                        " " (widgets::badge(widgets::Tone::Warning, "under way"))
                    }
                }
            }
        }
    };
    let table = widgets::table(&["When", "By", "Reason", "Sources", "Receipt"], rows);
    Ok(html! { @if !erasures.is_empty() { (widgets::section("Latest erasures", table)) } })
}

fn row(visit: &Visit, revocation: &RevocationInfo) -> Markup {
    let RevocationInfo { sources, collection, author, .. } = revocation;
    html! {
        article.split {
            div {
                p { (described(visit, sources, collection.as_deref(), author.as_deref())) }
                @if !revocation.reason.is_empty() { p { (text::prose(&revocation.reason)) } }
                .meta {
                    @if let Some(by) = &revocation.by { (visit.person(by)) } @else { span { "Root key" } }
                    (text::moment(&revocation.at))
                    span { (text::count(revocation.source_count, "source", "sources")) }
                    a href=(visit.to("/exposure").with("revocation", &revocation.id)) { "Who was shown it" }
                }
            }
            (lift_button(visit, &revocation.id))
        }
    }
}
