//! Runs a BERT model on one text or one pair of texts.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rten::{RunOptions, ThreadPool, Value};
use tokenizers::{EncodeOptions, Inputs, Override, Tokenizer, TruncationParams};

use super::checkpoint::{Checkpoint, Config, floats};
use super::{hub, network};
use crate::error::{Error, Result};

pub struct Bert {
    pub width: usize,
    tokenizer: Tokenizer,
    encoding: EncodeOptions,
    /// Embedding tables by token, position and segment, as the checkpoint's bytes.
    tables: [Vec<u8>; 3],
    network: rten::Model,
    /// Idle one-thread pools. Texts are too short to gain from more, and calls must not queue behind each other.
    threads: Mutex<Vec<Arc<ThreadPool>>>,
}

impl Bert {
    /// Text past `most_tokens` is not read.
    pub fn load(folder: &Path, checkpoint: &Checkpoint, most_tokens: usize) -> Result<Self> {
        let config = Config::read(folder)?;
        let path = folder.join(hub::TOKENIZER);
        let table = |name| checkpoint.raw(&format!("embeddings.{name}_embeddings.weight")).map(<[u8]>::to_vec);
        let mut encoding = EncodeOptions::default();
        encoding.padding = Override::Off;
        encoding.truncation = TruncationParams::new(most_tokens.min(config.max_position_embeddings)).into();
        // A message that spells out [SEP] is text like any other.
        encoding.encode_special_tokens = true;
        Ok(Self {
            width: config.hidden_size,
            tokenizer: tokenizers::from_file(&path).map_err(Error::model(path.display()))?,
            encoding,
            tables: [table("word")?, table("position")?, table("token_type")?],
            network: network::build(checkpoint, &config)?,
            threads: Mutex::default(),
        })
    }

    pub fn vocabulary_size(&self) -> usize {
        self.tables[0].len() / size_of::<f32>() / self.width
    }

    /// The last layer's state for each token, end to end.
    ///
    /// There are no batches: activations are scaled per call, so a text's result would depend on its companions.
    pub fn states(&self, text: impl Into<Inputs>) -> Result<Vec<f32>> {
        let encodings = self.tokenizer.encode(text, &self.encoding).wait().map_err(Error::model("tokenizing"))?;
        let encoding = encodings.first().filter(|encoding| !encoding.is_empty());
        let encoding = encoding.ok_or_else(|| Error::Model("the tokenizer gave no tokens".to_owned()))?;
        let row_bytes = self.width * size_of::<f32>();
        let mut embeddings = vec![0.0; encoding.len() * self.width];
        for (position, (sum, &token)) in embeddings.chunks_exact_mut(self.width).zip(encoding.ids()).enumerate() {
            let segment = encoding.type_ids().and_then(|segments| segments.get(position)).copied().unwrap_or(0);
            for (table, row) in self.tables.iter().zip([token as usize, position, segment.into()]) {
                let row = table.chunks_exact(row_bytes).nth(row);
                let row = row.ok_or_else(|| Error::Model("the tokenizer does not match the weights".to_owned()))?;
                sum.iter_mut().zip(floats(row)).for_each(|(sum, value)| *sum += value);
            }
        }
        let input =
            Value::from_shape([encoding.len(), self.width], embeddings).map_err(Error::model("shaping the input"))?;
        let thread = self.threads.lock().pop().unwrap_or_else(|| Arc::new(ThreadPool::with_num_threads(1)));
        let options = RunOptions::default().with_thread_pool(Some(thread.clone()));
        let output = self.network.run_one(input.into(), Some(options));
        self.threads.lock().push(thread);
        let output = output.map_err(Error::model("running the model"))?;
        Ok(output.into_shape_vec::<f32, 2>().map_err(Error::model("reading the model's output"))?.1)
    }
}
