//! Deleting what has gone upstream, at the end of a sync that was declared complete.

use std::collections::HashSet;

use stemma_graph::{Draft, Node, NodeId, Records, Result, System};

use super::moves;
use super::state::{self, ImportRecord, UnitRecord};
use crate::protocol::{Complete, Finished, Mark};

/// A sync that would delete more than one source in this many has more likely met an unmounted drive than a purge.
const ALARMING_SHARE: u64 = 5;
const MOST_EXAMPLES: usize = 10;

pub(super) fn remove(draft: &mut Draft, system: &System, import: Mark, complete: &Complete) -> Result<Finished> {
    let units: Vec<(Mark, UnitRecord)> = state::units(draft.records(), import).collect::<Result<_>>()?;
    let gone_units: HashSet<Mark> = complete.gone.iter().copied().collect();
    let present_units = units.iter().filter(|(key, _)| !gone_units.contains(key));
    let present: HashSet<NodeId> = present_units.flat_map(|(_, unit)| &unit.sources).copied().collect();
    let mut all: Vec<NodeId> =
        units.iter().flat_map(|(_, unit)| unit.sources.iter().chain(&unit.former)).copied().collect();
    all.sort_unstable();
    all.dedup();

    let view = draft.unfiltered(system);
    let live = || all.iter().filter_map(|&node| view.node(node)).filter(|node| !node.is_deleted());
    let (spared, mut gone): (Vec<Node>, Vec<Node>) =
        live().filter(|node| !present.contains(&node.id())).partition(|node| is_past_horizon(*node, complete));
    if gone.iter().any(|node| is_mail(*node)) {
        let elsewhere = held_elsewhere(draft.records(), import)?;
        gone.retain(|node| !(is_mail(*node) && elsewhere.contains(&node.id())));
    }
    let ids: Vec<String> = gone.into_iter().map(Node::public_id).collect();
    let spared: HashSet<NodeId> = spared.into_iter().map(Node::id).collect();
    let (gone, sources) = (ids.len() as u64, live().count() as u64);
    let stopped = gone * ALARMING_SHARE > sources && !complete.confirmed;
    let examples = ids.iter().take(MOST_EXAMPLES).cloned().collect();
    let finished = Finished { gone, examples, sources, spared: spared.len() as u64, stopped };
    drop(view);
    if stopped {
        return Ok(finished);
    }
    ids.iter().try_for_each(|id| draft.delete_source(id).map(drop))?;
    for (key, unit) in units.iter().filter(|(key, _)| gone_units.contains(key)) {
        moves::note_gone(draft, &state::unit_key(import, *key), unit)?;
    }
    // A document's record stays, so that the file is known again if it comes back under another name.
    for (key, mut unit) in units.into_iter().filter(|(_, unit)| unit.likeness.is_none()) {
        if gone_units.contains(&key) {
            unit.former.append(&mut unit.sources);
            unit.fingerprint = None;
        } else if unit.former.is_empty() {
            continue;
        }
        unit.former.retain(|node| spared.contains(node));
        match gone_units.contains(&key) && unit.former.is_empty() {
            true => draft.remove_record(&state::unit_key(import, key))?,
            false => draft.put_record(&state::unit_key(import, key), &unit)?,
        }
    }
    Ok(finished)
}

fn is_past_horizon(node: Node, complete: &Complete) -> bool {
    let id = node.public_id();
    let horizon = id.split_inclusive(':').next().and_then(|prefix| complete.horizons.get(prefix));
    horizon.is_some_and(|&horizon| node.occurred_at() > horizon)
}

fn is_mail(node: Node) -> bool {
    node.source_id().is_some_and(|id| id.starts_with("mail:"))
}

/// The sources of the other imports: a mail that one person deletes is still in the others' mailboxes.
fn held_elsewhere(records: &Records, import: Mark) -> Result<HashSet<NodeId>> {
    let mut held = HashSet::new();
    for other in state::under::<ImportRecord>(records, state::IMPORTS) {
        let (other, _) = other?;
        for unit in state::units(records, other).filter(|_| other != import) {
            held.extend(unit?.1.sources);
        }
    }
    Ok(held)
}
