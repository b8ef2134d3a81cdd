//! Measuring recall.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use stemma_datasets::evaluate::{Evaluation, Figures, Variant, evaluate};

use crate::output::{count, table, word};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Measure recall on your own sources and questions, in a scratch store
    Evaluate {
        /// Holds principals.jsonl, sources.jsonl and questions.jsonl (asker, query, evidence)
        folder: PathBuf,
        /// Also measure deep recall
        #[arg(long)]
        deep: bool,
        /// Also measure without each signal in turn
        #[arg(long)]
        ablate: bool,
    },
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self::Evaluate { folder, deep, ablate } = self;
        session.print(&evaluate(&folder, &Variant::list(deep, ablate))?, report)
    }
}

fn report(evaluation: &Evaluation) -> String {
    let usual = evaluation.figures.first().map_or(0.0, |figures| figures.recall_at_10);
    let row = |&Figures { variant, recall_at_5, recall_at_10, median_ms }: &Figures| {
        vec![
            variant.without.map_or_else(|| word(&variant.effort), |signal| format!("without {}", word(&signal))),
            format!("{recall_at_5:.3}"),
            format!("{recall_at_10:.3}"),
            format!("{:+.3}", recall_at_10 - usual),
            format!("{median_ms:.1} ms"),
        ]
    };
    let table = table(&["ranking", "recall@5", "recall@10", "change", "median"], evaluation.figures.iter().map(row));
    let (sources, questions) =
        (count(evaluation.sources, "source", "sources"), count(evaluation.questions, "question", "questions"));
    format!("{sources}, {questions}\n\n{table}\n\n{}", evaluation.notices.join("\n"))
}
