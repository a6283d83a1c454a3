//! Reads an RDF document as people save it, under any name.

use std::io::{self, Read};

use indexmap::IndexSet;
use oxrdf::Quad;
use oxrdfio::RdfFormat;

use super::foreign::refuse_foreign;
use super::format::is_open_ended;
use super::nesting::triple_terms_too_deep;
use super::parallel::Division;
use super::parsed::{Parsed, Remarks};
use super::pass::{ContextLoader, FormatSource, Pass, unreadable};
use super::recognize::recognize_format;
use super::statements::ParseOptions;
use crate::cpu;
use crate::encoding::{decode, head_of, is_compressed, read_whole, without_encoding};
use crate::error::{Code, Error, Result};
use crate::text::clip;

const OPERATOR_OPTIONS: ParseOptions =
    ParseOptions { max_expanded_bytes: usize::MAX, keeps_tag_case: false };
const CALLER_OPTIONS: ParseOptions =
    ParseOptions { max_expanded_bytes: 256 << 20, keeps_tag_case: true };

/// Prefixes are declared at the top, so this many statements are enough to find them.
const OPENING_STATEMENTS: usize = 100;

/// The longest run of `)>>` in a line that is saved, even inside a string.
const MAX_SAVED_CLOSINGS: usize = 10_000;

/// What is known about a document before it is read.
#[derive(Default, Clone)]
pub struct Document {
    /// The format that its sender named, which is never doubted. Without one, the content and
    /// `name` decide.
    pub format: Option<RdfFormat>,
    /// A file name or URL.
    pub name: String,
    pub base: Option<String>,
    pub contexts: Option<ContextLoader>,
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
        let open_text = || decode(open()?).map_err(unreadable);
        self.read_text(OPERATOR_OPTIONS, Division::among_cores(), open_text, gathered, add)
    }

    /// The prefixes at the top of a document.
    pub fn opening_prefixes(&self, input: impl Read) -> Result<Vec<(String, String)>> {
        let (head, text) = decode(input).map_err(unreadable)?;
        let mut pass = self.strict_pass(&head, OPERATOR_OPTIONS).tolerant();
        pass.max_statements = OPENING_STATEMENTS;
        Ok(pass.run(text, drop)?.prefixes)
    }

    /// Checks a line of N-Quads before it is saved. Fails if [`Self::read`] would not take it.
    pub fn check_line(line: &str) -> Result<()> {
        if line.len() > MAX_SAVED_CLOSINGS && line.contains(&")>>".repeat(MAX_SAVED_CLOSINGS + 1)) {
            return Err(triple_terms_too_deep());
        }
        match Self::read_saved_lines(line) {
            Ok(_) => Ok(()),
            Err(error) if error.code == Code::SyntaxError => {
                let message = format!("`{}` is not valid RDF: {error}", clip(line, 200));
                Err(Code::InvalidArgument.error(message, "Correct the term."))
            }
            Err(error) => Err(error),
        }
    }

    /// Reads N-Quads that sparqlmux has written. Blank nodes keep their labels.
    pub fn read_saved_lines(lines: &str) -> Result<Vec<Quad>> {
        let mut quads = Vec::new();
        if !lines.is_empty() {
            let document = Self { format: Some(RdfFormat::NQuads), ..Self::default() };
            let pass = document.strict_pass(b"", OPERATOR_OPTIONS).tolerant();
            pass.run(lines.as_bytes(), |quad| quads.push(quad))?;
        }
        Ok(quads)
    }

    /// Reads a caller's document. Fails if it unpacks to more than `max_bytes`.
    pub fn parse(&self, input: impl Read, max_bytes: usize) -> Result<Parsed> {
        let text = read_whole(input, max_bytes).map_err(|cause| match cause.kind() {
            io::ErrorKind::FileTooLarge => Self::too_large(max_bytes),
            _ => unreadable(cause),
        })?;
        self.parse_utf8(&text)
    }

    /// Reads a caller's document that came as text, and so has no encoding of its own.
    pub fn inline(&self, text: &str) -> Result<Parsed> {
        self.parse_utf8(&without_encoding(text))
    }

    /// Whether these bytes would still parse if they had been cut between two statements.
    pub fn is_open_ended(&self, bytes: &[u8]) -> bool {
        let head = head_of(bytes);
        let format = self.format.unwrap_or_else(|| recognize_format(head, ""));
        is_open_ended(format) && !is_compressed(head)
    }

    pub fn too_large(max_bytes: usize) -> Error {
        let message = format!("the document is larger than {max_bytes} bytes");
        let hint = "Split it, or ask the operator to raise `limits.max_content_bytes`, of which a \
                    fetched document may have ten times.";
        Code::TooLarge.error(message, hint)
    }

    fn parse_utf8(&self, text: &[u8]) -> Result<Parsed> {
        let open = || Ok((head_of(text).to_vec(), text));
        let add = |quads: &mut IndexSet<Quad>, quad| {
            quads.insert(quad);
        };
        let mut quads = IndexSet::new();
        // What other threads allocate would not be metered.
        let remarks =
            cpu::metered(|| self.read_text(CALLER_OPTIONS, Division::NONE, open, &mut quads, add))?;
        Ok(Parsed::new(quads, remarks))
    }

    /// Reads strictly, which is faster, and only after a syntax error tolerantly. `open` gives the
    /// start of the text, and the whole of it.
    fn read_text<T: Clone, R: Read>(
        &self,
        options: ParseOptions,
        division: Division,
        open: impl Fn() -> Result<(Vec<u8>, R)>,
        gathered: &mut T,
        add: impl Fn(&mut T, Quad),
    ) -> Result<Remarks> {
        let before = gathered.clone();
        let (head, text) = open()?;
        // Almost any XML parses as RDF/XML, so a web page in its place would give nonsense.
        if matches!(self.format, None | Some(RdfFormat::RdfXml)) {
            refuse_foreign(&head)?;
        }
        let pass = self.strict_pass(&head, options);
        let strict_error = match division.run(pass, text, |quad| add(gathered, quad)) {
            Err(error) if error.code == Code::SyntaxError => error,
            outcome => return outcome,
        };

        *gathered = before;
        let (_, text) = open()?;
        let mut remarks = pass.tolerant().run(text, |quad| add(gathered, quad))?;
        remarks.flaws.include(strict_error);
        Ok(remarks)
    }

    fn strict_pass(&self, head: &[u8], options: ParseOptions) -> Pass<'_> {
        let format_source = if self.format.is_some() {
            FormatSource::Named
        } else if self.name.is_empty() {
            FormatSource::Content
        } else {
            FormatSource::ContentAndFileName
        };
        Pass {
            format: self.format.unwrap_or_else(|| recognize_format(head, &self.name)),
            format_source,
            base: self.base.as_deref(),
            contexts: self.contexts.as_ref(),
            options,
            is_tolerant: false,
            max_statements: usize::MAX,
        }
    }
}
