//! Who is in a room, as the bot that sits in it reports.

use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Draft, Error, NewPrincipal, PrincipalId, PrincipalKind, Result};
use utoipa::ToSchema;

use crate::unused_id;

/// The groups that the scope `roster` reaches: those with an id or alias that starts so.
const ROOMS: &str = "group:room/";
const MOST_MEMBERS: usize = 100_000;

/// A change to a room's members. A name that the directory does not know becomes a guest, since leaving them out
/// would widen what the room is told.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RosterEdit {
    /// Replaces the list, before `add` and `remove` apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<Vec<String>>,
    pub add: Vec<String>,
    pub remove: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Roster {
    /// The group to name as `room`, or among a source's `readers`.
    pub group: String,
    pub members: Vec<String>,
}

impl Roster {
    pub fn read(directory: &Directory, room: &str) -> Result<Self> {
        let found = directory.find(&group_id(room)).ok_or_else(|| Error::not_found("room", room))?;
        Ok(Self::of(directory, found))
    }

    /// Creates the room if need be.
    pub fn edit(draft: &mut Draft, room: &str, edit: &RosterEdit) -> Result<Self> {
        let named = || edit.members.iter().flatten().chain(&edit.add);
        Error::check_limit("members", named().count() + edit.remove.len(), MOST_MEMBERS, "entries")?;
        let id = group_id(room);
        let kept = draft.directory().find(&id).filter(|_| edit.members.is_none());
        let mut members = kept.map(|room| draft.directory().get(room).members.clone()).unwrap_or_default();
        for name in named() {
            members.push(member_or_guest(draft, name).map_err(|error| error.at("members"))?);
        }
        let left: foldhash::HashSet<_> = edit.remove.iter().filter_map(|name| draft.directory().find(name)).collect();
        let members = Some(draft.directory().ids(members.into_iter().filter(|member| !left.contains(member))));
        let room = draft.put_principals(&[NewPrincipal { members, ..NewPrincipal::new(&id) }])?[0];
        Ok(Self::of(draft.directory(), room))
    }

    fn of(directory: &Directory, room: PrincipalId) -> Self {
        let room = directory.get(room);
        Self { group: room.id.clone(), members: directory.ids(room.members.iter().copied()) }
    }
}

fn group_id(room: &str) -> String {
    format!("{ROOMS}{}", room.strip_prefix(ROOMS).unwrap_or(room))
}

fn member_or_guest(draft: &mut Draft, name: &str) -> Result<PrincipalId> {
    if let Some(known) = draft.directory().find(name) {
        return Ok(known);
    }
    let guest = match PrincipalKind::of(name) {
        // An empty group would stand for people who are there all the same.
        Some(PrincipalKind::Group) => return draft.directory().resolve(name),
        Some(_) => NewPrincipal::new(name),
        None => {
            let id = unused_id(draft.directory(), &format!("user:{name}"));
            NewPrincipal { aliases: Some(vec![name.into()]), ..NewPrincipal::new(id) }
        }
    };
    Ok(draft.put_principals(&[NewPrincipal { external: Some(true), ..guest }])?[0])
}
