//! Writes the first pieces of an outline, and marks what it leaves out.

use std::cmp::Reverse;

use oxrdf::vocab::rdfs;
use oxrdf::{NamedNode, Term};

use super::body::{Body, Shown, ShownClass, ShownProperty, ShownValue};
use super::outline::{Detail, List, Outline, Piece, Scope, Slot};
use super::priorities::Pieces;
use crate::discovery::schema::{Property, is_opaque};
use crate::rdf::{Abbreviations, Prefixes, lexical};
use crate::text::{clip, one_line};
use crate::tools::shared::labels::MAX_LABEL_BYTES;

/// How much is shown of one property.
struct Sizes {
    types: usize,
    example_bytes: usize,
    value_bytes: usize,
    comment_bytes: usize,
}

const BRIEF: Sizes = Sizes { types: 3, example_bytes: 40, value_bytes: 100, comment_bytes: 160 };
const FULL: Sizes = Sizes { types: 20, example_bytes: 200, value_bytes: 200, comment_bytes: 600 };

pub struct Rendering<'a> {
    pub outline: &'a Outline<'a>,
    pub pieces: &'a Pieces<'a>,
    /// How many of the pieces are shown.
    pub count: usize,
    pub prefixes: &'a Prefixes,
}

impl<'a> Rendering<'a> {
    pub fn body(&self) -> Body {
        let Outline { schema, classes, scope, .. } = self.outline;
        let mut body = Body::default();
        for (place, entry) in classes.iter().enumerate() {
            if self.shows(Piece::Class(place)) {
                body.classes.push(self.class(place));
            } else if self.shows(Piece::Name(place)) {
                body.more_classes.push(Shown::from(&entry.class.iri));
            } else {
                body.classes_omitted += 1;
            }
        }
        if schema.graphs.is_empty() {
            body.graphs = Some(Vec::new());
        }
        for piece in self.pieces.iter().take(self.count) {
            match *piece {
                Piece::Graph(place) => {
                    body.graphs.get_or_insert_default().push(schema.graphs[place].clone())
                }
                Piece::Superclass(class) => {
                    body.superclasses.insert(class.as_str().to_owned(), self.parents(class));
                }
                _ => {}
            }
        }
        (body.untyped, body.untyped_omitted) = self.properties(List::Untyped);
        if *scope == Scope::Question {
            body.untyped_omitted = 0;
        }
        body.omitted.extend(self.pieces.iter().skip(self.count).filter_map(kind_of_detail));
        self.add_labels(&mut body);
        abbreviate(&mut body, self.prefixes);
        body
    }

    fn shows(&self, piece: Piece<'a>) -> bool {
        self.pieces.get_index_of(&piece).is_some_and(|place| place < self.count)
    }

    fn sizes(&self) -> &Sizes {
        if self.outline.scope == Scope::Class { &FULL } else { &BRIEF }
    }

    fn class(&self, place: usize) -> ShownClass {
        let entry = &self.outline.classes[place];
        let class = entry.class;
        let (properties, properties_omitted) = self.properties(List::Own(place));
        let (incoming, incoming_omitted) = self.properties(List::Incoming(place));
        let mut subclasses = Vec::new();
        for (number, subclass) in entry.subclasses.iter().enumerate() {
            if self.shows(Piece::Subclass(place, number)) {
                subclasses.push(Shown::from(&subclass.iri));
            }
        }
        // A sample may not have got to this class.
        let is_known_to_have_none = properties_omitted == 0 && !self.outline.schema.is_approximate;
        let has_list = !properties.is_empty() || is_known_to_have_none;
        let has_comment = self.shows(Piece::ClassComment(place));
        ShownClass {
            uri: Shown::from(&class.iri),
            label: self.label(&class.iri),
            comment: if has_comment { self.comment(&class.iri) } else { None },
            instances: class.instances,
            parents: self.parents(&class.iri),
            subclasses_omitted: entry.subclasses.len() - subclasses.len(),
            subclasses,
            properties: if has_list { Some(properties) } else { None },
            properties_omitted,
            incoming,
            incoming_omitted,
        }
    }

    fn parents(&self, class: &NamedNode) -> Vec<Shown> {
        self.outline.schema.parents_of(class).iter().map(Shown::from).collect()
    }

    /// Those that are shown, and the number of the others.
    fn properties(&self, list: List) -> (Vec<ShownProperty>, usize) {
        let slots = self.outline.slots(list);
        let all = slots.len();
        let shown = slots.filter(|slot| self.shows(Piece::Property(*slot)));
        let shown: Vec<_> = shown.map(|slot| self.property(slot)).collect();
        let omitted = all - shown.len();
        (shown, omitted)
    }

    fn property(&self, slot: Slot) -> ShownProperty {
        let (predicate, property) = self.outline.property(slot);
        let sizes = self.sizes();
        let shows = |detail| self.shows(Piece::Detail(slot, detail));
        let types = self.types(property);
        let mut shown = ShownProperty {
            uri: predicate.into(),
            label: None,
            comment: None,
            count: property.count,
            types_omitted: types.len().saturating_sub(sizes.types),
            types: types.into_iter().take(sizes.types).map(|iri| Shown::Iri(iri.into())).collect(),
            example: None,
            values: Vec::new(),
            min: None,
            max: None,
        };
        if shows(Detail::Label) || is_opaque(predicate) {
            shown.label = self.label(predicate);
        }
        if shows(Detail::Comment) {
            shown.comment = self.comment(predicate);
        }
        if shows(Detail::Example) {
            shown.example = property.example.as_ref().map(|own| show(own, sizes.example_bytes));
        }
        if shows(Detail::Values) {
            for (value, count) in &property.values {
                shown
                    .values
                    .push(ShownValue { value: show(value, sizes.value_bytes), count: *count });
            }
        }
        if let Some([min, max]) = &property.range
            && shows(Detail::Range)
        {
            shown.min = Some(lexical(min).into_owned());
            shown.max = Some(lexical(max).into_owned());
        }
        shown
    }

    /// The most frequent first, but for a question the classes that bear on it.
    fn types<'p>(&self, property: &'p Property) -> Vec<&'p str> {
        let mut types: Vec<_> =
            property.types.iter().map(|(iri, count)| (iri.as_str(), *count)).collect();
        // Links to nodes without a type would not show beside literals.
        let has_links_and_literals = property.links > 0 && property.links < property.count;
        if has_links_and_literals && property.types.values().sum::<u64>() < property.count {
            types.push((rdfs::RESOURCE.as_str(), property.links));
        }
        types.sort_by_key(|(_, count)| Reverse(*count));
        if self.outline.scope == Scope::Question {
            let classes = &self.outline.classes;
            types.sort_by_key(|(iri, _)| classes.iter().all(|own| own.class.iri.as_str() != *iri));
        }
        types.into_iter().map(|(iri, _)| iri).collect()
    }

    fn label(&self, term: &NamedNode) -> Option<String> {
        Some(clip(self.outline.label(term)?, MAX_LABEL_BYTES).into_owned())
    }

    fn comment(&self, term: &NamedNode) -> Option<String> {
        Some(clip(&one_line(self.outline.comment(term)?), self.sizes().comment_bytes).into_owned())
    }

    fn add_labels(&self, body: &mut Body) {
        let mut iris: Vec<_> = body.superclasses.keys().cloned().collect();
        iris.extend(body.iris().filter(|(_, has_label)| !has_label).map(|(iri, _)| iri.clone()));
        for iri in iris.into_iter().map(NamedNode::new_unchecked).filter(is_opaque) {
            if let Some(label) = self.label(&iri) {
                body.labels.insert(iri.into_string(), label);
            }
        }
    }
}

/// How `omitted` names a piece. `None` if it is counted where it is missing.
fn kind_of_detail(piece: &Piece<'_>) -> Option<&'static str> {
    Some(match piece {
        Piece::Name(_) | Piece::Class(_) | Piece::Subclass(..) | Piece::Property(_) => return None,
        Piece::Graph(_) => "graphs",
        Piece::Superclass(_) => "superclasses",
        Piece::ClassComment(_) | Piece::Detail(_, Detail::Comment) => "comments",
        Piece::Detail(_, Detail::Label) => "labels",
        Piece::Detail(_, Detail::Example) => "examples",
        Piece::Detail(_, Detail::Values) => "values",
        Piece::Detail(_, Detail::Range) => "ranges",
    })
}

/// Shortens the body's IRIs, and lists the prefixes of just those.
fn abbreviate(body: &mut Body, prefixes: &Prefixes) {
    let mut whole: Vec<_> = body.iris().map(|(iri, _)| iri.clone()).collect();
    whole.extend(body.superclasses.keys().cloned());
    let abbreviations = Abbreviations::new(prefixes, whole.iter().map(String::as_str));
    let short = |iri: String| abbreviations.name(&iri).unwrap_or(iri);
    for (iri, _) in body.iris() {
        *iri = short(std::mem::take(iri));
    }
    for (iri, label) in std::mem::take(&mut body.labels) {
        body.labels.insert(short(iri), label);
    }
    for (iri, parents) in std::mem::take(&mut body.superclasses) {
        body.superclasses.insert(short(iri), parents);
    }
    for (name, namespace) in abbreviations.declarations() {
        body.prefixes.insert(name.to_owned(), namespace.to_owned());
    }
}

fn show(value: &Term, max_bytes: usize) -> Shown {
    match value {
        Term::NamedNode(iri) => iri.into(),
        Term::Literal(text) => Shown::Text(match text.language() {
            Some(language) => format!("\"{}\"@{language}", clip(text.value(), max_bytes)),
            None => clip(text.value(), max_bytes).into(),
        }),
        _ => Shown::Text("[]".into()),
    }
}
