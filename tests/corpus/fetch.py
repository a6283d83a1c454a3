# /// script
# requires-python = ">=3.11"
# dependencies = ["pyoxigraph==0.5.*", "PyYAML==6.*"]
# ///
"""Downloads the public data that the tests and benchmarks read through SPARQLMUX_CORPUS.

docs/conformance.md credits each source and names its licence.
"""

import argparse
import shutil
import sys
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

import derive

TIMEOUT_S = 60
# Files that only `derive` reads. They are not kept.
INPUTS = "inputs"


@dataclass(frozen=True)
class Source:
    """A repository on GitHub. Both tables map a path in it to a path in the corpus."""

    repository: str
    commit: str
    files: dict[str, str] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)


def into(folder: str, *paths: str) -> dict[str, str]:
    return {path: f"{folder}/{PurePosixPath(path).name}" for path in paths}


SOURCES = [
    Source(
        "eccenca/ck25-dataset",
        "c838fcc95b1f7ad98492ccfb9ceacc7c84c5e02c",
        files=into("ck25", "graphs/prod-inst.ttl") | into(INPUTS, "questions.yml"),
    ),
    Source(
        "w3c/rdf-tests",
        "ad541a5f0479f0798608c4801369d97b8e08b36f",
        folders=into("w3c-sparql", "sparql/sparql10", "sparql/sparql11"),
    ),
    Source(
        "w3c/data-shapes",
        "ff9edb9",
        folders={"data-shapes-test-suite/tests": "w3c-shacl"},
    ),
    Source("sib-swiss/sparql-examples", "734ad93", folders=into(INPUTS, "examples")),
    Source(
        "schemaorg/schemaorg",
        "cc71c8e0",
        files=into(
            "published/schemaorg",
            "data/releases/30.0/schemaorg-current-https.ttl",
            "data/releases/30.0/schemaorg-shapes.shacl",
        ),
    ),
    Source(
        "SEMICeu/DCAT-AP",
        "7c531da",
        files=into(
            "published/dcat-ap",
            "releases/3.0.1/shacl/dcat-ap-SHACL.ttl",
            "releases/3.0.1/html/shacl/shapes.ttl",
            "releases/3.0.1/html/examples/example-bee-population.ttl",
        ),
    ),
    Source(
        "BrickSchema/Brick",
        "8067435",
        files=into("published/brick", "examples/soda_brick.ttl"),
    ),
    Source(
        "physh-org/PhySH",
        "1f46b8a",
        files=into("published/physh", "physh_skos_compat.ttl"),
    ),
    Source("oborel/obo-relations", "2b8fb44", files=into("published/ro", "ro.owl")),
    Source(
        "ResearchObject/ro-crate",
        "4b4f939c18022550ae0b992b7ddfb2cb5b2e8608",
        files=into(
            "published/ro-crate",
            "docs/_specification/1.1/ro-crate-metadata.json",
            "docs/_specification/1.1/context.jsonld",
        ),
    ),
]


def save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def download_file(url: str, target: Path) -> None:
    print(url, file=sys.stderr)
    with urlopen(url, timeout=TIMEOUT_S) as reply:
        save(target, reply.read())


def download_folders(url: str, folders: dict[str, str], corpus: Path) -> None:
    print(url, file=sys.stderr)
    with (
        urlopen(url, timeout=TIMEOUT_S) as reply,
        tarfile.open(fileobj=reply, mode="r|gz") as archive,
    ):
        for member in archive:
            # GitHub puts everything into one folder, which is named after the commit.
            path = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            content = archive.extractfile(member) if member.isfile() else None
            if content is None or ".." in path.parts:
                continue
            for folder, target in folders.items():
                if path.is_relative_to(folder):
                    save(corpus / target / path.relative_to(folder), content.read())
    for folder, target in folders.items():
        if not (corpus / target).is_dir():
            raise FileNotFoundError(f"the archive has no folder {folder}")


def build(base_url: str, corpus: Path) -> None:
    for source in SOURCES:
        repository = f"{base_url}/{source.repository}"
        for path, target in source.files.items():
            download_file(f"{repository}/raw/{source.commit}/{path}", corpus / target)
        if source.folders:
            archive = f"{repository}/archive/{source.commit}.tar.gz"
            download_folders(archive, source.folders, corpus)

    inputs = corpus / INPUTS
    derive.ck25_queries(inputs / "questions.yml", corpus / "ck25")
    derive.ck25_split(corpus / "ck25")
    derive.sib_queries(inputs / "examples", corpus / "sib-queries")
    shutil.rmtree(inputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder to create")
    parser.add_argument(
        "--base-url",
        default="https://github.com",
        help="a mirror with GitHub's paths, which may be a file: URL",
    )
    arguments = parser.parse_args()
    folder: Path = arguments.folder.resolve()
    if folder.exists():
        sys.exit(f"{folder} exists: remove it, or name another folder")

    # The folder appears only once it is complete.
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            corpus = Path(scratch) / "corpus"
            build(arguments.base_url.rstrip("/"), corpus)
            corpus.rename(folder)
    except (OSError, tarfile.TarError) as error:
        sys.exit(f"failed: {error}")
    print(f"Done. Set SPARQLMUX_CORPUS to {folder}")


if __name__ == "__main__":
    main()
