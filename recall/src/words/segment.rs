//! A full block's postings: sorted by term, immutable, and kept in one file.

use std::io::{self, Write};
use std::path::Path;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::{BLOCK, Posting};

/// A posting is one number: the node's offset in its block, and above that how often it holds the term.
const COUNT_SHIFT: u32 = BLOCK.ilog2();

pub struct Segment {
    first: u32,
    /// End to end, in rising order.
    terms: String,
    /// For each term, where it starts and ends in `terms`, and where its postings do.
    places: Vec<[u32; 4]>,
    postings: Vec<[u8; 4]>,
}

impl Segment {
    /// Writes the nodes of a block, each given as its terms separated by spaces.
    pub fn write(mut file: impl Write, nodes: impl Iterator<Item = String>) -> io::Result<()> {
        let mut lists: HashMap<Box<str>, Vec<u32>> = HashMap::default();
        for (offset, terms) in (0..).zip(nodes) {
            for term in terms.split_ascii_whitespace() {
                let list = match lists.get_mut(term) {
                    Some(list) => list,
                    None => lists.entry(term.into()).or_default(),
                };
                match list.last_mut() {
                    // A score has long stopped rising where the count does.
                    Some(last) if *last % BLOCK == offset => *last = last.checked_add(BLOCK).unwrap_or(*last),
                    _ => list.push(BLOCK | offset),
                }
            }
        }
        let mut lists = Vec::from_iter(lists);
        lists.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        let (mut terms, mut sizes, mut postings) = (String::new(), Vec::new(), Vec::new());
        for (term, list) in lists {
            terms.push_str(&term);
            sizes.push((term.len(), list.len()));
            postings.extend(list.into_iter().flat_map(u32::to_le_bytes));
        }
        let head = postcard::to_stdvec(&(terms, sizes)).map_err(io::Error::other)?;
        let mut checksum = crc32fast::Hasher::new();
        for part in [head, postings] {
            checksum.update(&part);
            file.write_all(&part)?;
        }
        file.write_all(&checksum.finalize().to_le_bytes())
    }

    /// Opens a block whose first node is `first`, after checking every byte of it.
    pub fn open(path: &Path, first: u32) -> io::Result<Self> {
        let bytes = std::fs::read(path)?;
        let checked = bytes.split_last_chunk().filter(|(content, sum)| crc32fast::hash(content).to_le_bytes() == **sum);
        let (content, _) = checked.ok_or_else(|| io::Error::other("the segment is damaged"))?;
        let ((terms, sizes), postings): ((_, Vec<(u32, u32)>), _) =
            postcard::take_from_bytes(content).map_err(io::Error::other)?;
        let places = sizes.into_iter().scan([0; 4], |place, (bytes, postings)| {
            *place = [place[1], place[1] + bytes, place[3], place[3] + postings];
            Some(*place)
        });
        Ok(Self { first, terms, places: places.collect(), postings: postings.as_chunks().0.to_vec() })
    }

    /// Appends the postings of `term` that lie in `scope`.
    pub fn collect(&self, term: &str, scope: &FixedBitSet, into: &mut Vec<Posting>) {
        let spelled = |&[start, end, ..]: &[u32; 4]| &self.terms.as_bytes()[start as usize..end as usize];
        let Ok(found) = self.places.binary_search_by_key(&term.as_bytes(), spelled) else { return };
        let [.., start, end] = self.places[found];
        let packed = self.postings[start as usize..end as usize].iter().copied().map(u32::from_le_bytes);
        let postings = packed.map(|it| Posting { node: self.first + it % BLOCK, count: it >> COUNT_SHIFT });
        into.extend(postings.filter(|posting| scope.contains(posting.node as usize)));
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_segment_gives_the_postings_that_counting_does() {
        let (mut rng, words) = (StdRng::seed_from_u64(1), ["a", "ab", "abc", "b", "交货", "交", "é", "z9"]);
        for _ in 0..50 {
            let mut node =
                |_| Vec::from_iter((0..rng.random_range(0..9)).map(|_| *words[1..].choose(&mut rng).unwrap()));
            let nodes = Vec::from_iter((0..BLOCK).map(&mut node));
            let file = tempfile::NamedTempFile::new().unwrap();
            Segment::write(&file, nodes.iter().map(|terms| terms.join(" "))).unwrap();
            let segment = Segment::open(file.path(), BLOCK).unwrap();
            let scope = FixedBitSet::from_iter((0..2 * BLOCK as usize).filter(|_| rng.random()));
            for word in words {
                let count = |terms: &Vec<&str>| terms.iter().filter(|it| **it == word).count() as u32;
                let counted = (BLOCK..).zip(&nodes).map(|(node, terms)| Posting { node, count: count(terms) });
                let mut found = Vec::new();
                segment.collect(word, &scope, &mut found);
                assert_eq!(
                    found,
                    Vec::from_iter(counted.filter(|it| it.count > 0 && scope.contains(it.node as usize)))
                );
            }
        }
    }
}
