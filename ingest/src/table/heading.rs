//! What the words of a header or a file's name tell: field names, type names, identifiers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;
use stemma_knowledge::MAX_NAME_CHARS;

/// The word lists of `vocabulary.toml`, which describes each.
#[derive(Default, Deserialize)]
pub(super) struct Vocabulary {
    identifiers: Vec<String>,
    codes: Vec<String>,
    amounts: Vec<String>,
    names: BTreeSet<String>,
    pub yes: BTreeSet<String>,
    pub no: BTreeSet<String>,
    pub gaps: BTreeSet<String>,
    pub totals: BTreeSet<String>,
    pub sheets: BTreeSet<String>,
    singulars: BTreeMap<String, String>,
}

// The file is part of the build, and the tests below fail if it does not parse.
pub(super) static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(include_str!("vocabulary.toml")).unwrap_or_default());

/// `supplierID` and `Supplier ID` both give `supplier_id`.
pub(super) fn field_name(header: &str) -> String {
    let (mut name, mut previous) = (String::new(), ' ');
    for c in header.chars() {
        let starts_word = !previous.is_alphanumeric() || (previous.is_lowercase() && c.is_uppercase());
        if c.is_alphanumeric() {
            name.extend((starts_word && !name.is_empty()).then_some('_'));
            name.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        }
        previous = c;
    }
    if name.is_empty() { "unnamed".into() } else { name.chars().take(MAX_NAME_CHARS).collect() }
}

/// The form in which names are compared, so that `SUPPLIERID` finds `supplier_id`.
pub(super) fn letters(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).filter(|c| c.is_alphanumeric()).collect()
}

/// `north.order_details_2026_03` gives `order_detail`.
pub(super) fn type_name(table: &str) -> String {
    let mut words: Vec<&str> = table.rsplit('.').next().unwrap_or(table).split('_').collect();
    while words.len() > 1 && words.last().is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_digit())) {
        words.pop();
    }
    let last = singular(words.pop().unwrap_or_default());
    words.push(&last);
    words.join("_")
}

fn singular(word: &str) -> String {
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match VOCABULARY.singulars.get(word) {
        Some(singular) => singular.clone(),
        None if word.len() <= 3 || ends_with(&["ss", "us", "is"]) => word.into(),
        None if ends_with(&["ies"]) => format!("{}y", &word[..word.len() - 3]),
        None if ends_with(&["sses", "xes", "ches", "shes"]) => word[..word.len() - 2].into(),
        None => word.strip_suffix('s').unwrap_or(word).into(),
    }
}

/// Where the field's name is that of an identifier of `subject` (`supplier_id`; `id` for no subject): how likely a key
/// it is, lowest first.
pub(super) fn identifies(field: &str, subject: &str) -> Option<usize> {
    let field = letters(field);
    let rest = field.strip_prefix(&letters(subject))?;
    VOCABULARY.identifiers.iter().position(|word| word == rest)
}

pub(super) fn is_identifier(field: &str) -> bool {
    ends_in(field, &VOCABULARY.identifiers)
}

/// Whether digits in this field are a code, and so stay text.
pub(super) fn is_code(field: &str) -> bool {
    is_identifier(field) || ends_in(field, &VOCABULARY.codes)
}

/// Whether the field takes fractions even if today's numbers have none.
pub(super) fn is_amount(field: &str) -> bool {
    ends_in(field, &VOCABULARY.amounts)
}

pub(super) fn is_name(field: &str, type_name: &str) -> bool {
    let field = letters(field);
    let own = field.strip_prefix(&letters(type_name)).unwrap_or(&field);
    VOCABULARY.names.iter().any(|name| letters(name) == own)
}

fn ends_in(field: &str, words: &[String]) -> bool {
    let is_last = |word: &String| {
        field.strip_suffix(word.as_str()).is_some_and(|rest| rest.is_empty() || rest.ends_with('_') || !word.is_ascii())
    };
    words.iter().any(is_last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_from_headers_and_files() {
        assert_eq!(["shopID", " Unit price (€) ", "交货期"].map(field_name), ["shop_id", "unit_price", "交货期"]);
        let tables = ["categories", "order_lines_2026_03", "addresses", "people", "status", "2026"];
        assert_eq!(tables.map(type_name), ["category", "order_line", "address", "person", "status", "2026"]);
        assert!(is_code("postal_code") && is_code("供应商编号") && !is_code("paid"));
        assert!(is_name("shop_name", "shop") && !is_name("contact_name", "shop"));
    }
}
