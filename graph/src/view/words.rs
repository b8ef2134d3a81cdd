//! Every way to a node's words. Each puts the node on the read's receipt, except those kept for this crate and for the
//! store's projection.

use std::any::TypeId;
use std::borrow::Cow;

use crate::digest::Digest;
use crate::fact::{Fact, Verdict};
use crate::node::Body;
use crate::{Derived, IdKind, Node, NodeKind, Note, Projection};

impl<'v> Node<'v> {
    /// Empty for nodes that have no words of their own. A source's are those of all its passages.
    pub fn text(self) -> Cow<'v, str> {
        if self.kind() == NodeKind::Source { self.opening(usize::MAX).into() } else { self.shown().stored_text() }
    }

    /// Up to `bytes` of a source's text. The passages in which they lie go on the receipt too.
    pub fn opening(self, bytes: usize) -> &'v str {
        let Body::Source(source) = self.shown().body() else { return "" };
        let mut length = 0;
        for passage in self.passages().take_while(|_| self.view.has_receipt()) {
            if length >= bytes {
                break;
            }
            length += passage.text().len();
        }
        &source.text[..source.text.floor_char_boundary(bytes)]
    }

    /// A source's own id, which its writer chose, or else the minted one. Even that tells that the node exists.
    pub fn public_id(self) -> String {
        match self.kind() {
            NodeKind::Source => self.source_id().unwrap_or_default().into(),
            _ => self.shown().view.snapshot.mint(IdKind::Node, self.id.0.into()),
        }
    }

    /// The id of the source that this node is, is a passage of, or quotes.
    pub fn source_id(self) -> Option<&'v str> {
        Some(&self.given(self.quoted()?.source())?.id)
    }

    pub fn title(self) -> Option<&'v str> {
        self.given(self.source())?.title.as_deref()
    }

    pub fn url(self) -> Option<&'v str> {
        self.given(self.source())?.url.as_deref()
    }

    /// The heading under which a passage of a document stands.
    pub fn heading(self) -> Option<&'v str> {
        self.given(self.stored_heading())
    }

    pub fn collection(self) -> Option<&'v str> {
        Some(self.view.snapshot.symbols.get(self.given(self.source())?.collection?.number()))
    }

    pub fn thread(self) -> Option<&'v str> {
        Some(self.view.snapshot.symbols.get(self.given(self.source())?.thread?.number()))
    }

    #[inline]
    pub fn fact(self) -> Option<&'v Fact> {
        self.given(self.stored_fact())
    }

    #[inline]
    pub fn digest(self) -> Option<&'v Digest> {
        self.given(self.stored_digest())
    }

    pub fn verdict(self) -> Option<&'v Verdict> {
        self.given(self.stored_verdict())
    }

    pub fn note(self) -> Option<&'v Note> {
        self.given(self.stored_note())
    }

    /// As [`Self::fact`], but off the receipt. It is for the crate whose projection `P` holds every fact anyway.
    #[inline]
    pub fn projected_fact<P: Projection>(self) -> Option<&'v Fact> {
        self.stored_fact().filter(|_| self.is_projected_by::<P>())
    }

    /// The same for [`Self::verdict`].
    pub fn projected_verdict<P: Projection>(self) -> Option<&'v Verdict> {
        self.stored_verdict().filter(|_| self.is_projected_by::<P>())
    }

    #[inline]
    fn is_projected_by<P: Projection>(self) -> bool {
        self.view.snapshot.projection.1 == TypeId::of::<P>()
    }

    #[inline]
    pub(crate) fn shown(self) -> Self {
        self.view.shown.note(self.id);
        self
    }

    #[inline]
    fn given<T>(self, words: Option<T>) -> Option<T> {
        words.inspect(|_| self.view.shown.note(self.id))
    }

    #[inline]
    pub(crate) fn stored_fact(self) -> Option<&'v Fact> {
        if let Body::Derived(Derived::Fact(fact)) = self.body() { Some(fact) } else { None }
    }

    #[inline]
    pub(crate) fn stored_digest(self) -> Option<&'v Digest> {
        if let Body::Derived(Derived::Digest(digest)) = self.body() { Some(digest) } else { None }
    }

    pub(crate) fn stored_verdict(self) -> Option<&'v Verdict> {
        if let Body::Derived(Derived::Verdict(verdict)) = self.body() { Some(verdict) } else { None }
    }

    pub(crate) fn stored_heading(self) -> Option<&'v str> {
        let source = self.source()?;
        Some(source.spans.get(self.place()? as usize)?.heading.of(&source.text)).filter(|text| !text.is_empty())
    }

    pub(crate) fn stored_text(self) -> Cow<'v, str> {
        match self.body() {
            Body::Source(source) => Cow::Borrowed(&source.text),
            Body::Passage { source, place } => {
                let source = self.view.snapshot.graph.source(*source);
                source.and_then(|s| Some(s.spans.get(*place as usize)?.words.of(&s.text))).unwrap_or_default().into()
            }
            Body::FormerPassage(former) => Cow::Borrowed(&former.1),
            Body::Derived(Derived::Fact(fact)) => fact.text(self),
            Body::Derived(Derived::Digest(digest)) => Cow::Borrowed(&digest.text),
            Body::Derived(Derived::Note(note)) => Cow::Borrowed(&note.text),
            Body::Derived(_) | Body::Audience(_) => Cow::Borrowed(""),
        }
    }
}
