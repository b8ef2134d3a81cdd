//! The two ways in which derived text reaches more people: a release, and widening what a run wrote.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::source::own_id;
use stemma_graph::{
    DerivedFrom, Directory, Draft, Error, Input, NewSource, Node, NodeId, NodeKind, Outcome, Reader, Records, Relation,
    Result, View, check_id,
};
use utoipa::{IntoParams, ToSchema};

use crate::effects::writeback::stale_context;
use crate::{Actor, Party};

const LOG: &str = "release/";
const MOST_ID_BYTES: usize = 1_024;

/// A text that named people may read without its inputs. Revoking or erasing an input still hides it.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRelease {
    /// It becomes the source `~RELEASER/release/ID`.
    pub id: String,
    pub text: String,
    pub title: Option<String>,
    pub readers: Vec<Party>,
    /// The releaser must see all of these.
    #[serde(default)]
    pub derived_from: DerivedFrom,
    /// The run in which it was written. It then rests on all that the run was given.
    pub run: Option<String>,
}

/// Names one `source` or one `memory` that was written in a run.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Widening {
    pub source: Option<String>,
    pub memory: Option<String>,
    /// Who may read it besides the run's audience. Its inputs, and a source's own readers, still restrict it.
    pub readers: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ReleaseAct {
    pub by: Party,
    pub at: DateTime<Utc>,
    pub readers: Vec<Party>,
    pub run: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Logged {
    node: NodeId,
    act: ReleaseAct,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ReleaseRecord {
    /// The released source or note. Absent once it is erased.
    pub id: Option<String>,
    #[serde(flatten)]
    pub act: ReleaseAct,
    /// The sources that it rests on, however far up.
    pub sources: BTreeSet<String>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReleaseQuery {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ReleaseList {
    /// Oldest first.
    pub releases: Vec<ReleaseRecord>,
    pub next: Option<String>,
}

/// The source that a release has become.
#[derive(Debug)]
pub struct Released {
    pub id: String,
    pub version: u32,
    pub outcome: Outcome,
}

pub(crate) fn is_releaser(actor: &Actor, directory: &Directory) -> bool {
    actor.parties().all(|party| party.has_role("releaser", directory))
}

/// Stores a release that is tethered to its named inputs and to all that `run` was given, and that `saw` restricts.
pub(crate) fn write(
    draft: &mut Draft,
    reader: &Reader,
    by: &Actor,
    run: Option<&str>,
    new: &NewRelease,
    saw: Option<Input>,
) -> Result<(NodeId, Released)> {
    if !is_releaser(by, draft.directory()) {
        return Err(Error::Forbidden("a release needs the role `releaser`".into()));
    }
    check_id("id", &new.id, MOST_ID_BYTES)?;
    if new.text.trim().is_empty() {
        return Err(Error::Invalid("text: must not be blank".into()));
    }
    let mut nodes: Vec<NodeId> =
        draft.inputs(&new.derived_from, Some(reader))?.iter().map(|input| input.node).collect();
    nodes.extend(run.map(|run| draft.context(run)).transpose()?.flatten());
    if nodes.is_empty() && saw.is_none() {
        return Err(Error::Invalid("derived_from: name what the release rests on".into()));
    }
    let view = draft.view(reader);
    if nodes.iter().any(|node| view.reach(*node).is_none()) {
        return Err(stale_context());
    }
    drop(view);
    let readers: Vec<Party> = new
        .readers
        .iter()
        .map(|party| party.resolved(draft.directory()))
        .collect::<Result<_>>()
        .map_err(|e| e.at("readers"))?;
    let id = own_id(by.id.as_str(), &format!("release/{}", new.id));
    let source = NewSource {
        title: new.title.clone(),
        author: Some(by.id.to_string()),
        thread: Some(id.clone()),
        ..NewSource::new(&id, &new.text, readers.iter().map(Party::to_string).collect(), draft.now().fixed_offset())
    };
    let inputs = nodes.into_iter().map(|node| Relation::Tethered.of(node)).chain(saw).collect();
    let written = draft.put_source(&source, inputs, None)?;
    let node = written.node.ok_or_else(|| Error::Conflict(format!("id: the release `{id}` has been erased")))?;
    log(draft, node, &by.id, readers, run)?;
    Ok((node, Released { id, version: written.version, outcome: written.outcome }))
}

/// Puts a release on the record, in the write that makes it. A write makes at most one.
pub(crate) fn log(draft: &mut Draft, node: NodeId, by: &Party, readers: Vec<Party>, run: Option<&str>) -> Result<()> {
    let act = ReleaseAct { by: by.clone(), at: draft.now(), readers, run: run.map(Into::into) };
    draft.put_record(&format!("{LOG}{:020}", draft.revision()), &Logged { node, act })
}

fn sources_above(release: Node<'_>) -> BTreeSet<String> {
    let (mut open, mut seen, mut sources) = (vec![release], BTreeSet::from([release.id()]), BTreeSet::new());
    while let Some(node) = open.pop() {
        for (input, _) in node.inputs().filter(|(input, _)| seen.insert(input.id())) {
            sources.extend((input.kind() == NodeKind::Source).then(|| input.public_id()));
            open.push(input);
        }
    }
    sources
}

/// `reader` is the releaser, who must see the inputs, without the run's room, to whom they may be released.
pub fn release(
    draft: &mut Draft,
    reader: &Reader,
    by: &Actor,
    run: Option<&str>,
    new: &NewRelease,
) -> Result<Released> {
    write(draft, reader, by, run, new, None).map(|(_, released)| released)
}

/// The releases after the revision `after`, each with its own. `view` is the unfiltered one.
pub fn releases(
    view: &View,
    records: &Records,
    after: Option<u64>,
) -> impl Iterator<Item = (u64, Result<ReleaseRecord>)> {
    let describe = move |Logged { node, act }| {
        let node = view.node(node);
        ReleaseRecord { id: node.map(Node::public_id), act, sources: node.map(sources_above).unwrap_or_default() }
    };
    let later = records.under(LOG, &format!("{:020}", after.map_or(0, |after| after + 1)));
    later.map(move |(_, record)| (record.revision, record.value().map(describe)))
}

/// Opens something that was written in a run to more readers than the run's audience.
pub fn widen(draft: &mut Draft, reader: &Reader, by: &Actor, widening: &Widening) -> Result<()> {
    let (directory, view) = (draft.directory(), draft.view(reader));
    if !(is_releaser(by, directory) || by.id.is_person() && by.id.has_role("verifier", directory)) {
        return Err(Error::Forbidden("widening needs the role `releaser`, or a person who is a `verifier`".into()));
    }
    let node = match (&widening.source, &widening.memory) {
        (Some(id), None) => view.source(id).ok_or_else(|| Error::not_found("source", id)),
        (None, Some(id)) => {
            view.find(id).filter(|node| node.kind().is_memory()).ok_or_else(|| Error::not_found("memory", id))
        }
        _ => Err(Error::Invalid("name either one `source` or one `memory`".into())),
    };
    let (node, readers) = (node?.id(), directory.resolve_all(&widening.readers).map_err(|e| e.at("readers"))?);
    drop(view);
    match draft.widen(node, &readers)? {
        true => Ok(()),
        false => Err(Error::Invalid("that was not written in a run, so its own readers decide".into())),
    }
}
