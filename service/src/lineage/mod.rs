//! Lineage, up and down.

pub mod openlineage;
mod sparql;

use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Result, View};
use stemma_lineage::{Direction, Drawing, Lineage, Question, Root};
use utoipa::IntoParams;

use super::{Call, Caller, Paging, Service};

const USUAL_NODES: usize = 1_000;

/// Names exactly one of `memory`, `source` and `manifest`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LineageQuery {
    /// The id of a memory, a verdict or an artifact.
    pub memory: Option<String>,
    pub source: Option<String>,
    pub manifest: Option<String>,
    /// By default down from a source, and up from anything else.
    #[param(inline)]
    pub direction: Option<Direction>,
    /// How many steps to go. By default, all the way.
    pub depth: Option<usize>,
    /// The kinds of node to list, with commas between them. The walk still goes through the others.
    pub kinds: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 1,000 nodes by default, 10,000 at most. With 0 they are only counted.
    pub limit: Option<usize>,
    /// Answer with a drawing, as text, in place of JSON.
    #[param(inline)]
    pub format: Option<Drawing>,
}

impl Service {
    pub fn lineage(&self, call: &Call, query: &LineageQuery) -> Result<Lineage> {
        self.read(call, "lineage", |view| self.trace(view, query))
    }

    /// Past the readers, and with what has been withdrawn.
    pub fn audit_lineage(&self, caller: &Caller, query: &LineageQuery) -> Result<Lineage> {
        self.audit(caller, "audit_lineage", |view, _| self.trace(view, query))
    }

    fn trace(&self, view: &View, query: &LineageQuery) -> Result<Lineage> {
        let (root, usual_direction) = match (&query.memory, &query.source, &query.manifest) {
            (Some(id), None, None) => (Root::Memory(id), Direction::Up),
            (None, Some(id), None) => (Root::Source(id), Direction::Down),
            (None, None, Some(id)) => (Root::Manifest(id), Direction::Up),
            _ => return Err(Error::Invalid("name exactly one of `memory`, `source` and `manifest`".into())),
        };
        let limit = query.limit.unwrap_or(USUAL_NODES);
        let paging = Paging::new(view.snapshot(), query.cursor.as_deref(), Some(limit.max(1)))?;
        let question = Question {
            depth: query.depth.unwrap_or(usize::MAX),
            kinds: query.kinds.as_deref().map(|kinds| kinds.split(',').map(str::trim).collect()),
            offset: paging.after.unwrap_or(0) as usize,
            limit,
            ..Question::new(root, query.direction.unwrap_or(usual_direction))
        };
        question.answer(view, self.records(view.snapshot()), self.store.receipts())
    }
}
