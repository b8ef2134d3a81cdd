//! A node's neighbours as people think of them. Readings, contexts and audiences are plumbing, and are looked through.

use foldhash::HashSet;
use stemma_graph::{MemoryKind, Node, NodeId, NodeKind, PrincipalId, Relation, SourceKind};

/// How the ids of the sources start that stand for OpenLineage datasets.
pub(crate) const DATASETS: &str = "dataset:";
/// The same for OpenLineage jobs.
pub(crate) const JOBS: &str = "job:";

pub(crate) fn is_plumbing(node: Node<'_>) -> bool {
    matches!(node.kind(), NodeKind::Reading | NodeKind::Context | NodeKind::Audience | NodeKind::Erased)
}

/// What lineage calls a node.
pub fn kind_of(node: Node<'_>) -> &str {
    match node.kind() {
        NodeKind::Source => match node.source().filter(|source| source.kind == SourceKind::Event) {
            Some(source) if source.id.starts_with(DATASETS) => "dataset",
            Some(source) if source.id.starts_with(JOBS) => "job",
            _ => "source",
        },
        NodeKind::Passage => "passage",
        NodeKind::Fact => "fact",
        NodeKind::Verdict => "verdict",
        NodeKind::Digest if node.memory_kind() == Some(MemoryKind::Pattern) => "pattern",
        NodeKind::Digest => "summary",
        NodeKind::Note => node.note().map_or("note", |note| &note.kind),
        NodeKind::Reading | NodeKind::Context | NodeKind::Audience | NodeKind::Erased => "",
    }
}

/// Its author, speaker or verifier.
pub fn speaker_of(node: Node<'_>) -> Option<PrincipalId> {
    (node.source().and_then(|source| source.author))
        .or_else(|| node.fact()?.speaker)
        .or_else(|| node.note()?.by)
        .or_else(|| Some(node.verdict()?.by))
}

/// The run in which a node was written.
pub fn run_of(node: Node<'_>) -> Option<&str> {
    let confined = || node.inputs().find_map(|(input, _)| input.audience()).map(|audience| audience.run.as_str());
    node.note().and_then(|note| note.run.as_deref()).or_else(confined)
}

/// Calls `found` with each node that `step` reaches from `start` and at which the walk `stops`, going on through the
/// others. `passed` holds those that have been gone through, so a caller that keeps it pays for each only once.
pub(crate) fn look_through<'v, I: Iterator<Item = (Node<'v>, Relation)>>(
    start: Node<'v>,
    step: impl Fn(Node<'v>) -> I,
    stops: impl Fn(Node<'v>) -> bool,
    passed: &mut HashSet<NodeId>,
    mut found: impl FnMut(Node<'v>, Relation),
) {
    let (mut next, mut open) = (Some((start, Relation::Cites)), Vec::new());
    while let Some((node, so_far)) = next {
        for (other, relation) in step(node) {
            // A path is as loose as its loosest link.
            let relation = if relation.is_citation() || so_far == Relation::Tethered { so_far } else { relation };
            if stops(other) {
                found(other, relation);
            } else if passed.insert(other.id()) {
                open.push((other, relation));
            }
        }
        next = open.pop();
    }
}
