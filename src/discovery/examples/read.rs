//! Reads examples from query files, and from RDF in the form of the SIB's sparql-examples.

use std::collections::HashMap;
use std::path::Path;

use oxrdf::vocab::rdfs;
use oxrdf::{NamedNode, Term, Triple};

use crate::config::DataFile;
use crate::rdf::{is_non_english, lexical, local_name};
use crate::sparql::with_declarations;
use crate::store::Snapshot;
use crate::text::one_line;

/// The predicates that hold an example's query.
const QUERIES: [&str; 4] = [
    "http://www.w3.org/ns/shacl#select",
    "http://www.w3.org/ns/shacl#ask",
    "http://www.w3.org/ns/shacl#construct",
    "https://purl.expasy.org/sparql-examples/ontology#describe",
];
/// Those that hold its question, the best first.
const QUESTIONS: [&str; 4] = [
    rdfs::COMMENT.as_str(),
    "http://purl.org/dc/terms/description",
    "http://www.w3.org/ns/shacl#description",
    rdfs::LABEL.as_str(),
];
const PREFIXES: &str = "http://www.w3.org/ns/shacl#prefixes";
const DECLARE: &str = "http://www.w3.org/ns/shacl#declare";
const PREFIX: &str = "http://www.w3.org/ns/shacl#prefix";
const NAMESPACE: &str = "http://www.w3.org/ns/shacl#namespace";

#[derive(Clone)]
pub struct Example {
    pub question: String,
    pub query: String,
    /// Its other descriptions, and translations.
    pub(super) other_words: String,
}

/// The question is the comment at the top, or else the file's name.
pub fn from_file(file: &DataFile) -> Example {
    let text = file.text();
    let head =
        text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with('#'));
    let comments: Vec<_> = head.map(|line| line.trim_start_matches(['#', '+'])).collect();
    let query = text.lines().skip(comments.len()).collect::<Vec<_>>().join("\n");
    let mut question = one_line(&comments.join(" "));
    if question.is_empty()
        && let Some(stem) = Path::new(&file.name()).file_stem()
    {
        question = stem.to_string_lossy().replace(['_', '-'], " ");
    }
    Example { question, query, other_words: String::new() }
}

pub fn from_graph(graph: &Snapshot) -> Vec<Example> {
    let declarations = triples(graph, None, PREFIX).into_iter().map(|triple| triple.subject.into());
    let shared_prefixes: HashMap<_, _> =
        declarations.flat_map(|node| declared(graph, &node)).collect();
    let mut examples = Vec::new();
    for triple in QUERIES.iter().flat_map(|predicate| triples(graph, None, predicate)) {
        let node = Term::from(triple.subject);
        let query = lexical(&triple.object);
        if is_constraint(&query) {
            continue;
        }
        let mut texts: Vec<_> =
            QUESTIONS.iter().flat_map(|predicate| objects(graph, &node, predicate)).collect();
        texts.sort_by_key(|text| is_non_english(text));
        let mut texts = texts.iter().map(|text| one_line(&lexical(text)));
        let question = match (texts.next(), &node) {
            (Some(text), _) => text,
            (None, Term::NamedNode(iri)) => local_name(iri.as_str()).replace('_', " "),
            (None, _) => continue,
        };
        let mut prefixes = shared_prefixes.clone();
        for set in objects(graph, &node, PREFIXES) {
            for declaration in objects(graph, &set, DECLARE) {
                prefixes.extend(declared(graph, &declaration));
            }
        }
        let other_words = texts.collect::<Vec<_>>().join(" ");
        examples.push(Example {
            question,
            other_words,
            query: with_declarations(&query, &prefixes),
        });
    }
    examples
}

/// A constraint's query is about a focus node, and is no example.
fn is_constraint(query: &str) -> bool {
    let mut words = query.split(|c: char| !c.is_alphanumeric() && !"$?_".contains(c));
    words.any(|word| matches!(word, "$this" | "?this" | "$PATH"))
}

/// The names of a prefix declaration, each with its namespace.
fn declared(graph: &Snapshot, declaration: &Term) -> Vec<(String, String)> {
    let Some(namespace) = objects(graph, declaration, NAMESPACE).into_iter().next() else {
        return Vec::new();
    };
    let names = objects(graph, declaration, PREFIX);
    names
        .iter()
        .map(|name| (lexical(name).into_owned(), lexical(&namespace).into_owned()))
        .collect()
}

fn triples(graph: &Snapshot, subject: Option<&Term>, predicate: &str) -> Vec<Triple> {
    graph.triples([subject, Some(&NamedNode::new_unchecked(predicate).into()), None]).collect()
}

fn objects(graph: &Snapshot, subject: &Term, predicate: &str) -> Vec<Term> {
    triples(graph, Some(subject), predicate).into_iter().map(|triple| triple.object).collect()
}
