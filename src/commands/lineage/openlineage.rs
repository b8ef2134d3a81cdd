//! OpenLineage events, from a file and for a run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use serde_json::{Deserializer, Value, json};
use stemma_lineage::openlineage::Catalog;
use stemma_service::lineage::openlineage::{EventReaders, EventsTaken};

use super::print_document;
use crate::client::Route;
use crate::output::{count, table};
use crate::session::{ME, ReaderOptions, Session};

#[derive(Subcommand)]
pub enum OpenLineage {
    /// Read events from a file: one, a list of them, or one a line
    Import {
        file: PathBuf,
        /// Who may see the jobs and datasets; repeat it for more [default: the key's user, or else user:me]
        #[arg(long, value_name = "PRINCIPAL")]
        readers: Vec<String>,
    },
    /// List the jobs and datasets that the reader sees
    List(ReaderOptions),
    /// Print a run as OpenLineage events, one a line
    Export {
        #[arg(value_name = "RUN")]
        id: String,
        #[command(flatten)]
        reader: ReaderOptions,
    },
}

/// Few enough for one request, even with large facets.
const EVENTS_AT_ONCE: usize = 500;

impl OpenLineage {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Import { file, mut readers } => {
                let events = read_events(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let client = session.client_creating()?;
                if readers.is_empty() && session.key.is_none() {
                    client.post::<Value>("/v1/principals", &json!({ "principals": [{ "id": ME }] }))?;
                    readers.push(ME.into());
                }
                let (route, mut sources) =
                    (Route::new("/api/v1/lineage/batch").with(&EventReaders { readers })?, Vec::new());
                for (number, batch) in events.chunks(EVENTS_AT_ONCE).enumerate() {
                    let taken = client.post::<EventsTaken>(route.clone(), &batch);
                    let stored = || format!("stopped after {}", count(number * EVENTS_AT_ONCE, "event", "events"));
                    sources.extend(taken.with_context(stored)?.sources);
                }
                sources.sort_unstable();
                sources.dedup();
                let jobs = sources.iter().filter(|id| id.starts_with("job:")).count();
                session.print(&json!({ "events": events.len(), "sources": sources }), |_| {
                    format!("Read {}: {}.", count(events.len(), "event", "events"), tally(jobs, sources.len() - jobs))
                })
            }
            Self::List(reader) => {
                let route = Route::new("/v1/openlineage").with(&session.who(&reader))?;
                session.print(&session.client()?.get(route)?, |Catalog { jobs, datasets }: &Catalog| {
                    let rows =
                        jobs.iter().map(|job| vec![job.id.clone(), job.outputs.join(", "), job.inputs.join(", ")]);
                    format!("{}\n{}.", table(&["job", "writes", "reads"], rows), tally(jobs.len(), datasets.len()))
                })
            }
            Self::Export { id, reader } => {
                let route = Route::new("/v1/runs").join(&id).join("openlineage").with(&session.who(&reader))?;
                let events: Vec<Value> = session.client()?.get(route)?;
                print_document(events.iter().map(|event| event.to_string() + "\n").collect::<String>().as_bytes())
            }
        }
    }
}

fn tally(jobs: usize, datasets: usize) -> String {
    format!("{} and {}", count(jobs, "job", "jobs"), count(datasets, "dataset", "datasets"))
}

fn read_events(path: &Path) -> Result<Vec<Value>> {
    let (text, mut events) = (std::fs::read(path)?, Vec::new());
    let text = stemma_ingest::text::decode(&text)?;
    for value in Deserializer::from_str(&text).into_iter() {
        match value? {
            Value::Array(list) => events.extend(list),
            event => events.push(event),
        }
    }
    ensure!(!events.is_empty(), "it holds no event");
    Ok(events)
}
