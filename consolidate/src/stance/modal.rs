//! English words that hedge only sometimes: modals, and verbs of belief.

use stemma_text::language::{Class, Shape, Word, WordSlice};

/// The length of the hedge at word `at`, if there is one.
pub(super) fn hedge(words: &[Word], at: usize) -> Option<usize> {
    modal(words, at).or_else(|| believes(words, at).then_some(1))
}

/// "Dana feels the price is steep", but not "the estimate is due".
fn believes(words: &[Word], at: usize) -> bool {
    if !words[at].is(Class::Attitude) {
        return false;
    }
    let subject = words[..at]
        .iter()
        .rev()
        .find(|word| !word.is(Class::Light) && !word.is(Class::Auxiliary) && !word.text.ends_with("ly"));
    let agrees = |subject: &Word| {
        let third_person = words[at].text.ends_with('s') || words[at].is_past();
        subject.among(&["i", "we", "they", "he", "she"])
            || (subject.is_content() && if third_person { subject.capital } else { subject.text.ends_with('s') })
    };
    let claim_follows =
        words.get(at + 1).is_some_and(|next| next.is(Class::Determiner) || next.is(Class::Pronoun) || next.capital);
    claim_follows && subject.is_some_and(agrees)
}

pub(super) fn is_month(words: &[Word], at: usize) -> bool {
    let beside_figure = words.get(at + 1).is_none_or(|next| matches!(next.shape, Shape::Figure | Shape::Mark));
    let introduced = at.checked_sub(1).map(|before| &words[before]).is_some_and(|before| {
        words[at].capital || before.is(Class::Preposition) || before.among(&["the", "last", "next", "early", "late"])
    });
    beside_figure || introduced || words.get(at + 1).is_some_and(|next| next.among(&["is", "was", "'s"]))
}

/// The length of the hedge at word `at`, if a modal there guesses and does not permit, oblige or recall.
fn modal(words: &[Word], at: usize) -> Option<usize> {
    let word = &words[at];
    if !word.among(&["may", "must", "could", "should", "would", "ought", "can", "whether", "appear", "appears"]) {
        return None;
    }
    let negated = words.text(at + 1) == "not";
    let rest = words.after(at + 1 + usize::from(negated));
    let perfect = matches!(rest.text(0), "have" | "'ve") && rest.get(1).is_some_and(Word::is_past);
    let describes = rest.text(0) == "be"
        && rest
            .get(1)
            .is_some_and(|next| next.is(Class::State) || next.is(Class::Determiner) || next.text.ends_with("ing"));
    let is_rule = || {
        let addressed = words[..at].iter().any(|word| word.is(Class::Permitted));
        let subject = words[..at].last().is_some_and(|word| word.is(Class::Permitted));
        let acts = !rest.first().is_some_and(|verb| verb.is(Class::State));
        !perfect
            && !describes
            && ((subject && acts)
                || (words.has(Class::Rule) && (addressed || acts || rest.get(1).is_some_and(Word::is_past))))
    };
    let hedges = match &*word.text {
        "may" => !is_month(words, at) && !is_rule(),
        "must" => {
            (perfect
                || describes
                || (rest.text(0) == "be"
                    && words[..at].text(at.wrapping_sub(1)) == "it"
                    && !rest.get(1).is_some_and(Word::is_past)))
                && !words.has(Class::Rule)
        }
        // "could not connect" and "could be detected" say what was possible then.
        "could" => perfect || !(negated || is_past_ability(words, at) || is_purpose(words, at)),
        "should" | "ought" => !is_rule(),
        "would" => !matches!(rest.text(0), "like" | "love" | "rather" | "prefer") && !words[..at].has(Class::Reporting),
        "can" => negated && (perfect || (describes && rest.get(1).is_some_and(|next| next.is(Class::Determiner)))),
        "whether" => !words[..at].iter().any(|word| word.among(&["regardless", "irrespective", "depends", "decides"])),
        // "appears stale", but not "appears in the report".
        _ => rest.first().is_some_and(|next| next.is_content() || next.is(Class::Feeling)),
    };
    hedges.then_some(1 + usize::from(negated && word.span != words[at + 1].span))
}

/// "so we could test it".
fn is_purpose(words: &[Word], at: usize) -> bool {
    at > 2
        && words[at - 1].among(&["i", "we", "they", "you"])
        && words[at - 2].text == "so"
        && words[..at].iter().any(Word::is_past)
}

fn is_past_ability(words: &[Word], at: usize) -> bool {
    let passive = words.text(at + 1) == "be" && words.get(at + 2).is_some_and(Word::is_past);
    passive && words[..at].iter().any(|word| word.among(&["no", "was", "were", "neither"]))
}
