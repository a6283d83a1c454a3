//! Writes documents to an index of one segment, so that they keep their numbers.

use tantivy::directory::RamDirectory;
use tantivy::indexer::merge_indices;
use tantivy::schema::{IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, SingleSegmentIndexWriter, TantivyDocument};

use super::document::{Document, FIELD_NAMES};
use crate::cpu;
use crate::error::Result;

/// A writer takes several times the memory of what it writes. So a large index is written in pieces
/// of this many documents, which are then merged.
const PIECE_LEN: usize = if cfg!(test) { 25 } else { 200_000 };

/// The size of a writer's first tables, which is no limit.
const WRITER_BYTES_PER_DOCUMENT: usize = 1_000;
const MIN_WRITER_BYTES: usize = 100_000;
const MAX_WRITER_BYTES: usize = 15_000_000;

pub fn index(mut documents: impl ExactSizeIterator<Item = Document>) -> Result<Index> {
    if documents.len() <= PIECE_LEN {
        return piece(documents);
    }
    let mut pieces = Vec::new();
    while documents.len() > 0 {
        pieces.push(piece(documents.by_ref().take(PIECE_LEN))?);
    }
    Ok(merge_indices(&pieces, RamDirectory::create())?)
}

fn piece(documents: impl ExactSizeIterator<Item = Document>) -> Result<Index> {
    let writer_bytes =
        (documents.len() * WRITER_BYTES_PER_DOCUMENT).clamp(MIN_WRITER_BYTES, MAX_WRITER_BYTES);
    let mut writer: SingleSegmentIndexWriter = Index::builder()
        .schema(schema())
        .single_segment_index_writer(RamDirectory::create(), writer_bytes)?;
    for document in documents {
        cpu::checkpoint();
        let mut fields = TantivyDocument::new();
        for (field, words) in document.fields() {
            if !words.is_empty() {
                fields.add_text(field, words.join(" "));
            }
        }
        writer.add_document(fields)?;
    }
    Ok(writer.finalize()?)
}

fn schema() -> Schema {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_index_option(IndexRecordOption::WithFreqs);
    let options = TextOptions::default().set_indexing_options(indexing);
    let mut schema = Schema::builder();
    for name in FIELD_NAMES {
        schema.add_text_field(name, options.clone());
    }
    schema.build()
}
