//! SPARQL queries over a reader's view.
//!
//! The parser and the evaluator have no bounds on stack, time or memory, so they run in a worker process, which can be
//! given all three and be ended. The data stays here: the worker asks for the triples of one pattern at a time.

mod plan;
mod screen;
mod wire;
mod worker;

use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Result, View};

pub use self::screen::check as screen;
use self::wire::{Ask, Batch, Job, Refusal};
pub use self::worker::work;
use crate::rdf::{self, Rdf, Scan};

/// The argument on which this program must call [`work`].
pub const WORKER_COMMAND: &str = "sparql-worker";

const MOST_ROWS: usize = 100_000;
const MOST_ANSWER_BYTES: usize = 64 << 20;
const MOST_WORKERS: usize = 4;
/// How long a query waits for a worker. With the time limit, it is answered within half a minute.
const PATIENCE: Duration = Duration::from_secs(5);
/// A worker that was busy for longer may have grown, and is ended to give its memory back.
const BRIEF: Duration = Duration::from_secs(1);
/// Few at first, as a query with a LIMIT wants few and all that are sent go on the receipt; then twice as many a time.
const FIRST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 8_192;
const BATCH_TEXT_BYTES: usize = 1 << 20;
/// The subjects that the open scans of one query may hold in the server's memory.
const MOST_HELD_SUBJECTS: usize = 20_000_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    /// The protocol's dataset. The view has no named graph, so each of these is empty.
    pub default_graphs: Vec<String>,
    pub named_graphs: Vec<String>,
    /// Media types, the most wanted first. If none fits, the answer is in JSON or Turtle.
    pub accepted: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Results {
    pub media_type: String,
    pub body: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Bytes, for each query.
    pub memory: u64,
}

/// Worked queries, each with its title.
pub fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("examples.rq").split("## ").filter_map(|example| example.trim().split_once('\n'))
}

/// An IRI with one of the declared prefixes in place of its start, if it has one.
pub fn abbreviated(iri: &str) -> String {
    let short = rdf::prefixes().find_map(|(name, start)| Some(format!("{name}:{}", iri.strip_prefix(&start)?)));
    short.unwrap_or_else(|| iri.into())
}

struct Worker {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may have ended by itself.
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[derive(Default)]
struct WorkerPool {
    idle: Vec<Worker>,
    busy: usize,
}

/// Starts workers when they are first needed, and keeps them for the next queries.
pub struct Sparql {
    limits: Limits,
    pool: Mutex<WorkerPool>,
    freed: Condvar,
}

/// The right to have a worker running.
struct Permit<'s>(&'s Sparql);

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.pool.lock().busy -= 1;
        self.0.freed.notify_one();
    }
}

impl Sparql {
    pub fn new(limits: Limits) -> Self {
        Self { limits, pool: Mutex::default(), freed: Condvar::new() }
    }

    /// Every node that the query reads goes on the read's receipt, since even a count or an ASK tells of it.
    pub fn query(&self, view: &View<'_>, query: Query) -> Result<Results> {
        screen(&query.text)?;
        let (_permit, idle) = self.take_permit()?;
        let mut worker = idle.map_or_else(Worker::start, Ok)?;
        let (Limits { time, memory }, started) = (self.limits, Instant::now());
        let answered = worker.serve(&Job { query, time, memory }, &Rdf::new(view, Some(started + time)));
        if answered.is_ok() && started.elapsed() < BRIEF.min(time / 2) {
            self.pool.lock().idle.push(worker);
        }
        match answered {
            Ok(Ok(results)) => Ok(results),
            Ok(Err(Refusal::Invalid(reason))) => Err(Error::Invalid(reason)),
            Ok(Err(Refusal::TooLarge(reason))) => Err(Error::TooLarge(reason)),
            Err(_) if started.elapsed() >= time => {
                Err(Error::TooLarge(format!("the query was stopped at the limit of {} seconds", time.as_secs())))
            }
            Err(_) => Err(Error::TooLarge(format!(
                "the query was stopped: it needs more than {} MiB of memory, or is too long a chain of operators",
                memory >> 20
            ))),
        }
    }

    fn take_permit(&self) -> Result<(Permit<'_>, Option<Worker>)> {
        let mut pool = self.pool.lock();
        self.freed.wait_while_for(&mut pool, |pool| pool.busy >= MOST_WORKERS, PATIENCE);
        if pool.busy >= MOST_WORKERS {
            return Err(Error::Unavailable(format!("{MOST_WORKERS} SPARQL queries are running; try again")));
        }
        pool.busy += 1;
        pool.idle.retain_mut(|worker| matches!(worker.process.try_wait(), Ok(None)));
        Ok((Permit(self), pool.idle.pop()))
    }
}

impl Worker {
    fn start() -> Result<Self> {
        // On Linux, the very program that is running, even if an upgrade has replaced its file.
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut command = Command::new(program);
        command.arg(WORKER_COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let failed = |reason: String| Error::Unavailable(format!("cannot start a process for the query: {reason}"));
        let mut process = command.spawn().map_err(|error| failed(error.to_string()))?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).ok_or_else(|| failed("no pipe".into()))?;
        Ok(Self { process, input, output: BufReader::new(output) })
    }

    /// Fails if the worker ends, or must be ended, before it has an answer.
    fn serve(&mut self, job: &Job, rdf: &Rdf<'_>) -> Result<Result<Results, Refusal>> {
        let (mut scans, mut opened) = (HashMap::<u64, (Scan, usize)>::default(), 0);
        wire::send(&mut self.input, job)?;
        loop {
            let (number, (mut scan, size)) = match wire::receive(&mut self.output)? {
                Ask::Done(answer) => return Ok(answer),
                Ask::More { scan } => (scan, scans.remove(&scan).ok_or_else(|| Error::not_found("scan", "asked for"))?),
                Ask::Match { pattern: [subject, property, object], abandoned } => {
                    scans.retain(|number, _| !abandoned.contains(number));
                    let held = scans.values().map(|(scan, _)| scan.weight()).sum();
                    Error::check_limit("the query", held, MOST_HELD_SUBJECTS, "subjects in hand")?;
                    opened += 1;
                    (opened, (rdf.scan(subject.as_ref(), property, object)?, FIRST_BATCH))
                }
            };
            let statements = rdf.next(&mut scan, size, BATCH_TEXT_BYTES)?;
            let more = (!scan.is_done()).then_some(number);
            scans.extend(more.map(|number| (number, (scan, LARGEST_BATCH.min(size * 2)))));
            wire::send(&mut self.input, &Batch { statements, scan: more })?;
        }
    }
}
