//! Lineage and SPARQL.

mod openlineage;

use std::io::{IsTerminal, Read};

use anyhow::Result;
use axum::http::Method;
use clap::{Args, Subcommand, ValueEnum};
use serde_json::Value;
use stemma_lineage::sparql::{self, WORKER_COMMAND};
use stemma_lineage::{Direction, Drawing, Lineage};
use stemma_service::lineage::LineageQuery;

use self::openlineage::OpenLineage;
use crate::client::Route;
use crate::output::{count, say, table};
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Show where something came from, or what came of it
    Lineage(Trace),
    /// Query the reader's view with SPARQL
    Sparql {
        /// The query, or - to read it from standard input
        query: String,
        /// The standard format to print [default: a table, or Turtle for a graph]
        #[arg(long)]
        format: Option<Format>,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Print the reader's whole view as RDF
    Rdf {
        #[arg(long, default_value = "turtle", value_parser = ["turtle", "jsonld", "ntriples"])]
        format: String,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Jobs and datasets from OpenLineage, and runs as its events
    #[command(subcommand)]
    Openlineage(OpenLineage),
    #[command(name = WORKER_COMMAND, hide = true)]
    SparqlWorker,
}

#[derive(Args)]
pub struct Trace {
    /// A source, a memory (mem_…) or a manifest (man_…)
    id: String,
    /// Where it came from [the default, except for a source]
    #[arg(long, conflicts_with = "down")]
    up: bool,
    /// What came of it [the default for a source]
    #[arg(long)]
    down: bool,
    /// How many steps to go
    #[arg(long)]
    depth: Option<usize>,
    /// List only these kinds, such as fact,manifest,run
    #[arg(long)]
    kinds: Option<String>,
    /// How many nodes to list; 0 only counts them
    #[arg(long, default_value_t = 200)]
    limit: usize,
    /// Go on from an earlier page
    #[arg(long)]
    cursor: Option<String>,
    #[arg(long, default_value = "tree", value_parser = ["tree", "dot", "mermaid"])]
    format: String,
    /// Look as an auditor: past the readers, and with what has been withdrawn
    #[arg(long)]
    audit: bool,
    #[command(flatten)]
    reader: ReaderOptions,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Json,
    Xml,
    Csv,
    Tsv,
    Turtle,
    Ntriples,
}

impl Format {
    /// JSON is JSON-LD for a graph, and XML is RDF/XML.
    fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Xml => "application/xml",
            Self::Csv => "text/csv",
            Self::Tsv => "text/tab-separated-values",
            Self::Turtle => "text/turtle",
            Self::Ntriples => "application/n-triples",
        }
    }
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Lineage(trace) => trace.run(session),
            Self::Sparql { query, format, reader } => {
                let query = if query == "-" { std::io::read_to_string(std::io::stdin())? } else { query };
                let (client, route) = (session.client()?, Route::new("/v1/sparql").with(&session.who(&reader))?);
                let format = format.or(session.json.then_some(Format::Json));
                let accept = format.map_or("application/sparql-results+json", Format::media_type);
                let headers = [("content-type", "application/sparql-query"), ("accept", accept)];
                let answer = std::io::read_to_string(client.send(Method::POST, &route, &headers, query.into())?)?;
                match serde_json::from_str(&answer).ok().filter(|_| format.is_none()) {
                    Some(results) => Ok(say(&readable(&results))?),
                    None => print_document(answer.as_bytes()),
                }
            }
            Self::Rdf { format, reader } => {
                let route = Route::new("/v1/rdf").with(&session.who(&reader))?.with(&[("format", format)])?;
                print_document(session.client()?.send(Method::GET, &route, &[], Vec::new())?)
            }
            Self::Openlineage(command) => command.run(session),
            Self::SparqlWorker => Ok(sparql::work()?),
        }
    }
}

/// Whether `id` has the shape of one that the store minted with this prefix.
pub fn is_minted(id: &str, prefix: &str) -> bool {
    id.strip_prefix(prefix).is_some_and(|rest| rest.len() == 32 && rest.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl Trace {
    fn run(self, session: &Session) -> Result<()> {
        let mut query = LineageQuery {
            direction: self.up.then_some(Direction::Up).or(self.down.then_some(Direction::Down)),
            depth: self.depth,
            kinds: self.kinds,
            cursor: self.cursor,
            limit: Some(self.limit),
            ..LineageQuery::default()
        };
        match self.id {
            id if is_minted(&id, "mem_") => query.memory = Some(id),
            id if is_minted(&id, "man_") => query.manifest = Some(id),
            id => query.source = Some(id),
        }
        let route = match self.audit {
            true => Route::new("/v1/audit/lineage"),
            false => Route::new("/v1/lineage").with(&session.who(&self.reader))?,
        };
        let drawing: Drawing = serde_json::from_value(self.format.into())?;
        session.print(&session.client()?.get(route.with(&query)?)?, |lineage: &Lineage| {
            if self.limit == 0 {
                let kinds = lineage.counts.iter().map(|(kind, count)| vec![kind.clone(), count.to_string()]);
                return table(&["kind", "nodes"], kinds.chain([vec!["all".into(), lineage.total.to_string()]]));
            }
            let next = lineage.next.as_ref().filter(|_| drawing == Drawing::Tree);
            lineage.draw(drawing) + &next.map(|next| format!("For the next page: --cursor {next}")).unwrap_or_default()
        })
    }
}

/// Exactly as it is, unless it goes to a terminal.
fn print_document(mut document: impl Read) -> Result<()> {
    if std::io::stdout().is_terminal() {
        return Ok(say(&std::io::read_to_string(document)?)?);
    }
    Ok(std::io::copy(&mut document, &mut std::io::stdout().lock()).map(drop)?)
}

/// SPARQL results in JSON as a table.
fn readable(results: &Value) -> String {
    let Some(rows) = results["results"]["bindings"].as_array() else { return results["boolean"].to_string() };
    let names: Vec<&str> = results["head"]["vars"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let cell = |term: &Value| match (term["type"].as_str(), term["value"].as_str().unwrap_or_default()) {
        (Some("uri"), iri) => sparql::abbreviated(iri),
        (_, text) => text.into(),
    };
    let cells = rows.iter().map(|row| names.iter().map(|name| cell(&row[name])).collect());
    format!("{}\n{}", table(&names, cells), count(rows.len(), "row", "rows"))
}
