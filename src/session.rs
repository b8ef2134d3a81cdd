//! The options that every command takes: which store it works on, who asks, and how to print.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Args;
use serde::{Deserialize, Serialize};
use stemma_graph::ledger::Sqlite;
use stemma_graph::{Error, ledger};
use stemma_service::{Config, Service, Who};

use crate::client::Client;
use crate::output;

/// The person who uses a data folder alone, with no directory to set up.
pub const ME: &str = "user:me";

/// How long to wait for another command, or a starting server, that holds the data folder.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Args, Clone)]
#[command(next_help_heading = "Store and output")]
pub struct Session {
    /// The data folder [default: `stemma` in the user's data directory]
    #[arg(long, global = true, env = "STEMMA_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// Keep the ledger in this PostgreSQL database, not in the data folder
    #[arg(long, global = true, env = "STEMMA_DATABASE", hide_env_values = true, value_name = "URL")]
    pub database: Option<String>,
    /// Work through the server at this address
    #[arg(long, global = true, env = "STEMMA_SERVER", value_name = "URL")]
    pub server: Option<String>,
    /// The API key to call with; needed with --server
    #[arg(long, global = true, env = "STEMMA_KEY", hide_env_values = true)]
    pub key: Option<String>,
    /// Print the API's answer as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

/// Everyone who will see the answer.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Reader")]
pub struct ReaderOptions {
    /// Who asks [default: the key's user, or else user:me]
    #[arg(long, visible_alias = "as", env = "STEMMA_ASKER", value_name = "PRINCIPAL")]
    pub asker: Option<String>,
    /// The agent that is given the answer
    #[arg(long, value_name = "AGENT")]
    pub agent: Option<String>,
    /// A user or group in front of whom the answer is given; repeat it for more
    #[arg(long, value_name = "PRINCIPAL")]
    pub room: Vec<String>,
    /// The run that this is part of
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
}

/// What a server leaves in its data folder, so that commands on that folder go through it.
#[derive(Serialize, Deserialize)]
pub struct Doorbell {
    pub url: String,
    pub key: String,
}

impl Doorbell {
    pub fn path(data: &Path) -> PathBuf {
        data.join("server.json")
    }

    pub fn read(data: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::path(data)).ok()?).ok()
    }
}

impl Session {
    pub fn folder(&self) -> Result<PathBuf> {
        let usual = || Some(dirs::data_local_dir()?.join("stemma"));
        self.data.clone().or_else(usual).context("there is no home directory; name a data folder with --data")
    }

    pub fn config(&self) -> Result<Config> {
        Ok(Config { database: self.database.clone(), ..Config::on(&self.folder()?) })
    }

    /// A client for a store that exists.
    pub fn client(&self) -> Result<Client> {
        let folder = self.folder()?;
        let exists = folder.join(Sqlite::FILE).exists() || Doorbell::path(&folder).exists();
        if !exists && self.server.is_none() && self.database.is_none() {
            bail!(
                "there is no store in {}; start one with `stemma import PATH`, or name it with --data",
                folder.display()
            );
        }
        self.client_creating()
    }

    /// As [`Self::client`], creating the store if need be.
    pub fn client_creating(&self) -> Result<Client> {
        if let Some(url) = &self.server {
            return Ok(Client::remote(url, self.key.as_deref().context("--server needs a key: set STEMMA_KEY")?));
        }
        let (config, deadline) = (self.config()?, Instant::now() + PATIENCE);
        loop {
            let locked = match Service::open(config.clone()) {
                Ok((service, local_key)) => {
                    // A server that was killed has left it behind.
                    std::fs::remove_file(Doorbell::path(&config.data)).ok();
                    return Client::local(service, self.key.clone().unwrap_or(local_key));
                }
                Err(error @ Error::Ledger(ledger::Error::Locked(_))) => error,
                Err(error) => return Err(error.into()),
            };
            if let Some(doorbell) = Doorbell::read(&config.data) {
                return Ok(Client::remote(&doorbell.url, self.key.as_deref().unwrap_or(&doorbell.key)));
            }
            if Instant::now() > deadline {
                bail!("{locked}; wait for it to end, or run `stemma serve` so that commands can share the store");
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// The reader's query parameters.
    pub fn who(&self, reader: &ReaderOptions) -> Who {
        let ReaderOptions { asker, agent, room, run } = reader.clone();
        Who { asker: asker.or_else(|| self.key.is_none().then(|| ME.into())), agent, room, run }
    }

    /// Prints `answer` as JSON with `--json`, and else as `readable` words it.
    pub fn print<T: Serialize>(&self, answer: &T, readable: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json {
            return Ok(writeln!(std::io::stdout().lock(), "{}", serde_json::to_string_pretty(answer)?)?);
        }
        Ok(output::say(&readable(answer))?)
    }
}
