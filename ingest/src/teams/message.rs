//! One `chatMessage`.

use chrono::{DateTime, Utc};
use serde_json::Value;
use stemma_graph::NewSource;

use super::page::time;
use super::roster;
use crate::document::html;
use crate::json::{list, string};
use crate::protocol::{Item, Person, Put};
use crate::{Fault, text};

pub(super) enum Reading {
    Skipped(&'static str),
    Deleted(Item),
    /// Without readers as yet, and with its author.
    Said(Box<Put>, Option<Person>),
}

/// Its chat or channel, if the message itself says.
pub(super) fn conversation(message: &Value) -> Option<&str> {
    string(&message["channelidentity"]["channelid"]).or(string(&message["chatid"]))
}

pub(super) fn latest_time(message: &Value) -> Option<DateTime<Utc>> {
    let fields = ["createdDateTime", "lastModifiedDateTime", "lastEditedDateTime", "deletedDateTime"];
    fields.iter().filter_map(|field| time(message, field).ok().flatten()).max()
}

pub(super) fn read(message: &Value, conversation: &str) -> Result<Reading, String> {
    let own_id = string(&message["id"]).ok_or("it has no id")?;
    // An id is a time in milliseconds, so it repeats from one conversation to another.
    let id = |id: &str| format!("teams:{conversation}/{id}");
    let deletion = || Reading::Deleted(Item::Delete { id: id(own_id), at: latest_time(message) });
    if time(message, "deletedDateTime")?.is_some() || is_blocked(&message["policyviolation"]) {
        return Ok(deletion());
    }
    // Unless a request asks for the newer values, Graph calls a system event `unknownFutureValue`.
    let is_notice = string(&message["messagetype"]).is_some_and(|kind| !kind.eq_ignore_ascii_case("message"));
    if is_notice || string(&message["body"]["content"]).is_some_and(|body| body.starts_with("<systemEventMessage")) {
        return Ok(Reading::Skipped("notices, such as joins"));
    }
    let created = time(message, "createdDateTime")?.ok_or("it has no createdDateTime")?;
    let revised_at = latest_time(message).filter(|&latest| latest > created);
    let subject = string(&message["subject"]).map(text::label);
    let words = words(message).map_err(|fault| fault.to_string())?;
    let Some(words) = Some(words).filter(|words| !words.is_empty()).or(subject.clone()) else {
        // An edit, or a policy against data loss, may have emptied a message that an earlier export had.
        return Ok(if revised_at.is_some() { deletion() } else { Reading::Skipped("messages with no text") });
    };
    let author = author(&message["from"]);
    let in_channel = string(&message["channelidentity"]["channelid"]).is_some();
    let source = NewSource {
        title: subject,
        author: author.as_ref().and_then(|author| author.aliases.first().cloned()),
        collection: Some(format!("teams:{conversation}")),
        thread: string(&message["replytoid"]).or(in_channel.then_some(own_id)).map(id),
        url: string(&message["weburl"]).map(str::to_owned),
        ..NewSource::new(id(own_id), words, Vec::new(), created.fixed_offset())
    };
    Ok(Reading::Said(Box::new(Put { revised_at, ..source.into() }), author))
}

/// Whether a policy against data loss keeps it from its readers. One that blocks only outsiders blocks all here, since a
/// roster does not say who is outside.
fn is_blocked(violation: &Value) -> bool {
    // Each is a set of flags, which the SDK may write as a number.
    let has = |field: &str, flag: &str, bits: u64| match &violation[field] {
        Value::String(flags) => flags.to_lowercase().contains(flag),
        flags => flags.as_u64().is_some_and(|flags| flags & bits != 0),
    };
    has("dlpaction", "blockaccess", 2 | 4) && !has("useraction", "override", 1)
}

fn author(from: &Value) -> Option<Person> {
    let identity =
        |kind: &str| Some(roster::person(string(&from[kind]["id"])?, string(&from[kind]["displayname"]), None));
    let agent = |app: Person| Person { id: app.id.replacen("user:", "agent:", 1), ..app };
    identity("user").or_else(|| identity("application").map(agent))
}

fn words(message: &Value) -> Result<String, Fault> {
    let (body, content) = (&message["body"], string(&message["body"]["content"]).unwrap_or_default());
    // The SDK may write the enumeration's number.
    let is_html =
        body["contenttype"] == 1 || string(&body["contenttype"]).is_some_and(|kind| kind.eq_ignore_ascii_case("html"));
    let mut parts = vec![if is_html { html::render(content)?.text } else { content.to_owned() }];
    // A quoted or forwarded message is an attachment too. It is left out, as it is not this author's.
    for attachment in list(&message["attachments"]) {
        match string(&attachment["contenttype"]).unwrap_or_default() {
            "reference" => parts.extend(string(&attachment["name"]).map(|name| format!("[file: {name}]"))),
            card if card.contains(".card.") => {
                let content = string(&attachment["content"]).and_then(|card| serde_json::from_str(card).ok());
                card_words(&content.unwrap_or_default(), &mut parts);
            }
            _ => {}
        }
    }
    Ok(text::tidy(&parts.join("\n")).trim().to_owned())
}

/// serde_json bounds the depth of this recursion.
fn card_words(node: &Value, parts: &mut Vec<String>) {
    match (string(&node["title"]), string(&node["value"])) {
        (Some(title), Some(value)) => parts.push(format!("{title}: {value}")),
        (title, _) => parts
            .extend([title, string(&node["subtitle"]), string(&node["text"])].into_iter().flatten().map(str::to_owned)),
    }
    for field in ["body", "items", "columns", "facts", "inlines", "sections", "rows", "cells"] {
        list(&node[field]).iter().for_each(|child| card_words(child, parts));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::page::Page;
    use super::*;
    use crate::samples::scrambles;

    fn readings(value: Value) -> Vec<Result<Reading, String>> {
        Page::of(value).unwrap().messages().map(|message| read(message, "19:c")).collect()
    }

    fn said(value: Value) -> NewSource {
        match readings(value).remove(0).unwrap() {
            Reading::Said(put, _) => put.source,
            _ => panic!("not a statement"),
        }
    }

    #[test]
    fn every_shape_of_file_gives_the_same_source() {
        let camel = json!({"id": "5", "replyToId": "4", "createdDateTime": "2026-03-04T09:30:00Z", "messageType": "message",
            "from": {"user": {"id": "u1"}}, "body": {"contentType": "html", "content": "<p>Hi <at id='0'>Bo</at> <emoji alt='🙂'></emoji>"}});
        let pascal = json!({"Id": "5", "ReplyToId": "4", "CreatedDateTime": "/Date(1772616600000)/", "DeletedDateTime": null,
            "From": {"Application": {"Id": null}, "User": {"Id": "u1"}}, "Body": {"ContentType": "Html", "Content": "Hi Bo 🙂"}});
        let source = said(camel.clone());
        assert_eq!((source.id.as_str(), source.text.as_str()), ("teams:19:c/5", "Hi Bo 🙂"));
        assert_eq!(source.thread.as_deref(), Some("teams:19:c/4"));
        for shape in
            [json!([camel]), json!({"value": [camel]}), json!([{"value": [camel]}]), json!({"Value": [pascal]})]
        {
            assert_eq!(said(shape), source);
        }
    }

    #[test]
    fn a_card_is_read_and_a_quoted_message_is_not() {
        let card = json!({"body": [{"text": "Build failed"}, {"facts": [{"title": "Branch", "value": "main"}]}]});
        let message = json!({"id": "5", "createdDateTime": "2026-03-04T09:30:00Z", "attachments": [
            {"contentType": "application/vnd.microsoft.card.adaptive", "content": card.to_string()},
            {"contentType": "messageReference", "content": "{\"messagePreview\": \"theirs\"}"}]});
        assert_eq!(said(message).text, "Build failed\nBranch: main");
    }

    #[test]
    fn whatever_else_it_has_a_deleted_message_is_never_a_statement() {
        let fields = [
            r#""createdDateTime": "2026-03-04T09:30:00Z","#,
            r#""deletedDateTime": "2026-03-05T00:00:00Z","#,
            r#""body": {"content": "words"},"#,
            r#""body": 4,"#,
            r#""from": [],"#,
            r#""attachments": [3],"#,
        ];
        for fields in scrambles(&fields, 300) {
            let reading = readings(serde_json::from_str(&format!(r#"{{{fields} "id": "5"}}"#)).unwrap()).remove(0);
            assert_eq!(matches!(reading, Ok(Reading::Deleted(_))), fields.contains("deleted"), "{fields}");
        }
    }
}
