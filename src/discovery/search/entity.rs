//! What search knows about an entity, and what it is indexed by.

use std::borrow::Cow;

use oxrdf::NamedNodeRef;
use percent_encoding::percent_decode_str;

use super::text_index::{Document, Filter};
use crate::config::Languages;
use crate::discovery::meaning::gist;
use crate::discovery::naming::{Role, Text, best_label};
use crate::discovery::words::{initials, stems};
use crate::rdf::local_name;

/// The classes whose instances are terms of a vocabulary.
pub const TERM_CLASSES: [&str; 9] = [
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#Property",
    "http://www.w3.org/2000/01/rdf-schema#Class",
    "http://www.w3.org/2002/07/owl#AnnotationProperty",
    "http://www.w3.org/2002/07/owl#Class",
    "http://www.w3.org/2002/07/owl#DatatypeProperty",
    "http://www.w3.org/2002/07/owl#DeprecatedClass",
    "http://www.w3.org/2002/07/owl#ObjectProperty",
    "http://www.w3.org/ns/shacl#NodeShape",
    "http://www.w3.org/ns/shacl#PropertyShape",
];

/// An IRI, and what it can be found by.
pub struct Entity<'a> {
    pub iri: NamedNodeRef<'a>,
    /// The most telling first.
    pub texts: Vec<Text<'a>>,
    pub classes: Vec<NamedNodeRef<'a>>,
    pub is_deprecated: bool,
}

/// One way to write one of an entity's texts.
pub struct Spelling<'a> {
    pub text: Cow<'a, str>,
    /// `None` if it is the last part of the IRI.
    pub source: Option<Text<'a>>,
}

impl<'a> Entity<'a> {
    pub fn new(iri: NamedNodeRef<'a>) -> Self {
        Self { iri, texts: Vec::new(), classes: Vec::new(), is_deprecated: false }
    }

    pub fn label(&self, languages: &Languages) -> Option<Text<'a>> {
        best_label(self.texts.iter().copied(), languages)
    }

    pub fn description(&self, languages: &Languages) -> Option<Text<'a>> {
        let descriptions = self.texts.iter().filter(|text| text.role == Role::Description);
        descriptions.min_by_key(|text| languages.rank(text.literal)).copied()
    }

    pub fn has_name(&self) -> bool {
        self.texts.first().is_some_and(|text| text.role <= Role::Code)
    }

    /// Whether it is declared to be a class, a property or a shape.
    pub fn is_term(&self) -> bool {
        self.classes.iter().any(|class| TERM_CLASSES.contains(&class.as_str()))
    }

    pub fn passes(&self, filter: &Filter) -> bool {
        filter.admits(&self.classes.iter().map(|class| class.as_str()).collect::<Vec<_>>())
    }

    pub fn local_name(&self) -> Cow<'a, str> {
        percent_decode_str(local_name(self.iri.as_str())).decode_utf8_lossy()
    }

    /// What a sentence model is given of it. `None` if it has nothing but an opaque id.
    pub fn gist(&self, languages: &Languages) -> Option<String> {
        let value = |text: Text<'a>| text.literal.value();
        let label = self.label(languages).map(value);
        gist(&self.local_name(), label, self.description(languages).map(value))
    }

    /// The entity as the text index takes it. Its classes are the keys.
    pub fn document(&self) -> Document {
        let keys = self.classes.iter().map(|class| class.as_str().to_owned()).collect();
        let mut document = Document { keys, ..Document::default() };
        for spelling in self.spellings() {
            let words = stems(&spelling.text);
            match spelling.role() {
                Role::Description => document.secondary.extend(words),
                Role::Value => document.values.extend(words),
                _ => document.primary.extend(words.into_iter().chain(initials(&spelling.text))),
            }
        }
        // Ten translations of a name make it no better or worse a match.
        for words in [&mut document.primary, &mut document.values] {
            words.sort_unstable();
            words.dedup();
        }
        document
    }

    /// The entity's texts, followed by the last part of its IRI, each in all its spellings.
    pub fn spellings(&self) -> impl Iterator<Item = Spelling<'a>> {
        let own =
            |text: &Text<'a>| Spelling { text: text.literal.value().into(), source: Some(*text) };
        let local_name = Spelling { text: self.local_name(), source: None };
        let spellings = self.texts.iter().map(own).chain([local_name]);
        spellings.flat_map(|spelling| [spelling.without_camel_case(), Some(spelling)]).flatten()
    }
}

impl Spelling<'_> {
    pub fn role(&self) -> Role {
        self.source.map_or(Role::Name, |text| text.role)
    }

    /// The text in lower case, since `YouTube` is one word as well as two. `None` if it has no
    /// camel case.
    fn without_camel_case(&self) -> Option<Self> {
        let mut neighbours = self.text.chars().zip(self.text.chars().skip(1));
        if !neighbours.any(|(a, b)| a.is_lowercase() && b.is_uppercase()) {
            return None;
        }
        Some(Self { text: self.text.to_lowercase().into(), source: self.source })
    }
}
