//! Applying one unit, and remembering what came of it.

use stemma_graph::{NodeId, Result};
use stemma_ingest::protocol::{Item, Mark, Refusal, Unit};

use super::state::{self, UnitRecord};
use super::{Intake, refusal};

/// Under this, a record for each document that has this text, named by its node.
fn holders_key(content: Mark) -> String {
    format!("import/content/{content}/")
}

fn holder_key(content: Mark, node: NodeId) -> String {
    format!("{}{}", holders_key(content), node.0)
}

impl Intake<'_, '_> {
    pub(super) fn apply_unit(&mut self, place: usize, unit: &Unit) -> Result<()> {
        let (key, former_key) =
            (state::unit_key(self.import, unit.key), state::unit_key(self.import, unit.replaces.unwrap_or(unit.key)));
        let before: UnitRecord = self.draft.records().get(&former_key)?.unwrap_or_default();
        let content = unit.likeness.as_ref().and_then(|likeness| likeness.content);
        let is_copy = content.map_or(Ok(false), |content| self.copies_withdrawn(content, &before.sources))?;
        let (mut nodes, mut unsettled) = (Vec::new(), is_copy || (unit.continued && before.unsettled));
        for item in &unit.items {
            let (id, applied) = match item {
                Item::Put(put) if is_copy => {
                    self.applied.sources.revoked += 1;
                    (&put.source.id, self.delete(&put.source.id, None))
                }
                Item::Put(put) => (&put.source.id, self.put(put).map(|node| nodes.extend(node))),
                Item::Mail { message, parts, addressed } => {
                    (&message.source.id, self.put_mail(message, parts, *addressed, &mut nodes))
                }
                Item::Delete { id, at } => (id, self.delete(id, *at)),
            };
            if let Err(reason) = refusal(applied)? {
                self.applied.refused.push(Refusal { unit: Some(place), reason: format!("{id}: {reason}") });
                unsettled = true;
                // A document's last good text must not stay with readers whom the refused version has lost.
                let audiences = before.likeness.as_ref().zip(unit.likeness.as_ref());
                if audiences.is_some_and(|(before, now)| before.audience != now.audience) {
                    self.delete(id, None)?;
                }
            }
        }
        let mut former = before.former;
        // A document keeps its source through every state, so that it keeps its revocation.
        if unit.continued || (unit.likeness.is_some() && nodes.is_empty()) {
            nodes.extend(&before.sources);
        }
        nodes.sort_unstable();
        nodes.dedup();
        former.extend(&before.sources);
        former.retain(|node| nodes.binary_search(node).is_err());
        if let Some(&node) = nodes.first().filter(|_| !is_copy) {
            self.index_content(node, before.likeness.and_then(|likeness| likeness.content), content)?;
        }
        let deleted = state::count_deleted(&self.connector.view(self.draft)?, &nodes);
        let (fingerprint, file, likeness) = (unit.fingerprint, unit.file, unit.likeness.clone());
        if former_key != key {
            self.draft.remove_record(&former_key)?;
        }
        self.draft
            .put_record(&key, &UnitRecord { fingerprint, unsettled, file, sources: nodes, former, deleted, likeness })
    }

    /// Whether a document has newly come by the text of one that is withdrawn, in this import or any other.
    /// Otherwise copying a revoked file, or moving it to another folder, would bring it back.
    fn copies_withdrawn(&self, content: Mark, own: &[NodeId]) -> Result<bool> {
        let (records, view) = (self.draft.records(), self.connector.view(self.draft)?);
        let any_withdrawn = view.revocations().next().is_some() || self.draft.latest_erasure() > 0;
        let had_it = own.iter().any(|&node| records.record(&holder_key(content, node)).is_some());
        let mut holders =
            records.under(&holders_key(content), "").filter_map(|(node, _)| node.parse().ok().map(NodeId));
        Ok(any_withdrawn && !had_it && holders.any(|node| state::is_withdrawn(&view, node)))
    }

    /// A withdrawn document stays listed under its earlier texts too.
    fn index_content(&mut self, node: NodeId, before: Option<Mark>, now: Option<Mark>) -> Result<()> {
        let is_withdrawn = state::is_withdrawn(&self.connector.view(self.draft)?, node);
        if let Some(before) = before.filter(|&before| Some(before) != now && !is_withdrawn) {
            self.draft.remove_record(&holder_key(before, node))?;
        }
        now.map_or(Ok(()), |now| self.draft.put_record(&holder_key(now, node), &true))
    }
}
