//! Namespaces that several parts know, and the prefixes that a query or a configuration need not
//! declare.

pub const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
pub const XSD: &str = "http://www.w3.org/2001/XMLSchema#";
pub const SH: &str = "http://www.w3.org/ns/shacl#";
/// The vocabulary that the defaults fit.
pub const OPEN_METADATA: &str = "https://open-metadata.org/ontology/";

/// The prefix of Virtuoso's options that fetch a URL.
pub const FETCH_OPTIONS: &str = "get:";

/// The prefixes that need no declaration, with their namespaces.
pub const WELL_KNOWN: [(&str, &str); 29] = [
    ("rdf", RDF),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("xsd", XSD),
    ("sh", SH),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
    ("skosxl", "http://www.w3.org/2008/05/skos-xl#"),
    ("dc", "http://purl.org/dc/elements/1.1/"),
    ("dcterms", "http://purl.org/dc/terms/"),
    ("dct", "http://purl.org/dc/terms/"),
    ("dcat", "http://www.w3.org/ns/dcat#"),
    ("foaf", "http://xmlns.com/foaf/0.1/"),
    ("prov", "http://www.w3.org/ns/prov#"),
    ("org", "http://www.w3.org/ns/org#"),
    ("void", "http://rdfs.org/ns/void#"),
    ("vcard", "http://www.w3.org/2006/vcard/ns#"),
    ("schema", "http://schema.org/"),
    ("time", "http://www.w3.org/2006/time#"),
    ("qb", "http://purl.org/linked-data/cube#"),
    ("geo", "http://www.opengis.net/ont/geosparql#"),
    ("geof", "http://www.opengis.net/def/function/geosparql/"),
    ("obo", "http://purl.obolibrary.org/obo/"),
    ("dbo", "http://dbpedia.org/ontology/"),
    ("dbr", "http://dbpedia.org/resource/"),
    ("dbp", "http://dbpedia.org/property/"),
    ("dbc", "http://dbpedia.org/resource/Category:"),
    ("dbt", "http://dbpedia.org/resource/Template:"),
    ("yago", "http://dbpedia.org/class/yago/"),
    ("om", OPEN_METADATA),
];

/// The terms of [VoID](https://www.w3.org/TR/void/) that describe a schema.
pub mod void {
    use oxrdf::NamedNodeRef;

    macro_rules! terms {
        ($($name:ident = $local:literal),*) => {$(
            pub const $name: NamedNodeRef<'_> =
                NamedNodeRef::new_unchecked(concat!("http://rdfs.org/ns/void#", $local));
        )*};
    }

    terms! {
        CLASS = "class",
        CLASS_PARTITION = "classPartition",
        DISTINCT_SUBJECTS = "distinctSubjects",
        ENTITIES = "entities",
        LINK_PREDICATE = "linkPredicate",
        OBJECTS_TARGET = "objectsTarget",
        PROPERTY = "property",
        PROPERTY_PARTITION = "propertyPartition",
        SUBJECTS_TARGET = "subjectsTarget",
        SUBSET = "subset",
        TRIPLES = "triples"
    }
}

/// Whether an IRI runs code, as a predicate too: Virtuoso's procedures and Jena's class loader.
pub fn runs_code(iri: &str) -> bool {
    let Some((scheme, _)) = iri.split_once(':') else { return false };
    ["bif", "sql", "java"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
}
