//! Chooses classes and properties by their scores, and adds what connects them. It blocks.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use oxrdf::{NamedNode, Term};

use super::mentions::Mention;
use super::question::Question;
use super::relevance::Scores;
use crate::discovery::schema::links::{Links, Node};
use crate::discovery::schema::model::{Class, Properties, Property, Schema};
use crate::discovery::schema::routes::Routes;
use crate::rdf::local_name;

/// A term with a lower score is not chosen for its own sake.
const MIN_SCORE: f32 = 0.3;
/// The classes that are chosen so.
const MAX_SEEDS: usize = 10;
/// The largest subclasses of a class share in its score.
const MAX_SUBCLASSES: usize = 4;
/// What is left of a score for a class that is only next to the term, or is machinery.
const INDIRECT_WEIGHT: f32 = 0.7;
/// The hops by which two chosen classes are connected.
const MAX_HOPS: usize = 3;

/// What speaks for the terms of a schema.
pub struct Evidence {
    pub question: Question,
    pub classes: Scores,
    pub predicates: Scores,
    pub mentions: Vec<Mention>,
}

pub struct Focus {
    /// The most relevant first. One that has instances only through its subclasses has 0.
    pub classes: Vec<Class>,
    /// The properties that the question names, or that connect the classes. The former come first.
    pub predicates: IndexSet<NamedNode>,
}

impl Focus {
    /// `None` if nothing bears on the question.
    pub(super) fn choose(schema: &Schema, evidence: &Evidence) -> Option<Self> {
        let mut choice = Choice { schema, classes: IndexMap::new(), predicates: IndexSet::new() };
        choice.add_named_classes(evidence);
        choice.add_mentioned(evidence);
        choice.add_named_properties(evidence);
        let has_untyped = choice.predicates.iter().any(|own| schema.untyped.contains_key(own));
        if choice.classes.is_empty() && !has_untyped {
            return None;
        }
        choice.classes.sort_by(|_, one, _, other| other.total_cmp(one));
        choice.classes.truncate(MAX_SEEDS);
        choice.connect();
        choice.add_user_of_dead_end();
        choice.add_parts();
        let class = |iri| schema.class(&iri).cloned().unwrap_or_else(|| Class::new(iri, 0));
        let classes = choice.classes.into_keys().map(class).collect();
        Some(Self { classes, predicates: choice.predicates })
    }
}

struct Choice<'a> {
    schema: &'a Schema,
    classes: IndexMap<NamedNode, f32>,
    predicates: IndexSet<NamedNode>,
}

impl<'a> Choice<'a> {
    fn add_class(&mut self, iri: &NamedNode, mut score: f32) {
        if self.schema.class(iri).is_some_and(|class| class.is_machinery) {
            score *= INDIRECT_WEIGHT;
        }
        let best = self.classes.entry(iri.clone()).or_default();
        *best = best.max(score);
    }

    fn add_named_classes(&mut self, evidence: &Evidence) {
        for (iri, score) in best_first(&evidence.classes).into_iter().take(MAX_SEEDS) {
            self.add_class(iri, score);
            if score < INDIRECT_WEIGHT {
                continue;
            }
            for subclass in self.schema.subclasses(iri).into_iter().take(MAX_SUBCLASSES) {
                self.add_class(&subclass.iri, score * INDIRECT_WEIGHT);
            }
        }
    }

    /// The classes of the things that the question names, and of those that have a value it names.
    fn add_mentioned(&mut self, evidence: &Evidence) {
        for Mention { class, predicate, score } in &evidence.mentions {
            if self.is_of_interest(class) {
                self.add_class(class, *score);
                self.predicates.extend(predicate.clone());
            }
        }
        let schema = self.schema;
        for class in schema.classes.iter().filter(|class| !class.is_machinery) {
            for (predicate, property) in &class.properties {
                let mut texts = property.values.iter().map(|(value, _)| text_of(schema, value));
                if texts.any(|text| evidence.question.share_of(text) == 1.0) {
                    self.add_class(&class.iri, MIN_SCORE);
                    self.predicates.insert(predicate.clone());
                }
            }
        }
    }

    /// Search finds the ontology's terms too, whose classes are of no help beside those of data.
    fn is_of_interest(&self, class: &NamedNode) -> bool {
        let has_data = self.schema.classes.first().is_some_and(|first| !first.is_machinery);
        self.schema.class(class).is_some_and(|class| !class.is_machinery || !has_data)
    }

    /// Each property brings the class that uses it most, unless a chosen one has it, and the class
    /// that it mostly leads to.
    fn add_named_properties(&mut self, evidence: &Evidence) {
        let schema = self.schema;
        for (predicate, score) in best_first(&evidence.predicates) {
            let usage = |class: &'a Class| Some((class, class.properties.get(predicate)?));
            let user = schema.classes.iter().filter_map(usage).max_by_key(|(class, property)| {
                (self.classes.contains_key(&class.iri), !class.is_machinery, property.count)
            });
            self.predicates.insert(predicate.clone());
            let Some((class, property)) = user else { continue };
            if !self.is_of_interest(&class.iri) && score < INDIRECT_WEIGHT {
                continue;
            }
            self.add_class(&class.iri, score * INDIRECT_WEIGHT);
            if let Some((target, _)) = property.targets.iter().max_by_key(|(_, count)| **count) {
                self.add_class(target, score * INDIRECT_WEIGHT * INDIRECT_WEIGHT);
            }
        }
    }

    /// Joins each class to those before it by the best of the shortest routes.
    fn connect(&mut self) {
        let mut links = Links::new(self.schema, &[]);
        let mut seeds = Vec::new();
        for iri in self.classes.keys().filter(|iri| self.schema.class(iri).is_some()) {
            seeds.push(links.number(Node::Class(iri.clone())));
        }
        let mut joined = Vec::new();
        for seed in seeds {
            if joined.contains(&seed) {
                continue;
            }
            let from = [seed];
            let routes = Routes::new(&links, &from, &joined);
            let mut all = (1..=MAX_HOPS).flat_map(|hops| routes.of_length(hops));
            let best = all.find(|route| !route.crosses_machinery(&links));
            joined.push(seed);
            let Some(route) = best else { continue };
            self.predicates.extend(route.hops.into_iter().map(|hop| hop.predicate));
            for node in route.nodes {
                if let Node::Class(iri) = links.node(node) {
                    self.add_class(iri, 0.0);
                    joined.push(node);
                }
            }
        }
    }

    /// A category or the like leads nowhere, and is mostly named to choose among what points to it.
    /// So if no chosen class links to another, this adds the one that links most to the first.
    fn add_user_of_dead_end(&mut self) {
        let schema = self.schema;
        let chosen: Vec<_> = self.classes.keys().filter_map(|iri| schema.class(iri)).collect();
        let mut properties = chosen.iter().flat_map(|class| class.properties.values());
        if properties.any(|property| !property.targets.is_empty()) {
            return;
        }
        let Some(first) = chosen.first() else { return };
        let mut users = Vec::new();
        for class in schema.classes.iter().filter(|class| !class.is_machinery) {
            for (predicate, property) in &class.properties {
                let count = property.targets.get(&first.iri);
                users.extend(count.map(|count| (count, &class.iri, predicate)));
            }
        }
        if let Some((_, class, predicate)) = users.into_iter().max() {
            self.add_class(class, 0.0);
            self.predicates.insert(predicate.clone());
        }
    }

    /// Adds the classes whose instances each belong to one instance of a chosen class, as a price
    /// or an address does. Their properties are as good as their owner's.
    fn add_parts(&mut self) {
        let schema = self.schema;
        let owners = self.classes.keys().filter_map(|iri| schema.class(iri));
        let lists: Vec<&Properties> = owners.map(|owner| &owner.properties).collect();
        for (predicate, property) in lists.into_iter().flatten() {
            for part in property.targets.keys().filter_map(|target| schema.class(target)) {
                if is_part(part, predicate, property) && self.classes.len() < 2 * MAX_SEEDS {
                    self.add_class(&part.iri, 0.0);
                    self.predicates.insert(predicate.clone());
                }
            }
        }
    }
}

/// Whether the class has properties, and only this predicate leads to it: once to each instance,
/// and mostly from here.
fn is_part(class: &Class, predicate: &NamedNode, property: &Property) -> bool {
    !class.properties.is_empty()
        && class.incoming.len() == 1
        && class.incoming.get(predicate) == Some(&class.instances)
        && property.targets[&class.iri] >= class.instances.div_ceil(2)
}

fn best_first(scores: &Scores) -> Vec<(&NamedNode, f32)> {
    let high = scores.iter().map(|(iri, own)| (iri, *own)).filter(|(_, own)| *own >= MIN_SCORE);
    high.sorted_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(other.0))).collect()
}

/// The words by which a question would name a value. Numbers and the like have none.
fn text_of<'a>(schema: &'a Schema, value: &'a Term) -> &'a str {
    match value {
        Term::NamedNode(iri) => schema.labels.get(iri).map_or(local_name(iri.as_str()), |own| own),
        Term::Literal(literal) if literal.value().contains(char::is_alphabetic) => literal.value(),
        _ => "",
    }
}
