"""Reads and writes through a SPARQL endpoint with SPARQLWrapper and rdflib: protocol.py URL TOKEN"""

import sys

import SPARQLWrapper as sw
from rdflib import XSD, Graph, Literal, URIRef
from rdflib.plugins.stores.sparqlstore import SPARQLStore, SPARQLUpdateStore

URL, TOKEN = sys.argv[1:]
TEXT = 'é "quoted"\r\n& <more>'


def wrapper(query, return_format=None, method=sw.GET):
    client = sw.SPARQLWrapper(URL)
    client.setCredentials("anyone", TOKEN)
    client.setMethod(method)
    client.setQuery(query)
    if return_format:
        client.setReturnFormat(return_format)
    return client


def check_sparqlwrapper():
    for number, encoding in enumerate([sw.URLENCODED, sw.POSTDIRECTLY]):
        update = wrapper(
            f"INSERT DATA {{ GRAPH <urn:w> {{ <urn:a> <urn:p> {number} }} }}", method=sw.POST
        )
        update.setRequestMethod(encoding)
        update.query()

    select = "SELECT ?o { GRAPH <urn:w> { ?s ?p ?o } } ORDER BY ?o"
    for method in [sw.GET, sw.POST]:
        rows = wrapper(select, sw.JSON, method).queryAndConvert()["results"]["bindings"]
        assert [row["o"]["value"] for row in rows] == ["0", "1"]
    assert len(wrapper(select).queryAndConvert().getElementsByTagName("result")) == 2
    assert wrapper(select, sw.CSV).queryAndConvert() == b"o\r\n0\r\n1\r\n"
    assert wrapper(select, sw.TSV).queryAndConvert() == b"?o\n0\n1\n"

    for graph, expected in [("urn:w", True), ("urn:other", False)]:
        ask = wrapper("ASK { ?s ?p 1 }", sw.JSON)
        ask.addParameter("default-graph-uri", graph)
        assert ask.queryAndConvert()["boolean"] is expected

    construct = "CONSTRUCT { ?s ?p ?o } { GRAPH <urn:w> { ?s ?p ?o } }"
    for return_format in [None, sw.RDFXML, sw.JSONLD]:
        assert len(wrapper(construct, return_format).queryAndConvert()) == 2
    for return_format in [sw.TURTLE, sw.N3]:
        assert len(Graph().parse(data=wrapper(construct, return_format).queryAndConvert())) == 2

    try:
        wrapper("SELECT {").query()
    except sw.SPARQLExceptions.QueryBadFormed:
        print("SPARQLWrapper works")


def check_rdflib():
    name, subject, predicate = URIRef("urn:r"), URIRef("urn:s"), URIRef("urn:p")
    values = {Literal(TEXT, lang="fr"), Literal("2026-01-31", datatype=XSD.date), URIRef("urn:o")}
    graph = Graph(SPARQLUpdateStore(URL, URL, auth=("anyone", TOKEN)), identifier=name)
    for value in values:
        graph.add((subject, predicate, value))
    assert set(graph.objects(subject, predicate)) == values
    graph.update("INSERT { ?s <urn:q> ?o } WHERE { ?s ?p ?o FILTER isIRI(?o) }")
    assert len(graph) == 4
    graph.remove((None, predicate, URIRef("urn:o")))
    assert len(graph) == 3

    for method in ["GET", "POST", "POST_FORM"]:
        for return_format in ["xml", "json"]:
            store = SPARQLStore(
                URL,
                method=method,
                returnFormat=return_format,
                headers={"Authorization": f"Bearer {TOKEN}"},
            )
            read = Graph(store, identifier=name)
            assert set(read) == set(graph)
            assert read.query("ASK { ?s <urn:q> ?o }").askAnswer
    assert len(graph.query("CONSTRUCT WHERE { ?s ?p ?o }").graph) == 3
    assert name in set(graph.store.contexts())
    print("rdflib works")


check_sparqlwrapper()
check_rdflib()
