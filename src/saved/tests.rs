use std::collections::HashMap;

use oxrdf::vocab::xsd;

use super::*;
use crate::error::Result;
use crate::rdf::Prefixes;
use crate::text::one_line;

fn read(text: &str) -> Result<SavedQuery> {
    SavedQuery::read(text, &Prefixes::default())
}

/// The term that `?_x` with this suffix makes of a value.
fn term(suffix: &str, value: &str) -> Option<String> {
    let query = read(&format!("?_x{suffix}")).unwrap();
    let arguments = HashMap::from([("x".to_owned(), value.to_owned())]);
    let text = query.bind(&arguments, Prefixes::default()).ok()?;
    Some(one_line(text.as_str()).replace(crate::namespaces::XSD, ""))
}

#[test]
fn a_suffix_gives_the_type_and_is_no_part_of_the_name() {
    let query =
        read("?_a ?__b_iri $_c_number ?_d_literal ?_e_en ?_f_integer ?_g_xsd_date ?___h ?i");
    let parameters = query.unwrap().parameters;
    let found: Vec<_> = parameters
        .iter()
        .map(|found| (found.name.as_str(), found.value_type.clone(), found.is_optional))
        .collect();
    let expected = [
        ("a", ValueType::Text, false),
        ("b", ValueType::Iri, true),
        ("c", ValueType::Number, false),
        ("d", ValueType::Text, false),
        ("e", ValueType::Language("en".into()), false),
        ("f", ValueType::Typed(xsd::INTEGER.into()), false),
        ("g", ValueType::Typed(xsd::DATE.into()), false),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_value_becomes_a_term_of_its_type_or_is_refused() {
    for (suffix, value, expected) in [
        ("", "null", Some(r#""null""#)),
        ("", "a\0", None),
        ("_en", "", Some(r#"""@en"#)),
        ("_xsd_string", "a", Some(r#""a"^^<string>"#)),
        ("_iri", "xsd:a", Some("<a>")),
        ("_iri", "relative/path", None),
        ("_iri", "urn:a%zz", None),
        ("_integer", " 0", Some(r#""0"^^<integer>"#)),
        ("_integer", "1.5", None),
        ("_number", "1.50", Some(r#""1.50"^^<decimal>"#)),
        ("_number", "-1e3", Some(r#""-1e3"^^<double>"#)),
        ("_number", "NaN", None),
        ("_xsd_boolean", "False", Some(r#""false"^^<boolean>"#)),
        ("_date", "2024-02-30", None),
    ] {
        assert_eq!(term(suffix, value).as_deref(), expected, "{suffix} {value}");
    }
}

#[test]
fn each_form_of_defaults_and_enumerate_is_read() {
    for header in [
        "#+ defaults:\n#+   - a: 007\n\
         #+ enumerate:\n#+   - b\n#+   - a:\n#+     - 007\n#+     - no",
        "#+defaults: { a: '007' }\n# A comment.\n#+enumerate: { _a: [007, no] }",
        r#"#+ { "defaults": [{ "a": "007" }], "enumerate": [{ "a": ["007", "no"] }] }"#,
        "#+ tags: &all [007, no]\n#+ enumerate:\n#+ - a: *all\n#+ defaults:\n#+ - a: 007",
    ] {
        let query = read(&format!("{header}\nASK {{ ?_a ?p ?_b }}")).unwrap();
        let [a, b] = &query.parameters[..] else { panic!("{header}") };
        assert_eq!(a.default.as_deref(), Some("007"), "{header}");
        assert_eq!(a.allowed, ["007", "no"], "{header}");
        assert!(b.allowed.is_empty() && b.is_required(), "{header}");
    }
}

#[test]
fn other_decorators_are_passed_over() {
    for closing in ["#+   }", "#+ }"] {
        let text = format!(
            "#+ summary: Two\n#+    lines.\n#+ endpoint: http://example.org/sparql\n\
             #+ endpoint_in_url: False\n#+ pagination: 100\n#+ transform: {{\n\
             #+     \"key\": \"?p\",\n#+     \"$anchor\": \"key\"\n{closing}\n\
             #+ method: GET\nASK {{}}"
        );
        assert_eq!(read(&text).unwrap().summary, "Two lines.");
    }
}

#[test]
fn an_enumerated_number_is_found_by_its_value() {
    let query = read("#+ enumerate:\n#+ - x: [1.50, 2]\n?_x_number").unwrap();
    let bind = |value: &str| query.bind(&[("x".into(), value.into())].into(), Prefixes::default());
    assert!(bind("1.5").unwrap().as_str().contains(r#""1.50"^^"#));
    assert!(bind("1e-999999999").is_err());
}

#[test]
fn a_slip_does_not_lift_an_enumeration_in_silence() {
    let allowed = |decorators: &str| {
        read(&format!("{decorators}\n?_n")).map(|query| query.parameters[0].allowed.clone())
    };
    assert_eq!(allowed("  #+ enumerate:\n  #+   - n: [Bob]").unwrap(), ["Bob"]);
    assert_eq!(allowed("#+ enumerate: {n: [Bob]}\n#+ enumerate: {m: [1]}").unwrap(), ["Bob"]);
    assert!(allowed("#+ enumerate:\n#+   - n:\n#+   - Bob").is_err());
    assert_eq!(read("#+ enumerate: {n: []}\n?_n").unwrap().warnings.len(), 1);
    assert_eq!(read("#+ enumerates: {n: [Bob]}\n?_n").unwrap().warnings.len(), 1);
}

#[test]
fn the_end_of_a_name_is_not_taken_for_a_language_in_silence() {
    assert!(read("?_home_url").is_err());
    assert_eq!(read("?_user_id ?_user_id ?_id ?other_id").unwrap().warnings.len(), 1);
}
