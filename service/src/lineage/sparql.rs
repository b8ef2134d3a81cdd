//! SPARQL, and the RDF view as a document.

use std::fs::File;
use std::io::BufWriter;
use std::sync::LazyLock;
use std::time::Duration;

use stemma_graph::{Error, Result};
use stemma_lineage::RdfSyntax;
use stemma_lineage::sparql::{Limits, Query, Results, Sparql};

use crate::{Call, Service};

/// With the wait for a worker, well within the half minute after which clients give up.
const USUAL_SECONDS: u32 = 20;
const USUAL_MEBIBYTES: u32 = 512;

/// Workers are children of the process, so they are counted for all of it.
static SPARQL: LazyLock<Result<Sparql>> = LazyLock::new(|| {
    let setting = |name: &str, usual: u32| match std::env::var(name) {
        Ok(text) => text.parse().map_err(|_| Error::Storage(format!("{name} must be a whole number"))),
        Err(_) => Ok(u64::from(usual)),
    };
    let time = Duration::from_secs(setting("STEMMA_SPARQL_SECONDS", USUAL_SECONDS)?.min(u32::MAX.into()));
    Ok(Sparql::new(Limits { time, memory: setting("STEMMA_SPARQL_MIB", USUAL_MEBIBYTES)?.min(u32::MAX.into()) << 20 }))
});

impl Service {
    /// The running program must answer to [`stemma_lineage::sparql::WORKER_COMMAND`], as `stemma` does.
    pub fn sparql(&self, call: &Call, query: Query) -> Result<Results> {
        self.read(call, "sparql", |view| SPARQL.as_ref().map_err(Error::clone)?.query(view, query))
    }

    /// It goes through a file, so that the receipt is left before any of it is given out.
    pub fn export_rdf(&self, call: &Call, syntax: RdfSyntax) -> Result<File> {
        self.read(call, "rdf", |view| {
            let file = tempfile::tempfile_in(&self.config.data)?;
            stemma_lineage::export(view, syntax, BufWriter::new(&file)).map(|()| file)
        })
    }
}
