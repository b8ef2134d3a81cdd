//! Room rosters.

use anyhow::Result;
use clap::Subcommand;
use stemma_service::identity::{Roster, RosterEdit};

use crate::client::Route;
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Show or change who is in a room, which is the group `group:room/ROOM`
    Room {
        room: String,
        /// Replace its members
        #[arg(long, value_name = "PRINCIPAL", value_delimiter = ',')]
        members: Option<Vec<String>>,
        /// Someone who joined; an unknown name becomes a guest
        #[arg(long, value_name = "PRINCIPAL", value_delimiter = ',')]
        add: Vec<String>,
        /// Someone who left
        #[arg(long, value_name = "PRINCIPAL", value_delimiter = ',')]
        remove: Vec<String>,
    },
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self::Room { room, members, add, remove } = self;
        let (client, route) = (session.client()?, Route::new("/v1/rooms").join(&room));
        let roster: Roster = if members.is_none() && add.is_empty() && remove.is_empty() {
            client.get(route)?
        } else {
            client.post(route, &RosterEdit { members, add, remove })?
        };
        session.print(&roster, |roster| {
            roster.members.iter().fold(roster.group.clone(), |text, member| format!("{text}\n  {member}"))
        })
    }
}
