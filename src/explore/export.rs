//! Streams a graph into a file.

use std::collections::VecDeque;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufWriter, Write};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use oxrdf::{BlankNode, NamedNode, Term};
use parking_lot::Mutex;

use super::{count_triples, triples_query};
use crate::cpu;
use crate::error::{Code, Result};
use crate::fetch::{Export, IfExists};
use crate::rdf::{
    ESCAPED_IRI, Item, Overlap, Row, Sink, escape_iris, fingerprint, relabel, row_as_triple,
};
use crate::router::{Call, Window};
use crate::sparql::Slice;
use crate::store::{Ending, ValueLimits};
use crate::text::clip;

/// An export's deadline, unless the dataset's `timeout_s` is longer.
const TIMEOUT: Duration = Duration::from_secs(300);
/// The last triples of an export by which the next page is tied to it.
const LAST_ROWS: usize = 20;

pub struct Exported {
    pub path: PathBuf,
    pub triples: u64,
    pub bytes: u64,
    pub has_more: bool,
}

/// Writes a window of a graph to the file, as N-Triples, which is Turtle too. A failure leaves the
/// file as it was. A window that does not start the graph is appended.
pub async fn export(
    call: &Call,
    graph: Option<&NamedNode>,
    window: Window,
    file: String,
    if_exists: IfExists,
) -> Result<Exported> {
    call.extend(TIMEOUT);
    let dataset = call.dataset()?;
    let dialect = dataset.dialect();
    let query = call.own(&triples_query(dialect, graph)?).await?;
    let if_exists = if window.offset > 0 { IfExists::Append } else { if_exists };
    let files = call.files();
    let target = cpu::run(move || Export::begin(&files, &file, if_exists)).await?;
    let cursor = call.cursor(&query, window.offset, false).await;
    let overlap = cursor.resume().overlap;
    let writer = Arc::new(Mutex::new(Writer {
        out: BufWriter::new(target.scratch()?),
        target,
        value_limits: dialect.value_limits,
        stable_labels: dialect.stable_labels,
        label_prefix: String::new(),
        limit: window.limit.unwrap_or(u64::MAX),
        overlap: Overlap::leading(overlap),
        last_rows: VecDeque::new(),
        read: 0,
        written: 0,
        has_more: false,
        has_blank_nodes: false,
        has_escapes: false,
    }));
    let wanted = window.limit.unwrap_or(u64::MAX).saturating_add(overlap + 1);
    let mut replies = 0;
    loop {
        let before = writer.lock().read;
        // Equal labels in one file are one node. That is right only within a dataset and, on some
        // stores, within a reply.
        let scope = if dialect.stable_labels {
            dataset.label_scope.to_string()
        } else {
            BlankNode::default().into_string()
        };
        writer.lock().label_prefix = format!(
            "x{:08x}",
            BuildHasherDefault::<DefaultHasher>::default().hash_one(scope) as u32
        );
        // Some stores read a LIMIT as a 32-bit number.
        let limit = (wanted - before).min(i32::MAX as u64 / 2);
        let slice = Slice {
            offset: window.offset - overlap + before,
            limit: Some(limit),
            break_ties: false,
        };
        let ending = call.stream(query.clone(), slice, writer.clone()).await?;
        replies += 1;
        let writer = writer.lock();
        if (ending == Ending::Complete && writer.read - before < limit)
            || writer.has_more
            || writer.read == before
        {
            break;
        }
    }
    let (written, has_more) = {
        let mut writer = writer.lock();
        cursor.confirm(&writer.overlap)?;
        if writer.has_blank_nodes && !dialect.stable_labels && (replies > 1 || window.offset > 0) {
            return Err(Code::Unsupported.error(
                "this store labels blank nodes anew in each reply, so a graph that has some \
                 cannot be exported in parts",
                "Nothing was exported. Leave out `limit` and `offset`. If the store itself cuts \
                 its results, raise its limit.",
            ));
        }
        if writer.has_escapes {
            call.warn(ESCAPED_IRI);
        }
        let last_rows = Vec::from(std::mem::take(&mut writer.last_rows));
        call.note_page(cursor, writer.written - last_rows.len() as u64, last_rows);
        (writer.written, writer.has_more)
    };
    if written == 0 && if_exists == IfExists::Replace {
        return Err(Code::NotFound.error(
            "the graph is empty or does not exist, so the file was left as it is",
            "graph_list shows the graphs.",
        ));
    }
    // An embedded dataset is read from one snapshot, to its end.
    if !has_more && written > 0 && !dataset.dialect().is_in_process {
        confirm_count(call, graph, window.offset + written).await?;
    }
    cpu::run(move || {
        let Writer { target, out, .. } = &mut *writer.lock();
        out.flush().map_err(|cause| target.failed(&cause))?;
        let bytes = target.commit(out.get_ref())?;
        Ok(Exported { path: target.path().to_owned(), triples: written, bytes, has_more })
    })
    .await
}

async fn confirm_count(call: &Call, graph: Option<&NamedNode>, read: u64) -> Result<()> {
    let counted = count_triples(&call.afresh(), graph).await?;
    if counted == read {
        return Ok(());
    }
    Err(Code::StoreError.error(
        format!("the graph has {counted} triples, but the store's answer ended after {read}"),
        "Nothing was exported. If the graph is not being written to, the store cuts its results: \
         set the dataset's `kind`, or export with a smaller `limit`.",
    ))
}

struct Writer {
    target: Export,
    out: BufWriter<File>,
    value_limits: Option<ValueLimits>,
    stable_labels: bool,
    label_prefix: String,
    limit: u64,
    overlap: Overlap,
    last_rows: VecDeque<u64>,
    /// Rows of the overlap, and those that were written.
    read: u64,
    written: u64,
    has_more: bool,
    has_blank_nodes: bool,
    has_escapes: bool,
}

impl Sink for Writer {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        let Item::Row(row) = item else { return Ok(Continue(())) };
        let fingerprint = fingerprint(&row, self.stable_labels);
        if !self.overlap.takes(fingerprint) {
            if self.written == self.limit {
                self.has_more = true;
                return Ok(Break(()));
            }
            self.write(row)?;
            if self.last_rows.len() == LAST_ROWS {
                self.last_rows.pop_front();
            }
            self.last_rows.push_back(fingerprint);
        }
        self.read += 1;
        Ok(Continue(()))
    }
}

impl Writer {
    fn write(&mut self, mut row: Row) -> Result<()> {
        for term in row.iter_mut().flatten() {
            if let Some(escaped) = escape_iris(term) {
                *term = escaped;
                self.has_escapes = true;
            }
        }
        let mut triple = row_as_triple(&row)?.into_owned();
        if let (Term::Literal(value), Some(limits)) = (&triple.object, self.value_limits)
            && (limits.is_damaged)(value)
        {
            return Err(Code::Unsupported.error(
                format!(
                    "the store cannot give back the value that it shows as {}",
                    clip(&triple.to_string(), 400)
                ),
                "Nothing was exported, since restoring it would change that value. Use the \
                 store's own backup.",
            ));
        }
        relabel(&mut triple, &mut |node| {
            self.has_blank_nodes = true;
            BlankNode::new_unchecked(format!("{}-{}", self.label_prefix, node.as_str()))
        });
        writeln!(self.out, "{triple} .").map_err(|cause| self.target.failed(&cause))?;
        self.written += 1;
        Ok(())
    }
}
