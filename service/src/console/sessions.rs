//! Who may sign a browser in, or make a one-time link that does.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Result};
use stemma_identity::sessions::{Holder, Sessions, random_token};
use utoipa::ToSchema;

use crate::{Call, Caller, Parts, Service};

/// A working day.
const SESSION_LIFE: TimeDelta = TimeDelta::hours(8);
/// Long enough to read what a command printed before following it.
const LINK_LIFE: TimeDelta = TimeDelta::hours(1);

pub struct Session {
    /// Who signed in, and the reader with which the console opens.
    pub call: Call,
    /// Every form carries it, and no other site can read it.
    pub form_token: String,
    /// What the last action did, until the next page shows it.
    pub notice: Mutex<Option<String>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConsoleLink {
    /// To follow the server's address. Whoever opens it first is signed in with the key that asked for it.
    pub path: String,
    pub expires_at: DateTime<Utc>,
}

fn holder(caller: &Caller) -> Holder {
    Holder { key: caller.key.clone(), principal: caller.principal }
}

#[derive(Default)]
pub(crate) struct State {
    sessions: Sessions<Arc<Session>>,
    links: Sessions<Call>,
}

impl State {
    pub fn start(_parts: &Parts) -> Result<Self> {
        Ok(Self::default())
    }
}

impl Service {
    /// A link that signs one browser in as the caller, viewing as the call's reader.
    pub fn console_link(&self, call: &Call) -> Result<ConsoleLink> {
        self.check_may_sign_in(call)?;
        let expires_at = Utc::now() + LINK_LIFE;
        let code = self.console.links.add(holder(&call.caller), call.clone(), expires_at);
        Ok(ConsoleLink { path: format!("/console/enter?code={code}"), expires_at })
    }

    /// Uses up a link's code, and returns the call that asked for it.
    pub fn redeem_console_link(&self, code: &str) -> Result<Call> {
        let spent = "this link has been used or has expired; `stemma console` prints a new one";
        self.console.links.take(code).ok_or_else(|| Error::Unauthenticated(spent.into()))
    }

    /// Returns the secret for the browser's cookie.
    pub fn open_session(&self, call: Call) -> Result<String> {
        self.check_may_sign_in(&call)?;
        let session = Arc::new(Session { call, form_token: random_token(), notice: Mutex::default() });
        Ok(self.console.sessions.add(holder(&session.call.caller), session, Utc::now() + SESSION_LIFE))
    }

    /// Its key is checked anew by each operation.
    pub fn session(&self, secret: &str) -> Option<Arc<Session>> {
        self.console.sessions.find(secret)
    }

    pub fn close_session(&self, secret: &str) {
        self.console.sessions.take(secret);
    }

    fn check_may_sign_in(&self, call: &Call) -> Result<()> {
        let snapshot = self.store.snapshot()?;
        call.caller.check_standing(&snapshot)?;
        if call.caller.is_agent(&snapshot) || call.run()?.is_some() {
            return Err(Error::Forbidden("the console is for people: it takes no agent's key and no run".into()));
        }
        call.who.asker.iter().try_for_each(|_| self.reader(call, &snapshot).map(drop))
    }
}
