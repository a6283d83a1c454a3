//! The case of language tags, which the parsers fold. Some stores take `en-GB` and `en-gb` for
//! different tags.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::io::{self, Read};
use std::rc::Rc;

use oxrdf::{Literal, Term};

/// No tag in use is longer.
const MAX_TAG_BYTES: usize = 64;

/// A tag's spellings in the order in which they were read, each with how often in a row.
type Runs = VecDeque<(String, usize)>;

/// The spellings of each tag, by the tag in lower case.
#[derive(Clone, Default)]
pub struct Spellings(Rc<RefCell<HashMap<String, Runs>>>);

impl Spellings {
    /// Gives a parsed literal the next spelling of its tag. The last one stays, since an `xml:lang`
    /// is inherited.
    pub fn restore(&self, term: &mut Term) {
        match term {
            Term::Literal(literal) => {
                let mut all = self.0.borrow_mut();
                let Some(runs) = literal.language().and_then(|tag| all.get_mut(tag)) else {
                    return;
                };
                if runs.len() > 1 && runs[0].1 == 0 {
                    runs.pop_front();
                }
                let (spelling, left) = &mut runs[0];
                *left = left.saturating_sub(1);
                if literal.language() != Some(spelling) {
                    *literal = with_tag(literal, spelling);
                }
            }
            Term::Triple(triple) => self.restore(&mut triple.object),
            _ => {}
        }
    }

    fn note(&self, spelling: &str) {
        // A base direction follows two dashes.
        let spelling = spelling.split("--").next().unwrap_or(spelling);
        let mut all = self.0.borrow_mut();
        let runs = all.entry(spelling.to_ascii_lowercase()).or_default();
        match runs.back_mut() {
            Some((last, count)) if last == spelling => *count += 1,
            _ => runs.push_back((spelling.to_owned(), 1)),
        }
    }
}

/// Notes the tags of the Turtle or XML that passes through it. It changes no text, so taking a part
/// of a string for a tag does no harm.
pub struct TagWatcher<R> {
    input: R,
    spellings: Spellings,
    recent: [u8; 6],
    /// The tag that is being read.
    tag: Option<String>,
}

impl<R> TagWatcher<R> {
    pub fn new(input: R, spellings: Spellings) -> Self {
        Self { input, spellings, recent: [0; 6], tag: None }
    }

    fn see(&mut self, byte: u8) {
        match &mut self.tag {
            Some(tag)
                if (byte.is_ascii_alphanumeric() || byte == b'-') && tag.len() < MAX_TAG_BYTES =>
            {
                tag.push(byte.into());
            }
            Some(tag) => {
                self.spellings.note(tag);
                self.tag = None;
            }
            None => {}
        }
        let [_, a, b, c, d, e] = self.recent;
        self.recent = [a, b, c, d, e, byte];
        if matches!(
            self.recent,
            [.., b'"' | b'\'', b'@'] | [b'l', b'a', b'n', b'g', b'=', b'"' | b'\'']
        ) {
            self.tag = Some(String::new());
        }
    }
}

impl<R: Read> Read for TagWatcher<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        for byte in &buffer[..count] {
            self.see(*byte);
        }
        Ok(count)
    }
}

/// The literal with another spelling of its tag.
pub fn with_tag(literal: &Literal, tag: &str) -> Literal {
    match literal.direction() {
        Some(direction) => Literal::new_directional_language_tagged_literal_unchecked(
            literal.value(),
            tag,
            direction,
        ),
        None => Literal::new_language_tagged_literal_unchecked(literal.value(), tag),
    }
}

/// The term with its tag in lower case, which is how local evaluation compares it. `None` if it is
/// so already.
pub fn with_folded_tag(term: &Term) -> Option<Term> {
    match term {
        Term::Literal(literal) => {
            let tag = literal
                .language()
                .filter(|tag| tag.bytes().any(|byte| byte.is_ascii_uppercase()))?;
            Some(with_tag(literal, &tag.to_ascii_lowercase()).into())
        }
        Term::Triple(triple) => {
            let object = with_folded_tag(&triple.object)?;
            Some(oxrdf::Triple { object, ..(**triple).clone() }.into())
        }
        _ => None,
    }
}

/// A tag in [the case that BCP 47 recommends](https://www.rfc-editor.org/rfc/rfc5646#section-2.1.1), as in `zh-Hant-TW`.
pub fn conventional_tag(tag: &str) -> String {
    let mut subtags = Vec::new();
    for (place, subtag) in tag.to_ascii_lowercase().split('-').enumerate() {
        subtags.push(match subtag.len() {
            2 if place > 0 => subtag.to_ascii_uppercase(),
            4 if place > 0 && subtag.is_ascii() => subtag[..1].to_ascii_uppercase() + &subtag[1..],
            _ => subtag.to_owned(),
        });
    }
    subtags.join("-")
}
