//! Manifests.

use anyhow::Result;
use clap::{Args, Subcommand};
use stemma_service::manifests::{Manifest, NewManifest};

use super::recall::Focus;
use crate::client::Route;
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Assemble cited context for a model call, and print it as a prompt
    Manifest(Request),
}

#[derive(Args)]
pub struct Request {
    /// What the model is about to be asked [default: the goal of --run]
    #[arg(required_unless_present_any = ["id", "run"])]
    query: Vec<String>,
    /// The most tokens that the prompt may have
    #[arg(long, default_value_t = 2_000)]
    max_tokens: usize,
    #[command(flatten)]
    focus: Focus,
    /// Read this manifest again, less what has been withdrawn since
    #[arg(long, conflicts_with_all = ["query", "max_tokens", "Focus"])]
    id: Option<String>,
    #[command(flatten)]
    reader: ReaderOptions,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self::Manifest(Request { query, max_tokens, focus, id, reader }) = self;
        let (client, route, who) = (session.client()?, Route::new("/v1/manifests"), session.who(&reader));
        let manifest: Manifest = match id {
            Some(id) => client.get(route.join(&id).with(&who)?)?,
            None => {
                let request = NewManifest {
                    query: (!query.is_empty()).then(|| query.join(" ")),
                    max_tokens: Some(max_tokens),
                    effort: focus.effort(),
                    collections: focus.collection,
                    entities: focus.entity,
                    now: focus.now,
                    run: None,
                };
                client.post(route.with(&who)?, &request)?
            }
        };
        session.print(&manifest, |manifest| manifest.prompt.clone())?;
        // Apart from the prompt, so that it can be piped to a model.
        if !session.json {
            let stale = if manifest.stale { "; stale: something in it has been withdrawn" } else { "" };
            eprintln!("\n{}: {} tokens{stale}", manifest.id, manifest.tokens);
        }
        Ok(())
    }
}
