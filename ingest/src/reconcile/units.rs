//! Applying one unit, and remembering what came of it.

use stemma_graph::Result;

use super::moves::WithdrawnMatch;
use super::state::{self, UnitRecord};
use super::{BatchWriter, refusal};
use crate::protocol::{Item, Refusal, Unit};

impl BatchWriter<'_, '_> {
    pub(super) fn apply_unit(&mut self, place: usize, unit: &Unit) -> Result<()> {
        let (key, former_key) =
            (state::unit_key(self.import, unit.key), state::unit_key(self.import, unit.replaces.unwrap_or(unit.key)));
        let before: UnitRecord = self.draft.records().get(&former_key)?.unwrap_or_default();
        let matched =
            unit.likeness.as_ref().map_or(Ok(WithdrawnMatch::Unrelated), |it| self.match_withdrawn(it, &before))?;
        let is_copy = matched != WithdrawnMatch::Unrelated;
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
        if let Some((&node, likeness)) = nodes.first().filter(|_| !is_copy).zip(unit.likeness.as_ref()) {
            self.index(node, &key, before.likeness.as_ref(), likeness)?;
        }
        let deleted = state::count_deleted(&self.view(), &nodes);
        let (fingerprint, file, likeness) = (unit.fingerprint, unit.file, unit.likeness.clone());
        if former_key != key {
            self.draft.remove_record(&former_key)?;
        }
        let moved_from = if let WithdrawnMatch::Moved(source) = matched { Some(source) } else { None };
        let (sources, has_moved) = (nodes, false);
        let record =
            UnitRecord { fingerprint, unsettled, file, sources, former, deleted, likeness, moved_from, has_moved };
        self.draft.put_record(&key, &record)
    }
}
