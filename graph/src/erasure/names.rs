//! The names by which a person appears in text.

use std::ops::Range;

use serde_json::Value;
use stemma_text::{FoldedWords, fold_name};

use crate::{Data, Principal, PrincipalKind};

/// One character, so that no string outgrows its limit.
const STRUCK: &str = "█";

/// They match as whole words, whatever the case, accents, width or punctuation.
#[derive(Debug, Clone, Default)]
pub struct Names {
    pub(crate) folded: Vec<String>,
    /// Their principal's id, and the one that takes its place.
    pub(crate) renamed: Option<(String, String)>,
}

impl Names {
    /// A person's id, name and aliases, and `more`. Their name also counts with its last word first.
    pub fn of(person: &Principal, more: &[String]) -> Self {
        let turned = person.name.as_deref().and_then(|name| name.rsplit_once(' ')).map(|(a, b)| format!("{b} {a}"));
        let all = [&person.id].into_iter().chain(&person.name).chain(&turned).chain(&person.aliases).chain(more);
        let mut names: Vec<String> = all.map(|name| fold_name(name)).filter(|name| !name.is_empty()).collect();
        // Longest first, so that a full name is struck whole.
        names.sort_unstable_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        names.dedup();
        Self { folded: names, renamed: None }
    }

    /// As they are compared.
    pub fn folded(&self) -> &[String] {
        &self.folded
    }

    pub fn are_in(&self, text: &str) -> bool {
        !self.places(text).is_empty()
    }

    /// Where they stand in `text`, in order.
    pub(super) fn places(&self, text: &str) -> Vec<Range<usize>> {
        if self.folded.is_empty() {
            return Vec::new();
        }
        let (words, mut places, mut first) = (FoldedWords::of(text), Vec::new(), 0);
        while first < words.len() {
            let rest = words.folded(first, words.len() - 1);
            let starts_with =
                |name: &&String| rest.strip_prefix(*name).is_some_and(|r| r.is_empty() || r.starts_with(' '));
            if let Some(name) = self.folded.iter().find(starts_with) {
                let last = (first + name.matches(' ').count()).min(words.len() - 1);
                places.push(words.original(first, last));
                first = last;
            }
            first += 1;
        }
        places
    }

    /// A record's value with the names struck from its prose and the id replaced, if either is in it.
    pub(super) fn struck_from(&self, key: &str, data: &Data) -> Option<Data> {
        let mut value = data.tree();
        let (mut open, mut struck) = (vec![&mut value], false);
        while let Some(value) = open.pop() {
            match value {
                Value::Array(items) => open.extend(items),
                Value::Object(fields) => {
                    if let Some((old, new)) = &self.renamed
                        && let Some(value) = fields.remove(old)
                    {
                        fields.insert(new.clone(), value);
                        struck = true;
                    }
                    open.extend(fields.values_mut());
                }
                Value::String(text) if self.renamed.as_ref().is_some_and(|(old, _)| old == text) => {
                    self.renamed.iter().for_each(|(_, new)| text.clone_from(new));
                    struck = true;
                }
                Value::String(text) if is_prose(text) && !key.contains(text.as_str()) => {
                    for place in self.places(text).into_iter().rev() {
                        text.replace_range(place, STRUCK);
                        struck = true;
                    }
                }
                _ => {}
            }
        }
        struck.then(|| Data::from(&value))
    }
}

fn is_prose(text: &str) -> bool {
    PrincipalKind::of(text).is_none() && (text.contains([' ', '\n', '@']) || !text.is_ascii())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn names() -> Names {
        let mut person = Principal::new("user:ana", PrincipalKind::User);
        (person.name, person.aliases) = (Some("Ana Ruíz".into()), vec!["ana@example.com".into()]);
        Names::of(&person, &["安娜".into()])
    }

    #[test]
    fn names_match_as_whole_words_in_any_spelling() {
        for text in
            ["Ask ANA  RUIZ.", "Ruiz, Ana", "<Ana@Example.com>", "请问安娜在吗", "ana-ruiz.md", "Ana Ruiz's desk"]
        {
            assert!(names().are_in(text), "{text}");
        }
        for text in ["Diana Ruiz", "Ana Ruizhi", "Ana went home", "安全", ""] {
            assert!(!names().are_in(text), "{text}");
        }
    }

    #[test]
    fn names_match_as_recall_finds_them() {
        let names = Names::of(&Principal::new("user:lm", PrincipalKind::User), &["Łukasz Møller".into()]);
        assert!(names.are_in("Ask Lukasz Moller.") && names.are_in("ŁUKASZ MØLLER"));
    }

    #[test]
    fn a_record_keeps_its_ids() {
        let record = json!({ "by": "user:ana", "terms": ["Never mail Ana Ruiz or 安娜."] });
        let struck = names().struck_from("run/1", &Data::from(&record)).unwrap().tree();
        assert_eq!(struck, json!({ "by": "user:ana", "terms": ["Never mail █ or █."] }));
        assert_eq!(names().struck_from("run/1", &Data::from(&json!(["Never mail Bo."]))), None);
    }
}
