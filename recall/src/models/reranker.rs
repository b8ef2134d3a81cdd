//! A cross-encoder: reads a query and a text together, and says how well one answers the other.

use std::path::Path;

use super::bert::Bert;
use super::checkpoint::Checkpoint;
use super::{Script, dot, in_parallel};
use crate::error::Result;

/// Time grows with length, and a passage with its neighbours seldom needs more.
const MOST_TOKENS: usize = 192;

pub struct Reranker {
    bert: Bert,
    pooler: Dense,
    classifier: Dense,
}

impl Reranker {
    pub fn load(folder: &Path) -> Result<Self> {
        let checkpoint = Checkpoint::read(folder)?;
        Ok(Self {
            pooler: Dense::read(&checkpoint, "pooler.dense")?,
            classifier: Dense::read(&checkpoint, "classifier")?,
            bert: Bert::load(folder, &checkpoint, MOST_TOKENS)?,
        })
    }

    pub fn script(&self) -> Script {
        Script::of_vocabulary(self.bert.vocabulary_size())
    }

    /// The log-odds that each text answers `query`.
    pub fn judge(&self, query: &str, texts: &[String]) -> Result<Vec<f32>> {
        in_parallel(texts, super::cores(), |text| {
            let states = self.bert.states((query, text.as_str()))?;
            let pooled: Vec<f32> = self.pooler.apply(&states[..self.bert.width]).map(f32::tanh).collect();
            Ok(self.classifier.apply(&pooled).last().unwrap_or(0.0))
        })
    }
}

struct Dense {
    weights: Vec<f32>,
    bias: Vec<f32>,
}

impl Dense {
    fn read(checkpoint: &Checkpoint, name: &str) -> Result<Self> {
        Ok(Self {
            weights: checkpoint.floats(&format!("{name}.weight"))?,
            bias: checkpoint.floats(&format!("{name}.bias"))?,
        })
    }

    fn apply(&self, input: &[f32]) -> impl Iterator<Item = f32> {
        self.weights.chunks_exact(input.len().max(1)).zip(&self.bias).map(|(row, bias)| dot(row, input) + bias)
    }
}
