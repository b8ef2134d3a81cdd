//! The mood of a Chinese clause, and the particles that hedge only sometimes.

use stemma_text::language::{Class, Shape, Word, WordSlice};

use super::{Mood, body};

/// The fewest characters of content in a clause with no verb that we know: about two words.
pub(super) const LEAST_CONTENT: usize = 4;

/// A clause that starts with a bare verb is an order only while it is short; a long one has that verb in its subject.
const LONGEST_BARE_ORDER: usize = 12;

/// The characters of a name between 听 and 说.
const LONGEST_INFORMANT: usize = 5;

pub(super) fn mood(clause: &[Word]) -> Mood {
    let body = spoken(body(clause));
    let content: usize =
        body.iter().filter(|word| word.is_content()).map(|w| if w.shape == Shape::Han { 1 } else { 2 }).sum();
    let verbs = body.iter().filter(|word| word.within(Class::Auxiliary) && !word.is(Class::Light)).count();
    let addressed = body.without_leading(&[Class::Feeling]);
    if body.is_empty() {
        Mood::Empty
    } else if (is_courtesy(body) || is_courtesy(addressed)) && !is_predicated(body) {
        Mood::Courtesy
    } else if asks(body) {
        Mood::Asks
    } else if orders(body) && !is_predicated(body) {
        Mood::Orders
    } else if guessed(body) >= LEAST_CONTENT || (guessed(body) > 0 && content > 0) {
        Mood::Declares
    } else if content < 2 {
        Mood::Empty
    } else if body[0].starts(Class::Subordinator) {
        Mood::Dependent
    } else if content + verbs > 2
        && [Class::Auxiliary, Class::Past, Class::Future, Class::Event].iter().any(|&c| body.has(c))
    {
        Mood::Declares
    } else {
        Mood::Fragment
    }
}

/// Whether 已 or 是 follows a subject, whose first word then only looks like a greeting or an order.
fn is_predicated(body: &[Word]) -> bool {
    let at = body.iter().skip(LEAST_CONTENT).position(|word| word.among(&["已", "是"]));
    at.is_some() && body.text(body.len() - 1) != "吧" && !body[0].among(&["请", "别", "不", "谢", "感", "记"])
}

/// How many characters a hedge in this clause applies to.
fn guessed(body: &[Word]) -> usize {
    let hedged = (0..body.len()).any(|at| is_hedge(body, at));
    body.iter().filter(|word| hedged && !word.within(Class::Hedge)).count()
}

/// Without the closing marks.
fn spoken<'w, 'a>(words: &'w [Word<'a>]) -> &'w [Word<'a>] {
    let closing = words.iter().rev().take_while(|word| matches!(word.shape, Shape::Mark | Shape::Handle)).count();
    &words[..words.len() - closing]
}

fn is_courtesy(body: &[Word]) -> bool {
    let closes = body.closing(Class::Pleasantry).is_some_and(|len| body.len() - len <= 3);
    body.phrase(Class::Pleasantry).is_some() || closes
}

fn asks(body: &[Word]) -> bool {
    let question_word = body.iter().position(|word| word.starts(Class::QuestionWord));
    let direct = question_word.is_some_and(|at| !body[..at].has(Class::Embedding) && !body[at].within(Class::Hedge));
    // 还在排查呢 reports; 那发票呢 asks.
    let progressive = body.text(body.len() - 1) == "呢" && body.iter().any(|word| word.among(&["在", "还", "着"]));
    // 能上线不 is short for 能不能上线.
    direct
        || (body.len() > 2 && body.text(body.len() - 1) == "不")
        || (body.closing(Class::Asking).is_some() && !progressive)
}

fn orders(body: &[Word]) -> bool {
    let leads = |class: Class| {
        let mut rest = body;
        loop {
            match rest.phrase(Class::Addressee) {
                _ if rest.phrase(class).is_some() && !rest[0].starts(Class::Relative) => return true,
                Some(addressee) => rest = &rest[addressee.len..],
                None => return false,
            }
        }
    };
    let reports = body.has(Class::Past) && body.text(body.len() - 1) != "吧";
    // With no subject before it, 把 orders even with 了: 先把服务停了.
    let disposes =
        body.without_leading(&[Class::Addressee]).first().is_some_and(|word| word.text == "把" && word.is(Class::Verb))
            && !body.has(Class::Relative);
    let first_person = body[0].text == "我";
    let proposes = body.text(body.len() - 1) == "吧" && !(0..body.len()).any(|at| is_hedge(body, at));
    let softened = body.has(Class::Briefly) && !reports;
    let bare =
        leads(Class::Verb) && !reports && body.len() <= LONGEST_BARE_ORDER && !body.after(2).has(Class::Auxiliary);
    let asked = body
        .windows(2)
        .any(|pair| pair[0].starts(Class::Request) && pair[0].text == "请" && pair[1].shape == Shape::Han);
    leads(Class::Request)
        || disposes
        || proposes
        || bare
        || (softened && !body.has(Class::Hedge))
        || (asked && !reports && !first_person)
}

fn is_hedge(words: &[Word], at: usize) -> bool {
    words[at].starts(Class::Hedge) || hedge(words, at).is_some()
}

/// The length of the hedge at character `at`: 应该 that expects and does not oblige, or 吧 that supposes.
pub(super) fn hedge(words: &[Word], at: usize) -> Option<usize> {
    match (words.text(at), words.text(at + 1)) {
        ("应", "该") => {
            let rest = spoken(words.after(at + 2));
            let obliges =
                words[..at].iter().any(|word| word.among(&["员", "工", "们", "人", "方"])) || rest.text(0) == "先";
            let expects = rest.last().is_some_and(|last| last.among(&["了", "吧", "的"])) || rest.has(Class::Relative);
            (expects || !obliges).then_some(2)
        }
        // 听老王说.
        ("听", _) if !words[at].within(Class::Literal) => words
            .after(at + 2)
            .iter()
            .take(LONGEST_INFORMANT)
            .position(|word| word.among(&["说", "讲", "提"]))
            .map(|verb| verb + 3),
        // 我想他们收到了 supposes; 我想要两台 and 我看了日志 do not.
        ("我", _) if words[at].starts(Class::Attitude) => {
            let subject = words
                .get(at + 2)
                .is_some_and(|next| next.among(&["他", "她", "它", "这", "那", "是", "也", "还", "不"]));
            (subject && words.after(at + 3).iter().any(|word| word.among(&["是", "了", "会", "要", "能", "已"])))
                .then_some(2)
        }
        ("吧", _) if !words[at].within(Class::Literal) => {
            let supposes = words[..at].iter().any(|word| word.among(&["是", "没", "在", "有"]))
                || words[..at].text(at.wrapping_sub(1)) == "了";
            supposes.then_some(1)
        }
        _ => None,
    }
}
