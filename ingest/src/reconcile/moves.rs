//! Telling that a new document is a withdrawn one in another place, in this import or any other.
//!
//! The same text is enough. A like text is not, as contracts from one template are alike too: it must also be the very
//! same file, or have the name of a file that has gone.

use stemma_graph::{Draft, Node, NodeId, Result};

use super::BatchWriter;
use super::state::{self, UnitRecord};
use crate::protocol::{Likeness, Mark};

/// Under this, a record for each document that has this text, named by its node.
fn holders_key(content: Mark) -> String {
    format!("import/content/{content}/")
}

/// The same for each document that has this inode, or had this name and has gone. It holds the key of its unit.
fn traces_key(trace: Mark) -> String {
    format!("import/trace/{trace}/")
}

fn key_of(prefix: String, node: NodeId) -> String {
    format!("{prefix}{}", node.0)
}

/// What a document is to those that are withdrawn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WithdrawnMatch {
    Unrelated,
    Copy,
    /// It is this source's file, and stays withheld through later edits.
    Moved(NodeId),
}

/// Notes the name of a document that a complete sync did not find.
pub(super) fn note_gone(draft: &mut Draft, key: &str, unit: &UnitRecord) -> Result<()> {
    let name = unit.likeness.as_ref().and_then(|likeness| likeness.name);
    name.zip(unit.sources.first())
        .map_or(Ok(()), |(name, &node)| draft.put_record(&key_of(traces_key(name), node), &key))
}

impl BatchWriter<'_, '_> {
    pub(super) fn match_withdrawn(&mut self, likeness: &Likeness, before: &UnitRecord) -> Result<WithdrawnMatch> {
        let view = self.view();
        if view.revocations().next().is_none() && self.draft.latest_erasure() == 0 {
            return Ok(WithdrawnMatch::Unrelated);
        }
        let was_alike = before.likeness.as_ref().is_some_and(|earlier| earlier.is_alike(likeness));
        if let Some(source) = before.moved_from.filter(|&source| was_alike && state::is_withdrawn(&view, source)) {
            return Ok(WithdrawnMatch::Moved(source));
        }
        let original = likeness.content.map(|content| self.copied(content, &before.sources)).transpose()?.flatten();
        let copy = if original.is_some() { WithdrawnMatch::Copy } else { WithdrawnMatch::Unrelated };
        if !before.sources.is_empty() || likeness.content.is_none() {
            return Ok(copy);
        }
        if let Some(source) = original.filter(|&source| view.node(source).is_some_and(Node::is_deleted)) {
            return Ok(WithdrawnMatch::Moved(source));
        }
        drop(view);
        if let Some((source, ..)) = self.traced(likeness.inode, likeness, |_| true)? {
            return Ok(WithdrawnMatch::Moved(source));
        }
        // Many files may share a name, and only one of them can be the file that has gone.
        let Some((source, key, unit)) = self.traced(likeness.name, likeness, |unit| !unit.has_moved)? else {
            return Ok(copy);
        };
        self.draft.put_record(&key, &UnitRecord { has_moved: true, ..unit }).map(|()| WithdrawnMatch::Moved(source))
    }

    /// The withdrawn source whose text a document, with the sources `own`, has newly come by.
    fn copied(&self, content: Mark, own: &[NodeId]) -> Result<Option<NodeId>> {
        let (records, view) = (self.draft.records(), self.view());
        let had_it = own.iter().any(|&node| records.record(&key_of(holders_key(content), node)).is_some());
        let mut holders =
            records.under(&holders_key(content), "").filter_map(|(node, _)| node.parse().ok().map(NodeId));
        Ok(holders.find(|&node| !had_it && state::is_withdrawn(&view, node)))
    }

    /// The withdrawn source that left `trace` and is like `likeness`, with its unit's key and record.
    fn traced(
        &self,
        trace: Option<Mark>,
        likeness: &Likeness,
        is_eligible: impl Fn(&UnitRecord) -> bool,
    ) -> Result<Option<(NodeId, String, UnitRecord)>> {
        let (records, view) = (self.draft.records(), self.view());
        for (node, record) in trace.into_iter().flat_map(|trace| records.under(&traces_key(trace), "")) {
            let Some(source) = node.parse().ok().map(NodeId).filter(|&node| state::is_withdrawn(&view, node)) else {
                continue;
            };
            let key: String = record.value()?;
            let is_alike = |unit: &UnitRecord| unit.likeness.as_ref().is_some_and(|it| it.is_alike(likeness));
            if let Some(unit) = records.get::<UnitRecord>(&key)?.filter(|unit| is_alike(unit) && is_eligible(unit)) {
                return Ok(Some((source, key, unit)));
            }
        }
        Ok(None)
    }

    /// Lists the document of the unit `key` under its text and its inode. A withdrawn one stays listed under its
    /// earlier texts too.
    pub(super) fn index(&mut self, node: NodeId, key: &str, before: Option<&Likeness>, now: &Likeness) -> Result<()> {
        if let Some(before) = before {
            let is_withdrawn = state::is_withdrawn(&self.view(), node);
            let text = before.content.filter(|_| before.content != now.content && !is_withdrawn).map(holders_key);
            let traces = before.inode.filter(|_| before.inode != now.inode).into_iter().chain(before.name);
            traces
                .map(traces_key)
                .chain(text)
                .try_for_each(|prefix| self.draft.remove_record(&key_of(prefix, node)))?;
        }
        now.content.map_or(Ok(()), |content| self.draft.put_record(&key_of(holders_key(content), node), &true))?;
        now.inode.map_or(Ok(()), |inode| self.draft.put_record(&key_of(traces_key(inode), node), &key))
    }
}
