//! The run that an agent's connection is.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::{Result, Scope, Snapshot};

use crate::{Call, Service};

/// Whatever else its key may do, a model never writes as a connector or looks past the readers.
const TOOL_SCOPES: [Scope; 3] = [Scope::Read, Scope::Write, Scope::Delegate];
/// Without a session, nothing says when a model's context ends. All calls of one key and reader are then one run,
/// until they pause for this long.
const IDLE: TimeDelta = TimeDelta::hours(1);
/// A lease runs this much longer, so that it is written this often and not at each call.
const SLACK: TimeDelta = TimeDelta::minutes(10);

/// In the ledger, so that it holds on every node and across a restart.
#[derive(Serialize, Deserialize)]
struct Lease {
    session: String,
    until: DateTime<Utc>,
}

impl Lease {
    fn renewed(known: Option<Self>, now: DateTime<Utc>) -> Self {
        let session = known.filter(|known| now < known.until).map(|known| known.session);
        Self { session: session.unwrap_or_else(|| hex::encode(rand::random::<[u8; 16]>())), until: now + IDLE + SLACK }
    }
}

fn digest(snapshot: &Snapshot, parts: serde_json::Value) -> String {
    hex::encode(&snapshot.fingerprint(parts.to_string().as_bytes())[..16])
}

impl Service {
    /// Fails as every tool would if the call names no valid reader.
    pub fn check_reader(&self, call: &Call) -> Result<()> {
        self.reader(call, &*self.store.snapshot()?).map(drop)
    }

    /// `call` as its tools make it: in the run that it names or is bound to, or else in that of its `session`.
    pub fn connect(&self, call: &Call, session: Option<&str>) -> Result<Call> {
        let mut call = call.clone();
        call.caller.scopes.retain(|scope| TOOL_SCOPES.contains(scope));
        call.caller.require_any(&[Scope::Read, Scope::Write])?;
        if call.run()?.is_some() {
            return Ok(call);
        }
        // The key and the reader are part of the id, so no session leads into another's run.
        let snapshot = self.store.snapshot()?;
        let (reader, caller) = (self.reader(&call, &snapshot)?, &call.caller);
        let parties = serde_json::json!([caller.key, caller.principal, reader.asker(), reader.agent(), reader.room()]);
        let parties = digest(&snapshot, parties);
        let session = session.map_or_else(|| self.leased_session(&snapshot, &parties), |session| Ok(session.into()))?;
        let run = format!("mcp-{}", digest(&snapshot, [parties, session].into()));
        self.open_connection(&call, &run)?;
        call.in_run(Some(&run))
    }

    fn leased_session(&self, snapshot: &Snapshot, parties: &str) -> Result<String> {
        let key = format!("connection/lease/{parties}");
        match self.records(snapshot).get::<Lease>(&key)? {
            Some(lease) if Utc::now() + IDLE < lease.until => Ok(lease.session),
            _ => self.store.write(|draft| {
                let lease = Lease::renewed(draft.records().get(&key)?, draft.now());
                draft.put_record(&key, &lease).map(|()| lease.session)
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_ends_only_after_a_pause() {
        let start = Utc::now();
        let first = Lease::renewed(None, start);
        let session = first.session.clone();
        let busy = (1..=48).fold(first, |lease, hour| Lease::renewed(Some(lease), start + IDLE * hour));
        assert_eq!(busy.session, session);
        assert_ne!(Lease::renewed(Some(busy), start + IDLE * 50).session, session);
    }
}
