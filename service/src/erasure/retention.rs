//! Retention periods, and the daily sweep that applies them.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use chrono::Utc;
use serde::{Deserialize, Serialize};
use stemma_graph::erasure::{Order, Retention, Targets};
use stemma_graph::{Result, Scope};
use stemma_runs::{Journal, RunStatus};
use utoipa::ToSchema;

use crate::{Caller, Service};

/// Each erasure rewrites the ledger's file and the index, so expiries are gathered for a day.
const SWEEP_EVERY: Duration = Duration::from_secs(24 * 60 * 60);
/// So that a server which is restarted daily still sweeps.
const FIRST_SWEEP_AFTER: Duration = Duration::from_secs(10 * 60);
/// How soon a file of withdrawals that could not be written is tried again.
const TICK: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sweep {
    /// Only count.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Swept {
    /// How many sources had expired, and were erased.
    pub sources: usize,
    /// How many more stay because of a legal hold.
    pub held: usize,
    pub receipts: usize,
}

/// Its thread ends when this is dropped. It is not joined, as the thread may be the one that drops it.
#[derive(Default)]
pub(super) struct Sweeper(OnceLock<Sender<()>>);

impl Sweeper {
    pub fn start(&self, service: &Arc<Service>) -> Result<()> {
        let (service, (alive, ended)) = (Arc::downgrade(service), channel());
        self.0.get_or_init(|| alive);
        std::thread::Builder::new().name("retention".into()).spawn(move || {
            let mut due = Instant::now() + FIRST_SWEEP_AFTER;
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout)
                && let Some(service) = service.upgrade()
            {
                if service.backup.is_behind() {
                    service.keep_withdrawals();
                }
                if Instant::now() >= due {
                    let swept =
                        service.expire(None, false).inspect_err(|error| tracing::error!(%error, "retention failed"));
                    due = Instant::now() + if swept.is_ok() { SWEEP_EVERY } else { FIRST_SWEEP_AFTER };
                }
            }
        })?;
        Ok(())
    }
}

impl Service {
    pub fn retention(&self, caller: &Caller) -> Result<Retention> {
        caller.require(Scope::Admin)?;
        Retention::of(self.records(&*self.store.snapshot()?))
    }

    pub fn set_retention(&self, caller: &Caller, retention: Retention) -> Result<Retention> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| retention.put(draft)).map(|()| retention)
    }

    /// Does now what a server does once a day.
    pub fn sweep(&self, caller: &Caller, sweep: Sweep) -> Result<Swept> {
        caller.require(Scope::Admin)?;
        self.expire(Some(caller), sweep.dry_run)
    }

    fn expire(&self, caller: Option<&Caller>, dry_run: bool) -> Result<Swept> {
        let _span = tracing::debug_span!("retention").entered();
        let (snapshot, system, now) = (self.store.snapshot()?, self.system_for_rules(), Utc::now());
        let (expired, held) = Retention::expired(&snapshot.unfiltered(system), now)?;
        if !dry_run && !expired.is_empty() {
            let order =
                Order { by: caller.and_then(|it| it.principal), reason: "The retention period ran out", dry_run };
            self.carry_out(caller, order, |view| {
                Ok(Targets { nodes: Retention::expired(view, now)?.0, ..Targets::default() })
            })?;
        }
        let runs = Journal::summaries(self.records(&snapshot), "").collect::<Result<Vec<_>>>()?;
        let open = runs.iter().filter(|run| run.status == RunStatus::Open).map(|run| run.id.to_string()).collect();
        Ok(Swept {
            sources: expired.len(),
            held: held.len(),
            receipts: self.store.expire_receipts(system, &open, dry_run)?,
        })
    }
}
