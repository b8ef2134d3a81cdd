//! Whether a sentence states, guesses, or claims nothing at all.

mod chinese;
mod clause;
mod english;
mod modal;

use std::ops::Range;

use stemma_graph::source::Stretch;
use stemma_text::language::{Class, Shape, Word, WordSlice, sentences, words};

pub(crate) use self::clause::notice;
use self::clause::{Mood, body, moods, opening};

/// How a text stands to what it says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stance {
    /// Plain words.
    Statement,
    /// Hedged words, hearsay included.
    Guess {
        /// The hedge, as written: "I think", "可能", "reportedly".
        qualifier: String,
    },
    /// A question, an order, a greeting or a joke.
    Nothing,
}

/// The stance of a whole text: a guess if any part of it is hedged, else a statement if any sentence states.
///
/// ```
/// use stemma_consolidate::{Stance, assess};
///
/// assert_eq!(assess("The pumps shipped on Monday."), Stance::Statement);
/// assert_eq!(assess("It's probably the pumps."), Stance::Guess { qualifier: "probably".into() });
/// assert_eq!(assess("Did the pumps ship?"), Stance::Nothing);
/// ```
pub fn assess(text: &str) -> Stance {
    let said = assertions(text);
    // Someone chose to store these words, so a hedge counts even where the rest reads as chatter.
    let hedged = || {
        let words = words(text);
        (0..words.len()).find_map(|at| Some(&text[words[at..][..words[at..].phrase(Class::Hedge)?.len].span()]))
    };
    let qualifier = if said.is_empty() { hedged() } else { said.iter().find_map(|said| said.qualifier) };
    match qualifier {
        Some(qualifier) => Stance::Guess { qualifier: qualifier.to_owned() },
        None if said.is_empty() => Stance::Nothing,
        None => Stance::Statement,
    }
}

/// A sentence that claims something.
pub(crate) struct Assertion<'a> {
    pub sentence: &'a str,
    /// Where the sentence lies in the passage.
    pub quote: Stretch,
    /// The words of `sentence`, less the greetings and fillers that it opens with.
    pub words: Vec<Word<'a>>,
    pub qualifier: Option<&'a str>,
}

enum Judgement {
    /// A claim from the word `start` on.
    Claim {
        start: usize,
        hedge: Option<Range<usize>>,
    },
    /// "Just a guess.": it hedges its neighbour.
    BareHedge(Range<usize>),
    /// "jk": it takes back the sentence before.
    BareJoke,
    Nothing,
}

/// The sentences of a passage that claim something, in order.
pub(crate) fn assertions(text: &str) -> Vec<Assertion<'_>> {
    let mut said: Vec<Assertion> = Vec::new();
    let (mut follows_claim, mut carried) = (false, None);
    for span in sentences(text) {
        let (quote, sentence) = (Stretch { start: span.start as u32, end: span.end as u32 }, &text[span]);
        let mut words = words(sentence);
        words.drain(..notice(&words));
        let judgement = judge(&words);
        let is_claim = matches!(judgement, Judgement::Claim { .. });
        let earlier_hedge = carried.take();
        match judgement {
            Judgement::Claim { start, hedge } => {
                words.drain(..start);
                said.push(Assertion {
                    sentence,
                    quote,
                    words,
                    qualifier: hedge.map(|span| &sentence[span]).or(earlier_hedge),
                });
            }
            Judgement::BareHedge(span) => match said.last_mut().filter(|_| follows_claim) {
                Some(previous) => previous.qualifier = previous.qualifier.or(Some(&sentence[span])),
                None => carried = Some(&sentence[span]),
            },
            Judgement::BareJoke if follows_claim => drop(said.pop()),
            Judgement::BareJoke | Judgement::Nothing => {}
        }
        follows_claim = is_claim;
    }
    said
}

fn judge(words: &[Word]) -> Judgement {
    let unstopped = &words[..words.iter().rposition(|word| !word.among(&[".", "!"])).map_or(0, |last| last + 1)];
    if words.has(Class::Joke) || unstopped.closing(Class::Wink).is_some() {
        let bare = words.iter().all(|word| !word.is_content() || word.within(Class::Joke) || word.within(Class::Wink));
        return if bare { Judgement::BareJoke } else { Judgement::Nothing };
    }
    if !is_readable(words) {
        return Judgement::Nothing;
    }
    let chinese = words.is_chinese();
    let closing = words.iter().rev().take_while(|word| matches!(word.shape, Shape::Mark | Shape::Link | Shape::Handle));
    let question = closing.clone().any(|word| word.text == "?");
    let full_stop = closing.clone().any(|word| word.text == ".");

    let parts = moods(words, chinese, question);
    let any = |wanted: &[Mood]| parts.iter().any(|(_, mood)| wanted.contains(mood));
    let spoken = || parts.iter().filter(|(_, mood)| !matches!(mood, Mood::Asks | Mood::Orders | Mood::Courtesy));
    let hedge = spoken().find_map(|(clause, _)| self::hedge(clause));

    let directed = any(&[Mood::Asks, Mood::Orders]);
    let substance = spoken().flat_map(|(clause, _)| *clause).filter(|word| word.is_content()).count();
    let phrase_stands = match () {
        _ if hedge.is_some() => substance >= 1,
        _ if chinese => substance >= chinese::LEAST_CONTENT,
        _ => english::stands_without_verb(words, substance, full_stop),
    };
    let claims = any(&[Mood::Declares]) || (any(&[Mood::Fragment, Mood::Dependent]) && !directed && phrase_stands);
    // "Maybe it's the cache?" offers an answer; "It's the cache?" wants one.
    let offers =
        parts.iter().any(|(clause, _)| body(clause).phrase(Class::Hedge).is_some() || (chinese && hedge.is_some()));
    let asks = (question && (directed || !offers)) || parts.first().is_some_and(|part| part.1 == Mood::Asks);
    match hedge {
        _ if asks => Judgement::Nothing,
        Some(hedge) if !claims && !directed => Judgement::BareHedge(hedge),
        _ if !claims => Judgement::Nothing,
        hedge => {
            // "Sorry if I'm guessing here, the disk is full."
            let mut courtesies = parts.iter().filter(|(_, mood)| *mood == Mood::Courtesy);
            let hedge = hedge.or_else(|| courtesies.find_map(|(clause, _)| self::hedge(clause)));
            Judgement::Claim { start: opening(words, &parts), hedge }
        }
    }
}

/// Whether this is English or Chinese prose. A hedge in another language would go unseen, so that yields no fact.
pub(crate) fn is_readable(words: &[Word]) -> bool {
    let count = |test: fn(&Word) -> bool| words.iter().filter(|word| test(word)).count();
    let english = count(|word| [Class::Determiner, Class::Auxiliary, Class::Preposition].iter().any(|&c| word.is(c)));
    let foreign = count(|word| word.shape == Shape::Unread || word.is(Class::Foreign));
    let code = count(|word| word.among(&["{", "}", "=", "<", ">", "\\", "|", "[", "]"]));
    (foreign < 2 || foreign <= english) && (code < 3 || code * 4 < words.len())
}

/// The bytes of the first hedge among these words.
fn hedge(words: &[Word]) -> Option<Range<usize>> {
    // A capital in mid-sentence makes a name: "jackets from Guess".
    let is_name = |at: usize| {
        words[at].titled
            && words[..at].last().is_some_and(|before| {
                before.is(Class::Preposition) || before.is(Class::Determiner) || before.text == "and"
            })
    };
    let listed = |at: usize| words[at..].phrase(Class::Hedge).filter(|_| !is_name(at)).map(|found| found.len);
    (0..words.len()).find_map(|at| {
        let len = listed(at).or_else(|| modal::hedge(words, at)).or_else(|| chinese::hedge(words, at))?;
        Some(words[at..at + len].span())
    })
}
