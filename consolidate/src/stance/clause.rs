//! A sentence as clauses, and what each of them does.

use stemma_text::language::{Class, Shape, Word, WordSlice};

use super::{chinese, english, hedge};

/// How many clauses may stand between a subject and its verb.
const LONGEST_ASIDE: usize = 4;

/// A mention and the rest of a person's name.
const LONGEST_MENTION: usize = 3;

/// What a clause does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mood {
    Declares,
    /// Has content but no verb that we know.
    Fragment,
    /// A condition, which stands or falls with its main clause.
    Dependent,
    Asks,
    Orders,
    Courtesy,
    /// Has no content, though it may hedge.
    Empty,
}

/// Each clause with its mood, in the light of those before it.
pub(super) fn moods<'w, 'a>(words: &'w [Word<'a>], chinese: bool, question: bool) -> Vec<(&'w [Word<'a>], Mood)> {
    let mood = if chinese { chinese::mood } else { english::mood };
    let mut parts: Vec<_> = clauses(words).map(|clause| (clause, mood(clause))).collect();
    for n in 1..parts.len() {
        let (before, (clause, mood)) = (parts[n - 1].1, parts[n]);
        // "Check the logs, the queue and the cache", "Call them, to see if it came": these go with what they continue.
        let leads = matches!(before, Mood::Asks | Mood::Orders) || (before == Mood::Courtesy && !chinese);
        if leads && (mood == Mood::Fragment || clause[0].text == "to") && hedge(clause).is_none() {
            parts[n].1 = before;
        }
        // "Norvik, our carrier, is on strike": the verb of a subject that an aside has cut off.
        let mut earlier = parts[..n - 1].iter().rev().take(LONGEST_ASIDE);
        let awaits_verb = earlier.any(|(subject, mood)| *mood == Mood::Fragment && !subject[0].is(Class::Preposition));
        let misread = !chinese && !question && matches!(mood, Mood::Asks | Mood::Orders);
        if awaits_verb && misread && english::may_resume(clause) {
            parts[n].1 = Mood::Declares;
        }
    }
    parts
}

/// The runs of words between commas, colons and dashes, and before a "but".
fn clauses<'w, 'a>(words: &'w [Word<'a>]) -> impl Iterator<Item = &'w [Word<'a>]> {
    let parts = words.split(|word| word.among(&[",", ";", ":", "-", "!"]));
    let parts = parts.flat_map(|part| part.chunk_by(|_, next| !next.among(&["but", "please", "但"])));
    parts.filter(|part| part.iter().any(|word| word.shape != Shape::Mark))
}

/// A clause without its leading marks, fillers and addressees.
pub(super) fn body<'w, 'a>(clause: &'w [Word<'a>]) -> &'w [Word<'a>] {
    let mut rest = clause;
    loop {
        let noise = rest.iter().take_while(|word| matches!(word.shape, Shape::Mark | Shape::Link)).count();
        // "@li owns billing" is about Li; "@li the build is red" is said to Li.
        let mention = mention(rest);
        let is_subject = rest.get(mention).is_some_and(|next| {
            next.is_past() || next.is_third_person() || next.among(&["is", "has", "'s", "and", "will"])
        });
        let longest = |class| rest.phrase(class).map_or(0, |found| found.len);
        let fills = longest(Class::Opener) > longest(Class::Pleasantry).max(longest(Class::Hedge));
        match noise.max(if is_subject { 0 } else { mention }).max(if fills { longest(Class::Opener) } else { 0 }) {
            0 => return rest,
            skipped => rest = &rest[skipped..],
        }
    }
}

/// How many words a leading "@Ana Ruiz" takes.
fn mention(words: &[Word]) -> usize {
    let name = words.after(1).iter().take(LONGEST_MENTION - 1).take_while(|word| word.titled && !word.is_listed());
    words.first().filter(|word| word.shape == Shape::Handle).map_or(0, |_| 1 + name.count())
}

/// How many words at the start are the service's own: "@Ana uploaded a file: Plan (https://…) and commented:".
pub(crate) fn notice(words: &[Word]) -> usize {
    let mention = mention(words);
    if mention == 0 || words[mention..].phrase(Class::Notice).is_none() {
        return 0;
    }
    let comment = words.windows(2).position(|pair| pair[0].among(&["commented", ")"]) && pair[1].text == ":");
    comment.map_or(words.len(), |at| at + 2)
}

/// How many words at the start are only greetings and fillers.
pub(super) fn opening(words: &[Word], parts: &[(&[Word], Mood)]) -> usize {
    let idle = |clause: &[Word], mood: Mood| {
        let greets = mood == Mood::Courtesy
            || body(clause).iter().all(|word| word.within(Class::Feeling) || word.shape == Shape::Handle);
        greets && hedge(clause).is_none()
    };
    let Some((first, _)) = parts.iter().find(|(clause, mood)| !idle(clause, *mood)) else { return 0 };
    // An opening quote belongs to the claim, a mention may run into its subject, and a Chinese filler may be the start
    // of a word (额度).
    let skipped = &first[..first.len() - body(first).len()];
    let plain = skipped.iter().all(|word| word.shape == Shape::Letters && word.text != "now");
    let start = if plain { body(first).span().start } else { first.span().start };
    words.iter().position(|word| word.span.start == start).unwrap_or(0)
}
