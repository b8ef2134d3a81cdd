//! Names that come up again and again, and that the reader knows no entity or person by.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use stemma_graph::{NodeId, View};
use stemma_knowledge::prelude::*;
use stemma_text::fold_name;
use stemma_text::language::{Class, Shape, Word, WordSlice, sentences, words};

use super::findings::recent_passages;
use super::{Finding, ReviewAction, ReviewKind};
use crate::stance::notice;

const LEAST_SOURCES: usize = 3;
const EXAMPLES: usize = 3;
/// A longer run of capitals is a title.
const LONGEST_NAME: usize = 4;
/// The characters of a Chinese name before its ending: 北辰 | 物流.
const HAN_STEM: usize = 2;

#[derive(Default)]
struct Sightings {
    spelling: String,
    sources: HashSet<NodeId>,
    passages: Vec<NodeId>,
}

pub(super) fn proposals(view: &View) -> Vec<Finding> {
    let (mut seen, mut ordinary) = (HashMap::<String, Sightings>::default(), HashMap::<String, usize>::default());
    for passage in recent_passages(view) {
        let text = passage.text();
        for sentence in sentences(&text).into_iter().map(|span| &text[span]) {
            let mut words = words(sentence);
            words.drain(..notice(&words));
            for word in words.iter().filter(|word| word.shape == Shape::Letters && !word.capital && word.is_content()) {
                *ordinary.entry(word.text.to_string()).or_default() += 1;
            }
            for name in names(&words).map(|name| &sentence[name.span()]) {
                let sightings = seen
                    .entry(fold_name(name))
                    .or_insert_with(|| Sightings { spelling: name.into(), ..Sightings::default() });
                if passage.source_node().is_some_and(|source| sightings.sources.insert(source.id())) {
                    sightings.passages.push(passage.id());
                }
            }
        }
    }
    let people = view.directory().iter().map(|(_, principal)| fold_name(principal.display_name()));
    let people: HashSet<String> =
        people.flat_map(|name| [name.split(' ').next().unwrap_or_default().to_owned(), name]).collect();
    // A word that is as often in lower case only began its sentences.
    let frequent = |name: &str, sources: usize| {
        sources >= LEAST_SOURCES && ordinary.get(name).is_none_or(|&lower| lower < sources)
    };
    let unknown = seen.into_iter().filter(|(name, sightings)| {
        frequent(name, sightings.sources.len())
            && !people.contains(name)
            && view.mentions(&sightings.spelling).is_empty()
    });
    let mut unknown: Vec<(String, Sightings)> = unknown.collect();
    unknown.sort_by_cached_key(|(name, sightings)| (Reverse(sightings.sources.len()), name.clone()));
    let findings = unknown.into_iter().map(|(name, Sightings { spelling, sources, mut passages })| {
        let reason = format!("{spelling} is named in {} recent sources, and is no entity yet.", sources.len());
        passages.truncate(EXAMPLES);
        Finding {
            nodes: passages,
            name: Some(spelling),
            ..Finding::new(view, ReviewKind::Entity, &name, reason, &[ReviewAction::Accept])
        }
    });
    findings.collect()
}

fn names<'w, 'a>(words: &'w [Word<'a>]) -> impl Iterator<Item = &'w [Word<'a>]> {
    let proper = |word: &Word| {
        word.capital
            && word.is_content()
            && !word.is_listed()
            && !word.starts(Class::Pleasantry)
            && !word.is_past()
            && word.text.len() > 1
    };
    let inflected = move |run: &[Word]| {
        run.len() == 1 && run[0].span == words[0].span && (run[0].text.ends_with("ing") || run[0].text.ends_with("ly"))
    };
    let capitalised = words
        .split(move |word| !proper(word))
        .filter(move |run| (1..=LONGEST_NAME).contains(&run.len()) && !inflected(run));
    let chinese = (HAN_STEM..words.len()).filter_map(|at| {
        let (stem, ending) = (&words[at - HAN_STEM..at], words[at..].phrase(Class::NameEnding)?);
        let distinctive =
            |word: &Word| word.shape == Shape::Han && word.is_content() && !word.within(Class::NameEnding);
        stem.iter().all(distinctive).then(|| &words[at - HAN_STEM..at + ending.len])
    });
    capitalised.chain(chinese)
}
