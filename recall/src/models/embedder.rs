//! Turns a text into a unit vector, in this process or at an endpoint.

use std::path::Path;

use serde::Deserialize;
use stemma_outbound::Limits;

use super::bert::Bert;
use super::checkpoint::{Checkpoint, read_json};
use super::endpoint::{self, Endpoint};
use super::{Script, dot, hub, in_parallel};
use crate::error::{Error, Result};

/// What sentence embedders of this size were trained on; a passage is shorter.
const MOST_TOKENS: usize = 256;

/// Far past `MOST_TOKENS`, and within the 8,192 tokens that OpenAI's models take even at three tokens a character.
const MOST_CHARACTERS: usize = 2_000;

/// Part of every signature. Raise it when the vector of any text changes.
const VERSION: &str = "1";

pub struct Embedder {
    engine: Engine,
    /// Names the model exactly. Vectors of different signatures are never compared.
    pub signature: String,
    pub dimensions: usize,
    pub script: Script,
    /// The cosine of texts that have nothing in common, which ranges from 0 to 0.8 between models.
    unrelated: f32,
}

enum Engine {
    Local { bert: Box<Bert>, pooling: Pooling },
    Remote(Endpoint),
}

#[derive(Default, Deserialize)]
struct Pooling {
    #[serde(default)]
    pooling_mode_cls_token: bool,
}

impl Embedder {
    pub fn load(folder: &Path) -> Result<Self> {
        let checkpoint = Checkpoint::read(folder)?;
        let bert = Box::new(Bert::load(folder, &checkpoint, MOST_TOKENS)?);
        let pooling = folder.join(hub::POOLING);
        let pooling: Pooling = if pooling.is_file() { read_json(&pooling)? } else { Pooling::default() };
        let identity = format!("{} {}", checkpoint.digest(), pooling.pooling_mode_cls_token);
        let script = Script::of_vocabulary(bert.vocabulary_size());
        Self::calibrate(Engine::Local { bert, pooling }, &identity, script)
    }

    pub fn connect(endpoint: Endpoint) -> Result<Self> {
        let identity = format!("{} {}", endpoint.route.base_url(), endpoint.model);
        Self::calibrate(Engine::Remote(endpoint), &identity, Script::Any)
    }

    /// Measures the model on fixed sentences, never on stored ones, which would let hidden text move scores.
    fn calibrate(engine: Engine, identity: &str, script: Script) -> Result<Self> {
        let sentences: Vec<&str> = include_str!("unrelated.txt").lines().collect();
        let vectors: Vec<Vec<f32>> =
            engine.embed(&sentences, 1, endpoint::BATCH_LIMITS)?.into_iter().flatten().collect();
        let dimensions = vectors.first().map_or(0, Vec::len);
        if vectors.len() < sentences.len() || dimensions == 0 {
            return Err(Error::Model("the model refuses plain sentences: check its name".to_owned()));
        }
        let cosines = vectors.iter().enumerate().flat_map(|(n, one)| vectors[..n].iter().map(|other| dot(one, other)));
        let pairs = vectors.len() * (vectors.len() - 1) / 2;
        // Rounded, since an endpoint's answers differ slightly from one call to the next.
        let unrelated = ((cosines.sum::<f32>() / pairs as f32 * 20.0).floor() / 20.0).clamp(0.0, 0.95);
        let signature = blake3::hash(format!("{VERSION} {identity} {dimensions}").as_bytes()).to_hex()[..16].to_owned();
        Ok(Self { engine, signature, dimensions, script, unrelated })
    }

    /// A cosine on a scale where unrelated texts are near 0 and the same text is 1.
    pub fn similarity(&self, cosine: f32) -> f32 {
        (cosine - self.unrelated) / (1.0 - self.unrelated)
    }

    /// A vector for each text, or `None` where an endpoint refuses it.
    pub fn embed_all(&self, texts: &[&str], threads: usize) -> Result<Vec<Option<Vec<f32>>>> {
        self.checked(self.engine.embed(texts, threads, endpoint::BATCH_LIMITS)?)
    }

    pub fn embed_query(&self, text: &str) -> Result<Option<Vec<f32>>> {
        Ok(self.checked(self.engine.embed(&[text], 1, endpoint::QUERY_LIMITS)?)?.pop().flatten())
    }

    fn checked(&self, vectors: Vec<Option<Vec<f32>>>) -> Result<Vec<Option<Vec<f32>>>> {
        match vectors.iter().flatten().find(|vector| vector.len() != self.dimensions) {
            Some(odd) => Err(Error::Model(format!("the model gave {} dimensions, not {}", odd.len(), self.dimensions))),
            None => Ok(vectors),
        }
    }
}

impl Engine {
    fn embed(&self, texts: &[&str], threads: usize, limits: Limits) -> Result<Vec<Option<Vec<f32>>>> {
        let texts: Vec<&str> = texts.iter().map(|text| super::beginning(text, MOST_CHARACTERS)).collect();
        match self {
            Self::Local { bert, pooling } => in_parallel(&texts, threads, |&text| {
                let states = bert.states(text)?;
                let tokens = if pooling.pooling_mode_cls_token { 1 } else { usize::MAX };
                let mut sum = vec![0.0; bert.width];
                for state in states.chunks_exact(bert.width).take(tokens) {
                    sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
                }
                Ok(Some(unit(sum)))
            }),
            Self::Remote(endpoint) => match endpoint.embed(&texts, limits)? {
                Some(vectors) => Ok(vectors.into_iter().map(|vector| Some(unit(vector))).collect()),
                None if texts.len() <= 1 => Ok(vec![None; texts.len()]),
                // One text that the server will not take must not hold up the others.
                None => {
                    let (first, second) = texts.split_at(texts.len() / 2);
                    Ok([self.embed(first, threads, limits)?, self.embed(second, threads, limits)?].concat())
                }
            },
        }
    }
}

fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
