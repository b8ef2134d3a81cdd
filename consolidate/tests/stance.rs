//! The extractor against `claims.txt`, a set of made-up workplace lines, model-written and model-labelled.

use stemma_consolidate::{Utterance, extract};

fn label(text: &str) -> &'static str {
    let claims = extract(Utterance { text, speaker: None, at: chrono::DateTime::UNIX_EPOCH.into() });
    match claims.iter().any(|claim| claim.qualifier.is_some()) {
        true => "speculative",
        false if claims.is_empty() => "none",
        false => "stated",
    }
}

#[test]
fn each_line_gets_its_label() {
    let (mut wanted, mut wrong) = ("", Vec::new());
    for line in include_str!("claims.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        match line.strip_prefix("== ") {
            Some(section) => wanted = section,
            None if label(line) != wanted => wrong.push(format!("{} for {wanted}: {line}", label(line))),
            None => {}
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}
