//! `stemma mcp`: one client's connection, and the folders that it follows.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use axum::http::Method;
use parking_lot::Mutex;
use stemma_api::mcp;
use stemma_graph::NewPrincipal;
use stemma_service::Who;
use stemma_service::directory::{PrincipalBatch, PrincipalPage};

use super::shared::SharedStore;
use crate::client::{Client, Route};
use crate::commands::imports::{sync_folder, watch};
use crate::commands::serve::stop_signal;
use crate::session::{ME, Session};

/// How long after the start a tool waits for the folders' first import. Clients commonly give up after a minute.
const FIRST_IMPORT: Duration = Duration::from_secs(40);

/// Makes `user:me` in a store that has nobody yet.
fn welcome(client: &Client) -> Result<()> {
    let known: PrincipalPage = client.get(Route::new("/v1/principals").with(&[("limit", 1)])?)?;
    if known.principals.is_empty() {
        let me = PrincipalBatch { principals: vec![NewPrincipal::new(ME)] };
        client.post::<PrincipalBatch>("/v1/principals", &me)?;
    }
    Ok(())
}

/// Drops `importing` once the folder has been imported for the first time.
fn follow(store: &SharedStore, folder: &Path, data: Option<PathBuf>, importing: Sender<()>) {
    let mut importing = Some(importing);
    let followed = watch(folder, data, || {
        match store.with(|client| sync_folder(client, folder)).map(|report| report.failures()) {
            Ok(0) => {}
            Ok(failed) => tracing::warn!(failed, "`stemma import` lists the files of {} that fail", folder.display()),
            Err(error) => tracing::warn!("{} is not up to date: {error:#}", folder.display()),
        }
        importing = None;
        Ok(())
    });
    if let Err(error) = followed {
        tracing::error!("{} is no longer followed: {error:#}", folder.display());
    }
}

/// Serves until the client closes standard input or the process is told to stop.
pub fn serve(session: &Session, who: Who, folders: &[PathBuf]) -> Result<()> {
    for folder in folders {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        ensure!(
            who.asker.as_deref() == Some(ME),
            "a folder named here is for {ME} alone; for other readers, use `stemma import --watch`"
        );
    }
    let (store, route) = (Arc::new(SharedStore::new(session)), Route::new(mcp::PATH).with(&who)?);
    // A large store takes a while to open, and the client's handshake must not wait for that.
    let ((preparing, prepared), data) = (channel(), session.folder().ok());
    let (opened, is_alone, folders) = (store.clone(), session.key.is_none(), folders.to_vec());
    std::thread::spawn(move || {
        if let Some(Err(error)) = is_alone.then(|| opened.with(welcome)) {
            tracing::error!("{error:#}");
        }
        for folder in folders {
            let (store, data, importing) = (opened.clone(), data.clone(), preparing.clone());
            std::thread::spawn(move || follow(&store, &folder, data, importing));
        }
    });

    let (relay, prepared, deadline) = (store.clone(), Mutex::new(prepared), Instant::now() + FIRST_IMPORT);
    let post = move |headers: &[(&str, &str)], body: &[u8]| {
        // Nothing is ever sent: this ends when the last sender is dropped.
        prepared.lock().recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        let answer = relay.with(|client| {
            let mut answer = Vec::new();
            client.send(Method::POST, &route, headers, body.into())?.read_to_end(&mut answer)?;
            Ok(answer)
        });
        answer.map_err(|error| format!("{error:#}"))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        tokio::select! {
            served = mcp::serve_stdio(post) => served,
            stopped = stop_signal() => stopped,
        }
    });
    runtime.shutdown_background();
    store.close();
    Ok(served?)
}
