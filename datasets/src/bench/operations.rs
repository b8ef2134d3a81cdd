//! What is timed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use super::Contender;
use super::baseline::{Baseline, Matching};
use super::node::{BATCH, Node};
use super::report::Unit::{Megabytes, Milliseconds, PerSecond, Seconds, Share};
use super::report::{Sheet, median_recall};
use super::timing::{Samples, median, time};
use crate::scale::{self, Asker, Message, Organization, Question};

const QUESTIONS: usize = 300;
const REPEATS: usize = 50;
const CLIENTS: usize = 32;
const WRITES_A_SECOND: u32 = 200;
const LOAD: Duration = Duration::from_secs(10);
const DISTINCT_READERS: usize = 10_000;

fn questions(organization: Organization, asker: Asker) -> Vec<Question> {
    (0..QUESTIONS).map(|number| organization.question(asker, number)).collect()
}

/// The messages that arrive after the load, each handed out once.
struct Arrivals(Organization, AtomicUsize);

impl Arrivals {
    fn new(organization: Organization) -> Self {
        Self(organization, organization.messages.into())
    }

    fn take(&self, count: usize) -> Vec<(usize, Message)> {
        let first = self.1.fetch_add(count, Ordering::Relaxed);
        (first..first + count).map(|number| (number, self.0.message(number))).collect()
    }
}

/// The times, and the share of questions whose message is among the ten results.
fn ask(contender: &dyn Contender, organization: Organization, asker: Asker) -> Result<(Samples, f64)> {
    let (mut search, questions, mut found) = (contender.searcher(asker)?, questions(organization, asker), 0);
    (0..20).try_for_each(|n| search(&organization.question(asker, QUESTIONS + n)).map(drop))?;
    let samples = Samples::of(QUESTIONS, |n| {
        time(|| search(&questions[n]).map(|results| found += usize::from(results.contains(&questions[n].answer))))
    })?;
    Ok((samples, found as f64 / QUESTIONS as f64))
}

fn reads(contender: &dyn Contender, organization: Organization, sheet: &mut Sheet) -> Result<()> {
    for asker in Asker::ALL {
        let (samples, found) = ask(contender, organization, asker)?;
        sheet.note(median_recall(asker), Milliseconds, samples.percentile(50));
        sheet.note(format!("Recall, sees {}, p99", asker.share()), Milliseconds, samples.percentile(99));
        sheet.note(format!("Recall, sees {}, share answered in the top ten", asker.share()), Share, found);
    }
    let mut revoke = contender.revoker()?;
    let revoking = Samples::of(5, |_| time(&mut revoke).and_then(|ms| contender.lift().map(|()| ms)))?;
    sheet.note("Revoke a source with a tenth of all messages below it", Milliseconds, revoking.percentile(50));
    Ok(())
}

fn writes(contender: &dyn Contender, arrivals: &Arrivals, sheet: &mut Sheet) -> Result<()> {
    let mut write = contender.writer()?;
    sheet.note("Write one source", Milliseconds, median(REPEATS, |_| write(&arrivals.take(1)))?);
    sheet.note("Recalls, by 32 clients during 200 writes a second", PerSecond, throughput(contender, arrivals)?);
    Ok(())
}

/// A fifth as many messages again, which at a million takes in the work that an index does only now and then.
fn ingest(contender: &dyn Contender, arrivals: &Arrivals, sheet: &mut Sheet) -> Result<()> {
    let count = (arrivals.0.messages / 5 / BATCH).max(20);
    let (mut write, batches) = (contender.writer()?, Vec::from_iter((0..count).map(|_| arrivals.take(BATCH))));
    let (mut search, question) = (contender.searcher(Asker::Guest)?, arrivals.0.question(Asker::Guest, 0));
    // The search at the end makes sure that no indexing was put off.
    let writing = time(|| batches.iter().try_for_each(|batch| write(batch)).and_then(|()| search(&question)))?;
    sheet.note("Write sources in batches of 1,000", PerSecond, (batches.len() * BATCH) as f64 * 1e3 / writing);
    Ok(())
}

/// Half of the clients see everything, and half a tenth.
fn throughput(contender: &dyn Contender, arrivals: &Arrivals) -> Result<f64> {
    const WRITERS: u32 = 8;
    let askers = [Asker::Auditor, Asker::Manager];
    let asked = askers.map(|asker| questions(arrivals.0, asker));
    let searchers = (0..CLIENTS).map(|n| contender.searcher(askers[n % 2])).collect::<Result<Vec<_>>>()?;
    let writers = (0..WRITERS).map(|_| contender.writer()).collect::<Result<Vec<_>>>()?;
    let (start, answered) = (Instant::now(), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        let mut clients = Vec::new();
        for (n, mut search) in searchers.into_iter().enumerate() {
            let (asked, answered) = (&asked[n % 2], &answered);
            clients.push(scope.spawn(move || {
                while start.elapsed() < LOAD {
                    search(&asked[answered.fetch_add(1, Ordering::Relaxed) % QUESTIONS])?;
                }
                Ok(())
            }));
        }
        for (n, mut write) in (0..).zip(writers) {
            clients.push(scope.spawn(move || {
                let turns = (n..).step_by(WRITERS as usize).map(|turn| Duration::from_secs(1) * turn / WRITES_A_SECOND);
                turns.take_while(|&due| due.max(start.elapsed()) < LOAD).try_for_each(|due| {
                    std::thread::sleep(due.saturating_sub(start.elapsed()));
                    write(&arrivals.take(1))
                })
            }));
        }
        clients.into_iter().try_for_each(|client| client.join().map_err(|_| anyhow!("a client failed"))?)
    })?;
    Ok(answered.into_inner() as f64 / start.elapsed().as_secs_f64())
}

pub fn of_baseline(mut baseline: Baseline, organization: Organization, sheet: &mut Sheet) -> Result<()> {
    reads(&baseline, organization, sheet)?;
    baseline.matching = Matching::All;
    for asker in Asker::ALL {
        let ((samples, found), sees) = (ask(&baseline, organization, asker)?, asker.share());
        sheet.note(format!("Requiring every word, sees {sees}, p50"), Milliseconds, samples.percentile(50));
        sheet.note(format!("Requiring every word, sees {sees}, share answered"), Share, found);
        let exactness = baseline.vector_recall(asker, &questions(organization, asker)[..20])?;
        sheet.note(format!("Vector arm, sees {sees}, share of the exact top ten"), Share, exactness);
    }
    baseline.matching = Matching::Any;
    let arrivals = Arrivals::new(organization);
    writes(&baseline, &arrivals, sheet)?;
    ingest(&baseline, &arrivals, sheet)
}

pub fn of_stemma(node: &mut Node, organization: Organization, sheet: &mut Sheet) -> Result<()> {
    let arrivals = Arrivals::new(organization);
    reads(node, organization, sheet)?;
    node.settle()?;
    cold_reads(node, organization, sheet)?;
    other_reads(node, organization, sheet)?;
    background(node, &arrivals, sheet)?;
    writes(node, &arrivals, sheet)?;
    node.settle()?;

    let asked = questions(organization, Asker::Manager);
    for (signal, name) in [("TERM", "a clean stop"), ("KILL", "a kill")] {
        node.writer()?(&arrivals.take(BATCH))?;
        node.stop(signal)?;
        let starting = time(|| node.start().and_then(|()| node.searcher(Asker::Manager)?(&asked[0])))?;
        sheet.note(format!("Start to first answer, after {name}"), Seconds, starting / 1e3);
        let loading = time(|| node.await_vectors())?;
        sheet.note(format!("Start to search by meaning, after {name}"), Seconds, (starting + loading) / 1e3);
        node.settle()?;
    }
    for number in 0..DISTINCT_READERS {
        let room = if number < scale::USERS { String::new() } else { format!("&room={}", scale::user(number + 1)) };
        node.recall(&format!("asker={}{room}", scale::user(number)), &asked[number % QUESTIONS].text)?;
    }
    sheet.note("Resident memory, after 10,000 distinct readers", Megabytes, node.gauge("resident_memory_bytes")? / 1e6);
    ingest(node, &arrivals, sheet)
}

/// Each beside the same read made again.
fn cold_reads(node: &Node, organization: Organization, sheet: &mut Sheet) -> Result<()> {
    let (asked, manager) = (questions(organization, Asker::Manager), format!("asker={}", Asker::Manager.id()));
    let in_room = |n: usize| {
        let outsiders: String = (0..40).map(|m| format!("&room={}", scale::user(n * 97 + m))).collect();
        format!("asker={}&room={}{outsiders}", scale::user(n), scale::department(n))
    };
    for name in ["Recall by a new reader with a room of 500", "The same reader again"] {
        sheet.note(name, Milliseconds, median(REPEATS, |n| node.recall(&in_room(n), &asked[n].text))?);
    }
    let after_revoking = Samples::of(REPEATS, |n| {
        node.post("/v1/revocations", &json!({ "sources": [scale::id(asked[QUESTIONS - 1 - n].answer)] }))?;
        time(|| node.recall(&manager, &asked[n].text)).and_then(|ms| node.lift_latest().map(|()| ms))
    })?;
    sheet.note("First recall after a revocation, sees 10%", Milliseconds, after_revoking.percentile(50));

    let mut changing = Vec::new();
    let after_moving = Samples::of(REPEATS, |n| {
        let members = [Asker::Manager.id().to_owned(), scale::user(0)];
        let team = json!({ "principals": [{ "id": "group:team0", "members": members[n % 2..] }] });
        changing.push(time(|| node.post("/v1/principals", &team))?);
        time(|| node.recall(&manager, &asked[n].text))
    })?;
    sheet.note("Change a group's members", Milliseconds, Samples::of(REPEATS, |n| Ok(changing[n]))?.percentile(50));
    sheet.note("First recall after the reader's groups changed", Milliseconds, after_moving.percentile(50));
    Ok(())
}

fn other_reads(node: &Node, organization: Organization, sheet: &mut Sheet) -> Result<()> {
    let (asked, auditor) = (questions(organization, Asker::Auditor), format!("asker={}", Asker::Auditor.id()));
    let manifest = |n: usize| {
        node.post(&format!("/v1/manifests?{auditor}"), &json!({ "query": asked[n].text, "max_tokens": 2000 }))
    };
    manifest(REPEATS)?;
    sheet.note("Manifest of 2,000 tokens, sees 100%", Milliseconds, median(REPEATS, manifest)?);
    let get = |route: &dyn Fn(usize) -> String| median(REPEATS, |n| node.get(&format!("{}&{auditor}", route(n))));
    sheet.note("Read an entity", Milliseconds, get(&|n| format!("/v1/entities/supplier:s{n}?"))?);
    let filtered = |n| format!("/v1/entities?type=supplier&where=lead_days%3E{}&sort=name&limit=50", n % 40);
    sheet.note("List entities, filtered and sorted", Milliseconds, get(&filtered)?);

    let fact = json!({ "text": "A finding.", "derived_from": { "sources": [scale::id(organization.fan())] } });
    let fact: Value = serde_json::from_slice(&node.post(&format!("/v1/facts?{auditor}"), &fact)?)?;
    let fact = fact["id"].as_str().context("the fact has no id")?;
    sheet.note("A fact's ancestry", Milliseconds, get(&|_| format!("/v1/lineage?memory={fact}&direction=up"))?);
    let counting = format!("/v1/lineage?source={}&direction=down&limit=0&{auditor}", scale::id(0));
    sheet.note("Count all that rests on that tenth", Milliseconds, median(5, |_| node.get(&counting))?);
    let sparql = |n: usize| {
        let query = format!(
            "SELECT * {{ ?memory <http://www.w3.org/ns/prov#wasDerivedFrom>+ <urn:stemma:source:{}> }}",
            scale::id(organization.deepest() + 2 + n)
        );
        format!("/v1/sparql?{}", serde_html_form::to_string([("query", query)]).unwrap_or_default())
    };
    sheet.note("A selective SPARQL query", Milliseconds, get(&sparql)?);
    Ok(())
}

fn background(node: &Node, arrivals: &Arrivals, sheet: &mut Sheet) -> Result<()> {
    let mut write = node.writer()?;
    let one = median(10, |_| write(&arrivals.take(1)).and_then(|()| node.settle()))?;
    sheet.note("Write, consolidate and embed one message", Milliseconds, one);

    let (lines, file) = (arrivals.take(10 * BATCH), node.data.with_extension("jsonl"));
    let json = lines.iter().map(|(_, message)| Ok(serde_json::to_string(&message.source)? + "\n"));
    std::fs::write(&file, json.collect::<Result<String>>()?)?;
    let importing = time(|| {
        let output = node.command()?.arg("import").arg(&file).output()?;
        ensure!(output.status.success(), "the import failed: {}", String::from_utf8_lossy(&output.stderr));
        node.settle()
    })?;
    sheet.note(
        "Import JSON Lines by command, consolidated and embedded",
        PerSecond,
        lines.len() as f64 * 1e3 / importing,
    );
    Ok(())
}
