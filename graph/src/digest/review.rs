//! What the review queue needs from behind the view: where disputes can be, and which written facts were lost.

use chrono::{DateTime, Utc};

use crate::fact::Origin;
use crate::{Node, NodeId, View};

/// A written fact that lost an input. It is hidden, so its writer is told only that it is gone, never its words.
#[derive(Debug, Clone)]
pub struct Orphan {
    /// The id that its writer was given.
    pub id: String,
    pub written_at: DateTime<Utc>,
    /// The ids of the sources that it cited and that the reader still sees.
    pub sources: Vec<String>,
}

impl View<'_> {
    /// The facts that could have raised a dispute: each dispute has one of them on a side. A connector's later value
    /// replaces the one before, so those are left out.
    pub fn challengers(&self) -> Vec<Node<'_>> {
        let index = &self.snapshot.entities;
        let merges = index.merges.all().filter_map(|merge| self.node(merge)?.fact()?.merge());
        let merged = merges.flat_map(|merge| index.all_facts(&merge.entity));
        let by_person = |node: &NodeId| {
            self.node(*node).and_then(|node| node.fact()?.field_value()).is_some_and(|value| !value.by_connector)
        };
        let tables = self.entity_types().filter_map(|(name, _)| index.table(name));
        let columns = tables.flat_map(|table| table.fields.values().map(move |cells| (cells, table.ids.len())));
        let cells = columns.flat_map(|(cells, rows)| (0..rows).map(move |row| cells.get(row).facts()));
        let values = cells.flat_map(|facts| facts.iter().skip(1).copied()).filter(by_person).chain(merged);
        let mut nodes: Vec<NodeId> = index.slots.all().chain(index.successors.all()).chain(values).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes.into_iter().filter_map(|node| self.node(node)).collect()
    }

    /// The withdrawn facts that the reader's actor wrote, newest first. Empty if others are in the room: they were
    /// never given those facts.
    pub fn orphans(&self) -> Vec<Orphan> {
        let Some(reader) = self.reader().filter(|reader| reader.room().is_empty()) else { return Vec::new() };
        let all = View::new(self.snapshot, None);
        let hidden = self.visible().zeroes().filter_map(|index| all.node(NodeId(index as u32)));
        let own = hidden.filter(|node| self.allows(node.label())).filter(|node| {
            let written = node.fact().filter(|fact| matches!(fact.origin, Origin::Written { .. }));
            written.is_some_and(|fact| fact.speaker == Some(reader.actor()))
        });
        let orphan = |fact: Node| {
            let cited = fact.inputs().filter(|(_, how)| how.is_citation());
            let sources = cited.filter_map(|(input, _)| self.node(input.quoted()?.source_node()?.id()));
            let mut sources: Vec<String> = sources.map(Node::public_id).collect();
            sources.sort_unstable();
            sources.dedup();
            Orphan { id: fact.public_id(), written_at: fact.known_at(), sources }
        };
        let mut orphans: Vec<Orphan> = own.map(orphan).collect();
        orphans.reverse();
        orphans
    }
}
