//! Revoking and lifting.

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use stemma_service::revocations::{Impact, RevocationInfo, RevocationList, Withdrawal};

use crate::client::Route;
use crate::output::{count, table, word};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Hide sources, and all that was derived from them, from the next read
    Revoke(Selection),
    /// List the revocations in force
    Revocations,
    /// Lift one revocation
    Lift { revocation: String },
}

#[derive(Args)]
#[command(group(ArgGroup::new("selector").required(true).args(["sources", "collection", "author"])))]
pub struct Selection {
    /// Source ids
    sources: Vec<String>,
    /// Every source of this collection, later arrivals too
    #[arg(long)]
    collection: Option<String>,
    /// Every source by this principal, later arrivals too
    #[arg(long, value_name = "PRINCIPAL")]
    author: Option<String>,
    /// Why, for the record
    #[arg(long, default_value = "", hide_default_value = true)]
    reason: String,
    /// Only report what it would touch
    #[arg(long)]
    dry_run: bool,
}

impl From<Selection> for Withdrawal {
    fn from(Selection { sources, collection, author, reason, dry_run }: Selection) -> Self {
        Self { sources: Some(sources).filter(|ids| !ids.is_empty()), collection, author, reason, dry_run }
    }
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        match self {
            Self::Revoke(selection) => {
                session.print(&client.post("/v1/revocations", &Withdrawal::from(selection))?, |impact: &Impact| {
                    match &impact.id {
                        Some(id) => format!("Revoked {}\nTo undo it: stemma lift {id}", touched(impact)),
                        None => format!("This would revoke {}", touched(impact)),
                    }
                })
            }
            Self::Revocations => session.print(&client.get("/v1/revocations")?, |list: &RevocationList| {
                table(&["id", "date", "covers", "reason"], list.revocations.iter().map(row))
            }),
            Self::Lift { revocation } => {
                client.delete(Route::new("/v1/revocations").join(&revocation))?;
                session.print(&serde_json::json!({ "lifted": revocation }), |_| format!("Lifted {revocation}."))
            }
        }
    }
}

pub fn touched(impact: &Impact) -> String {
    let (sources, memories) =
        (count(impact.sources, "source", "sources"), count(impact.memories, "memory", "memories"));
    let mut text = format!("{sources} and {memories}.");
    if !impact.people.is_empty() {
        let how = match impact.manifests.len() {
            0 => "in runs".to_owned(),
            manifests => format!("in {}", count(manifests, "manifest", "manifests")),
        };
        text += &format!("\nAlready given out {how}, to {}.", impact.people.join(", "));
    }
    if !impact.runs.is_empty() {
        text += &format!("\nRuns that hold it: {}.", impact.runs.join(", "));
    }
    if !impact.copies.is_empty() {
        let rows = impact.copies.iter().map(|copy| vec![copy.source.clone(), word(&copy.likeness), copy.of.clone()]);
        text += &format!(
            "\nThese copies would stay unless you name them too:\n{}",
            table(&["source", "likeness", "of"], rows)
        );
    }
    text
}

fn row(revocation: &RevocationInfo) -> Vec<String> {
    let sources = count(revocation.source_count, "source", "sources");
    let covers = match (&revocation.collection, &revocation.author, revocation.sources.as_slice()) {
        (Some(collection), ..) => format!("collection {collection} ({sources})"),
        (_, Some(author), _) => format!("author {author} ({sources})"),
        (.., [only]) => only.clone(),
        _ => sources,
    };
    vec![revocation.id.clone(), revocation.at.format("%Y-%m-%d").to_string(), covers, revocation.reason.clone()]
}
