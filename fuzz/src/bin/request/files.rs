//! A document that is written back: its front matter, and the merge.

#![allow(dead_code)]

#[path = "../../../../service/src/files/alignment.rs"]
mod alignment;
#[path = "../../../../service/src/files/edited.rs"]
mod edited;
#[path = "../../../../service/src/files/merge.rs"]
mod merge;

use edited::EditedDocument;

/// In place of the API's own, which would bring the whole service with it.
struct Clash {
    yours: String,
    current: String,
}

pub fn read_back(file: &str) {
    let Ok(document) = EditedDocument::parse(file) else { return };
    let renewed = document.at(7, document.text);
    let again = EditedDocument::parse(&renewed).unwrap();
    assert_eq!((again.source, again.version, again.text), (document.source, 7, document.text));
}

pub fn merge(base: &str, ours: &str, theirs: &str) {
    let Ok(merged) = merge::merge(base, &merge::with_line_ends_of(base, ours), theirs) else { return };
    let added = ours.split_whitespace().chain(theirs.split_whitespace()).filter(|word| !base.contains(word));
    added.for_each(|word| assert!(merged.contains(word), "{word:?} is lost from {merged:?}"));
}
