//! Writes documents to an index of one segment, so that they keep their numbers.

use std::num::NonZero;
use std::ops::Range;
use std::thread;

use tantivy::directory::RamDirectory;
use tantivy::indexer::merge_indices;
use tantivy::schema::{IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, SingleSegmentIndexWriter, TantivyDocument};

use super::document::{Document, FIELD_NAMES};
use crate::cpu;
use crate::error::{Error, Result};

/// A writer takes several times the memory of what it writes. So a large index is written in pieces
/// of this many documents, which are then merged.
const PIECE_LEN: usize = if cfg!(test) { 25 } else { 125_000 };
/// The pieces that are written at once, if there are as many cores.
const MAX_THREADS: usize = 3;

/// The size of a writer's first tables, which is no limit.
const WRITER_BYTES_PER_DOCUMENT: usize = 1_000;
const MIN_WRITER_BYTES: usize = 100_000;
const MAX_WRITER_BYTES: usize = 15_000_000;

/// Gives the document that has a number.
type Documents<'a> = &'a (dyn Fn(usize) -> Document + Sync);

pub fn index(len: usize, documents: Documents<'_>) -> Result<Index> {
    if len <= PIECE_LEN {
        return piece(0..len, documents);
    }
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    let starts = (0..len).step_by(PIECE_LEN);
    let ranges: Vec<_> = starts.map(|start| start..len.min(start + PIECE_LEN)).collect();
    let mut pieces = Vec::new();
    for round in ranges.chunks(threads) {
        pieces.extend(side_by_side(round, documents)?);
    }
    Ok(merge_indices(&pieces, RamDirectory::create())?)
}

/// The first piece is written on this thread, where a checkpoint can end the work.
fn side_by_side(ranges: &[Range<usize>], documents: Documents<'_>) -> Result<Vec<Index>> {
    thread::scope(|scope| {
        let spawn = |range: &Range<usize>| {
            let range = range.clone();
            scope.spawn(move || piece(range, documents))
        };
        let others: Vec<_> = ranges[1..].iter().map(spawn).collect();
        let mut pieces = vec![piece(ranges[0].clone(), documents)?];
        for other in others {
            pieces.push(other.join().map_err(|_| Error::internal("an indexer panicked"))??);
        }
        Ok(pieces)
    })
}

fn piece(numbers: Range<usize>, documents: Documents<'_>) -> Result<Index> {
    let writer_bytes =
        (numbers.len() * WRITER_BYTES_PER_DOCUMENT).clamp(MIN_WRITER_BYTES, MAX_WRITER_BYTES);
    let mut writer: SingleSegmentIndexWriter = Index::builder()
        .schema(schema())
        .single_segment_index_writer(RamDirectory::create(), writer_bytes)?;
    for document in numbers.map(documents) {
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
