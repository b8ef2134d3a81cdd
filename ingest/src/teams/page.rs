//! One file of Microsoft Graph's JSON, as the REST API or the PowerShell SDK wrote it.

use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::{Map, Value};

use crate::json::{self, list, string};
use crate::listing::Entry;
use crate::{Fault, pattern, text};

static MESSAGES: LazyLock<Regex> = pattern!(
    r#"(?i)"(messageType|replyToId|chatId|channelIdentity)"\s*:|chatMessage|(chats|channels)\('[^"]*/messages"#
);
static MEMBERS: LazyLock<Regex> = pattern!(
    r#"(?is)conversationMember"|"visibleHistoryStartDateTime"|(chats|channels)\('[^"]*/members|"roles"\s*:.*"userId"\s*:"#
);
static BODY: LazyLock<Regex> =
    pattern!(r#"(?is)"createdDateTime"\s*:.*"contentType"\s*:|"contentType"\s*:.*"createdDateTime"\s*:"#);
static CONVERSATION: LazyLock<Regex> = pattern!(r"(?:chats|channels)\('([^']+)'\)");

/// Whether a file that starts so is for this reader.
pub(crate) fn is_graph_json(head: &str) -> bool {
    MESSAGES.is_match(head) || may_be_roster(head) || (BODY.is_match(head) && head.to_lowercase().contains("\"from\""))
}

pub(super) fn may_be_roster(head: &str) -> bool {
    MEMBERS.is_match(head)
}

pub(super) struct Page {
    /// With every field's name in lower case.
    pub records: Vec<Value>,
    /// The request that it answers.
    context: Option<String>,
    /// Whether another page follows it.
    pub continues: bool,
}

impl Page {
    pub fn read(entry: &Entry) -> Result<Self, Fault> {
        Self::of(json::read(entry)?)
    }

    pub fn of(value: Value) -> Result<Self, Fault> {
        let mut value = normalised(value);
        let context = string(&value["@odata.context"]).map(str::to_owned);
        let continues = string(&value["@odata.nextlink"]).is_some();
        let records = match value.get_mut("value").map_or(Value::Null, Value::take) {
            Value::Array(records) => records,
            _ => match value {
                Value::Array(records) => records,
                Value::Object(_) => vec![value],
                _ => return Err(Fault::malformed("expected a page of messages or members, a list of them, or one")),
            },
        };
        // A list of whole pages, as a script that follows the links may save them.
        if records.iter().any(|record| record["value"].is_array()) {
            let pages = records.into_iter().map(Self::of).collect::<Result<Vec<_>, _>>()?;
            let context = pages.first().and_then(|first| first.context.clone());
            let context = context.filter(|first| pages.iter().all(|page| page.context.as_ref() == Some(first)));
            return Ok(Self { records: pages.into_iter().flat_map(|page| page.records).collect(), context, continues });
        }
        Ok(Self { records, context, continues })
    }

    /// The chat or channel that the whole page is about.
    pub fn conversation(&self) -> Option<String> {
        let found = CONVERSATION.captures(self.context.as_deref()?)?;
        Some(percent_decode_str(&found[1]).decode_utf8_lossy().into_owned())
    }

    /// Whether it lists the members of something.
    pub fn is_roster(&self) -> bool {
        let is_member = |record: &Value| record.get("userid").is_some() && record.get("body").is_none();
        self.records.iter().any(is_member)
            || self.context.as_deref().is_some_and(|context| context.ends_with("/members"))
    }

    /// Whether it says what it is about. A team's members are not those of its private channels.
    pub fn has_context(&self) -> bool {
        self.context.as_deref().is_some_and(|context| context.contains("('"))
    }

    /// Its messages, each followed by the replies that came with it.
    pub fn messages(&self) -> impl Iterator<Item = &Value> {
        let is_message = |record: &&Value| record.get("userid").is_none() && record.get("chattype").is_none();
        let records = self.records.iter().filter(is_message).filter(|record| !record["members"].is_array());
        records.flat_map(|record| std::iter::once(record).chain(list(&record["replies"])))
    }
}

/// The SDK capitalises names, and keeps the fields of derived types under `AdditionalProperties`.
fn normalised(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(normalised).collect(),
        Value::Object(fields) => {
            let mut fields: Map<_, _> =
                fields.into_iter().map(|(name, field)| (name.to_lowercase(), normalised(field))).collect();
            if let Some(Value::Object(more)) = fields.remove("additionalproperties") {
                fields.extend(more);
            }
            Value::Object(fields)
        }
        other => other,
    }
}

/// `Ok(None)` if the field is absent. Windows PowerShell writes a time as `/Date(milliseconds)/`.
pub(super) fn time(record: &Value, field: &str) -> Result<Option<DateTime<Utc>>, String> {
    let value = &record[field.to_lowercase()];
    if value.is_null() || value == "" {
        return Ok(None);
    }
    let written = value.as_str().unwrap_or_default();
    let counted = || DateTime::from_timestamp_millis(written.strip_prefix("/Date(")?.strip_suffix(")/")?.parse().ok()?);
    text::time(written).or_else(counted).map(Some).ok_or_else(|| format!("{field}: {value} is not a clear time"))
}
