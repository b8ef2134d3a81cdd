//! Model files: from a folder, or from Hugging Face through its standard cache, which other tools share.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use stemma_outbound::model_client;

use crate::error::{Error, Result};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
const FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];

/// Only sentence-transformers models have this file.
pub const POOLING: &str = "1_Pooling/config.json";

/// A download that stalls for this long has failed.
const STALL: Duration = Duration::from_secs(60);

/// Told how many bytes of how many have come; returns whether to go on.
pub type Progress<'a> = &'a dyn Fn(u64, u64) -> bool;

/// Where models are fetched from and kept.
#[derive(Clone, Debug)]
pub struct Hub {
    pub cache: PathBuf,
    /// `None` when offline.
    pub endpoint: Option<String>,
    pub token: Option<String>,
}

impl Hub {
    /// Follows the variables of `huggingface_hub`.
    pub fn from_env() -> Self {
        let variable = |name| env::var(name).ok().filter(|value: &String| !value.is_empty());
        let path = |name| variable(name).map(PathBuf::from);
        let caches = || path("XDG_CACHE_HOME").unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
        let home = || path("HF_HOME").unwrap_or_else(|| caches().join("huggingface"));
        let offline = variable("HF_HUB_OFFLINE")
            .is_some_and(|value| ["1", "ON", "YES", "TRUE"].contains(&&*value.to_uppercase()));
        Self {
            cache: path("HF_HUB_CACHE").unwrap_or_else(|| home().join("hub")),
            endpoint: (!offline)
                .then(|| variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned())),
            token: variable("HF_TOKEN"),
        }
    }

    /// The folder that holds `model`, if it is a folder itself or is in the cache.
    pub fn find(&self, model: &str) -> Option<PathBuf> {
        if Path::new(model).is_dir() {
            return Some(model.into());
        }
        let repository = self.repository(model);
        let commit = fs::read_to_string(repository.join("refs/main")).ok()?;
        let snapshot = repository.join("snapshots").join(commit.trim());
        FILES.iter().all(|file| snapshot.join(file).is_file()).then_some(snapshot)
    }

    /// Fetches what the cache lacks of `model`, all from one commit, and returns its folder.
    pub fn download(&self, model: &str, progress: Progress) -> Result<PathBuf> {
        let is_name = |part: &str| part.starts_with(char::is_alphanumeric) && part.chars().all(is_name_letter);
        if !model.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) {
            return Err(Error::Model(format!("{model} is neither a folder nor a model's name on Hugging Face")));
        }
        let Some(endpoint) = &self.endpoint else {
            return Err(Error::Model(format!("{model} is not in the cache, and HF_HUB_OFFLINE is set")));
        };
        let base = format!("{}/{model}/resolve", endpoint.trim_end_matches('/'));
        self.fetch_all(&base, &self.repository(model), progress).map_err(Error::model(format!("downloading {model}")))
    }

    fn repository(&self, model: &str) -> PathBuf {
        self.cache.join(format!("models--{}", model.replace('/', "--")))
    }

    fn fetch_all(&self, base: &str, repository: &Path, progress: Progress) -> Result<PathBuf, ureq::Error> {
        let agent = model_client().http_status_as_error(true).timeout_per_read(Some(STALL)).build().new_agent();
        // The commit is named by the hub's own answer, not by the file server that it redirects to.
        let head =
            self.authorize(agent.head(format!("{base}/main/{CONFIG}"))).config().max_redirects(0).build().call()?;
        let commit = head.headers().get("x-repo-commit").and_then(|commit| commit.to_str().ok());
        let commit = commit.filter(|commit| !commit.is_empty() && commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let commit = commit.ok_or_else(|| std::io::Error::other("the answer names no commit"))?;
        let snapshot = repository.join("snapshots").join(commit);
        for file in [POOLING].iter().chain(&FILES).filter(|file| !snapshot.join(file).is_file()) {
            match self.authorize(agent.get(format!("{base}/{commit}/{file}"))).call() {
                Err(ureq::Error::StatusCode(403 | 404)) if *file == POOLING => {}
                answer => save(answer?.into_body(), &snapshot.join(file), progress)?,
            }
        }
        fs::create_dir_all(repository.join("refs"))?;
        fs::write(repository.join("refs/main"), commit)?;
        Ok(snapshot)
    }

    fn authorize<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        match &self.token {
            Some(token) => request.header("Authorization", format!("Bearer {token}")),
            None => request,
        }
    }
}

fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-_.".contains(letter)
}

/// The file appears whole or not at all, so servers may share a cache. Like `huggingface_hub` where there are no
/// symbolic links, it is kept in the snapshot itself.
fn save(body: ureq::Body, path: &Path, progress: Progress) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().suffix(".incomplete").make_in(folder, |path| fs::File::create_new(path))?;
    let (mut done, total) = (0, body.content_length().unwrap_or(0));
    let mut body = body.into_reader();
    while let copied @ 1.. = std::io::copy(&mut body.by_ref().take(1 << 20), &mut file)? {
        done += copied;
        if !progress(done, total.max(done)) {
            return Err(std::io::Error::other("stopped"));
        }
    }
    file.flush()?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
