//! Signed-in browsers and one-time links. Both live in this process alone, under the hash of their secret.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Key, Result};
use utoipa::ToSchema;

use crate::{Call, Caller, Parts, Service};

/// A working day.
const SESSION_LIFE: TimeDelta = TimeDelta::hours(8);
/// Long enough to read what a command printed before following it.
const LINK_LIFE: TimeDelta = TimeDelta::hours(1);
/// Past this a key's oldest goes, so that no key can fill the memory or push out another's.
const MOST_OF_ONE_KEY: usize = 100;

pub struct Session {
    /// Who signed in, and the reader with which the console opens.
    pub call: Call,
    /// Every form carries it, and no other site can read it.
    pub form_token: String,
    /// What the last action did, until the next page shows it.
    pub notice: Mutex<Option<String>>,
    expires_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConsoleLink {
    /// To follow the server's address. Whoever opens it first is signed in with the key that asked for it.
    pub path: String,
    pub expires_at: DateTime<Utc>,
}

#[derive(Default)]
struct Register(Mutex<foldhash::HashMap<[u8; 32], Arc<Session>>>);

impl Register {
    /// Returns the secret that finds it again.
    fn add(&self, call: Call, expires_at: DateTime<Utc>) -> String {
        let (mut sessions, now) = (self.0.lock(), Utc::now());
        sessions.retain(|_, session| now < session.expires_at);
        let is_same = |other: &Caller| other.key == call.caller.key && other.principal == call.caller.principal;
        let own = sessions.iter().filter(|(_, session)| is_same(&session.call.caller));
        let own: Vec<_> = own.map(|(hash, session)| (session.expires_at, *hash)).collect();
        if let Some((_, oldest)) = own.iter().min().filter(|_| own.len() >= MOST_OF_ONE_KEY) {
            sessions.remove(oldest);
        }
        let secret = random_token();
        let session = Session { call, form_token: random_token(), notice: Mutex::default(), expires_at };
        sessions.insert(Key::hash(&secret), Arc::new(session));
        secret
    }

    fn find(&self, secret: &str) -> Option<Arc<Session>> {
        self.0.lock().get(&Key::hash(secret)).filter(|session| Utc::now() < session.expires_at).cloned()
    }

    fn take(&self, secret: &str) -> Option<Arc<Session>> {
        self.0.lock().remove(&Key::hash(secret)).filter(|session| Utc::now() < session.expires_at)
    }
}

fn random_token() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}

#[derive(Default)]
pub(crate) struct State {
    sessions: Register,
    links: Register,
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
        let code = self.console.links.add(call.clone(), expires_at);
        Ok(ConsoleLink { path: format!("/console/enter?code={code}"), expires_at })
    }

    /// Uses up a link's code, and returns the call that asked for it.
    pub fn redeem_console_link(&self, code: &str) -> Result<Call> {
        let spent = "this link has been used or has expired; `stemma console` prints a new one";
        self.console.links.take(code).map(|link| link.call.clone()).ok_or_else(|| Error::Unauthenticated(spent.into()))
    }

    /// Returns the secret for the browser's cookie.
    pub fn open_session(&self, call: Call) -> Result<String> {
        self.check_may_sign_in(&call)?;
        Ok(self.console.sessions.add(call, Utc::now() + SESSION_LIFE))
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
        call.who.asker.iter().try_for_each(|_| call.reader(&snapshot).map(drop))
    }
}
