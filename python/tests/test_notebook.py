import pytest
from conftest import iri
from jupyter_client.manager import start_new_kernel

import trivet

MANY = "".join(f"<a:{n}> <a:b> {n} .\n" for n in range(1000))


def test_data_is_shown_as_text(store):
    store.add([(iri("a"), iri("b"), "<script>$x$\x1b" + "long " * 100)])
    result = store.query("SELECT ?o { :a :b ?o }")
    assert "&lt;script&gt;<span>$</span>x" in result._repr_html_()
    assert len(result._repr_html_()) < 500
    assert "\x1b" not in repr(result)
    many = store.query("SELECT * { ?a ?b ?c . ?d ?e ?f }")._repr_html_()
    assert (many.count("<tr>"), "the first 20 of 64 rows" in many) == (21, True)


def test_progress_is_reported_and_can_stop_a_load(store):
    seen = []
    trivet.load(data=MANY, progress=seen.append)
    assert seen[-1].statements == 1000
    with pytest.raises(ZeroDivisionError):
        store.load(data=MANY, progress=lambda _: 1 / 0)
    assert store.stats()["default_triples"] == 7


def test_a_kernel_shows_a_bar_and_a_table():
    manager, client = start_new_kernel()
    shown = []
    try:
        client.execute_interactive(
            f"import trivet; trivet._notebook.QUIET_SECONDS = 0\n"
            f"trivet.load(data={MANY!r}).query('SELECT * {{ ?s ?p 7 }}')",
            output_hook=lambda message: shown.append(message["content"].get("data", {})),
            timeout=120,
        )
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    pages = [data["text/html"] for data in shown if "text/html" in data]
    assert pages[0].startswith("<progress")
    assert "a:7</td>" in pages[-1]
