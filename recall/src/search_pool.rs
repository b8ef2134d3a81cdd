//! A second core for a search, for as long as there is one to spare.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::models::cores;

#[derive(Default)]
pub struct SearchPool {
    /// `None` if threads cannot be had. Searches then work alone.
    helpers: OnceLock<Option<ThreadPool>>,
    searches: AtomicUsize,
}

struct RunningSearch<'c>(&'c AtomicUsize);

impl Drop for RunningSearch<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl SearchPool {
    /// Runs `elsewhere` on another thread while this one runs `here`. If that would mean waiting for another search's
    /// work, this thread runs both.
    pub fn both<A: Send, B>(&self, elsewhere: impl Fn() -> A + Sync, here: impl FnOnce() -> B) -> (A, B) {
        let threads = (cores() / 2).max(1);
        let build = || ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "search".into()).build().ok();
        let (others, _running) = (self.searches.fetch_add(1, Ordering::Relaxed), RunningSearch(&self.searches));
        let mut first = None;
        let second = match self.helpers.get_or_init(build).as_ref().filter(|_| others < threads) {
            Some(pool) => pool.in_place_scope(|scope| {
                scope.spawn(|_| first = Some(elsewhere()));
                here()
            }),
            None => here(),
        };
        (first.unwrap_or_else(elsewhere), second)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_is_helped_only_while_a_helper_is_free() {
        fn nest(pool: &SearchPool, depth: usize) -> Vec<bool> {
            let is_helper = || std::thread::current().name() == Some("search");
            let (is_helped, inner) =
                pool.both(is_helper, || if depth > 0 { nest(pool, depth - 1) } else { Vec::new() });
            [vec![is_helped], inner].concat()
        }
        let pool = SearchPool::default();
        let helped = nest(&pool, cores());
        assert!(helped[0] && !helped[cores()]);
        assert_eq!(nest(&pool, 0), [true]);
    }
}
