//! The mood of an English clause.

use stemma_text::language::{Class, Shape, Word, WordSlice};

use super::modal::is_month;
use super::{Mood, body};

/// A line with no verb that we know still claims something if it has this many content words and a full stop…
const LEAST_CONTENT_WITH_STOP: usize = 3;
/// …or this many without one: a caption or a list item is shorter.
const LEAST_CONTENT_WITHOUT_STOP: usize = 12;

/// How far into a clause a subject can push the verb that shows it is no order ("Test results from Leeds are in").
const LONGEST_SUBJECT: usize = 8;

/// With more content words than this, praise comes with information.
const LONGEST_REACTION: usize = 4;

pub(super) fn mood(clause: &[Word]) -> Mood {
    let body = body(clause);
    let Some(first) = body.first() else { return Mood::Empty };
    let longer_hedge = |class| body.phrase(Class::Hedge).map(|h| h.len) > body.phrase(class).map(|other| other.len);
    if is_courtesy(body) && !longer_hedge(Class::Pleasantry) {
        Mood::Courtesy
    } else if asks(body) && !longer_hedge(Class::Asking) {
        Mood::Asks
    } else if orders(body) && !longer_hedge(Class::Request) {
        Mood::Orders
    } else if !body.iter().any(Word::is_content) || is_reaction(body) {
        Mood::Empty
    } else if first.starts(Class::Subordinator) {
        Mood::Dependent
    } else if (0..body.len()).any(|at| is_finite(body, at)) {
        Mood::Declares
    } else {
        Mood::Fragment
    }
}

pub(super) fn stands_without_verb(words: &[Word], content: usize, full_stop: bool) -> bool {
    let chatty =
        words.iter().any(|word| word.shape == Shape::Link) || words.first().is_some_and(|word| word.is(Class::Feeling));
    let written = full_stop && !chatty && words.first().is_some_and(|word| word.capital || word.shape == Shape::Figure);
    let labelled_figure = words.windows(2).any(|pair| pair[0].text == ":" && pair[1].shape == Shape::Figure);
    // "Ana maintains the gateway": whatever stands between a name and an article is a verb.
    let framed = words.windows(3).any(|three| {
        three[0].is_content()
            && three[1].is_content()
            && three[1].text.ends_with('s')
            && (three[2].is(Class::Determiner) || three[2].is(Class::Number) || three[2].shape == Shape::Figure)
    });
    let least = if written || labelled_figure || framed { LEAST_CONTENT_WITH_STOP } else { LEAST_CONTENT_WITHOUT_STOP };
    content >= least
}

/// Whether a clause that reads as a question or an order could be the rest of a statement.
pub(super) fn may_resume(clause: &[Word]) -> bool {
    let body = body(clause);
    let personal = body.iter().take(3).any(|word| word.among(&["you", "we", "i", "it", "me", "anyone", "someone"]));
    !personal && body.first().is_some_and(|verb| verb.is(Class::Auxiliary) || verb.is(Class::VerbOrNoun))
}

fn is_courtesy(body: &[Word]) -> bool {
    // "Welcome emails go out at 9" and "thanks Li the build is green" have a clause of their own.
    body.phrase(Class::Pleasantry).is_some_and(|opening| {
        let rest = &body[opening.len..];
        let governs = rest.first().is_none_or(|next| !next.is_content()) && !body[0].among(&["thanks", "thx", "sorry"]);
        let explains = rest.text(0) == "for" || rest.text(0) == "to";
        governs || explains || !(1..rest.len()).any(|at| is_finite(rest, at))
    })
}

/// "The talk was awesome", "that was fast", "I'll sort that out": nothing that anyone will look up.
fn is_reaction(body: &[Word]) -> bool {
    let spoken = &body[..body
        .iter()
        .rposition(|word| matches!(word.shape, Shape::Letters | Shape::Figure))
        .map_or(0, |last| last + 1)];
    let specific =
        |word: &Word| word.shape == Shape::Figure || word.starts(Class::Event) || word.starts(Class::Decisive);
    if spoken.iter().any(specific) {
        return false;
    }
    let content = spoken.iter().filter(|word| word.is_content()).count();
    let named = spoken.after(1).iter().any(|word| word.capital && word.is_content());
    let linked = |at: usize| {
        spoken[..at]
            .iter()
            .rev()
            .find(|word| word.is_content() || word.is(Class::Auxiliary) || word.among(&["looks", "look"]))
    };
    let applauds = (1..spoken.len())
        .any(|at| spoken[at].starts(Class::Praise) && linked(at).is_some_and(|verb| !verb.is_content()));
    let timely =
        spoken.last().is_some_and(|last| last.among(&["morning", "afternoon", "evening", "weekend", "everyone"]));
    let approves = spoken.last().is_some_and(|last| last.is(Class::Feeling)) && !timely;
    let points = body[0].among(&["this", "that", "these", "those", "it", "your", "you", "i"])
        || spoken.iter().any(|word| word.text == "looks");
    let remarks = body[0].text == "that" && matches!(body.text(1), "is" | "was" | "'s") && content <= 1;
    let volunteers = body[0].among(&["i", "we"]) && matches!(body.text(1), "'ll" | "will") && content <= 1;
    let slight = (remarks || volunteers) && !named && !spoken.has(Class::Relative) && !spoken.has(Class::Weekday);
    (applauds && content <= LONGEST_REACTION)
        || (!body.has(Class::Hedge) && ((approves && points && content <= 3) || slight))
}

fn asks(body: &[Word]) -> bool {
    let (first, next) = (&body[0], body.get(1));
    if first.starts(Class::Asking) {
        // "Anyone with a badge can enter" is a rule.
        return !(first.among(&["anyone", "anybody"]) && next.is_some_and(|next| next.among(&["with", "who", "in"])));
    }
    if first.is(Class::QuestionWord) {
        let inverted =
            body.iter().skip(1).take(3).position(|word| word.is(Class::Auxiliary) || word.is(Class::Pronoun));
        let inverted = inverted.is_some_and(|at| body[at + 1].is(Class::Auxiliary));
        let verbs = (1..body.len()).filter(|&at| is_finite(body, at)).count();
        // ", which was signed in May" relates; "What broke was the cache" states.
        return match &*first.text {
            "which" | "whose" | "whom" => inverted && next.is_some_and(Word::is_content),
            "when" | "where" => next.is_some_and(|next| next.is(Class::Auxiliary)),
            _ => verbs < 2 || next.is_some_and(|next| next.is(Class::Auxiliary)),
        };
    }
    let subject = body.after(1 + usize::from(body.text(1) == "not")).first();
    let named = subject
        .is_some_and(|word| word.is(Class::Pronoun) || word.among(&["anyone", "anybody", "someone", "somebody"]));
    // "Will Turner signed", "Can openers are sold out": a question's modal has no tensed verb after it.
    let tensed =
        |word: &Word| word.among(&["is", "are", "was", "were", "has"]) || word.is_past() || word.is_third_person();
    match &*first.text {
        "will" | "can" if !named && body.get(2).is_some_and(tensed) && subject.is_some_and(Word::is_content) => false,
        "do" | "have" | "had" | "may" | "might" | "must" => named,
        "is" | "are" | "does" | "did" | "can" | "am" | "shall" => {
            subject.is_some_and(|word| !word.is_past()) && body.text(1) != "not" || named
        }
        "was" | "were" | "has" | "will" | "would" | "could" | "should" => {
            named || subject.is_some_and(|word| word.is(Class::Determiner) || word.capital)
        }
        _ => false,
    }
}

fn orders(body: &[Word]) -> bool {
    let (first, next) = (&body[0], body.get(1));
    if first.among(&["never", "always"]) {
        return !next.is_some_and(Word::is_past);
    }
    if first.starts(Class::Request) || body.last().is_some_and(|last| last.among(&["please", "pls", "plz"])) {
        return true;
    }
    if first.among(&["everyone", "someone", "somebody", "all"]) {
        return next.is_some_and(|next| next.is(Class::Verb) || (next.is(Class::VerbOrNoun) && first.text != "all"));
    }
    let takes_object = next.is_none_or(|next| next.is(Class::Determiner) || next.is(Class::Object));
    let no_other_verb = || !(1..body.len().min(LONGEST_SUBJECT)).any(|at| is_finite(body, at));
    let names_a_thing = next.is_some_and(|next| next.text == "of" || next.text.ends_with("ing"));
    if first.is(Class::Verb) || first.among(&["do", "have"]) {
        !next.is_some_and(|next| next.is(Class::Auxiliary))
    } else if first.is(Class::VerbOrNoun) {
        // A lone word is a label ("Update:"), and "Build that ran…" is rare next to "Check that it ran".
        next.is_some() && !names_a_thing && (takes_object || no_other_verb())
    } else {
        let inflected =
            first.is_past() || first.text.ends_with('s') || first.text.ends_with("ing") || first.text.ends_with("ly");
        first.shape == Shape::Letters && first.is_content() && !inflected && body.text(1) == "the" && no_other_verb()
    }
}

/// Whether word `at` looks like a verb with a tense.
fn is_finite(words: &[Word], at: usize) -> bool {
    let (word, before, next) = (&words[at], at.checked_sub(1).map(|before| &words[before]), words.get(at + 1));
    if word.shape != Shape::Letters {
        return false;
    }
    let after_subject = before.is_some_and(|before| {
        before.is(Class::Pronoun)
            || !(before.is(Class::Determiner) || before.is(Class::Preposition) || before.text == "'s")
    });
    match &*word.text {
        "'s" => {
            before.is_some_and(|before| !before.is_content())
                || next.is_some_and(|next| !next.is_content() || next.text.ends_with("ing"))
        }
        "may" => !is_month(words, at),
        "have" | "do" => after_subject,
        _ if word.is(Class::Auxiliary) => true,
        // "Merged the fix" drops its subject.
        _ if word.is_past() => after_subject || (at == 0 && next.is_some()),
        _ if word.is_third_person() => {
            after_subject && (next.is_some() || !word.is(Class::Light)) && !is_plural(words, at)
        }
        _ => before.is_some_and(|before| {
            let plural = before.text.ends_with('s') && before.is_content();
            let listed = word.is(Class::Verb) || word.is(Class::VerbOrNoun);
            before.among(&["i", "we", "they", "he", "she", "it"]) && word.is_content()
                || (listed && (plural || before.is(Class::Pronoun)))
        }),
    }
}

/// "community notes from…": a word in "-s" that is as likely a noun.
fn is_plural(words: &[Word], at: usize) -> bool {
    words.get(at + 1).is_none_or(|next| next.is(Class::Auxiliary) || next.shape == Shape::Mark || next.text == "of")
}
