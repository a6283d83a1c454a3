//! What a result would show if it had room for everything, and the pieces that this is made of.

use std::cmp::Reverse;

use itertools::Itertools;
use oxrdf::NamedNode;

use crate::discovery::schema::{Class, Glossary, Properties, Property, Schema};

pub struct Outline<'a> {
    pub schema: &'a Schema,
    pub glossary: &'a Glossary,
    pub scope: Scope,
    pub classes: Vec<Entry<'a>>,
    untyped: Ranked<'a>,
}

/// What was asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Overview,
    Class,
    Question,
}

pub struct Entry<'a> {
    pub class: &'a Class,
    /// Those that have instances. An overview leaves them out.
    pub subclasses: Vec<&'a Class>,
    properties: Ranked<'a>,
    incoming: Ranked<'a>,
}

/// The most frequent first.
type Ranked<'a> = Vec<(&'a NamedNode, &'a Property)>;

/// A list of properties. A number is a class's place in the outline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum List {
    Own(usize),
    Incoming(usize),
    Untyped,
}

/// A property's list, and its place there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot(pub List, pub usize);

/// A part of a result that is shown or dropped as a whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Piece<'a> {
    Graph(usize),
    /// A class's IRI alone.
    Name(usize),
    /// A class with its label, size and direct superclasses.
    Class(usize),
    ClassComment(usize),
    Subclass(usize, usize),
    /// What lies above a class that has no entry of its own.
    Superclass(&'a NamedNode),
    /// A property with its count and types, and its label if the IRI is opaque.
    Property(Slot),
    Detail(Slot, Detail),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Detail {
    Label,
    Comment,
    Example,
    Values,
    Range,
}

impl<'a> Outline<'a> {
    /// `incoming` has a list for each class, or none at all.
    pub fn new(
        schema: &'a Schema,
        glossary: &'a Glossary,
        scope: Scope,
        classes: &'a [Class],
        incoming: &'a [Properties],
    ) -> Self {
        let mut entries = Vec::new();
        for (place, class) in classes.iter().enumerate() {
            let is_overview = scope == Scope::Overview;
            entries.push(Entry {
                class,
                subclasses: if is_overview { Vec::new() } else { schema.subclasses(&class.iri) },
                properties: ranked(&class.properties),
                incoming: incoming.get(place).map(ranked).unwrap_or_default(),
            });
        }
        let untyped = if scope == Scope::Class { Vec::new() } else { ranked(&schema.untyped) };
        Self { schema, glossary, scope, classes: entries, untyped }
    }

    pub fn slots(&self, list: List) -> impl ExactSizeIterator<Item = Slot> + use<> {
        (0..self.list(list).len()).map(move |place| Slot(list, place))
    }

    pub fn property(&self, Slot(list, place): Slot) -> (&'a NamedNode, &'a Property) {
        self.list(list)[place]
    }

    pub fn label(&self, term: &NamedNode) -> Option<&'a str> {
        self.glossary.label(self.schema, term)
    }

    pub fn comment(&self, term: &NamedNode) -> Option<&'a str> {
        self.glossary.comments.get(term).map(String::as_str)
    }

    pub fn has(&self, slot: Slot, detail: Detail) -> bool {
        let (predicate, property) = self.property(slot);
        match detail {
            Detail::Label => self.label(predicate).is_some(),
            Detail::Comment => self.comment(predicate).is_some(),
            Detail::Example => property.example.is_some(),
            Detail::Values => !property.values.is_empty(),
            Detail::Range => property.range.is_some(),
        }
    }

    fn list(&self, list: List) -> &Ranked<'a> {
        match list {
            List::Own(class) => &self.classes[class].properties,
            List::Incoming(class) => &self.classes[class].incoming,
            List::Untyped => &self.untyped,
        }
    }
}

fn ranked(properties: &Properties) -> Ranked<'_> {
    properties.iter().sorted_by_key(|(_, property)| Reverse(property.count)).collect()
}
