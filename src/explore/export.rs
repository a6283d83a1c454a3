//! Streams a graph into a file.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufWriter, Write};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::PathBuf;
use std::sync::Arc;

use oxrdf::{BlankNode, NamedNode};
use parking_lot::Mutex;

use super::{count_triples, triples_query};
use crate::cpu;
use crate::error::{Code, Result};
use crate::fetch::Export;
use crate::rdf::{Item, Sink, make_writable, relabel, row_as_triple};
use crate::router::Call;
use crate::sparql::Slice;
use crate::store::Ending;

pub const SPLIT_BLANK_NODES: &str = "This store labels blank nodes anew in each reply, so a blank node whose triples span two pages becomes two nodes. Export the graph to a file in one call.";

pub struct Exported {
    pub path: PathBuf,
    pub triples: u64,
    pub bytes: u64,
    pub has_more: bool,
}

/// Appends `limit` triples from `offset` on to the file, as N-Triples, which is Turtle too. A failure appends nothing.
pub async fn export(call: &Call, graph: Option<&NamedNode>, offset: u64, limit: u64, file: String) -> Result<Exported> {
    let dataset = call.dataset()?;
    let query = call.own(&triples_query(dataset.dialect(), graph)).await?;
    let files = call.files();
    let writer = cpu::run(move || {
        let target = files.export(&file)?;
        let out = BufWriter::new(target.scratch()?);
        Ok(Writer {
            target,
            out,
            label_prefix: String::new(),
            limit,
            written: 0,
            has_more: false,
            has_blank_nodes: false,
        })
    });
    let writer = Arc::new(Mutex::new(writer.await?));
    let mut replies = 0;
    loop {
        let before = writer.lock().written;
        // Equal labels in one file are one node. That is right only within a dataset and, on some stores, within a reply.
        let scope =
            if dataset.dialect().stable_labels { dataset.name.to_string() } else { BlankNode::default().into_string() };
        writer.lock().label_prefix =
            format!("x{:08x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(scope) as u32);
        let slice =
            Slice { offset: offset + before, limit: Some((limit - before).saturating_add(1)), break_ties: false };
        let ending = call.stream(query.clone(), slice, writer.clone()).await?;
        replies += 1;
        let writer = writer.lock();
        if ending == Ending::Complete || writer.has_more || writer.written == before {
            break;
        }
    }
    let (written, has_more, has_blank_nodes) = {
        let writer = writer.lock();
        (writer.written, writer.has_more, writer.has_blank_nodes)
    };
    if !has_more && written > 0 {
        let counted = count_triples(&call.afresh(), graph).await?;
        if counted != offset + written {
            let message =
                format!("the graph has {counted} triples, but the store's answer ended after {}", offset + written);
            return Err(Code::StoreError.error(message, "Nothing was exported. If the graph is not being written to, the store cuts its results: set the dataset's `kind`, or export with a smaller `limit`."));
        }
    }
    if has_blank_nodes && !dataset.dialect().stable_labels && (replies > 1 || offset > 0 || has_more) {
        call.warn(SPLIT_BLANK_NODES);
    }
    cpu::run(move || {
        let Writer { target, out, .. } = &mut *writer.lock();
        out.flush().map_err(|cause| target.failed(&cause))?;
        let bytes = target.commit(out.get_ref())?;
        Ok(Exported { path: target.path.clone(), triples: written, bytes, has_more })
    })
    .await
}

struct Writer {
    target: Export,
    out: BufWriter<File>,
    label_prefix: String,
    limit: u64,
    written: u64,
    has_more: bool,
    has_blank_nodes: bool,
}

impl Sink for Writer {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        let Item::Row(mut row) = item else { return Ok(Continue(())) };
        if self.written == self.limit {
            self.has_more = true;
            return Ok(Break(()));
        }
        row.iter_mut().flatten().for_each(make_writable);
        let mut triple = row_as_triple(&row)?.into_owned();
        relabel(&mut triple, &mut |node| {
            self.has_blank_nodes = true;
            BlankNode::new_unchecked(format!("{}-{}", self.label_prefix, node.as_str()))
        });
        writeln!(self.out, "{triple} .").map_err(|cause| self.target.failed(&cause))?;
        self.written += 1;
        Ok(Continue(()))
    }
}
