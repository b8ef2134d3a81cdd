//! Written facts that lost an input. They are hidden, so their writer is told only that one is gone, never its words.

use chrono::{DateTime, Utc};

use crate::fact::Origin;
use crate::{Node, NodeId, View};

#[derive(Debug, Clone)]
pub struct Orphan {
    /// The id that its writer was given.
    pub id: String,
    pub written_at: DateTime<Utc>,
    /// The ids of the sources that it cited and that the reader still sees.
    pub sources: Vec<String>,
}

impl View<'_> {
    /// The withdrawn facts that the reader's actor wrote, newest first. Empty if others are in the room: they were
    /// never given those facts.
    pub fn orphans(&self) -> Vec<Orphan> {
        let Some(reader) = self.reader().filter(|reader| reader.room().is_empty()) else { return Vec::new() };
        let all = View::new(self.snapshot, None);
        let hidden = self.visible().zeroes().filter_map(|index| all.node(NodeId(index as u32)));
        let own = hidden.filter(|node| {
            let written = node.fact().filter(|fact| matches!(fact.origin, Origin::Written { .. }));
            written.is_some_and(|fact| fact.speaker == Some(reader.actor())) && self.allows(node.label())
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
