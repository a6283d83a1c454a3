//! Queries on the shop.

/// Each query with its name. One with a LIMIT and no order selects a subject first.
pub const QUERIES: &[(&str, &str)] = &[
    (
        "star",
        "SELECT ?label ?maker ?feature { g:Product3 rdfs:label ?label ; b:producer ?m ; b:feature \
         ?f . ?m rdfs:label ?maker . ?f rdfs:label ?feature }",
    ),
    (
        "star-filter",
        "SELECT ?p ?label { ?p a g:Type40 ; b:num1 ?n ; rdfs:label ?label FILTER(?n > 1000) } \
         ORDER BY ?label ?p LIMIT 10",
    ),
    (
        "chain",
        "SELECT ?o ?price ?name { ?p b:producer g:Producer7 . ?l owl:sameAs ?p . ?o b:product ?l \
         ; b:price ?price ; b:vendor ?v . ?v rdfs:label ?name }",
    ),
    (
        "cheapest",
        "SELECT ?o ?price { ?l owl:sameAs g:Product3 . ?o b:product ?l ; b:vendor ?v ; \
         b:deliveryDays ?d ; b:price ?price . ?v b:country g:US FILTER(?d <= 15) } ORDER BY \
         ?price ?o LIMIT 10",
    ),
    (
        "optional",
        "SELECT ?label ?o ?price ?r ?rating { g:Product3 rdfs:label ?label OPTIONAL { ?l \
         owl:sameAs g:Product3 . ?o b:product ?l ; b:price ?price ; b:vendor ?v . ?v b:country \
         g:DE } OPTIONAL { ?k owl:sameAs g:Product3 . ?r b:reviewFor ?k OPTIONAL { ?r b:rating \
         ?rating } } }",
    ),
    (
        "filter",
        "SELECT ?o ?price ?label { ?o b:price ?price ; b:product ?l . ?l owl:sameAs ?p . ?p \
         rdfs:label ?label FILTER(?price < 15) }",
    ),
    (
        "not-exists",
        "SELECT ?p { ?p a g:Type40 FILTER NOT EXISTS { ?l owl:sameAs ?p . ?r b:reviewFor ?l } }",
    ),
    (
        "path",
        "SELECT (COUNT(?o) AS ?n) { ?t rdfs:subClassOf+ g:Type7 . ?p a ?t . ?o \
         b:product/owl:sameAs ?p }",
    ),
    (
        "sameas-path",
        "SELECT ?x ?label { <http://vendor0.example/Product3> (owl:sameAs|^owl:sameAs)+ ?x . ?x \
         rdfs:label ?label }",
    ),
    (
        "similar",
        "SELECT DISTINCT ?p ?label { g:Product3 b:feature ?f ; b:num1 ?a . ?p b:feature ?f ; \
         b:num1 ?c ; rdfs:label ?label FILTER(?p != g:Product3 && ?c < ?a + 120 && ?c > ?a - 120) \
         } ORDER BY ?label ?p LIMIT 5",
    ),
    ("limit-spo", "SELECT ?s ?p ?o { ?s ?p ?o } LIMIT 10"),
    (
        "limit-star",
        "SELECT ?o ?price ?d { ?o a b:Offer ; b:price ?price ; b:deliveryDays ?d } LIMIT 10",
    ),
    (
        "limit-chain",
        "SELECT ?o ?price ?label { ?o b:price ?price ; b:product ?l . ?l owl:sameAs ?p . ?p \
         rdfs:label ?label } LIMIT 10",
    ),
    (
        "limit-optional",
        "SELECT ?r ?title ?rating { ?r b:title ?title OPTIONAL { ?r b:rating ?rating } } LIMIT 10",
    ),
    ("limit-explore", "SELECT ?s ?t ?p ?o { ?s a ?t ; ?p ?o } LIMIT 10"),
    ("ask", "ASK { ?o b:product ?l . ?l owl:sameAs ?p . ?p b:producer ?m }"),
    ("top10", "SELECT ?o ?price { ?o b:price ?price } ORDER BY DESC(?price) ?o LIMIT 10"),
    (
        "top10-join",
        "SELECT ?o ?price ?label { ?o b:price ?price ; b:product ?l . ?l owl:sameAs ?p . ?p \
         rdfs:label ?label } ORDER BY DESC(?price) ?o LIMIT 10",
    ),
    ("distinct", "SELECT DISTINCT ?type { ?s a ?type }"),
    ("count-class", "SELECT (COUNT(*) AS ?n) { ?o a b:Offer }"),
    (
        "group-vendor",
        "SELECT ?v (COUNT(*) AS ?n) (AVG(?price) AS ?mean) { ?o b:vendor ?v ; b:price ?price } \
         GROUP BY ?v",
    ),
    (
        "group-join",
        "SELECT ?c (COUNT(*) AS ?n) (AVG(?x) AS ?mean) { ?r b:rating ?x ; b:reviewFor ?l . ?l \
         owl:sameAs ?p . ?p b:producer ?m . ?m b:country ?c } GROUP BY ?c",
    ),
    ("count-all", "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"),
    ("predicates", "SELECT DISTINCT ?p { ?s ?p ?o }"),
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
