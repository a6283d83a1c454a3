//! A dataset's example queries, and the ones closest to a question.

use std::collections::HashMap;

use indexmap::IndexMap;
use oxrdf::vocab::rdfs;
use oxrdf::{NamedNode, Term};
use rust_stemmers::{Algorithm, Stemmer};

use super::search::text_index::{Document, TextIndex};
use super::search::words::words;
use crate::config::DataFile;
use crate::error::{Code, Result};
use crate::graph::Quads;
use crate::namespaces::SH;
use crate::rdf::{is_foreign, lexical, local_name};
use crate::router::Call;
use crate::store::Snapshot;
use crate::text::one_line;
use crate::{copy, cpu};

const QUERIES: [&str; 4] = [
    "http://www.w3.org/ns/shacl#select",
    "http://www.w3.org/ns/shacl#ask",
    "http://www.w3.org/ns/shacl#construct",
    "https://purl.expasy.org/sparql-examples/ontology#describe",
];
const QUESTIONS: [&str; 4] = [
    rdfs::COMMENT.as_str(),
    "http://purl.org/dc/terms/description",
    "http://www.w3.org/ns/shacl#description",
    rdfs::LABEL.as_str(),
];

/// Triples about examples that are read from a store, and words of a question that are searched
/// for.
const MAX_TRIPLES: usize = 50_000;
const MAX_WORDS: usize = 60;

/// These say that something is asked, and nothing about what.
const FILLERS: &str = "a all an and any are as at be by can do does each every find for from get \
                       give given has have i in is it its list me of on or our please retrieve \
                       return select show that the their them there these this those to us we \
                       what which who with";

#[derive(Clone)]
pub struct Example {
    pub question: String,
    pub query: String,
    /// Its other descriptions, and translations.
    other_words: String,
}

struct Examples {
    all: Vec<Example>,
    index: TextIndex,
}

/// The closest first.
pub async fn examples(call: &Call, question: &str, limit: usize) -> Result<Vec<Example>> {
    let has_files = !call.dataset()?.settings.examples.is_empty();
    let examples = match call
        .derived("examples", async |call| load(&call, held(&call).await?).await)
        .await
    {
        Err(error) if has_files => {
            let own = call
                .derived("example files", async |call| load(&call, Quads::default()).await)
                .await?;
            call.warn(format!("Only the example files were searched, and not the store: {error}."));
            own
        }
        outcome => outcome?,
    };
    if examples.all.is_empty() {
        call.warn(format!(
            "There are no examples. The operator can set `datasets.{}.examples`.",
            call.dataset()?.name
        ));
    }
    let (mut wanted, call) = (terms(question), call.clone());
    wanted.truncate(MAX_WORDS);
    cpu::run(move || {
        let found = examples.index.search(&wanted, &[], limit)?.documents;
        if found.is_empty() && !examples.all.is_empty() {
            call.warn("No example has a word of the question, so these are just the first.");
            return Ok(examples.all.iter().take(limit).cloned().collect());
        }
        Ok(found.into_iter().map(|number| examples.all[number].clone()).collect())
    })
    .await
}

fn terms(text: &str) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let text = text
        .replace("How many", "count")
        .replace("how many", "count")
        .replace("umber of", "umber count");
    words(&text)
        .iter()
        .filter(|word| !FILLERS.split_whitespace().any(|filler| filler == *word))
        .map(|word| stemmer.stem(word).into_owned())
        .collect()
}

/// What the store says about examples.
async fn held(call: &Call) -> Result<Quads> {
    let dataset = call.dataset()?;
    let holders = QUERIES.map(|predicate| format!("{{ ?s <{predicate}> ?query }}")).join(" UNION ");
    let pattern = format!(
        "{{ {holders} ?s ?p ?o }} UNION {{ ?s <{SH}namespace> ?namespace . ?s ?p ?o }} UNION {{ \
         ?s <{SH}declare> ?o BIND(<{SH}declare> AS ?p) }}"
    );
    let held =
        copy::matching(call, "", &dataset.dialect().in_any_graph(&pattern, "graph"), MAX_TRIPLES)
            .await;
    held.map_err(|error| match error.code {
        Code::TooLarge => error
            .with_hint(format!("Ask the operator to set `datasets.{}.examples`.", dataset.name)),
        _ => error,
    })
}

async fn load(call: &Call, held: Quads) -> Result<Examples> {
    let dataset = call.dataset()?;
    let mut all: Vec<_> =
        dataset.settings.examples.iter().filter(|file| file.is_query()).map(from_file).collect();
    let in_files = dataset.inputs.examples.quads.clone();
    cpu::run(move || {
        for quads in [in_files, held] {
            all.extend(from_graph(&Snapshot::new(quads, true)));
        }
        let all: Vec<_> = all
            .into_iter()
            .map(|example| ((example.question.clone(), example.query.clone()), example))
            .collect::<IndexMap<_, _>>()
            .into_values()
            .collect();
        let document = |example: &Example| {
            let body: Vec<_> = example
                .query
                .lines()
                .filter(|line| !line.trim_start().to_uppercase().starts_with("PREFIX"))
                .collect();
            Document {
                primary: terms(&format!("{} {}", example.question, example.other_words)),
                secondary: terms(&body.join(" ")),
                keys: Vec::new(),
            }
        };
        Ok(Examples { index: TextIndex::build(all.iter().map(document))?, all })
    })
    .await
}

/// The question is the comment at the top, or else the file's name.
fn from_file(file: &DataFile) -> Example {
    let text = file.text();
    let head: Vec<_> = text
        .lines()
        .map(str::trim)
        .take_while(|line| line.is_empty() || line.starts_with('#'))
        .collect();
    let comment = one_line(
        &head.iter().map(|line| line.trim_start_matches(['#', '+'])).collect::<Vec<_>>().join(" "),
    );
    let name = std::path::PathBuf::from(file.name())
        .file_stem()
        .map(|stem| stem.to_string_lossy().replace(['_', '-'], " "));
    let query = text.lines().skip(head.len()).collect::<Vec<_>>().join("\n");
    Example {
        question: if comment.is_empty() { name.unwrap_or_default() } else { comment },
        query,
        other_words: String::new(),
    }
}

fn from_graph(graph: &Snapshot) -> Vec<Example> {
    let having = |subject: Option<&Term>, predicate: &str| {
        graph.triples([subject, Some(&NamedNode::new_unchecked(predicate).into()), None])
    };
    let declared = |triple: oxrdf::Triple| {
        let namespace =
            having(Some(&triple.subject.into()), &format!("{SH}namespace")).next()?.object;
        Some((lexical(&triple.object).into_owned(), lexical(&namespace).into_owned()))
    };
    let all: HashMap<_, _> = having(None, &format!("{SH}prefix")).filter_map(declared).collect();
    let objects = |node: &Term, local: &str| {
        having(Some(node), &format!("{SH}{local}")).map(|triple| triple.object).collect::<Vec<_>>()
    };
    let mut examples = Vec::new();
    for triple in QUERIES.iter().flat_map(|predicate| having(None, predicate)) {
        let (node, query) = (Term::from(triple.subject), lexical(&triple.object).into_owned());
        let mut texts: Vec<_> = QUESTIONS
            .iter()
            .flat_map(|predicate| having(Some(&node), predicate))
            .map(|triple| triple.object)
            .collect();
        texts.sort_by_key(|text| is_foreign(text));
        let mut texts = texts.iter().map(|text| one_line(&lexical(text)));
        let question = texts.next().or_else(|| {
            node.is_named_node().then(|| local_name(&lexical(&node)).replace('_', " "))
        });
        // A constraint's query is about a focus node, and is no example.
        let is_constraint = query
            .split(|c: char| !c.is_alphanumeric() && !"$?_".contains(c))
            .any(|word| matches!(word, "$this" | "?this" | "$PATH"));
        let Some(question) = question.filter(|_| !is_constraint) else { continue };
        let own = objects(&node, "prefixes").into_iter().flat_map(|set| objects(&set, "declare"));
        let own = own.filter_map(|declaration| {
            declared(having(Some(&declaration), &format!("{SH}prefix")).next()?)
        });
        let prefixes = all.clone().into_iter().chain(own).collect();
        examples.push(Example {
            question,
            other_words: texts.collect::<Vec<_>>().join(" "),
            query: crate::sparql::with_declarations(&query, &prefixes),
        });
    }
    examples
}
