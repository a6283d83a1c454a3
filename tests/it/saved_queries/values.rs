//! An argument stays one value, or is refused.

use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNode};
use serde_json::json;
use spargebra::algebra::GraphPattern;
use spargebra::term::TermPattern;
use spargebra::{Query, SparqlParser};

use super::{rows, server, server_on};
use crate::harness::assert_mentions;
use crate::harness::random::Random;
use crate::harness::script::{Reply, Script};

const PIECES: [&str; 30] = [
    "\"",
    "'",
    "\"\"\"",
    "'''",
    "{",
    "}",
    "\\",
    "\\\\",
    "\n",
    "\r",
    "\t",
    " ",
    ">",
    "<",
    "#",
    "\\u0022",
    "\\u005C",
    "\\U0000003E",
    "u0022",
    "?_x",
    "$_x",
    " . ?s ?p ?o ",
    "} UNION {",
    "^^",
    "@en",
    "%22",
    "é",
    "\0",
    "1",
    "a",
];

/// Each suffix, with a text that is a value of its type.
const TYPES: [(&str, &str); 8] = [
    ("", "a"),
    ("_literal", "a"),
    ("_en", "a"),
    ("_ex_code", "a"),
    ("_iri", "urn:a"),
    ("_integer", "1"),
    ("_number", "1"),
    ("_xsd_date", "2024-01-01"),
];

/// The term that an argument stands for, if it is accepted.
fn expected(suffix: &str, text: &str) -> TermPattern {
    match suffix {
        "" | "_literal" => Literal::from(text).into(),
        "_en" => Literal::new_language_tagged_literal(text, "en").unwrap().into(),
        "_ex_code" => {
            Literal::new_typed_literal(text, NamedNode::new("urn:ex:code").unwrap()).into()
        }
        "_iri" => {
            let text = text.trim();
            let bare = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
            NamedNode::new(bare.unwrap_or(text)).unwrap().into()
        }
        "_xsd_date" => Literal::new_typed_literal(text, xsd::DATE).into(),
        _ => {
            let digits = text.trim();
            assert!(digits.bytes().all(|byte| byte.is_ascii_digit()), "{text:?} is no number");
            Literal::new_typed_literal(digits, xsd::INTEGER).into()
        }
    }
}

/// The object of a query's only triple pattern, as another parser reads it.
fn only_object(query: &str) -> TermPattern {
    let Ok(Query::Select { mut pattern, .. }) = SparqlParser::new().parse_query(query) else {
        panic!("{query} is no SELECT");
    };
    loop {
        pattern = match pattern {
            GraphPattern::Slice { inner, .. } | GraphPattern::Project { inner, .. } => *inner,
            GraphPattern::Bgp { patterns } if patterns.len() == 1 => {
                return patterns[0].object.clone();
            }
            _ => panic!("{query} has more than one triple pattern"),
        };
    }
}

/// A query as a store reads it that decodes `\u` escapes before anything else.
fn decoded_first(query: &str) -> String {
    let mut parts = query.split("\\u");
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        text.push(char::from_u32(u32::from_str_radix(&part[..4], 16).unwrap()).unwrap());
        text += &part[4..];
    }
    text
}

#[tokio::test]
async fn generated_arguments_of_each_type_stay_one_term_or_are_refused() {
    let store = Script::always(Reply::rows([1])).await;
    let names = TYPES.map(|(suffix, _)| format!("of{suffix}.rq"));
    let texts =
        TYPES.map(|(suffix, _)| format!("PREFIX ex: <urn:ex:> SELECT ?x {{?x :p?_v{suffix}}}"));
    let queries: Vec<_> = names.iter().zip(&texts).map(|(name, text)| (&**name, &**text)).collect();
    let config =
        format!("[datasets.d]\nurl = '{}'\ncache_ttl_s = 0\nqueries = ['queries']", store.url);
    let server = server_on(&config, &queries).await;
    let mut random = Random::new(18);
    for (suffix, valid) in TYPES {
        let mut accepted = 0;
        for _ in 0..150 {
            let mut pieces = vec![valid];
            for _ in 0..random.below(5) {
                pieces.insert(random.below(pieces.len() + 1), PIECES[random.below(PIECES.len())]);
            }
            let text = pieces.concat();
            let seen = store.requests().len();
            let result = server.call(&format!("of{suffix}"), json!({ "v": text })).await;
            // An IRI's scheme may be a prefix that the store declares, so that is asked too.
            let mut sent = store.requests().split_off(seen);
            sent.retain(|request| request.query().contains("PREFIX ex:"));
            if result["success"] == false {
                assert_eq!(result["code"], "invalid_argument", "{suffix} {text:?}: {result}");
                assert!(sent.is_empty());
                assert!(valid != "a" || text.contains('\0'), "{text:?} is a string");
                continue;
            }
            accepted += 1;
            let query = sent[0].query();
            assert_eq!(only_object(&query), expected(suffix, &text), "{query}");
            assert_eq!(only_object(&decoded_first(&query)), expected(suffix, &text), "{query}");
        }
        assert!(accepted > 15, "{suffix}: only {accepted} were accepted");
    }
}

#[tokio::test]
async fn zero_false_and_blank_are_values() {
    let query = "SELECT ?s { ?s a :Person OPTIONAL { ?s :note ?n } \
                 FILTER(!BOUND(?__note) || ?n = ?__note) ?s :age ?__age_integer ; :name ?__name \
                 FILTER(!BOUND(?__ban_xsd_boolean) || EXISTS { ?s :isBanned ?__ban_xsd_boolean }) \
                 } ORDER BY ?s";
    let server = server(&[("people.rq", query)], "").await;
    for (arguments, expected) in [
        (json!({ "name": null }), vec!["ann", "bob", "cy"]),
        (json!({ "age": 0 }), vec!["bob"]),
        (json!({ "age": 30.0 }), vec!["ann", "cy"]),
        (json!({ "ban": false }), vec!["cy"]),
        (json!({ "name": "null" }), vec!["cy"]),
        (json!({ "note": "" }), vec!["cy"]),
        (json!({ "note": " " }), vec![]),
    ] {
        assert_eq!(rows(&server.ok("people", arguments.clone()).await), expected, "{arguments}");
    }
}

#[tokio::test]
async fn a_wrong_argument_is_named() {
    let query = "#+ enumerate:\n#+   - who: [':ann', 'http://example.org/bob']\n\
                 SELECT * { ?_who_iri :age ?__age_integer ; :born ?__day_xsd_date ; :knows \
                 ?__friend_iri } LIMIT ?__most_integer";
    let server = server(&[("person.rq", query)], "").await;
    server.ok("person", json!({ "who": "http://example.org/ann" })).await;
    server.ok("person", json!({ "who": ":bob", "age": "123456789012345678901234567890" })).await;
    for (name, value, words) in [
        ("who", json!(":cy"), "expected one of: :ann, http://example.org/bob"),
        ("who", json!(null), "`who` is missing"),
        ("age", json!(""), "invalid `age`: expected a value of xsd:integer"),
        ("age", json!(1.5), "invalid `age`"),
        ("age", json!(1e30), "as a string"),
        ("age", json!([1]), "expected one value"),
        ("day", json!("31/12/2024"), "xsd:date"),
        ("friend", json!("people/bob"), "whole IRI"),
        ("most", json!(-1), "0 or more"),
        ("woh", json!(1), "the nearest is `who`"),
        ("dataset", json!("d"), "unknown argument `dataset`"),
        ("query", json!("SELECT * {}"), "unknown argument `query`"),
        ("?who", json!(":cy"), "unknown argument"),
    ] {
        let mut arguments = json!({ "who": ":ann" });
        arguments[name] = value;
        let result = server.fails("invalid_argument", "person", arguments).await;
        assert_mentions(&result, "error", words);
    }
}
