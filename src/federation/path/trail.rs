//! Fetches the triples that a path can take from some nodes.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::{BoxFuture, try_join};
use futures_util::{FutureExt, TryStreamExt};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use oxrdf::{NamedNode, NamedNodeRef, Term, Variable};
use parking_lot::Mutex;
use spargebra::algebra::PropertyPathExpression as Path;
use spargebra::term::NamedNodePattern;

use crate::cpu::{self, Pool, Reservation};
use crate::engine::{Demand, GRAPH_COLUMN, Supplier, Supply};
use crate::error::Result;
use crate::federation::draft::Draft;
use crate::federation::fragment::{Fragment, Needs};
use crate::federation::leaf::{End, Leaf};
use crate::federation::scope::Scope;
use crate::federation::source::Source;
use crate::graph::{DEFAULT_GRAPH, Id, Quads};
use crate::sparql::walk;

/// A path of no steps matches only the nodes of the graph. So a node of which no triple was fetched
/// gets a triple with this predicate, which leads from the node to itself.
pub const PRESENCE: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("sparqlmux: present");

/// The fragments that give a path's triples.
pub struct Steps {
    /// By predicate. `None` stands for any.
    triples: IndexMap<Option<NamedNode>, Arc<Fragment>>,
    /// The subjects of all triples.
    subjects: Arc<Fragment>,
    /// The objects of all triples.
    objects: Arc<Fragment>,
}

/// The triples that have been fetched for a path so far.
pub struct Trail<'a> {
    steps: &'a Steps,
    fetched: Mutex<Fetched>,
}

struct Fetched {
    quads: Quads,
    /// The predicates of which it has every triple.
    whole: Vec<Option<NamedNode>>,
    /// The steps from blank nodes that have been fetched: a predicate, whether the step is forward,
    /// and the source's number. To ask a source for one blank node is to ask for all.
    of_blank_nodes: HashSet<(Option<NamedNode>, bool, Option<usize>)>,
    memory: Reservation,
}

/// `None` stands for every node.
type Nodes = Option<IndexSet<Id>>;

impl Steps {
    pub fn new(
        scope: &Arc<Scope>,
        predicates: &[Option<&NamedNode>],
        graph: Option<&NamedNodePattern>,
    ) -> Self {
        let fragment = |predicate, unwanted: &[Variable]| {
            let leaf = Leaf::step(predicate, graph.cloned());
            let variables =
                walk::in_scope(&leaf.pattern()).into_iter().filter(|name| !unwanted.contains(name));
            let needs = Needs { variables: variables.collect(), is_set: true, ..Needs::default() };
            Arc::new(Fragment::new(scope, Draft::of_leaf(scope, leaf), &needs, None))
        };
        let triples = predicates
            .iter()
            .unique()
            .map(|predicate| (predicate.cloned(), fragment(*predicate, &[])));
        let subjects = fragment(None, &[Leaf::any_predicate(), End::Object.variable()]);
        let objects = fragment(None, &[Leaf::any_predicate(), End::Subject.variable()]);
        Self { triples: triples.collect(), subjects, objects }
    }

    pub fn describe(&self) -> String {
        self.triples.values().map(|fragment| fragment.describe()).join("; ")
    }
}

/// The rows of a fragment that have one of the `nodes` at this end or, without any, all its rows.
fn supply(fragment: &Arc<Fragment>, end: End, nodes: Option<Vec<Term>>) -> Supply {
    let keys = fragment.column(&end.variable()).zip(nodes).into_iter().collect();
    fragment.clone().supply(Demand { keys, ..Demand::default() })
}

impl<'a> Trail<'a> {
    pub fn new(steps: &'a Steps) -> Self {
        let fetched = Fetched {
            quads: Quads::default(),
            whole: Vec::new(),
            of_blank_nodes: HashSet::new(),
            memory: Pool::shared().open(),
        };
        Self { steps, fetched: Mutex::new(fetched) }
    }

    pub fn quads(&self) -> Quads {
        self.fetched.lock().quads.clone()
    }

    /// Fetches the triples that the path can take from the `starts` or, without any, from every
    /// node.
    pub async fn follow(
        &self,
        path: &Path,
        starts: Option<&[Term]>,
        is_forward: bool,
    ) -> Result<()> {
        let id = |start: &Term| self.fetched.lock().quads.intern(start.clone());
        let starts = starts.map(|starts| starts.iter().map(id).collect());
        self.reach(path, starts, is_forward).await.map(drop)
    }

    /// Marks those of the terms that are nodes with [`PRESENCE`]. Without terms, it marks all.
    pub async fn note_nodes(&self, terms: Option<&[Term]>) -> Result<()> {
        let quads = self.quads();
        // In a named graph, a triple that was fetched tells only of its own.
        let is_known = |term: &&Term| {
            let id = quads.id(term.as_ref());
            let has_match = |pattern| quads.matching(pattern).next().is_some();
            let graph = Some(DEFAULT_GRAPH);
            id.is_some()
                && (has_match([id, None, None, graph]) || has_match([None, None, id, graph]))
        };
        let unknown =
            terms.map(|terms| terms.iter().filter(|term| !is_known(term)).cloned().collect_vec());
        let note = async |end: End| {
            let fragment = match end {
                End::Subject => &self.steps.subjects,
                End::Object => &self.steps.objects,
            };
            let supply = supply(fragment, end, unknown.clone());
            self.keep(fragment, supply, [end, end], Some(&PRESENCE.into())).await
        };
        try_join(note(End::Subject), note(End::Object)).await.map(drop)
    }

    /// Creates each graph that `names` supplies.
    pub async fn note_graphs(&self, names: Arc<dyn Supplier>) -> Result<()> {
        let mut chunks = names.supply(Demand::default()).chunks;
        while let Some(chunk) = chunks.try_next().await? {
            let quads = &mut self.fetched.lock().quads;
            for name in chunk.rows.into_iter().flatten().flatten() {
                let graph = quads.intern(name);
                quads.create_graph(graph);
            }
        }
        Ok(())
    }

    /// Fetches the triples on the way, and gives the nodes at the other end.
    fn reach<'p>(
        &'p self,
        path: &'p Path,
        from: Nodes,
        is_forward: bool,
    ) -> BoxFuture<'p, Result<Nodes>> {
        let union = |a: Nodes, b: Nodes| Some(&a? | &b?);
        async move {
            Ok(match path {
                Path::NamedNode(iri) => self.hop(Some(iri), from, is_forward).await?,
                Path::NegatedPropertySet(_) => self.hop(None, from, is_forward).await?,
                Path::Reverse(inner) => self.reach(inner, from, !is_forward).await?,
                Path::Sequence(a, b) => {
                    let [first, second] = if is_forward { [a, b] } else { [b, a] };
                    let middle = self.reach(first, from, is_forward).await?;
                    self.reach(second, middle, is_forward).await?
                }
                Path::Alternative(a, b) => {
                    let left = self.reach(a, from.clone(), is_forward);
                    let (left, right) = try_join(left, self.reach(b, from, is_forward)).await?;
                    union(left, right)
                }
                Path::ZeroOrOne(inner) => {
                    union(self.reach(inner, from.clone(), is_forward).await?, from)
                }
                Path::ZeroOrMore(inner) => {
                    union(self.closure(inner, from.clone(), is_forward).await?, from)
                }
                Path::OneOrMore(inner) => self.closure(inner, from, is_forward).await?,
            })
        }
        .boxed()
    }

    /// The nodes that one or more repeats of the path lead to.
    async fn closure(&self, path: &Path, from: Nodes, is_forward: bool) -> Result<Nodes> {
        let Some(starts) = from else { return self.reach(path, None, is_forward).await };
        let mut reached = IndexSet::new();
        let mut frontier = starts.clone();
        while !frontier.is_empty() {
            let Some(next) = self.reach(path, Some(frontier), is_forward).await? else {
                return Ok(None);
            };
            frontier =
                next.into_iter().filter(|id| reached.insert(*id) && !starts.contains(id)).collect();
        }
        Ok(Some(reached))
    }

    /// The nodes that one step leads to. `None` for the predicate stands for any.
    async fn hop(
        &self,
        predicate: Option<&NamedNode>,
        from: Nodes,
        is_forward: bool,
    ) -> Result<Nodes> {
        cpu::check()?;
        if !self.fetched.lock().whole.contains(&predicate.cloned()) {
            self.fetch_step(predicate, from.as_ref(), is_forward).await?;
        }
        let Some(from) = from else { return Ok(None) };
        let quads = &mut self.fetched.lock().quads;
        let predicate = predicate.map(|iri| quads.intern(iri.clone().into()));
        let mut reached = IndexSet::new();
        for node in from.into_iter().map(Some) {
            if is_forward {
                reached.extend(quads.matching([node, predicate, None, None]).map(|[_, _, o, _]| o));
            } else {
                reached.extend(quads.matching([None, predicate, node, None]).map(|[s, ..]| s));
            }
        }
        Ok(Some(reached))
    }

    async fn fetch_step(
        &self,
        predicate: Option<&NamedNode>,
        from: Option<&IndexSet<Id>>,
        is_forward: bool,
    ) -> Result<()> {
        let mut blank_nodes_asked = HashSet::new();
        let keys = from.map(|ids| {
            let fetched = self.fetched.lock();
            let mut keys: Vec<_> =
                ids.iter().map(|id| fetched.quads.term(*id).into_owned()).collect();
            keys.retain(|key| {
                let Term::BlankNode(node) = key else { return true };
                let question = (predicate.cloned(), is_forward, Source::owner_of(node));
                !fetched.of_blank_nodes.contains(&question) && blank_nodes_asked.insert(question)
            });
            keys
        });
        if keys.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let fragment = &self.steps.triples[&predicate.cloned()];
        let start = if is_forward { End::Subject } else { End::Object };
        let supply = supply(fragment, start, keys);
        let is_whole = supply.is_lasting;
        self.keep(fragment, supply, [End::Subject, End::Object], predicate).await?;
        let mut fetched = self.fetched.lock();
        fetched.of_blank_nodes.extend(blank_nodes_asked);
        if is_whole {
            fetched.whole.push(predicate.cloned());
        }
        Ok(())
    }

    /// Keeps a fragment's rows as triples, which take their `subject` and their `object` from these
    /// ends of the fragment's leaf.
    async fn keep(
        &self,
        fragment: &Fragment,
        mut supply: Supply,
        [subject, object]: [End; 2],
        predicate: Option<&NamedNode>,
    ) -> Result<()> {
        let variables = [
            subject.variable(),
            Leaf::any_predicate(),
            object.variable(),
            GRAPH_COLUMN.into_owned(),
        ];
        let columns = variables.map(|variable| fragment.column(&variable));
        while let Some(chunk) = supply.chunks.try_next().await? {
            let Fetched { quads, memory, .. } = &mut *self.fetched.lock();
            let predicate = predicate.map(|iri| quads.intern(iri.clone().into()));
            for row in chunk.rows {
                let [s, p, o, g] = columns.map(|column| Some(quads.intern(row[column?].clone()?)));
                if let (Some(s), Some(p), Some(o)) = (s, p.or(predicate), o) {
                    quads.insert_ids([s, p, o, g.unwrap_or(DEFAULT_GRAPH)]);
                }
            }
            memory.resize(quads.bytes())?;
        }
        Ok(())
    }
}
