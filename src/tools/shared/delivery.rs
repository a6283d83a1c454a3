//! Sends a whole answer past the byte budget: to a program, or to a file.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;

use super::querying::first_page;
use crate::cpu;
use crate::dataset::{Piece, WholeAnswer};
use crate::error::{Code, Error, Result};
use crate::fetch::{Export, IfExists, has_extension};
use crate::rdf::{AnswerFormat, Choice};
use crate::sparql::{CheckedQuery, Form};
use crate::tools::kit::{Chunk, Outlet, Queried, Request};

pub struct Delivered {
    pub format: AnswerFormat,
    /// The number of rows or triples.
    pub count: u64,
    pub bytes: u64,
    /// `None` unless it went to a file.
    pub path: Option<PathBuf>,
}

pub async fn to_outlet(
    request: &Request,
    queried: Queried,
    query: &Arc<CheckedQuery>,
    outlet: &Outlet,
) -> Result<Delivered> {
    let form = query.form();
    let Some(format) = suited_to(form, outlet.formats.iter().copied()).next() else {
        let offered = suited_to(form, AnswerFormat::all()).filter_map(|format| {
            Some(format!("{} ({})", format.name(), format.media_types().first()?))
        });
        let message = format!("the answer to {form} has none of the formats that were asked for");
        let hint = format!("Ask for one of: {}.", offered.format(", "));
        return Err(Code::NotAcceptable.error(message, hint));
    };
    let mut answer = whole_answer(request, queried, query, format).await?;
    let send = |bytes| outlet.send(Chunk { bytes, format, warning: request.context.warning() });
    let mut total_bytes = 0;
    let count = loop {
        let bytes = match answer.next().await? {
            Piece::Chunk(bytes) => bytes,
            Piece::End(count) => break count,
        };
        total_bytes += bytes.len() as u64;
        send(bytes).await;
    };
    // An empty document has a format too.
    if total_bytes == 0 {
        send(Bytes::new()).await;
    }
    Ok(Delivered { format, count, bytes: total_bytes, path: None })
}

/// Writes a new file. It appears only once the answer is whole.
pub async fn to_file(
    request: &Request,
    queried: Queried,
    query: &Arc<CheckedQuery>,
    name: String,
    asked: Option<AnswerFormat>,
) -> Result<Delivered> {
    let format = format_of_file(query.form(), &name, asked)?;
    let files = request.files();
    let begin = move || {
        let export = Export::begin(&files, &name, format.extensions(), IfExists::Fail)?;
        Ok((export.scratch()?, export))
    };
    let file = Arc::new(cpu::run(begin).await.map_err(advise_another_name)?);
    let mut answer = whole_answer(request, queried, query, format).await?;
    let count = loop {
        let bytes = match answer.next().await? {
            Piece::Chunk(bytes) => bytes,
            Piece::End(count) => break count,
        };
        let file = file.clone();
        let append = move || {
            let (scratch, export) = &*file;
            Write::write_all(&mut &*scratch, &bytes).map_err(|cause| export.failed(&cause))
        };
        cpu::run(append).await?;
    };
    let commit = move || {
        let (scratch, export) = &*file;
        let bytes = export.commit(scratch)?;
        Ok(Delivered { format, count, bytes, path: Some(export.path().to_owned()) })
    };
    cpu::run(commit).await.map_err(advise_another_name)
}

async fn whole_answer(
    request: &Request,
    queried: Queried,
    query: &Arc<CheckedQuery>,
    format: AnswerFormat,
) -> Result<WholeAnswer> {
    first_page(request, queried, query).await?.into_whole(format).await
}

fn suited_to(
    form: Form,
    formats: impl Iterator<Item = AnswerFormat>,
) -> impl Iterator<Item = AnswerFormat> {
    formats.filter(move |format| format.is_for_graphs() == form.gives_graph())
}

/// The format that the file's extension names, which must agree with the one that was `asked`
/// for, if that suits the form.
fn format_of_file(form: Form, name: &str, asked: Option<AnswerFormat>) -> Result<AnswerFormat> {
    let asked = suited_to(form, asked.into_iter()).next();
    let candidates: Vec<_> = match asked {
        Some(format) => vec![format],
        None => suited_to(form, AnswerFormat::all()).collect(),
    };
    let fits = |format: &&AnswerFormat| has_extension(Path::new(name), format.extensions());
    if let Some(format) = candidates.iter().find(fits) {
        return Ok(*format);
    }
    let what = asked.map_or_else(|| format!("the answer to {form}"), |format| format.name().into());
    let mut extensions = candidates.iter().flat_map(|format| format.extensions()).unique();
    let message = format!("the extension of `{name}` is not one for {what}");
    Err(Code::InvalidArgument.error(message, format!("End it in .{}.", extensions.join(" or ."))))
}

/// Replaces the hint for a file that exists. That names `if_exists`, which this tool lacks.
fn advise_another_name(error: Error) -> Error {
    if error.code == Code::Conflict { error.with_hint("Name another file.") } else { error }
}
