//! Writing and deleting sources, as a connector or in one's own name.

use serde::{Deserialize, Serialize};
use stemma_graph::source::own_id;
use stemma_graph::{CLOCK_SKEW, Draft, Error, InRun, NewSource, Outcome, Reader, Result, Scope};
use utoipa::ToSchema;

use crate::access::named_run;
use crate::{Call, Caller, Operation, Service};

const MOST_IN_BATCH: usize = 10_000;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceBatch {
    /// Written in order, and all or none.
    pub sources: Vec<NewSource>,
    /// The run that they are written in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SourceOutcome {
    /// For a key without `ingest`, the id in its own space: `~user:ana/…`.
    pub id: String,
    pub version: u32,
    pub outcome: Outcome,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SourceOutcomes {
    pub sources: Vec<SourceOutcome>,
}

struct Writer<'c> {
    caller: &'c Caller,
    /// What its sources may cite. `None` for a connector.
    own: Option<Reader>,
    run: Option<InRun>,
}

impl Service {
    pub fn put_sources(&self, call: &Call, batch: SourceBatch) -> Result<SourceOutcomes> {
        call.caller.require_any(&[Scope::Write, Scope::Ingest])?;
        Error::check_limit("sources", batch.sources.len(), MOST_IN_BATCH, "entries")?;
        check_order(&batch.sources)?;
        let call = call.in_run(batch.run.as_deref())?;
        self.store.write(|draft| {
            let writer = self.source_writer(draft, &call, "write_sources")?;
            let put = |(n, source)| writer.put(draft, source).map_err(|e| e.at(format_args!("sources[{n}]")));
            Ok(SourceOutcomes { sources: batch.sources.iter().enumerate().map(put).collect::<Result<_>>()? })
        })
    }

    /// Hides a source that is gone upstream, until it is posted again.
    pub fn delete_source(&self, call: &Call, id: &str) -> Result<()> {
        call.caller.require_any(&[Scope::Write, Scope::Ingest])?;
        self.store.write(|draft| {
            let owner = self.source_writer(draft, call, "delete_source")?.own.map(|reader| call.caller.owner(&reader));
            let stored = owner.map_or_else(|| id.into(), |owner| own_id(&draft.directory().get(owner).id, id));
            if draft.delete_source(&stored)? { Ok(()) } else { Err(Error::not_found("source", id)) }
        })
    }

    fn source_writer<'c>(&self, draft: &Draft, call: &'c Call, name: &'static str) -> Result<Writer<'c>> {
        let (caller, mut call) = (&call.caller, call.clone());
        caller.check_standing(draft)?;
        if caller.has(Scope::Ingest) && call.who.asker.is_none() && caller.binding.is_none() {
            let run = named_run(draft, &call)?.map(|run| self.run_audience(draft, run)).transpose()?;
            return Ok(Writer { caller, own: None, run });
        }
        if call.who.asker.is_none() && caller.binding.is_none() {
            call.who.asker = caller.principal.map(|principal| draft.directory().get(principal).id.clone());
        }
        let admitted = self.admit(draft, &call, Operation { name, writes: true })?;
        Ok(Writer { caller, own: (!caller.has(Scope::Ingest)).then_some(admitted.reader), run: admitted.run })
    }
}

impl Writer<'_> {
    fn put(&self, draft: &mut Draft, source: &NewSource) -> Result<SourceOutcome> {
        let own = self.own.as_ref().map(|reader| as_own(draft, self.caller, reader, source)).transpose()?;
        let source = own.as_ref().unwrap_or(source);
        let inputs = draft.inputs(&source.derived_from, self.own.as_ref())?;
        let written = draft.put_source(source, inputs, self.run.as_ref())?;
        Ok(SourceOutcome { id: source.id.clone(), version: written.version, outcome: written.outcome })
    }
}

/// `source` as `caller` may write it: in its owner's name, and in ids and threads that nobody else's can meet.
fn as_own(draft: &Draft, caller: &Caller, reader: &Reader, source: &NewSource) -> Result<NewSource> {
    source.check()?;
    let owner = caller.owner(reader);
    let needs_ingest =
        |field: &str| Err(Error::Forbidden(format!("{field}: this needs a key with the scope `ingest`")));
    if source.author.as_ref().is_some_and(|author| draft.directory().find(author) != Some(owner)) {
        return needs_ingest("author");
    }
    if source.authoritative {
        return needs_ingest("authoritative");
    }
    if !source.tethered_to.is_empty() {
        return needs_ingest("tethered_to");
    }
    if source.occurred_at > draft.now() + CLOCK_SKEW {
        return Err(Error::Invalid("occurred_at: that is in the future".into()));
    }
    let (owner, mut own) = (&draft.directory().get(owner).id, source.clone());
    own.id = own_id(owner, &source.id);
    own.thread = Some(own_id(owner, source.thread.as_deref().unwrap_or_default()));
    own.author = Some(owner.clone());
    caller.resolve_sources(&draft.view(reader), &mut own.derived_from.sources);
    Ok(own)
}

/// Refuses a source that is derived from itself, or from a later one that is derived in turn: a cycle within a
/// batch of new sources would otherwise read as a missing input.
fn check_order(sources: &[NewSource]) -> Result<()> {
    let mut later = foldhash::HashSet::default();
    for (n, source) in sources.iter().enumerate().rev().filter(|(_, source)| !source.derived_from.sources.is_empty()) {
        later.insert(&source.id);
        if let Some(input) = source.derived_from.sources.iter().find(|input| later.contains(input)) {
            let detail = format!("derived_from: `{input}` must come earlier in the batch, and a cycle is not allowed");
            return Err(Error::Invalid(detail).at(format_args!("sources[{n}]")));
        }
    }
    Ok(())
}
