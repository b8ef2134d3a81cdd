//! Cutting a text into passages: one a paragraph, and a long paragraph at its sentences. Editing one paragraph never
//! moves the cuts in another.

use unicode_segmentation::UnicodeSegmentation;

use crate::{NodeId, SourceKind};

/// About 200 English words or 330 Chinese characters: what a small embedding model reads in one go.
const MOST_BYTES: usize = 1_000;

/// A range of bytes in a text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stretch {
    pub start: u32,
    pub end: u32,
}

impl Stretch {
    pub fn of(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    /// Where `part`, which is a slice of `text`, lies in it.
    fn within(text: &str, part: &str) -> Self {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Self { start: start as u32, end: (start + part.len()) as u32 }
    }
}

/// Where a passage and its heading lie in one version of their source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub node: NodeId,
    pub words: Stretch,
    pub heading: Stretch,
}

/// The words and the heading of each passage. In a document, Markdown `#` lines are headings; one with nothing under
/// it is a passage itself, so that every word can be found.
pub(crate) fn cut(text: &str, kind: SourceKind) -> Vec<(Stretch, Stretch)> {
    let mut cutter = Cutter { text, passages: Vec::new(), paragraph: None, heading: Stretch::default(), bare: false };
    let mut fenced = false;
    for line in text.lines().map(str::trim) {
        fenced ^= line.starts_with("```") || line.starts_with("~~~");
        if let Some(title) = heading(line).filter(|_| kind == SourceKind::Document && !fenced) {
            cutter.end_section();
            (cutter.heading, cutter.bare) = (Stretch::within(text, title), true);
        } else if line.is_empty() {
            cutter.end_paragraph();
        } else {
            let line = Stretch::within(text, line);
            cutter.paragraph.get_or_insert(line).end = line.end;
        }
    }
    cutter.end_section();
    cutter.passages
}

fn heading(line: &str) -> Option<&str> {
    let title = line.trim_start_matches('#');
    let is_heading = (1..=6).contains(&(line.len() - title.len())) && title.starts_with([' ', '\t']);
    (is_heading && title.len() <= MOST_BYTES).then(|| title.trim())
}

struct Cutter<'t> {
    text: &'t str,
    passages: Vec<(Stretch, Stretch)>,
    paragraph: Option<Stretch>,
    heading: Stretch,
    /// Whether no passage stands under the heading yet.
    bare: bool,
}

impl Cutter<'_> {
    fn end_section(&mut self) {
        self.end_paragraph();
        if self.bare {
            self.passages.push((self.heading, Stretch::default()));
        }
    }

    fn end_paragraph(&mut self) {
        let mut rest = self.paragraph.take().unwrap_or_default().of(self.text);
        while !rest.is_empty() {
            let (words, after) = rest.split_at(first_cut(rest));
            self.passages.push((Stretch::within(self.text, words.trim_end()), self.heading));
            self.bare = false;
            rest = after.trim_start();
        }
    }
}

/// The end of the last sentence that fits; failing that of the last line, word or character.
fn first_cut(paragraph: &str) -> usize {
    if paragraph.len() <= MOST_BYTES {
        return paragraph.len();
    }
    let window = &paragraph[..paragraph.floor_char_boundary(MOST_BYTES)];
    // Unicode ends a sentence at every line break, but in hard-wrapped text most of those are mid-sentence.
    let unwrapped = window.replace(['\r', '\n'], " ");
    let sentence = unwrapped.split_sentence_bound_indices().map(|(start, _)| start).last();
    let cuts = [sentence, window.rfind('\n'), window.rfind(char::is_whitespace)];
    cuts.into_iter().flatten().find(|&at| at > 0).unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn passages(text: &str, kind: SourceKind) -> Vec<(&str, &str)> {
        cut(text, kind).into_iter().map(|(words, heading)| (words.of(text), heading.of(text))).collect()
    }

    #[test]
    fn documents_are_cut_under_their_headings() {
        let text = "# Handbook\r\n## Leave\r\nFive days\r\ncarry over.\r\n\r\n```\r\n# not a heading\r\n```\r\n";
        assert_eq!(
            passages(text, SourceKind::Document),
            [("Handbook", ""), ("Five days\r\ncarry over.", "Leave"), ("```\r\n# not a heading\r\n```", "Leave")]
        );
        assert_eq!(passages("# of pallets: 4", SourceKind::Message), [("# of pallets: 4", "")]);
    }

    #[test]
    fn a_long_paragraph_is_cut_at_sentences() {
        for sentence in ["The pumps arrived\nlate again. ", "华东仓库的交货周期延长到两周。"] {
            let text = sentence.repeat(90);
            let found = passages(&text, SourceKind::Document);
            assert!(found.len() > 1 && found.iter().all(|(words, _)| words.ends_with(['.', '。'])));
        }
    }

    #[test]
    fn passages_are_short_and_lose_nothing() {
        let long = "x".repeat(700);
        let pieces = ["word", " ", "\n", "\n\n", "\r\n", ". ", "仓", "。", "\u{3000}", "\u{85}", "```", "é", &long];
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..200 {
            let text: String = (0..rng.random_range(0..60)).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
            let found = passages(&text, SourceKind::Message);
            assert!(found.iter().all(|(words, _)| !words.is_empty() && words.len() <= MOST_BYTES));
            let kept: String = found.iter().flat_map(|(words, _)| words.split_whitespace()).collect();
            assert_eq!(kept, text.split_whitespace().collect::<String>());
        }
    }
}
