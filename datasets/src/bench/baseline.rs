//! The baseline: PostgreSQL with pgvector, full-text search, row-level security and a recursive query.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use postgres::{Client, NoTls};

use super::report::{Sheet, Unit};
use super::timing::{stop, time};
use super::{Contender, Revoker, Searcher, Writer};
use crate::scale::language::{Embedder, terms};
use crate::scale::{Asker, Message, Organization, Question};

/// Enough memory for the table and every index at a million rows, and for building the HNSW graph without spilling.
const SETTINGS: [&str; 10] = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "shared_buffers=4GB",
    "effective_cache_size=12GB",
    "maintenance_work_mem=3GB",
    "work_mem=128MB",
    "max_wal_size=8GB",
    "random_page_cost=1.1",
    "jit=off",
    "max_parallel_workers_per_gather=0",
];

const REVOKE: &str = "
    WITH RECURSIVE below (id) AS (SELECT 0 UNION ALL SELECT memories.id FROM memories JOIN below ON parent = below.id)
    INSERT INTO hidden SELECT id FROM below ON CONFLICT DO NOTHING";

/// How the word arm combines a question's words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    /// As Stemma does: a message may lack some of them.
    Any,
    /// As `plainto_tsquery` does: faster, and blind to a message that lacks one.
    All,
}

pub struct Baseline {
    pub matching: Matching,
    organization: Organization,
    embedder: Arc<Embedder>,
    numbers: HashMap<String, i32>,
    /// Each asker and all its groups, worked out beforehand and so not timed.
    memberships: Vec<Vec<i32>>,
    port: u16,
    process: Option<Child>,
}

impl Baseline {
    /// Starts a server on `folder`, and loads it unless an earlier run has.
    pub fn load(
        programs: &Path,
        folder: &Path,
        embedder: Arc<Embedder>,
        organization: Organization,
        sheet: &mut Sheet,
    ) -> Result<Self> {
        eprintln!("PostgreSQL, {} messages", organization.messages);
        let (cluster, loaded) = (folder.join("cluster"), folder.join("seconds-to-load"));
        if !loaded.exists() {
            std::fs::remove_dir_all(folder).ok();
            std::fs::create_dir_all(folder)?;
            let mut initdb = program(programs, "initdb", folder)?;
            let made = initdb.args(["-A", "trust", "-U", "postgres", "-E", "UTF8", "-D"]).arg(&cluster).output()?;
            ensure!(made.status.success(), "initdb failed: {}", String::from_utf8_lossy(&made.stderr));
        }
        let port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let mut server = program(programs, "postgres", folder)?;
        server.arg("-D").arg(&cluster).args(["-p", &port.to_string()]).args(SETTINGS.iter().flat_map(|it| ["-c", it]));
        let (numbers, memberships) = directory(organization)?;
        let process = Some(server.stderr(Stdio::null()).spawn()?);
        let baseline = Self { matching: Matching::Any, organization, embedder, numbers, memberships, port, process };
        let deadline = Instant::now() + Duration::from_secs(120);
        while baseline.connect("postgres").is_err() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(100));
        }
        let mut client = baseline.connect("postgres")?;
        if !loaded.exists() {
            std::fs::write(&loaded, (time(|| baseline.fill(&mut client))? / 1e3).to_string())?;
        }
        sheet.note(
            "Load all, with indexes (and in Stemma, consolidation)",
            Unit::Seconds,
            std::fs::read_to_string(loaded)?.parse()?,
        );
        if client.execute("DELETE FROM memories WHERE id >= $1", &[&(organization.messages as i32)])? > 0 {
            client.batch_execute("VACUUM memories")?;
        }
        let warm = "SELECT pg_prewarm(oid) FROM pg_class WHERE relname LIKE 'memories%'";
        client.batch_execute(&format!("CREATE EXTENSION IF NOT EXISTS pg_prewarm; {warm}"))?;
        client.batch_execute("CHECKPOINT")?;
        Ok(baseline)
    }

    fn connect(&self, user: &str) -> Result<Client> {
        Ok(Client::connect(&format!("host=127.0.0.1 port={} user={user} dbname=postgres", self.port), NoTls)?)
    }

    fn fill(&self, client: &mut Client) -> Result<()> {
        let (tables, indexes) = include_str!("baseline.sql").split_once("-- After loading:").context("no indexes")?;
        client.batch_execute(tables)?;
        let rows =
            (0..self.organization.messages).map(|number| self.row(number, &self.organization.message(number), true));
        copy(client, rows)?;
        let revoked: Vec<i32> = self.organization.revoked().map(|number| number as i32).collect();
        client.execute("INSERT INTO hidden SELECT unnest($1::integer[])", &[&revoked])?;
        client.batch_execute(indexes)?;
        Ok(client.batch_execute("VACUUM ANALYZE")?)
    }

    /// In `COPY`'s text format. Generated text holds nothing that would need escaping.
    fn row(&self, number: usize, message: &Message, embedded: bool) -> String {
        let (text, null) = (&message.source.text, || "\\N".to_owned());
        let parent = message.parent.map_or_else(null, |parent| parent.to_string());
        let readers = array(message.source.readers.iter().map(|reader| self.numbers[reader]));
        let vector = if embedded { self.vector(text) } else { null() };
        format!("{number}\t{parent}\t{readers}\t{text}\t{}\t{vector}\n", terms(text).collect::<Vec<_>>().join(" "))
    }

    fn vector(&self, text: &str) -> String {
        format!("{:?}", self.embedder.embed(text))
    }

    fn reading(&self, asker: Asker) -> Result<(Client, String)> {
        let (mut client, memberships) =
            (self.connect("reader")?, array(self.memberships[asker as usize].iter().copied()));
        client.batch_execute(&format!(
            "SET app.memberships = '{memberships}'; SET hnsw.iterative_scan = relaxed_order"
        ))?;
        // For someone who sees a thousandth, reading all of that beats searching the graph, and is exact.
        Ok((client, if asker == Asker::Guest { format!("readers && '{memberships}'") } else { "true".into() }))
    }

    /// The share of the ten truly nearest visible vectors that the vector arm finds.
    pub fn vector_recall(&self, asker: Asker, questions: &[Question]) -> Result<f64> {
        let ((mut client, scope), mut shares) = (self.reading(asker)?, 0.0);
        for question in questions {
            let mut nearest = |exact| -> Result<Vec<i32>> {
                let sql = format!("SELECT id FROM ({}) AS near ORDER BY distance LIMIT 10", vector_arm(&scope, exact));
                Ok(client.query(&sql, &[&self.vector(&question.text)])?.iter().map(|row| row.get(0)).collect())
            };
            let (found, truth) = (nearest(asker == Asker::Guest)?, nearest(true)?);
            shares += truth.iter().filter(|id| found.contains(id)).count() as f64 / truth.len().max(1) as f64;
        }
        Ok(shares / questions.len() as f64)
    }
}

fn vector_arm(scope: &str, exact: bool) -> String {
    let unindexed = if exact { "+ 0" } else { "" };
    format!(
        "SELECT id, (embedding <=> $1::text::halfvec) {unindexed} AS distance FROM memories WHERE {scope} ORDER BY 2 LIMIT 40"
    )
}

impl Drop for Baseline {
    fn drop(&mut self) {
        self.process.take().map(|process| stop(process, "INT"));
    }
}

impl Contender for Baseline {
    fn searcher(&self, asker: Asker) -> Result<Searcher<'_>> {
        let (mut client, scope) = self.reading(asker)?;
        let statement = client.prepare(&format!(
            "WITH by_meaning AS (SELECT id, row_number() OVER (ORDER BY distance) AS place FROM ({}) AS near),
             by_words AS (SELECT id, row_number() OVER (ORDER BY score DESC) AS place FROM (
                 SELECT id, ts_rank(words, to_tsquery('english', $2)) AS score FROM memories
                 WHERE words @@ to_tsquery('english', $2) AND {scope} ORDER BY 2 DESC LIMIT 40) AS matching),
             fused AS (SELECT id, sum(1.0 / (60 + place)) AS score
                 FROM (SELECT * FROM by_meaning UNION ALL SELECT * FROM by_words) AS arms GROUP BY id ORDER BY 2 DESC LIMIT 10)
             SELECT id, text FROM fused JOIN memories USING (id) ORDER BY score DESC",
            vector_arm(&scope, asker == Asker::Guest),
        ))?;
        let joint = if self.matching == Matching::Any { " | " } else { " & " };
        Ok(Box::new(move |question| {
            let words = terms(&question.text).collect::<Vec<_>>().join(joint);
            let rows = client.query(&statement, &[&self.vector(&question.text), &words])?;
            Ok(rows.iter().map(|row| row.get::<_, i32>(0) as usize).collect())
        }))
    }

    /// Without vectors, which Stemma too adds later.
    fn writer(&self) -> Result<Writer<'_>> {
        let mut client = self.connect("postgres")?;
        Ok(Box::new(move |batch| {
            copy(&mut client, batch.iter().map(|(number, message)| self.row(*number, message, false)))
        }))
    }

    fn revoker(&self) -> Result<Revoker<'_>> {
        let mut client = self.connect("postgres")?;
        Ok(Box::new(move || Ok(client.batch_execute(REVOKE)?)))
    }

    fn lift(&self) -> Result<()> {
        let mut client = self.connect("postgres")?;
        client.execute("DELETE FROM hidden WHERE id <= $1", &[&(self.organization.fan() as i32)])?;
        Ok(client.batch_execute("VACUUM FULL ANALYZE hidden")?)
    }
}

fn copy(client: &mut Client, mut rows: impl Iterator<Item = String>) -> Result<()> {
    let mut sink = client.copy_in("COPY memories (id, parent, readers, text, terms, embedding) FROM STDIN")?;
    rows.try_for_each(|row| sink.write_all(row.as_bytes()))?;
    Ok(sink.finish().map(drop)?)
}

fn array(numbers: impl Iterator<Item = i32>) -> String {
    format!("{{{}}}", numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(","))
}

type Numbered = (HashMap<String, i32>, Vec<Vec<i32>>);

/// Each principal's number, and each asker's memberships.
fn directory(organization: Organization) -> Result<Numbered> {
    let folder = tempfile::tempdir()?;
    let (store, _) = stemma_knowledge::open(folder.path())?;
    store.write(|draft| draft.put_principals(&organization.principals()))?;
    let snapshot = store.snapshot()?;
    let directory = snapshot.directory();
    let memberships = |asker: Asker| {
        Ok(directory.memberships(directory.resolve(asker.id())?).iter().map(|id| id.index() as i32).collect())
    };
    let numbers = directory.iter().map(|(id, principal)| (principal.id.clone(), id.index() as i32)).collect();
    Ok((numbers, Asker::ALL.into_iter().map(memberships).collect::<Result<_>>()?))
}

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
fn program(programs: &Path, name: &str, folder: &Path) -> Result<Command> {
    let mut command = Command::new(programs.join(name));
    command.current_dir(folder);
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        const NOBODY: u32 = 65_534;
        if tempfile::tempfile()?.metadata()?.uid() == 0 {
            chown(folder, Some(NOBODY), Some(NOBODY))?;
            folder.parent().map(|home| std::fs::set_permissions(home, PermissionsExt::from_mode(0o711))).transpose()?;
            std::os::unix::process::CommandExt::uid(&mut command, NOBODY);
        }
    }
    Ok(command)
}
