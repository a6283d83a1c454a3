//! Windows and budgets.

use oxrdfio::RdfFormat;
use serde_json::{Value, json};
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput};

use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each, rdf, text};

/// `:i0 :n 0` and so on, each with a label that needs escaping and a group that several share.
pub fn items(count: usize) -> String {
    (0..count)
        .map(|n| {
            format!(
                ":i{n} :n {n} ; :group {} ; :label \"say \\\"é\\\",\\t<&>\\n{n}\"@en .\n",
                n % 3
            )
        })
        .collect()
}

/// Follows `next_offset` through queries with every kind of ending, on a dataset that holds
/// `items(60)`.
pub async fn every_row_comes_once(server: &Server, dataset: &str, takes_trailing_values: bool) {
    let body = "{ ?s <http://example.org/n> ?limit ; <http://example.org/group> ?offset }";
    let numbers = |range: std::ops::Range<i32>| range.map(|n| n.to_string()).collect::<Vec<_>>();
    let mut cases = vec![
        ("ORDER BY ?limit", numbers(0..60)),
        ("ORDER BY ?limit # LIMIT 3", numbers(0..60)),
        ("order by asc(?limit) limit 14", numbers(0..14)),
        ("ORDER BY ?limit OFFSET 50", numbers(50..60)),
        ("ORDER BY ?limit OFFSET 5 # why\r\n LIMIT 21 #", numbers(5..26)),
        ("ORDER BY ?limit LIMIT 0", numbers(0..0)),
    ];
    if takes_trailing_values {
        cases.push(("ORDER BY ?limit VALUES ?offset { 0 1 2 }", numbers(0..60)));
        cases.push((
            "ORDER BY ?limit LIMIT 30 VALUES (?offset) { (0) (1) (2) } # end",
            numbers(0..30),
        ));
    }
    let paged = async |ending: &str| {
        let query = format!("SELECT ?limit ?offset {body} {ending}");
        let pages = server
            .pages("sparql_select", json!({ "dataset": dataset, "query": query, "limit": 7 }))
            .await;
        assert!(
            pages.iter().skip(1).all(|page| page["count"] != 0 && page.get("warning").is_none()),
            "{dataset}: {ending}"
        );
        pages.iter().flat_map(|page| each(&page["rows"], "limit")).collect::<Vec<_>>()
    };
    for (ending, expected) in cases {
        assert_eq!(paged(ending).await, expected, "{dataset}: {ending}");
    }
    let mut tied = paged("ORDER BY DESC(?offset)").await;
    tied.sort_by_key(|n| n.parse::<i32>().unwrap());
    assert_eq!(tied, numbers(0..60), "{dataset}: ties");
}

#[tokio::test]
async fn following_next_offset_gives_every_row_once() {
    every_row_comes_once(&Server::embedded(&items(60), "").await, "d", true).await;
}

#[tokio::test]
async fn the_budget_and_max_rows_shorten_pages_and_say_so() {
    let server = Server::embedded(&items(200), "[limits]\nmax_rows = 150").await;
    for (max_bytes, truncated) in [(1, true), (80_000, false)] {
        let pages = server
            .pages(
                "sparql_select",
                json!({ "query": "SELECT ?s { ?s <http://example.org/n> [] }", "maxBytes": max_bytes }),
            )
            .await;
        let rows: std::collections::HashSet<_> =
            pages.iter().flat_map(|page| each(&page["rows"], "s")).collect();
        assert_eq!((rows.len(), &pages[0]["truncated"]), (200, &json!(truncated)));
        assert_mentions(&pages[0], "warning", "next_offset");
        let size = pages[0]["rows"].to_string().len();
        assert!(if truncated {
            (950..=1024).contains(&size)
        } else {
            pages[0]["byteCount"] == size && pages[0]["count"] == 150
        });
    }
}

#[tokio::test]
async fn a_row_too_large_for_a_page_is_shortened() {
    let server =
        Server::embedded(&format!(":a :p 'a' . :b :p '{}' . :c :p 'c' .", "é".repeat(100_000)), "")
            .await;
    let pages = server
        .pages("sparql_select", json!({ "query": "SELECT ?o ?s { ?s ?p ?o } ORDER BY ?s" }))
        .await;
    assert_eq!(pages.iter().map(|page| &page["count"]).collect::<Vec<_>>(), [1, 1, 1]);
    assert!(
        text(&pages[1]["rows"][0], "o").ends_with("é…")
            && pages[1]["rows"][0]["s"] == "http://example.org/b"
    );
    assert_mentions(&pages[1], "warning", "shortened");
    assert_eq!(server.pages("graph_get", json!({})).await.len(), 3);
}

#[tokio::test]
async fn a_later_page_of_an_unordered_remote_query_carries_a_warning() {
    let store = Script::always(Reply::rows([1])).await;
    let result = store
        .server("")
        .await
        .ok("sparql_select", json!({ "query": "SELECT ?x {}", "offset": 5 }))
        .await;
    assert_mentions(&result, "warning", "ORDER BY");
}

#[tokio::test]
async fn every_truncated_format_parses_and_keeps_to_the_limits() {
    let server = Server::embedded(&items(300), "[limits]\nmax_bytes = 4000").await;
    let cut = async |query: &str, format: &str| {
        let result: Value =
            server.ok("sparql_query", json!({ "query": query, "format": format })).await;
        assert!(
            result["truncated"] == true && result["byteCount"].as_u64().unwrap() > 4000,
            "{result}"
        );
        assert!(
            (2500..=4000).contains(&text(&result, "body").len())
                && result.to_string().len() <= 5000,
            "{result}"
        );
        text(&result, "body").to_owned()
    };
    let select = "SELECT * { ?s ?p ?o }";
    for format in ["json", "xml", "tsv"] {
        let body = cut(select, format).await;
        let parser =
            QueryResultsParser::from_format(QueryResultsFormat::from_extension(format).unwrap());
        let SliceQueryResultsParserOutput::Solutions(rows) = parser.for_slice(&body).unwrap()
        else {
            panic!()
        };
        assert!(rows.map(Result::unwrap).count() > 5);
    }
    let csv = cut(select, "csv").await;
    assert!(csv.ends_with("\r\n") && csv.matches('"').count() % 2 == 0);
    // A table of triples is Turtle, but for its header and the dots.
    let table = cut(select, "table").await;
    let (prefixes, rows) = table.split_once("?s\t?p\t?o\n").unwrap();
    let whole = rdf::turtle(&items(300));
    assert!(
        rdf::parse(RdfFormat::Turtle, &format!("{prefixes}{}", rows.replace('\n', " .\n")))
            .iter()
            .all(|triple| whole.contains(triple))
    );
    for (format, extension) in
        [("turtle", "ttl"), ("jsonld", "jsonld"), ("ntriples", "nt"), ("rdfxml", "rdf")]
    {
        let graph = rdf::parse(
            RdfFormat::from_extension(extension).unwrap(),
            &cut("CONSTRUCT WHERE { ?s ?p ?o }", format).await,
        );
        assert!(graph.len() > 5 && graph.iter().all(|triple| whole.contains(triple)), "{format}");
    }
}

/// Deletes a row of the first page before it reads the second. The dataset is writable and empty.
pub async fn no_untouched_row_is_missed(server: &Server) {
    for order in ["", "ORDER BY ?n"] {
        let rows: String = (0..12).map(|n| format!(":row :n {n} . ")).collect();
        server.update(&format!("INSERT DATA {{ GRAPH :g {{ {rows} }} }}")).await;
        let query = format!("SELECT ?n {{ GRAPH <http://example.org/g> {{ ?s ?p ?n }} }} {order}");
        let first = server.ok("sparql_select", json!({ "query": query, "limit": 5 })).await;
        let mut seen = each(&first["rows"], "n");
        server.update(&format!("DELETE DATA {{ GRAPH :g {{ :row :n {} }} }}", seen[1])).await;
        let second = server
            .call("sparql_select", json!({ "query": query, "offset": first["next_offset"] }))
            .await;
        if second["code"] != "conflict" {
            seen.extend(each(&second["rows"], "n"));
            seen.sort_by_key(|n| n.parse::<u8>().unwrap());
            assert_eq!(seen, Vec::from_iter((0..12).map(|n| n.to_string())));
        }
    }
}

#[tokio::test]
async fn a_change_between_pages_hides_no_row() {
    no_untouched_row_is_missed(&Server::embedded("", "writable = true").await).await;
}

#[tokio::test]
async fn what_tells_of_a_cut_comes_before_the_payload() {
    let server = Server::embedded(&items(9), "").await;
    for (tool, query, payload) in [
        ("sparql_select", "SELECT * { ?s ?p ?o }", "\"rows\":"),
        ("sparql_construct", "CONSTRUCT WHERE { ?s ?p ?o }", "\"graph\":"),
        ("sparql_query", "SELECT * { ?s ?p ?o }", "\"body\":"),
    ] {
        let result = server.ok(tool, json!({ "query": query })).await.to_string();
        assert!(result.find("\"truncated\":").unwrap() < result.find(payload).unwrap(), "{result}");
        let listed = json!(server.tools.iter().find(|listed| listed.name == tool));
        assert!(listed["_meta"]["anthropic/maxResultSizeChars"].as_u64().unwrap() > 80_000);
    }
    let page = server
        .ok("sparql_select", json!({ "query": "SELECT * { ?s ?p ?o }", "limit": 2 }))
        .await
        .to_string();
    assert!(page.find("\"has_more\":true").unwrap() < page.find("\"rows\":").unwrap());
}
