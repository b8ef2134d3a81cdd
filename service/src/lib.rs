//! The service layer: admission and orchestration, with one module for each group of operations.
//!
//! Every operation is a method of [`Service`] that takes the [`Call`] on whose behalf it runs. The faces can reach
//! nothing else, so none of them can skip a check.
//!
//! ```
//! use stemma_service::directory::PrincipalBatch;
//! use stemma_service::{Config, Service};
//! use stemma_graph::NewPrincipal;
//!
//! let folder = tempfile::tempdir()?;
//! let (service, key) = Service::open(Config::on(folder.path()))?;
//! let root = service.authenticate(&key)?;
//! let written = service.put_principals(&root, PrincipalBatch { principals: vec![NewPrincipal::new("user:ana")] })?;
//! assert_eq!(written.principals[0].id, "user:ana");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
pub mod agents;
pub mod audit;
pub mod backup;
mod caller;
pub mod changes;
pub mod console;
pub mod consolidation;
pub mod directory;
mod door;
#[cfg(doctest)]
mod door_tests;
pub mod entities;
pub mod erasure;
pub mod facts;
pub mod files;
mod gauges;
pub mod identity;
pub mod imports;
pub mod keys;
pub mod lineage;
pub mod manifests;
mod page;
pub mod recall;
pub mod review;
pub mod revocations;
pub mod runs;
pub mod sources;
pub mod tables;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use access::{Admitted, Call, Operation, Who};
pub use caller::Caller;
pub use page::Paging;
use stemma_graph::{Key, Result, Store, System, ledger};
use tokio::sync::watch;

#[derive(Clone)]
pub struct Config {
    /// The data folder.
    pub data: PathBuf,
    /// A PostgreSQL URL. Without one, the ledger is a SQLite file in the data folder.
    pub database: Option<String>,
    /// A key with every scope.
    pub root_key: Option<String>,
    /// Whether background work starts by itself. A single command does it only when asked to.
    pub serving: bool,
}

impl Config {
    /// For a single command on a data folder.
    pub fn on(data: &Path) -> Self {
        Self { data: data.into(), database: None, root_key: None, serving: false }
    }
}

/// What the parts of the service are started with. The background jobs get their [`System`] here.
pub(crate) struct Parts<'a> {
    pub config: &'a Config,
    pub store: &'a Arc<Store>,
    pub system: &'a System,
}

pub struct Service {
    // Dropped in this order: workers stop before what they use.
    erasure: erasure::State,
    consolidation: consolidation::State,
    changes: changes::State,
    recall: recall::State,
    runs: runs::State,
    identity: identity::State,
    console: console::State,
    backup: backup::State,
    roots: caller::Roots,
    door: door::Door,
    store: Arc<Store>,
    config: Config,
    closing: watch::Sender<bool>,
}

impl Service {
    /// Opens the store, creating it if need be. With the service comes a root key that lasts as long as this process.
    /// Only the opener gets it, who can read the data folder anyway.
    pub fn open(config: Config) -> Result<(Arc<Self>, String)> {
        let local_key = Key::new_secret();
        let roots = caller::Roots::new(config.root_key.as_deref(), &local_key)?;
        let (store, system) = stemma_knowledge::open_on(ledger::open(&config.data, config.database.as_deref())?)?;
        let parts = Parts { config: &config, store: &store, system: &system };
        let service = Arc::new(Self {
            erasure: erasure::State::default(),
            recall: recall::State::start(&parts)?,
            consolidation: consolidation::State::start(&parts)?,
            changes: changes::State::start(&parts)?,
            runs: runs::State::start(&parts)?,
            identity: identity::State::start(&parts)?,
            console: console::State::start(&parts)?,
            backup: backup::State::start(&parts)?,
            roots,
            door: door::Door::new(system),
            store,
            config,
            closing: watch::Sender::new(false),
        });
        erasure::resume(&service)?;
        Ok((service, local_key))
    }

    pub fn data_folder(&self) -> &Path {
        &self.config.data
    }

    /// Fails if the ledger cannot be reached.
    pub fn check_health(&self) -> Result<()> {
        self.store.snapshot().map(drop)
    }

    /// Tells streams and other long calls to end.
    pub fn close(&self) {
        self.closing.send_replace(true);
    }

    /// Resolves once [`Self::close`] has been called.
    pub fn closing(&self) -> impl Future<Output = ()> + use<> {
        let mut closing = self.closing.subscribe();
        async move { drop(closing.wait_for(|closing| *closing).await) }
    }
}
