//! Takes all the facts from statements that are in this process, by their ids. It blocks.

use oxrdf::{NamedNode, TermRef, Triple};
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::gaps::{Gaps, too_many_labels};
use super::reading::Reading;
use crate::cpu;
use crate::discovery::naming::Role;
use crate::error::Result;
use crate::graph::Id;

/// It stands for a term that the facts lack.
const ABSENT: Id = Id::MAX;

/// What a statement is a source of.
#[derive(Clone, Copy)]
enum Source {
    Text(Role),
    /// The texts of a SKOS-XL label.
    LabelNode(Role),
    Class,
    /// At most the IRIs at its ends.
    Nothing,
}

struct Predicate {
    iri: NamedNode,
    role: Role,
    leads_to_label_node: bool,
    gives_class: bool,
}

pub struct Extraction<'a> {
    reading: Reading<'a>,
    predicates: FxHashMap<Id, Predicate>,
}

impl<'a> Extraction<'a> {
    pub fn new(reading: Reading<'a>) -> Self {
        let Reading { data, roles, type_predicates } = reading;
        let mut predicates = FxHashMap::default();
        for id in data.quads.predicates() {
            let TermRef::NamedNode(iri) = data.quads.term(id) else { continue };
            let iri = iri.into_owned();
            let predicate = Predicate {
                role: roles.role_by_name(&iri),
                leads_to_label_node: roles.follows(&iri),
                gives_class: type_predicates.contains(&iri),
                iri,
            };
            predicates.insert(id, predicate);
        }
        Self { reading, predicates }
    }

    /// What there is too much of, by the limits that hold for a remote store.
    pub fn gaps(&self, max_triples: usize) -> Result<Gaps> {
        if self.reading.data.quads.len() <= max_triples {
            return Ok(Gaps::default());
        }
        let [mut labels, mut names, mut values, mut descriptions, mut types] = [0; 5];
        for triple in self.triples() {
            match self.source(triple) {
                Source::Text(role) | Source::LabelNode(role) => match role {
                    Role::Label(_) => labels += 1,
                    Role::Name | Role::Synonym | Role::Code => names += 1,
                    Role::Value => values += 1,
                    Role::Description => descriptions += 1,
                },
                Source::Class => types += 1,
                Source::Nothing => {}
            }
        }
        if labels > max_triples {
            return Err(too_many_labels());
        }
        Ok(Gaps {
            types: types / 4 > max_triples,
            names: names / 2 > max_triples,
            values: values > max_triples,
            descriptions: descriptions / 2 > max_triples,
            bare_nodes: true,
        })
    }

    /// All the facts that are outside the gaps.
    pub fn facts(&self, gaps: Gaps) -> Facts {
        let quads = &self.reading.data.quads;
        let mut facts = Facts::default();
        // The id that each IRI has in the facts, so that it is looked up there only once.
        let mut ids = vec![ABSENT; quads.term_count()];
        let mut id_in = |facts: &mut Facts, id: Id| {
            if ids[id as usize] == ABSENT {
                ids[id as usize] = facts.terms.intern(quads.term(id));
            }
            ids[id as usize]
        };
        let rdf_type = facts.terms.intern(oxrdf::vocab::rdf::TYPE.into());
        for triple @ [subject, predicate, object] in self.triples() {
            match (self.source(triple), quads.term(object)) {
                (Source::Text(role), TermRef::Literal(text)) if !gaps.has(role) => {
                    let [subject, predicate] = [subject, predicate].map(|id| id_in(&mut facts, id));
                    let text = facts.intern_text(text);
                    facts.triples.push([subject, predicate, text]);
                }
                (Source::LabelNode(role), _) if !gaps.has(role) => {
                    let [s, p, o] = triple.map(|id| quads.term(id).into_owned());
                    if let Ok(triple) = Triple::from_terms(s, p, o) {
                        self.reading.add(&triple, &mut facts);
                    }
                }
                (Source::Class, _) if !gaps.types => {
                    let [subject, class] = [subject, object].map(|id| id_in(&mut facts, id));
                    facts.triples.push([subject, rdf_type, class]);
                }
                _ => {}
            }
        }
        if !gaps.bare_nodes {
            let mut is_node = vec![false; quads.term_count()];
            for end in self.triples().flat_map(|[subject, _, object]| [subject, object]) {
                let is_new = !std::mem::replace(&mut is_node[end as usize], true);
                if is_new && quads.term(end).is_named_node() {
                    let node = id_in(&mut facts, end);
                    facts.nodes.push(node);
                }
            }
        }
        facts
    }

    /// A triple comes once for each graph that holds it.
    fn triples(&self) -> impl Iterator<Item = [Id; 3]> {
        let data = self.reading.data;
        let quads = data.quads.matching([None; 4]).filter(|[.., graph]| data.is_in_union(*graph));
        quads.map(|[subject, predicate, object, _]| {
            cpu::checkpoint();
            [subject, predicate, object]
        })
    }

    fn source(&self, [subject, predicate, object]: [Id; 3]) -> Source {
        let Reading { data, roles, .. } = self.reading;
        let predicate = &self.predicates[&predicate];
        if !data.quads.term(subject).is_named_node() {
            return Source::Nothing;
        }
        if predicate.leads_to_label_node {
            return Source::LabelNode(predicate.role);
        }
        match data.quads.term(object) {
            TermRef::Literal(text) if roles.takes(&predicate.iri, text) => {
                Source::Text(predicate.role)
            }
            TermRef::NamedNode(_) if predicate.gives_class => Source::Class,
            _ => Source::Nothing,
        }
    }
}
