//! Receipts, earlier versions, the chain, and offboarding.

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use clap::{Args, Subcommand};
use stemma_graph::Time;
use stemma_service::audit::{
    ChainQuery, Explanation, Explanations, Exposure, ExposureQuery, Ground, Offboarded, Offboarding, ReceiptDetail,
    ReceiptInfo, ReceiptPage, ReceiptQuery, Showings, SourceHistory, Verification, WhyQuery,
};

use super::entities::{from_day_start, to_day_end};
use super::lineage::is_minted;
use crate::client::Route;
use crate::output::{count, table, word};
use crate::session::Session;

const MINUTES: &str = "%Y-%m-%d %H:%M";

#[derive(Subcommand)]
pub enum Command {
    /// Look past the readers: who was shown what, and why an agent said something. Each look is logged
    #[command(subcommand)]
    Audit(Audit),
    /// Check the ledger's chain and contents, and name the first bad entry
    Verify {
        /// A hash from an earlier check or an erasure's receipt, which must be in the chain
        #[arg(long, value_name = "HASH")]
        expect: Option<String>,
    },
    /// End a leaver's keys and delegations, and hand over their runs and pending decisions
    Offboard {
        user: String,
        #[arg(long, value_name = "USER")]
        transfer_to: String,
    },
}

#[derive(Subcommand)]
pub enum Audit {
    /// Why an agent said something: what it had been given, and the sources as they stood
    Why {
        /// Words of the statement, such as "14 days"
        #[arg(required_unless_present = "id")]
        said: Option<String>,
        /// The source id of a reply, or the id of a memory
        #[arg(long)]
        id: Option<String>,
        #[command(flatten)]
        filter: Filter,
    },
    /// Who and what was shown a source, or anything that rests on it
    Exposure {
        /// Source ids, or the id of a revocation
        #[arg(required = true)]
        sources: Vec<String>,
    },
    /// Search receipts and manifests, oldest first
    Receipts {
        #[command(flatten)]
        filter: Filter,
        #[arg(long, value_parser = ["read", "manifest", "post", "audit"])]
        kind: Option<String>,
        #[arg(long)]
        limit: Option<usize>,
        /// Go on from an earlier page
        #[arg(long)]
        cursor: Option<String>,
    },
    /// What a read or a manifest showed, as it was served
    Show { receipt: String },
    /// Every version of a source, even a revoked one
    Versions { source: String },
}

#[derive(Args)]
pub struct Filter {
    /// Someone who asked, or was in the room
    #[arg(long, value_name = "PRINCIPAL")]
    person: Option<String>,
    #[arg(long)]
    agent: Option<String>,
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// A day, in UTC
    #[arg(long, value_name = "DATE", value_parser = whole_day, conflicts_with_all = ["from", "to"])]
    on: Option<(Time, DateTime<Utc>)>,
    #[arg(long, value_name = "TIME", value_parser = from_day_start)]
    from: Option<Time>,
    #[arg(long, value_name = "TIME", value_parser = to_day_end)]
    to: Option<DateTime<Utc>>,
}

fn whole_day(text: &str) -> Result<(Time, DateTime<Utc>), String> {
    Ok((from_day_start(text)?, to_day_end(text)?))
}

impl From<Filter> for ReceiptQuery {
    fn from(Filter { person, agent, run, on, from, to }: Filter) -> Self {
        let (first, last) = on.unzip();
        Self { person, agent, run, from: from.or(first).map(|from| from.to_utc()), to: to.or(last), ..Self::default() }
    }
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Audit(audit) => audit.run(session),
            Self::Verify { expect } => {
                let route = Route::new("/v1/audit/chain").with(&ChainQuery { expect })?;
                let verification: Verification = session.client()?.get(route)?;
                if session.json || verification.fault.is_none() {
                    session.print(&verification, |Verification { entries, hash, receipts, .. }| {
                        let (entries, receipts) =
                            (count(*entries as usize, "entry", "entries"), count(*receipts, "receipt", "receipts"));
                        format!("The ledger is sound: {entries} and {receipts}.\nIts last hash is {hash}")
                    })?;
                }
                verification.fault.map_or(Ok(()), |fault| bail!(fault))
            }
            Self::Offboard { user, transfer_to } => {
                let route = Route::new("/v1/people").join(&user).join("offboarding");
                let offboarding = Offboarding { transfer_to };
                session.print(&session.client()?.post(route, &offboarding)?, |done: &Offboarded| {
                    let decisions = count(done.pending_decisions, "pending decision", "pending decisions");
                    [
                        format!("{} is inactive. Revoked {}.", done.user, count(done.keys, "key", "keys")),
                        format!("Agents that no longer act for them: {}.", listed(&done.agents)),
                        format!("Apps that no longer run as them: {}.", listed(&done.apps)),
                        format!(
                            "Runs handed to {}: {}, with {decisions}.",
                            offboarding.transfer_to,
                            listed(&done.runs)
                        ),
                    ]
                    .join("\n")
                })
            }
        }
    }
}

impl Audit {
    fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        match self {
            Self::Why { said, id, filter } => {
                let ReceiptQuery { person, agent, run, from, to, .. } = filter.into();
                let query = WhyQuery { said, id, agent, person, run, from, to };
                session.print(&client.get(Route::new("/v1/audit/why").with(&query)?)?, |found: &Explanations| {
                    let shown =
                        format!("{} of {}.", found.statements.len(), count(found.total, "statement", "statements"));
                    found.statements.iter().map(explanation).chain([shown]).collect::<Vec<_>>().join("\n\n")
                })
            }
            Self::Exposure { sources } => {
                let query = match sources.as_slice() {
                    [id] if is_minted(id, "rev_") => ExposureQuery { source: Vec::new(), revocation: Some(id.clone()) },
                    _ => ExposureQuery { source: sources, revocation: None },
                };
                session.print(&client.get(Route::new("/v1/audit/exposure").with(&query)?)?, exposure)
            }
            Self::Receipts { filter, kind, limit, cursor } => {
                let query = ReceiptQuery { kind: serde_json::from_value(kind.into())?, limit, cursor, ..filter.into() };
                session.print(&client.get(Route::new("/v1/audit/receipts").with(&query)?)?, |page: &ReceiptPage| {
                    let next = page.next.as_ref().map(|next| format!("\nFor the next page: --cursor {next}"));
                    receipts(&page.receipts) + &next.unwrap_or_default()
                })
            }
            Self::Show { receipt } => {
                session.print(&client.get(Route::new("/v1/audit/receipts").join(&receipt))?, served)
            }
            Self::Versions { source } => {
                session.print(&client.get(Route::new("/v1/audit/sources").join(&source))?, |history: &SourceHistory| {
                    let versions = history.versions.iter().map(|it| {
                        let (at, readers) = (it.known_at.format(MINUTES), listed(&it.readers));
                        format!(
                            "Version {}, stored {at}, for {readers}\n  {}",
                            it.version,
                            it.text.replace('\n', "\n  ")
                        )
                    });
                    versions
                        .chain(history.withdrawn.then(|| "It is withdrawn.".into()))
                        .collect::<Vec<_>>()
                        .join("\n\n")
                })
            }
        }
    }
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<&str> = names.into_iter().map(String::as_str).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

fn receipts(receipts: &[ReceiptInfo]) -> String {
    let row = |it: &ReceiptInfo| {
        let shown_to =
            if it.parties.len() > 4 { count(it.parties.len(), "party", "parties") } else { it.parties.join(", ") };
        let shown_to = if it.parties.is_empty() { format!("the key {}", it.key) } else { shown_to };
        let (at, run) = (it.at.format(MINUTES).to_string(), it.run.clone().unwrap_or_default());
        vec![it.id.clone(), at, word(&it.kind), it.operation.clone(), it.items.to_string(), shown_to, run]
    };
    table(&["id", "time", "kind", "operation", "items", "shown to", "run"], receipts.iter().map(row))
}

fn served(detail: &ReceiptDetail) -> String {
    let items = detail.shown.iter().map(|item| {
        vec![
            item.kind.clone(),
            item.id.clone(),
            if item.withdrawn { "withdrawn" } else { "" }.into(),
            item.text.clone(),
        ]
    });
    let mut parts =
        vec![receipts(std::slice::from_ref(&detail.receipt)), table(&["kind", "id", "since", "words"], items)];
    parts.extend((detail.erased > 0).then(|| format!("Erased since: {}.", count(detail.erased, "item", "items"))));
    parts.extend(detail.manifest.as_ref().map(|manifest| format!("The prompt:\n{}", manifest.prompt)));
    parts.join("\n\n")
}

fn exposure(exposure: &Exposure) -> String {
    let part = |(heading, showings): (&str, &Showings)| match showings.count {
        0 => format!("{heading}: never."),
        times => {
            let present =
                (!showings.parties.is_empty()).then(|| format!(", with {} present", listed(&showings.parties)));
            let (times, present) = (count(times, "time", "times"), present.unwrap_or_default());
            format!("{heading}: {times}{present}.\n{}", receipts(&showings.receipts))
        }
    };
    let kinds = [
        ("Given to a model", &exposure.given_to_models),
        ("Posted to a room", &exposure.posted_to_rooms),
        ("Read by people", &exposure.read_by_people),
        ("Seen in an audit", &exposure.audited),
    ];
    let allowed = format!("Merely allowed to read it: {}.", listed(&exposure.merely_allowed));
    kinds.map(part).into_iter().chain([allowed]).collect::<Vec<_>>().join("\n\n")
}

fn explanation(statement: &Explanation) -> String {
    let Explanation { id, text, by, occurred_at, run, told, cites, given } = statement;
    let by = by.as_deref().unwrap_or("Someone");
    let run = run.as_ref().map(|run| format!(" in {run}")).unwrap_or_default();
    let mut lines = vec![format!("{by} said on {}{run}: “{text}”", occurred_at.format(MINUTES)), format!("  {id}")];
    lines.extend((!told.is_empty()).then(|| format!("  told to {}", listed(told))));
    // Where anything holds the words, the rest is only counted.
    let any_matches = cites.iter().chain(given.iter().flat_map(|read| &read.grounds)).any(|ground| ground.matches);
    let mut part = |heading: String, grounds: &[Ground]| {
        let (shown, others): (Vec<&Ground>, Vec<_>) = grounds.iter().partition(|ground| ground.matches || !any_matches);
        lines.push(format!("  {heading}"));
        lines.extend(shown.into_iter().flat_map(ground));
        lines.extend(
            (!others.is_empty()).then(|| format!("    {} without those words", count(others.len(), "item", "items"))),
        );
    };
    if !cites.is_empty() {
        part("cites".into(), cites);
    }
    for read in given {
        let named =
            read.receipt.as_ref().map(|it| format!("{} {}, served {}", it.operation, it.id, it.at.format(MINUTES)));
        part(
            format!("had been given {}", named.as_deref().unwrap_or("a read whose receipt has expired")),
            &read.grounds,
        );
    }
    lines.join("\n")
}

fn ground(ground: &Ground) -> Vec<String> {
    let Ground { item, status, quotes, .. } = ground;
    let status = status.map(|status| word(&status) + " ").unwrap_or_default();
    let withdrawn = if item.withdrawn { ", withdrawn since" } else { "" };
    let quotes = quotes.iter().map(|it| {
        let now =
            if it.version == it.present_version { String::new() } else { format!(" (now {})", it.present_version) };
        let words = if it.quote == item.text { String::new() } else { format!(": “{}”", it.quote) };
        format!("      from {}, version {}{now}{words}", it.source, it.version)
    });
    [format!("    {status}{} {}{withdrawn}: “{}”", item.kind, item.id, item.text)].into_iter().chain(quotes).collect()
}
