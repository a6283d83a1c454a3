//! A path that the schema allows, and the query that looks for a match.

use oxrdf::Variable;

use super::end::Anchor;
use crate::dataset::Reader;
use crate::discovery::schema::links::Hop;
use crate::error::Result;
use crate::sparql::{Sparql, sparql};

pub struct Candidate {
    pub from: Anchor,
    /// There is at least one.
    pub hops: Vec<Hop>,
    pub to: Anchor,
}

/// Where a pattern looks for each triple.
#[derive(Clone, Copy, PartialEq)]
pub enum Graphs {
    Default,
    Any,
}

impl Graphs {
    /// The triple as a part of a pattern. It may bind a variable that has the number in its name.
    pub fn place(self, reader: &Reader, triple: Sparql, number: usize) -> Sparql {
        match self {
            Self::Default => triple,
            Self::Any => reader.dialect().in_any_graph(&triple, &format!("graph{number}")),
        }
    }
}

impl Candidate {
    /// The pattern from `?from` to `?to`.
    pub fn pattern(&self, reader: &Reader, graphs: Graphs) -> Sparql {
        Sparql::join(self.triples(reader, graphs, sparql!("?from"), sparql!("?to")), " ")
    }

    /// Whether the pattern connects two different things at its ends. The store stops at the first
    /// match, but may have to join all that the predicates have to tell that there is none.
    pub async fn has_match(&self, reader: &Reader, graphs: Graphs) -> Result<bool> {
        let length = self.hops.len();
        let (from, from_type) = restriction(reader, graphs, &self.from, "from", length + 1);
        let (to, to_type) = restriction(reader, graphs, &self.to, "to", length + 2);
        let mut differ = None;
        if from_type.is_some() && to_type.is_some() && length > 1 {
            differ = Some(sparql!("FILTER(?from != ?to)"));
        }
        let query = sparql!(
            "SELECT (1 AS ?one) { $from_type $triples $to_type $differ }",
            from_type,
            triples = self.triples(reader, graphs, from, to),
            to_type,
            differ,
        );
        reader.has_rows(&query).await
    }

    fn triples(&self, reader: &Reader, graphs: Graphs, from: Sparql, to: Sparql) -> Vec<Sparql> {
        let mut nodes = vec![from];
        nodes.extend((1..self.hops.len()).map(|number| variable(format!("via{number}"))));
        nodes.push(to);
        let mut triples = Vec::new();
        for (place, hop) in self.hops.iter().enumerate() {
            let triple = triple(&nodes[place], hop, &nodes[place + 1]);
            triples.push(graphs.place(reader, triple, place + 1));
        }
        triples
    }
}

pub fn triple(from: &Sparql, hop: &Hop, to: &Sparql) -> Sparql {
    let (subject, object) = if hop.is_inverse { (to, from) } else { (from, to) };
    sparql!("$subject $predicate $object .", subject, predicate = hop.predicate, object)
}

pub fn variable(name: String) -> Sparql {
    sparql!("$name", name = Variable::new_unchecked(name))
}

/// The term for one end, and the pattern that gives it its class if it is a variable.
fn restriction(
    reader: &Reader,
    graphs: Graphs,
    anchor: &Anchor,
    name: &str,
    number: usize,
) -> (Sparql, Option<Sparql>) {
    let classes = match anchor {
        Anchor::Entity(entity) => return (sparql!("$entity", entity), None),
        Anchor::InstancesOf(classes) => classes,
    };
    let node = variable(name.to_owned());
    let typed = |class: &Sparql| graphs.place(reader, reader.dialect().typed(&node, class), number);
    let pattern = match classes.as_slice() {
        [class] => typed(&sparql!("$class", class)),
        _ => {
            let class = variable(format!("{name}_class"));
            sparql!("VALUES $class { $classes } $typed", class, classes, typed = typed(&class))
        }
    };
    (node, Some(pattern))
}
