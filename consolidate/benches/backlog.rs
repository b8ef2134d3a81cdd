//! Times the job on made-up chat: `cargo bench -p stemma-consolidate -- [MESSAGES]`.

use std::error::Error;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use stemma_consolidate::Job;
use stemma_graph::{NewPrincipal, NewSource, Reader, Store, Time};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{EntityWrite, Writer};

const SUPPLIERS: usize = 2_000;
const CHANNELS: usize = 50;
const PEOPLE: usize = 200;
const SAMPLES: usize = 50;

/// Two in three yield a fact.
const FORMS: [&str; 12] = [
    "{} delivered the pallets # days late, so the line stood still yesterday.",
    "I checked with {} this morning and order # is on the truck.",
    "I think {} might raise prices by # percent next quarter.",
    "{}'s lead time is now # days.",
    "Hi all! The contract with {} was signed on 3 March. It runs for # months.",
    "The invoice from {} came to # euros, which is within the budget.",
    "{} 的 # 箱货昨天已经送到华南仓库。",
    "听说 {} 下个月要停产 # 天。",
    "Has {} confirmed order # yet?",
    "Please send {} the drawings for part #.",
    "Thanks, that works for me.",
    "好的，收到",
];

/// Message `n` of a year that has `all`.
fn message(n: usize, all: usize, rng: &mut StdRng) -> NewSource {
    let form = FORMS[rng.random_range(0..FORMS.len())];
    let text = form.replace("{}", &format!("Firm{}", rng.random_range(0..SUPPLIERS)));
    let text = text.replace('#', &rng.random_range(2..5_000).to_string());
    let at = Time::default() + TimeDelta::days(56 * 365) + TimeDelta::seconds((n * 31_000_000 / all) as i64);
    let channel = rng.random_range(0..CHANNELS);
    // One channel in five is private.
    let readers = if channel % 5 == 0 { format!("user:p{channel}") } else { "everyone".into() };
    let (author, collection) = (format!("user:p{}", rng.random_range(0..PEOPLE)), format!("c{channel}"));
    NewSource {
        author: Some(author),
        collection: Some(collection),
        ..NewSource::new(format!("m{n}"), text, vec![readers], at)
    }
}

fn name_suppliers(
    store: &Store,
    system: &stemma_graph::System,
    numbers: std::ops::Range<usize>,
) -> stemma_graph::Result<()> {
    let write = |n| {
        let fields = [("code".into(), format!("k{n}").into()), ("name".into(), format!("Firm{n}").into())].into();
        EntityWrite { type_name: "supplier".into(), fields, source: "catalogue".into(), ..EntityWrite::default() }
    };
    let writes: Vec<EntityWrite> = numbers.map(write).collect();
    store.write(|draft| {
        let reader = Reader::alone(system, draft.directory(), "user:p0")?;
        draft.put_source(
            &NewSource::new("catalogue", "Catalogue", vec!["everyone".into()], Time::default()),
            vec![],
            None,
        )?;
        draft
            .write_entities(&writes, &Writer { reader: &reader, is_connector: true, run: None, qualifier: |_| None })
            .map(drop)
    })
}

fn timed(work: impl FnOnce() -> stemma_graph::Result<()>) -> stemma_graph::Result<Duration> {
    let started = Instant::now();
    work().map(|()| started.elapsed())
}

fn main() -> Result<(), Box<dyn Error>> {
    let all: usize = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100_000);
    let (folder, mut rng) = (tempfile::tempdir()?, StdRng::seed_from_u64(1));
    let (store, system) = stemma_knowledge::open(folder.path())?;
    let people: Vec<NewPrincipal> = (0..PEOPLE).map(|n| NewPrincipal::new(format!("user:p{n}"))).collect();
    store.write(|draft| draft.put_principals(&people))?;
    name_suppliers(&store, &system, 1..SUPPLIERS)?;
    let put = |batch: &[NewSource]| {
        store.write(|draft| batch.iter().try_for_each(|new| draft.put_source(new, vec![], None).map(drop)))
    };
    for start in (0..all).step_by(5_000) {
        put(&(start..all.min(start + 5_000)).map(|n| message(n, all, &mut rng)).collect::<Vec<_>>())?;
    }

    let (job, before) = (Job::new(store.clone(), system.clone(), None), store.snapshot()?.next_node().0);
    let backlog = timed(|| job.drain())?;
    let written = store.snapshot()?.next_node().0 - before;
    println!("{all} messages in {backlog:.1?}: {:.0} a second, {written} results", all as f64 / backlog.as_secs_f64());
    println!(
        "a name learned later: {:.1?}",
        timed(|| name_suppliers(&store, &system, 0..1).and_then(|()| job.drain()))?
    );

    let running = job.start()?;
    let mut waits = Vec::new();
    for n in all..all + SAMPLES {
        put(&[message(n, all, &mut rng)])?;
        waits.push(timed(|| {
            while !job.progress()?.settled {
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(())
        })?);
    }
    waits.sort();
    println!(
        "one new message, in the background: median {:.1?}, slowest {:.1?}",
        waits[SAMPLES / 2],
        waits[SAMPLES - 1]
    );
    drop((running, job));
    println!("catching up after a restart: {:.1?}", timed(|| Job::new(store.clone(), system, None).drain())?);
    Ok(())
}
