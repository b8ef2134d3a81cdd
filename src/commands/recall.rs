//! Recall.

use anyhow::Result;
use chrono::{DateTime, Utc};
use clap::{Args, Subcommand};
use stemma_graph::Status;
use stemma_knowledge::{Memory, MemoryKind};
use stemma_service::recall::{Effort, Found, ModelState, ModelStatus, RecallStatus, Recalled, Search};

use super::entities::to_day_end;
use crate::client::{Client, Route};
use crate::output::{self, named, word};
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Find the memories that answer a question
    Recall(Box<Question>),
    /// Show one memory, with the words that it cites
    Memory {
        id: String,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Say whether search by meaning is ready
    Models,
}

#[derive(Args)]
pub struct Question {
    /// A question or keywords, as plain text
    #[arg(required = true)]
    query: Vec<String>,
    /// How many memories to show
    #[arg(long, short = 'n', default_value_t = 10)]
    limit: usize,
    /// Only this kind: passage, fact, summary or pattern; repeat it for more
    #[arg(long, value_parser = named::<MemoryKind>)]
    kind: Vec<MemoryKind>,
    #[command(flatten)]
    focus: Focus,
    /// Also facts that were superseded or refuted
    #[arg(long)]
    include_archived: bool,
    /// As things stood on this day, or at this time
    #[arg(long, value_name = "TIME", value_parser = to_day_end)]
    as_of: Option<DateTime<Utc>>,
    /// From what the store knew on this day, or at this time
    #[arg(long, value_name = "TIME", value_parser = to_day_end)]
    known_at: Option<DateTime<Utc>>,
    /// Show what each score is made of
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    reader: ReaderOptions,
}

/// What recall and manifests have in common.
#[derive(Args)]
pub struct Focus {
    /// Only from this collection; repeat it for more
    #[arg(long, value_name = "NAME")]
    pub collection: Option<Vec<String>>,
    /// Only about this entity, such as supplier:acme; repeat it for more
    #[arg(long, value_name = "ID")]
    pub entity: Option<Vec<String>>,
    /// Count "last week" from this day
    #[arg(long, value_name = "TIME", value_parser = to_day_end)]
    pub now: Option<DateTime<Utc>>,
    /// Also have a cross-encoder read the best candidates: slower, and finds more
    #[arg(long)]
    deep: bool,
}

impl Focus {
    pub fn effort(&self) -> Effort {
        if self.deep { Effort::Deep } else { Effort::Fast }
    }
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        match self {
            Self::Recall(question) => question.ask(session, &client),
            Self::Memory { id, reader } => {
                session.print(&client.get(Route::new("/v1/memories").join(&id).with(&session.who(&reader))?)?, cited)
            }
            Self::Models => session.print(&client.get("/v1/recall/status")?, readiness),
        }
    }
}

impl Question {
    fn ask(self, session: &Session, client: &Client) -> Result<()> {
        let Question { query, limit, kind, focus, include_archived, as_of, known_at, explain, reader } = self;
        let search = Search {
            limit: Some(limit),
            kinds: Some(kind).filter(|kinds| !kinds.is_empty()),
            effort: focus.effort(),
            collections: focus.collection,
            entities: focus.entity,
            now: focus.now,
            include_archived,
            as_of,
            known_at,
            explain,
            ..Search::new(query.join(" "))
        };
        let found: Found = client.post(Route::new("/v1/recall").with(&session.who(&reader))?, &search)?;
        session.print(&found, |found| {
            let results: Vec<String> =
                (1..).zip(&found.memories).map(|(rank, it)| format!("{rank}. {}", worded(it))).collect();
            if results.is_empty() { "Nothing found.".into() } else { results.join("\n\n") }
        })?;
        for notice in found.notices.iter().filter(|_| !session.json) {
            eprintln!("\n{notice} See `stemma models`.");
        }
        Ok(())
    }
}

/// A result's words, and under them where it is from and how its facts stand.
pub fn worded(recalled: &Recalled) -> String {
    let mut text = output::memory(&recalled.memory);
    if recalled.outdated {
        text += " · since superseded or refuted";
    }
    for fact in recalled.facts.iter().filter(|fact| fact.status != Status::Stated) {
        let is_whole = fact.text.len() * 4 >= recalled.memory.text.len() * 3;
        text += &if is_whole {
            format!(" · {}", word(&fact.status))
        } else {
            format!("\n    {}: {}", word(&fact.status), fact.text)
        };
    }
    if let Some(explanation) = &recalled.explanation {
        let parts: Vec<String> =
            explanation.signals.iter().map(|(signal, part)| format!("{} {part:+.2}", word(signal))).collect();
        text += &format!("\n    score {:.2}: {}", recalled.memory.score.unwrap_or(0.0), parts.join(", "));
        if !explanation.matched.is_empty() {
            text += &format!("; matched {}", explanation.matched.join(", "));
        }
    }
    text
}

fn cited(memory: &Memory) -> String {
    let quotes = memory.citations.iter().filter(|citation| citation.quote != memory.text);
    quotes.fold(output::memory(memory), |text, it| {
        format!("{text}\n\n> {}\n    {}", it.quote.replace('\n', "\n> "), it.source)
    })
}

fn readiness(status: &RecallStatus) -> String {
    let line = |ModelStatus { model, state, detail }: &ModelStatus| {
        let state = if *state == ModelState::Idle { "not loaded yet".into() } else { word(state) };
        let model = model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
        format!("{state}{model}{}", detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default())
    };
    let mut text = format!("Words:    ready\nMeaning:  {}\n", line(&status.embeddings));
    if status.embeddings.state != ModelState::Off {
        text += &format!(
            "          {} embedded, {} waiting\n",
            output::count(status.embedded, "text", "texts"),
            status.waiting
        );
    }
    text += &format!("Deep:     {}", line(&status.reranker));
    if status.waiting > 0 {
        text += "\n\nA server embeds in the background. `stemma consolidate` does it now, and waits.";
    }
    text
}
