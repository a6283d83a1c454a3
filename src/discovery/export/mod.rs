//! Streams a graph into a file.

mod sink;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use oxrdf::{BlankNode, NamedNode};
use parking_lot::Mutex;

use super::graphs::{count_triples, triples_query};
use crate::cpu;
use crate::dataset::{Reader, Recall, Trail, Window};
use crate::error::{Code, Remedy, Result};
use crate::fetch::{Export, FileRoot, IfExists};
use crate::rdf::ESCAPED_IRI;
use crate::sparql::{CheckedQuery, Slice};
use crate::store::Ending;
use sink::FileSink;

/// An export's deadline, unless the dataset's `timeout_s` is longer.
const TIMEOUT: Duration = Duration::from_secs(300);

/// The file that an export goes to.
pub struct Destination {
    pub root: FileRoot,
    pub name: String,
    pub if_exists: IfExists,
}

pub struct Exported {
    pub path: PathBuf,
    pub triples: u64,
    pub bytes: u64,
    pub has_more: bool,
    pub trail: Trail,
}

/// Writes a window of a graph to a file, as N-Triples, which is Turtle too. A window that does not
/// start the graph is appended. A failure leaves the file as it was.
pub async fn export(
    reader: &Reader,
    graph: Option<&NamedNode>,
    window: Window,
    destination: Destination,
) -> Result<Exported> {
    reader.context.deadline.extend(TIMEOUT);
    let dialect = reader.dialect();
    if dialect.forbids_scans {
        let advice = "Leave out `output_file`, and read the graph a page at a time.";
        return Err(reader.refusal_to_scan("exporting a graph", advice));
    }
    let query = reader.check(&triples_query(dialect, graph)?).await?;
    let Destination { root, name, mut if_exists } = destination;
    if window.offset > 0 {
        if_exists = IfExists::Append;
    }
    let file = cpu::run(move || Export::begin(&root, &name, &["ttl", "nt"], if_exists)).await?;
    let members = std::slice::from_ref(&reader.dataset);
    let cursor = reader.allowlist.cursor(members, &query, window.offset, Recall::LastRows).await;
    let overlap = cursor.resume().overlap;
    let sink = Arc::new(Mutex::new(FileSink::new(file, dialect, window.limit, overlap)?));
    let replies = read_all(reader, query, window, overlap, &sink).await?;

    let tally = std::mem::take(&mut sink.lock().tally);
    cursor.confirm(&sink.lock().overlap)?;
    if tally.has_blank_nodes && !dialect.stable_labels && (replies > 1 || window.offset > 0) {
        let message = "this store labels blank nodes anew in each reply, so a graph that has some \
                       cannot be exported in parts";
        let hint = "Nothing was exported. Leave out `limit` and `offset`. If the store itself \
                    cuts its results, raise its limit.";
        return Err(Code::Unsupported.error(message, hint));
    }
    if tally.has_escapes {
        reader.context.warn(ESCAPED_IRI);
    }
    if tally.written == 0 && if_exists == IfExists::Replace {
        let message = "the graph is empty or does not exist, so the file was left as it is";
        return Err(Code::NotFound
            .error(message, "Check its IRI.")
            .with_remedy(Remedy::ListGraphs));
    }
    // Data in this process is read from one snapshot, to its end.
    if !tally.has_more && tally.written > 0 && !dialect.is_in_process {
        confirm_count(reader, graph, window.offset + tally.written).await?;
    }
    let (path, bytes) = cpu::run(move || sink.lock().commit()).await?;
    let skipped = tally.written - tally.last_rows.len() as u64;
    let trail = cursor.into_trail(skipped, tally.last_rows.into());
    Ok(Exported { path, triples: tally.written, bytes, has_more: tally.has_more, trail })
}

/// Feeds the window to the sink, with the overlap before it and one row after. Gives the number of
/// replies that this took.
async fn read_all(
    reader: &Reader,
    query: Arc<CheckedQuery>,
    window: Window,
    overlap: u64,
    sink: &Arc<Mutex<FileSink>>,
) -> Result<usize> {
    let wanted = window.limit.unwrap_or(u64::MAX).saturating_add(overlap + 1);
    let mut replies = 0;
    let mut read = 0;
    loop {
        // Equal labels in one file are one node. That is right only within a dataset and, on some
        // stores, within a reply.
        let label_scope = if reader.dialect().stable_labels {
            reader.dataset.label_scope.to_string()
        } else {
            BlankNode::default().into_string()
        };
        sink.lock().set_label_scope(&label_scope);
        let limit = (wanted - read).min(Slice::MAX_LIMIT);
        let slice =
            Slice { offset: window.offset - overlap + read, limit: Some(limit), break_ties: false };
        let ending = reader.stream(query.clone(), slice, sink.clone()).await?;
        replies += 1;
        let tally = &sink.lock().tally;
        let new_rows = tally.read - read;
        if tally.has_more || new_rows == 0 || (ending == Ending::Complete && new_rows < limit) {
            return Ok(replies);
        }
        read = tally.read;
    }
}

async fn confirm_count(reader: &Reader, graph: Option<&NamedNode>, read: u64) -> Result<()> {
    let counted = count_triples(&reader.bypass_cache(), graph).await?;
    if counted == read {
        return Ok(());
    }
    let message =
        format!("the graph has {counted} triples, but the store's answer ended after {read}");
    let hint = "Nothing was exported. If the graph is not being written to, the store cuts its \
                results: set the dataset's `kind`, or export with a smaller `limit`.";
    Err(Code::StoreError.error(message, hint))
}
