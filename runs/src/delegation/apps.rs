//! Registered apps and jobs. Each call of one is a run, with a short-lived key for the rights that it may use.

use serde::{Deserialize, Serialize};
use stemma_graph::directory::Binding;
use stemma_graph::{Directory, Draft, Error, Key, Reader, Records, Result, Scope};
use utoipa::ToSchema;

use super::keys::{IssuedKey, KeyIssuer};
use crate::opening::{audience_of, open_for, unguessable_id};
use crate::{Actor, App, AppVersion, Audience, Name, Origin, Party, Registration};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AppApproval {
    /// The `hash` of the proposed version.
    pub hash: String,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AppCall {
    /// The `hash` of the version that is running.
    pub hash: String,
    /// For a `setuid` app: the operation that the key is wanted for.
    pub operation: Option<Name>,
    /// 900 by default, and a day at most.
    pub ttl_seconds: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AppList {
    pub apps: Vec<App>,
}

impl App {
    /// Whether the app is any of `who`'s business.
    fn concerns(&self, who: &Party, directory: &Directory) -> bool {
        self.registrations().any(|it| it.registered_by == *who || it.version.admits(who, directory))
    }

    /// The apps that concern the reader's asker. An admin gets all of them.
    pub fn list(records: &Records, directory: &Directory, reader: &Reader, is_admin: bool) -> Result<AppList> {
        let who = Party::of(reader.asker(), directory);
        let listed = |app: &App| is_admin || app.concerns(&who, directory);
        Ok(AppList { apps: App::all(records)?.into_iter().filter(listed).collect() })
    }

    /// Proposes a version. The one in force stays so until its owner approves this one.
    pub fn register(draft: &mut Draft, by: &Actor, id: &Name, mut version: AppVersion) -> Result<App> {
        version.resolve(draft.directory())?;
        if !by.id.is_person() {
            return Err(Error::Forbidden("an app is registered by a person".into()));
        }
        let mut app =
            App::get(draft.records(), id.as_str())?.unwrap_or(App { id: id.clone(), approved: None, proposed: None });
        if app.approved.as_ref().is_some_and(|approved| approved.version.owner != version.owner) {
            return Err(Error::Conflict(format!("owner: the app `{id}` has another, who must withdraw it first")));
        }
        let hash = version.hash();
        if app.registrations().all(|known| known.hash != hash) {
            let (registered_by, registered_at) = (by.id.clone(), draft.now());
            app.proposed = Some(Registration { hash, version, registered_by, registered_at, approved_at: None });
        }
        app.put(draft).map(|()| app)
    }

    pub fn approve(draft: &mut Draft, by: &Actor, id: &str, approval: &AppApproval) -> Result<App> {
        let mut app = find(draft, id, &by.id)?;
        let version = app.registrations().find(|it| it.hash == approval.hash).map(|it| &it.version);
        let version = version.ok_or_else(|| Error::not_found("version", &approval.hash).at("hash"))?;
        if version.owner != by.id {
            return Err(Error::Forbidden("only its owner approves an app, and never through an agent".into()));
        }
        if let Some(proposed) = app.proposed.take_if(|proposed| proposed.hash == approval.hash) {
            app.approved = Some(Registration { approved_at: Some(draft.now()), ..proposed });
        }
        app.put(draft).map(|()| app)
    }

    /// Ends the delegation, and every key that came of it.
    pub fn withdraw(draft: &mut Draft, by: &Actor, is_admin: bool, id: &str) -> Result<()> {
        let app = App::get(draft.records(), id)?.filter(|app| is_admin || app.concerns(&by.id, draft.directory()));
        let app = app.ok_or_else(|| Error::not_found("app", id))?;
        if !is_admin && app.registrations().next().is_none_or(|it| it.version.owner != by.id) {
            return Err(Error::Forbidden("only its owner or an admin withdraws an app".into()));
        }
        App { approved: None, proposed: None, ..app }.put(draft)
    }

    /// Opens the run for one call, whose caller is the reader's asker. Returns with whose rights the key reads, and the
    /// key. That goes to the app, so the call needs the app's own key or a run engine's.
    pub fn call(
        draft: &mut Draft,
        reader: &Reader,
        issuer: &KeyIssuer,
        id: &str,
        request: &AppCall,
    ) -> Result<(Party, IssuedKey)> {
        let (run, directory) = (unguessable_id("app")?, draft.directory());
        let (by, caller) = (&issuer.actor, Party::of(reader.asker(), directory));
        let app = find(draft, id, &caller)?;
        let unapproved = || Error::Forbidden(format!("hash: no active owner has approved this version of `{id}`"));
        let version = &app.in_force(&request.hash, directory).ok_or_else(unapproved)?.version;
        if by.id != version.agent || by.via.is_some() {
            return Err(Error::Forbidden(format!("this needs the key of `{}`, or a run engine's", version.agent)));
        }
        if !version.admits(&caller, directory) {
            return Err(Error::Forbidden(format!("asker: `{caller}` is not among the app's `callers`")));
        }
        let as_owner = version.lends_owner(request.operation.as_ref());
        let asker = if as_owner { version.owner.clone() } else { caller.clone() };
        let binding = Binding {
            run: run.to_string(),
            asker: asker.principal(directory)?,
            agent: Some(reader.actor()),
            room: Vec::new(),
            // The owner's approval vouches for the app, as the owner's own key would.
            vouched: as_owner || reader.is_vouched(),
        };
        let audience = Audience { owner: asker.clone(), ..audience_of(reader, directory) };
        let only = request.operation.clone().filter(|operation| version.operations.contains(operation));
        let origin = Origin::App { app: app.id.clone(), version: request.hash.clone(), caller, only };
        let scopes: &[Scope] = if version.writes { &[Scope::Read, Scope::Write] } else { &[Scope::Read] };
        open_for(draft, run, audience, &format!("A call of the app {id}"), origin)?;
        let key = issuer.issue(draft, Key::new(reader.actor(), scopes), binding, request.ttl_seconds)?;
        Ok((asker, key))
    }
}

fn find(draft: &Draft, id: &str, who: &Party) -> Result<App> {
    let app = App::get(draft.records(), id)?.filter(|app| app.concerns(who, draft.directory()));
    app.ok_or_else(|| Error::not_found("app", id))
}
