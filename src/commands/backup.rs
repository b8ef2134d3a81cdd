//! Backing up, restoring and moving a store.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use axum::http::Method;
use clap::Subcommand;
use stemma_graph::erasure::{Reapplied, Withdrawals};
use stemma_graph::ledger;
use stemma_graph::ledger::backup::Form;
use stemma_service::backup::{self, Restored, WITHDRAWALS_FILE};

use crate::client::Route;
use crate::output::count;
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Write the whole store to a file, even while it is being served
    Backup { file: PathBuf },
    /// As backup, with every change spelled out in JSON for other programs to read
    Export { file: PathBuf },
    /// Make a new store from a backup or an export
    Restore {
        file: PathBuf,
        /// Apply the revocations and erasures in this file, so that nothing withdrawn since comes back
        #[arg(long, env = WITHDRAWALS_FILE, value_name = "FILE")]
        withdrawals: Option<PathBuf>,
    },
    /// The revocations and erasures, as a small file to keep apart from backups
    #[command(subcommand)]
    Withdrawals(WithdrawalFile),
    /// Move the data folder's ledger into an empty PostgreSQL database
    Move {
        #[arg(long, value_name = "URL")]
        to: String,
    },
}

#[derive(Subcommand)]
pub enum WithdrawalFile {
    /// Write the file
    Save { file: PathBuf },
    /// Apply it to a store that was restored without it
    Apply { file: PathBuf },
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Backup { file } => back_up(session, &file, Form::Backup),
            Self::Export { file } => back_up(session, &file, Form::Export),
            Self::Restore { file, withdrawals } => {
                if session.server.is_some() {
                    bail!("a store is restored into a data folder, and not through a server; leave out --server");
                }
                let withdrawals = withdrawals.as_deref().map(read_withdrawals).transpose()?;
                let restored = backup::restore(&session.config()?, &file, withdrawals.as_ref())?;
                session.print(&restored, |restored| report(restored, withdrawals.as_ref()))
            }
            Self::Withdrawals(WithdrawalFile::Save { file }) => {
                let withdrawals: Withdrawals = session.client()?.get("/v1/backup/withdrawals")?;
                save(serde_json::to_vec(&withdrawals)?.as_slice(), &file, |_| Ok(()))?;
                let saved = serde_json::json!({ "file": file, "revision": withdrawals.revision });
                session.print(&saved, |_| format!("Wrote {}, as of revision {}.", file.display(), withdrawals.revision))
            }
            Self::Withdrawals(WithdrawalFile::Apply { file }) => {
                session.print(&session.client()?.post("/v1/backup/withdrawals", &read_withdrawals(&file)?)?, reapplied)
            }
            Self::Move { to } => {
                let revision = backup::move_ledger(&session.folder()?, &to)?;
                session.print(&serde_json::json!({ "revision": revision }), |_| {
                    format!("Moved {revision} entries. From now on, name the database with --database.")
                })
            }
        }
    }
}

fn back_up(session: &Session, path: &Path, form: Form) -> Result<()> {
    let client = session.client()?;
    let archive = client.send(Method::GET, &Route::new("/v1/backup").with(&[("form", form)])?, &[], Vec::new())?;
    let header = save(archive, path, |written| Ok(ledger::backup::read(|| File::open(written), drop, drop)?))?;
    session
        .print(&header, |header| format!("Wrote and checked {}, as of revision {}.", path.display(), header.revision))
}

/// Writes a file that only its owner can read. What was there is replaced only once the new one has passed `check`.
fn save<T>(mut content: impl Read, path: &Path, check: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        std::io::copy(&mut content, &mut file)?;
        file.as_file().sync_all()?;
        let checked = check(file.path())?;
        file.persist(path)?;
        anyhow::Ok(checked)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn read_withdrawals(path: &Path) -> Result<Withdrawals> {
    let read = || anyhow::Ok(serde_json::from_reader(BufReader::new(File::open(path)?))?);
    read().with_context(|| format!("cannot read withdrawals from {}", path.display()))
}

fn reapplied(done: &Reapplied) -> String {
    let Reapplied { revocations, erased, people_forgotten, deactivated, keys_revoked } = *done;
    format!(
        "Applied again: {}, {}, {}, {} and {}.",
        count(revocations, "revocation", "revocations"),
        count(erased, "erased source or passage", "erased sources or passages"),
        count(people_forgotten, "person's erasure", "people's erasures"),
        count(deactivated, "deactivation", "deactivations"),
        count(keys_revoked, "revoked key", "revoked keys"),
    )
}

fn report(restored: &Restored, withdrawals: Option<&Withdrawals>) -> String {
    let minute = |at: chrono::DateTime<chrono::Utc>| at.format("%Y-%m-%d %H:%M UTC");
    let since = match restored.reapplied.as_ref().zip(withdrawals) {
        Some((done, file)) => format!("{}\nThe withdrawals are those made up to {}.", reapplied(done), minute(file.at)),
        None => "No file of withdrawals was given, so whatever was revoked or erased after that is back.\n\
                 If you have one: stemma withdrawals apply FILE"
            .into(),
    };
    format!("Restored revision {}, of {}.\n{since}", restored.revision, minute(restored.at))
}
