//! Principals and keys.

use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::{TimeDelta, Utc};
use clap::{Args, Subcommand};
use stemma_graph::{NewPrincipal, Scope};
use stemma_service::directory::{PrincipalBatch, PrincipalPage, PrincipalQuery};
use stemma_service::keys::{KeyInfo, KeyList, NewKey};

use crate::client::Route;
use crate::output::table;
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// List and change users, agents and groups
    #[command(subcommand)]
    Principals(Principals),
    /// Issue, list and revoke API keys
    #[command(subcommand)]
    Keys(Keys),
}

#[derive(Subcommand)]
pub enum Principals {
    /// List them all
    List,
    /// Show one, by its id or an alias
    Show { id: String },
    /// Create or update one. A list option replaces the list, and with no value empties it
    Set(Setting),
    /// Create or update those in a JSON Lines file, all or none
    Load { file: PathBuf },
}

#[derive(Args)]
pub struct Setting {
    /// user:…, agent:… or group:…
    id: String,
    #[arg(long)]
    name: Option<String>,
    /// Mail addresses, Slack ids and OIDC subjects
    #[arg(long, num_args = 0.., value_delimiter = ',')]
    aliases: Option<Vec<String>>,
    /// Such as verifier or releaser
    #[arg(long, num_args = 0.., value_delimiter = ',')]
    roles: Option<Vec<String>>,
    /// A group's users, agents and groups
    #[arg(long, num_args = 0.., value_delimiter = ',')]
    members: Option<Vec<String>>,
    /// Those whose reading rights an agent borrows when they ask
    #[arg(long, num_args = 0.., value_delimiter = ',')]
    acts_for: Option<Vec<String>>,
    /// false deactivates it
    #[arg(long)]
    active: Option<bool>,
    /// true makes it a guest, who is not in `everyone`
    #[arg(long)]
    external: Option<bool>,
}

#[derive(Subcommand)]
pub enum Keys {
    /// Issue a key and print its secret, which cannot be had again
    Create {
        /// The user or agent whose key it is
        principal: String,
        /// Of read, write, ingest, delegate, audit, admin and roster
        #[arg(long, value_delimiter = ',', default_value = "read", value_parser = scope)]
        scopes: Vec<Scope>,
        /// What it is for
        #[arg(long)]
        name: Option<String>,
        /// Let it expire after this many days
        #[arg(long)]
        days: Option<u16>,
    },
    /// List them, without their secrets
    List,
    /// End one, by its id
    Revoke { id: String },
}

fn scope(name: &str) -> Result<Scope, String> {
    let known = Scope::ALL.into_iter().find(|scope| scope.name() == name);
    known.ok_or_else(|| format!("the scopes are {}", Scope::ALL.map(Scope::name).join(", ")))
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Principals(command) => command.run(session),
            Self::Keys(command) => command.run(session),
        }
    }
}

impl Principals {
    fn run(self, session: &Session) -> Result<()> {
        let put = |principals| session.client_creating()?.post("/v1/principals", &PrincipalBatch { principals });
        let batch: PrincipalBatch = match self {
            Self::List => {
                let (client, mut principals) = (session.client()?, Vec::new());
                let mut query = PrincipalQuery { limit: Some(10_000), ..PrincipalQuery::default() };
                loop {
                    let page: PrincipalPage = client.get(Route::new("/v1/principals").with(&query)?)?;
                    principals.extend(page.principals);
                    query.cursor = page.next;
                    if query.cursor.is_none() {
                        break PrincipalBatch { principals };
                    }
                }
            }
            Self::Show { id } => {
                let principal = session.client()?.get(Route::new("/v1/principals").join(&id))?;
                return session
                    .print(&principal, |principal| principal_table(std::slice::from_ref(principal), usize::MAX));
            }
            Self::Set(Setting { id, name, aliases, roles, members, acts_for, active, external }) => {
                put(vec![NewPrincipal { id, name, aliases, roles, active, external, members, acts_for }])?
            }
            Self::Load { file } => {
                let text = std::fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let records = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
                put(records.collect::<Result<_, _>>().with_context(|| file.display().to_string())?)?
            }
        };
        session.print(&batch, |batch| principal_table(&batch.principals, 4))
    }
}

/// Lists are cut after `most` entries.
fn principal_table(principals: &[NewPrincipal], most: usize) -> String {
    let row = |principal: &NewPrincipal| {
        let mut notes = Vec::new();
        notes.extend((principal.active == Some(false)).then(|| "inactive".to_owned()));
        notes.extend((principal.external == Some(true)).then(|| "external".to_owned()));
        let NewPrincipal { roles, aliases, members, acts_for, .. } = principal;
        for (label, list) in [("roles", roles), ("aliases", aliases), ("members", members), ("acts for", acts_for)] {
            let Some(list) = list.as_ref().filter(|list| !list.is_empty()) else { continue };
            let (shown, rest) = list.split_at(list.len().min(most));
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            notes.push(format!("{label}: {}{more}", shown.join(", ")));
        }
        vec![principal.id.clone(), principal.name.clone().unwrap_or_default(), notes.join("; ")]
    };
    table(&["id", "name", "notes"], principals.iter().map(row))
}

impl Keys {
    fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        match self {
            Self::Create { principal, scopes, name, days } => {
                let expires_at = days.map(|days| Utc::now() + TimeDelta::days(days.into()));
                let key: KeyInfo = client.post("/v1/keys", &NewKey { principal, scopes, name, expires_at })?;
                eprintln!("Issued {}. Keep its secret now: it cannot be shown again.", key.id);
                session.print(&key, |key| key.key.clone().unwrap_or_default())
            }
            Self::List => session.print(&client.get("/v1/keys")?, |list: &KeyList| {
                table(&["id", "principal", "scopes", "ends", "name"], list.keys.iter().map(key_row))
            }),
            Self::Revoke { id } => {
                client.delete(Route::new("/v1/keys").join(&id))?;
                session.print(&serde_json::json!({ "revoked": id }), |_| format!("Revoked {id}."))
            }
        }
    }
}

fn key_row(key: &KeyInfo) -> Vec<String> {
    let ends = match key.expires_at {
        _ if key.revoked => "revoked".into(),
        Some(expiry) => expiry.format("%Y-%m-%d %H:%M UTC").to_string(),
        None => "never".into(),
    };
    let scopes: Vec<&str> = key.scopes.iter().map(|scope| scope.name()).collect();
    vec![key.id.clone(), key.principal.clone(), scopes.join(","), ends, key.name.clone().unwrap_or_default()]
}
