//! The embedder and the cross-encoder: fetching, loading and running them.

mod bert;
mod checkpoint;
mod embedder;
mod endpoint;
mod hub;
mod lazy_model;
mod network;
mod reranker;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use self::embedder::Embedder;
pub use self::endpoint::Endpoint;
pub use self::hub::Hub;
pub(crate) use self::lazy_model::LazyModel;
pub use self::lazy_model::{ModelState, ModelStatus};
pub(crate) use self::reranker::Reranker;
use crate::error::{Error, Result};

/// What a model can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Script {
    Latin,
    Any,
}

impl Script {
    /// English BERT has 30,522 tokens; multilingual vocabularies have over 100,000.
    fn of_vocabulary(size: usize) -> Self {
        if (28_000..32_000).contains(&size) { Self::Latin } else { Self::Any }
    }

    /// Bytes are counted, not letters, since a Han character says about as much as three Latin letters.
    pub fn reads(self, text: &str) -> bool {
        let is_latin = |letter: char| letter < '\u{250}' || ('\u{1E00}'..'\u{1F00}').contains(&letter);
        let (mut latin, mut other) = (0, 0);
        for letter in text.chars().filter(|letter| letter.is_alphabetic()) {
            *(if is_latin(letter) { &mut latin } else { &mut other }) += letter.len_utf8();
        }
        match self {
            Self::Latin => latin > 2 * other,
            Self::Any => latin + other > 0,
        }
    }
}

pub(crate) fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

pub(crate) fn beginning(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

pub(crate) fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// Maps `items` in order, on this thread and up to `threads - 1` more.
fn in_parallel<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let share = || -> Result<Vec<(usize, R)>> {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        places.map_while(|place| items.get(place).map(|item| Ok((place, work(item)?)))).collect()
    };
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(share)).collect();
        let mut results = share()?;
        for helper in helpers {
            results.extend(helper.join().map_err(|_| Error::Model("the model crashed".to_owned()))??);
        }
        results.sort_by_key(|(place, _)| *place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    })
}
