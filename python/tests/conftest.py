from pathlib import Path

import pytest

import trivet

SOURCE = Path(__file__).resolve().parents[2]
EX = "http://example.org/"
PREFIXES = f"@prefix : <{EX}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . "
PEOPLE = """
:ada :name "Ada" ; :born 1815 ; :knows :bo, [ :name "Cy" ] .
:bo :name "Bo"@sv ; :born 1901 .
"""
PRODUCT = " ".join(f"?s{i} ?p{i} ?o{i} ." for i in range(16))
ENDLESS = f"SELECT (COUNT(*) AS ?n) {{ {PRODUCT} FILTER(RAND() > 2) }}"


def iri(name):
    return trivet.IRI(EX + name)


def texts(result):
    return [tuple(term and str(term).removeprefix(EX) for term in row) for row in result]


@pytest.fixture
def store():
    with trivet.load(data=PREFIXES + PEOPLE) as store:
        yield store


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRIVET_CACHE_MB", "0")
