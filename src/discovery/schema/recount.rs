//! Counts triples one by one: all those in this process, or those around a change. Everything here
//! blocks.

use indexmap::IndexSet;
use itertools::Itertools;
use oxrdf::{NamedNode, TermRef};

use super::tally::{Sign, Tally};
use super::usage::{LINKS, datatype_of};
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::copy::{Lookup, Needs, Step, Transition};
use crate::graph::{DEFAULT_GRAPH, Id};
use crate::rdf::lexical;
use crate::store::Snapshot;

type Triple = [Id; 3];

/// What counts as data, and as a type.
#[derive(Clone)]
pub struct Counting {
    type_predicate: NamedNode,
    schema_graphs: Vec<NamedNode>,
}

impl Counting {
    pub fn new(reader: &Reader) -> Self {
        let dialect = reader.dialect();
        let is_whole_store = dialect.default_graphs.is_empty();
        Self {
            type_predicate: dialect.typing.type_predicate.clone(),
            schema_graphs: if is_whole_store { reader.schema_graphs().graphs } else { Vec::new() },
        }
    }

    pub fn all(&self, snapshot: &Snapshot) -> Tally {
        let mut tally = Tally::default();
        let data = self.data(snapshot);
        for graph in snapshot.quads.named_graphs() {
            data.count_in_graph(&mut tally, graph, Sign::Plus, snapshot.quads.graph_len(graph));
        }
        data.count(&mut tally, data.matching([None; 3]), Sign::Plus);
        tally
    }

    /// Counts the triples that a change bears on out as they were, and in as they are. Those are
    /// the changed ones, and all those of a node whose classes have changed.
    pub fn change(&self, tally: &mut Tally, change: &Transition, needs: &Needs) {
        let before = self.data(&change.before);
        let after = self.data(&change.after);
        let term = |id: Id| change.after.quads.term(id).into_owned();
        let mut triples: IndexSet<_> =
            change.delta.changed_ids().map(|[s, p, o, _]| [s, p, o]).collect();
        triples.retain(|triple| before.has(*triple) != after.has(*triple));

        let typings = triples.iter().filter(|[_, p, _]| Some(*p) == after.type_predicate);
        let retyped: IndexSet<_> = typings.map(|[subject, ..]| *subject).collect();
        for node in retyped {
            needs.require(Lookup::From(term(node), Step::ANY));
            needs.require(Lookup::From(term(node), Step::ANY.reversed()));
            triples.extend(after.matching([Some(node), None, None]));
            triples.extend(after.matching([None, None, Some(node)]));
        }
        if needs.is_partial() {
            for node in triples.iter().flat_map(|[subject, _, object]| [*subject, *object]) {
                needs.require(Lookup::From(term(node), Step::along(self.type_predicate.clone())));
            }
        }

        // Counting in comes first, so that an example that stays is never let go.
        after.count(tally, triples.iter().copied().filter(|own| after.has(*own)), Sign::Plus);
        before.count(tally, triples.iter().copied().filter(|own| before.has(*own)), Sign::Minus);
        for (quads, sign) in
            [(&change.delta.added, Sign::Plus), (&change.delta.removed, Sign::Minus)]
        {
            for (graph, count) in quads.iter().map(|[.., graph]| *graph).counts() {
                after.count_in_graph(tally, graph, sign, count);
            }
        }
    }

    fn data<'a>(&self, snapshot: &'a Snapshot) -> Data<'a> {
        let id = |iri: &NamedNode| snapshot.quads.id(iri.into());
        Data {
            snapshot,
            type_predicate: id(&self.type_predicate),
            schema_graphs: self.schema_graphs.iter().filter_map(id).collect(),
        }
    }
}

/// The triples that [`Reader::in_data`] matches.
struct Data<'a> {
    snapshot: &'a Snapshot,
    type_predicate: Option<Id>,
    schema_graphs: Vec<Id>,
}

impl Data<'_> {
    fn has(&self, [s, p, o]: Triple) -> bool {
        let mut is_in_default_graph = false;
        let mut is_in_schema_graph = false;
        for [.., graph] in self.snapshot.quads.matching([Some(s), Some(p), Some(o), None]) {
            if self.schema_graphs.contains(&graph) {
                is_in_schema_graph = true;
            } else if self.snapshot.is_in_union(graph) {
                if graph != DEFAULT_GRAPH {
                    return true;
                }
                is_in_default_graph = true;
            }
        }
        is_in_default_graph && !is_in_schema_graph
    }

    /// Each triple once.
    fn matching(&self, [s, p, o]: [Option<Id>; 3]) -> impl Iterator<Item = Triple> {
        let has_all_graphs = self.schema_graphs.is_empty() && self.snapshot.merged.is_empty();
        let triples = self.snapshot.quads.matching([s, p, o, None]).map(|[s, p, o, _]| [s, p, o]);
        triples.dedup().filter(move |triple| has_all_graphs || self.has(*triple))
    }

    /// The classes of a node. `None` is one that has no IRI.
    fn classes(&self, node: Id) -> impl Iterator<Item = Option<&str>> {
        let typings = self.type_predicate.map(|is_a| self.matching([Some(node), Some(is_a), None]));
        typings.into_iter().flatten().map(|[.., class]| self.iri(class))
    }

    fn iri(&self, id: Id) -> Option<&str> {
        match self.snapshot.quads.term(id) {
            TermRef::NamedNode(iri) => Some(iri.as_str()),
            _ => None,
        }
    }

    fn count(&self, tally: &mut Tally, triples: impl Iterator<Item = Triple>, sign: Sign) {
        for (subject, triples) in &triples.chunk_by(|[subject, ..]| *subject) {
            let classes: Vec<_> = self.classes(subject).collect();
            for triple in triples {
                cpu::checkpoint();
                self.count_triple(tally, triple, &classes, sign);
            }
        }
    }

    fn count_triple(
        &self,
        tally: &mut Tally,
        triple: Triple,
        classes: &[Option<&str>],
        sign: Sign,
    ) {
        let [_, predicate, object] = triple;
        if Some(predicate) == self.type_predicate {
            if let Some(class) = self.iri(object) {
                sign.apply(&mut tally.subjects(Some(class)).instances, 1);
            }
            return;
        }
        let Some(predicate) = self.iri(predicate) else { return };
        let value = self.snapshot.quads.term(object);
        let datatype = datatype_of(value);
        let mut targets = Vec::new();
        if datatype == LINKS {
            targets.extend(self.classes(object).flatten());
        }
        for target in &targets {
            sign.apply(tally.subjects(Some(target)).incoming(predicate), 1);
        }
        let mut count_for = |class| {
            let usage = tally.subjects(class).usage(predicate);
            match sign {
                Sign::Plus => usage.values(datatype).add(value, 1),
                Sign::Minus => usage.values(datatype).remove(value),
            }
            for target in &targets {
                sign.apply(usage.target(target), 1);
            }
        };
        if classes.is_empty() {
            count_for(None);
        }
        for class in classes.iter().filter(|class| class.is_some()) {
            count_for(*class);
        }
    }

    /// Where `default_graphs` are set, the schema lists those and no others.
    fn count_in_graph(&self, tally: &mut Tally, graph: Id, sign: Sign, count: usize) {
        if graph != DEFAULT_GRAPH && self.snapshot.merged.is_empty() {
            let name = lexical(&self.snapshot.quads.term(graph).into_owned()).into_owned();
            tally.count_in_graph(name, sign, count as u64);
        }
    }
}
