//! Postings of recent writes, in memory.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Posting;

#[derive(Default)]
pub struct Tail {
    postings: HashMap<Box<str>, SmallVec<[Posting; 2]>>,
}

impl Tail {
    /// Adds a node's terms, which are separated by spaces. Nodes come in rising order.
    pub fn add(&mut self, node: u32, terms: &str) {
        for term in terms.split_ascii_whitespace() {
            let first = Posting { node, count: 1 };
            match self.postings.get_mut(term) {
                Some(list) => match list.last_mut() {
                    Some(last) if last.node == node => last.count += 1,
                    _ => list.push(first),
                },
                None => drop(self.postings.insert(term.into(), SmallVec::from_slice(&[first]))),
            }
        }
    }

    pub fn postings(&self, term: &str) -> &[Posting] {
        self.postings.get(term).map_or(&[], |list| list)
    }
}
