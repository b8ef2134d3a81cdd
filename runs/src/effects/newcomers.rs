//! Opening what a run has said and written to a participant who joins it later. Its work rests on all that, so a
//! reviewer who could not read it would never see the patch.

use foldhash::HashSet;
use stemma_graph::{Draft, InRun, NewSource, Node, NodeId, PrincipalId, Result, System};

use crate::{Entry, Event, Run};

/// Adds `newcomers` to the audience of the run's messages, and of its writes that its events rest on. What came from
/// outside the run keeps its readers.
pub(crate) fn open_history(draft: &mut Draft, system: &System, run: &Run, newcomers: &[PrincipalId]) -> Result<()> {
    let taken = run.entries().filter(|entry| !is_message(entry) || run.took_effect(entry));
    open_nodes(draft, system, run, taken.filter_map(|entry| entry.words).collect(), newcomers)
}

/// The same for `nodes` and what they rest on. It looks past the readers, so it returns nothing of what it finds.
pub(super) fn open_nodes(
    draft: &mut Draft,
    system: &System,
    run: &Run,
    mut nodes: Vec<NodeId>,
    newcomers: &[PrincipalId],
) -> Result<()> {
    let (view, confinement) = (draft.unfiltered(system), run.confinement(draft.records())?.node);
    let messages: HashSet<NodeId> =
        run.entries().filter(|entry| is_message(entry)).filter_map(|entry| entry.words).collect();
    let revisions: HashSet<u64> = run.entries().map(|entry| entry.revision).collect();
    let mut seen: HashSet<NodeId> = nodes.iter().copied().chain([confinement]).collect();
    let (mut audiences, mut sources) = (Vec::new(), Vec::new());
    while let Some(id) = nodes.pop() {
        let Some(node) = view.node(id) else { continue };
        nodes.extend(node.inputs().map(|(input, _)| input.id()).filter(|input| seen.insert(*input)));
        let readers = node.readers().filter(|readers| !newcomers.iter().all(|newcomer| readers.contains(newcomer)));
        let Some(readers) = readers.map(|readers| [&readers, newcomers].concat()) else { continue };
        if node.audience().is_some_and(|audience| audience.run == run.id.as_str()) {
            audiences.push((id, InRun { id: run.id.to_string(), audience: readers }));
        } else if messages.contains(&id) && !node.is_deleted() {
            // Once an importer has posted a message, its readers are the channel's and not the run's to change.
            let is_runs = node.revisions().iter().all(|revision| revisions.contains(revision));
            sources.extend(with_readers(node, readers).filter(|_| is_runs));
        }
    }
    drop(view);
    audiences.iter().try_for_each(|(node, audience)| draft.set_audience(*node, audience))?;
    sources.iter().try_for_each(|source| draft.put_source(source, Vec::new(), None).map(drop))
}

fn is_message(entry: &Entry) -> bool {
    matches!(entry.event, Event::ContextAdded(_) | Event::ReplyPosted(_))
}

fn with_readers(message: Node<'_>, readers: Vec<PrincipalId>) -> Option<NewSource> {
    let (source, directory) = (message.source()?, message.view().directory());
    Some(NewSource {
        author: source.author.map(|author| directory.get(author).id.clone()),
        collection: message.collection().map(Into::into),
        thread: message.thread().map(Into::into),
        ..NewSource::new(message.public_id(), message.text(), directory.ids(readers), source.occurred_at)
    })
}
