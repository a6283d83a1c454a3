//! Changes statements with blank nodes, which no update can name, by describing them.

use indexmap::{IndexMap, IndexSet};
use oxrdf::{BlankNodeRef, GraphName, Quad, Term, Variable};

use crate::graph::Patch;
use crate::rdf::{blank_nodes, conventional_tag, molecules, with_tag};
use crate::sparql::{Sparql, sparql};
use crate::store::{Dialect, MAX_MATCHED_STATEMENTS};

/// The part of a patch that blank nodes connect, or one statement without any.
#[derive(Default)]
pub struct Edit<'a> {
    pub removed: Vec<&'a Quad>,
    pub added: Vec<&'a Quad>,
    /// The other statements of its blank nodes.
    pub context: Vec<&'a Quad>,
}

#[derive(Clone, Copy)]
enum Fate {
    Removed,
    Added,
    Kept,
}

impl<'a> Edit<'a> {
    pub fn split(patch: &'a Patch, context: &'a [Quad]) -> Vec<Self> {
        let mut all = Vec::from_iter(patch.removed.iter().map(|quad| (quad, Fate::Removed)));
        all.extend(patch.added.iter().map(|quad| (quad, Fate::Added)));
        all.extend(context.iter().map(|quad| (quad, Fate::Kept)));
        let connected = molecules(&all, |(quad, _)| blank_nodes(quad.as_ref().into()));
        connected.into_iter().map(Self::of).collect()
    }

    fn of(statements: Vec<(&'a Quad, Fate)>) -> Self {
        let mut edit = Self::default();
        for (quad, fate) in statements {
            match fate {
                Fate::Removed => edit.removed.push(quad),
                Fate::Added => edit.added.push(quad),
                Fate::Kept => edit.context.push(quad),
            }
        }
        edit
    }

    /// Whether it is about blank nodes that the store has, and about few enough of them.
    pub fn can_be_matched(&self) -> bool {
        let mut present = self.removed.iter().chain(&self.context);
        self.removed.len() + self.context.len() <= MAX_MATCHED_STATEMENTS
            && present.any(|quad| !blank_nodes(quad.as_ref().into()).is_empty())
    }

    /// Makes the edit to one set of statements that is exactly like the removed ones with their
    /// context: its nodes are blank, all different, and in no other statements. Between two such
    /// sets, nothing tells which one changes.
    pub fn operation(&self, dialect: &Dialect) -> Sparql {
        let present = self.removed.iter().chain(&self.context);
        let quads: Vec<_> = present.map(|quad| in_conventional_case(quad)).collect();
        let nodes = quads.iter().flat_map(|quad| blank_nodes(quad.as_ref().into())).collect();
        let pattern = Pattern { quads: &quads, nodes };
        sparql!(
            "DELETE { $removed } INSERT { $added } WHERE { { $first_match } }",
            removed = pattern.template(&self.removed),
            added = pattern.template(&self.added),
            first_match = pattern.first_match(dialect),
        )
    }
}

struct Pattern<'a> {
    quads: &'a [Quad],
    /// A node's place here is the number of its variable.
    nodes: IndexSet<BlankNodeRef<'a>>,
}

impl Pattern<'_> {
    fn first_match(&self, dialect: &Dialect) -> Sparql {
        let triples = blocks(&Vec::from_iter(self.quads), |term| self.term(term));
        let variables: Vec<_> = (0..self.nodes.len()).map(variable).collect();
        let mut filters = Vec::new();
        for (number, node) in variables.iter().enumerate() {
            filters.push(sparql!("FILTER(isBlank($node))", node));
            // Oxigraph 0.5 takes `NOT IN ()` to be false.
            if number > 0 {
                let earlier = Sparql::join(&variables[..number], ", ");
                filters.push(sparql!("FILTER($node NOT IN ($earlier))", node, earlier));
            }
            for is_inverse in [false, true] {
                filters.push(self.has_nothing_else(number, is_inverse, dialect));
            }
        }
        sparql!("SELECT $variables { $triples $filters } LIMIT 1", variables, triples, filters)
    }

    /// A blank node that the pattern lacks stays one, and so is new.
    fn template(&self, quads: &[&Quad]) -> Vec<Sparql> {
        let quads: Vec<_> = quads.iter().map(|quad| in_conventional_case(quad)).collect();
        blocks(&Vec::from_iter(&quads), |term| self.term(term))
    }

    fn term(&self, term: Term) -> Sparql {
        if let Term::BlankNode(node) = &term
            && let Some(number) = self.nodes.iter().position(|own| *own == node.as_ref())
        {
            return sparql!("$variable", variable = variable(number));
        }
        sparql!("$term", term)
    }

    /// Filters that a node passes if it is the subject, or else the object, of no other statements.
    fn has_nothing_else(&self, number: usize, is_inverse: bool, dialect: &Dialect) -> Sparql {
        let mut in_any_graph = vec![sparql!("false")];
        let mut in_named_graph = vec![sparql!("false")];
        for quad in self.quads {
            let ends = [quad.subject.clone().into(), quad.object.clone()];
            let [near, far] = if is_inverse { reversed(ends) } else { ends };
            if near.as_ref() != self.nodes[number].into() {
                continue;
            }
            let far = self.term(far);
            let is_it = sparql!("?p = $own && sameTerm(?far, $far)", own = quad.predicate, far);
            if let GraphName::NamedNode(graph) = &quad.graph_name {
                in_named_graph.push(sparql!("?g = $graph && $is_it", graph, is_it));
            }
            in_any_graph.push(is_it);
        }
        let node = variable(number);
        let any = if is_inverse {
            sparql!("?far ?p $node", node)
        } else {
            sparql!("$node ?p ?far", node)
        };
        let only = |pattern: &Sparql, known: Vec<Sparql>| {
            let known = Sparql::join(known, " || ");
            sparql!("FILTER NOT EXISTS { $pattern FILTER(!($known)) }", pattern, known)
        };
        let mut filters = Vec::new();
        if !dialect.hides_default_graph() {
            // The default graph may show what the named ones hold.
            filters.push(only(&any, in_any_graph));
        }
        if !dialect.lacks_named_graphs {
            filters.push(only(&sparql!("GRAPH ?g { $any }", any), in_named_graph));
        }
        sparql!("$filters", filters)
    }
}

fn reversed<T>([first, second]: [T; 2]) -> [T; 2] {
    [second, first]
}

fn variable(number: usize) -> Variable {
    Variable::new_unchecked(format!("b{number}"))
}

/// The quads in a block for each graph, with their subjects and objects as `write` gives them.
pub fn blocks(quads: &[&Quad], write: impl Fn(Term) -> Sparql) -> Vec<Sparql> {
    let mut by_graph = IndexMap::<_, Vec<_>>::new();
    for Quad { subject, predicate, object, graph_name } in quads {
        by_graph.entry(graph_name).or_default().push(sparql!(
            "$subject $predicate $object .",
            subject = write(subject.clone().into()),
            predicate,
            object = write(object.clone()),
        ));
    }
    let block = |(graph, triples)| block(graph, &sparql!("$triples", triples));
    by_graph.into_iter().map(block).collect()
}

pub fn block(graph: &GraphName, triples: &Sparql) -> Sparql {
    match graph {
        GraphName::NamedNode(graph) => sparql!("GRAPH $graph { $triples }", graph, triples),
        // No store takes this, and none is sent a graph without an IRI.
        GraphName::BlankNode(_) => sparql!("GRAPH [] { $triples }", triples),
        GraphName::DefaultGraph => triples.clone(),
    }
}

/// Local data has language tags in lower case. A store that minds case most likely has them so.
pub fn in_conventional_case(quad: &Quad) -> Quad {
    let mut quad = quad.clone();
    if let Term::Literal(literal) = &mut quad.object
        && let Some(tag) = literal.language()
    {
        *literal = with_tag(literal, &conventional_tag(tag));
    }
    quad
}
