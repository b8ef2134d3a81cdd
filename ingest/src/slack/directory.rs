//! An export's lists of people and conversations.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::json::{self, nullable, present};
use crate::listing::Entry;
use crate::protocol::{Account, Conversation, Export, ExportAge, Group, Person};
use crate::{Fault, mail, text};

/// Slack's own voice, which is in every workspace but in no list, or listed as a person.
const SLACKBOT: &str = "USLACKBOT";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Profile {
    real_name: Option<String>,
    display_name: Option<String>,
    name: Option<String>,
    email: Option<String>,
    bot_id: Option<String>,
}

impl Profile {
    pub fn name(&self) -> Option<&str> {
        present(&self.real_name).or(present(&self.display_name)).or(present(&self.name))
    }
}

#[derive(Deserialize)]
struct User {
    id: String,
    team_id: Option<String>,
    name: Option<String>,
    real_name: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    profile: Profile,
    deleted: Option<bool>,
    is_bot: Option<bool>,
    is_restricted: Option<bool>,
    is_ultra_restricted: Option<bool>,
    is_stranger: Option<bool>,
    is_primary_owner: Option<bool>,
    #[serde(default)]
    updated: Value,
    /// Listed by the organization, whichever of its workspaces they are in.
    #[serde(skip)]
    in_organization: bool,
    /// Listed by the workspace.
    #[serde(skip)]
    in_workspace: bool,
    enterprise_user: Option<EnterpriseUser>,
}

#[derive(Deserialize)]
struct EnterpriseUser {
    #[serde(default, deserialize_with = "nullable")]
    teams: Vec<String>,
}

impl User {
    fn name(&self) -> Option<&str> {
        present(&self.real_name).or(self.profile.name()).or(present(&self.name))
    }

    fn is_guest(&self) -> bool {
        self.is_restricted == Some(true) || self.is_ultra_restricted == Some(true)
    }

    fn is_full_member_of(&self, team: &str) -> bool {
        let further = self.enterprise_user.iter().flat_map(|user| &user.teams);
        self.team_id.iter().chain(further).any(|own| own == team) && !self.is_guest() && self.is_stranger != Some(true)
    }
}

/// The workspace whose list this is. With shared channels it holds others' people too, who may outnumber its own.
fn own_team<'u>(users: impl Iterator<Item = &'u User>) -> Option<String> {
    let mut teams = BTreeMap::<&str, (bool, usize)>::new();
    for user in users.filter(|user| user.is_stranger != Some(true)) {
        if let Some(team) = present(&user.team_id) {
            let (is_owned, size) = teams.entry(team).or_default();
            (*is_owned, *size) = (*is_owned || user.is_primary_owner == Some(true), *size + 1);
        }
    }
    teams.into_iter().max_by_key(|&(_, rank)| rank).map(|(team, _)| team.to_owned())
}

/// Who may read a public channel without being in it.
pub(super) enum Public {
    Everyone,
    /// In an Enterprise Grid: the full members of the channel's workspace.
    Workspace(Conversation),
    /// In a Grid, where the export does not say whose channel it is.
    Unknown,
}

/// Slack writes times as numbers or as strings, in seconds or in milliseconds.
fn moment(value: &Value) -> Option<DateTime<Utc>> {
    const LEAST_MILLISECONDS: i64 = 100_000_000_000;
    let number = value.as_i64().or_else(|| value.as_str()?.parse().ok()).filter(|&number| number > 0)?;
    DateTime::from_timestamp_millis(if number < LEAST_MILLISECONDS { number * 1_000 } else { number })
}

#[derive(Default)]
pub(super) struct Directory {
    users: BTreeMap<String, User>,
    /// The names of the conversations that everyone may know of.
    public_channels: HashMap<String, String>,
    /// The workspace that made the export.
    pub home: Option<String>,
}

impl Directory {
    pub fn read<'a>(lists: &[&'a Entry]) -> Result<Self, (&'a Entry, Fault)> {
        let mut directory = Self::default();
        for &list in lists {
            let in_organization = list.name().to_lowercase().starts_with("org_");
            for user in json::read::<Vec<User>>(list).map_err(|fault| (list, fault))? {
                let user = directory.users.entry(user.id.clone()).or_insert(user);
                *(if in_organization { &mut user.in_organization } else { &mut user.in_workspace }) = true;
            }
        }
        directory.home = own_team(directory.users.values());
        Ok(directory)
    }

    pub fn public(&self, age: ExportAge) -> Public {
        if !self.users.values().any(|user| user.in_organization || user.enterprise_user.is_some()) {
            return Public::Everyone;
        }
        let listed = || self.users.values().filter(|user| user.in_workspace);
        let Some(team) = own_team(listed()) else { return Public::Unknown };
        let members = listed().filter(|user| user.is_full_member_of(&team)).map(|user| user.id.clone()).collect();
        let group = Group { id: format!("group:slack-{team}"), name: "a Slack workspace".into(), members, since: None };
        let export = Export { conversation: format!("slack:{team}"), age };
        Public::Workspace(Conversation { export, groups: vec![group] })
    }

    pub fn name_channels(&mut self, channels: &[Channel]) {
        let public = channels.iter().filter(|channel| channel.privacy == Privacy::Public);
        self.public_channels = public.map(|channel| (channel.id.clone(), channel.name().to_owned())).collect();
    }

    pub fn user_name(&self, id: &str) -> Option<&str> {
        self.users.get(id)?.name()
    }

    /// Slack itself shows a private channel's name only to its members.
    pub fn channel_name(&self, id: &str) -> Option<&str> {
        self.public_channels.get(id).map(String::as_str)
    }

    pub fn latest_time(&self) -> Option<DateTime<Utc>> {
        self.users.values().filter_map(|user| moment(&user.updated)).max()
    }

    pub fn people(&self, age: ExportAge) -> impl Iterator<Item = Person> {
        self.users.values().map(move |user| {
            let is_bot = user.is_bot == Some(true) || user.id == SLACKBOT;
            let address = present(&user.profile.email).and_then(mail::address).filter(|_| !is_bot);
            let is_ours = present(&user.team_id).is_none_or(|team| Some(team) == self.home.as_deref());
            let is_stranger = user.is_stranger == Some(true) || !(is_ours || user.in_organization);
            Person {
                id: address.as_ref().map_or_else(|| own_id(&user.id, is_bot), |address| format!("user:{address}")),
                aliases: [Some(user.id.clone()), address, present(&user.profile.bot_id).map(str::to_owned)]
                    .into_iter()
                    .flatten()
                    .collect(),
                name: user.name().map(text::label),
                account: (!is_stranger).then_some(Account {
                    guest: user.is_guest(),
                    deactivated: user.deleted == Some(true),
                    age,
                }),
            }
        })
    }

    /// Someone whom a message or a roster names, and the lists perhaps do not. A bot's id starts with `B`.
    pub fn mention(&self, id: &str, name: Option<&str>) -> Person {
        let is_bot = id.starts_with('B') || id == SLACKBOT;
        Person { id: own_id(id, is_bot), aliases: vec![id.to_owned()], name: name.map(text::label), account: None }
    }
}

fn own_id(id: &str, is_bot: bool) -> String {
    format!("{}:slack-{id}", if is_bot { "agent" } else { "user" })
}

/// In order of rising privacy.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Privacy {
    Public,
    /// A private channel or a group message.
    #[default]
    Private,
    Direct,
}

impl Privacy {
    pub fn of_list(name: &str) -> Option<Self> {
        let lists = [
            ("channels.json", Self::Public),
            ("groups.json", Self::Private),
            ("mpims.json", Self::Private),
            ("dms.json", Self::Direct),
        ];
        lists.into_iter().find(|(list, _)| name.eq_ignore_ascii_case(list)).map(|(_, privacy)| privacy)
    }
}

#[derive(Deserialize)]
pub(super) struct Channel {
    pub id: String,
    name: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    members: Vec<String>,
    is_private: Option<bool>,
    is_group: Option<bool>,
    is_mpim: Option<bool>,
    is_im: Option<bool>,
    #[serde(default)]
    created: Value,
    #[serde(default)]
    updated: Value,
    #[serde(skip)]
    pub privacy: Privacy,
}

impl Channel {
    /// Tools other than Slack's own list every kind in one file, so a flag can only make a conversation more private.
    pub fn read_list(list: &Entry, privacy: Privacy) -> Result<Vec<Self>, Fault> {
        let mut channels: Vec<Self> = json::read::<Option<_>>(list)?.unwrap_or_default();
        for channel in &mut channels {
            let flagged = match [channel.is_private, channel.is_group, channel.is_mpim].contains(&Some(true)) {
                _ if channel.is_im == Some(true) => Privacy::Direct,
                true => Privacy::Private,
                false => Privacy::Public,
            };
            channel.privacy = privacy.max(flagged);
            channel.name = channel.name.as_ref().map(|name| name.nfc().collect());
        }
        Ok(channels)
    }

    pub fn name(&self) -> &str {
        present(&self.name).unwrap_or(&self.id)
    }

    pub fn folder_names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.id.as_str()).chain(Some(self.name()).filter(|&name| name != self.id))
    }

    pub fn members(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(String::as_str).filter(|member| !member.is_empty())
    }

    pub fn latest_time(&self) -> Option<DateTime<Utc>> {
        moment(&self.created).max(moment(&self.updated))
    }

    pub fn key(&self) -> String {
        format!("slack:{}", self.id)
    }

    /// Every message names this one group, so a channel that turns private closes for all its history at once.
    pub fn readers(&self) -> String {
        format!("group:slack-{}-readers", self.id)
    }

    pub fn conversation(&self, age: ExportAge, public: &Public) -> Conversation {
        let room = format!("group:slack-{}", self.id);
        let outside = match public {
            Public::Everyone => vec!["everyone".into()],
            Public::Workspace(workspace) => workspace.groups.iter().map(|group| group.id.clone()).collect(),
            Public::Unknown => Vec::new(),
        };
        let readers = outside.into_iter().filter(|_| self.privacy == Privacy::Public).chain([room.clone()]);
        let name = text::label(&format!("#{}", self.name()));
        let groups = vec![
            Group {
                id: self.readers(),
                name: text::label(&format!("readers of {name}")),
                members: readers.collect(),
                since: None,
            },
            Group { id: room, name, members: self.members().map(str::to_owned).collect(), since: None },
        ];
        Conversation { export: Export { conversation: self.key(), age }, groups }
    }
}
