"""The four studies. Each yields named figures: a table, and perhaps a chart."""
from collections.abc import Iterator
from dataclasses import dataclass

import datasets
from charts import bar_chart, line_chart
from measurements import Bench, Comparison
from tables import array_table, time_table, work_table


@dataclass
class Figure:
    name: str
    table: str
    chart: str = ""


@dataclass
class Scale:
    payment_triples: list[int]
    people: int
    chain_width: int
    documents: int
    timeout: float


FULL = Scale([10**4, 10**5, 10**6, 10**7], 500_000, 200_000, 500_000, timeout=3)
QUICK = Scale([10**4, 10**5], 5_000, 2_000, 5_000, timeout=0.2)


def short(count: int) -> str:
    return f"{count / 10**6:g}M" if count >= 10**6 else f"{count / 10**3:g}k"


def lines(name: str, title: str, x_label: str, comparisons: list[Comparison]) -> Figure:
    return Figure(name, time_table(x_label, comparisons), line_chart(title, x_label, comparisons))


def require_rows(comparisons: list[Comparison], rows: int) -> None:
    for each in comparisons:
        if any(run.finished and run.rows != rows for run in each.runs.values()):
            raise SystemExit(f"{each.label}: the answer should have {rows} rows")


def payments(bench: Bench, scale: Scale) -> Iterator[Figure]:
    pattern = """VALUES ?department { :department3 :department7 }
        ?employee :worksFor ?department . ?payment :paidTo ?employee ."""
    paid, itemised = [], []
    for triples in scale.payment_triples:
        with bench.store(datasets.payments(triples)) as store:
            paid.append(bench.compare(
                store, short(triples), f"SELECT ?amount {{ {pattern} ?payment :amount ?amount }}"))
            itemised.append(bench.compare(
                store, short(triples),
                f"SELECT ?n {{ {pattern} ?item :itemOf ?payment ; :quantity ?n }}"))
    require_rows(paid, 2 * datasets.STAFF * datasets.PAYMENTS)
    require_rows(itemised, 2 * datasets.STAFF * datasets.PAYMENTS * datasets.ITEMS)
    yield lines("payments", "The payments of two departments", "triples", paid)
    yield lines("payment-items", "The payment items of two departments", "triples", itemised)
    yield Figure("payments-work", work_table(paid))
    yield Figure("arrays", array_table(paid))


def friends(bench: Bench, scale: Scale) -> Iterator[Figure]:
    paths = {str(depth): "/".join([":knows"] * depth) for depth in range(1, 9)}
    count = "SELECT (COUNT(DISTINCT ?friend) AS ?n)"
    with bench.store(datasets.friends(scale.people)) as store:
        found = [bench.compare(store, label, f"{count} {{ :person1 {path} ?friend }}")
                 for label, path in {**paths, "any": ":knows+"}.items()]
    title = f"Friends of friends among {short(scale.people)} people"
    yield Figure("friends", time_table("depth", found), line_chart(title, "depth", found[:-1]))


def chains(bench: Bench, scale: Scale) -> Iterator[Figure]:
    def query(first: str, joins: int, offset: int) -> str:
        steps = " ".join(f"?n{i} :next{i + 1} ?n{i + 1} ." for i in range(offset, offset + joins))
        return f"SELECT (COUNT(*) AS ?n) {{ {first} . {steps} }}"

    lengths = range(2, datasets.LAYERS)
    with bench.store(datasets.chains(scale.chain_width)) as store:
        few = [bench.compare(store, str(n), query("?n0 a :Start", n, 0)) for n in lengths]
        every = [bench.compare(store, str(n), query("?n0 :next1 ?n1", n, 1)) for n in lengths]
    yield lines("chains-few", f"Chains from {datasets.CHAIN_STARTS} starts", "joins", few)
    yield lines("chains-all", f"Chains from all {short(scale.chain_width)} starts", "joins", every)


def bulk_work(bench: Bench, scale: Scale) -> Iterator[Figure]:
    queries = {
        "orphans": """SELECT (COUNT(*) AS ?n) { ?d a :Document
            FILTER NOT EXISTS { ?d :cites ?other } FILTER NOT EXISTS { ?other :cites ?d } }""",
        "integer range": """SELECT (COUNT(*) AS ?n) { ?d a :Document ; :score ?score
            FILTER(?score >= 2000 && ?score < 7000) }""",
        "substring": """SELECT (COUNT(*) AS ?n) { ?d a :Document ; :title ?title
            FILTER CONTAINS(?title, "lummor") }""",
        "aggregate": """SELECT ?year (AVG(?score) AS ?mean) (COUNT(*) AS ?n)
            { ?d :year ?year ; :score ?score ; :cites ?other } GROUP BY ?year""",
    }
    with bench.store(datasets.documents(scale.documents)) as store:
        found = [bench.compare(store, label, query) for label, query in queries.items()]
    title = f"Work on all of {short(scale.documents)} documents"
    yield Figure("bulk", time_table("query", found), bar_chart(title, found))


STUDIES = {"payments": payments, "friends": friends, "chains": chains, "bulk": bulk_work}
