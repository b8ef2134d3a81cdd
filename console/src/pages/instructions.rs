//! Agents' instructions: each proposal beside the version that it would replace.

use diffy::{DiffOptions, Line};
use maud::{Markup, html};
use serde::Deserialize;
use stemma_runs::Instruction;

use super::review;
use crate::text;
use crate::visit::{Page, Reply, Result, Visit};
use crate::widgets::{self, Tone};
use stemma_api::http::request::NoQuery;
use stemma_service::runs::{InstructionChoice, InstructionQuery, InstructionVersion, VersionStatus};

/// More lines than an instruction has: a steward approves the whole text, so the whole text is shown.
const WHOLE_TEXT: usize = 1 << 20;

pub fn list(visit: &Visit, _: NoQuery) -> Result<Page> {
    let versions = visit.service.instructions(&visit.call, InstructionQuery::default())?.versions;
    let with = |status| versions.iter().rev().filter(move |version| version.status == status);
    let replaced = |new: &InstructionVersion| {
        with(VersionStatus::InForce).find(|old| old.agent == new.agent && old.instruction.name == new.instruction.name)
    };
    let body = html! {
        (review::top(visit, None))
        @if with(VersionStatus::Proposed).next().is_none() {
            (widgets::empty("agent", "No instruction is waiting", html! {
                p { "An agent's profile, rules and skills take effect only once a steward approves their exact words." }
            }))
        } @else if !with(VersionStatus::Proposed).any(|version| is_steward(visit, version)) {
            (review::lacks_role(visit, "steward", "Approving an instruction"))
        }
        @for version in with(VersionStatus::Proposed) {
            @let before = replaced(version).map(|old| as_text(&old.instruction)).unwrap_or_default();
            (card(visit, version, difference(&before, &as_text(&version.instruction))))
        }
        @if with(VersionStatus::InForce).next().is_some() {
            (widgets::section("In force", html! {
                @for version in with(VersionStatus::InForce) {
                    (card(visit, version, html! { .verbatim { (text::prose(&as_text(&version.instruction))) } }))
                }
            }))
        }
    };
    Ok(Page::new("Instructions", body))
}

fn is_steward(visit: &Visit, version: &InstructionVersion) -> bool {
    visit.acts_as("steward") || visit.acts_as(&format!("steward:{}", version.agent))
}

fn card(visit: &Visit, version: &InstructionVersion, words: Markup) -> Markup {
    let is_proposed = version.status == VersionStatus::Proposed;
    let tone = if is_proposed { Tone::Warning } else { Tone::Good };
    let buttons = html! {
        input type="hidden" name="to" value=(version.agent);
        input type="hidden" name="name" value=(version.instruction.name);
        input type="hidden" name="hash" value=(version.hash);
        button.small.primary name="approves" value="true" { "Approve" }
        button.small name="approves" value="false" { "Refuse" }
    };
    html! {
        .card.rows.item {
            header.split {
                div {
                    h3 {
                        (text::word(&version.instruction.kind)) " " code {
                            (version.instruction.name)
                        } " for " (visit.person(version.agent.as_str()))
                    }
                    .meta {
                        (widgets::badge(tone, &text::word(&version.status)))
                        span { "proposed by " (visit.person(version.proposed_by.as_str())) }
                        (text::day(&version.proposed_at))
                    }
                }
                @if is_proposed && is_steward(visit, version) { (visit.form("/instructions", "actions", buttons)) }
            }
            (words)
        }
    }
}

/// All that an approval covers, a line for each part.
fn as_text(instruction: &Instruction) -> String {
    let mut lines = vec![format!("Kind: {}", text::word(&instruction.kind))];
    lines.extend(instruction.description.iter().map(|words| format!("Description: {words}")));
    lines.extend(instruction.collections.iter().map(|names| format!("Collections: {}", names.join(", "))));
    lines.extend(instruction.conversation_starters.iter().map(|words| format!("Conversation starter: {words}")));
    format!("{}\n{}\n", lines.join("\n"), instruction.text.trim_end())
}

/// `after`, with the lines that differ from `before` marked.
pub fn difference(before: &str, after: &str) -> Markup {
    let patch = DiffOptions::new().set_context_len(WHOLE_TEXT).create_patch(before, after);
    html! {
        .diff lang=[text::language(after)] {
            @for line in patch.hunks().iter().flat_map(|hunk| hunk.lines()) {
                @match line {
                    Line::Context(words) => div { (words) },
                    Line::Delete(words) => del { (words) },
                    Line::Insert(words) => ins { (words) },
                }
            }
            @if patch.hunks().is_empty() { div { (after) } }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    /// The agent.
    to: String,
    name: String,
    hash: String,
    approves: bool,
}

pub fn choose(visit: &Visit, Fields { to, name, hash, approves }: Fields) -> Result<Reply> {
    let choice = if approves { InstructionChoice::Approve { hash } } else { InstructionChoice::Refuse { hash } };
    visit.service.choose_instruction(&visit.call, &to, &name, choice)?;
    visit.done(
        if approves { "Approved: it is in force from the next manifest." } else { "Refused." },
        visit.here.clone(),
    )
}
