//! Deletes statements with blank nodes, which no update can name, by describing them.

use indexmap::{IndexMap, IndexSet};
use oxrdf::{BlankNodeRef, GraphName, Quad, Term, Variable};

use crate::rdf::{blank_nodes, conventional_tag, with_tag};
use crate::sparql::{Sparql, sparql};
use crate::store::Dialect;

/// Deletes one set of statements that is exactly like the molecule: its nodes are blank, all
/// different, and in no other statements. Between two such sets, nothing tells which one goes.
pub fn deletion(molecule: &[&Quad], dialect: &Dialect) -> Sparql {
    let quads: Vec<_> = molecule.iter().map(|quad| in_conventional_case(quad)).collect();
    let nodes = quads.iter().flat_map(|quad| blank_nodes(quad.as_ref().into())).collect();
    let pattern = Pattern { quads: &quads, nodes };
    let triples = blocks(&Vec::from_iter(&quads), |term| pattern.term(term));
    let variables: Vec<_> = (0..pattern.nodes.len()).map(variable).collect();

    let mut filters = Vec::new();
    for (number, node) in variables.iter().enumerate() {
        filters.push(sparql!("FILTER(isBlank($node))", node));
        // Oxigraph 0.5 takes `NOT IN ()` to be false.
        if number > 0 {
            let earlier = Sparql::join(&variables[..number], ", ");
            filters.push(sparql!("FILTER($node NOT IN ($earlier))", node, earlier));
        }
        for is_inverse in [false, true] {
            filters.push(pattern.has_nothing_else(number, is_inverse, dialect));
        }
    }
    sparql!(
        "DELETE { $triples } WHERE { { SELECT $variables { $triples $filters } LIMIT 1 } }",
        triples,
        variables,
        filters,
    )
}

struct Pattern<'a> {
    quads: &'a [Quad],
    /// A node's place here is the number of its variable.
    nodes: IndexSet<BlankNodeRef<'a>>,
}

impl Pattern<'_> {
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
        // The default graph may show what the named ones hold.
        let mut filters = vec![only(&any, in_any_graph)];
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
