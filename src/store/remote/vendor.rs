//! One row of facts for each kind of remote store. `docs/stores.md` says which rows were measured.

use oxrdf::Literal;
use oxrdf::vocab::xsd;
use url::Url;

use super::virtuoso;
use crate::config::RemoteConfig;
use crate::config::{DatasetConfig, Kind};
use crate::graph::Literals;
use crate::sparql::respell;
use crate::store::Dialect;
use crate::store::dialect::{DefaultGraph, ValueLimits};

#[derive(Debug, Clone, Copy)]
pub struct Vendor {
    /// What follows the base in the URLs for queries, updates and the Graph Store Protocol.
    query_path: &'static str,
    update_path: &'static str,
    graph_store_path: Option<&'static str>,
    /// Another path at which it takes queries.
    other_query_path: Option<&'static str>,
    /// Where queries go when there are credentials, if that is elsewhere.
    authenticated_query_path: Option<&'static str>,
    /// The unit of the `timeout` parameter, in milliseconds, where sending it is safe.
    pub timeout_unit_ms: Option<u64>,
    /// The status that says "timed out", beside 408 and 504.
    pub timeout_status: Option<u16>,
    /// The most sorted rows that one OFFSET and LIMIT may reach.
    pub sort_limit: Option<u64>,
    /// Cuts a CONSTRUCT at its row cap without saying so.
    pub cuts_graphs_silently: bool,
    /// A request's operations succeed or fail together.
    pub atomic_updates: bool,
    /// A statement's WITH and USING also hold for those after it in the request.
    pub carries_datasets_over: bool,
    /// A failed upload or LOAD is known to leave half of it behind, so each goes through a staging
    /// graph.
    pub stages_writes: bool,
    /// It builds all of a CONSTRUCT's graph before it sends any, so reading less does not spare it
    /// the work.
    pub builds_whole_graphs: bool,
    /// Respells what it would misread in a query or an update.
    pub respell: Option<fn(&str) -> String>,
    /// Writes in Turtle a literal that it would misread in an upload.
    pub respell_upload: Option<fn(&Literal) -> Option<String>>,
    /// Settings of a repository may make it cut an answer without a sign.
    pub has_silent_limits: bool,
    pub union: Union,
    /// Undoes what it does to a literal's text or type.
    pub repair: Option<fn(&mut Literal)>,
    value_limits: Option<ValueLimits>,
    rounds_numbers: bool,
    keeps_empty_graphs: bool,
    has_named_subqueries: bool,
    default_graph: DefaultGraph,
    literals: Literals,
    lacks_named_graphs: bool,
    system_graphs: &'static [&'static str],
    /// System graphs that are named after the server's own address.
    system_graph_paths: &'static [&'static str],
    stable_labels: bool,
    is_loose_with_types: bool,
    text_search: Option<fn(&[String]) -> String>,
    prefixes: &'static [(&'static str, &'static str)],
    functions: &'static [&'static str],
    local_services: &'static [&'static str],
}

/// How a store is made to show all its graphs in the default graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Union {
    Unknown,
    Always,
    /// By a parameter of queries, and one of updates.
    Parameters(&'static str, &'static str),
    /// By naming these as the default graphs.
    Graphs(&'static [&'static str]),
}

const GENERIC: Vendor = Vendor {
    other_query_path: None,
    builds_whole_graphs: false,
    respell: None,
    respell_upload: None,
    has_silent_limits: false,
    union: Union::Unknown,
    repair: None,
    value_limits: None,
    rounds_numbers: false,
    keeps_empty_graphs: false,
    has_named_subqueries: false,
    query_path: "",
    update_path: "",
    graph_store_path: None,
    authenticated_query_path: None,
    timeout_unit_ms: None,
    timeout_status: None,
    sort_limit: None,
    cuts_graphs_silently: false,
    atomic_updates: false,
    stages_writes: false,
    carries_datasets_over: false,
    default_graph: DefaultGraph::Unknown,
    literals: Literals::Unknown,
    lacks_named_graphs: false,
    system_graphs: &[],
    system_graph_paths: &[],
    stable_labels: false,
    is_loose_with_types: false,
    text_search: None,
    prefixes: &[],
    functions: &[],
    local_services: &[],
};

const TRANSACTIONAL: Vendor = Vendor { atomic_updates: true, ..GENERIC };

const GEOSPARQL: &str = "http://www.opengis.net/def/function/geosparql/";
/// Wikidata's `geof:`, which is not the standard's.
const WIKIDATA_GEOSPARQL: &str = "http://www.opengis.net/def/geosparql/function/";
const MATH: &str = "http://www.w3.org/2005/xpath-functions/math#";

const RDF4J: Vendor = Vendor {
    union: Union::Always,
    update_path: "/statements",
    graph_store_path: Some("/rdf-graphs/service"),
    timeout_unit_ms: Some(1000),
    functions: &[GEOSPARQL],
    ..TRANSACTIONAL
};

const BLAZEGRAPH: Vendor = Vendor {
    union: Union::Always,
    has_named_subqueries: true,
    timeout_unit_ms: Some(1000),
    prefixes: &[
        ("bd", "http://www.bigdata.com/rdf#"),
        ("bds", "http://www.bigdata.com/rdf/search#"),
        ("hint", "http://www.bigdata.com/queryHints#"),
    ],
    local_services: &["http://www.bigdata.com/rdf/search#search"],
    text_search: Some(|starts| {
        format!("?label bds:search \"{}*\" ; bds:matchAllTerms \"true\"", starts.join("* "))
    }),
    ..TRANSACTIONAL
};

impl Vendor {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Generic | Kind::Embedded => GENERIC,
            Kind::Fuseki => Self {
                other_query_path: Some("/sparql"),
                builds_whole_graphs: true,
                union: Union::Graphs(&["urn:x-arq:UnionGraph", "urn:x-arq:DefaultGraph"]),
                query_path: "/query",
                update_path: "/update",
                graph_store_path: Some("/data"),
                timeout_unit_ms: Some(1000),
                prefixes: &[("text", "http://jena.apache.org/text#")],
                functions: &[
                    GEOSPARQL,
                    MATH,
                    "http://jena.apache.org/ARQ/function#localname",
                    "http://jena.apache.org/ARQ/function#namespace",
                ],
                ..TRANSACTIONAL
            },
            Kind::Oxigraph => Self {
                union: Union::Parameters("union-default-graph", "using-union-graph"),
                keeps_empty_graphs: true,
                query_path: "/query",
                update_path: "/update",
                graph_store_path: Some("/store"),
                literals: Literals::Canonical,
                stable_labels: true,
                functions: &[GEOSPARQL],
                ..TRANSACTIONAL
            },
            // It is never sent `timeout`, which makes it return a wrong answer that looks whole.
            Kind::Virtuoso => Self {
                union: Union::Always,
                respell: Some(respell::for_virtuoso),
                respell_upload: Some(virtuoso::respell_upload),
                repair: Some(virtuoso::repair),
                value_limits: Some(virtuoso::VALUE_LIMITS),
                rounds_numbers: true,
                query_path: "/sparql",
                update_path: "/sparql-auth",
                graph_store_path: Some("/sparql-graph-crud-auth"),
                authenticated_query_path: Some("/sparql-auth"),
                sort_limit: Some(10_000),
                cuts_graphs_silently: true,
                stages_writes: true,
                carries_datasets_over: true,
                is_loose_with_types: true,
                text_search: Some(|starts| {
                    // It refuses a wildcard after fewer than four letters.
                    let words: Vec<_> = starts
                        .iter()
                        .map(|start| {
                            format!("'{start}{}'", if start.chars().count() < 4 { "" } else { "*" })
                        })
                        .collect();
                    format!("?label <bif:contains> \"{}\"", words.join(" AND "))
                }),
                default_graph: DefaultGraph::Absent,
                system_graphs: &[
                    "http://www.openlinksw.com/schemas/virtrdf#",
                    "http://www.w3.org/ns/ldp#",
                    "urn:core:services:sparql",
                    "urn:activitystreams-owl:map",
                ],
                system_graph_paths: &["/DAV/", "/DAV", "/sparql"],
                stable_labels: true,
                functions: &[
                    "bif:contains",
                    "bif:st_point",
                    "bif:st_distance",
                    "bif:st_intersects",
                    "bif:st_within",
                    "bif:datediff",
                    "bif:dateadd",
                ],
                ..GENERIC
            },
            Kind::Graphdb => Self { has_silent_limits: true, ..RDF4J },
            Kind::Rdf4j => RDF4J,
            Kind::Stardog => Self {
                union: Union::Graphs(&["tag:stardog:api:context:local"]),
                query_path: "/query",
                update_path: "/update",
                timeout_unit_ms: Some(1),
                functions: &[GEOSPARQL],
                ..TRANSACTIONAL
            },
            Kind::Blazegraph => BLAZEGRAPH,
            Kind::Wikidata => Self {
                default_graph: DefaultGraph::Union,
                lacks_named_graphs: true,
                text_search: None,
                prefixes: WIKIDATA_PREFIXES,
                functions: &[
                    GEOSPARQL,
                    WIKIDATA_GEOSPARQL,
                    "http://wikiba.se/ontology#decodeUri",
                    "http://wikiba.se/ontology#isSomeValue",
                ],
                local_services: &[
                    "http://wikiba.se/ontology#label",
                    "http://wikiba.se/ontology#around",
                    "http://wikiba.se/ontology#box",
                ],
                ..BLAZEGRAPH
            },
            Kind::Qlever => Self {
                graph_store_path: Some(""),
                timeout_status: Some(429),
                union: Union::Always,
                literals: Literals::UntypedIntegers,
                // It gives every integer as an `xsd:int`.
                repair: Some(|literal| {
                    if literal.datatype() == xsd::INT {
                        *literal = Literal::new_typed_literal(literal.value(), xsd::INTEGER);
                    }
                }),
                functions: &[GEOSPARQL, MATH],
                ..GENERIC
            },
            Kind::Neptune => Self {
                union: Union::Always,
                query_path: "/sparql",
                update_path: "/sparql",
                graph_store_path: Some("/sparql/gsp/"),
                ..TRANSACTIONAL
            },
        }
    }

    /// The URLs for queries, updates and the Graph Store Protocol.
    pub fn urls(&self, config: &RemoteConfig) -> [Option<Url>; 3] {
        // A dataset may itself be called `sparql`.
        let other_query_path = self.other_query_path.filter(|other| {
            let base = config
                .url
                .as_ref()
                .and_then(|url| url.path().trim_end_matches('/').strip_suffix(other));
            base.is_some_and(|base| !base.is_empty())
        });
        let derive = |path: &str| {
            let mut url = config.url.clone()?;
            if !path.is_empty() {
                // People paste the query URL as the base.
                let base = url.path().trim_end_matches('/');
                let known =
                    [Some(self.query_path), self.authenticated_query_path, other_query_path];
                let base =
                    known.iter().find_map(|suffix| base.strip_suffix((*suffix)?)).unwrap_or(base);
                url.set_path(&format!("{base}{path}"));
            }
            Some(url)
        };
        let query_path = match self.authenticated_query_path {
            Some(path) if config.auth.is_some() => path,
            _ => other_query_path.unwrap_or(self.query_path),
        };
        [
            config.query_url.clone().or_else(|| derive(query_path)),
            config.update_url.clone().or_else(|| derive(self.update_path)),
            config.graph_store_url.clone().or_else(|| derive(self.graph_store_path?)),
        ]
    }

    pub fn dialect(
        &self,
        kind: Kind,
        url: &Url,
        config: &DatasetConfig,
        remote: &RemoteConfig,
    ) -> Dialect {
        let lacks_named_graphs =
            remote.named_graphs.map_or(self.lacks_named_graphs, |has_them| !has_them);
        // The configured address, and the two that a Virtuoso has before it is told its own.
        let origins = [
            url.origin().ascii_serialization(),
            "http://localhost:8890".into(),
            "http://localuriqaserver".into(),
        ];
        let own = origins.iter().flat_map(|origin| {
            self.system_graph_paths.iter().map(move |path| format!("{origin}{path}"))
        });
        Dialect {
            is_in_process: false,
            calls_services: true,
            checks_source_graphs: false,
            may_cut_silently: kind == Kind::Generic,
            misreads_updates: kind == Kind::Virtuoso && !lacks_named_graphs,
            default_graph: if lacks_named_graphs {
                DefaultGraph::Union
            } else {
                self.default_graph
            },
            default_graphs: config.default_graphs.iter().map(|graph| graph.0.clone()).collect(),
            is_made_union: config.union_default_graph == Some(true),
            unites_whole_requests: matches!(self.union, Union::Parameters(..)),
            keeps_empty_graphs: self.keeps_empty_graphs,
            value_limits: self.value_limits,
            rounds_numbers: self.rounds_numbers,
            has_named_subqueries: self.has_named_subqueries,
            literals: self.literals,
            lacks_named_graphs,
            system_graphs: self
                .system_graphs
                .iter()
                .map(|iri| (*iri).to_owned())
                .chain(own)
                .collect(),
            repeatable_order: false,
            stable_labels: self.stable_labels,
            is_loose_with_types: self.is_loose_with_types,
            text_search: self.text_search,
            prefixes: self.prefixes,
            functions: self.functions,
            local_services: self.local_services,
        }
    }
}

const WIKIDATA_PREFIXES: &[(&str, &str)] = &[
    ("bd", "http://www.bigdata.com/rdf#"),
    ("hint", "http://www.bigdata.com/queryHints#"),
    ("geof", WIKIDATA_GEOSPARQL),
    ("wikibase", "http://wikiba.se/ontology#"),
    ("ontolex", "http://www.w3.org/ns/lemon/ontolex#"),
    ("wd", "http://www.wikidata.org/entity/"),
    ("wds", "http://www.wikidata.org/entity/statement/"),
    ("wdv", "http://www.wikidata.org/value/"),
    ("wdref", "http://www.wikidata.org/reference/"),
    ("wdt", "http://www.wikidata.org/prop/direct/"),
    ("wdtn", "http://www.wikidata.org/prop/direct-normalized/"),
    ("wdno", "http://www.wikidata.org/prop/novalue/"),
    ("p", "http://www.wikidata.org/prop/"),
    ("ps", "http://www.wikidata.org/prop/statement/"),
    ("psv", "http://www.wikidata.org/prop/statement/value/"),
    ("psn", "http://www.wikidata.org/prop/statement/value-normalized/"),
    ("pq", "http://www.wikidata.org/prop/qualifier/"),
    ("pqv", "http://www.wikidata.org/prop/qualifier/value/"),
    ("pqn", "http://www.wikidata.org/prop/qualifier/value-normalized/"),
    ("pr", "http://www.wikidata.org/prop/reference/"),
    ("prv", "http://www.wikidata.org/prop/reference/value/"),
    ("prn", "http://www.wikidata.org/prop/reference/value-normalized/"),
];
