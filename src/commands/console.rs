//! Opening the console.

use anyhow::{Result, ensure};
use clap::Subcommand;
use stemma_service::Who;
use stemma_service::console::ConsoleLink;

use crate::client::Route;
use crate::session::{Doorbell, ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Print a link that opens the running server's console, signed in; it works once
    Console(ReaderOptions),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self::Console(ReaderOptions { asker, agent, room, run }) = self;
        let client = session.client()?;
        ensure!(client.service().is_none(), "no server is running on this store; start one with `stemma serve`");
        let server = match &session.server {
            Some(url) => url.trim_end_matches('/').into(),
            None => serde_json::from_slice::<Doorbell>(&std::fs::read(Doorbell::path(&session.folder()?))?)?.url,
        };
        let route = Route::new("/v1/console/links").with(&Who { asker, agent, room, run })?;
        let link: ConsoleLink = client.post(route, &serde_json::json!({}))?;
        session.print(&link, |link| format!("{server}{}", link.path))
    }
}
