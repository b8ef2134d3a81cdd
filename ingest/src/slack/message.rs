//! One entry of a day file.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::Value;
use stemma_graph::{NewSource, SourceKind};

use super::directory::{Channel, Directory, Profile};
use super::{markup, timestamp};
use crate::json::{list, present, string};
use crate::protocol::{Export, Item, Person, Put};
use crate::text;

/// The ends of the subtypes that only tell of a channel's housekeeping.
const NOTICES: [&str; 14] = [
    "_join",
    "_leave",
    "_archive",
    "_unarchive",
    "_name",
    "pinned_item",
    "bot_add",
    "bot_remove",
    "bot_enable",
    "bot_disable",
    "_convert_to_private",
    "_convert_to_public",
    "_posting_permissions",
    "message_replied",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    ts: Option<String>,
    subtype: Option<String>,
    user: Option<String>,
    bot_id: Option<String>,
    username: Option<String>,
    user_profile: Option<Profile>,
    bot_profile: Option<Profile>,
    text: Option<String>,
    blocks: Value,
    attachments: Value,
    files: Value,
    /// In exports of before 2018, the comment on a file.
    comment: Value,
    thread_ts: Option<String>,
    edited: Option<Box<Message>>,
    /// In a log of an edit or deletion: the message as it became, and as it was.
    message: Option<Box<Message>>,
    #[serde(alias = "previous_message")]
    original: Option<Box<Message>>,
    original_ts: Option<String>,
    deleted_ts: Option<String>,
}

pub(super) enum Reading {
    Skipped(&'static str),
    /// With its author.
    Item(Item, Option<Person>),
}

impl Message {
    fn time(&self) -> Option<DateTime<Utc>> {
        timestamp(present(&self.ts)?)
    }

    pub fn latest_time(&self) -> Option<DateTime<Utc>> {
        self.time().max(self.edited.as_ref().and_then(|edit| edit.time()))
    }

    /// The `ts` of the message that a log entry is about.
    fn target(&self) -> Option<String> {
        let nested = [&self.message, &self.original].into_iter().flatten().find_map(|message| present(&message.ts));
        present(&self.deleted_ts).or(present(&self.original_ts)).or(nested).or(present(&self.ts)).map(str::to_owned)
    }

    /// The message that a log of an edit leaves.
    fn after_edit(mut self) -> Self {
        let (ts, edit) = (self.target(), Self { ts: self.ts.take(), ..Self::default() });
        let before = self.original.take().unwrap_or_default();
        let mut after = self.message.take().map_or(Self { subtype: None, ..self }, |after| *after);
        (after.ts, after.edited) = (ts, after.edited.take().or(Some(edit.into())));
        // An admin who edits a message does not become its author.
        (after.user, after.thread_ts) = (before.user.or(after.user), before.thread_ts.or(after.thread_ts));
        after
    }

    pub fn read(self, channel: &Channel, directory: &Directory, export: &Export) -> Result<Reading, &'static str> {
        let id = |ts: &str| format!("slack:{}/{ts}", channel.id);
        let subtype = self.subtype.as_deref().unwrap_or_default();
        if NOTICES.iter().any(|notice| subtype.ends_with(notice)) {
            return Ok(Reading::Skipped("notices, such as joins"));
        }
        let occurred_at = self.time().ok_or("its `ts` is missing or is no time")?;
        match subtype {
            "message_changed" => return self.after_edit().read(channel, directory, export),
            "tombstone" | "message_deleted" => {
                let at = export.age.content.max(Some(occurred_at));
                return Ok(Reading::Item(Item::Delete { id: id(&self.target().unwrap_or_default()), at }, None));
            }
            _ => {}
        }
        let (id_of_this, revised_at) =
            (id(present(&self.ts).unwrap_or_default()), self.edited.as_ref().and_then(|e| e.time()));
        let words = self.words(directory);
        if words.is_empty() {
            let emptied = revised_at.map(|at| Reading::Item(Item::Delete { id: id_of_this, at: Some(at) }, None));
            return Ok(emptied.unwrap_or(Reading::Skipped("messages with no text")));
        }
        let author = present(&self.user).or(string(&self.comment["user"])).or(present(&self.bot_id));
        let profile = self.user_profile.as_ref().or(self.bot_profile.as_ref());
        let name = profile.and_then(Profile::name).or(present(&self.username));
        let is_event = subtype.ends_with("_topic") || subtype.ends_with("_purpose");
        let source = NewSource {
            kind: if is_event { SourceKind::Event } else { SourceKind::Message },
            author: author.map(str::to_owned),
            collection: Some(channel.name().to_owned()),
            thread: present(&self.thread_ts).map(id),
            ..NewSource::new(id_of_this, words, vec![channel.readers()], occurred_at.fixed_offset())
        };
        let put = Put { revised_at, export: Some(export.clone()), ..source.into() };
        Ok(Reading::Item(put.into(), author.map(|author| directory.mention(author, name))))
    }

    /// Slack shows the blocks if there are any; `text` is then only for notifications.
    fn words(&self, directory: &Directory) -> String {
        let mut parts = vec![markup::blocks(list(&self.blocks), directory)];
        if parts[0].trim().is_empty() {
            parts[0] = markup::plain(self.text.as_deref().unwrap_or_default(), directory);
        }
        // A preview of a link or of another message is not what this author said.
        let is_preview = |card: &&Value| {
            ["from_url", "original_url", "service_name"].iter().any(|field| string(&card[field]).is_some())
                || ["is_msg_unfurl", "is_share", "is_app_unfurl"].iter().any(|flag| card[flag] == true)
        };
        parts.extend(
            list(&self.attachments).iter().filter(|card| !is_preview(card)).map(|card| markup::card(card, directory)),
        );
        let names = list(&self.files).iter().filter_map(|file| string(&file["title"]).or(string(&file["name"])));
        parts.extend(names.map(|name| format!("[file: {name}]")));
        parts.retain(|part| !part.trim().is_empty());
        text::tidy(&parts.join("\n"))
    }
}
