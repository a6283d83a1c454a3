"""Makes the files of the corpus that no source has as they are."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import yaml
from pyoxigraph import (
    Literal,
    NamedNode,
    Quad,
    QueryBoolean,
    QuerySolutions,
    Store,
    parse,
    serialize,
)

CK25_INSTANCES = "http://ld.company.org/prod-instances/"
# A subject's name starts with its kind. All other kinds go to `products`.
CK25_PARTS = {"empl": "people", "dept": "people", "suppl": "suppliers"}
# In these questions LIMIT cuts through rows that sort alike, so only their number is certain.
CK25_TIED = {29, 46, 50}

SIB_PROJECTS = [
    "Bgee",
    "Cellosaurus",
    "GlyConnect",
    "HAMAP",
    "MetaNetX",
    "OMA",
    "OrthoDB",
    "Rhea",
    "SwissLipids",
    "UniProt",
    "emi",
]
# SHACL has no property for DESCRIBE, so the SIB has one in a namespace of its own.
SIB_QUERY_PROPERTIES = ("#select", "#ask", "#construct", "#describe")


def write_json(path: Path, entries: list[dict[str, object]]) -> None:
    lines = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    path.write_text(f"[\n{lines}\n]\n", encoding="utf-8")


def answer(store: Store, query: str) -> dict[str, object]:
    # Oxigraph has no cast to xsd:int, which two of CK25's queries use.
    result = store.query(query.replace("xsd:int(", "xsd:integer("))
    if isinstance(result, QueryBoolean):
        return {"result": bool(result)}
    assert isinstance(result, QuerySolutions)
    return {
        "columns": [variable.value for variable in result.variables],
        "rows": [[cell(term) for term in row] for row in result],
    }


def cell(term: object) -> str | None:
    return term.value if isinstance(term, NamedNode | Literal) else None


def ck25_queries(questions: Path, ck25: Path) -> None:
    """Writes each question with its reference query, Oxigraph's answer and its vocabulary terms."""
    store = Store()
    store.load(path=ck25 / "prod-inst.ttl")
    document = yaml.safe_load(questions.read_bytes())
    vocabulary = document["dataset"]["defaultNamespace"]
    entries = []
    for question in document["questions"]:
        query = question["query"]["sparql"]
        names = question["classes"] + question["properties"]
        entries.append(
            {
                "id": question["id"],
                "question": question["question"]["en"],
                "query": query,
                **answer(store, query),
                "tied": question["id"] in CK25_TIED,
                "terms": [vocabulary + name[1:] for name in names if name[0] == ":"],
            }
        )
    write_json(ck25 / "queries.json", entries)


def ck25_split(ck25: Path) -> None:
    """Divides the graph into three files, by the kind of each triple's subject."""
    parts: defaultdict[str, set[Quad]] = defaultdict(set)
    for quad in parse(path=ck25 / "prod-inst.ttl"):
        kind = str(quad.subject).removeprefix(f"<{CK25_INSTANCES}").partition("-")[0]
        parts[CK25_PARTS.get(kind, "products")].add(quad)
    (ck25 / "split").mkdir()
    for name, quads in parts.items():
        serialize(sorted(quads, key=str), ck25 / "split" / f"{name}.ttl")


def sib_queries(examples: Path, target: Path) -> None:
    """Lists the text of each project's queries, and keeps Rhea's in their Turtle form too."""
    rhea = target / "examples" / "Rhea"
    rhea.mkdir(parents=True)
    shutil.copy(examples / "prefixes.ttl", rhea.parent)
    for file in (examples / "Rhea").glob("*.ttl"):
        shutil.copy(file, rhea)

    entries: list[dict[str, object]] = [
        {"source": f"{project}/{file.name}", "query": cell(quad.object)}
        for project in SIB_PROJECTS
        for file in sorted((examples / project).glob("*.ttl"))
        for quad in parse(path=file, lenient=True)
        if quad.predicate.value.endswith(SIB_QUERY_PROPERTIES)
    ]
    write_json(target / "queries.json", entries)
