//! Erasure, legal holds and retention.

use std::io::IsTerminal;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use serde::Serialize;
use stemma_service::erasure::{
    Erased, ErasureList, ErasureReceipt, Hold, HoldList, NewHold, PersonData, PersonErasure, PersonQuery, Redaction,
    Retention, Sweep, Swept,
};
use stemma_service::revocations::Withdrawal;

use super::revocations::{Selection, touched};
use crate::client::Route;
use crate::output::{count, say, table, word};
use crate::session::Session;

/// Of an item's words, in a review.
const EXCERPT_BYTES: usize = 80;

#[derive(Subcommand)]
pub enum Command {
    /// Erase sources, and all that was derived from them, for good
    Erase {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        consent: Consent,
    },
    /// Erase single passages or memories for good, and keep the rest of their sources
    Redact {
        #[arg(required = true, value_name = "MEMORY")]
        memories: Vec<String>,
        #[command(flatten)]
        grounds: Grounds,
    },
    /// Find, export and erase one person's data
    #[command(subcommand)]
    Person(Person),
    /// List the receipts of erasures
    Erasures,
    /// Legal holds, under which nothing is erased
    #[command(subcommand)]
    Holds(Holds),
    /// How long sources and receipts are kept
    #[command(subcommand)]
    Retention(Periods),
}

#[derive(Args)]
pub struct Consent {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

#[derive(Args)]
pub struct Grounds {
    /// Why, for the record
    #[arg(long, default_value = "", hide_default_value = true)]
    reason: String,
    /// Only report what it would touch
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Args)]
pub struct Subject {
    /// Their id or alias
    person: String,
    /// Something else to look for, such as a nickname or a phone number; repeat it for more
    #[arg(long = "name", value_name = "TEXT")]
    names: Vec<String>,
}

#[derive(Subcommand)]
pub enum Person {
    /// List what they wrote and where they are named; --json exports all its words
    Find(Subject),
    /// Erase what they wrote, redact the passages that name them, and take their name out of the directory
    Erase {
        #[command(flatten)]
        subject: Subject,
        /// Erase the sources that name them, and not only the passages that do
        #[arg(long)]
        whole_sources: bool,
        /// An item to leave, such as one about a namesake; repeat it for more
        #[arg(long, value_name = "ID")]
        keep: Vec<String>,
        #[command(flatten)]
        grounds: Grounds,
    },
}

#[derive(Subcommand)]
pub enum Holds {
    /// List the holds
    List,
    /// Place a hold on sources, a collection or an author
    Place {
        /// A name for it, such as the case number
        hold: String,
        sources: Vec<String>,
        #[arg(long)]
        collection: Option<String>,
        #[arg(long, value_name = "PRINCIPAL")]
        author: Option<String>,
        /// Why, for the record
        #[arg(long, default_value = "", hide_default_value = true)]
        reason: String,
    },
    /// Release a hold
    Release { hold: String },
}

#[derive(Subcommand)]
pub enum Periods {
    /// Show the periods
    Show,
    /// Set the period of a collection, or of receipts
    Set {
        #[arg(long, required_unless_present = "receipts", conflicts_with = "receipts")]
        collection: Option<String>,
        #[arg(long)]
        receipts: bool,
        #[arg(long, required_unless_present = "forever", conflicts_with = "forever")]
        days: Option<u32>,
        /// Remove the period
        #[arg(long)]
        forever: bool,
    },
    /// Erase what has expired, as a server does once a day
    Sweep {
        /// Only count
        #[arg(long)]
        dry_run: bool,
    },
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Erase { selection, consent } => {
                let withdrawal = Withdrawal::from(selection);
                let body = |dry_run| Withdrawal { dry_run, ..withdrawal.clone() };
                erase(session, "/v1/erasures".into(), withdrawal.dry_run, &consent, body)
            }
            Self::Redact { memories, grounds } => {
                let body = |dry_run| Redaction { memories: memories.clone(), reason: grounds.reason.clone(), dry_run };
                erase(session, "/v1/redactions".into(), grounds.dry_run, &grounds.consent, body)
            }
            Self::Person(Person::Find(Subject { person, names })) => {
                let route = Route::new("/v1/people").join(&person).join("data").with(&PersonQuery { name: names })?;
                session.print(&session.client()?.get(route)?, review)
            }
            Self::Person(Person::Erase { subject, whole_sources, keep, grounds }) => {
                let Grounds { reason, dry_run, consent } = grounds;
                let erasure = PersonErasure { names: subject.names, whole_sources, keep, reason, dry_run };
                let route = Route::new("/v1/people").join(&subject.person).join("erasure");
                erase(session, route, dry_run, &consent, |dry_run| PersonErasure { dry_run, ..erasure.clone() })
            }
            Self::Erasures => session.print(&session.client()?.get("/v1/erasures")?, |list: &ErasureList| {
                table(&["id", "date", "revision", "extent", "state", "reason"], list.erasures.iter().map(row))
            }),
            Self::Holds(holds) => holds.run(session),
            Self::Retention(periods) => periods.run(session),
        }
    }
}

/// At a terminal, shows what would go and asks first.
fn erase<B: Serialize>(
    session: &Session,
    route: Route,
    dry_run: bool,
    consent: &Consent,
    body: impl Fn(bool) -> B,
) -> Result<()> {
    let client = session.client()?;
    if !dry_run && !consent.yes && std::io::stdin().is_terminal() {
        say(&outcome(&client.post(route.clone(), &body(true))?))?;
        eprint!("This cannot be undone. Type yes to go on: ");
        if std::io::stdin().lines().next().transpose()?.is_none_or(|answer| answer.trim() != "yes") {
            bail!("nothing was erased");
        }
    }
    session.print(&client.post(route, &body(dry_run))?, outcome)
}

fn outcome(erased: &Erased) -> String {
    let mut text =
        format!("{} {}", if erased.receipt.is_some() { "Erased" } else { "This would erase" }, touched(&erased.impact));
    if erased.redacted > 0 {
        text += &format!("\nRedacted, and otherwise kept: {}.", count(erased.redacted, "source", "sources"));
    }
    if let Some(ErasureReceipt { id, revision, hash, .. }) = &erased.receipt {
        text += &format!("\nReceipt {id}, at revision {revision}.\nTo prove it: stemma verify --expect {hash}");
    }
    text
}

fn row(receipt: &ErasureReceipt) -> Vec<String> {
    let record = &receipt.record;
    let whose = record.person.as_ref().map(|person| format!("{person}: ")).unwrap_or_default();
    vec![
        receipt.id.clone(),
        record.at.format("%Y-%m-%d").to_string(),
        receipt.revision.to_string(),
        format!("{whose}{} erased, {} redacted", count(record.sources, "source", "sources"), record.redacted),
        if receipt.complete { "complete" } else { "under way" }.into(),
        record.reason.clone(),
    ]
}

fn review(data: &PersonData) -> String {
    let rows = data.items.iter().map(|item| {
        let words = item.texts.last().map_or("", |text| &text[..text.floor_char_boundary(EXCERPT_BYTES)]);
        vec![word(&item.tie), item.id.clone(), item.occurred_at.format("%Y-%m-%d").to_string(), words.into()]
    });
    let (items, names) = (count(data.items.len(), "item", "items"), data.names.join("; "));
    format!("{}\n{items}. Looked for: {names}.", table(&["tie", "id", "date", "words"], rows))
}

impl Holds {
    fn run(self, session: &Session) -> Result<()> {
        let (client, route) = (session.client()?, Route::new("/v1/holds"));
        let covers = |hold: &Hold| {
            let whole = hold.collection.as_ref().or(hold.author.as_ref()).map(|name| format!(" of {name}"));
            count(hold.sources, "source", "sources") + &whole.unwrap_or_default()
        };
        match self {
            Self::List => session.print(&client.get(route)?, |list: &HoldList| {
                let row =
                    |h: &Hold| vec![h.id.clone(), h.at.format("%Y-%m-%d").to_string(), covers(h), h.reason.clone()];
                table(&["id", "date", "covers", "reason"], list.holds.iter().map(row))
            }),
            Self::Place { hold, sources, collection, author, reason } => {
                let new = NewHold { sources: Some(sources).filter(|ids| !ids.is_empty()), collection, author, reason };
                session.print(&client.put(route.join(&hold), &new)?, |hold| format!("Holding {}.", covers(hold)))
            }
            Self::Release { hold } => {
                client.delete(route.join(&hold))?;
                session.print(&serde_json::json!({ "released": hold }), |_| format!("Released {hold}."))
            }
        }
    }
}

impl Periods {
    fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let mut retention: Retention = client.get("/v1/retention")?;
        match self {
            Self::Show => {}
            Self::Set { collection, days, .. } => {
                match (collection, days) {
                    (Some(name), Some(days)) => drop(retention.collections.insert(name, days)),
                    (Some(name), None) => drop(retention.collections.remove(&name)),
                    (None, days) => retention.receipts = days,
                }
                retention = client.put("/v1/retention", &retention)?;
            }
            Self::Sweep { dry_run } => {
                return session.print(&client.post("/v1/retention/sweep", &Sweep { dry_run })?, |swept: &Swept| {
                    let sources = count(swept.sources, "source", "sources");
                    let receipts = count(swept.receipts, "receipt", "receipts");
                    let verb = if dry_run { "This would erase" } else { "Erased" };
                    format!("{verb} {sources} and {receipts}. Expired but on hold: {}.", swept.held)
                });
            }
        }
        session.print(&retention, |retention| {
            let collections = retention.collections.iter().map(|(name, days)| (format!("collection {name}"), days));
            let periods = collections.chain(retention.receipts.iter().map(|days| ("receipts".into(), days)));
            let rows = periods.map(|(what, days)| vec![what, count(*days as usize, "day", "days")]);
            table(&["what", "kept"], rows.chain([vec!["all else".into(), "for ever".into()]]))
        })
    }
}
