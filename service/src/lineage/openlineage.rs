//! Taking in OpenLineage events, and giving out runs as such events.

use chrono::Utc;
use serde::{Deserialize, Serialize};
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::receipt::ReceiptKind;
use stemma_graph::{Error, Result, Scope};
use stemma_lineage::openlineage::{Catalog, Ending, Event, RunOutline};
use stemma_runs::RunStatus;
use utoipa::{IntoParams, ToSchema};

use crate::door::Overseer;
use crate::runs::StateQuery;
use crate::{Call, Caller, Service};

const MOST_EVENTS: usize = 10_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventReaders {
    /// Who may see these jobs and datasets; repeat it for more. Without it, known ones keep their readers, and new ones
    /// are for the key's principal alone.
    #[serde(default)]
    #[param(required = false)]
    pub readers: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EventsTaken {
    /// Always `success`: a batch is atomic.
    pub status: String,
    /// The ids of the sources that stand for the jobs and datasets.
    pub sources: Vec<String>,
}

impl Service {
    pub fn take_events(&self, caller: &Caller, events: &[Event], readers: &[String]) -> Result<EventsTaken> {
        caller.require(Scope::Ingest)?;
        Error::check_limit("the batch", events.len(), MOST_EVENTS, "events")?;
        self.store.write(|draft| {
            let (own, mut sources) = (draft.directory().ids(caller.principal), std::collections::BTreeSet::new());
            for (number, event) in events.iter().enumerate() {
                let placed = |error: Error| if events.len() > 1 { error.at(format_args!("[{number}]")) } else { error };
                for mention in event.mentions().map_err(placed)? {
                    let source = mention.source(
                        &draft.unfiltered(self.system_for(caller, Overseer::Connector, draft)?),
                        readers,
                        &own,
                    );
                    let source = source.map_err(placed)?;
                    draft.put_source(&source, Vec::new(), None).map_err(placed)?;
                    sources.insert(source.id);
                }
            }
            Ok(EventsTaken { status: "success".into(), sources: sources.into_iter().collect() })
        })
    }

    pub fn catalog(&self, call: &Call) -> Result<Catalog> {
        self.read(call, "openlineage", |view| Ok(Catalog::of(view)))
    }

    pub fn run_as_openlineage(&self, call: &Call, id: &str) -> Result<Vec<Event>> {
        let report = self.run_state(call, id, StateQuery::default())?;
        let ending = match report.summary.status {
            RunStatus::Open => None,
            RunStatus::Completed => report.summary.ended_at.map(Ending::Completed),
            RunStatus::Cancelled => report.summary.ended_at.map(Ending::Cancelled),
        };
        self.read(call, "openlineage", |view| {
            let mut reads = self.store.receipts().scan(ReceiptScan::OfRun(id), 0, usize::MAX)?;
            reads.retain(|read| matches!(read.kind, ReceiptKind::Read | ReceiptKind::Manifest));
            reads.retain(|read| view.reader().is_some_and(|reader| reader.was_served(read)));
            let outline = RunOutline {
                id: id.into(),
                goal: report.summary.goal.clone(),
                created_at: report.summary.created_at,
                ending,
                given: reads.into_iter().flat_map(|read| read.nodes).collect(),
                artifacts: report.artifacts.iter().map(|made| made.artifact.name.to_string()).collect(),
            };
            Ok(outline.events(view, Utc::now()))
        })
    }
}
