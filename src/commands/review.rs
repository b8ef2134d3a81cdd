//! The review queue.

use anyhow::Result;
use clap::{Args, Subcommand};
use stemma_graph::DerivedFrom;
use stemma_service::review::{Resolution, Resolved, ReviewAction, ReviewItem, ReviewKind, ReviewQuery, ReviewQueue};

use crate::client::Route;
use crate::output::{memory, named, word};
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// List what the reader could settle: disputes, lost facts, facts to confirm, merges and new entities
    Review {
        /// Only dispute, orphan, confirmation, merge or entity
        #[arg(long, value_parser = named::<ReviewKind>)]
        kind: Option<ReviewKind>,
        #[arg(long, default_value_t = 20)]
        limit: usize,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Resolve an item of the review queue
    Resolve(Choice),
}

#[derive(Args)]
pub struct Choice {
    item: String,
    /// One of the item's actions: confirm, refute, accept, restate or dismiss
    #[arg(value_parser = named::<ReviewAction>)]
    action: ReviewAction,
    /// Which of the item's facts to confirm or refute [default: the first]
    #[arg(long, value_name = "ID")]
    memory: Option<String>,
    /// The type of a proposed entity
    #[arg(long = "type", value_name = "TYPE")]
    type_name: Option<String>,
    /// The new words of a lost fact
    #[arg(long)]
    text: Option<String>,
    /// A source that they rest on; repeat it for more [default: those that the lost fact cited]
    #[arg(long, value_name = "ID")]
    source: Vec<String>,
    #[command(flatten)]
    reader: ReaderOptions,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let review = Route::new("/v1/review");
        match self {
            Self::Review { kind, limit, reader } => {
                let route = review.with(&session.who(&reader))?.with(&ReviewQuery { kind, limit: Some(limit) })?;
                session.print(&session.client()?.get(route)?, listing)
            }
            Self::Resolve(Choice { item, action, memory, type_name, text, source, reader }) => {
                let derived_from = DerivedFrom { sources: source, ..DerivedFrom::default() };
                let resolution =
                    Resolution { action, memory, type_name, fields: Default::default(), text, derived_from };
                let route = review.join(&item).with(&session.who(&reader))?;
                session.print(&session.client()?.post(route, &resolution)?, |resolved: &Resolved| {
                    let written = resolved.memory.clone().or(resolved.entity.as_ref().map(ToString::to_string));
                    written.map_or("Dismissed.".into(), |id| format!("Resolved: {id}"))
                })
            }
        }
    }
}

fn listing(queue: &ReviewQueue) -> String {
    let mut parts: Vec<String> = queue.items.iter().map(item).collect();
    match queue.total - queue.items.len() {
        0 if parts.is_empty() => parts.push("Nothing to review.".into()),
        0 => {}
        more => parts.push(format!("And {more} more.")),
    }
    parts.join("\n\n")
}

fn item(item: &ReviewItem) -> String {
    let actions: Vec<String> = item.actions.iter().map(word).collect();
    let memories = item.memories.iter().map(|shown| format!("  {} · {}\n", memory(shown), shown.id));
    format!("{}\n{}  stemma resolve {} {}", item.reason, memories.collect::<String>(), item.id, actions.join("|"))
}
