//! One run: its cards and pending decisions, its contract's versions, its manifests and its events.

use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::{Error, Scope};
use stemma_runs::{Approval, Card, CardKind, Contract, Decision, RunReport};

use super::instructions::difference;
use super::runs;
use crate::assets::icon;
use crate::text;
use crate::visit::{Page, Reply, Result, Visit};
use crate::widgets::{self, PAGE_ROWS, Tab, Tone};
use stemma_service::runs::{ContractQuery, EventQuery, ManifestQuery, NewEvent, StateQuery};
use stemma_service::{Call, Who};

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    #[default]
    Cards,
    Contract,
    Manifests,
    Events,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    id: String,
    #[serde(default)]
    part: Part,
    cursor: Option<String>,
}

/// The call without its agent. What is read through an agent the run has been given, and looking must change nothing.
fn in_person(visit: &Visit) -> Call {
    Call { caller: visit.caller().clone(), who: Who { agent: None, ..visit.call.who.clone() } }
}

pub fn show(visit: &Visit, Query { id, part, cursor }: Query) -> Result<Page> {
    let call = in_person(visit);
    let report = visit.service.run_state(&call, &id, StateQuery::default())?;
    let parts = [
        (Part::Cards, "Cards"),
        (Part::Contract, "Contract"),
        (Part::Manifests, "Manifests"),
        (Part::Events, "Events"),
    ];
    let tabs = parts.map(|(each, label)| Tab {
        label,
        link: visit.about("/run", &id).with("part", label.to_lowercase()),
        count: None,
        is_current: each == part,
    });
    let audience = &report.summary.audience;
    let body = html! {
        (widgets::subheading(("Runs", visit.to("/runs")), &text::clipped(&report.summary.goal, 200), html! {}))
        @if visit.call.who.agent.is_some() {
            p.notice { (icon("eye")) "Shown without the agent, since what an agent reads of a run becomes part of it." }
        }
        (widgets::tabs("tabs", "Parts", &tabs))
        .with-aside {
            div {
                @match part {
                    Part::Cards => (cards(visit, &report)),
                    Part::Contract => (contracts(visit, &call, &id, cursor)?),
                    Part::Manifests => (manifests(visit, &call, &id, cursor)?),
                    Part::Events => (events(visit, &call, &id, cursor)?),
                }
            }
            aside.card {
                (widgets::properties(&[
                    ("Status", runs::status(report.summary.status)),
                    ("Owner", visit.person(audience.owner.as_str())),
                    ("Agent", html! { @if let Some(agent) = &audience.agent { (visit.person(agent.as_str())) } }),
                    ("Participants", html! {
                        @for (party, authority) in &audience.participants {
                            .listed { (visit.person(party.as_str())) " " small { (text::word(authority)) } }
                        }
                    }),
                    ("Room", html! { @for party in &audience.room { .listed { (visit.person(party.as_str())) } } }),
                    ("Started", text::moment(&report.summary.created_at)),
                    ("Ended", html! { @if let Some(end) = &report.summary.ended_at { (text::moment(end)) } }),
                    ("Id", html! { code { (id) } }),
                ]))
            }
        }
    };
    Ok(Page::new("Run", body))
}

fn cards(visit: &Visit, report: &RunReport) -> Markup {
    let mut cards = report.cards();
    cards.sort_by_key(|card| !matches!(card.kind, CardKind::DecisionNeeded | CardKind::FinalResult));
    html! { @for each in &cards { (card(visit, each)) } }
}

fn card(visit: &Visit, card: &Card) -> Markup {
    let tone = match card.kind {
        CardKind::DecisionNeeded => Tone::Warning,
        CardKind::FinalResult => Tone::Good,
        CardKind::Goal | CardKind::Progress | CardKind::Artifact => Tone::Plain,
    };
    let lines = |lines: &[String]| {
        html! {
            @for line in lines {
                .listed {
                    @if line.contains(':') && visit.names.of(line).is_some() {
                        (visit.person(line))
                    } @else {
                        (text::prose(line))
                    }
                }
            }
        }
    };
    let sections: Vec<_> = card.sections.iter().map(|section| (section.heading, lines(&section.lines))).collect();
    html! {
        article.card.stack.wide.run-card.pending[card.approval.is_some()] {
            header { (widgets::badge(tone, &text::word(&card.kind))) h2 { (text::prose(&card.title)) } }
            @if !sections.is_empty() { (widgets::properties(&sections)) }
            @if let Some(approval) = card.approval.as_ref().filter(|_| visit.may(Scope::Write)) {
                (visit.form("/decide", "actions", html! {
                    input type="hidden" name="id" value=(card.run);
                    input type="hidden" name="decision" value=[&approval.decision];
                    input type="hidden" name="artifact" value=[&approval.artifact];
                    // Not an `input`, in which Enter would press the first button and so approve.
                    textarea.grow name="text" rows="1" placeholder="Comment (optional)" aria-label="Comment" {}
                    button.primary name="approves" value="true" { "Approve" }
                    button name="approves" value="false" { "Refuse" }
                }))
            }
        }
    }
}

/// A contract's terms, one a line, so that versions can be compared.
fn terms(contract: &Contract) -> String {
    let named = [
        ("Scope", &contract.scopes),
        ("Allowed", &contract.allowed_actions),
        ("Forbidden", &contract.forbidden_actions),
        ("Counts as a write", &contract.write_actions),
    ];
    let parties = [("May request a write", &contract.execute_write), ("May be consulted", &contract.consultants)];
    let mut lines = vec![format!("Goal: {}\n", contract.goal)];
    lines.extend(contract.constraints.iter().map(|term| format!("Constraint: {term}\n")));
    lines.extend(named.iter().flat_map(|(label, terms)| terms.iter().map(move |term| format!("{label}: {term}\n"))));
    lines.extend(parties.iter().flat_map(|(label, terms)| terms.iter().map(move |term| format!("{label}: {term}\n"))));
    for (kind, roles) in &contract.gates {
        lines.extend(roles.iter().map(|role| format!("Each {kind} needs: {role}\n")));
    }
    lines.extend(contract.budgets.iter().map(|(meter, limit)| format!("Budget: {limit} {}\n", meter.label())));
    lines.concat()
}

fn contracts(visit: &Visit, call: &Call, id: &str, cursor: Option<String>) -> Result<Markup> {
    // A later page starts one version early, to have what its first is compared with.
    let after = cursor.and_then(|cursor| cursor.parse::<u32>().ok()).map(|last| last.saturating_sub(1));
    let page = visit.service.run_contracts(call, id, ContractQuery { after, limit: Some(PAGE_ROWS) })?;
    let texts: Vec<String> = page.versions.iter().map(|version| terms(&version.contract)).collect();
    let earlier = texts.first().into_iter().chain(&texts);
    let compared: Vec<_> = page.versions.iter().zip(earlier.zip(&texts)).skip(after.iter().len()).collect();
    Ok(html! {
        @for (version, (before, after)) in compared {
            .card.rows.item {
                header.meta {
                    h3 { "Version " (version.contract.version) }
                    (visit.person(version.made_by.as_str()))
                    @if let Some(owner) = &version.approved_by {
                        span { "approved by " (visit.person(owner.as_str())) }
                    }
                    (text::moment(&version.at))
                }
                (difference(before, after))
            }
        }
        (widgets::pager(visit, page.next.map(|next| next.to_string()).as_deref()))
    })
}

fn manifests(visit: &Visit, call: &Call, id: &str, cursor: Option<String>) -> Result<Markup> {
    let page = visit.service.run_manifests(call, id, ManifestQuery { stale: None, cursor, limit: Some(PAGE_ROWS) })?;
    let rows = html! {
        @for manifest in &page.manifests {
            tr {
                td { a.id href=(visit.about("/manifest", &manifest.id)) { (manifest.id) } }
                td { (text::moment(&manifest.at)) }
                td {
                    @if manifest.stale {
                        (widgets::badge(Tone::Warning, "stale"))
                    } @else {
                        (widgets::badge(Tone::Good, "valid"))
                    }
                }
                td { @if manifest.in_context { "yes" } @else { "no" } }
            }
        }
    };
    Ok(html! {
        @if page.manifests.is_empty() {
            (widgets::empty("source", "No manifests", html! {
                p { "A manifest is what the agent is given before a model call." }
            }))
        } @else {
            (widgets::table(&["Manifest", "Served", "State", "Still in context"], rows))
        }
        (widgets::pager(visit, page.next.as_deref()))
    })
}

fn events(visit: &Visit, call: &Call, id: &str, after: Option<String>) -> Result<Markup> {
    let page = visit.service.run_events(call, id, EventQuery { after, limit: Some(PAGE_ROWS) })?;
    Ok(html! {
        .card.rows {
            @for event in &page.events {
                article {
                    p { (text::prose(&text::clipped(&event.summary, 600))) }
                    .meta {
                        (widgets::badge(Tone::Plain, &text::word(&serde_json::json!(event.event)["type"])))
                        @match event.decision {
                            Decision::Allow => {},
                            Decision::Deny => (widgets::badge(Tone::Bad, "denied")),
                            Decision::RequireOverrideApproval => (widgets::badge(Tone::Warning, "held")),
                        }
                        (visit.person(event.actor.as_str()))
                        (text::moment(&event.at))
                        @if event.decision != Decision::Allow { (text::message(event.rule.reason())) }
                    }
                }
            }
        }
        (widgets::pager(visit, page.next.as_deref()))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    id: String,
    decision: Option<String>,
    artifact: Option<String>,
    text: String,
    approves: bool,
}

pub fn decide(visit: &Visit, Fields { id, decision, artifact, text, approves }: Fields) -> Result<Reply> {
    let artifact = artifact.filter(|hash| !hash.is_empty()).map(|hash| hash.parse()).transpose()?;
    let approval = Approval { decision: decision.filter(|id| !id.is_empty()), artifact, text };
    let event = NewEvent {
        event_id: format!("console-{:032x}", rand::random::<u128>()),
        kind: if approves { "APPROVAL_GRANTED" } else { "APPROVAL_REFUSED" }.into(),
        payload: serde_json::json!(approval).as_object().cloned().unwrap_or_default(),
    };
    let answer = visit.service.report_event(&in_person(visit), &id, event)?;
    if answer.decision != Decision::Allow {
        return Err(Error::Forbidden(answer.reason).into());
    }
    let done = if approves { "Approved" } else { "Refused" };
    visit.done(format!("{done} by {}.", visit.name(visit.asker())), visit.here.clone())
}
