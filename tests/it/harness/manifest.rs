//! W3C test manifests, and the bookkeeping of their exceptions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use oxrdf::vocab::rdf;
use oxrdf::{Graph, NamedNode, NamedOrBlankNode, Term, Triple};
use oxrdfio::{RdfFormat, RdfParser};
use url::Url;

pub const MF: &str = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#";
pub const QT: &str = "http://www.w3.org/2001/sw/DataAccess/tests/test-query#";

/// A node of a manifest.
#[derive(Clone)]
pub struct Node {
    pub graph: std::sync::Arc<Graph>,
    pub term: Term,
}

pub fn read_graph(path: &Path) -> Graph {
    let format = RdfFormat::from_extension(path.extension().unwrap().to_str().unwrap()).unwrap();
    let parser =
        RdfParser::from_format(format).with_base_iri(Url::from_file_path(path).unwrap()).unwrap();
    parser
        .for_slice(&std::fs::read(path).unwrap())
        .map(|quad| Triple::from(quad.unwrap()))
        .collect()
}

/// The tests of a manifest and of those that it includes.
pub fn entries(path: &Path) -> Vec<Node> {
    let graph = std::sync::Arc::new(read_graph(path));
    let values = |property: &str| {
        let property = NamedNode::new(format!("{MF}{property}")).unwrap();
        let nodes = graph
            .triples_for_predicate(&property)
            .map(|triple| Node { graph: graph.clone(), term: triple.object.into() });
        nodes
            .flat_map(|node| if node.term.is_blank_node() { node.list() } else { vec![node] })
            .collect::<Vec<_>>()
    };
    let included = values("include").into_iter().flat_map(|manifest| entries(&manifest.path()));
    values("entries")
        .into_iter()
        .filter(|node| node.term != rdf::NIL.into())
        .chain(included)
        .collect()
}

impl Node {
    pub fn all(&self, namespace: &str, property: &str) -> Vec<Self> {
        let Ok(subject) = NamedOrBlankNode::try_from(self.term.clone()) else { return Vec::new() };
        let property = NamedNode::new(format!("{namespace}{property}")).unwrap();
        let objects = self.graph.objects_for_subject_predicate(&subject, &property);
        objects.map(|term| Self { graph: self.graph.clone(), term: term.into() }).collect()
    }

    pub fn get(&self, namespace: &str, property: &str) -> Option<Self> {
        self.all(namespace, property).pop()
    }

    pub fn list(&self) -> Vec<Self> {
        let cells =
            std::iter::successors(Some(self.clone()), |cell| cell.get(rdf::REST.as_str(), ""));
        cells.filter_map(|cell| cell.get(rdf::FIRST.as_str(), "")).collect()
    }

    pub fn value(&self) -> &str {
        match &self.term {
            Term::NamedNode(iri) => iri.as_str(),
            Term::Literal(literal) => literal.value(),
            other => panic!("{other} has no value"),
        }
    }

    pub fn path(&self) -> PathBuf {
        Url::parse(self.value()).unwrap().to_file_path().unwrap()
    }

    /// The local name of its type.
    pub fn kind(&self) -> String {
        self.get(rdf::TYPE.as_str(), "").unwrap().value().rsplit('#').next().unwrap().to_owned()
    }

    /// A test's folder and name.
    pub fn name(&self) -> String {
        let id = self.value().replace("/manifest#", "/").replace("/manifest.ttl#", "/");
        let mut parts = id.rsplit('/');
        let name = parts.next().unwrap();
        format!("{}/{name}", parts.next().unwrap())
    }

    /// The text of a query or update, with its own address as its base.
    pub fn request(&self) -> String {
        let text = std::fs::read_to_string(self.path()).unwrap();
        if text.lines().any(|line| line.starts_with("BASE")) {
            text
        } else {
            format!("BASE <{}> {text}", self.value())
        }
    }
}

/// Fails on a test that fails and is not an exception, and on an exception that does not fail.
#[track_caller]
pub fn settle(
    suite: &str,
    outcomes: &BTreeMap<String, Result<(), String>>,
    expected_total: usize,
    exceptions: &[(&str, &str)],
) {
    let is_exception = |name: &str| exceptions.iter().any(|(listed, _)| *listed == name);
    let failures = outcomes.iter().filter(|(name, _)| !is_exception(name));
    let mut faults: Vec<_> = failures
        .filter_map(|(name, outcome)| Some(format!("{name}: {:.700}", outcome.as_ref().err()?)))
        .collect();
    let stale = exceptions.iter().filter(|(name, _)| !matches!(outcomes.get(*name), Some(Err(_))));
    faults.extend(
        stale.map(|(name, reason)| format!("{name} is listed as failing ({reason}), but does not")),
    );
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert_eq!(outcomes.len(), expected_total, "the suite has another size");
    println!("{suite}: {} of {}", outcomes.len() - exceptions.len(), outcomes.len());
}
