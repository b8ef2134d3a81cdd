//! Three-way merging by paragraphs. By lines alone, edits to neighbouring paragraphs could clash.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::alignment::{Edit, edits};

/// Merging by lines is quadratic at worst, so a larger clash is not tried again that way.
const MOST_LINES_IN_CLASH: usize = 2_000;
/// How far into another's edit a repeated write is looked for, which keeps that search linear.
const MOST_NEIGHBOURS: usize = 64;

/// One place that both sides changed. A side that deleted it is empty.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Clash {
    pub yours: String,
    pub current: String,
}

/// A text as paragraphs, each with the blank lines after it.
struct Paragraphs<'t> {
    whole: Vec<&'t str>,
    words: Vec<&'t str>,
}

impl<'t> Paragraphs<'t> {
    fn of(text: &'t str) -> Self {
        let (mut whole, mut start, mut end, mut after_blank) = (Vec::new(), 0, 0, false);
        for line in text.split_inclusive('\n') {
            let is_blank = line.trim().is_empty();
            if after_blank && !is_blank {
                whole.push(&text[start..end]);
                start = end;
            }
            (end, after_blank) = (end + line.len(), is_blank);
        }
        whole.extend((start < end).then(|| &text[start..]));
        Self { words: whole.iter().map(|paragraph| paragraph.trim_end()).collect(), whole }
    }

    /// What this side has for a stretch of the base, in which it made `edits`.
    fn in_place_of(&self, base: &Self, stretch: &Range<usize>, edits: &[Edit]) -> Vec<&'t str> {
        let (mut paragraphs, mut next) = (Vec::new(), stretch.start);
        for edit in edits {
            paragraphs.extend(base.whole[next..edit.base.start].iter().chain(&self.whole[edit.with.clone()]));
            next = edit.base.end;
        }
        paragraphs.extend(&base.whole[next..stretch.end]);
        paragraphs
    }
}

/// `text` with the line ends of `model`, unless those are mixed. Otherwise an editor's habit would change every line.
pub fn with_line_ends_of<'t>(model: &str, text: &'t str) -> Cow<'t, str> {
    match (model.matches("\r\n").count(), model.matches('\n').count()) {
        (0, _) => text.replace("\r\n", "\n").into(),
        (windows, all) if windows == all => text.replace("\r\n", "\n").replace('\n', "\r\n").into(),
        _ => text.into(),
    }
}

fn joined(paragraphs: &[impl AsRef<str>], line_end: &str) -> String {
    let mut text = String::new();
    for paragraph in paragraphs {
        // What was last in its own text has no blank line after it.
        let breaks = text[text.trim_end().len()..].matches('\n').count();
        if !text.trim_end().is_empty() {
            text += &line_end.repeat(2usize.saturating_sub(breaks));
        }
        text += paragraph.as_ref();
    }
    text
}

/// Whether `theirs` holds `edit` already, as it does when a write that landed is sent again.
fn has_landed(edit: &Edit, ours: &Paragraphs, theirs: &Paragraphs, their_edits: &[Edit]) -> bool {
    let wanted = &ours.words[edit.with.clone()];
    let near = &their_edits[their_edits.partition_point(|other| other.base.end < edit.base.end)..];
    near.iter().take_while(|other| other.base.start <= edit.base.start).any(|other| {
        let found = &theirs.words[other.with.clone()];
        // Another writer's paragraphs may have landed on either side of it.
        let is_among = |start: usize| found[start..].starts_with(wanted);
        (other.base == edit.base && found == wanted)
            || (edit.base.len() <= 1 && !wanted.is_empty() && (0..found.len().min(MOST_NEIGHBOURS)).any(is_among))
    })
}

/// Takes from the front of both lists the next edits that overlap, and returns the stretch of the base that they cover.
fn next_overlap<'e>(sides: &mut [&'e [Edit]; 2]) -> Option<(Range<usize>, [&'e [Edit]; 2])> {
    let first = |side: usize| Some((sides[side].first()?.base.start, sides[side].first()?.base.end, side));
    let (start, mut end, side) = [0, 1].into_iter().filter_map(first).min()?;
    let mut taken = [0, 0];
    taken[side] = 1;
    while let Some(side) = (0..2).find(|&side| sides[side].get(taken[side]).is_some_and(|edit| edit.base.start < end)) {
        end = end.max(sides[side][taken[side]].base.end);
        taken[side] += 1;
    }
    let overlapping = [0, 1].map(|side| &sides[side][..taken[side]]);
    *sides = [0, 1].map(|side| &sides[side][taken[side]..]);
    Some((start..end, overlapping))
}

/// `theirs` with the changes that lead from `base` to `ours`. Where both add at one place, theirs comes first.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<String, Vec<Clash>> {
    if base == theirs || ours == theirs {
        return Ok(ours.into());
    } else if base == ours {
        return Ok(theirs.into());
    }
    let line_end = if theirs.contains("\r\n") { "\r\n" } else { "\n" };
    let endings = [base, ours, theirs].map(|text| &text[text.trim_end().len()..]);
    let [base, ours, theirs] = [base, ours, theirs].map(Paragraphs::of);
    let (their_edits, mut our_edits) = (edits(&base.words, &theirs.words), edits(&base.words, &ours.words));
    our_edits.retain(|edit| !has_landed(edit, &ours, &theirs, &their_edits));

    let (mut merged, mut clashes, mut next) = (Vec::<Cow<str>>::new(), Vec::new(), 0);
    let mut sides = [their_edits.as_slice(), our_edits.as_slice()];
    while let Some((stretch, [their_edits, our_edits])) = next_overlap(&mut sides) {
        merged.extend(base.whole[next..stretch.start].iter().copied().map(Cow::from));
        next = stretch.end;
        let yours = ours.in_place_of(&base, &stretch, our_edits);
        let current = theirs.in_place_of(&base, &stretch, their_edits);
        if our_edits.is_empty() || their_edits.is_empty() {
            merged.extend(if our_edits.is_empty() { current } else { yours }.into_iter().map(Cow::from));
            continue;
        }
        let texts = [&base.whole[stretch], &yours, &current].map(|it| joined(it, line_end).trim_end().to_owned());
        let [was, yours, current] = texts.each_ref().map(|text| format!("{text}{line_end}"));
        let is_small = texts.iter().all(|text| !text.is_empty() && text.lines().count() <= MOST_LINES_IN_CLASH);
        match is_small.then(|| diffy::merge(&was, &yours, &current)) {
            Some(Ok(text)) => merged.push(text.into()),
            _ => clashes.push(Clash { yours: yours.trim_end().into(), current: current.trim_end().into() }),
        }
    }
    merged.extend(base.whole[next..].iter().copied().map(Cow::from));
    let ending = if endings[1] == endings[0] { endings[2] } else { endings[1] };
    if clashes.is_empty() { Ok(joined(&merged, line_end).trim_end().to_owned() + ending) } else { Err(clashes) }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn named_cases() {
        let text = |short: &str| short.replace(' ', "\n\n").replace(',', "\n");
        let cases = [
            ("a b c", "A b c", "a B c", Some("A B c")),
            ("a b c", "b c", "a B c", Some("B c")),
            ("a b", "a b x", "a b y", Some("a b y x")),
            ("a b", "a b x", "a b y x z", Some("a b y x z")),
            ("a b,", "a B,", "a b c,", Some("a B c,")),
            ("a b", "A B", "a x b", Some("A x B")),
            ("a b c", "a c", "a c d", Some("a c d")),
            ("1,2,3 z", "one,2,3 z", "1,2,three z", Some("one,2,three z")),
            ("a - b - c - d", "b - c - D", "a - B - c - d", Some("B - c - D")),
            ("", "x", "y", Some("y x")),
            ("a b c", "a X c", "a Y c", None),
            ("a b c", "a c", "a B c", None),
            ("a b c", "b c a", "A b c", None),
        ];
        for (base, ours, theirs, expected) in cases {
            assert_eq!(merge(&text(base), &text(ours), &text(theirs)).ok(), expected.map(text), "{ours} with {theirs}");
        }
        assert_eq!(with_line_ends_of("a\r\nb", "x\ny\r\n"), "x\r\ny\r\n");
    }

    #[test]
    fn edits_to_different_paragraphs_both_land_and_no_words_are_lost() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..2_000 {
            // Each paragraph is left alone, or one side rewords, deletes or extends it. Now and then both reword one.
            let (mut texts, mut clashing) = ([const { Vec::new() }; 4], false);
            for n in 0..rng.random_range(1..9) {
                let (was, side) = (format!("p{n}"), rng.random_range(1..3));
                let now = match rng.random_range(0..6) {
                    0 => vec![format!("reworded{n}")],
                    1 => vec![],
                    2 => vec![format!("reworded{n}"), format!("added{n}")],
                    _ => vec![was.clone()],
                };
                let other = if now.len() == 1 && now[0] != was && rng.random_bool(0.1) { "other" } else { "p" };
                clashing |= other != "p";
                texts[0].push(was);
                texts[3 - side].push(format!("{other}{n}"));
                texts[side].extend(now.clone());
                texts[3].extend(now);
            }
            let [base, ours, theirs, expected] = texts.map(|paragraphs| paragraphs.join("\n\n"));
            let merged = merge(&base, &ours, &theirs).ok();
            assert_eq!(merged, (!clashing).then_some(expected), "{base:?} {ours:?} {theirs:?}");
        }
    }
}
