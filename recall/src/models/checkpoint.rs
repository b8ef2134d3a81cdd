//! A BERT model's published files.

use std::fs;
use std::path::Path;

use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::hub;
use crate::error::{Error, Result};

/// The part of `config.json` that shapes the network.
#[derive(Deserialize)]
pub struct Config {
    pub hidden_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub layer_norm_eps: f32,
    hidden_act: String,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(hub::CONFIG);
        let kind = read_json::<serde_json::Value>(&path)?["model_type"].take();
        let unsupported =
            || Error::Model(format!("{}: only BERT models with GELU are supported, not {kind}", path.display()));
        if kind != "bert" {
            return Err(unsupported());
        }
        let config: Self = read_json(&path)?;
        let is_sound = config.hidden_act == "gelu" && config.num_attention_heads > 0 && config.hidden_size > 0;
        if is_sound { Ok(config) } else { Err(unsupported()) }
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(Error::model(path.display()))?;
    serde_json::from_slice(&bytes).map_err(Error::model(path.display()))
}

pub struct Checkpoint {
    bytes: Vec<u8>,
    data_start: usize,
    metadata: Metadata,
}

impl Checkpoint {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(hub::WEIGHTS);
        let bytes = fs::read(&path).map_err(Error::model(path.display()))?;
        let (header, metadata) = SafeTensors::read_metadata(&bytes).map_err(Error::model(path.display()))?;
        Ok(Self { bytes, data_start: size_of::<u64>() + header, metadata })
    }

    pub fn digest(&self) -> blake3::Hash {
        blake3::hash(&self.bytes)
    }

    /// A tensor's little-endian floats. A checkpoint with a task's head puts `bert.` before the encoder's names.
    pub fn raw(&self, name: &str) -> Result<&[u8]> {
        let info = self.metadata.info(name).or_else(|| self.metadata.info(&format!("bert.{name}")));
        let range = info.filter(|info| info.dtype == Dtype::F32).map(|info| info.data_offsets.0..info.data_offsets.1);
        let bytes =
            range.and_then(|range| self.bytes.get(self.data_start..)?.get(range)).filter(|bytes| !bytes.is_empty());
        bytes.ok_or_else(|| Error::Model(format!("{} has no 32-bit tensor {name}", hub::WEIGHTS)))
    }

    pub fn floats(&self, name: &str) -> Result<Vec<f32>> {
        Ok(floats(self.raw(name)?).collect())
    }
}

pub fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
}
