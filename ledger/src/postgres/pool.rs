//! Pooled connections to PostgreSQL, with TLS and a time limit on every statement.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::runtime::Runtime;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Config, NoTls, Row, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

/// Several nodes fit within PostgreSQL's default of 100 connections.
const MOST_CONNECTIONS: usize = 16;
const CONNECT_PATIENCE: Duration = Duration::from_secs(3);

pub(super) type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

pub(super) struct Pool {
    config: Config,
    tls: Option<MakeRustlsConnect>,
    /// The idle connections, and how many are in use.
    connections: Mutex<(Vec<Connection>, usize)>,
    freed: Condvar,
}

/// Its runtime runs only inside a call, on the caller's thread, so a statement costs no hand-over between threads.
struct Connection {
    client: Client,
    statements: foldhash::HashMap<&'static str, Statement>,
    runtime: Background,
}

/// A runtime that may be dropped on any thread, an async one too.
struct Background(Option<Runtime>);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Background {
    fn run<T>(&self, patience: Duration, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let timed =
            self.0.as_ref().and_then(|it| it.block_on(async { tokio::time::timeout(patience, work).await }).ok());
        let silent = || Error::Unavailable(format!("the database did not answer in {} s", patience.as_secs()));
        timed.ok_or_else(silent)?.map_err(|error| {
            // The server's detail may quote values, so only its main message is passed on.
            let cause = match (error.as_db_error(), std::error::Error::source(&error)) {
                (Some(refusal), _) => refusal.message().to_owned(),
                (None, Some(source)) => format!("{error}: {source}"),
                (None, None) => error.to_string(),
            };
            match error.code() {
                Some(&tokio_postgres::error::SqlState::UNIQUE_VIOLATION) => Error::Outrun,
                _ => Error::Unavailable(format!("the database cannot be used: {cause}")),
            }
        })
    }
}

impl Pool {
    /// Unless `url` sets `sslmode`, TLS is required for any host but this one. The server's certificate is always
    /// checked against the platform's roots, so libpq's `verify-ca` and `verify-full` mean the same as `require`.
    pub fn new(url: &str) -> Result<Self> {
        let url = url.replace("sslmode=verify-full", "sslmode=require").replace("sslmode=verify-ca", "sslmode=require");
        let mut config: Config = url.parse().map_err(|error: tokio_postgres::Error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            Error::Invalid(format!("--database must be like postgres://user:password@host/name: {cause}"))
        })?;
        if !url.contains("sslmode=") {
            let is_here = config.get_hosts().iter().all(is_this_machine) && config.get_hostaddrs().is_empty();
            config.ssl_mode(if is_here { SslMode::Disable } else { SslMode::Require });
        }
        // An acknowledged write must be durable, whatever the server's default is.
        let options = format!("{} -c synchronous_commit=on", config.get_options().unwrap_or_default());
        config.application_name("stemma").options(options.trim_start());
        stemma_outbound::install_tls();
        let no_roots =
            |_| Error::Invalid("there is no certificate to check the database's against; set SSL_CERT_FILE".into());
        let tls = (config.get_ssl_mode() != SslMode::Disable).then(MakeRustlsConnect::with_native_certs);
        let tls = tls.transpose().map_err(no_roots)?.map(|(tls, _)| tls);
        Ok(Self { config, tls, connections: Mutex::default(), freed: Condvar::new() })
    }

    /// Runs one statement, which is its own transaction: a node that stalls can hold no lock.
    pub fn query(&self, patience: Duration, sql: &'static str, values: Values<'_>) -> Result<Vec<Row>> {
        self.with(|connection| {
            let Connection { client, statements, runtime } = connection;
            runtime.run(patience, async {
                let statement = match statements.get(sql) {
                    Some(statement) => statement.clone(),
                    None => client.prepare(sql).await?,
                };
                client.query(&*statements.entry(sql).or_insert(statement), values).await
            })
        })
    }

    /// As [`Self::query`], for a statement that may run twice: a pooled connection may have died while it was idle.
    pub fn query_again(&self, patience: Duration, sql: &'static str, values: Values<'_>) -> Result<Vec<Row>> {
        let was_idle = !self.connections.lock().0.is_empty();
        self.query(patience, sql, values).or_else(|e| if was_idle { self.query(patience, sql, values) } else { Err(e) })
    }

    /// Runs statements without parameters, as one transaction.
    pub fn script(&self, patience: Duration, sql: &str) -> Result<()> {
        self.with(|connection| connection.runtime.run(patience, connection.client.batch_execute(sql)))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let idle = {
            let mut connections = self.connections.lock();
            self.freed.wait_while_for(&mut connections, |(_, busy)| *busy >= MOST_CONNECTIONS, CONNECT_PATIENCE);
            if connections.1 >= MOST_CONNECTIONS {
                return Err(Error::Unavailable("every connection to the database is busy".into()));
            }
            connections.1 += 1;
            connections.0.pop()
        };
        let mut connection = idle.map_or_else(|| self.connect(), Ok);
        let answer = connection.as_mut().map_err(|error| error.clone()).and_then(work);
        let mut connections = self.connections.lock();
        connections.1 -= 1;
        match answer {
            // Whatever broke this connection has most likely broken the others.
            Err(Error::Unavailable(_)) => connections.0.clear(),
            _ => connections.0.extend(connection),
        }
        self.freed.notify_one();
        answer
    }

    fn connect(&self) -> Result<Connection> {
        let runtime = Background(Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?));
        let client = runtime.run(CONNECT_PATIENCE, async {
            Ok(match self.tls.clone() {
                Some(tls) => driven(self.config.connect(tls).await?),
                None => driven(self.config.connect(NoTls).await?),
            })
        })?;
        Ok(Connection { client, statements: foldhash::HashMap::default(), runtime })
    }
}

fn driven((client, connection): (Client, impl Future<Output: Send> + Send + 'static)) -> Client {
    tokio::spawn(connection);
    client
}

fn is_this_machine(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}
