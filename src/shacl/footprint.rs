//! What shapes look at: all that a check depends on, and all the checks that a change can affect.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Quad, Term};

use super::data::Data;
use super::focus::{is_instance, subclasses_of, superclasses_of};
use super::shape::{Check, Shape};
use super::targets::Target;
use crate::dataset::copy::{Footprint, Place, Position, Step};

pub struct ShapesFootprint {
    footprint: Footprint,
    /// For each shape, the place of the nodes that are validated against it.
    focus: Vec<Place>,
    /// The places of the nodes that may be a shape's targets.
    candidates: HashMap<Place, Aspect>,
    /// For each class, the places of the nodes for which it matters whether they are instances.
    places_by_class: HashMap<Term, Vec<Place>>,
    classes_by_place: HashMap<Place, Vec<Term>>,
}

/// A shape that has targets, or one of its property shapes. The findings of a node shape include
/// those of each property shape, so a change that only one of them sees is judged by that alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Aspect {
    /// The number of the shape whose targets count.
    pub targeting: usize,
    /// The number of the shape that they are validated against.
    pub checked: usize,
}

/// The nodes whose results may have changed, if they are targets.
pub enum Affected {
    Nodes(IndexSet<Term>),
    All,
}

impl ShapesFootprint {
    /// It needs a deep stack.
    pub fn of(shapes: &[Shape]) -> Self {
        let mut footprint = Footprint::default();
        let focus = shapes.iter().map(|_| footprint.add_place()).collect();
        let mut all = Self {
            footprint,
            focus,
            candidates: HashMap::new(),
            places_by_class: HashMap::new(),
            classes_by_place: HashMap::new(),
        };
        for number in 0..shapes.len() {
            all.add_shape(number, shapes);
        }
        all
    }

    fn add_shape(&mut self, number: usize, shapes: &[Shape]) {
        let Shape { source, targets, surroundings, fault, .. } = &shapes[number];
        let focus = self.focus[number];
        let own = self.footprint.add_place();
        self.footprint.include(focus, own);
        let values = self.add_constraints(own, number, shapes);
        let is_divided = source.path.is_none() && fault.is_none();
        for &property in &surroundings.properties {
            self.footprint.include(if is_divided { focus } else { values }, self.focus[property]);
        }
        if targets.is_empty() {
            return;
        }
        let place = self.add_candidates(Aspect { targeting: number, checked: number }, own);
        self.add_targets(place, targets);
        if is_divided {
            for &checked in &surroundings.properties {
                self.add_candidates(Aspect { targeting: number, checked }, self.focus[checked]);
            }
        }
    }

    fn add_candidates(&mut self, aspect: Aspect, focus: Place) -> Place {
        let place = self.footprint.add_place();
        self.footprint.include(place, focus);
        self.candidates.insert(place, aspect);
        place
    }

    fn add_targets(&mut self, place: Place, targets: &[Target]) {
        for target in targets {
            match target {
                Target::Class(class) => self.add_class_test(place, class),
                Target::SubjectsOf(Term::NamedNode(property)) => {
                    self.footprint.add_step(place, Step::along(property.clone()));
                }
                Target::ObjectsOf(Term::NamedNode(property)) => {
                    self.footprint.add_step(place, Step::along(property.clone()).reversed());
                }
                Target::Query(query) => query.add_to(&mut self.footprint, place, true),
                Target::Node(_) | Target::SubjectsOf(_) | Target::ObjectsOf(_) => {}
            }
        }
    }

    /// Adds all of a shape's constraints but `sh:property`, and gives the place of its value nodes.
    fn add_constraints(&mut self, focus: Place, number: usize, shapes: &[Shape]) -> Place {
        let Shape { source, surroundings, queries, .. } = &shapes[number];
        let values = match &source.path {
            Some(path) => self.footprint.add_path(focus, &path.to_algebra()),
            None => focus,
        };
        let mut nested = surroundings.shapes.clone();
        if surroundings.includes_siblings {
            let families = shapes.iter().map(|shape| &shape.surroundings.properties);
            for sibling in families.filter(|siblings| siblings.contains(&number)).flatten() {
                nested.extend(&shapes[*sibling].surroundings.shapes);
            }
        }
        for other in nested {
            self.footprint.include(values, self.focus[other]);
        }
        for class in &surroundings.classes {
            self.add_class_test(values, class);
        }
        for property in &surroundings.compared_properties {
            self.footprint.add_step(focus, Step::along(property.clone()));
        }
        if surroundings.is_closed {
            self.footprint.add_step(values, Step::ANY);
        }
        for query in queries {
            query.add_to(&mut self.footprint, focus, values);
        }
        values
    }

    fn add_class_test(&mut self, place: Place, class: &Term) {
        self.footprint.watch(place);
        self.places_by_class.entry(class.clone()).or_default().push(place);
        self.classes_by_place.entry(place).or_default().push(class.clone());
    }

    /// Requires all that the checks look at. Blocks.
    pub fn require(&self, checks: &[Check], data: &Data) {
        data.needs.end_stage();
        let start =
            |check: &Check| Position::new(check.focus.clone(), self.focus[check.shape_number]);
        for (node, place) in self.footprint.require(checks.iter().map(start), &data.walker()) {
            for class in self.classes_by_place.get(&place).into_iter().flatten() {
                // Asking requires what the answer depends on.
                is_instance(&node, class, data);
            }
        }
    }

    /// What the `changed` quads affect. No node is given both for a shape and for one of its
    /// property shapes. `states` are the data before and after. Blocks.
    pub fn affected(&self, changed: &[Quad], states: [&Data; 2]) -> BTreeMap<Aspect, Affected> {
        let mut readers = Vec::new();
        for quad in changed {
            readers.extend(self.footprint.readers_of(quad));
            let is_about_classes =
                quad.predicate == rdf::TYPE || quad.predicate == rdfs::SUB_CLASS_OF;
            if is_about_classes && !self.places_by_class.is_empty() {
                readers.extend(states.iter().flat_map(|data| self.class_readers(quad, data)));
            }
        }
        // On the way to the first changed triple that a check meets, both states are the same.
        let [_, after] = states;
        let mut affected = BTreeMap::new();
        for Position { node, place } in self.footprint.leading_to(readers, &after.walker()) {
            let Some(&aspect) = self.candidates.get(&place) else { continue };
            let entry = affected.entry(aspect).or_insert_with(|| Affected::Nodes(IndexSet::new()));
            match (entry, node) {
                (Affected::Nodes(nodes), Some(node)) => _ = nodes.insert(node),
                (entry, _) => *entry = Affected::All,
            }
        }
        without_overlaps(affected)
    }

    /// The positions at which a type or a subclass axiom matters. That is only where a shape asks
    /// for its object or a superclass of that.
    fn class_readers(&self, quad: &Quad, data: &Data) -> Vec<Position> {
        let classes = superclasses_of([quad.object.clone()], data);
        let tests = classes.iter().filter_map(|class| self.places_by_class.get(class));
        let places: Vec<_> = tests.flatten().copied().collect();
        if places.is_empty() {
            return Vec::new();
        }
        let mut nodes = vec![quad.subject.clone().into()];
        if quad.predicate == rdfs::SUB_CLASS_OF {
            let subclasses = subclasses_of(&nodes[0], data);
            let instances_of = |class| data.subjects(&rdf::TYPE.into(), class);
            nodes = subclasses.iter().flat_map(instances_of).collect();
        }
        let mut readers = Vec::new();
        for place in places {
            readers.extend(nodes.iter().map(|node| Position::new(node.clone(), place)));
        }
        readers
    }
}

/// Takes from each property shape the nodes that are checked against its whole shape anyway.
fn without_overlaps(mut affected: BTreeMap<Aspect, Affected>) -> BTreeMap<Aspect, Affected> {
    for aspect in Vec::from_iter(affected.keys().copied()) {
        let whole = Aspect { checked: aspect.targeting, ..aspect };
        if aspect == whole || !affected.contains_key(&whole) {
            continue;
        }
        let Some(of_property) = affected.remove(&aspect) else { continue };
        match (of_property, affected.get(&whole)) {
            (Affected::Nodes(nodes), Some(Affected::Nodes(of_whole))) => {
                affected.insert(aspect, Affected::Nodes(&nodes - of_whole));
            }
            _ => _ = affected.insert(whole, Affected::All),
        }
    }
    affected
}
