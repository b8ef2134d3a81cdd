//! Times Stemma beside PostgreSQL with pgvector and row-level security, on the same generated organization.

mod baseline;
mod node;
mod operations;
mod report;
mod timing;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use baseline::Baseline;
use node::Node;
use report::Figures;

use crate::scale::language::Embedder;
use crate::scale::{Asker, Organization, Question};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Where to write `scale.md` and `scale.svg`
    #[arg(long, default_value = ".", value_name = "DIR")]
    out: PathBuf,
    /// The numbers of messages to run at
    #[arg(long, value_delimiter = ',', default_value = "10000,100000,1000000", value_parser = clap::value_parser!(u32).range(10_000..))]
    sizes: Vec<u32>,
    /// The folder with `initdb` and `postgres`, of an installation that has pgvector. Without it, only Stemma is timed
    #[arg(long, value_name = "DIR")]
    postgres: Option<PathBuf>,
    /// Keep the stores in this folder; the baseline's, which takes long to build, is then used again
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// What both systems are asked to do.
trait Contender: Sync {
    /// A connection on which `asker` gets the numbers of the ten best messages for a question.
    fn searcher(&self, asker: Asker) -> Result<Searcher<'_>>;

    /// A connection that stores the messages with these numbers durably, and searchable by their words.
    fn writer(&self) -> Result<Writer<'_>>;

    /// A connection that hides message 0 and all that rests on it.
    fn revoker(&self) -> Result<Revoker<'_>>;

    /// Undoes that, and returns when no work is left of it.
    fn lift(&self) -> Result<()>;
}

type Searcher<'c> = Box<dyn FnMut(&Question) -> Result<Vec<usize>> + Send + 'c>;
type Revoker<'c> = Box<dyn FnMut() -> Result<()> + 'c>;
type Writer<'c> = Box<dyn FnMut(&[(usize, crate::scale::Message)]) -> Result<()> + Send + 'c>;

/// Returns the table, which is also written to `scale.md`.
pub fn run(options: &Options) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    let (home, embedder) = (options.keep.as_deref().unwrap_or(scratch.path()), Arc::new(Embedder::new(options.seed)));
    let endpoint = node::serve_embeddings(embedder.clone())?;
    let mut all = Vec::new();
    for messages in options.sizes.iter().map(|&size| size as usize) {
        let (organization, mut figures) = (Organization { seed: options.seed, messages }, Figures::new(messages));
        // One at a time, so that neither's background work slows the other.
        if let Some(programs) = &options.postgres {
            let folder = home.join(format!("postgres-{messages}-{}", options.seed));
            let baseline = Baseline::load(programs, &folder, embedder.clone(), organization, &mut figures.baseline)?;
            operations::of_baseline(baseline, organization, &mut figures.baseline)?;
        }
        let mut node =
            Node::load(&home.join(format!("stemma-{messages}")), &endpoint, organization, &mut figures.stemma)?;
        operations::of_stemma(&mut node, organization, &mut figures.stemma)?;
        all.push(figures);
    }
    std::fs::create_dir_all(&options.out)?;
    let table = report::table(&all);
    std::fs::write(options.out.join("scale.md"), &table)?;
    report::plot(&all, &options.out.join("scale.svg"))?;
    Ok(table)
}
