//! Running the server.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use stemma_api::http::{Door, Tls};
use stemma_graph::Key;
use stemma_graph::ledger::private_file;
use stemma_service::{Config, Service};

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

/// Several times what one node can answer, so by default it stops only a client that has run away.
const USUAL_RATE: u32 = 20_000;

#[derive(Args)]
pub struct Listening {
    /// The address to listen on. Beyond loopback it needs TLS, or --behind-proxy
    #[arg(long, env = "STEMMA_LISTEN", default_value = "127.0.0.1:7370", value_name = "ADDRESS")]
    listen: String,
    /// Speak TLS, with the certificate chain in this PEM file
    #[arg(long, env = "STEMMA_TLS_CERT", requires = "tls_key", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, env = "STEMMA_TLS_KEY", requires = "tls_cert", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// State that a proxy in front of this server provides TLS
    #[arg(long, env = "STEMMA_BEHIND_PROXY")]
    behind_proxy: bool,
    /// Requests a second that each key may make
    #[arg(long, env = "STEMMA_RATE_LIMIT", default_value_t = USUAL_RATE, value_parser = clap::value_parser!(u32).range(1..))]
    rate_limit: u32,
}

impl Listening {
    /// Any free port on loopback.
    pub fn anywhere() -> Self {
        Self {
            listen: "127.0.0.1:0".into(),
            tls_cert: None,
            tls_key: None,
            behind_proxy: false,
            rate_limit: USUAL_RATE,
        }
    }

    /// The sockets to serve. The last is for commands on this machine, and speaks no TLS.
    fn doors(&self) -> Result<Vec<Door>> {
        let unusable = || format!("cannot listen on {}; choose another address with --listen", self.listen);
        let addresses: Vec<SocketAddr> = self.listen.to_socket_addrs().with_context(unusable)?.collect();
        let tls =
            self.tls_cert.as_ref().zip(self.tls_key.as_ref()).map(|(cert, key)| Tls::load(cert, key)).transpose()?;
        let on_loopback = addresses.iter().all(|address| address.ip().is_loopback());
        ensure!(
            on_loopback || tls.is_some() || self.behind_proxy,
            "{} is beyond loopback, where keys and content would travel in the clear; give --tls-cert and --tls-key, \
             or --behind-proxy if a proxy provides TLS",
            self.listen
        );
        let serves_commands = on_loopback && tls.is_none();
        let mut doors = vec![Door { listener: TcpListener::bind(&*addresses).with_context(unusable)?, tls }];
        if !serves_commands {
            doors.push(Door { listener: TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, tls: None });
        }
        Ok(doors)
    }
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Serve(listening) => {
                let server = Server::bind(session.config()?, &listening)?;
                tracing::info!("serving {} at {}", server.service.data_folder().display(), server.url);
                server.run()
            }
            Self::Openapi => Ok(say(&stemma_api::http::document().to_pretty_json()?)?),
        }
    }
}

/// An open store and a bound socket.
pub struct Server {
    pub service: Arc<Service>,
    /// A root key for this process.
    pub local_key: String,
    /// Where it listens.
    pub url: String,
    doors: Vec<Door>,
    rate_limit: u32,
}

impl Server {
    pub fn bind(config: Config, listening: &Listening) -> Result<Self> {
        let doors = listening.doors()?;
        let key_file = config.data.join("root.key");
        let stored = || std::fs::read_to_string(&key_file).ok().map(|key| key.trim().to_owned());
        let known = std::env::var("STEMMA_ROOT_KEY").ok().or_else(stored);
        let root_key = known.clone().unwrap_or_else(Key::new_secret);
        let (service, local_key) = Service::open(Config { root_key: Some(root_key.clone()), serving: true, ..config })?;
        if known.is_none() {
            write_private(&key_file, format!("{root_key}\n").as_bytes())?;
            tracing::info!("made a root key, which is in {}", key_file.display());
        }

        let url_of = |door: Option<&Door>| {
            let door = door.context("there is no socket")?;
            anyhow::Ok(format!("http{}://{}", if door.tls.is_some() { "s" } else { "" }, door.listener.local_addr()?))
        };
        let doorbell = Doorbell { url: url_of(doors.last())?, key: local_key.clone() };
        write_private(&Doorbell::path(service.data_folder()), &serde_json::to_vec(&doorbell)?)?;
        Ok(Self { service, local_key, url: url_of(doors.first())?, doors, rate_limit: listening.rate_limit })
    }

    /// Serves until the process is told to stop, or the service is closed.
    pub fn run(self) -> Result<()> {
        let Self { service, doors, rate_limit, .. } = self;
        let runtime = tokio::runtime::Runtime::new()?;
        let stopping = service.clone();
        runtime.spawn(async move {
            if stop_signal().await.is_ok() {
                tracing::info!("stopping");
                stopping.close();
            }
        });
        let served =
            runtime.block_on(stemma_api::http::serve(service.clone(), stemma_console::router(), doors, rate_limit));
        std::fs::remove_file(Doorbell::path(service.data_folder())).ok();
        runtime.shutdown_timeout(Duration::from_secs(1));
        Ok(served?)
    }
}

#[cfg(unix)]
pub async fn stop_signal() -> std::io::Result<()> {
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub use tokio::signal::ctrl_c as stop_signal;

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
