//! Taking words out of a source that stays. One function does it in memory, in the ledger and for a source that arrives
//! again, so all three agree.

use std::sync::Arc;

use super::tombstone::Tombstone;
use crate::node::Body;
use crate::source::{Source, SourceVersion, Span, Stretch, passage};
use crate::{NodeId, Snapshot, Symbol};

const MARK: &str = "[redacted]";

impl Snapshot {
    /// Replaces the words that have tombstones. Their spans stay, empty, since each accounts for a node.
    pub(super) fn redact(&self, version: &mut SourceVersion) {
        let SourceVersion { id, text, kind, title, url, thread, spans, .. } = version;
        let is_gone = |words: &str| !words.is_empty() && self.has(Tombstone::Words(id, words));
        // A paragraph that is there twice has one span.
        let stored = spans.iter().map(|span| (span.words, span.heading));
        let pieces = stored.chain(passage::cut(text, *kind)).flat_map(<[Stretch; 2]>::from);
        let gone = pieces.filter(|piece| is_gone(piece.of(text))).collect();
        let kept: Vec<Stretch> = spans.iter().map(|span| span.words).filter(|words| !is_gone(words.of(text))).collect();
        *text = replace(text, gone, &kept, spans);
        if title.as_deref().is_some_and(is_gone) {
            *title = Some(MARK.into());
        }
        url.take_if(|url| is_gone(url));
        if let Some(thread) = thread.as_mut().filter(|thread| is_gone(thread)) {
            // The thread's messages stay together.
            *thread = hex::encode(&self.fingerprint(thread.as_bytes())[..16]);
        }
    }

    pub(super) fn redact_in_memory(&mut self, node: NodeId) {
        let Some(source) = self.graph.source(node).cloned() else { return };
        let mut version = SourceVersion {
            id: source.id.to_string(),
            text: source.text.to_string(),
            kind: source.kind,
            title: source.title.as_deref().map(Into::into),
            url: source.url.as_deref().map(Into::into),
            thread: source.thread.map(|thread| self.symbols.get(thread.number()).into()),
            spans: source.spans.clone(),
            ..SourceVersion::default()
        };
        self.redact(&mut version);
        version.spans.retain(|span| !self.is_node_erased(span.node));
        for (place, span) in (0..).zip(&version.spans) {
            self.graph.bodies[span.node.index()] = Body::Passage { source: node, place };
            self.graph.touched.push(span.node);
        }
        self.graph.bodies[node.index()] = Body::Source(Arc::new(Source {
            text: version.text.into(),
            title: version.title.map(Into::into),
            url: version.url.map(Into::into),
            thread: version.thread.map(|thread| Symbol::new(self.symbols.intern(&thread))),
            spans: version.spans,
            ..source
        }));
        self.graph.touched.push(node);
    }
}

/// `text` with a mark in place of each stretch of `gone` that overlaps none of `kept`. Moves `spans` to match.
fn replace(text: &str, mut gone: Vec<Stretch>, kept: &[Stretch], spans: &mut [Span]) -> String {
    gone.sort_unstable_by_key(|stretch| (stretch.start, std::cmp::Reverse(stretch.end)));
    gone.dedup_by(|later, earlier| later.start < earlier.end);
    gone.retain(|gone| !kept.iter().any(|kept| kept.start < gone.end && gone.start < kept.end));
    // Where each mark ends in the new text.
    let (mut marked, mut ends, mut copied) = (String::new(), Vec::new(), 0);
    for stretch in &gone {
        marked += Stretch { start: copied, end: stretch.start }.of(text);
        marked += MARK;
        ends.push(marked.len() as u32);
        copied = stretch.end;
    }
    marked += text.get(copied as usize..).unwrap_or_default();
    for stretch in spans.iter_mut().flat_map(|span| [&mut span.words, &mut span.heading]) {
        let Some(last) = gone.partition_point(|gone| gone.start < stretch.end).checked_sub(1) else { continue };
        let moved = |at: u32| at - gone[last].end + ends[last];
        *stretch = match gone[last].end <= stretch.start {
            true => Stretch { start: moved(stretch.start), end: moved(stretch.end) },
            false => Stretch::default(),
        };
    }
    marked
}
