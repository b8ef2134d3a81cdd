//! One memory: where it stands, the words that it rests on, and a verifier's verdict.

use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::{DerivedFrom, Status};
use stemma_knowledge::{Memory, MemoryKind};
use stemma_service::console::MemoryDetail;
use stemma_service::facts::{Ruling, VerdictRequest};

use super::Id;
use crate::assets::icon;
use crate::memories::{self, MemoryRenderer};
use crate::text;
use crate::visit::{Page, Reply, Result, Visit};
use crate::widgets::{self, Tone};

fn meaning(status: Status) -> &'static str {
    match status {
        Status::Speculative => "A guess. Repeating it never makes it more.",
        Status::Stated => "Someone said so, and nobody has confirmed it.",
        Status::Verified => "From an authoritative source, or confirmed by a verifier.",
        Status::Disputed => "Another fact contradicts it, and nobody has settled which is right.",
        Status::Refuted => "A verifier has shown it to be false.",
    }
}

pub fn show(visit: &Visit, Id { id }: Id) -> Result<Page> {
    let detail = visit.service.memory_detail(&visit.call, &id)?;
    let MemoryDetail { memory, successor, rivals, .. } = &detail;
    let shown: Vec<&Memory> = [memory].into_iter().chain(successor).chain(rivals).collect();
    let citations: Vec<_> = shown.iter().flat_map(|memory| &memory.citations).collect();
    let renderer = MemoryRenderer::citing(visit, &visit.call, &shown, &citations, &[])?;
    let title = match memory.kind {
        MemoryKind::Passage => "Passage",
        MemoryKind::Fact => "Fact",
        MemoryKind::Summary => "Summary",
        MemoryKind::Pattern => "Pattern",
    };
    let actions = html! {
        (verdict_buttons(visit, memory))
        (widgets::button(visit.to("/lineage").with("memory", &id), "lineage", "Lineage"))
    };
    let uncited = memory.sources.iter().filter(|&id| memory.citations.iter().all(|cited| cited.source != *id));
    let uncited: Vec<&String> = uncited.collect();
    let body = html! {
        (widgets::subheading(("Search", visit.to("/search")), title, actions))
        .with-aside {
            div {
                article.card.statement {
                    @if matches!(memory.kind, MemoryKind::Summary | MemoryKind::Pattern) {
                        @let (title, lines) = memories::digest(&memory.text, usize::MAX);
                        p { (text::prose(title)) } (lines)
                    } @else {
                        p { (text::prose(&memory.text)) }
                    }
                    .meta { span { (memories::standing(memory)) } (memory.status.map_or("", meaning)) }
                }
                @for (heading, others) in [("Superseded by", successor.as_slice()), ("In dispute with", rivals)] {
                    @if !others.is_empty() {
                        (widgets::section(heading, html! {
                            .card.rows { @for other in others { (renderer.row(other, html! {})) } }
                        }))
                    }
                }
                @if !memory.citations.is_empty() {
                    (widgets::section("The words that it rests on", html! {
                        .card.rows {
                            @for cited in &memory.citations {
                                article { (renderer.quotation(cited)) .meta { (renderer.source(memory, cited)) } }
                            }
                        }
                    }))
                }
                @if !uncited.is_empty() {
                    (widgets::section("Sources behind it", html! {
                        .card.meta {
                            @for id in uncited { a href=(visit.about("/source", id)) { (icon("source")) (id) } }
                            @if memory.source_count > memory.sources.len() { "of " (text::number(memory.source_count)) }
                        }
                    }))
                }
            }
            (properties(visit, &renderer, &detail))
        }
    };
    Ok(Page::new(title, body))
}

fn properties(
    visit: &Visit,
    renderer: &MemoryRenderer<'_>,
    MemoryDetail { memory, known_at, verdicts, .. }: &MemoryDetail,
) -> Markup {
    html! {
        aside.card {
            (widgets::properties(&[
                ("Said by", html! { @if let Some(speaker) = &memory.speaker { (visit.person(speaker)) } }),
                ("Qualifier", html! { @if let Some(qualifier) = &memory.qualifier { q { (text::prose(qualifier)) } } }),
                ("Date", text::moment(&memory.occurred_at)),
                ("Learned", text::moment(known_at)),
                ("About", html! { @for entity in &memory.entities { div { (renderer.entity(entity)) } } }),
                ("Verdicts", html! {
                    @for verdict in verdicts {
                        .meta {
                            @if verdict.confirms {
                                (widgets::badge(Tone::Good, "confirmed"))
                            } @else {
                                (widgets::badge(Tone::Bad, "refuted"))
                            }
                            (visit.person(&verdict.by)) (text::day(&verdict.at))
                        }
                    }
                }),
                ("Id", html! { code { (memory.id) } }),
            ]))
        }
    }
}

fn verdict_buttons(visit: &Visit, memory: &Memory) -> Markup {
    html! {
        @if let Some(status) = memory.status.filter(|_| visit.acts_as("verifier")) {
            (visit.form("/verdict", "actions", html! {
                input type="hidden" name="id" value=(memory.id);
                @if status != Status::Verified { button name="verdict" value="confirm" { (icon("check")) "Confirm" } }
                @if status != Status::Refuted { button name="verdict" value="refute" { "Refute" } }
            }))
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    id: String,
    verdict: Ruling,
}

pub fn rule(visit: &Visit, Verdict { id, verdict }: Verdict) -> Result<Reply> {
    let request = VerdictRequest { verdict, derived_from: DerivedFrom::default(), run: None };
    visit.service.write_verdict(&visit.call, &id, request)?;
    let done = if verdict == Ruling::Confirm { "Confirmed" } else { "Refuted" };
    visit.done(format!("{done} by {}.", visit.name(visit.asker())), visit.here.clone())
}
