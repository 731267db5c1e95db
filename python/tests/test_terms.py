import math
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy
import pytest
import rdflib

import trivet
from trivet.terms import as_term
from trivet.xsd import XSD


@pytest.mark.parametrize(
    "value",
    [
        "\0é\U0001f600",
        True,
        pytest.param(-(10**5000), id="huge"),
        0.1,
        1e300,
        -math.inf,
        Decimal("1E-50"),
        date(1, 2, 3),
        time(1, 2, 3, 4),
        datetime(2020, 1, 2, tzinfo=UTC),
        datetime(2020, 1, 2, tzinfo=timezone(timedelta(seconds=90))),
        timedelta(),
        timedelta(seconds=10),
        timedelta(-1, 5, 6),
        b"\0\xff",
    ],
)
def test_a_value_comes_back_as_it_went(store, value):
    ((term, is_valid),) = store.query("SELECT ?x (?x = ?x AS ?valid) {}", values=[{"x": value}])
    assert (type(term.value), term.value) == (type(value), value)
    assert is_valid.value is True


@pytest.mark.parametrize(
    ("text", "datatype"),
    [
        ("1_0", "integer"),
        ("٣", "integer"),
        ("infinity", "double"),
        ("1e3", "decimal"),
        ("2020-02-30", "date"),
        ("2020-01-01Z", "date"),
        ("2020-01-01T00:00:00.0000001", "dateTime"),
        ("P1M", "duration"),
        ("P9999999999D", "duration"),
    ],
)
def test_what_python_cannot_hold_exactly_stays_text(text, datatype):
    assert trivet.Literal(text, XSD + datatype).value == text


def test_rdflibs_terms_are_not_taken_for_strings():
    assert as_term(rdflib.URIRef("a:b")) == trivet.IRI("a:b")
    assert as_term(rdflib.Literal(1)) == as_term(1) == as_term(numpy.int8(1))
    for value in rdflib.BNode(), object(), Decimal("NaN"), numpy.timedelta64(5, "ns"):
        with pytest.raises(TypeError):
            as_term(value)
