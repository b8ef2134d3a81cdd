//! Connections and packages for other people's agents.

mod mcp;
pub mod shared;

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};
use axum::http::Method;
use clap::{Args, Subcommand};
use stemma_api::copilot::CopilotSettings;

use crate::client::Route;
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Give an MCP client the memory, over standard input and output
    ///
    /// Name it as the client's command, as in `stemma mcp ~/notes`. Any number of clients can share one store.
    Mcp {
        /// Folders to import for user:me, and to follow while the client is connected
        folders: Vec<PathBuf>,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Write a Microsoft 365 Copilot package from an agent's approved profile
    Copilot(Copilot),
}

#[derive(Args)]
pub struct Copilot {
    /// Such as agent:helper
    agent: String,
    /// The id of the OAuth client registration in the Teams developer portal
    #[arg(long, value_name = "ID")]
    oauth_reference: String,
    /// Where Copilot reaches the server [default: its STEMMA_PUBLIC_URL]
    #[arg(long)]
    url: Option<String>,
    /// Raise it to update an installed app [default: 1.0.0]
    #[arg(long, value_name = "VERSION")]
    app_version: Option<String>,
    /// Who publishes the app [default: the server's host name]
    #[arg(long, value_name = "NAME")]
    developer: Option<String>,
    /// The page of the privacy statement [default: the server]
    #[arg(long, value_name = "URL")]
    privacy_url: Option<String>,
    /// The page of the terms of use [default: the server]
    #[arg(long, value_name = "URL")]
    terms_url: Option<String>,
    /// The file to write
    #[arg(long, short, default_value = "copilot.zip", value_name = "FILE")]
    output: PathBuf,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Mcp { folders, reader } => mcp::serve(session, session.who(&reader), &folders),
            Self::Copilot(copilot) => copilot.run(session),
        }
    }
}

impl Copilot {
    fn run(self, session: &Session) -> Result<()> {
        let Self { agent, oauth_reference, url, app_version: version, developer, privacy_url, terms_url, output } =
            self;
        let settings = CopilotSettings { oauth_reference, url, version, developer, privacy_url, terms_url };
        let (client, route, mut zip) =
            (session.client()?, Route::new("/v1/copilot").join(&agent).join("package"), Vec::new());
        let headers = [("content-type", "application/json")];
        client.send(Method::POST, &route, &headers, serde_json::to_vec(&settings)?)?.read_to_end(&mut zip)?;
        std::fs::write(&output, zip).with_context(|| format!("cannot write {}", output.display()))?;
        session.print(&serde_json::json!({ "package": output.to_string_lossy() }), |_| {
            format!("Wrote {}. Upload it in the Microsoft 365 admin center.", output.display())
        })
    }
}
