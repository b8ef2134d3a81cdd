//! People, as mail names them.

use mail_parser::Address;

use crate::protocol::Person;
use crate::text;

/// RFC 5321 allows a path 256 bytes, of which two are its brackets.
const MOST_ADDRESS_BYTES: usize = 254;

/// `word` as an alias, if it is a mail address. Nothing else may name a reader: `To: everyone` is not the group.
pub(crate) fn address(word: &str) -> Option<String> {
    let word = word.trim().trim_matches(['<', '>', '(', ')', '"', '\'', ',', ';']);
    let (local, domain) = word.rsplit_once('@')?;
    let is_plain = !word.contains(|c: char| c.is_whitespace() || c.is_control() || matches!(c, ':' | '<' | '>'));
    (is_plain && !local.is_empty() && !domain.is_empty() && word.len() <= MOST_ADDRESS_BYTES)
        .then(|| word.to_lowercase())
}

fn person(address: String, name: Option<&str>) -> Person {
    let name = name.map(text::label).filter(|name| !name.is_empty() && !name.contains('@'));
    Person { id: format!("user:{address}"), aliases: vec![address], name, account: None }
}

/// The first person whose address is in free text, such as `Ana Ruiz <ana@example.org>`.
pub(crate) fn person_in(text: &str) -> Option<Person> {
    let name = text.split_once('<').map(|(name, _)| name);
    text.split(|c: char| c.is_whitespace() || c == '<').find_map(address).map(|address| person(address, name))
}

/// Some programs leave out the brackets or the commas, so an entry may be several words.
pub(super) fn people<'a>(headers: impl Iterator<Item = &'a Address<'a>>) -> Vec<Person> {
    let entries = headers.flat_map(Address::iter);
    let people = entries.flat_map(|entry| {
        let words = entry.address().or(entry.name()).unwrap_or_default().split_whitespace();
        words.filter_map(address).map(|address| person(address, entry.name()))
    });
    people.collect()
}

/// A sender as list archives write one, to keep it from harvesters: `ana at example.org (Ana Ruiz)`.
pub(super) fn disguised(header: &str) -> Option<Person> {
    let (written, name) = header.split_once('(').unwrap_or((header, ""));
    Some(person(address(&written.trim().replacen(" at ", "@", 1))?, Some(name.trim().trim_end_matches(')'))))
}
