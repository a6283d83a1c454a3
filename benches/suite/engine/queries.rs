//! Queries on the shop.

/// Each query with its name. One with a LIMIT and no order selects a subject first.
pub const QUERIES: &[(&str, &str)] = &[
    (
        "one-product",
        "SELECT ?name ?country ?trait { g:Product5 b:feature [ rdfs:label ?trait ] ; rdfs:label \
         ?name ; b:producer [ b:country ?country ] }",
    ),
    (
        "products-of-type",
        "SELECT ?item ?name { ?item rdfs:label ?name ; b:num2 ?size ; a g:Type77 FILTER(?size < \
         900) } ORDER BY DESC(?name) ?item LIMIT 12",
    ),
    (
        "offers-of-producer",
        "SELECT ?offer ?days ?seller { ?offer b:vendor/rdfs:label ?seller ; b:deliveryDays ?days \
         ; b:product ?listed . ?listed owl:sameAs ?item . ?item b:producer g:Producer21 }",
    ),
    (
        "soonest",
        "SELECT ?offer ?days { ?offer b:deliveryDays ?days ; b:price ?cost ; b:vendor [ b:country \
         g:GB ] ; b:product [ owl:sameAs g:Product5 ] FILTER(?cost < 8000) } ORDER BY ?days \
         ?offer LIMIT 8",
    ),
    (
        "product-page",
        "SELECT ?name ?review ?stars ?offer ?cost { g:Product5 rdfs:label ?name OPTIONAL { \
         ?review b:reviewFor/owl:sameAs g:Product5 OPTIONAL { ?review b:rating ?stars } } \
         OPTIONAL { ?offer b:product/owl:sameAs g:Product5 ; b:vendor/b:country g:FR ; b:price \
         ?cost } }",
    ),
    (
        "dearest",
        "SELECT ?offer ?cost ?name { ?item rdfs:label ?name . ?listed owl:sameAs ?item . ?offer \
         b:product ?listed ; b:price ?cost FILTER(?cost > 9990) }",
    ),
    (
        "never-offered",
        "SELECT ?item { ?item a g:Type77 FILTER NOT EXISTS { ?offer b:product ?listed . ?listed \
         owl:sameAs ?item } }",
    ),
    (
        "subtypes",
        "SELECT (COUNT(?review) AS ?reviews) { ?review b:reviewFor/owl:sameAs ?item . ?item \
         a/rdfs:subClassOf+ g:Type12 }",
    ),
    (
        "aliases",
        "SELECT ?alias ?name { ?alias rdfs:label ?name . <http://vendor1.example/Product5> \
         (^owl:sameAs|owl:sameAs)+ ?alias }",
    ),
    (
        "alike",
        "SELECT DISTINCT ?item ?name { ?item b:feature ?trait ; b:num2 ?size ; rdfs:label ?name . \
         g:Product5 b:num2 ?own ; b:feature ?trait FILTER(ABS(?size - ?own) < 150 && ?item != \
         g:Product5) } ORDER BY ?name ?item LIMIT 6",
    ),
    ("any-triples", "SELECT ?thing ?property ?value { ?thing ?property ?value } LIMIT 10"),
    (
        "any-reviews",
        "SELECT ?review ?day ?author { ?review a b:Review ; b:date ?day ; b:reviewer ?author } \
         LIMIT 10",
    ),
    (
        "any-chains",
        "SELECT ?review ?day ?name { ?review b:date ?day ; b:reviewFor ?listed . ?listed \
         owl:sameAs ?item . ?item rdfs:label ?name } LIMIT 10",
    ),
    (
        "any-optional",
        "SELECT ?review ?day ?stars { ?review b:date ?day OPTIONAL { ?review b:rating ?stars } } \
         LIMIT 10",
    ),
    (
        "any-typed",
        "SELECT ?thing ?class ?property ?value { ?thing ?property ?value ; a ?class } LIMIT 10",
    ),
    ("ask", "ASK { ?review b:reviewFor/owl:sameAs/b:feature ?trait }"),
    (
        "lowest-prices",
        "SELECT ?offer ?cost { ?offer b:price ?cost } ORDER BY ?cost DESC(?offer) LIMIT 10",
    ),
    (
        "highest-prices-joined",
        "SELECT ?offer ?cost ?name { ?offer b:product/owl:sameAs/rdfs:label ?name ; b:price ?cost \
         } ORDER BY DESC(?cost) ?offer LIMIT 10",
    ),
    ("classes", "SELECT DISTINCT ?class { [] a ?class }"),
    ("count-reviews", "SELECT (COUNT(?review) AS ?reviews) { ?review a b:Review }"),
    (
        "by-seller",
        "SELECT ?seller (AVG(?cost) AS ?usual) (COUNT(?offer) AS ?offers) { ?offer b:price ?cost \
         ; b:vendor ?seller } GROUP BY ?seller",
    ),
    (
        "by-country",
        "SELECT ?country (AVG(?stars) AS ?usual) (COUNT(?review) AS ?reviews) { ?review \
         b:reviewFor/owl:sameAs/b:producer/b:country ?country ; b:rating ?stars } GROUP BY \
         ?country",
    ),
    ("count-triples", "SELECT (COUNT(*) AS ?triples) { ?thing ?property ?value }"),
    ("properties", "SELECT DISTINCT ?property { [] ?property [] }"),
    (
        "contains",
        "SELECT ?s ?label { ?s rdfs:label ?label FILTER(CONTAINS(LCASE(?label), 'kalo')) }",
    ),
    (
        "regex",
        "SELECT ?r ?title { ?r b:title ?title FILTER(REGEX(?title, '^ma[a-z]+ .*ro$', 'i')) }",
    ),
    (
        "language",
        "SELECT (COUNT(*) AS ?n) (SUM(STRLEN(?text)) AS ?length) { ?r b:text ?text \
         FILTER(LANGMATCHES(LANG(?text), 'de')) }",
    ),
    (
        "date-range",
        "SELECT ?o ?day { ?o b:validTo ?day ; b:deliveryDays 1 FILTER(?day >= \
         '2024-03-01'^^xsd:date && ?day < '2024-03-08'^^xsd:date) }",
    ),
    (
        "by-month",
        "SELECT ?month (COUNT(*) AS ?n) (MAX(?day) AS ?last) { ?r b:date ?day } GROUP BY \
         (MONTH(?day) AS ?month) ORDER BY ?month",
    ),
    ("minus", "SELECT ?r { ?r b:date '2024-05-05'^^xsd:date MINUS { ?r b:rating ?rating } }"),
    (
        "subquery",
        "SELECT ?p ?label ?n { { SELECT ?p (COUNT(*) AS ?n) { ?o b:product ?l . ?l owl:sameAs ?p \
         } GROUP BY ?p } ?p rdfs:label ?label } ORDER BY DESC(?n) ?p LIMIT 10",
    ),
];
