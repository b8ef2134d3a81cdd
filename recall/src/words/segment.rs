//! A full block of nodes as a tantivy index of one segment, in which a document's number is its node's offset.

use std::path::Path;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use tantivy::directory::MmapDirectory;
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, InvertedIndexReader, SegmentReader, TantivyDocument, TantivyError, Term};

use super::Posting;

const TERMS: Field = Field::from_field_id(0);

/// Sizes tantivy's first hash table; the writer grows past it as needed.
const WRITER_MEMORY: usize = 32 << 20;

pub struct Segment {
    first: u32,
    terms: Arc<InvertedIndexReader>,
}

impl Segment {
    /// Writes one document for each node of a block, given as its terms separated by spaces.
    pub fn write(folder: &Path, nodes: impl Iterator<Item = String>) -> tantivy::Result<()> {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(IndexRecordOption::WithFreqs)
            .set_fieldnorms(false);
        let mut schema = Schema::builder();
        schema.add_text_field("terms", TextOptions::default().set_indexing_options(indexing));
        let mut writer = Index::builder()
            .schema(schema.build())
            .single_segment_index_writer(MmapDirectory::open(folder)?, WRITER_MEMORY)?;
        for terms in nodes {
            let mut document = TantivyDocument::new();
            document.add_text(TERMS, terms);
            writer.add_document(document)?;
        }
        writer.finalize().map(drop)
    }

    /// Opens a block whose first node is `first`, after checking every byte of it.
    pub fn open(folder: &Path, first: u32) -> tantivy::Result<Self> {
        let damaged = || TantivyError::InternalError("the segment is damaged".to_owned());
        let index = Index::open_in_dir(folder)?;
        if !index.validate_checksum()?.is_empty() {
            return Err(damaged());
        }
        let segment = index.searchable_segments()?.pop().ok_or_else(damaged)?;
        Ok(Self { first, terms: SegmentReader::open(&segment)?.inverted_index(TERMS)? })
    }

    /// Appends the postings of `term` that lie in `scope`.
    pub fn collect(&self, term: &str, scope: &FixedBitSet, into: &mut Vec<Posting>) -> std::io::Result<()> {
        let term = Term::from_field_text(TERMS, term);
        let Some(mut blocks) = self.terms.read_block_postings(&term, IndexRecordOption::WithFreqs)? else {
            return Ok(());
        };
        while !blocks.docs().is_empty() {
            let postings = blocks.docs().iter().zip(blocks.freqs());
            let postings = postings.map(|(document, &count)| Posting { node: self.first + document, count });
            into.extend(postings.filter(|posting| scope.contains(posting.node as usize)));
            blocks.advance();
        }
        Ok(())
    }
}
