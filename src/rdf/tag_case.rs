//! The case of language tags, which the parsers fold. Some stores take `en-GB` and `en-gb` for
//! different tags.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::io::{self, Read};
use std::rc::Rc;

use oxrdf::{Literal, Term, TermRef, Triple};

/// No tag in use is longer.
const MAX_TAG_BYTES: usize = 64;

/// One spelling of a tag, and how often in a row it is still to be restored.
struct Run {
    spelling: String,
    count: usize,
}

/// The spellings of each tag in the order in which they were read, by the tag in lower case.
#[derive(Clone, Default)]
pub struct Spellings(Rc<RefCell<HashMap<String, VecDeque<Run>>>>);

impl Spellings {
    /// Gives a parsed literal the next spelling of its tag. The last one stays, since an `xml:lang`
    /// is inherited.
    pub fn restore(&self, term: &mut Term) {
        match term {
            Term::Literal(literal) => self.restore_literal(literal),
            Term::Triple(triple) => self.restore(&mut triple.object),
            _ => {}
        }
    }

    fn restore_literal(&self, literal: &mut Literal) {
        let Some(tag) = literal.language() else { return };
        let mut runs_by_tag = self.0.borrow_mut();
        let Some(runs) = runs_by_tag.get_mut(tag) else { return };
        if runs.len() > 1 && runs[0].count == 0 {
            runs.pop_front();
        }
        let run = &mut runs[0];
        run.count = run.count.saturating_sub(1);
        if tag != run.spelling {
            *literal = with_tag(literal, &run.spelling);
        }
    }

    fn note(&self, spelling: &str) {
        // A base direction follows two dashes.
        let spelling = spelling.split("--").next().unwrap_or(spelling);
        let mut runs_by_tag = self.0.borrow_mut();
        let runs = runs_by_tag.entry(spelling.to_ascii_lowercase()).or_default();
        match runs.back_mut() {
            Some(last) if last.spelling == spelling => last.count += 1,
            _ => runs.push_back(Run { spelling: spelling.to_owned(), count: 1 }),
        }
    }
}

/// Notes the tags of the Turtle or XML that passes through it. It changes no text, so taking a part
/// of a string for a tag does no harm.
pub struct TagWatcher<R> {
    input: R,
    spellings: Spellings,
    /// The last bytes that were read, as many as `lang="` has.
    recent: [u8; 6],
    /// The tag that is being read.
    tag: Option<String>,
}

impl<R> TagWatcher<R> {
    pub fn new(input: R, spellings: Spellings) -> Self {
        Self { input, spellings, recent: [0; 6], tag: None }
    }

    fn advance(&mut self, byte: u8) {
        if let Some(tag) = &mut self.tag {
            let is_in_tag = byte.is_ascii_alphanumeric() || byte == b'-';
            if is_in_tag && tag.len() < MAX_TAG_BYTES {
                tag.push(byte.into());
            } else {
                self.spellings.note(tag);
                self.tag = None;
            }
        }
        self.recent.copy_within(1.., 0);
        self.recent[5] = byte;
        let precedes_turtle_tag = matches!(self.recent, [.., b'"' | b'\'', b'@']);
        let precedes_xml_tag = matches!(&self.recent, b"lang=\"" | b"lang='");
        if precedes_turtle_tag || precedes_xml_tag {
            self.tag = Some(String::new());
        }
    }
}

impl<R: Read> Read for TagWatcher<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        for byte in &buffer[..count] {
            self.advance(*byte);
        }
        Ok(count)
    }
}

/// The literal with another spelling of its tag.
pub fn with_tag(literal: &Literal, tag: &str) -> Literal {
    let value = literal.value();
    match literal.direction() {
        Some(direction) => {
            Literal::new_directional_language_tagged_literal_unchecked(value, tag, direction)
        }
        None => Literal::new_language_tagged_literal_unchecked(value, tag),
    }
}

/// The term with its tag in lower case, which is how local evaluation compares it. `None` if it is
/// so already.
pub fn with_folded_tag<'a>(term: impl Into<TermRef<'a>>) -> Option<Term> {
    match term.into() {
        TermRef::Literal(literal) => {
            let tag = literal.language()?;
            if !tag.bytes().any(|byte| byte.is_ascii_uppercase()) {
                return None;
            }
            Some(with_tag(&literal.into_owned(), &tag.to_ascii_lowercase()).into())
        }
        TermRef::Triple(triple) => {
            let object = with_folded_tag(&triple.object)?;
            Some(Triple::new(triple.subject.clone(), triple.predicate.clone(), object).into())
        }
        _ => None,
    }
}

/// A tag in [the case that BCP 47 recommends](https://www.rfc-editor.org/rfc/rfc5646#section-2.1.1),
/// as in `zh-Hant-TW`.
pub fn conventional_tag(tag: &str) -> String {
    let mut subtags = Vec::new();
    for (position, subtag) in tag.to_ascii_lowercase().split('-').enumerate() {
        subtags.push(match subtag.len() {
            2 if position > 0 => subtag.to_ascii_uppercase(),
            4 if position > 0 && subtag.is_ascii() => {
                subtag[..1].to_ascii_uppercase() + &subtag[1..]
            }
            _ => subtag.to_owned(),
        });
    }
    subtags.join("-")
}
