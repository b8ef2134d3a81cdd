//! Sentences that give a field its value: "Acme's lead time is now 21 days".
//!
//! A slot holds words alone. Which entity and which declared field they name is settled for each reader, so a slot
//! depends on no name and no type. A later slot supersedes an earlier one, so only what has one value at a time is a
//! slot: a quantity, a date, a listed attribute, or something said to have changed.

use stemma_graph::fact::Slot;
use stemma_text::dates::Unit;
use stemma_text::language::{Class, Shape, Word, WordSlice};
use stemma_text::leading_number;

use super::dates::Dated;

/// Longer runs of words are a description, not a name, a field or a value. A Chinese character counts as half.
const LONGEST_PART: usize = 6;

/// The three parts of a slot, as runs of a sentence's words.
struct Parts<'w, 'a> {
    subject: &'w [Word<'a>],
    field: &'w [Word<'a>],
    value: &'w [Word<'a>],
    changed: bool,
}

pub(super) fn filled(sentence: &str, words: &[Word], dates: &[Dated]) -> Option<Slot> {
    if !words.has(Class::Becomes) && !words.has(Class::Changes) && !words.iter().any(|word| word.text == "has") {
        return None;
    }
    let is_date = |word: &Word| dates.iter().any(|date| words[date.words.clone()].span().contains(&word.span.start));
    let parts = words.split(|word| word.among(&[",", ";", ":"])).find_map(|clause| {
        let clause = clause.without_leading(&[Class::Hedge]);
        let clause = clause.after(usize::from(clause.text(0) == "that"));
        if clause.is_chinese() { chinese(clause, is_date) } else { english(clause) }
    })?;
    let before_value = &words[..words.iter().take_while(|word| word.span.start < parts.value.span().start).count()];
    // Denied, supposed and relayed values fill nothing. A hedge such as "I don't think" denies too.
    let denied = |word: &Word| word.starts(Class::Negation) && !word.within(Class::Literal);
    if before_value.iter().any(denied) || before_value.has(Class::Reporting) || words.iter().any(is_condition) {
        return None;
    }
    let Parts { subject, field, value, changed } = parts;
    let short = |part: &[Word]| {
        let halves: usize = part.iter().map(|word| if word.shape == Shape::Han { 1 } else { 2 }).sum();
        (1..=2 * LONGEST_PART).contains(&halves)
    };
    let named = subject.iter().any(Word::is_content) && !subject.iter().any(|word| word.is(Class::Pronoun));
    let date = dates.iter().find(|date| words[date.words.clone()].span().start == value.span().start);
    let value = if date.is_some() { value } else { bounded(value, is_date) };
    if !named || !short(subject) || !short(field) || (date.is_none() && !short(value)) {
        return None;
    }
    let judges = value.has(Class::Event) || value.iter().all(|word| word.within(Class::Feeling)) || denied(&value[0]);
    let value = match date {
        Some(date) if date.period.unit == Unit::Day => date.period.to_string(),
        Some(_) => return None,
        None if judges => return None,
        None => quantity(sentence, value).or_else(|| {
            (changed || field.closing(Class::Attribute).is_some()).then(|| sentence[value.span()].to_owned())
        })?,
    };
    let field = sentence[field.span()].to_lowercase().into();
    Some(Slot { subject: sentence[subject.span()].into(), field, value: value.into() })
}

fn is_condition(word: &Word) -> bool {
    word.among(&["if", "unless", "when"]) || (word.shape == Shape::Han && word.starts(Class::Subordinator))
}

/// A value up to whatever comments on it: "21 days | from 1 April".
fn bounded<'w, 'a>(value: &'w [Word<'a>], is_date: impl Fn(&Word) -> bool) -> &'w [Word<'a>] {
    let ends = |word: &Word| {
        let grammar = [Class::Onset, Class::Subordinator, Class::Hedge].iter().any(|&class| word.starts(class));
        grammar
            || is_date(word)
            || word.among(&[".", "!", "(", "now", "instead", "again", "on", "and", "but", "了", "吧", "啦"])
    };
    &value[..value.iter().skip(1).position(ends).map_or(value.len(), |at| at + 1)]
}

/// A number with at most a currency before it and a unit after it, with number words in digits.
fn quantity(sentence: &str, value: &[Word]) -> Option<String> {
    let figure = value.iter().take(2).position(|word| word.shape == Shape::Figure);
    let figure = figure.filter(|&at| at == 0 || value[0].shape == Shape::Mark || value[0].capital);
    let spelled = leading_number(value)
        .filter(|&(_, len)| value[len..].phrase(Class::Unit).is_some() || !value[0].is(Class::Determiner));
    let (digits, unit) = match (figure, spelled) {
        (Some(at), _) => (None, value.after(at + 1)),
        (_, Some((number, len))) => (Some(number), &value[len..]),
        _ => return None,
    };
    let comparative =
        unit.iter().any(|word| word.among(&["longer", "shorter", "higher", "lower", "more", "less", "old", "early"]));
    if unit.len() > 3 || comparative || unit.iter().any(|word| word.is(Class::Preposition) && word.text != "per") {
        return None;
    }
    Some(match digits {
        Some(number) => format!("{number} {}", &sentence[unit.span()]).trim_end().to_owned(),
        None => sentence[value.span()].to_owned(),
    })
}

fn english<'w, 'a>(clause: &'w [Word<'a>]) -> Option<Parts<'w, 'a>> {
    let verb = (1..clause.len()).find(|&at| {
        let word = &clause[at];
        word.text != "'s"
            && (word.starts(Class::Becomes)
                || word.is(Class::Changes)
                || (word.text == "has" && clause.text(at + 1) == "a"))
    })?;
    let padding = clause[..verb].iter().rev().take_while(|word| is_padding(word)).count();
    let (left, right) = (without_article(&clause[..verb - padding]), &clause[verb + 1..]);
    let position = |words: &[Word], text: &str| words.iter().position(|word| word.text == text);
    if clause[verb].text == "has" {
        let of = position(right, "of")?;
        return Some(Parts { subject: left, field: &right[1..of], value: &right[of + 1..], changed: false });
    }
    if let Some(copula) = clause[verb..].phrase(Class::Becomes) {
        let rest = &clause[verb + copula.len..];
        let value =
            rest.after(rest.iter().take_while(|word| is_padding(word) && !word.among(&["up", "down", "back"])).count());
        if !value.first().is_some_and(|word| word.is(Class::Changes)) {
            let changed =
                clause.iter().any(|word| word.text == "now") && value.iter().filter(|w| w.is_content()).count() == 1;
            let owned = owner(left).map(|(subject, field)| Parts { subject, field, value, changed });
            return role(left, value).or(owned);
        }
    }
    // "went up from 14 to 21 days", "raised its price to 41 dollars".
    let to = position(right, "to")?;
    let object = &right[..position(&right[..to], "from").unwrap_or(to)];
    let object = object.after(object.iter().take_while(|word| is_padding(word) || word.is(Class::Changes)).count());
    let (subject, field) = match object.text(0) {
        "" => owner(left)?,
        "its" | "their" => (left, &object[1..]),
        _ => owner(without_article(object))?,
    };
    let value = &right[to + 1..];
    let measured = value.iter().take(2).any(|word| word.shape == Shape::Figure);
    Some(Parts {
        subject,
        field,
        value,
        changed: !measured && clause[verb].among(&["changed", "switched", "updated", "set"]),
    })
}

fn is_padding(word: &Word) -> bool {
    word.is(Class::Presently) || word.within(Class::Hedge) || word.among(&["may", "could", "must", "should"])
}

fn without_article<'w, 'a>(words: &'w [Word<'a>]) -> &'w [Word<'a>] {
    words.after(usize::from(matches!(words.text(0), "the" | "our")))
}

/// The subject and the field of "Acme's lead time", "lead time for Acme" or "Acme lead time".
fn owner<'w, 'a>(words: &'w [Word<'a>]) -> Option<(&'w [Word<'a>], &'w [Word<'a>])> {
    if let Some(at) = words.iter().rposition(|word| word.among(&["'s", "'"])) {
        let field = &words[at + 1..];
        return Some((&words[..at], field.after(usize::from(matches!(field.text(0), "new" | "current")))));
    }
    if let Some(at) = words.iter().position(|word| word.among(&["of", "for", "at"])) {
        return Some((
            without_article(&words[at + 1..]),
            words[..at].after(usize::from(matches!(words.text(0), "new" | "current"))),
        ));
    }
    let name = words.iter().take_while(|word| word.capital).count();
    (name > 0 && words.len() - name >= 2).then(|| words.split_at(name))
}

/// "Mei is the CFO of Norvik": the value comes first. "A director of Norvik" is one of several.
fn role<'w, 'a>(holder: &'w [Word<'a>], title: &'w [Word<'a>]) -> Option<Parts<'w, 'a>> {
    let (subject, field) = owner(without_article(bounded(title, |_| false)))?;
    let single = field.phrase(Class::Attribute).is_some_and(|found| found.len == field.len());
    (single && holder.iter().all(|word| word.capital && word.is_content())).then_some(Parts {
        subject,
        field,
        value: holder,
        changed: false,
    })
}

fn chinese<'w, 'a>(clause: &'w [Word<'a>], is_date: impl Fn(&Word) -> bool) -> Option<Parts<'w, 'a>> {
    let (verb, becomes) = (2..clause.len()).find_map(|at| Some((at, clause[at..].phrase(Class::Becomes)?)))?;
    let mut left = &clause[..verb];
    // 交货期 | 从 14 天 | 改为, 交货期 | 下周起 | 已经 | 改为.
    left = &left[..left
        .iter()
        .skip(1)
        .position(|word| word.among(&["从", "由"]) || is_date(word))
        .map_or(left.len(), |at| at + 1)];
    while let Some(len) = left.closing(Class::Presently).or_else(|| left.closing(Class::Hedge)) {
        left = &left[..left.len() - len];
    }
    let (subject, field) = match left.iter().rposition(|word| word.text == "的") {
        Some(at) => (&left[..at], &left[at + 1..]),
        None => left.split_at(left.len() - left.closing(Class::Attribute)?),
    };
    let value = &clause[verb + becomes.len..];
    Some(Parts { subject, field, value: value.after(usize::from(value.text(0) == "了")), changed: becomes.len > 1 })
}
