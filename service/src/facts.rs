//! Written facts and verdicts.

use serde::{Deserialize, Serialize};
use stemma_consolidate::{Stance, assess};
use stemma_graph::{DerivedFrom, Draft, Error, IdKind, NodeId, Result, Scope, Status, Time, View};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, MemoryKind, NewFact, When, Writer};
use utoipa::ToSchema;

use super::{Admitted, Call, Service};

/// A fact in the writer's own words.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FactRequest {
    /// A sentence or a few, clear on their own. Hedged words make it a guess.
    pub text: String,
    /// What it rests on. Only those who may see all of that see the fact.
    #[serde(default)]
    pub derived_from: DerivedFrom,
    /// When it came to hold. The present, if omitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub occurred_at: Option<Time>,
    /// The ids of facts that it replaces, for those who see it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub supersedes: Vec<String>,
    /// The run that it is written in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Confirm,
    Refute,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VerdictRequest {
    pub verdict: Ruling,
    /// Evidence. The verdict counts only for those who may see it.
    #[serde(default)]
    pub derived_from: DerivedFrom,
    /// The run that it is given in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

impl Admitted {
    /// The writer of facts and fields that this call is.
    pub(crate) fn writer(&self, call: &Call) -> Writer<'_> {
        Writer {
            reader: &self.reader,
            is_connector: call.caller.has(Scope::Ingest),
            run: self.run.as_ref(),
            qualifier: |text| if let Stance::Guess { qualifier } = assess(text) { Some(qualifier) } else { None },
        }
    }
}

impl Service {
    pub fn write_fact(&self, call: &Call, request: FactRequest) -> Result<Memory> {
        let FactRequest { text, derived_from, occurred_at, supersedes, run } = request;
        let (call, new) = (call.in_run(run.as_deref())?, NewFact { text, derived_from, occurred_at, supersedes });
        let (node, bare) = self.write(&call, "write_fact", |draft, admitted| {
            let mut new = new.clone();
            call.caller.resolve_sources(&draft.view(&admitted.reader), &mut new.derived_from.sources);
            let node = draft.write_fact(&new, &admitted.writer(&call))?;
            let written = draft.view(&admitted.reader).node(node).and_then(|node| Some(node.fact()?.status));
            let occurred_at = new.occurred_at.unwrap_or(draft.now().fixed_offset());
            Ok((node, bare_fact(draft, node, new.text.trim(), written, occurred_at)))
        })?;
        self.as_given(&call, "write_fact", node, bare)
    }

    pub fn write_verdict(&self, call: &Call, id: &str, request: VerdictRequest) -> Result<Memory> {
        let (call, confirms) = (call.in_run(request.run.as_deref())?, request.verdict == Ruling::Confirm);
        let (node, bare) = self.write(&call, "write_verdict", |draft, admitted| {
            if call.caller.is_agent(draft) {
                return Err(Error::Forbidden("a verdict is never given by or through an agent".into()));
            }
            let fact = draft.view(&admitted.reader).find(id).filter(|node| node.fact().is_some()).map(|node| node.id());
            let fact = fact.ok_or_else(|| Error::not_found("fact", id))?;
            let mut named = request.derived_from.clone();
            call.caller.resolve_sources(&draft.view(&admitted.reader), &mut named.sources);
            let mut evidence = draft.inputs(&named, Some(&admitted.reader))?;
            if let Some(run) = &admitted.run {
                evidence.extend(draft.inherit(run)?);
            }
            draft.write_verdict(fact, confirms, &admitted.reader, evidence)?;
            let status = if confirms { Status::Verified } else { Status::Refuted };
            Ok((
                fact,
                Memory { archived: !confirms, ..bare_fact(draft, fact, "", Some(status), draft.now().fixed_offset()) },
            ))
        })?;
        if !call.caller.has(Scope::Read) {
            return Ok(bare);
        }
        self.read(&call, "write_verdict", |view| {
            Ok(view.reach(node).and_then(|it| it.memory(When::default())).unwrap_or(bare))
        })
    }

    /// A fact that was just written, as its writer may have it. Its quotations are content, so they need the scope
    /// `read` and leave a receipt. `bare` stands in without that scope, and for a fact that is hidden from birth.
    pub(crate) fn as_given(&self, call: &Call, name: &'static str, node: NodeId, bare: Memory) -> Result<Memory> {
        if !call.caller.has(Scope::Read) {
            return Ok(bare);
        }
        let cited = std::cell::OnceCell::new();
        let read = |view: &View| {
            let Some(fact) = view.node(node) else { return Ok(bare) };
            let inputs = fact.inputs().filter(|(input, how)| how.is_citation() && input.kind().is_memory());
            cited.get_or_init(|| inputs.map(|(input, _)| input.id()).collect::<Vec<_>>());
            Ok(fact.memory(When::default()).unwrap_or(bare))
        };
        // The receipt names what was cited in place of the fact, or all later writes of its run would rest on it.
        self.read_with(call, name, read, |_, mut receipt, _| {
            receipt.nodes.retain(|&shown| shown != node);
            receipt.nodes.extend(cited.get().into_iter().flatten());
            self.leave(receipt)
        })
    }
}

/// A fact with nothing in it but what its writer sent.
pub(crate) fn bare_fact(draft: &Draft, node: NodeId, text: &str, status: Option<Status>, occurred_at: Time) -> Memory {
    Memory {
        id: draft.mint(IdKind::Node, node.0.into()),
        kind: MemoryKind::Fact,
        text: text.into(),
        status,
        speaker: None,
        qualifier: None,
        occurred_at,
        entities: Vec::new(),
        sources: Vec::new(),
        source_count: 0,
        citations: Vec::new(),
        archived: false,
        score: None,
    }
}
