//! The order in which nodes are listed. It follows their content, because the order of writing depends on how
//! consolidation was batched, and so on what is hidden.

use stemma_graph::{Node, View};

/// Keeps the first `count` of `items`, ordered by time, kind, source and words.
pub(crate) fn first<'v, T: Copy>(items: &mut Vec<T>, count: usize, node: impl Fn(T) -> Node<'v>) {
    if items.len() < 2 || count == 0 {
        return items.truncate(count);
    }
    let rough = |node: Node<'_>| (node.occurred_at().timestamp_micros(), node.kind() as u8);
    let mut keyed: Vec<_> = items.iter().map(|&item| (rough(node(item)), item)).collect();
    keyed.sort_unstable_by_key(|(key, _)| *key);
    items.clear();
    for tied in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
        if items.len() >= count {
            break;
        }
        tied.sort_by_cached_key(|&(_, item)| {
            let node = node(item);
            let quoted = node.quoted();
            let source = node.source_id();
            let words = if quoted.is_some_and(|quoted| quoted.id() == node.id()) { "".into() } else { node.text() };
            (source, quoted.and_then(Node::place), words, node.id())
        });
        items.extend(tied.iter().map(|&(_, item)| item));
    }
    items.truncate(count);
}

/// All of `nodes`, in order. Comparing them shows none.
pub(crate) fn all<'v>(view: &View<'_>, nodes: &[Node<'v>]) -> Vec<Node<'v>> {
    view.weigh(|| {
        let mut nodes = nodes.to_vec();
        first(&mut nodes, usize::MAX, |node| node);
        nodes
    })
}
