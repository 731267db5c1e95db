import csv
import io
import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import pandas
import polars
import pyarrow
import pytest
from conftest import EX, iri, texts

import trivet
from trivet.xsd import XSD

TEXT = pyarrow.large_string()
NATURAL = [
    ("1 007 '5'^^xsd:byte 9223372036854775807", pyarrow.int64(), [1, 7, 5, 2**63 - 1]),
    ("1 9223372036854775808", pyarrow.decimal128(38, 0), [1, 2**63]),
    ("0.1 -2 3.125", pyarrow.decimal128(38, 3), [Decimal("0.1"), -2, Decimal("3.125")]),
    ("1e0 2 '-INF'^^xsd:double", pyarrow.float64(), [1, 2, -math.inf]),
    ("'1.5'^^xsd:float", pyarrow.float32(), [1.5]),
    ("true '0'^^xsd:boolean", pyarrow.bool_(), [True, False]),
    ("'1815-12-10'^^xsd:date", pyarrow.date32(), [date(1815, 12, 10)]),
    ("'12:30:00.5'^^xsd:time", pyarrow.time64("us"), [time(12, 30, 0, 500000)]),
    (
        "'1969-12-31T23:59:59.000001'^^xsd:dateTime",
        pyarrow.timestamp("us"),
        [datetime(1969, 12, 31, 23, 59, 59, 1)],
    ),
    (
        "'2020-01-01T02:00:00+02:00'^^xsd:dateTime",
        pyarrow.timestamp("us", "UTC"),
        [datetime(2020, 1, 1, tzinfo=UTC)],
    ),
    ("'-P1DT1.5S'^^xsd:duration", pyarrow.duration("us"), [-timedelta(1, 1.5)]),
    ("'' 'é\\u0000 and more than twelve'", TEXT, ["", "é\0 and more than twelve"]),
    (":a", TEXT, [EX + "a"]),
]
NOT_NATURAL = [
    "1 'one'",
    ":a 'http://example.org/a'",
    "1 " + "9" * 39,
    "0." + "1" * 20 + " " + "1" * 20,
    "0.1 1e0",
    "9007199254740993 1e0",
    "1 'x'^^xsd:integer",
    "'300'^^xsd:byte",
    "'chat'@fr 'chat' 'قط'@ar--rtl",
    "'chat'@fr 1 :a",
    "'2020-01-01Z'^^xsd:date",
    "'-0044-03-15'^^xsd:date",
    "'2020'^^xsd:gYear",
    "'2020-01-01T00:00:00.0000001Z'^^xsd:dateTime",
    "'2020-01-01T00:00:00Z'^^xsd:dateTime '2020-01-01T00:00:00'^^xsd:dateTime",
    "'P1M'^^xsd:duration",
    "<<( :a :b 'c\"\\n'@en )>> :a",
]
CONVERSIONS = [trivet.Result.to_arrow, trivet.Result.to_pandas, trivet.Result.to_polars]


def column(store, values):
    return store.query(f"SELECT ?x {{ VALUES ?x {{ {values} UNDEF }} }}")


@pytest.mark.parametrize(("written", "arrow_type", "values"), NATURAL)
def test_a_column_gets_its_natural_type(store, written, arrow_type, values):
    result = column(store, written)
    table = result.to_arrow()
    table.validate(full=True)
    assert table.schema == pyarrow.schema({"x": arrow_type})
    assert table["x"].to_pylist() == [*values, None]
    assert [row.to_dict()["x"] for row in result] == [*values, None]
    for convert in CONVERSIONS:
        assert store.query("SELECT * {}", values=convert(result)).to_arrow()["x"].to_pylist() == [
            *values,
            None,
        ]


@pytest.mark.parametrize("written", NOT_NATURAL)
@pytest.mark.parametrize("convert", CONVERSIONS)
def test_any_other_column_keeps_every_term(store, written, convert):
    result = column(store, written)
    result.to_arrow().validate(full=True)
    assert result.to_arrow()["x"].type == TEXT
    assert list(store.query("SELECT * {}", values=convert(result))) == list(result)


def test_companions_say_what_text_stands_for(store):
    assert column(store, "'chat'@fr 'cat'").to_arrow().to_pydict() == {
        "x": ["chat", "cat", None],
        "x.language": ["fr", None, None],
    }
    assert column(store, "007 :a 'b'").to_arrow().to_pydict() == {
        "x": ["007", EX + "a", "b", None],
        "x.datatype": [XSD + "integer", None, XSD + "string", None],
    }


@pytest.mark.parametrize("memory", [0, 8 << 20], ids=["in memory", "in a file"])
def test_the_odd_value_may_come_last(memory):
    with trivet.Store(memory=memory) as store:
        numbers = " ".join(map(str, range(400)))
        result = store.query(
            f"""SELECT ?n ?text {{ {{ VALUES ?a {{ {numbers} }} VALUES ?b {{ {numbers} }}
            BIND(?a * 400 + ?b AS ?n) BIND(CONCAT("row ", STR(?n)) AS ?text) }}
            UNION {{ BIND("last" AS ?n) }} }}"""
        )
    table = result.to_arrow()
    assert table["n"].num_chunks > 1
    assert table["n"].to_pylist() == [str(row.n) for row in result]
    assert set(table["n"].to_pylist()) == {*map(str, range(160000)), "last"}
    del result
    assert len(set(table["text"].to_pylist())) == 160001


def test_each_library_reads_a_result(store):
    people = store.query(
        "SELECT ?s ?born { ?s :name [] OPTIONAL { ?s :born ?born } } ORDER BY ?born"
    )
    assert people.to_pandas()["born"].tolist() == [pandas.NA, 1815, 1901]
    assert polars.DataFrame(people)["s"][0].startswith("_:")
    assert duckdb.sql("SELECT sum(born) FROM people").fetchall() == [(3716,)]
    for convert in CONVERSIONS:
        assert convert(store.query("SELECT ?a ?b { ?a :none ?b }")).shape == (0, 2)


def test_a_frame_is_the_values_of_every_form_of_request(store):
    frame = pandas.DataFrame({"who": [EX + "ada", EX + "di", EX + "bo"], "bonus": [1, 2, 3]})[::2]
    given = {"values": frame, "iris": "who"}
    query = "SELECT ?sum { ?who :born ?year BIND(?year + ?bonus AS ?sum) } ORDER BY ?sum"
    assert texts(store.query(query, **given)) == [("1816",), ("1904",)]
    assert len(store.query("SELECT * { SELECT ?who { ?who :knows [] } }", **given)) == 2
    assert len(store.query("CONSTRUCT WHERE { ?who :name ?name }", **given)) == 2
    assert len(store.query("DESCRIBE ?who", **given)) >= 6
    assert store.update(
        "DELETE WHERE { ?who :name ?n } ; INSERT { ?who :b ?bonus } WHERE {}", **given
    ) == (2, 2)
    with pytest.raises(trivet.InvalidError, match="no WHERE"):
        store.update("INSERT DATA { :a :b :c }", **given)


SPREADSHEET = '\ufeffid,First name,age\r\n1,"Ada ""} DROP ALL",36\r\n2,Bo,\r\n'
TEMPLATE = """CONSTRUCT { ?person :name ?First_name ; :facts [ :age ?years ] }
WHERE { BIND(IRI(CONCAT(STR(:), STR(?id))) AS ?person) BIND(xsd:integer(?age) AS ?years) }"""


@pytest.mark.parametrize(
    "read",
    [
        lambda text: pandas.read_csv(io.StringIO(text)),
        lambda text: polars.read_csv(text.encode()),
        lambda text: csv.DictReader(io.StringIO(text)),
    ],
)
def test_a_csv_file_gets_in_by_a_template(store, read):
    assert store.insert(TEMPLATE, values=read(SPREADSHEET), graph=iri("g")).added == 5
    query = "SELECT * FROM :g { ?s :name ?name OPTIONAL { ?s :facts/:age ?age } } ORDER BY ?s"
    assert texts(store.query(query)) == [("1", 'Ada "} DROP ALL', "36"), ("2", "Bo", None)]


@pytest.mark.parametrize(
    ("value", "arrow_type", "text", "datatype"),
    [
        (-128, pyarrow.int8(), "-128", "integer"),
        (2**64 - 1, pyarrow.uint64(), "18446744073709551615", "integer"),
        (Decimal("-1.50"), pyarrow.decimal64(5, 2), "-1.5", "decimal"),
        (math.nan, pyarrow.float64(), "NaN", "double"),
        (date(1969, 12, 31), pyarrow.date64(), "1969-12-31", "date"),
        (-1, pyarrow.timestamp("ns", "Asia/Tokyo"), "1969-12-31T23:59:59.999999999Z", "dateTime"),
        (61, pyarrow.time32("s"), "00:01:01", "time"),
        (-1500, pyarrow.duration("ms"), "-PT1.5S", "dayTimeDuration"),
        (b"\xff", pyarrow.binary(), "/w==", "base64Binary"),
        ("short", pyarrow.string_view(), "short", "string"),
        ("red", pyarrow.dictionary(pyarrow.int8(), pyarrow.string()), "red", "string"),
    ],
)
def test_each_type_of_arrows_has_its_literal(store, value, arrow_type, text, datatype):
    table = pyarrow.table({"x": pyarrow.array([value, None, value], arrow_type)}).slice(1)
    rows = store.query("SELECT * {}", values=table)
    assert [row.x for row in rows] == [None, trivet.Literal(text, XSD + datatype)]


@pytest.mark.parametrize(
    ("columns", "iris", "words"),
    [
        ({"x": [[1]]}, (), "column x has a type"),
        ({"a b": [1], "a-b": [2]}, (), r"both be \?a_b"),
        ({"x": [EX, "no IRI"]}, "x", "row 2 of the column x"),
        ({"x": [1]}, "y", 'no column "y"'),
        ({"x": [EX], "x.language": ["en"]}, "x", "gives an IRI a language"),
        ({"x": ["a"], "x.language": ["no tag"]}, (), "not a language tag"),
    ],
)
def test_a_frame_that_will_not_do_is_refused_by_its_cause(store, columns, iris, words):
    with pytest.raises(trivet.Error, match=words):
        store.query("SELECT * {}", values=pyarrow.table(columns), iris=iris)


def test_a_key_that_is_missing_matches_nothing_by_accident(store):
    delete = "DELETE WHERE { ?s :born ?year }"
    for columns, words in ({"Year": [1815]}, "none of"), ({"year": [1815, None]}, "row 2 has no"):
        with pytest.raises(trivet.InvalidError, match=words):
            store.update(delete, values=pyarrow.table(columns))
    indexed = pandas.DataFrame({"note": "x"}, pandas.RangeIndex(1815, 1817, name="year"))
    assert store.update(delete, values=indexed) == (0, 1)
    assert store.update(delete, values=[]) == (0, 0)


def test_a_template_that_makes_nothing_is_warned_of(store):
    with pytest.warns(trivet.TrivetWarning, match="where an IRI must"):
        store.insert("CONSTRUCT { ?who a :Person } {}", values=[{"who": EX + "ada"}])


def test_values_that_only_look_like_others(store):
    for values in (
        pandas.DataFrame({"x": [pandas.Period("2020-01")]}),
        duckdb.sql(f"SELECT {2**127 - 1}::HUGEINT AS x"),
    ):
        with pytest.raises(trivet.Error, match=r"period|38 digits"):
            store.query("SELECT * {}", values=values)
    records = [{"x": x} for x in (math.nan, pandas.NaT, pandas.Timedelta(1500, "ns"))]
    assert texts(store.query("SELECT * {}", values=records))[1:] == [(None,), ("P0DT0.0000015S",)]
