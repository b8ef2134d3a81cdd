//! All that reads prose: passages, sentences and claims, names, the analyzer, and the dates in a question.

#![no_main]

use stemma_consolidate::{Utterance, assess, extract};
use stemma_fuzz::{ANA, on_draft};
use stemma_graph::{NewSource, SourceKind, Time};
use stemma_text::language::{Style, WordSlice, styled_words};
use stemma_text::{FoldedWords, analyzer, dates, fold_name};

/// An ordinary moment, and the first and last that RFC 3339 can spell.
const TIMES: [&str; 3] = ["2026-03-31T00:30:00+08:00", "0000-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"];

fn printed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn cut(text: &str, at: Time) {
    on_draft(|draft, _, reader| {
        for (id, kind) in [("message", SourceKind::Message), ("document", SourceKind::Document)] {
            draft.put_source(&NewSource { kind, ..NewSource::new(id, text, vec![ANA.into()], at) }, vec![], None)?;
        }
        let view = draft.view(reader);
        let passages = |id| view.source(id).unwrap().passages().map(|passage| printed(&passage.text()));
        assert!(passages("message").chain(passages("document")).all(|passage| !passage.is_empty()));
        let whole = printed(text);
        assert!(passages("message").all(|passage| whole.contains(&passage)));
        Ok(())
    });
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (text, at): (_, Time) = (String::from_utf8_lossy(input), TIMES[input.len() % TIMES.len()].parse().unwrap());
    cut(&text, at);
    assess(&text);
    for claim in extract(Utterance { text: &text, speaker: Some("Mei Lin"), at }) {
        assert!(!claim.quote.of(&text).is_empty() && !claim.text.is_empty(), "{claim:?}");
    }

    let words = FoldedWords::of(&text);
    assert!((0..words.len()).all(|word| text.get(words.original(word, word)).is_some()));
    let name = fold_name(&text);
    assert_eq!(fold_name(&name), name);
    let normal = analyzer::normalize(&text);
    analyzer::tokenize(&normal, |token| assert!(!token.term.is_empty() && normal.get(token.span).is_some()));
    let query = styled_words(&normal, Style::Query);
    for mention in dates::find(&query, at.date_naive(), Style::Query) {
        assert!(normal.get(query[mention.words].span()).is_some_and(|spelled| !spelled.is_empty()));
    }
});
