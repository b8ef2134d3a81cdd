//! One memory, with the verdicts and the other facts that settle where it stands.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use stemma_graph::{Error, Node, Result};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, When};

use crate::{Call, Service};

const MOST_VERDICTS: usize = 20;

#[derive(Debug)]
pub struct MemoryDetail {
    pub memory: Memory,
    /// When the store learned it.
    pub known_at: DateTime<Utc>,
    /// The fact that archived it.
    pub successor: Option<Memory>,
    /// The facts with which it is in dispute.
    pub rivals: Vec<Memory>,
    /// The newest, which decides, comes first.
    pub verdicts: Vec<GivenVerdict>,
}

#[derive(Debug)]
pub struct GivenVerdict {
    pub confirms: bool,
    pub by: String,
    pub at: DateTime<Utc>,
}

impl MemoryDetail {
    fn of(node: Node<'_>) -> Option<Self> {
        let now = When::default();
        let given = |node: Node<'_>| {
            let verdict = node.verdict()?;
            let by = node.view().directory().get(verdict.by).id.clone();
            Some(GivenVerdict { confirms: verdict.confirms, by, at: node.known_at() })
        };
        Some(Self {
            memory: node.memory(now)?,
            known_at: node.known_at(),
            successor: node.successor(now).and_then(|successor| successor.memory(now)),
            rivals: node.rivals(now).into_iter().filter_map(|rival| rival.memory(now)).collect(),
            verdicts: node.verdicts(now).take(MOST_VERDICTS).filter_map(given).collect(),
        })
    }
}

impl Service {
    /// Those of `ids` that the reader sees, by id.
    pub fn memories(&self, call: &Call, ids: &[&str], when: When) -> Result<BTreeMap<String, Memory>> {
        self.read(call, "memory", |view| {
            Ok(ids.iter().filter_map(|&id| Some((id.into(), view.find(id)?.memory(when)?))).collect())
        })
    }

    /// Those of `ids` that are absent or hidden for the reader. It shows none of the others.
    pub fn unseen(&self, call: &Call, ids: &[&str]) -> Result<Vec<String>> {
        self.read(call, "memory", |view| {
            Ok(ids.iter().filter(|id| view.find(id).is_none()).map(|&id| id.into()).collect())
        })
    }

    pub fn memory_detail(&self, call: &Call, id: &str) -> Result<MemoryDetail> {
        self.read(call, "memory", |view| {
            view.find(id).and_then(MemoryDetail::of).ok_or_else(|| Error::not_found("memory", id))
        })
    }
}
