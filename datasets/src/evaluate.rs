//! Measures recall on a folder of sources and of questions whose evidence is known.
//!
//! The folder holds `principals.jsonl` and `sources.jsonl`, in the records of the API, and `questions.jsonl`.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stemma_graph::NewSource;
use stemma_knowledge::MemoryKind;
use stemma_service::directory::PrincipalBatch;
use stemma_service::recall::{Effort, Search, Signal};
use stemma_service::sources::SourceBatch;
use stemma_service::{Call, Caller, Config, Service, Who};

const BATCH: usize = 500;

/// Several results can come from one source, so more than ten are asked for.
const RESULTS: usize = 50;

const ABLATED: [Signal; 10] = {
    use Signal::*;
    [Words, Meaning, Nearby, Topic, Reply, Speaker, Date, Entities, Substance, Standing]
};

#[derive(Deserialize)]
struct Question {
    asker: String,
    query: String,
    /// The ids of the sources that answer it.
    evidence: HashSet<String>,
    /// The moment from which its "last week" is counted.
    now: Option<DateTime<Utc>>,
}

/// One way of ranking.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Variant {
    pub effort: Effort,
    pub without: Option<Signal>,
}

impl Variant {
    /// The default, then deep recall if it is asked for, then the default less each signal if that is.
    pub fn list(deep: bool, ablate: bool) -> Vec<Self> {
        let fast = Self { effort: Effort::Fast, without: None };
        let ablations = ABLATED.into_iter().filter(|_| ablate).map(|signal| Self { without: Some(signal), ..fast });
        [fast].into_iter().chain(deep.then_some(Self { effort: Effort::Deep, ..fast })).chain(ablations).collect()
    }
}

#[derive(Debug, Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub variant: Variant,
    pub recall_at_5: f64,
    pub recall_at_10: f64,
    /// In process, without HTTP.
    pub median_ms: f64,
}

#[derive(Debug, Serialize)]
pub struct Evaluation {
    pub sources: usize,
    pub questions: usize,
    pub figures: Vec<Figures>,
    /// What recall said of models that were not ready, which makes the figures lower than they could be.
    pub notices: Vec<String>,
}

/// Loads `folder` into a scratch store, and asks every question under each variant.
pub fn evaluate(folder: &Path, variants: &[Variant]) -> Result<Evaluation> {
    let sources: Vec<NewSource> = records(&folder.join("sources.jsonl"))?;
    let questions: Vec<Question> = records(&folder.join("questions.jsonl"))?;
    ensure!(!questions.is_empty(), "{} holds no questions", folder.join("questions.jsonl").display());
    if let Some(blank) = questions.iter().position(|question| question.evidence.is_empty()) {
        anyhow::bail!("questions.jsonl: question {} has no evidence", blank + 1);
    }
    let scratch = tempfile::tempdir()?;
    let (service, key) = Service::open(Config::on(scratch.path()))?;
    let root = service.authenticate(&key)?;
    let principals = records(&folder.join("principals.jsonl"))?;
    service.put_principals(&root, PrincipalBatch { principals }).context("principals.jsonl")?;
    let call = Call { caller: root.clone(), who: Who::default() };
    for (number, batch) in sources.chunks(BATCH).enumerate() {
        let written = service.put_sources(&call, SourceBatch { sources: batch.to_vec(), run: None });
        written.with_context(|| format!("sources.jsonl, in the batch from record {}", number * BATCH + 1))?;
    }
    service.consolidate(&root)?;

    let mut notices = Vec::new();
    let figures = variants.iter().map(|&variant| measure(&service, &root, &questions, variant, &mut notices));
    let figures = figures.collect::<Result<_>>()?;
    notices.sort();
    notices.dedup();
    Ok(Evaluation { sources: sources.len(), questions: questions.len(), figures, notices })
}

fn measure(
    service: &Service,
    root: &Caller,
    questions: &[Question],
    variant: Variant,
    notices: &mut Vec<String>,
) -> Result<Figures> {
    let (mut at_5, mut at_10, mut times) = (0.0, 0.0, Vec::new());
    for (number, question) in (1..).zip(questions) {
        let call = Call { caller: root.clone(), who: Who { asker: Some(question.asker.clone()), ..Who::default() } };
        let search = Search {
            limit: Some(RESULTS),
            kinds: Some(vec![MemoryKind::Passage, MemoryKind::Fact]),
            now: question.now,
            effort: variant.effort,
            without: variant.without.into_iter().collect(),
            ..Search::new(&question.query)
        };
        let start = Instant::now();
        let found = service.recall(&call, &search).with_context(|| format!("questions.jsonl: question {number}"))?;
        times.push(start.elapsed());
        let ranked: Vec<&String> = found.memories.iter().flat_map(|recalled| &recalled.memory.sources).collect();
        at_5 += recall_at(5, &ranked, &question.evidence);
        at_10 += recall_at(10, &ranked, &question.evidence);
        notices.extend(found.notices);
    }
    times.sort();
    let (count, median_ms) = (questions.len() as f64, times[times.len() / 2].as_secs_f64() * 1e3);
    Ok(Figures { variant, recall_at_5: at_5 / count, recall_at_10: at_10 / count, median_ms })
}

/// How many of the first `k` distinct sources are evidence, over the most that could be.
fn recall_at(k: usize, ranked: &[&String], evidence: &HashSet<String>) -> f64 {
    let mut seen = HashSet::new();
    let first = ranked.iter().filter(|source| seen.insert(**source)).take(k);
    first.filter(|source| evidence.contains(**source)).count() as f64 / k.min(evidence.len()) as f64
}

fn records<T: DeserializeOwned>(file: &Path) -> Result<Vec<T>> {
    let text = std::fs::read_to_string(file).with_context(|| format!("reading {}", file.display()))?;
    let records = serde_json::Deserializer::from_str(text.trim_start_matches('\u{FEFF}')).into_iter();
    records.collect::<Result<_, _>>().with_context(|| file.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_counts_once_and_long_evidence_can_still_score_in_full() {
        let [a, b, c, x] = ["a", "b", "c", "x"].map(String::from);
        let evidence = HashSet::from([a.clone(), b.clone(), c]);
        assert_eq!(recall_at(2, &[&a, &a, &b], &evidence), 1.0);
        assert_eq!(recall_at(5, &[&x, &a], &evidence), 1.0 / 3.0);
    }
}
