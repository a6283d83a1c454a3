//! A dataset's ontology, and what it says about one class or property.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{NamedNode, NamedNodeRef, Term, Triple};

use crate::config::demo_ontology;
use crate::error::Result;
use crate::fetch::Contexts;
use crate::rdf::{Prefixes, lexical, local_name, reach};
use crate::router::Call;
use crate::store::{self, Snapshot};
use crate::text::{fold, nearest};
use crate::{copy, cpu};

const PREFIXES: &str = "PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> \
    PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX owl: <http://www.w3.org/2002/07/owl#>";

/// A node with one of these types, or one of these properties, is a part of an ontology.
const KINDS: &str = "owl:Class rdfs:Class rdfs:Datatype rdf:Property owl:ObjectProperty \
                     owl:DatatypeProperty owl:AnnotationProperty owl:TransitiveProperty \
                     owl:SymmetricProperty owl:FunctionalProperty owl:InverseFunctionalProperty \
                     owl:Restriction owl:Ontology";
const AXIOMS: &str = "rdfs:subClassOf rdfs:subPropertyOf rdfs:domain rdfs:range owl:inverseOf \
                      owl:unionOf owl:onProperty owl:equivalentClass owl:equivalentProperty \
                      owl:disjointWith owl:propertyDisjointWith owl:propertyChainAxiom owl:hasKey \
                      owl:intersectionOf owl:complementOf owl:oneOf owl:members \
                      owl:disjointUnionOf";

const DOMAINS: [NamedNodeRef<'_>; 3] = [
    rdfs::DOMAIN,
    NamedNodeRef::new_unchecked("http://schema.org/domainIncludes"),
    NamedNodeRef::new_unchecked("https://schema.org/domainIncludes"),
];
const EQUIVALENT: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#equivalentClass");
const THING: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#Thing");
const UNION_OF: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#unionOf");

/// An ontology is read whole even where copies of the data are kept smaller than this.
const LEAST_BOUND: usize = 200_000;

pub struct Ontology(Snapshot);

/// From the `ontology` files, else from the schema graphs, else from the declarations in the store.
pub async fn ontology(call: &Call) -> Result<Arc<Ontology>> {
    let Ok(dataset) = call.dataset() else {
        let mut files = call.ontology_files();
        if files.is_empty() {
            files.push(demo_ontology());
        }
        let contexts = Contexts::new(call.fetcher());
        return cpu::run(move || {
            Ok(Arc::new(Ontology(Snapshot::new(store::load(&files, &contexts)?.quads, true))))
        })
        .await;
    };
    if !dataset.settings.ontology.is_empty() {
        return Ok(Arc::new(Ontology(Snapshot::new(dataset.inputs.ontology.quads.clone(), true))));
    }
    call.derived("ontology", async |call| from_store(&call).await).await
}

async fn from_store(call: &Call) -> Result<Ontology> {
    let (dataset, most) = (call.dataset()?, call.limits().max_copy_triples.max(LEAST_BOUND));
    let kinds = KINDS.split_whitespace().map(|kind| format!("{{ ?s a {kind} }}"));
    let declared = kinds
        .chain(AXIOMS.split_whitespace().map(|axiom| format!("{{ ?s {axiom} ?value }}")))
        .collect::<Vec<_>>()
        .join(" UNION ");
    let mut graphs = Vec::new();
    for graph in
        dataset.settings.schema_graphs.iter().filter(|_| !dataset.dialect().lacks_named_graphs)
    {
        // The shapes are a schema graph too, and declare nothing.
        if !call
            .select(&format!("{PREFIXES} SELECT ?s {{ GRAPH {} {{ {declared} }} }}", graph.0), 1)
            .await?
            .rows
            .is_empty()
        {
            graphs.push(format!("{{ GRAPH {} {{ ?s ?p ?o }} }}", graph.0));
        }
    }
    if !graphs.is_empty() {
        return Ok(Ontology(Snapshot::new(
            copy::matching(call, "", &graphs.join(" UNION "), most).await?,
            true,
        )));
    }
    let anywhere = |pattern: &str, graph| dataset.dialect().in_any_graph(pattern, graph);
    let about = |subjects: &str| {
        format!(
            "{{ SELECT DISTINCT ?s {} }} {}",
            anywhere(subjects, "g1"),
            anywhere("?s ?p ?o", "g2")
        )
    };
    let mut quads = copy::matching(call, PREFIXES, &about(&declared), most).await?;
    let is_undescribed = |id| {
        quads.term(id).is_blank_node()
            && quads.matching([Some(id), None, None, None]).next().is_none()
    };
    if quads.matching([None; 4]).any(|ids| is_undescribed(ids[2])) {
        // Only the same reply can say which cells make up the lists of unions and the like.
        quads = copy::matching(
            call,
            PREFIXES,
            &about(&format!("{declared} UNION {{ ?s rdf:first ?value }}")),
            most,
        )
        .await?;
    }
    cpu::run(move || {
        Ok(Ontology(Snapshot::new(
            Ontology(Snapshot::new(quads, true)).whole().into_iter().collect(),
            true,
        )))
    })
    .await
}

impl Ontology {
    /// Classes first, then properties, each with its blank nodes.
    pub fn whole(&self) -> Vec<Triple> {
        let mut subjects = self.subjects_where(None, None);
        subjects.retain(|subject| self.objects(subject, rdf::FIRST).is_empty());
        let is_class = |subject: &Term| {
            !self.objects(subject, rdfs::SUB_CLASS_OF).is_empty()
                || self
                    .objects(subject, rdf::TYPE)
                    .iter()
                    .any(|kind| lexical(kind).ends_with("Class"))
        };
        subjects.sort_by_cached_key(|subject| {
            (subject.is_blank_node(), !is_class(subject), subject.to_string())
        });
        self.about(subjects).into_iter().collect()
    }

    /// The resource, the properties that apply to it or to a class above it, those classes, and
    /// what points to it.
    pub fn describe(&self, resource: &NamedNode) -> Vec<Triple> {
        let resource = Term::from(resource.clone());
        let classes = reach([resource.clone()], |class| {
            let equivalents = [
                self.objects(class, EQUIVALENT),
                self.subjects_where(Some(EQUIVALENT), Some(class)),
            ];
            [self.objects(class, rdfs::SUB_CLASS_OF), equivalents.concat(), self.unions_with(class)]
                .concat()
        });
        let everything = [THING, rdfs::RESOURCE].map(Term::from);
        let is_property = self
            .objects(&resource, rdf::TYPE)
            .iter()
            .any(|kind| lexical(kind).ends_with("Property"));
        let properties = classes
            .iter()
            .chain(everything.iter().filter(|_| !is_property))
            .flat_map(|class| DOMAINS.map(|domain| self.subjects_where(Some(domain), Some(class))))
            .flatten();
        let above = classes.iter().filter(|class| class.is_named_node()).cloned();
        let mut triples = self.about([resource.clone()].into_iter().chain(properties).chain(above));
        triples.extend(
            self.0
                .triples([None, None, Some(&resource)])
                .filter(|triple| triple.subject.is_named_node()),
        );
        triples.into_iter().collect()
    }

    /// The term that a whole IRI, a prefixed name or a local name means. Otherwise the nearest one,
    /// if there is any.
    pub fn resolve(&self, name: &str, prefixes: &Prefixes) -> Result<NamedNode, Option<String>> {
        let terms: Vec<NamedNode> = self
            .0
            .triples([None; 3])
            .flat_map(|triple| [triple.subject.into(), triple.object])
            .filter_map(|term: Term| term.try_into().ok())
            .collect();
        let name = name.trim();
        let found = match prefixes.expand(name) {
            Some(iri) => terms.iter().find(|term| **term == iri),
            None => {
                let local = |same: &dyn Fn(&str) -> bool| {
                    terms.iter().find(|term| same(local_name(term.as_str())))
                };
                local(&|local| local == name)
                    .or_else(|| local(&|local| local.eq_ignore_ascii_case(name)))
            }
        };
        found.cloned().ok_or_else(|| {
            let similar = fold(nearest(
                local_name(name),
                terms.iter().map(|term| local_name(term.as_str())),
            )?);
            terms
                .iter()
                .find(|term| fold(local_name(term.as_str())) == similar)
                .map(|term| term.as_str().to_owned())
        })
    }

    fn about(&self, subjects: impl IntoIterator<Item = Term>) -> IndexSet<Triple> {
        let (mut triples, mut seen) = (IndexSet::new(), HashSet::new());
        for subject in subjects {
            let mut pending = vec![subject];
            while let Some(node) = pending.pop() {
                if !seen.insert(node.clone()) {
                    continue;
                }
                for triple in self.0.triples([Some(&node), None, None]) {
                    pending.extend(Some(triple.object.clone()).filter(Term::is_blank_node));
                    triples.insert(triple);
                }
            }
        }
        triples
    }

    /// The classes that are a union with this one in it.
    fn unions_with(&self, class: &Term) -> Vec<Term> {
        let holders = self.subjects_where(Some(rdf::FIRST), Some(class));
        let cells = reach(holders, |cell| self.subjects_where(Some(rdf::REST), Some(cell)));
        cells.iter().flat_map(|cell| self.subjects_where(Some(UNION_OF), Some(cell))).collect()
    }

    fn objects(&self, subject: &Term, predicate: NamedNodeRef<'_>) -> Vec<Term> {
        self.0
            .triples([Some(subject), Some(&predicate.into()), None])
            .map(|triple| triple.object)
            .collect()
    }

    fn subjects_where(
        &self,
        predicate: Option<NamedNodeRef<'_>>,
        object: Option<&Term>,
    ) -> Vec<Term> {
        let mut subjects: Vec<Term> = self
            .0
            .triples([None, predicate.map(Term::from).as_ref(), object])
            .map(|triple| triple.subject.into())
            .collect();
        subjects.dedup();
        subjects.sort_by_cached_key(ToString::to_string);
        subjects
    }
}
