//! A document that is written back: its front matter, and the merge.

use stemma_sandbox::{EditedDocument, with_line_ends_of};

pub fn read_back(file: &str) {
    let Ok(document) = EditedDocument::parse(file) else { return };
    let renewed = document.at(7, document.text);
    let again = EditedDocument::parse(&renewed).unwrap();
    assert_eq!((again.source, again.version, again.text), (document.source, 7, document.text));
}

pub fn merge(base: &str, ours: &str, theirs: &str) {
    let Ok(merged) = stemma_sandbox::merge(base, &with_line_ends_of(base, ours), theirs) else { return };
    let added = ours.split_whitespace().chain(theirs.split_whitespace()).filter(|word| !base.contains(word));
    added.for_each(|word| assert!(merged.contains(word), "{word:?} is lost from {merged:?}"));
}
