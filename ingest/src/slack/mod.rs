//! Slack exports: lists of people and conversations, and a folder of day files for each conversation.

mod directory;
mod markup;
mod message;

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, NaiveDate, Utc};

use self::directory::{Channel, Directory, Privacy, Public};
use self::message::Message;
use crate::listing::{Entry, extension, split, stem};
use crate::protocol::{self, ExportAge};
use crate::report::Verdict;
use crate::sync::{Failure, Halt, Run};
use crate::{Fault, json};

const USER_LISTS: [&str; 2] = ["org_users.json", "users.json"];
/// The files of an export that are known, and hold nothing to remember.
const LOGS: [&str; 6] = [
    "integration_logs.json",
    "canvases.json",
    "file_conversations.json",
    "huddle_transcripts.json",
    "lists.json",
    "content_flags.json",
];

/// The files of one export. An Enterprise Grid export is one of these for the organization, and one for each workspace.
#[derive(Default)]
pub(crate) struct Export<'a> {
    user_lists: Vec<&'a Entry>,
    channel_lists: Vec<(&'a Entry, Privacy)>,
    /// By the name of their folder.
    days: BTreeMap<&'a str, Vec<&'a Entry>>,
    others: Vec<&'a Entry>,
}

fn is_named(entry: &Entry, names: &[&str]) -> bool {
    names.iter().any(|name| entry.name().eq_ignore_ascii_case(name))
}

fn day(entry: &Entry) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(stem(entry.name()), "%Y-%m-%d").ok().filter(|_| extension(entry.name()) == "json")
}

fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| split(folder).0))
}

/// The exports among `entries`, and the entries that are in none.
pub(crate) fn find(entries: &[Entry]) -> (Vec<Export<'_>>, Vec<&Entry>) {
    let (mut exports, mut user_lists) = (BTreeMap::<&str, Export>::new(), HashMap::<&str, Vec<&Entry>>::new());
    for entry in entries {
        if let Some(privacy) = Privacy::of_list(entry.name()) {
            exports.entry(entry.folder()).or_default().channel_lists.push((entry, privacy));
        } else if is_named(entry, &USER_LISTS) {
            user_lists.entry(entry.folder()).or_default().push(entry);
        }
    }
    for entry in entries.iter().filter(|entry| day(entry).is_some() && !entry.folder().is_empty()) {
        let (root, channel) = split(entry.folder());
        if let Some(export) = exports.get_mut(root) {
            export.days.entry(channel).or_default().push(entry);
        }
    }
    for (root, export) in &mut exports {
        // Above a workspace, only the organization's list counts: another users.json is another export's.
        let counts = |list: &&&Entry| list.folder() == *root || is_named(list, &USER_LISTS[..1]);
        export.user_lists =
            ancestors(root).filter_map(|above| user_lists.get(above)).flatten().filter(counts).copied().collect();
    }
    let lists_slack_users = |list: &&Entry| list.head().contains("\"profile\"");
    exports.retain(|_, export| !export.days.is_empty() || export.user_lists.iter().any(lists_slack_users));

    let mut outside = Vec::new();
    for entry in
        entries.iter().filter(|entry| !is_named(entry, &USER_LISTS[..1]) || exports.is_empty()).collect::<Vec<_>>()
    {
        let Some(root) = ancestors(entry.folder()).find(|root| exports.contains_key(root)) else {
            outside.push(entry);
            continue;
        };
        let is_list =
            Privacy::of_list(entry.name()).is_some() || is_named(entry, &USER_LISTS) || is_named(entry, &LOGS);
        let is_read =
            if entry.folder() == root { is_list } else { day(entry).is_some() && split(entry.folder()).0 == root };
        exports.get_mut(root).filter(|_| !is_read).into_iter().for_each(|export| export.others.push(entry));
    }
    (exports.into_values().collect(), outside)
}

impl Export<'_> {
    /// The id of the workspace that it is from.
    pub fn workspace(&self) -> Option<String> {
        Directory::read(&self.user_lists).ok()?.home
    }

    /// An export carries no date of its own, so the latest time in it stands for one.
    fn age(&self, directory: &Directory, channels: &[Channel]) -> ExportAge {
        let days = || self.days.values().flatten();
        let last_day = days().filter_map(|entry| day(entry)).max();
        let last_files = days().filter(|entry| day(entry) == last_day).filter_map(|entry| json::read(entry).ok());
        let said = last_files.flat_map(|day: Vec<Message>| day).filter_map(|message| message.latest_time());
        let changed = channels.iter().filter_map(Channel::latest_time).chain(directory.latest_time());
        let file = self.channel_lists.iter().map(|(list, _)| list.modified).max().unwrap_or_default();
        ExportAge { content: said.chain(changed).max(), file }
    }
}

pub(crate) fn import(run: &mut Run, export: &Export) -> Result<(), Failure> {
    for entry in &export.others {
        run.pass_over(entry, Verdict::NotRead, "no part of a Slack export's conversations");
    }
    let mut directory = match Directory::read(&export.user_lists) {
        Ok(directory) => directory,
        Err((list, fault)) => {
            run.has_holes = true;
            run.pass_over(list, Verdict::Failed, format!("{fault}; none of this export was imported"));
            return Ok(());
        }
    };
    let mut channels = Vec::new();
    for &(list, privacy) in &export.channel_lists {
        run.attempt(list, |run| {
            channels.extend(Channel::read_list(list, privacy).inspect_err(|_| run.has_holes = true)?);
            Ok(())
        })?;
    }
    directory.name_channels(&channels);
    let mut age = export.age(&directory, &channels);
    age.content = run.options.exported_at.or(age.content);
    run.extend_horizon("slack:", age.content);
    directory.people(age).try_for_each(|person| run.meet(person))?;
    let public = directory.public(age);
    if let Public::Workspace(workspace) = &public {
        run.seat(workspace.clone())?;
    }

    let is_wanted = |run: &Run, channel: &Channel| channel.privacy != Privacy::Direct || run.options.direct_messages;
    let mut by_folder = HashMap::<&str, Vec<&Channel>>::new();
    for channel in &channels {
        channel.folder_names().for_each(|name| by_folder.entry(name).or_default().push(channel));
        if is_wanted(run, channel) {
            channel.members().try_for_each(|member| run.meet(directory.mention(member, None)))?;
            run.seat(channel.conversation(age, &public))?;
        }
    }
    for (folder, days) in &export.days {
        for entry in days {
            match by_folder.get(folder).map(Vec::as_slice) {
                Some([channel]) if is_wanted(run, channel) => {
                    run.attempt(entry, |run| import_day(run, entry, channel, &directory, age))?;
                }
                Some([_]) => {
                    run.keep(run.file_key(entry));
                    run.report.skip("days of direct messages (add --direct-messages)");
                }
                _ => {
                    run.pass_over(entry, Verdict::HeldBack, "the export's lists do not say who is in this conversation")
                }
            }
        }
    }
    Ok(())
}

fn import_day(
    run: &mut Run,
    entry: &Entry,
    channel: &Channel,
    directory: &Directory,
    age: ExportAge,
) -> Result<(), Halt> {
    // Who may read it lies in its groups, so a change of membership rewrites no message.
    let fingerprint = run.key.of(&[crate::sync::READERS_VERSION, channel.id.as_bytes(), entry.stamp.as_bytes()]);
    let Some(mut unit) = run.file_unit(entry, fingerprint) else { return Ok(()) };
    let export = protocol::Export { conversation: channel.key(), age };
    for (place, message) in json::read::<Vec<Message>>(entry)?.into_iter().enumerate() {
        let at = |reason| Fault::malformed(format!("message {}: {reason}", place + 1));
        match message.read(channel, directory, &export).map_err(at)? {
            message::Reading::Skipped(reason) => run.report.skip(reason),
            message::Reading::Item(item, author) => {
                author.map_or(Ok(()), |author| run.meet(author))?;
                unit.items.push(item);
            }
        }
    }
    Ok(run.send(&entry.path, unit)?)
}

/// A `ts`: seconds since 1970, and a fraction that makes it unique in its channel.
fn timestamp(ts: &str) -> Option<DateTime<Utc>> {
    let (seconds, fraction) = ts.split_once('.').unwrap_or((ts, "0"));
    let micros: u32 = format!("{fraction:0<6}").get(..6)?.parse().ok()?;
    DateTime::from_timestamp(seconds.parse().ok()?, micros * 1_000)
}
