//! Patterns: the same kind of thing, stated of the same subject, on several days.
//!
//! The subject is the sentence's own, so a pattern depends on no entity's name.

use chrono::TimeDelta;
use foldhash::HashSet;
use stemma_graph::digest::Month;
use stemma_graph::fact::Fact;
use stemma_graph::{Node, Status};
use stemma_text::language::{Class, Shape, Word, WordSlice, words};

use super::line::hash;
use super::summary::{is_chinese, period};

/// Twice is a coincidence.
const LEAST_DAYS: usize = 3;
/// After a quiet quarter, a new pattern starts.
const LONGEST_GAP: TimeDelta = TimeDelta::days(92);
/// As many as a memory cites. A longer run is split by month.
const MOST_INSTANCES: usize = 100;
/// In words, or pairs of Chinese characters.
const LONGEST_SUBJECT: usize = 4;
/// A sentence of no listed kind recurs only if it is this specific.
const LEAST_CONTENT: usize = 3;

/// What a fact would be an instance of.
pub(super) enum Recurrence<'w, 'a> {
    Event {
        subject: &'w [Word<'a>],
        wording: &'static str,
    },
    /// The same sentence but for its figures and dates.
    Sentence(&'w [Word<'a>]),
}

impl<'w, 'a> Recurrence<'w, 'a> {
    /// `None` unless the fact plainly states that something happened.
    pub fn of(fact: &Fact, words: &'w [Word<'a>]) -> Option<Self> {
        let unreal = [Class::Negation, Class::Future, Class::Reporting].iter().any(|&class| words.has(class));
        let conditional = words.iter().any(|word| word.among(&["if", "unless", "whenever"]))
            || words.phrase(Class::Subordinator).is_some();
        if fact.status == Status::Speculative || unreal || conditional {
            return None;
        }
        let specific =
            words.iter().any(Word::is_past) && words.iter().filter(|word| is_lasting(word)).count() >= LEAST_CONTENT;
        let mut clauses = words.split(|word| word.among(&[",", ";", ":", "that", "because", "but"]));
        clauses.find_map(Self::event).or(specific.then_some(Self::Sentence(words)))
    }

    fn event(clause: &'w [Word<'a>]) -> Option<Self> {
        let (at, cue) = (1..clause.len()).find_map(|at| Some((at, clause[at..].phrase(Class::Event)?)))?;
        // "late fee" and "late March" are no event.
        if clause[at].text == "late" && clause.get(at + 1).is_some_and(Word::is_content) {
            return None;
        }
        let is_time = |word: &Word| {
            word.within(Class::Relative)
                || word.among(&["(", ")"])
                || (word.shape == Shape::Figure && word.text.contains('-'))
        };
        let clause = &clause[..at];
        let clause = clause.after(clause.iter().take_while(|word| is_time(word) || word.is(Class::Determiner)).count());
        let ends = |word: &Word| match word.shape {
            Shape::Han => {
                word.text == "的"
                    || [Class::Presently, Class::Delivery, Class::Past].iter().any(|&class| word.starts(class))
            }
            _ => {
                word.is_past()
                    || word.is(Class::Auxiliary)
                    || word.is(Class::Presently)
                    || word.is_third_person() && !word.capital
            }
        };
        let subject = &clause[..clause.iter().position(|word| ends(word) || is_time(word)).unwrap_or(clause.len())];
        // "The shipment from Acme" is Acme's.
        let named = subject.windows(2).position(|pair| pair[0].among(&["from", "by"]) && pair[1].capital);
        let subject = subject.after(named.map_or(0, |at| at + 1));
        let most = if subject.is_chinese() { 2 * LONGEST_SUBJECT } else { LONGEST_SUBJECT };
        let definite = subject.iter().any(Word::is_content) && !subject.iter().any(|word| word.is(Class::Pronoun));
        (definite && subject.len() <= most).then_some(Self::Event { subject, wording: cue.value })
    }

    pub fn key(&self) -> [u8; 16] {
        match self {
            Self::Event { subject, wording } => hash(subject.iter().map(|word| &*word.text).chain([*wording])),
            Self::Sentence(words) => hash(words.iter().filter(|word| is_lasting(word)).map(|word| &*word.text)),
        }
    }
}

/// Whether a word stays the same from one instance to the next.
fn is_lasting(word: &Word) -> bool {
    let dated = [Class::Relative, Class::Weekday, Class::Month].iter().any(|&class| word.within(class));
    word.is_content() && word.shape != Shape::Figure && !dated
}

/// The instances of each pattern among these facts, which are in order of time.
pub(super) fn runs(facts: Vec<Node<'_>>) -> Vec<Vec<Node<'_>>> {
    let dated: Vec<_> = facts.into_iter().map(|fact| (fact.occurred_at(), fact)).collect();
    let runs = dated.chunk_by(|(earlier, _), (later, _)| *later - *earlier <= LONGEST_GAP).flat_map(|run| {
        let whole = run.len() <= MOST_INSTANCES;
        run.chunk_by(move |(earlier, _), (later, _)| whole || Month::of(*earlier) == Month::of(*later))
    });
    let recurring =
        runs.filter(|run| run.iter().map(|(at, _)| at.date_naive()).collect::<HashSet<_>>().len() >= LEAST_DAYS);
    recurring.map(|run| run.iter().take(MOST_INSTANCES).map(|&(_, fact)| fact).collect()).collect()
}

pub(super) fn text(instances: &[Node]) -> Option<String> {
    let (first, last) = (*instances.first()?, *instances.last()?);
    let (fact, chinese) = (last.fact()?, is_chinese(&[last]));
    let months = (Month::of(first.occurred_at()), Month::of(last.occurred_at()));
    let when = period(months.0, months.1, chinese);
    let days = instances.iter().map(|fact| fact.occurred_at().date_naive()).collect::<HashSet<_>>().len();
    // Two reports of one day may be of one event, so then days are counted.
    let (reports, capped) = (instances.len(), instances.len() == MOST_INSTANCES);
    let often = match (chinese, days == reports) {
        (true, true) => format!("{}{days}次", if capped { "至少" } else { "" }),
        (true, false) => format!("{}{days}天（{reports}条记录）", if capped { "至少" } else { "" }),
        (false, true) => format!("{}{days} times", if capped { "at least " } else { "" }),
        (false, false) => format!("on {}{days} days ({reports} reports)", if capped { "at least " } else { "" }),
    };
    let during = if months.0 == months.1 { "in" } else { "between" };
    let text = last.text();
    let said = words(&text);
    Some(match Recurrence::of(fact, &said)? {
        Recurrence::Event { subject, wording } => {
            let deliveries =
                !subject.has(Class::Delivery) && instances.iter().all(|fact| words(&fact.text()).has(Class::Delivery));
            let wording = if wording == "was late" && deliveries { "delivered late" } else { wording };
            let article = if subject[0].capital || subject[0].shape != Shape::Letters { "" } else { "The " };
            let subject = &text[subject.span()];
            match chinese {
                true => format!("{when}，{subject}{wording}，共{often}。"),
                false => format!("{article}{subject} {wording} {often} {during} {when}."),
            }
        }
        Recurrence::Sentence(_) if chinese => format!("{when}，类似情况共{often}，最近一次：{text}"),
        Recurrence::Sentence(_) => format!("Reported {often} {during} {when}, most recently: {text}"),
    })
}
