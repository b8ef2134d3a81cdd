//! Finds the people whom a question names. It reads the directory alone, which is the same for every reader.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use stemma_graph::{Directory, Principal, PrincipalId, PrincipalKind};
use stemma_text::analyzer::Shape;

use super::Word;

/// The most words in a name.
const LONGEST_NAME: usize = 8;

/// The speakers of the directory that was last asked about.
#[derive(Default)]
pub struct SpeakerCache {
    /// Kept, so that the address of a principal in it identifies one version of that principal.
    directory: Directory,
    speakers: Arc<Speakers>,
}

#[derive(Default)]
pub struct Speakers {
    /// By folded words, separated by spaces.
    full_names: HashMap<String, Vec<PrincipalId>>,
    /// By the first or the last word of a longer name.
    short_names: HashMap<String, Vec<PrincipalId>>,
}

/// A name in a question, and all who bear it.
pub struct Named {
    pub span: Range<usize>,
    pub principals: Vec<PrincipalId>,
}

fn people(directory: &Directory) -> impl Iterator<Item = (PrincipalId, &Principal)> {
    directory.iter().filter(|(_, principal)| principal.kind != PrincipalKind::Group)
}

impl SpeakerCache {
    pub fn of(&mut self, directory: &Directory) -> Arc<Speakers> {
        if self.directory.epoch() != directory.epoch() {
            let version = |(_, person)| std::ptr::from_ref(person);
            if !people(&self.directory).map(version).eq(people(directory).map(version)) {
                self.speakers = Arc::new(Speakers::of(directory));
            }
            self.directory = directory.clone();
        }
        self.speakers.clone()
    }
}

impl Speakers {
    fn of(directory: &Directory) -> Self {
        let mut speakers = Self::default();
        for (id, principal) in people(directory) {
            // Someone known only by a mail address is called by its local part.
            let name = principal.display_name().split('@').next().unwrap_or_default();
            let words: Vec<Word> = Word::all(name).into_iter().filter(|word| word.shape != Shape::Pair).collect();
            if words.len() > 1 || words.first().is_some_and(|only| only.shape == Shape::Word && !only.is_function()) {
                speakers.full_names.entry(joined(words.iter())).or_default().push(id);
            }
            if let [first, .., last] = &words[..] {
                for word in [first, last].into_iter().filter(|word| word.shape == Shape::Word && word.folded.len() > 1)
                {
                    speakers.short_names.entry(word.folded.clone()).or_default().push(id);
                }
            }
        }
        speakers
    }

    /// In the question's order. A whole name counts in any letter case; a part of one could be any word, so it counts
    /// with a capital, or right beside a word such as "said".
    pub fn find(&self, question: &str, words: &[Word]) -> Vec<Named> {
        let words: Vec<&Word> = words.iter().filter(|word| word.shape != Shape::Pair).collect();
        let (mut named, mut at) = (Vec::new(), 0);
        while let Some(&word) = words.get(at) {
            let mut lengths = (1..=LONGEST_NAME.min(words.len() - at)).rev();
            let full =
                lengths.find_map(|n| Some((n, self.full_names.get(&joined(words[at..at + n].iter().copied()))?)));
            let is_name = question[word.span.clone()].starts_with(char::is_uppercase) && !word.is_function()
                || words.get(at + 1).is_some_and(|next| next.is_request());
            let found = full.or_else(|| Some((1, self.short_names.get(&word.folded).filter(|_| is_name)?)));
            if let Some((length, principals)) = found {
                named.push(Named {
                    span: word.span.start..words[at + length - 1].span.end,
                    principals: principals.clone(),
                });
            }
            at += found.map_or(1, |(length, _)| length);
        }
        named
    }
}

fn joined<'w>(words: impl Iterator<Item = &'w Word>) -> String {
    words.map(|word| word.folded.as_str()).collect::<Vec<_>>().join(" ")
}
