//! The word index: for each term, the memories that hold it.
//!
//! Nodes are indexed in blocks of consecutive ids. A block is in memory while it fills, so a write is searchable at
//! once, and is then sealed into a segment that is named after its content. So there are no commits or merges,
//! and a segment that is stale, damaged or from another ledger is simply not found.

pub mod document;
mod segment;
mod tail;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use stemma_graph::{NodeId, NodeSet, View};
use stemma_text::analyzer;

use self::segment::Segment;
use self::tail::Tail;
use crate::error::Result;

/// Small enough to index again in about a second, large enough that a term is looked up in few segments.
pub const BLOCK: u32 = if cfg!(test) { 64 } else { 1 << 18 };

/// Edits come in bursts, so a revised block is left this long before it is sealed again.
const QUIET: Duration = Duration::from_secs(if cfg!(test) { 0 } else { 20 });

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Posting {
    pub node: u32,
    pub count: u32,
}

#[derive(Default)]
pub struct WordIndex {
    blocks: Vec<Block>,
}

#[derive(Default)]
struct Block {
    sealed: Option<Sealed>,
    tail: Tail,
    /// The terms of nodes whose title or heading has changed. They replace what the segment or the tail holds.
    revised: BTreeMap<u32, String>,
    revisions: Tail,
    revised_at: Option<Instant>,
}

pub struct Sealed {
    segment: Segment,
    path: PathBuf,
}

impl Sealed {
    /// The segment in `home` that holds exactly what `view` has in a block.
    pub fn find(home: &Path, view: &View, block: u32) -> Option<Self> {
        let path = path_of(home, view, block);
        Some(Self { segment: Segment::open(&path, block * BLOCK).ok()?, path })
    }

    pub fn write(home: &Path, view: &View, block: u32) -> Result<Self> {
        fs::create_dir_all(home)?;
        let (path, draft) = (path_of(home, view, block), tempfile::NamedTempFile::new_in(home)?);
        Segment::write(&draft, nodes_of(block).map(|node| document::terms(view, NodeId(node))))?;
        draft.persist(&path).map_err(io::Error::from)?;
        Ok(Self { segment: Segment::open(&path, block * BLOCK)?, path })
    }
}

pub fn nodes_of(block: u32) -> Range<u32> {
    block * BLOCK..(block + 1) * BLOCK
}

fn path_of(home: &Path, view: &View, block: u32) -> PathBuf {
    let mut content = Vec::from(analyzer::VERSION.to_le_bytes());
    for node in nodes_of(block).filter_map(|node| view.node(NodeId(node))).filter(|node| node.kind().is_memory()) {
        content.extend(node.id().0.to_le_bytes());
        for part in document::caption(node).into_iter().chain([&*node.text()]) {
            content.extend_from_slice(part.as_bytes());
            // Never part of UTF-8.
            content.push(0xFF);
        }
    }
    home.join(format!("{block}-{}.terms", &blake3::hash(&content).to_hex()[..24]))
}

impl WordIndex {
    /// Adds the terms of the next nodes, from `first` on. They lie in one block.
    pub fn extend(&mut self, first: u32, terms: &[String]) {
        self.block(first / BLOCK).tail.extend((first..).zip(terms));
    }

    /// Replaces the terms of older nodes.
    pub fn revise(&mut self, mut nodes: Vec<(u32, String)>) {
        nodes.sort_unstable();
        for nodes in nodes.chunk_by(|one, other| one.0 / BLOCK == other.0 / BLOCK) {
            let block = self.block(nodes[0].0 / BLOCK);
            block.revised.extend(nodes.iter().cloned());
            block.revisions = Tail::default();
            block.revisions.extend(block.revised.iter().map(|(&node, terms)| (node, terms)));
            block.revised_at = Some(Instant::now());
        }
    }

    pub fn install(&mut self, block: u32, sealed: Sealed) {
        *self.block(block) = Block { sealed: Some(sealed), ..Block::default() };
    }

    /// A block among the first `nodes` nodes that is full and is not on disk as it stands.
    pub fn due(&self, nodes: u32) -> Option<u32> {
        let is_due = |block: &Block| block.revised_at.map_or(block.sealed.is_none(), |at| at.elapsed() >= QUIET);
        (0..nodes / BLOCK).zip(&self.blocks).find(|(_, block)| is_due(block)).map(|(number, _)| number)
    }

    pub fn revised_at(&self, block: u32) -> Option<Instant> {
        self.blocks.get(block as usize)?.revised_at
    }

    pub fn is_sealed(&self, block: u32) -> bool {
        self.blocks.get(block as usize).is_some_and(|block| block.sealed.is_some())
    }

    /// Deletes whatever else is in `home`.
    pub fn sweep(&self, home: &Path) -> io::Result<()> {
        for path in crate::index::files_in(home)? {
            if !self.blocks.iter().filter_map(|block| block.sealed.as_ref()).any(|sealed| sealed.path == path) {
                if path.is_dir() { fs::remove_dir_all(path)? } else { fs::remove_file(path)? }
            }
        }
        Ok(())
    }

    /// The nodes of `scope` that hold `term`, in rising order.
    pub fn postings(&self, term: &str, scope: &NodeSet) -> Vec<Posting> {
        let mut postings = Vec::new();
        let in_scope = |posting: &&Posting| scope.contains(posting.node as usize);
        for block in &self.blocks {
            let start = postings.len();
            match &block.sealed {
                Some(sealed) => sealed.segment.collect(term, scope, &mut postings),
                None => postings.extend(block.tail.postings(term).iter().filter(in_scope)),
            }
            if !block.revised.is_empty() {
                postings.extract_if(start.., |posting| block.revised.contains_key(&posting.node)).for_each(drop);
                postings.extend(block.revisions.postings(term).iter().filter(in_scope));
                postings[start..].sort_by_key(|posting| posting.node);
            }
        }
        postings
    }

    fn block(&mut self, number: u32) -> &mut Block {
        self.blocks.resize_with(self.blocks.len().max(number as usize + 1), Block::default);
        &mut self.blocks[number as usize]
    }
}
