//! The store: replays the ledger, hands out snapshots, and commits writes in groups.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::ledger::{self, Append, Lease, Ledger, Receipts};
use crate::replay::replay;
use crate::{Change, Draft, Error, Projection, Result, Snapshot, System};

/// A write that other nodes have outrun this often asks them to wait, or a slow plan might never commit.
const OUTRUNS_BEFORE_TURN: u32 = 2;
const TURN: Duration = Duration::from_secs(10);
const MOST_BACK_OFF: Duration = Duration::from_millis(20);

pub struct Store {
    pub(crate) system: System,
    ledger: Arc<dyn Ledger>,
    receipts: Receipts,
    /// What readers see: only what is durable.
    published: ArcSwap<Snapshot>,
    /// What the next write is planned on: also what is waiting for its sync.
    tip: Mutex<Tip>,
    /// Held while the ledger is appended to or caught up with. Taken before `tip`.
    syncing: Mutex<()>,
    publication: (Mutex<()>, Condvar),
}

struct Tip {
    snapshot: Snapshot,
    waiting: Vec<Append>,
    /// Shared by the writes in `waiting`, and set by whichever of them syncs the group.
    outcome: Arc<OnceLock<Result<()>>>,
}

impl Tip {
    fn at(snapshot: &Snapshot) -> Self {
        Self { snapshot: snapshot.clone(), waiting: Vec::new(), outcome: Arc::default() }
    }
}

impl Store {
    /// Opens the store in `folder` on SQLite, creating it if need be.
    pub fn open(folder: &Path, projection: impl Projection) -> Result<(Arc<Self>, System)> {
        Self::on(ledger::open(folder, None)?, projection)
    }

    /// A ledger of an earlier format is upgraded, once all of it has been read and found sound.
    pub fn on(ledger: Arc<dyn Ledger>, projection: impl Projection) -> Result<(Arc<Self>, System)> {
        let system = System::unique();
        let snapshot = replay(&*ledger, Snapshot::empty(system.clone(), projection))?;
        if ledger.upgrade()? {
            tracing::info!("upgraded the store to format {}, which earlier versions refuse", ledger::FORMAT);
        }
        let store = Self {
            system: system.clone(),
            receipts: Receipts::start(ledger.clone())?,
            ledger,
            tip: Mutex::new(Tip::at(&snapshot)),
            published: ArcSwap::from_pointee(snapshot),
            syncing: Mutex::default(),
            publication: Default::default(),
        };
        store.write(|draft| match draft.revision() {
            0 => draft.push(Change::Genesis { secret: rand::random() }),
            _ => Ok(()),
        })?;
        Ok((Arc::new(store), system))
    }

    /// The memory as of every write that has been acknowledged, by this node or any other.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let known = self.published.load().revision();
        if let Some(head) = self.ledger.head_elsewhere()?.filter(|&head| head > known) {
            let syncing = self.syncing.lock();
            if self.published.load().revision() < head {
                self.catch_up(&syncing)?;
            }
        }
        Ok(self.published.load_full())
    }

    /// Plans a write on the latest state and returns once it is durable. If `plan` fails, nothing is written.
    ///
    /// Plans run one at a time, so whatever one checks still holds when it commits. It runs again if another node
    /// commits first, so it must have no effect outside its draft.
    pub fn write<T, E: From<Error>>(&self, mut plan: impl FnMut(&mut Draft<'_>) -> Result<T, E>) -> Result<T, E> {
        let (mut outruns, mut has_turn) = (0, false);
        let written = loop {
            if let Some(written) = self.attempt(&mut plan).transpose() {
                break written;
            }
            outruns += 1;
            has_turn = outruns >= OUTRUNS_BEFORE_TURN && self.lease(Lease::Appending, TURN)?;
            if !has_turn {
                std::thread::sleep((Duration::from_millis(1) * (outruns - 1)).min(MOST_BACK_OFF));
            }
        };
        if has_turn {
            // If this fails, the turn ends by itself.
            self.lease(Lease::Appending, Duration::ZERO).ok();
        }
        written
    }

    /// `None` if another node committed first.
    fn attempt<T, E>(&self, plan: &mut impl FnMut(&mut Draft<'_>) -> Result<T, E>) -> Result<Option<T>, E>
    where
        E: From<Error>,
    {
        self.snapshot()?;
        let mut tip = self.tip.lock();
        let mut draft = Draft::new(self, tip.snapshot.clone());
        let answer = tracing::debug_span!("plan").in_scope(|| plan(&mut draft))?;
        if let Some((append, snapshot)) = draft.seal() {
            tip.waiting.push(append);
            tip.snapshot = snapshot;
        }
        // Even a plan that changed nothing may have answered from writes that are still waiting.
        let outcome = tip.outcome.clone();
        drop(tip);
        let syncing = self.syncing.lock();
        match outcome.get_or_init(|| self.sync(&syncing)) {
            Ok(()) => Ok(Some(answer)),
            Err(Error::Ledger(ledger::Error::Outrun)) => Ok(None),
            Err(error) => Err(error.clone().into()),
        }
    }

    /// As [`Self::write`]. With `dry_run`, the plan is carried out on a draft that is then thrown away.
    pub fn write_or_rehearse<T>(&self, dry_run: bool, mut plan: impl FnMut(&mut Draft<'_>) -> Result<T>) -> Result<T> {
        if !dry_run {
            return self.write(plan);
        }
        plan(&mut Draft::new(self, Snapshot::clone(&*self.snapshot()?)))
    }

    /// See [`Ledger::lease`].
    pub fn lease(&self, lease: Lease, term: Duration) -> Result<bool> {
        Ok(self.ledger.lease(lease, term)?)
    }

    /// Waits until this node knows a revision after `revision`, or for `patience`. It learns of other nodes' writes
    /// only through [`Self::snapshot`].
    pub fn wait_past(&self, revision: u64, patience: Duration) {
        let (lock, published) = &self.publication;
        published.wait_while_for(&mut lock.lock(), |()| self.published.load().revision() <= revision, patience);
    }

    pub fn receipts(&self) -> &Receipts {
        &self.receipts
    }

    /// The raw log, which holds all content.
    pub fn ledger(&self, system: &System) -> &dyn Ledger {
        system.check(&self.system);
        &*self.ledger
    }

    /// Appends every waiting write with one sync.
    fn sync(&self, syncing: &MutexGuard<'_, ()>) -> Result<()> {
        let (group, snapshot) = {
            let mut tip = self.tip.lock();
            tip.outcome = Arc::default();
            if tip.waiting.is_empty() {
                return Ok(());
            }
            (std::mem::take(&mut tip.waiting), tip.snapshot.clone())
        };
        let _span = tracing::debug_span!("sync", entries = group.len()).entered();
        match self.ledger.append(&group).map_err(Error::from) {
            Ok(()) => {
                self.publish(snapshot);
                Ok(())
            }
            Err(error) => {
                self.roll_back(&error);
                if matches!(error, Error::Ledger(ledger::Error::Outrun)) {
                    self.catch_up(syncing)?;
                }
                Err(error)
            }
        }
    }

    fn catch_up(&self, _syncing: &MutexGuard<'_, ()>) -> Result<()> {
        let known = self.published.load_full();
        let latest = replay(&*self.ledger, Snapshot::clone(&known))?;
        if latest.revision() > known.revision() {
            // Writes first: one that a reader of the new snapshot sends must not be planned on the old tip.
            let mut tip = self.tip.lock();
            std::mem::replace(&mut *tip, Tip::at(&latest))
                .outcome
                .get_or_init(|| Err(Error::Ledger(ledger::Error::Outrun)));
            self.publish(latest);
        }
        Ok(())
    }

    /// Fails the writes that were planned on top of something that did not commit.
    fn roll_back(&self, error: &Error) {
        let abandoned = std::mem::replace(&mut *self.tip.lock(), Tip::at(&self.published.load()));
        abandoned.outcome.get_or_init(|| Err(error.clone()));
    }

    fn publish(&self, mut snapshot: Snapshot) {
        snapshot.committed = true;
        self.published.store(Arc::new(snapshot));
        let (lock, published) = &self.publication;
        drop(lock.lock());
        published.notify_all();
    }
}
