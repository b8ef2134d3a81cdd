//! The background job, and summaries made at read time.

use std::sync::Arc;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};
use stemma_consolidate::model::Endpoint;
use stemma_consolidate::{Job, Running, Subject, assemble};
use stemma_graph::digest::Month;
use stemma_graph::{Error, Node, Result, Scope};
use stemma_knowledge::prelude::*;
use utoipa::{IntoParams, ToSchema};

use super::{Call, Caller, Parts, Service};

pub use stemma_consolidate::model::{ModelPolicy, ModelProgress};
pub use stemma_consolidate::{Assembled, Progress};

pub(crate) struct State {
    _running: Option<Running>,
    job: Arc<Job>,
}

impl State {
    pub fn start(parts: &Parts) -> Result<Self> {
        let endpoint = Endpoint::from_environment()?;
        let job = Job::new(parts.store.clone(), parts.system.clone(), endpoint);
        Ok(Self { _running: parts.config.serving.then(|| job.start()).transpose()?, job })
    }

    /// See [`Job::ask`].
    pub fn ask(&self, source: Node, instructions: &'static str, schema: serde_json::Value) -> Result<String> {
        self.job.ask(source, instructions, schema)
    }

    /// Tells the job that a read is being served.
    pub fn give_way(&self) {
        self.job.give_way();
    }
}

/// A request to finish the background work. It has no options.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Drain {}

#[derive(Debug, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SummaryQuery {
    /// The entity to summarise. Name this or a collection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entity: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    /// As in `2026-03`.
    pub month: String,
}

impl Service {
    /// Returns once all background work for earlier writes is done.
    pub fn consolidate(&self, caller: &Caller) -> Result<Progress> {
        caller.require(Scope::Admin)?;
        self.consolidation.job.drain()?;
        self.recall.settle()?;
        self.consolidation.job.progress()
    }

    pub fn consolidation_progress(&self, caller: &Caller) -> Result<Progress> {
        caller.require(Scope::Admin)?;
        self.consolidation.job.progress()
    }

    pub fn model_policy(&self, caller: &Caller) -> Result<ModelPolicy> {
        caller.require(Scope::Admin)?;
        ModelPolicy::of(self.records(&*self.store.snapshot()?))
    }

    pub fn put_model_policy(&self, caller: &Caller, policy: ModelPolicy) -> Result<ModelPolicy> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| policy.store(draft)).map(|()| policy)
    }

    /// A month's summary of all that the reader sees, whatever its audiences.
    pub fn summary(&self, call: &Call, query: SummaryQuery) -> Result<Assembled> {
        let first = NaiveDate::parse_from_str(&format!("{}-01", query.month), "%Y-%m-%d");
        let first = first.map_err(|_| Error::Invalid("month: write it as in 2026-03".into()))?;
        let month = Month { year: first.year(), number: first.month() };
        self.read(call, "summary", |view| match (&query.entity, &query.collection) {
            (Some(id), None) => {
                let entity = view.now().canonical(&id.as_str().into());
                if view.facts_about(&entity).is_empty() {
                    return Err(Error::not_found("entity", id));
                }
                Ok(assemble(view, Subject::Entity(entity.as_str()), month))
            }
            (None, Some(name)) => Ok(assemble(view, Subject::Collection(name), month)),
            _ => Err(Error::Invalid("name either `entity` or `collection`".into())),
        })
    }
}
