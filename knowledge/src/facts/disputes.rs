//! Where disputes can be, for the review queue.

use easy_ext::ext;
use stemma_graph::{Node, NodeId, View};

use crate::index::{NodeIndexed, ViewIndex};
use crate::prelude::*;

#[ext(ViewDisputes)]
pub impl View<'_> {
    /// The facts that could have raised a dispute: each dispute has one of them on a side. A connector's later value
    /// replaces the one before, so those are left out.
    fn challengers(&self) -> Vec<Node<'_>> {
        let index = self.index();
        let merges = index.merges.all().filter_map(|merge| self.node(merge)?.indexed_fact()?.merge());
        let merged = merges.flat_map(|merge| index.all_facts(&merge.entity));
        let by_person = |node: &NodeId| {
            self.node(*node)
                .and_then(|node| node.indexed_fact()?.field_value())
                .is_some_and(|value| !value.by_connector)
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
}
