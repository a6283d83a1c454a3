//! One run of a parser over a document's text, with its errors put into a caller's terms.

use std::cell::Cell;
use std::io::{self, BufReader, Read};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use oxrdf::Quad;
use oxrdfio::{LoadedDocument, RdfFormat, RdfParseError, RdfSyntaxError};
use parking_lot::Mutex;

use super::flaws::Flaws;
use super::format::GraphFormat;
use super::json_depth::JsonDepth;
use super::lines::{LineByLine, at_line};
use super::nesting::{DepthLimited, TooDeep};
use super::parsed::Remarks;
use super::statements::{ParseOptions, Statements, parser_for};
use crate::cpu;
use crate::encoding::is_malformed_text;
use crate::error::{Code, Error, Result};
use crate::text::clip;

const BUFFER_BYTES: usize = 64 << 10;

/// Gives the JSON-LD context at a URL. It may block.
pub type ContextLoader = Arc<dyn Fn(&str) -> Result<Vec<u8>> + Send + Sync>;

/// What decided a document's format. The hint of a syntax error depends on it.
#[derive(Clone, Copy)]
pub enum FormatSource {
    Named,
    Content,
    ContentAndFileName,
}

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub format: RdfFormat,
    pub format_source: FormatSource,
    pub base: Option<&'a str>,
    pub contexts: Option<&'a ContextLoader>,
    pub options: ParseOptions,
    /// Whether flawed terms are noted, instead of being errors.
    pub is_tolerant: bool,
    pub max_statements: usize,
}

impl Pass<'_> {
    pub fn tolerant(self) -> Self {
        Self { is_tolerant: true, ..self }
    }

    /// Hands each statement of `text`, which is in UTF-8, to `take`.
    pub fn run(&self, text: impl Read, mut take: impl FnMut(Quad)) -> Result<Remarks> {
        let is_json = matches!(self.format, RdfFormat::JsonLd { .. });
        // A strict JSON-LD parser drops a node whose IRI is not valid, without a word.
        let is_lenient = is_json || self.is_tolerant;
        let mut parser = parser_for(self.format, self.base);
        if is_lenient {
            parser = parser.lenient();
        }

        let line = Cell::default();
        let text = BufReader::with_capacity(BUFFER_BYTES, text);
        let counts_lines = self.is_tolerant && !is_json && self.format != RdfFormat::RdfXml;
        let text: Box<dyn Read> =
            if counts_lines { Box::new(LineByLine::new(text, &line)) } else { Box::new(text) };
        let contexts =
            Arc::new(RemoteContexts { loader: self.contexts.cloned(), failure: Mutex::default() });
        let parser_contexts = AssertUnwindSafe(contexts.clone());
        let mut statements = Statements::new(parser, text, self.options, &line)
            .with_document_loader(move |url| parser_contexts.load(url));

        let mut flaws = Flaws::default();
        for quad in statements.by_ref().take(self.max_statements) {
            cpu::checkpoint();
            let quad = quad.map_err(|cause| {
                let error = contexts.failure.lock().take().unwrap_or_else(|| self.explain(cause));
                at_line(error, line.get())
            })?;
            // A key that the context does not map is no statement.
            if is_json && !quad.predicate.as_str().contains(':') {
                continue;
            }
            if is_lenient {
                flaws.inspect(&quad, line.get())?;
            }
            take(quad);
        }
        Ok(Remarks { prefixes: statements.prefixes(), base: statements.base(), flaws })
    }

    fn explain(&self, cause: RdfParseError) -> Error {
        match cause {
            RdfParseError::Io(cause) => unreadable(cause),
            RdfParseError::Syntax(cause) => self.syntax_error(&cause),
        }
    }

    fn syntax_error(&self, cause: &RdfSyntaxError) -> Error {
        let is_trig = self.format == RdfFormat::TriG;
        let name = if is_trig { "Turtle or TriG" } else { self.format.name() };
        let hint = match self.format_source {
            FormatSource::Named => {
                format!("It is read as {name}, in UTF-8. Correct it, or convert it to that.")
            }
            FormatSource::ContentAndFileName if is_trig => {
                format!("Correct the {name}, in UTF-8. If it is N-Quads, end its name in .nq.")
            }
            _ => format!("Correct the {name}, in UTF-8."),
        };
        let text = cause.to_string();
        let Some(location) = cause.location() else {
            return Code::SyntaxError.error(format!("invalid {name}: {}", clip(&text, 300)), hint);
        };
        let line = location.start.line + 1;
        let column = location.start.column + 1;
        // The parsers start with the position, in several wordings.
        let reason = text.split_once(": ").map_or(text.as_str(), |(_, reason)| reason);
        let reason = clip(reason, 300);
        let message = format!("line {line}, column {column}: invalid {name}: {reason}");
        Code::SyntaxError.error(message, hint).with_line(line).with("column", column)
    }
}

/// The contexts that a JSON-LD document names by URL.
struct RemoteContexts {
    loader: Option<ContextLoader>,
    /// Why the last one did not load. The parser would keep only the error's text.
    failure: Mutex<Option<Error>>,
}

impl RemoteContexts {
    fn load(&self, url: &str) -> Option<LoadedDocument> {
        let loader = self.loader.as_ref()?;
        match loader(url).and_then(|content| checked_context(url, content)) {
            Ok(document) => Some(document),
            Err(error) => {
                *self.failure.lock() = Some(error);
                None
            }
        }
    }
}

/// Fails if the context nests too deeply.
fn checked_context(url: &str, content: Vec<u8>) -> Result<LoadedDocument> {
    let mut limited = DepthLimited::new(content.as_slice(), JsonDepth::default());
    if let Err(cause) = io::copy(&mut limited, &mut io::sink()) {
        return Err(unreadable(cause).context(format!("the JSON-LD context {}", clip(url, 200))));
    }
    Ok(LoadedDocument { url: url.into(), content, format: GraphFormat::JsonLd.into() })
}

/// The error for a failed read. The readers in front of a parser put their own inside `cause`.
pub fn unreadable(cause: io::Error) -> Error {
    let cause = match cause.downcast::<Error>() {
        Ok(error) => return error,
        Err(cause) => cause,
    };
    if TooDeep::is_inside(&cause) {
        return TooDeep.into();
    }
    if is_malformed_text(&cause) {
        let message = "it is malformed in UTF-16, or in the encoding that it declares";
        return Code::SyntaxError.error(message, "Save it again, in UTF-8.");
    }
    let hint = "Check that the file is whole and readable.";
    Code::InvalidArgument.error(format!("cannot be read: {cause}"), hint)
}
