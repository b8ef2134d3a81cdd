//! Asking a run for one thing: an earlier state, a decision, an artifact or its cards.

use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Records, Result};
use utoipa::{IntoParams, ToSchema};

use crate::{ArtifactReport, Card, DecisionReport, RunReport, RunView, SecurityPolicy};

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StateQuery {
    /// An `event_id`: the state just after that event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ArtifactVersions {
    /// Newest first.
    pub versions: Vec<ArtifactReport>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CardFormat {
    #[default]
    Json,
    Markdown,
    Adaptive,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CardQuery {
    /// Adds each card's `markdown`, or its `adaptive` card.
    #[serde(default)]
    #[param(inline, required = false)]
    pub format: CardFormat,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RenderedCard {
    #[serde(flatten)]
    pub card: Card,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
    /// An Adaptive Card 1.5.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub adaptive: Option<serde_json::Value>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CardList {
    pub cards: Vec<RenderedCard>,
}

impl RunView<'_> {
    /// An earlier state is reported under the security policy of its time.
    pub fn state(self, records: &Records, query: &StateQuery) -> Result<RunReport> {
        let Some(at) = &query.at else { return Ok(self.report()) };
        let run = self.situation.run;
        let entry = run.entry(at).filter(|entry| self.sees(entry));
        let (entry, earlier) = entry.zip(run.at(at)).ok_or_else(|| Error::not_found("event", at))?;
        Ok(RunView::new(&earlier, &SecurityPolicy::as_of(records, entry.revision)?, self.view).report())
    }

    pub fn find_decision(self, id: &str) -> Result<DecisionReport> {
        let found = self.with_deciders(self.decision(id).into_iter().collect()).pop();
        found.ok_or_else(|| Error::not_found("decision", id))
    }

    pub fn find_artifact(self, name: &str) -> Result<ArtifactVersions> {
        let versions: Vec<_> = self.versions(&name.parse()?).collect();
        if versions.is_empty() { Err(Error::not_found("artifact", name)) } else { Ok(ArtifactVersions { versions }) }
    }

    pub fn cards(self, query: &CardQuery) -> CardList {
        let render = |card: Card| RenderedCard {
            markdown: matches!(query.format, CardFormat::Markdown).then(|| card.markdown()),
            adaptive: matches!(query.format, CardFormat::Adaptive).then(|| card.adaptive()),
            card,
        };
        CardList { cards: self.report().cards().into_iter().map(render).collect() }
    }
}
