//! Running the server.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use stemma_api::{Config, Service};
use stemma_graph::Key;
use stemma_graph::ledger::private_file;

use crate::output::say;
use crate::session::{Doorbell, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Serve the API, MCP and the console, creating the store if need be
    ///
    /// The root key is STEMMA_ROOT_KEY or, without it, the file `root.key` that the first start makes in the data
    /// folder.
    Serve(Listening),
    /// Print the OpenAPI document
    Openapi,
}

#[derive(Args)]
pub struct Listening {
    /// The address to listen on
    #[arg(long, env = "STEMMA_LISTEN", default_value = "127.0.0.1:7370", value_name = "ADDRESS")]
    pub listen: String,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Serve(listening) => {
                let server = Server::bind(session.config()?, &listening)?;
                tracing::info!("serving {} at {}", server.service.config().data.display(), server.url);
                server.run()
            }
            Self::Openapi => Ok(say(&stemma_api::http::document().to_pretty_json()?)?),
        }
    }
}

/// An open store and a bound socket.
pub struct Server {
    pub service: Arc<Service>,
    /// Where this machine reaches it.
    pub url: String,
    listener: TcpListener,
}

impl Server {
    pub fn bind(config: Config, listening: &Listening) -> Result<Self> {
        let key_file = config.data.join("root.key");
        let stored = || std::fs::read_to_string(&key_file).ok().map(|key| key.trim().to_owned());
        let known = std::env::var("STEMMA_ROOT_KEY").ok().or_else(stored);
        let root_key = known.clone().unwrap_or_else(Key::new_secret);
        let service = Service::open(Config { root_key: Some(root_key.clone()), serving: true, ..config })?;
        if known.is_none() {
            write_private(&key_file, format!("{root_key}\n").as_bytes())?;
            tracing::info!("made a root key, which is in {}", key_file.display());
        }

        let listener = TcpListener::bind(&listening.listen)
            .with_context(|| format!("cannot listen on {}; choose another address with --listen", listening.listen))?;
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address = SocketAddr::from((Ipv4Addr::LOCALHOST, address.port()));
        }
        let url = format!("http://{address}");
        let doorbell = Doorbell { url: url.clone(), key: service.local_key().into() };
        write_private(&Doorbell::path(&service.config().data), &serde_json::to_vec(&doorbell)?)?;
        Ok(Self { service, url, listener })
    }

    /// Serves until the process is told to stop, or the service is closed.
    pub fn run(self) -> Result<()> {
        let Self { service, listener, .. } = self;
        let runtime = tokio::runtime::Runtime::new()?;
        listener.set_nonblocking(true)?;
        let stopping = service.clone();
        runtime.spawn(async move {
            if stop_signal().await.is_ok() {
                tracing::info!("stopping");
                stopping.close();
            }
        });
        let served = runtime.block_on(async {
            stemma_api::http::serve(service.clone(), tokio::net::TcpListener::from_std(listener)?).await
        });
        std::fs::remove_file(Doorbell::path(&service.config().data)).ok();
        runtime.shutdown_timeout(Duration::from_secs(1));
        Ok(served?)
    }
}

#[cfg(unix)]
async fn stop_signal() -> std::io::Result<()> {
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
use tokio::signal::ctrl_c as stop_signal;

/// Writes a file that only its owner can read, whole or not at all.
fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    let partial = path.with_extension("partial");
    let write = || {
        let mut file = private_file(&partial)?;
        file.set_len(0)?;
        file.write_all(content)?;
        file.sync_all()?;
        std::fs::rename(&partial, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
