//! A manifest: what a model was given, less what has been withdrawn since.

use maud::html;

use super::Id;
use crate::assets::icon;
use crate::memories::MemoryRenderer;
use crate::visit::{Page, Result, Visit};
use crate::{text, widgets};

pub fn show(visit: &Visit, Id { id }: Id) -> Result<Page> {
    let manifest = visit.service.manifest(&visit.call, &id)?;
    let parts = [
        ("Verified facts", &manifest.verified_facts),
        ("Claims", &manifest.claims),
        ("Hypotheses", &manifest.current_hypotheses),
        ("Evidence", &manifest.evidence),
    ];
    let terms = |terms: &[String]| html! { @for term in terms { .listed { (text::prose(term)) } } };
    let lineage = widgets::button(visit.to("/lineage").with("manifest", &id), "lineage", "Lineage");
    let body = html! {
        (widgets::subheading(("Runs", visit.to("/runs")), "Manifest", lineage))
        @if manifest.stale {
            p.notice.warning {
                (icon("alert")) "Something that it held has since been withdrawn, and is left out here."
            }
        }
        .with-aside {
            div {
                @for (heading, memories) in parts.into_iter().filter(|(_, memories)| !memories.is_empty()) {
                    (widgets::section(heading, MemoryRenderer::list(visit, memories)?))
                }
                details.card open[parts.iter().all(|(_, memories)| memories.is_empty())] {
                    summary { "The prompt, with the run's instructions, artifacts and pending decisions" }
                    pre.verbatim lang=[text::language(&manifest.prompt)] { (manifest.prompt) }
                }
            }
            aside.card {
                (widgets::properties(&[
                    ("Goal", terms(manifest.goal.as_slice())),
                    ("Constraints", terms(&manifest.constraints)),
                    ("Scopes", terms(&manifest.scopes)),
                    ("Allowed actions", terms(&manifest.allowed_actions)),
                    ("Forbidden actions", terms(&manifest.forbidden_actions)),
                    ("Size", html! { (text::count(manifest.tokens, "token", "tokens")) }),
                    ("Id", html! { code { (manifest.id) } }),
                ]))
            }
        }
    };
    Ok(Page::new("Manifest", body))
}
