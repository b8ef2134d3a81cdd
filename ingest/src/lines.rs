//! JSON Lines: a source or a business event on each line.

use std::io::{BufRead, Read};

use chrono::DateTime;
use serde_json::{Map, Value};
use stemma_graph::{NewSource, PrincipalKind, Time};

use crate::listing::Entry;
use crate::protocol::{Item, Person, Put, Unit};
use crate::report::Verdict;
use crate::rules::Grant;
use crate::sync::{Halt, Run};
use crate::{Fault, limits, mail, text};

const STRETCH_LINES: usize = 1_000;
const STRETCH_BYTES: usize = 4 << 20;

/// The names that an event's fields go by, CloudEvents' among them.
const TYPES: [&str; 3] = ["type", "event_type", "event"];
const TIMES: [&str; 3] = ["occurred_at", "time", "timestamp"];
const PAYLOADS: [&str; 2] = ["data", "payload"];
/// The fields that an event shares with a source.
const SHARED: [&str; 9] =
    ["readers", "author", "title", "collection", "thread", "url", "authoritative", "derived_from", "revised_at"];

type Record = Map<String, Value>;

fn is_event(record: &Record) -> bool {
    let has = |names: &[&str]| names.iter().any(|name| record.contains_key(*name));
    has(&TYPES) && has(&TIMES)
}

/// Whether a file that starts so holds sources or events, and not the rows of a table.
pub(crate) fn holds_sources(head: &str) -> bool {
    // A table has one list of readers, so a file in which any line names its own is never taken for one.
    let is_source = |record: Record| record.contains_key("text") || record.contains_key("readers") || is_event(&record);
    let mut records = head.lines().filter_map(|line| serde_json::from_str(line).ok()).peekable();
    // If no line can be read, this reader says why.
    records.peek().is_none() || records.any(is_source)
}

pub(crate) fn import(run: &mut Run, entry: &Entry) -> Result<(), Halt> {
    run.long_file(entry, |run, file| {
        entry.lines(|input| {
            // A later line may replace an earlier one, so all that follows a change is applied again.
            let (mut so_far, mut number) = (run.key, 1_usize);
            for ordinal in 0_u64.. {
                let lines = next_stretch(input, number)?;
                if lines.is_empty() {
                    break;
                }
                so_far = so_far.of(&lines.iter().map(Vec::as_slice).collect::<Vec<_>>());
                let key = run.key.of(&[b"lines", entry.path.as_bytes(), &ordinal.to_le_bytes()]);
                if let Some(unit) = run.unit(key, run.fingerprint(entry, so_far.bytes())) {
                    import_stretch(run, entry, (number..).zip(&lines), Unit { file: Some(file), ..unit })?;
                }
                number += lines.len();
                run.advance(lines.iter().map(|line| line.len() as u64).sum());
            }
            Ok(())
        })
    })
}

fn next_stretch(input: &mut dyn BufRead, first: usize) -> Result<Vec<Vec<u8>>, Fault> {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    while lines.len() < STRETCH_LINES && bytes < STRETCH_BYTES {
        let mut line = Vec::new();
        if input.take(limits::LINE_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        if line.len() as u64 > limits::LINE_BYTES {
            let fault = Fault::TooLarge { what: "it", limit: limits::LINE_BYTES };
            return Err(Fault::malformed(format!("line {}: {fault}", first + lines.len())));
        }
        if first == 1 && lines.is_empty() && (line.starts_with(b"\xFF\xFE") || line.starts_with(b"\xFE\xFF")) {
            return Err(Fault::malformed("JSON Lines must be UTF-8, and this is UTF-16"));
        }
        bytes += line.len();
        lines.push(line);
    }
    Ok(lines)
}

fn import_stretch<'l>(
    run: &mut Run,
    entry: &Entry,
    lines: impl Iterator<Item = (usize, &'l Vec<u8>)>,
    mut unit: Unit,
) -> Result<(), Halt> {
    let (grant, is_known) = (run.grant(entry), run.is_known(unit.key));
    for (number, line) in lines {
        let line = text::decode(line).map_err(|fault| fault.to_string());
        if line.as_ref().is_ok_and(|line| line.trim().is_empty()) {
            continue;
        }
        match line.and_then(|line| read(&line, grant.ok(), run.scope.collection())) {
            Ok(put) if put.source.readers.is_empty() => {
                run.report.note(Verdict::HeldBack, &entry.path, format!("line {number}: it has no readers"));
                // What an earlier run stored of it must lose the readers that it had then.
                unit.items.extend(is_known.then_some(Item::Delete { id: put.source.id, at: None }));
            }
            Ok(put) => {
                put.source
                    .readers
                    .iter()
                    .chain(&put.source.author)
                    .filter_map(|name| person(name))
                    .try_for_each(|person| run.meet(person))?;
                unit.items.push(put.into());
            }
            Err(reason) => {
                run.report.note(Verdict::Failed, &entry.path, format!("line {number}: {reason}"));
                (unit.fingerprint, run.has_holes) = (None, true);
            }
        }
    }
    Ok(run.send(&entry.path, unit)?)
}

/// Someone whom a record names, unless the name is a group's or could be a mistake for one.
fn person(name: &str) -> Option<Person> {
    match PrincipalKind::of(name) {
        Some(PrincipalKind::Group) => None,
        Some(_) => Some(Person { id: name.to_owned(), aliases: Vec::new(), name: None, account: None }),
        None => mail::address(name).and_then(|address| mail::person_in(&address)),
    }
}

fn read(line: &str, grant: Option<&Grant>, collection: &str) -> Result<Put, String> {
    let mut record: Record = serde_json::from_str(line).map_err(|error| format!("not a JSON object: {error}"))?;
    record.retain(|_, value| !value.is_null());
    if is_event(&record) {
        record = event(record)?;
    }
    let revised_at = record.remove("revised_at").map(|at| time(&at, "revised_at")).transpose()?;
    if let Some(at) = record.get_mut("occurred_at") {
        *at = time(at, "occurred_at")?.to_rfc3339().into();
    }
    if let Some(id) = record.get_mut("id").filter(|id| id.is_number()) {
        *id = id.to_string().into();
    }
    record.entry("readers").or_insert_with(|| grant.map(|grant| grant.readers.clone()).unwrap_or_default().into());
    let mut source: NewSource =
        serde_path_to_error::deserialize(Value::Object(record)).map_err(|error| error.to_string())?;
    source.authoritative |= grant.is_some_and(|grant| grant.authoritative);
    let collection = grant.and_then(|grant| grant.collection.as_deref()).unwrap_or(collection);
    source.collection.get_or_insert_with(|| collection.to_owned());
    Ok(Put { revised_at: revised_at.map(|at| at.to_utc()), ..source.into() })
}

fn time(value: &Value, field: &str) -> Result<Time, String> {
    /// Seconds since 1970 reach this in the year 5138, and milliseconds did in 1973.
    const LEAST_MILLISECONDS: f64 = 1e11;
    /// Below this a number is more likely a date, as in 20260304.
    const LEAST_SECONDS: f64 = 1e8;
    let counted = || {
        let count = value.as_f64().filter(|&count| count >= LEAST_SECONDS)?;
        DateTime::from_timestamp_millis(if count < LEAST_MILLISECONDS { count * 1e3 } else { count } as i64)
    };
    let written = value.as_str().unwrap_or_default();
    let time =
        DateTime::parse_from_rfc3339(written).ok().or_else(|| text::time(written).or_else(counted).map(Time::from));
    time.ok_or_else(|| format!("{field}: {value} is not a clear time; write it as 2026-03-04T09:30:00Z"))
}

/// An event as the record of a source, whose text is its type and its fields.
fn event(mut record: Record) -> Result<Record, String> {
    let identity = blake3::hash(Value::Object(record.clone()).to_string().as_bytes());
    let mut source: Record = SHARED.iter().filter_map(|name| record.remove_entry(*name)).collect();
    let mut take = |names: &[&str]| names.iter().find_map(|name| record.remove(*name));
    let (kind, at) = (take(&TYPES).map(|kind| word(&kind)).unwrap_or_default(), take(&TIMES).unwrap_or_default());
    // An event's id is unique only within the system that made it.
    let own_id = take(&["id", "event_id"]).map_or_else(|| identity.to_hex()[..32].to_owned(), |id| word(&id));
    let system = take(&["source"]).map_or_else(|| kind.clone(), |system| word(&system));
    let (words, payload) = (take(&["text"]), take(&PAYLOADS));
    record.retain(|name, _| !matches!(name.as_str(), "specversion" | "datacontenttype" | "dataschema" | "kind"));
    let mut lines = vec![words.map_or_else(|| kind.clone(), |words| word(&words))];
    [Value::Object(record)].iter().chain(&payload).for_each(|fields| describe("", fields, &mut lines));

    source.entry("title").or_insert(kind.into());
    source.insert("id".into(), format!("event:{system}/{own_id}").into());
    source.insert("occurred_at".into(), time(&at, "time")?.to_rfc3339().into());
    source.insert("kind".into(), "event".into());
    source.insert("text".into(), lines.join("\n").into());
    Ok(source)
}

fn word(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A line for each value, named by its path. serde_json bounds the depth of this recursion.
fn describe(path: &str, value: &Value, lines: &mut Vec<String>) {
    // Each line repeats its path, so a long one must not multiply the text.
    let below = |name: &str| text::label(format!("{path}.{name}").trim_start_matches('.'));
    match value {
        Value::Null => {}
        Value::Object(fields) => fields.iter().for_each(|(name, field)| describe(&below(name), field, lines)),
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            (1_u32..).zip(items).for_each(|(place, item)| describe(&below(&place.to_string()), item, lines));
        }
        Value::Array(items) => lines.push(format!("{path}: {}", items.iter().map(word).collect::<Vec<_>>().join(", "))),
        _ if path.is_empty() => lines.push(word(value)),
        _ => lines.push(format!("{path}: {}", word(value))),
    }
}

#[cfg(test)]
mod tests {
    use stemma_graph::SourceKind;

    use super::*;
    use crate::samples::scrambles;

    fn source(line: &str) -> Result<NewSource, String> {
        let grant = Grant { readers: vec!["group:ops".into()], ..Grant::default() };
        read(line, Some(&grant), "feed").map(|put| put.source)
    }

    #[test]
    fn a_source_keeps_its_own_readers() {
        let own =
            source(r#"{"id": 7, "text": "Hi.", "occurred_at": "2026-03-04", "readers": ["user:a"], "url": null}"#);
        assert_eq!(own.map(|own| (own.id, own.readers)), Ok(("7".into(), vec!["user:a".into()])));
        assert_eq!(source(r#"{"id": "a", "text": "Hi.", "occurred_at": 1772616600}"#).unwrap().readers, ["group:ops"]);
    }

    #[test]
    fn a_misspelt_field_or_an_unclear_time_is_refused() {
        let misspelt = source(r#"{"id": "a", "text": "Hi.", "occurred_at": "2026-03-04", "reader": ["user:a"]}"#);
        assert!(misspelt.unwrap_err().contains("reader"));
        assert!(
            source(r#"{"id": "a", "text": "Hi.", "occurred_at": "03/04/2026"}"#).unwrap_err().contains("03/04/2026")
        );
    }

    #[test]
    fn an_event_is_told_field_by_field() {
        let event = source(
            r#"{"specversion": "1.0", "id": "9", "source": "erp", "type": "order.shipped", "time": "2026-03-04T09:30:00+08:00",
                "subject": "PO-7", "data": {"lines": [{"sku": "tea", "count": 4}], "tags": ["cold", "rush"]}}"#,
        )
        .unwrap();
        assert_eq!((event.id.as_str(), event.kind), ("event:erp/9", SourceKind::Event));
        let mut lines: Vec<&str> = event.text.lines().collect();
        lines[1..].sort_unstable();
        assert_eq!(
            lines,
            ["order.shipped", "lines.1.count: 4", "lines.1.sku: tea", "subject: PO-7", "tags: cold, rush"]
        );
    }

    #[test]
    fn any_record_is_refused_or_has_the_readers_that_it_was_given() {
        let fields = [
            r#""id": "a","#,
            r#""id": [],"#,
            r#""text": "t","#,
            r#""type": "e","#,
            r#""time": 1772616600000,"#,
            r#""occurred_at": "2026-03-04","#,
            r#""readers": ["user:a"],"#,
            r#""data": {"readers": ["everyone"]},"#,
        ];
        let mut accepted = 0;
        for fields in scrambles(&fields, 500) {
            let Ok(source) = source(&format!("{{{}}}", fields.trim_end_matches(','))) else { continue };
            assert_eq!(source.readers, [if fields.contains("user:a") { "user:a" } else { "group:ops" }], "{fields}");
            accepted += 1;
        }
        assert!(accepted > 50);
    }
}
