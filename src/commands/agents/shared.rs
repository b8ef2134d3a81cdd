//! A store for a command that runs for hours. Whichever such command finds the data folder free serves it to all
//! others, and another takes over when that one ends.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use axum::http::StatusCode;
use parking_lot::Mutex;
use stemma_api::http::Problem;
use stemma_graph::{Error, ledger};
use stemma_service::Service;

use crate::client::Client;
use crate::commands::serve::{Listening, Server};
use crate::session::{Doorbell, Session};

/// How long another command may hold the folder, or a successor take to open it.
const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Link {
    client: Option<Arc<Client>>,
    /// The server in this process, if it is the one that holds the folder.
    hosted: Option<(Arc<Service>, JoinHandle<Result<()>>)>,
    is_closed: bool,
}

pub struct SharedStore {
    session: Session,
    link: Mutex<Link>,
}

impl SharedStore {
    /// Opens nothing until it is first used.
    pub fn new(session: &Session) -> Self {
        Self { session: session.clone(), link: Mutex::default() }
    }

    /// Makes a request, again if the holder of the folder goes away meanwhile. So it must be safe to repeat.
    pub fn with<T>(&self, mut request: impl FnMut(&Client) -> Result<T>) -> Result<T> {
        let mut deadline = None;
        loop {
            let failure = match self.client() {
                Ok(client) => match request(&client) {
                    Err(error) if self.session.server.is_none() && is_lost(&error) => {
                        self.link.lock().client.take_if(|known| Arc::ptr_eq(known, &client));
                        error
                    }
                    answered => return answered,
                },
                Err(error) if matches!(error.downcast_ref(), Some(Error::Ledger(ledger::Error::Locked(_)))) => error,
                Err(error) => return Err(error),
            };
            if Instant::now() > *deadline.get_or_insert(Instant::now() + PATIENCE) {
                return Err(failure);
            }
            std::thread::sleep(PAUSE);
        }
    }

    /// Lets go of the folder, once the requests in flight are answered.
    pub fn close(&self) {
        let link = std::mem::replace(&mut *self.link.lock(), Link { is_closed: true, ..Link::default() });
        if let Some((service, thread)) = link.hosted {
            service.close();
            thread.join().ok();
        }
    }

    fn client(&self) -> Result<Arc<Client>> {
        let mut link = self.link.lock();
        if let Some(client) = &link.client {
            return Ok(client.clone());
        } else if link.is_closed || link.hosted.as_ref().is_some_and(|(_, thread)| thread.is_finished()) {
            bail!("the store is closed");
        }
        let client = if self.session.server.is_some() { self.session.client()? } else { self.join(&mut link)? };
        Ok(link.client.insert(Arc::new(client)).clone())
    }

    fn join(&self, link: &mut Link) -> Result<Client> {
        let config = self.session.config()?;
        let folder = config.data.clone();
        let locked = match Server::bind(config, &Listening::anywhere()) {
            Ok(server) => {
                link.hosted = Some((server.service.clone(), std::thread::spawn(|| server.run())));
                Error::Ledger(ledger::Error::Locked(folder.display().to_string())).into()
            }
            Err(error) if matches!(error.downcast_ref(), Some(Error::Ledger(ledger::Error::Locked(_)))) => error,
            Err(error) => return Err(error),
        };
        let doorbell = Doorbell::read(&folder).ok_or(locked)?;
        Ok(Client::remote(&doorbell.url, self.session.key.as_deref().unwrap_or(&doorbell.key)))
    }
}

impl Drop for SharedStore {
    fn drop(&mut self) {
        self.close();
    }
}

/// Whether the server went away, as opposed to refusing.
fn is_lost(error: &anyhow::Error) -> bool {
    let is_cut_off = |error: &std::io::Error| {
        matches!(error.kind(), std::io::ErrorKind::ConnectionReset | std::io::ErrorKind::UnexpectedEof)
    };
    error.downcast_ref::<ureq::Error>().is_some()
        || error.downcast_ref().is_some_and(is_cut_off)
        || error.downcast_ref::<Problem>().is_some_and(|problem| problem.status() == StatusCode::SERVICE_UNAVAILABLE)
}
