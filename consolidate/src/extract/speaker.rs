//! "I" becomes the speaker, so that a fact still says who when it is read alone.

use stemma_text::language::{Class, Shape, Word, WordSlice};

use super::Edit;

pub(super) fn edits(words: &[Word], name: &str) -> Vec<Edit> {
    let (mut edits, mut quoted) = (Vec::new(), false);
    for (at, word) in words.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| &words[before]);
        match &*word.text {
            "\"" => quoted = !quoted,
            // Inside a quotation, or after 张三说, "I" may be somebody else.
            _ if quoted => {}
            "我" if words.text(at + 1) != "们"
                && !word.within(Class::Literal)
                && !words[..at].has(Class::Reporting) =>
            {
                edits.push((word.span.clone(), name.to_owned()));
            }
            "i" if is_pronoun(before, words.after(at + 1)) => {
                let joint = before.is_some_and(|before| before.text == "and") && at == 2;
                edits.extend(subject(word, words.after(at + 1), name, joint));
            }
            "me" if !word.capital => edits.push((word.span.clone(), name.to_owned())),
            "my" => edits.push((word.span.clone(), format!("{name}'s"))),
            _ => {}
        }
    }
    edits
}

/// Not the numeral of "phase I" or "type I error".
fn is_pronoun(before: Option<&Word>, rest: &[Word]) -> bool {
    let Some(verb) = rest.iter().find(|word| !is_adverb(word)).filter(|word| word.shape == Shape::Letters) else {
        return false;
    };
    let known = [Class::Auxiliary, Class::Verb, Class::VerbOrNoun].iter().any(|&class| verb.is(class));
    let numbered =
        before.is_some_and(|word| word.among(&["phase", "type", "class", "part", "tier", "level", "stage", "grade"]));
    !numbered
        && !verb.among(&["is", "has"])
        && (known || verb.is_past() || before.is_none_or(|word| !word.is_content()))
}

fn is_adverb(word: &Word) -> bool {
    let listed =
        word.among(&["also", "just", "still", "now", "never", "always", "already", "often", "only", "no", "longer"]);
    listed || (word.text.ends_with("ly") && !word.among(&["apply", "reply", "supply", "rely", "fly"]))
}

/// The name for the pronoun, and its verb in the third person unless the subject is `joint` ("Li and I").
fn subject(pronoun: &Word, rest: &[Word], name: &str, joint: bool) -> Vec<Edit> {
    let renamed = (pronoun.span.clone(), name.to_owned());
    let Some(at) = rest.iter().position(|word| !is_adverb(word)).filter(|_| !joint) else { return vec![renamed] };
    let verb = &rest[at];
    let mut agreed = match &*verb.text {
        "am" | "'m" => "is".to_owned(),
        "have" | "'ve" => "has".to_owned(),
        "'ll" => "will".to_owned(),
        "'d" if rest.get(at + 1).is_some_and(Word::is_past) => "had".to_owned(),
        "'d" => "would".to_owned(),
        "do" => "does".to_owned(),
        "put" | "set" | "cut" | "hit" | "read" | "let" | "reset" => return vec![renamed],
        _ if verb.is(Class::Auxiliary) || verb.is_past() => return vec![renamed],
        plain => third_person(plain),
    };
    // The words of a contraction share its bytes.
    for more in rest[at + 1..].iter().take_while(|word| word.span == verb.span) {
        agreed = format!("{agreed} {}", more.text);
    }
    match verb.span.start <= pronoun.span.end {
        true => vec![(pronoun.span.start..verb.span.end, format!("{name} {agreed}"))],
        false => vec![renamed, (verb.span.clone(), agreed)],
    }
}

fn third_person(verb: &str) -> String {
    match verb.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "z", "o", "ch", "sh"].iter().any(|ending| verb.ends_with(ending)) => format!("{verb}es"),
        _ => format!("{verb}s"),
    }
}
