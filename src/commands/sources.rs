//! Sources and collections.

use anyhow::Result;
use chrono::Utc;
use clap::{Args, Subcommand};
use stemma_graph::{NewPrincipal, NewSource, Time};
use stemma_service::directory::PrincipalBatch;
use stemma_service::sources::{
    CollectionList, SourceBatch, SourceDetail, SourceOutcomes, SourcePage, SourceQuery, WhyHidden,
};

use crate::client::Route;
use crate::output::{table, word};
use crate::session::{ME, ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Read, list, add and delete sources
    #[command(subcommand)]
    Sources(Sources),
    /// Say which party or revocation hides a source from a reader
    WhyHidden {
        source: String,
        #[command(flatten)]
        reader: ReaderOptions,
    },
}

#[derive(Subcommand)]
pub enum Sources {
    /// List those that the reader sees, the last one written first
    List {
        #[arg(long)]
        collection: Option<String>,
        #[arg(long, default_value_t = 20)]
        limit: usize,
        /// Go on from where an earlier listing ended
        #[arg(long)]
        cursor: Option<String>,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// List the collections in which the reader sees a source
    Collections(ReaderOptions),
    /// Print one
    Show {
        id: String,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Add a message, or edit the one with this id
    Add(Addition),
    /// Hide one that is gone upstream, until it is posted again
    Delete { id: String },
}

#[derive(Args)]
pub struct Addition {
    id: String,
    text: String,
    /// Who may read it; repeat it for more [default: user:me]
    #[arg(long, value_name = "PRINCIPAL", value_delimiter = ',')]
    readers: Vec<String>,
    #[arg(long, value_name = "PRINCIPAL")]
    author: Option<String>,
    #[arg(long)]
    collection: Option<String>,
    /// When it was said, in RFC 3339 [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<Time>,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Sources(command) => command.run(session),
            Self::WhyHidden { source, reader } => {
                let route = Route::new("/v1/sources").join(&source).join("why-hidden").with(&session.who(&reader))?;
                session.print(&session.client()?.get(route)?, |why: &WhyHidden| {
                    let verdict = if why.visible { "This reader sees it." } else { "It is hidden from this reader:" };
                    why.reasons.iter().fold(verdict.to_owned(), |text, reason| format!("{text}\n  {}", reason.detail))
                })
            }
        }
    }
}

impl Sources {
    fn run(self, session: &Session) -> Result<()> {
        let sources = Route::new("/v1/sources");
        match self {
            Self::List { collection, limit, cursor, reader } => {
                let query = SourceQuery { collection, cursor, limit: Some(limit) };
                session.print(&session.client()?.get(sources.with(&session.who(&reader))?.with(&query)?)?, listing)
            }
            Self::Collections(reader) => {
                let route = Route::new("/v1/collections").with(&session.who(&reader))?;
                session.print(&session.client()?.get(route)?, |list: &CollectionList| {
                    let rows = list.collections.iter().map(|it| vec![it.name.clone(), it.sources.to_string()]);
                    table(&["collection", "sources"], rows)
                })
            }
            Self::Show { id, reader } => {
                session.print(&session.client()?.get(sources.join(&id).with(&session.who(&reader))?)?, whole)
            }
            Self::Add(addition) => addition.run(session),
            Self::Delete { id } => {
                session.client()?.delete(sources.join(&id))?;
                session.print(&serde_json::json!({ "deleted": id }), |_| format!("Deleted {id}."))
            }
        }
    }
}

impl Addition {
    fn run(self, session: &Session) -> Result<()> {
        let (client, Self { id, text, mut readers, author, collection, at }) = (session.client_creating()?, self);
        if readers.is_empty() {
            anyhow::ensure!(session.key.is_none(), "say who may read it with --readers");
            let me = PrincipalBatch { principals: vec![NewPrincipal::new(ME)] };
            client.post::<PrincipalBatch>("/v1/principals", &me)?;
            readers.push(ME.into());
        }
        let source =
            NewSource { author, collection, ..NewSource::new(id, text, readers, at.unwrap_or(Utc::now().into())) };
        let written = client.post("/v1/sources", &SourceBatch { sources: vec![source], run: None })?;
        session.print(&written, |written: &SourceOutcomes| {
            written
                .sources
                .iter()
                .map(|it| format!("{}: {}, version {}", it.id, word(&it.outcome), it.version))
                .collect()
        })
    }
}

fn listing(page: &SourcePage) -> String {
    let row = |source: &SourceDetail| {
        let start = source.title.as_ref().unwrap_or(&source.text).chars().take(60).collect();
        vec![source.id.clone(), source.occurred_at.format("%Y-%m-%d").to_string(), start]
    };
    let more = page.next.as_ref().map(|next| format!("\nFor more, add --cursor {next}"));
    table(&["id", "date", "start"], page.sources.iter().map(row)) + &more.unwrap_or_default()
}

fn whole(source: &SourceDetail) -> String {
    let fields = [
        ("title", source.title.clone()),
        ("author", source.author.clone()),
        ("time", Some(source.occurred_at.to_rfc3339())),
        ("collection", source.collection.clone()),
        ("readers", Some(source.readers.join(", "))),
        ("url", source.url.clone()),
    ];
    let about: String = fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect();
    format!("{} ({}, version {})\n{about}\n{}", source.id, word(&source.kind), source.version, source.text)
}
