//! The runs that the reader takes part in.

use maud::{Markup, html};
use serde::Deserialize;
use stemma_runs::RunStatus;

use crate::text;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, PAGE_ROWS, Tab, Tone};
use stemma_service::runs::RunQuery;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    status: Option<RunStatus>,
    cursor: Option<String>,
}

pub fn status(status: RunStatus) -> Markup {
    let tone = match status {
        RunStatus::Open => Tone::Info,
        RunStatus::Completed => Tone::Good,
        RunStatus::Cancelled => Tone::Plain,
    };
    widgets::badge(tone, &text::word(&status))
}

pub fn list(visit: &Visit, query: Query) -> Result<Page> {
    let page = visit
        .service
        .runs(&visit.call, RunQuery { status: query.status, after: query.cursor, limit: Some(PAGE_ROWS) })?;
    let statuses = [
        ("All", None),
        ("Open", Some(RunStatus::Open)),
        ("Completed", Some(RunStatus::Completed)),
        ("Cancelled", Some(RunStatus::Cancelled)),
    ];
    let tabs = statuses.map(|(label, status)| Tab {
        label,
        link: visit.to("/runs").with_each("status", status.as_ref().map(text::word)),
        count: None,
        is_current: status == query.status,
    });
    let body = html! {
        (widgets::heading("Runs", "Work that an agent does for people, under a contract that they set.", html! {}))
        (widgets::tabs("tabs", "Status", &tabs))
        @if page.runs.is_empty() {
            (widgets::empty("run", "No runs for this reader", html! {
                p { "A run is seen only by its participants, its agent and its room." }
            }))
        } @else {
            .card.rows {
                @for run in &page.runs {
                    article {
                        a.words href=(visit.about("/run", run.id.as_str())) {
                            strong { (text::prose(&text::clipped(&run.goal, 200))) }
                        }
                        .meta {
                            (status(run.status))
                            (visit.person(run.audience.owner.as_str()))
                            @if let Some(agent) = &run.audience.agent { (visit.person(agent.as_str())) }
                            (text::day(&run.created_at))
                            code { (run.id) }
                        }
                    }
                }
            }
        }
        (widgets::pager(visit, page.next.as_deref()))
    };
    Ok(Page::new("Runs", body))
}
