//! The id space of a key without `ingest`, and finding its sources again by the ids that it gave them.

use stemma_graph::source::own_id;
use stemma_graph::{Node, PrincipalId, Reader, Scope, View};

use crate::Caller;

impl Caller {
    /// Whose sources this key writes: its holder's, but for a run engine those of whoever acts.
    pub(crate) fn owner(&self, reader: &Reader) -> PrincipalId {
        self.principal.filter(|_| !self.has(Scope::Delegate)).unwrap_or(reader.actor())
    }

    /// The visible source with this id or, failing that, the one that was written under it: by this key's owner, or
    /// else by the agent that acts.
    pub(crate) fn find_source<'v>(&self, view: &'v View<'v>, id: &str) -> Option<Node<'v>> {
        let owners = view.reader().into_iter().flat_map(|reader| [self.owner(reader), reader.actor()]);
        let mut own = owners.map(|owner| own_id(&view.directory().get(owner).id, id));
        view.source(id).or_else(|| own.find_map(|id| view.source(&id)))
    }

    /// Replaces each of `ids` by that of the source which it finds.
    pub(crate) fn resolve_sources<'a>(&self, view: &View, ids: impl IntoIterator<Item = &'a mut String>) {
        for id in ids {
            if let Some(source) = self.find_source(view, id) {
                *id = source.public_id();
            }
        }
    }
}
