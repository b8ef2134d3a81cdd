//! The review queue: what this reader could settle with a word.

use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::Scope;
use stemma_knowledge::Memory;
use stemma_service::review::{Resolution, ReviewAction, ReviewItem, ReviewKind, ReviewQuery};

use crate::assets::icon;
use crate::memories::MemoryRenderer;
use crate::text;
use crate::visit::{Page, Reply, Result, Visit};
use crate::widgets::{self, Tab, Tone};

/// Settling one brings up the next.
const ITEMS_AT_A_TIME: usize = 20;

fn labels(kind: ReviewKind) -> (&'static str, &'static str, Tone) {
    match kind {
        ReviewKind::Dispute => ("Disputes", "dispute", Tone::Bad),
        ReviewKind::Orphan => ("Lost facts", "lost fact", Tone::Warning),
        ReviewKind::Confirmation => ("To confirm", "to confirm", Tone::Info),
        ReviewKind::Merge => ("Merges", "possible merge", Tone::Info),
        ReviewKind::Entity => ("New entities", "new entity", Tone::Plain),
    }
}

/// The heading and tabs that the queue shares with the instructions.
pub fn top(visit: &Visit, chosen: Option<ReviewKind>) -> Markup {
    let is_queue = visit.here.page == "/review";
    let queue = |label, kind: Option<ReviewKind>| Tab {
        label,
        link: visit.to("/review").with_each("kind", kind.map(ReviewKind::name)),
        count: None,
        is_current: is_queue && kind == chosen,
    };
    let mut tabs = vec![queue("All", None)];
    tabs.extend(ReviewKind::ALL.map(|kind| queue(labels(kind).0, Some(kind))));
    tabs.push(Tab { label: "Instructions", link: visit.to("/instructions"), count: None, is_current: !is_queue });
    html! {
        (widgets::heading("Review", "What only a person can settle, among what this reader sees.", html! {}))
        (widgets::tabs("tabs", "Kinds", &tabs))
    }
}

/// Says why some buttons are missing.
pub fn lacks_role(visit: &Visit, role: &str, doing: &str) -> Markup {
    html! {
        @if !visit.acts_as(role) {
            p.notice {
                (icon("lock"))
                span {
                    (doing) " takes a person with the role " code { (role) } ", a key that can write, and no agent."
                }
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    kind: Option<ReviewKind>,
}

pub fn list(visit: &Visit, Query { kind }: Query) -> Result<Page> {
    let queue = visit.service.review_queue(&visit.call, ReviewQuery { kind, limit: Some(ITEMS_AT_A_TIME) })?;
    let memories: Vec<&Memory> = queue.items.iter().flat_map(|item| &item.memories).collect();
    let entities: Vec<&str> = queue.items.iter().flat_map(|item| &item.entities).map(|id| id.as_str()).collect();
    let renderer = MemoryRenderer::new(visit, &visit.call, &memories, &entities)?;
    let types: Vec<String> = visit.service.types_for(&visit.call)?.types.into_keys().collect();
    let body = html! {
        (top(visit, kind))
        @if queue.items.is_empty() {
            (widgets::empty("review", "Nothing to review", html! {
                p { "Disputes, facts that people rely on and names that may be entities will appear here." }
            }))
        } @else {
            (lacks_role(visit, "verifier", "Confirming or refuting"))
        }
        @for item in &queue.items { (card(visit, &renderer, &types, item)) }
        @if queue.total > queue.items.len() {
            p.quiet {
                "The first " (queue.items.len()) " of " (text::number(queue.total)) ". Settling one brings up the next."
            }
        }
    };
    Ok(Page::new("Review", body))
}

fn card(visit: &Visit, renderer: &MemoryRenderer<'_>, types: &[String], item: &ReviewItem) -> Markup {
    let (_, label, tone) = labels(item.kind);
    let offers = |action| item.actions.contains(&action);
    let form = |fields: Markup| {
        visit.form("/review", "actions", html! { input type="hidden" name="id" value=(item.id); (fields) })
    };
    let verdicts = |memory: &Memory| {
        html! {
            @if offers(ReviewAction::Confirm) && visit.acts_as("verifier") {
                (form(html! {
                    input type="hidden" name="memory" value=(memory.id);
                    button.small name="action" value="confirm" {
                        (icon("check")) @if item.kind == ReviewKind::Dispute { "This one is right" } @else { "Confirm" }
                    }
                    @if offers(ReviewAction::Refute) { button.small name="action" value="refute" { "Refute" } }
                }))
            }
        }
    };
    let accept = match item.kind {
        ReviewKind::Merge => "Merge",
        ReviewKind::Entity => "Create",
        _ => "Update the field",
    };
    html! {
        .card.rows.item {
            header.split {
                p { span.chips { (widgets::badge(tone, label)) (text::message(&item.reason)) } }
                @if visit.may(Scope::Write) {
                    (form(html! {
                        @if offers(ReviewAction::Accept) {
                            @if item.kind == ReviewKind::Entity {
                                select name="type" aria-label="Type" required {
                                    option value="" { "Choose a type" }
                                    @for name in types { option { (name) } }
                                }
                            }
                            button.small name="action" value="accept" { (accept) }
                        }
                        button.small name="action" value="dismiss" formnovalidate { "Dismiss" }
                    }))
                }
            }
            @if let [from, into] = &item.entities[..] {
                p.actions {
                    (renderer.entity(from.as_str())) span.quiet { "would join" } (renderer.entity(into.as_str()))
                }
            }
            @for memory in &item.memories { (renderer.row(memory, verdicts(memory))) }
            @if offers(ReviewAction::Restate) && visit.may(Scope::Write) {
                (form(html! {
                    input.grow name="text" required placeholder="The fact as it now stands" aria-label="New words";
                    button name="action" value="restate" { "Restate" }
                }))
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    id: String,
    action: ReviewAction,
    memory: Option<String>,
    #[serde(rename = "type")]
    type_name: Option<String>,
    text: Option<String>,
}

pub fn resolve(visit: &Visit, Fields { id, action, memory, type_name, text }: Fields) -> Result<Reply> {
    let resolution =
        Resolution { action, memory, type_name, text, fields: Default::default(), derived_from: Default::default() };
    visit.service.resolve_review(&visit.call, &id, &resolution)?;
    let done = match action {
        ReviewAction::Confirm => "Confirmed",
        ReviewAction::Refute => "Refuted",
        ReviewAction::Accept => "Accepted",
        ReviewAction::Restate => "Restated",
        ReviewAction::Dismiss => "Dismissed",
    };
    visit.done(format!("{done} by {}.", visit.name(visit.asker())), visit.here.clone())
}
