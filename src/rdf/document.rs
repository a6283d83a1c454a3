//! Reads an RDF document as people save it, under any name.

use std::cell::Cell;
use std::io::{self, BufReader, Read};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::{Quad, Triple};
use oxrdfio::{LoadedDocument, RdfFormat, RdfParseError, RdfParser};
use parking_lot::Mutex;

use super::flaws::{self, Flaws, LineByLine};
use super::statements::Statements;
use super::{GraphFormat, recognize};
use crate::encoding::{HEAD_BYTES, declare_utf8, decode, read_whole};
use crate::error::{Code, Error, Result};
use crate::text::clip;

/// What the XML entities of a caller's document may expand to.
const MAX_EXPANDED: usize = 256 << 20;
/// Prefixes are declared at the top, so this many statements are enough to find them.
const OPENING_STATEMENTS: usize = 100;

/// Gives the JSON-LD context at a URL. It may block.
pub type ContextLoader = Arc<dyn Fn(&str) -> Result<Vec<u8>> + Send + Sync>;

/// What is known about a document before it is read.
#[derive(Default, Clone)]
pub struct Document {
    /// The format that its sender named. Otherwise the content and `name` decide.
    pub format: Option<RdfFormat>,
    /// A file name or URL.
    pub name: String,
    pub base: Option<String>,
    pub contexts: Option<ContextLoader>,
}

/// What a document says beside its statements.
#[derive(Debug, Default, Clone)]
pub struct Remarks {
    pub prefixes: Vec<(String, String)>,
    pub flaws: Flaws,
}

/// A caller's document.
pub struct Parsed {
    quads: IndexSet<Quad>,
    pub remarks: Remarks,
}

/// One reading of a document.
#[derive(Clone, Copy)]
struct Pass {
    /// Flawed terms are noted, and are no error.
    is_tolerant: bool,
    /// Language tags keep their case.
    keeps_tags: bool,
    most_expanded: usize,
    most_statements: usize,
}

impl Pass {
    const FILE: Self = Self {
        is_tolerant: false,
        keeps_tags: false,
        most_expanded: usize::MAX,
        most_statements: usize::MAX,
    };
}

impl Document {
    /// Adds each statement of one of the operator's files to `gathered`. Blank nodes keep their
    /// labels.
    ///
    /// A file with flawed terms is read twice, so `open` may be called again.
    pub fn read<T: Clone, R: Read>(
        &self,
        open: impl Fn() -> Result<R>,
        gathered: &mut T,
        add: impl Fn(&mut T, Quad),
    ) -> Result<Remarks> {
        self.read_with(Pass::FILE, || decode(open()?).map_err(unreadable), gathered, add)
    }

    /// The prefixes at the top of a document.
    pub fn opening_prefixes(&self, input: impl Read) -> Result<Vec<(String, String)>> {
        let (head, text) = decode(input).map_err(unreadable)?;
        let pass = Pass { is_tolerant: true, most_statements: OPENING_STATEMENTS, ..Pass::FILE };
        Ok(self.pass(pass, &head, text, drop)?.prefixes)
    }

    /// Fails if [`Self::read`] would not take this line of N-Quads.
    pub fn check_line(line: &str) -> Result<()> {
        let document = Self { format: Some(RdfFormat::NQuads), ..Self::default() };
        match document.pass(Pass { is_tolerant: true, ..Pass::FILE }, b"", line.as_bytes(), drop) {
            Err(error) if error.code == Code::SyntaxError => Err(Code::InvalidArgument.error(
                format!("`{}` is not valid RDF: {error}", clip(line, 200)),
                "Correct the term.",
            )),
            outcome => outcome.map(drop),
        }
    }

    /// Reads a caller's document, which may unpack to at most `max_bytes`.
    pub fn parse(&self, input: impl Read, max_bytes: usize) -> Result<Parsed> {
        let bytes = read_whole(input, max_bytes).map_err(|cause| match cause.kind() {
            io::ErrorKind::FileTooLarge => Self::too_large(max_bytes),
            _ => unreadable(cause),
        })?;
        let head = &bytes[..bytes.len().min(HEAD_BYTES as usize)];
        let pass = Pass { keeps_tags: true, most_expanded: MAX_EXPANDED, ..Pass::FILE };
        let open = || Ok((head.to_vec(), bytes.as_slice()));
        let mut quads = IndexSet::new();
        let remarks = crate::cpu::metered(|| {
            self.read_with(pass, open, &mut quads, |quads, quad| _ = quads.insert(quad))
        })?;
        Ok(Parsed { quads, remarks })
    }

    /// The same for a document that came as text, and so has no encoding of its own.
    pub fn inline(&self, text: &str) -> Result<Parsed> {
        let mut bytes = text.as_bytes().to_vec();
        declare_utf8(&mut bytes);
        self.parse(bytes.as_slice(), bytes.len())
    }

    pub fn too_large(max_bytes: usize) -> Error {
        Code::TooLarge.error(
            format!("the document is larger than {max_bytes} bytes"),
            "Split it, or ask the operator to raise `limits.max_content_bytes`, of which a \
             fetched document may have ten times.",
        )
    }

    /// Reads strictly, which is faster, and only after a syntax error tolerantly.
    fn read_with<T: Clone, R: Read>(
        &self,
        pass: Pass,
        open: impl Fn() -> Result<(Vec<u8>, R)>,
        gathered: &mut T,
        add: impl Fn(&mut T, Quad),
    ) -> Result<Remarks> {
        let before = gathered.clone();
        let (head, text) = open()?;
        // Turtle may start with `<html>`, and its parser stops at what is no Turtle. The others
        // read nonsense out of it.
        if matches!(self.format, None | Some(RdfFormat::RdfXml | RdfFormat::JsonLd { .. })) {
            recognize::refuse_foreign(&head)?;
        }
        let strict_error = match self.pass(pass, &head, text, |quad| add(gathered, quad)) {
            Err(error) if error.code == Code::SyntaxError => error,
            outcome => return outcome,
        };
        *gathered = before;
        let (head, text) = open()?;
        match self.pass(Pass { is_tolerant: true, ..pass }, &head, text, |quad| add(gathered, quad))
        {
            Ok(mut remarks) => {
                remarks.flaws.include(strict_error);
                Ok(remarks)
            }
            // What it really is explains more than where the named format's parser stopped.
            Err(error) => recognize::refuse_foreign(&head).and(Err(error)),
        }
    }

    fn pass(
        &self,
        pass: Pass,
        head: &[u8],
        text: impl Read,
        mut take: impl FnMut(Quad),
    ) -> Result<Remarks> {
        let format = self.format.unwrap_or_else(|| recognize::format(head, &self.name));
        let mut parser = RdfParser::from_format(format);
        if let Some(base) = &self.base {
            parser = parser.with_base_iri(base).unwrap_or_else(|_| RdfParser::from_format(format));
        }
        // A strict JSON-LD parser drops a node whose IRI is not valid, without a word.
        let is_json = matches!(format, RdfFormat::JsonLd { .. });
        let is_lenient = is_json || pass.is_tolerant;
        if is_lenient {
            parser = parser.lenient();
        }
        let line = Cell::default();
        let text = BufReader::with_capacity(1 << 16, text);
        let text: Box<dyn Read> = if pass.is_tolerant && !is_json && format != RdfFormat::RdfXml {
            Box::new(LineByLine::new(text, &line))
        } else {
            Box::new(text)
        };
        let missing_context = Arc::default();
        let mut statements =
            Statements::new(parser, text, pass.most_expanded, pass.keeps_tags, &line)
                .with_document_loader(self.document_loader(&missing_context));
        let mut found = Flaws::default();
        for quad in statements.by_ref().take(pass.most_statements) {
            crate::cpu::checkpoint();
            let quad = quad.map_err(|error| {
                let error =
                    missing_context.lock().take().unwrap_or_else(|| self.explain(error, format));
                flaws::at_line(error, line.get())
            })?;
            // A key that the context does not map is no statement.
            if is_json && !quad.predicate.as_str().contains(':') {
                continue;
            }
            if is_lenient {
                found.inspect(&quad, line.get())?;
            }
            take(quad);
        }
        Ok(Remarks { prefixes: statements.prefixes(), flaws: found })
    }

    /// The parser keeps only the text of a loader's error, so the error itself goes to `failure`.
    fn document_loader(
        &self,
        failure: &Arc<Mutex<Option<Error>>>,
    ) -> impl Fn(&str) -> Option<LoadedDocument>
    + Send
    + Sync
    + std::panic::UnwindSafe
    + std::panic::RefUnwindSafe
    + use<> {
        let contexts = AssertUnwindSafe(self.contexts.clone());
        let failure = AssertUnwindSafe(failure.clone());
        move |url| match contexts.as_ref()?(url) {
            Ok(content) => Some(LoadedDocument {
                url: url.into(),
                content,
                format: GraphFormat::JsonLd.into(),
            }),
            Err(error) => {
                *failure.lock() = Some(error);
                None
            }
        }
    }

    fn explain(&self, error: RdfParseError, format: RdfFormat) -> Error {
        let cause = match error {
            RdfParseError::Io(cause) => return unreadable(cause),
            RdfParseError::Syntax(cause) => cause,
        };
        let name = if format == RdfFormat::TriG { "Turtle or TriG" } else { format.name() };
        let text = cause.to_string();
        let hint = match self.format {
            Some(_) => {
                format!("It is read as {name}, in UTF-8. Correct it, or convert it to that.")
            }
            None if format == RdfFormat::TriG && !self.name.is_empty() => {
                format!("Correct the {name}, in UTF-8. If it is N-Quads, end its name in .nq.")
            }
            None => format!("Correct the {name}, in UTF-8."),
        };
        match cause.location() {
            Some(range) => {
                let line = range.start.line + 1;
                let column = range.start.column + 1;
                // The parsers start with the position, in several wordings.
                let what = text.split_once(": ").map_or(text.as_str(), |(_, what)| what);
                let message =
                    format!("line {line}, column {column}: invalid {name}: {}", clip(what, 300));
                Code::SyntaxError.error(message, hint).with_line(line).with("column", column)
            }
            None => Code::SyntaxError.error(format!("invalid {name}: {}", clip(&text, 300)), hint),
        }
    }
}

impl Parsed {
    /// The triples that a write is to store. It is an error if a term is flawed, or if the document
    /// names a graph.
    pub fn into_one_graph(self) -> Result<Vec<Triple>> {
        self.remarks.flaws.refuse()?;
        if let Some(quad) = self.quads.iter().find(|quad| !quad.graph_name.is_default_graph()) {
            let message = format!(
                "the document names the graph {}, and only triples can go here",
                quad.graph_name
            );
            return Err(Code::InvalidArgument
                .error(message, "Send each graph by itself, as Turtle or N-Triples."));
        }
        Ok(self.quads.into_iter().map(Triple::from).collect())
    }

    /// The triples of all its graphs. One may repeat.
    pub fn into_union(self) -> impl Iterator<Item = Triple> {
        self.quads.into_iter().map(Triple::from)
    }
}

fn unreadable(cause: io::Error) -> Error {
    cause.downcast::<Error>().unwrap_or_else(|cause| {
        if cause.get_ref().is_some_and(|inner| inner.is::<encoding_rs_rw::MalformedError>()) {
            let what = "it is malformed in UTF-16, or in the encoding that it declares";
            return Code::SyntaxError.error(what, "Save it again, in UTF-8.");
        }
        Code::InvalidArgument
            .error(format!("cannot be read: {cause}"), "Check that the file is whole and readable.")
    })
}
