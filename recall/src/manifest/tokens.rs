//! Counting a prompt's tokens. Each item is counted when it is packed and again in the whole, and a run's next
//! manifest holds most of the same items, so the counts of recent pieces are remembered, by their hashes.

use std::sync::LazyLock;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::catalog::{TextHash, hash_text};

const MOST_REMEMBERED: usize = 1 << 14;

/// The tokenizer's pattern gives up on a very long run of one kind of character. Windows can only count higher.
const WINDOW: usize = 1 << 16;

/// Where the tokenizer always ends one token and starts the next: after the first part and before the second. These
/// set an item's words apart from its neighbours and from its ordinal.
const SEAMS: [(&str, &str); 2] = [(">\n", "<"), ("\"", " source=")];

static COUNTS: LazyLock<Mutex<HashMap<TextHash, usize>>> = LazyLock::new(Mutex::default);

/// As OpenAI's `o200k_base` counts them.
pub fn count_tokens(text: &str) -> usize {
    let seams = SEAMS.iter().flat_map(|&(before, after)| {
        text.match_indices(after).map(|(at, _)| at).filter(move |&at| text[..at].ends_with(before))
    });
    let mut cuts: Vec<usize> = seams.chain([0, text.len()]).collect();
    cuts.sort_unstable();
    cuts.windows(2).map(|cut| remembered(&text[cut[0]..cut[1]])).sum()
}

fn remembered(mut piece: &str) -> usize {
    let hash = hash_text(piece);
    if let Some(&count) = COUNTS.lock().get(&hash) {
        return count;
    }
    let mut count = 0;
    while !piece.is_empty() {
        let (window, rest) = piece.split_at(piece.floor_char_boundary(WINDOW));
        count += tiktoken_rs::o200k_base_singleton().count_ordinary(window);
        piece = rest;
    }
    let mut counts = COUNTS.lock();
    if counts.len() == MOST_REMEMBERED {
        counts.clear();
    }
    counts.insert(hash, count);
    count
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn pieces_add_up_to_the_count_of_the_whole() {
        let parts = [
            "<memory n=",
            "\"",
            "12",
            " source=",
            ">",
            "\n",
            ">\n",
            "<",
            "</memory>",
            " ",
            "/",
            "late",
            "'s",
            "仓库",
            ".",
        ];
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..1_000 {
            let text: String = (0..rng.random_range(0..40)).map(|_| *parts.choose(&mut rng).unwrap()).collect();
            assert_eq!(count_tokens(&text), tiktoken_rs::o200k_base_singleton().count_ordinary(&text), "{text:?}");
        }
    }
}
