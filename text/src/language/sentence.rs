//! A passage as the sentences that its author wrote: no code, headings, tables or quoted replies.

use std::ops::Range;

use super::{Class, WordSlice, words};

/// Mail and Markdown are wrapped between these widths, so the end of such a line need not end a sentence.
const WRAPPED_WIDTH: Range<usize> = 55..125;

/// No abbreviation is longer; the bound keeps a text without spaces linear.
const LONGEST_ABBREVIATION: usize = 12;

/// Twice a passage. Only a written fact can be longer, and the rules take time in the square of a sentence's length.
const LONGEST_SENTENCE: usize = 2_000;

const CLOSERS: [char; 11] = ['"', '\'', ')', ']', '”', '’', '」', '』', '）', '*', '_'];

/// The bytes of each sentence, in order.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for block in blocks(text) {
        let mut start = block.start;
        while start < block.end {
            let rest = &text[start..text.floor_char_boundary(block.end.min(start + LONGEST_SENTENCE))];
            let len = first_sentence(rest);
            let (lead, kept) = (len - rest[..len].trim_start().len(), rest[..len].trim_end().len());
            if lead < kept {
                found.push(start + lead..start + kept);
            }
            start += len;
        }
    }
    found
}

/// The runs of prose: single lines, or wrapped lines joined.
fn blocks(text: &str) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let (mut end, mut fenced, mut previous) = (0, false, "");
    for whole in text.split_inclusive('\n') {
        end += whole.len();
        let line = whole.trim();
        let fences = line.matches("```").count();
        let skipped = fenced || fences > 0 || is_apparatus(line);
        fenced ^= fences % 2 == 1;
        if skipped {
            previous = "";
            continue;
        }
        let prose = without_bullet(whole.trim_start());
        match blocks.last_mut() {
            Some(block) if prose.trim_end() == line && wraps(previous, line) => block.end = end,
            _ => blocks.push(end - prose.len()..end),
        }
        previous = line;
    }
    blocks
}

/// A blank line, a heading, a table row, or somebody else's words quoted in a reply.
fn is_apparatus(line: &str) -> bool {
    let heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    line.is_empty() || heading || line.starts_with(['>', '|']) || line.ends_with(" wrote:")
}

fn without_bullet(line: &str) -> &str {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let (rest, marks): (&str, &[&str]) = match line.len() - unnumbered.len() {
        0 => (line, &["- ", "* ", "+ ", "• ", "· "]),
        1 | 2 => (unnumbered, &[". ", ") ", "、"]),
        _ => return line,
    };
    marks.iter().find_map(|mark| rest.strip_prefix(mark)).unwrap_or(line)
}

fn wraps(line: &str, next: &str) -> bool {
    let dangles = || {
        let open = [Class::Determiner, Class::Preposition, Class::Conjunction, Class::Auxiliary, Class::Hedge];
        words(line).last().is_some_and(|last| last.text == "," || open.iter().any(|&class| last.within(class)))
    };
    let continues = next.starts_with(char::is_lowercase) && !next.starts_with("http");
    line.len() < WRAPPED_WIDTH.end && ((line.len() >= WRAPPED_WIDTH.start && continues) || dangles())
}

/// The length of the first sentence of a block.
fn first_sentence(block: &str) -> usize {
    let is_stop = |c: char| matches!(c, '.' | '!' | '?' | '。' | '！' | '？');
    let mut from = 0;
    while let Some(stop) = block[from..].find(is_stop).map(|found| from + found) {
        let after = block[stop..].trim_start_matches(is_stop).trim_start_matches(CLOSERS);
        let end = block.len() - after.len();
        let (marks, next) = (&block[stop..end], after.trim_start());
        let spaced = next.len() < after.len() || !after.starts_with(|c: char| c.is_ascii());
        // `"Is it down?" he asked` and `so... it broke` go on.
        let resumes = (marks.ends_with(CLOSERS) || marks.starts_with("..")) && next.starts_with(char::is_lowercase);
        let shortened = marks == "." && is_abbreviation(&block[..stop], next);
        if marks.starts_with(['。', '！', '？']) || (spaced && !resumes && !shortened) {
            return end;
        }
        from = end;
    }
    block.len()
}

fn is_abbreviation(before: &str, next: &str) -> bool {
    let letters =
        before.bytes().rev().take(LONGEST_ABBREVIATION).take_while(|b| b.is_ascii_alphanumeric() || *b == b'.');
    let last = &before[before.len() - letters.count()..];
    let initials = last.split('.').all(|part| part.len() == 1 && part.starts_with(char::is_alphabetic));
    let numbered = last.eq_ignore_ascii_case("no") && next.starts_with(|c: char| c.is_ascii_digit());
    let doubtful = initials || last == "etc" || words(last).phrase(Class::Abbreviation).is_some();
    // "Acme Inc. The next…" ends a sentence; "Dr. Ruiz" and "e.g. the cache" do not.
    let opens_sentence = || {
        let first = words(next.split_whitespace().next().unwrap_or_default());
        first.first().is_some_and(|word| word.capital && (word.is(Class::Determiner) || word.is(Class::Pronoun)))
    };
    numbered || (doubtful && !opens_sentence())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> Vec<&str> {
        sentences(text).into_iter().map(|span| &text[span]).collect()
    }

    #[test]
    fn stops_inside_a_sentence_do_not_end_it() {
        assert_eq!(
            cut("Dr. Ruiz runs v2.1, e.g. on a.test. it broke! We pay Acme Inc. The end"),
            ["Dr. Ruiz runs v2.1, e.g. on a.test.", "it broke!", "We pay Acme Inc.", "The end"]
        );
        assert_eq!(cut("到货了。他说：“没问题。”好"), ["到货了。", "他说：“没问题。”", "好"]);
    }

    #[test]
    fn only_the_authors_prose_is_kept() {
        let text = "# Notes\n- Pumps ship Monday\n2. Hoses do not\n> Valves are free.\n```\nlet x = 1;\n```\n| a | b |";
        assert_eq!(cut(text), ["Pumps ship Monday", "Hoses do not"]);
    }

    #[test]
    fn a_wrapped_line_keeps_its_hedge() {
        let text =
            "After reading the logs of both gateways again this morning, I think\nRedis dropped the sessions.\nBye";
        assert_eq!(cut(text).len(), 2);
    }
}
