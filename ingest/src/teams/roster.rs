//! Who is in a chat or channel, and from when each of them may read it.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::page::time;
use crate::json::string;
use crate::protocol::{Conversation, Export, Group, Person};
use crate::{mail, text};

#[derive(Clone)]
pub(super) struct Member {
    pub person: Person,
    /// The start of the history that they were shown; `None` for all of it.
    since: Option<DateTime<Utc>>,
}

/// A roster holds other tenants' people too, and does not say which tenant is ours. So nobody becomes internal by it.
pub(super) fn person(id: &str, name: Option<&str>, email: Option<&str>) -> Person {
    let address = email.and_then(mail::address);
    Person {
        id: address.as_ref().map_or_else(|| format!("user:teams-{id}"), |address| format!("user:{address}")),
        aliases: std::iter::once(id.to_owned()).chain(address).collect(),
        name: name.map(text::label),
        account: None,
    }
}

pub(super) fn members(records: &[Value]) -> Result<Vec<Member>, String> {
    let member = |(record, id): (&Value, &str)| {
        let person = person(id, string(&record["displayname"]), string(&record["email"]));
        // Graph writes "all history" as the year 1.
        let since = time(record, "visibleHistoryStartDateTime")?.filter(|since| since.timestamp() > 0);
        Ok(Member { person, since })
    };
    records.iter().filter_map(|record| Some((record, string(&record["userid"])?))).map(member).collect()
}

pub(super) struct Roster {
    pub members: Vec<Member>,
    /// When its file was written.
    pub saved: DateTime<Utc>,
    starts: BTreeSet<DateTime<Utc>>,
}

impl Roster {
    pub fn new(members: Vec<Member>, saved: DateTime<Utc>) -> Self {
        Self { starts: members.iter().filter_map(|member| member.since).collect(), members, saved }
    }

    /// The one group that reads a message of this time. Since messages name a group and not its members, someone
    /// who leaves loses those that earlier exports brought, too.
    pub fn readers(&self, conversation: &str, at: DateTime<Utc>) -> String {
        history_group(conversation, self.starts.range(..=at).next_back().copied())
    }

    /// The room, and a group for each stretch of history, which holds the group of the stretch before it.
    pub fn conversation(&self, id: &str, export: Export) -> Conversation {
        let alias = |member: &Member| member.person.aliases[0].clone();
        let mut stretches = BTreeMap::from([(None, Vec::new())]);
        self.members.iter().for_each(|member| stretches.entry(member.since).or_default().push(alias(member)));
        let members = self.members.iter().map(alias).collect();
        let mut groups =
            vec![Group { id: format!("group:teams-{id}"), name: "Teams conversation".into(), members, since: None }];
        let mut earlier = None;
        for (since, mut members) in stretches {
            members.extend(earlier.replace(history_group(id, since)));
            groups.push(Group {
                id: history_group(id, since),
                name: "readers of a Teams conversation".into(),
                members,
                since: Some(since.unwrap_or_default()),
            });
        }
        Conversation { export, groups }
    }
}

fn history_group(conversation: &str, since: Option<DateTime<Utc>>) -> String {
    let from = since.map(|since| format!("-from-{}", since.timestamp_millis())).unwrap_or_default();
    format!("group:teams-{conversation}-readers{from}")
}
