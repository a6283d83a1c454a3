//! The order in which the pieces of a result get their room. To fit, the last are dropped.

use std::ops::Range;

use indexmap::IndexSet;
use itertools::Itertools;
use oxrdf::NamedNode;

use super::outline::{Detail, List, Outline, Piece, Slot};
use crate::discovery::schema::are_machinery;

/// The classes that get their entries before the others are named.
const FIRST_CLASSES: usize = 5;
/// With more classes than this, their entries alone would leave no room for any properties.
const MAX_BARE_CLASSES: usize = 100;
/// The properties of a class that come before those of the next class.
const FIRST_PROPERTIES: usize = 15;
const MAX_SUBCLASSES: usize = 50;
const FIRST_SUBCLASSES: usize = 5;
const FIRST_GRAPHS: usize = 3;

pub type Pieces<'a> = IndexSet<Piece<'a>>;

/// Every class of the data is named before any gets properties. The machinery comes last, except
/// that its classes are named before the data's properties get their details.
pub fn of_overview<'a>(outline: &Outline<'a>) -> Pieces<'a> {
    let first_machinery = outline.classes.partition_point(|entry| !entry.class.is_machinery);
    let data = 0..first_machinery;
    let machinery = first_machinery..outline.classes.len();
    let mut of_data: Vec<_> = data.clone().map(List::Own).collect();
    let mut of_machinery: Vec<_> = machinery.clone().map(List::Own).collect();
    if are_machinery(&outline.schema.untyped) {
        of_machinery.push(List::Untyped);
    } else {
        of_data.push(List::Untyped);
    }

    let mut order = Order::new(outline);
    order.pieces.extend(data.clone().take(FIRST_CLASSES).map(Piece::Class));
    order.pieces.extend(data.clone().map(Piece::Name));
    order.add_graphs(FIRST_GRAPHS);
    if data.len() <= MAX_BARE_CLASSES {
        order.pieces.extend(data.clone().map(Piece::Class));
    }
    order.add_properties(&of_data);
    order.pieces.extend(machinery.clone().map(Piece::Class));
    order.add_graphs(usize::MAX);
    order.add_superclasses(data);
    order.add_details(&order.slots(&of_data));
    order.add_properties(&of_machinery);
    order.add_superclasses(machinery);
    order.add_details(&order.slots(&of_machinery));
    order.pieces
}

pub fn of_classes<'a>(outline: &Outline<'a>) -> Pieces<'a> {
    let all = 0..outline.classes.len();
    let lists: Vec<_> = all.clone().flat_map(|own| [List::Own(own), List::Incoming(own)]).collect();
    let mut order = Order::new(outline);
    order.pieces.extend(all.clone().map(Piece::Class));
    order.add_graphs(FIRST_GRAPHS);
    order.add_subclasses(FIRST_SUBCLASSES);
    order.add_properties(&lists);
    order.add_class_comments(all.clone());
    order.add_superclasses(all);
    order.add_subclasses(MAX_SUBCLASSES);
    order.add_details(&order.slots(&lists));
    order.add_graphs(usize::MAX);
    order.pieces
}

/// The chosen properties come first, with their meanings and values. Words cannot tell which other
/// properties of those classes a query needs (`heaviest` needs `weight`), so these follow.
pub fn of_question<'a>(outline: &Outline<'a>, predicates: &IndexSet<NamedNode>) -> Pieces<'a> {
    const FIRST_COMMENTS: usize = 3;
    let all = 0..outline.classes.len();
    let lists: Vec<_> = all.clone().map(List::Own).collect();
    let mut order = Order::new(outline);
    let place_of = |slot: &Slot| predicates.get_index_of(outline.property(*slot).0);
    let mut chosen = order.slots(&lists);
    chosen.extend(outline.slots(List::Untyped));
    chosen.retain(|slot| place_of(slot).is_some());
    chosen.sort_by_key(place_of);
    let each_once: Vec<_> = chosen.iter().copied().unique_by(place_of).collect();
    let foremost = &each_once[..each_once.len().min(FIRST_COMMENTS)];

    order.pieces.extend(all.clone().take(FIRST_CLASSES).map(Piece::Class));
    order.add_graphs(1);
    order.add_slots(each_once.iter().copied());
    order.pieces.extend(all.clone().map(Piece::Class));
    order.add_subclasses(FIRST_SUBCLASSES);
    order.add_slots(chosen.iter().copied());
    order.add_class_comments(all.clone().take(FIRST_COMMENTS));
    order.add_detail(foremost, Detail::Comment);
    order.add_properties(&lists);
    order.add_details(&each_once);
    order.add_class_comments(all.clone());
    order.add_superclasses(all);
    order.add_graphs(usize::MAX);
    order.add_details(&order.slots(&lists));
    order.add_details(&chosen);
    order.add_subclasses(MAX_SUBCLASSES);
    order.pieces
}

/// A piece keeps the place that it was first given.
struct Order<'a, 'o> {
    outline: &'o Outline<'a>,
    pieces: Pieces<'a>,
}

impl<'a, 'o> Order<'a, 'o> {
    fn new(outline: &'o Outline<'a>) -> Self {
        Self { outline, pieces: Pieces::new() }
    }

    fn slots(&self, lists: &[List]) -> Vec<Slot> {
        lists.iter().flat_map(|list| self.outline.slots(*list)).collect()
    }

    fn add_graphs(&mut self, count: usize) {
        self.pieces.extend((0..self.outline.schema.graphs.len()).take(count).map(Piece::Graph));
    }

    fn add_class_comments(&mut self, classes: impl Iterator<Item = usize>) {
        for class in classes {
            if self.outline.comment(&self.outline.classes[class].class.iri).is_some() {
                self.pieces.insert(Piece::ClassComment(class));
            }
        }
    }

    fn add_subclasses(&mut self, count: usize) {
        for (class, entry) in self.outline.classes.iter().enumerate() {
            let places = (0..entry.subclasses.len()).take(count);
            self.pieces.extend(places.map(|place| Piece::Subclass(class, place)));
        }
    }

    fn add_superclasses(&mut self, classes: Range<usize>) {
        let Outline { schema, classes: entries, .. } = self.outline;
        let listed: IndexSet<_> = entries.iter().map(|entry| &entry.class.iri).collect();
        for class in schema.ancestors(entries[classes].iter().map(|entry| &entry.class.iri)) {
            if !listed.contains(class) && !schema.parents_of(class).is_empty() {
                self.pieces.insert(Piece::Superclass(class));
            }
        }
    }

    fn add_properties(&mut self, lists: &[List]) {
        for count in [FIRST_PROPERTIES, usize::MAX] {
            for &list in lists {
                if let List::Own(class) = list {
                    self.pieces.insert(Piece::Class(class));
                }
                self.add_slots(self.outline.slots(list).take(count));
            }
        }
    }

    fn add_slots(&mut self, slots: impl Iterator<Item = Slot>) {
        for slot in slots {
            if let Slot(List::Own(class), _) = slot {
                self.pieces.insert(Piece::Class(class));
            }
            self.pieces.insert(Piece::Property(slot));
        }
    }

    /// Values that repeat are an enumeration, and tell more than those that are merely few. Short
    /// lists tell the most for their room.
    fn add_details(&mut self, slots: &[Slot]) {
        let property = |slot: &Slot| self.outline.property(*slot).1;
        let mut enumerations = slots.to_vec();
        enumerations.retain(|slot| 2 * property(slot).values.len() as u64 <= property(slot).count);
        enumerations.sort_by_key(|slot| property(slot).values.len());
        self.add_detail(slots, Detail::Range);
        self.add_detail(&enumerations, Detail::Values);
        for detail in [Detail::Comment, Detail::Example, Detail::Values, Detail::Label] {
            self.add_detail(slots, detail);
        }
    }

    fn add_detail(&mut self, slots: &[Slot], detail: Detail) {
        let having = slots.iter().filter(|slot| self.outline.has(**slot, detail));
        self.pieces.extend(having.map(|slot| Piece::Detail(*slot, detail)));
    }
}
