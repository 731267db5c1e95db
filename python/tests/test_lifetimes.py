"""Threads, signals, forks, and objects that outlive their store."""

import asyncio
import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ENDLESS, EX, PEOPLE, PREFIXES, iri

import trivet

ALL = "SELECT * { ?s ?p ?o }"


def run(program):
    """A process of its own can take signals, fork and exit."""
    start = f"""
import os, signal, sys, threading, time, trivet
store = trivet.Store("a.db")
store.load(data={PREFIXES + PEOPLE!r})
ENDLESS, ALL = {ENDLESS!r}, {ALL!r}
async def in_a_task():
    store.query(ENDLESS)
def await_call():
    while not store._connection._calls:
        time.sleep(0.001)
    time.sleep(0.05)
"""
    done = subprocess.run(
        [sys.executable, "-c", start + program], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.parametrize(
    "work",
    [
        "store.query(ENDLESS)",
        "next(store.stream(ENDLESS))",
        "import asyncio; asyncio.run(in_a_task())",
        "store.update('CLEAR NAMED; INSERT { :a :b ?n } WHERE { ' + ENDLESS + ' }')",
        "store.query(ENDLESS.replace('RAND()', ':f(?o0, ?o15)'))",
    ],
)
def test_ctrl_c_cancels_and_the_store_lives_on(work):
    assert run(f"""
store.function("{EX}f")(lambda a, b: 0)
threading.Thread(target=lambda: (await_call(), os.kill(os.getpid(), signal.SIGINT))).start()
try:
    {work}
except KeyboardInterrupt:
    print(len(store.query(ALL)))
""") == ["7"]


@pytest.mark.parametrize("stop", [trivet.Store.cancel, trivet.Store.close])
def test_another_thread_runs_meanwhile_and_can_stop_a_query(store, stop):
    begun = threading.Event()
    store.function(EX + "begin")(lambda: begun.set() or 1)
    query = ENDLESS.replace("{", "{ { SELECT (:begin() AS ?begun) {} } FILTER(BOUND(?begun)) ", 1)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(store.query, query)
        assert begun.wait(60)
        assert len(store.query(ALL)) == 7
        stop(store)
        assert type(running.exception(60)) is trivet.CancelledError


def test_threads_have_transactions_of_their_own(store):
    def count_up(_):
        with store.transaction():
            (row,) = store.query("SELECT ?year { :ada :born ?year }")
            store.remove([(iri("ada"), iri("born"), row.year)])
            store.add([(iri("ada"), iri("born"), row.year.value + 1)])
        return len(store.query(ALL))

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(count_up, range(185))) == {7}
    assert store.query("ASK { :ada :born 2000 }")


def test_a_transaction_is_not_joined_or_waited_for_by_its_own_thread():
    async def write(store):
        store.update("CLEAR ALL")

    async def hold(store):
        with store.transaction():
            with pytest.raises(trivet.InvalidError, match="another task"):
                await asyncio.create_task(write(store))
            with pytest.raises(trivet.InvalidError, match="another Store"):
                await write(trivet.Store("./a.db"))

    asyncio.run(hold(trivet.Store("a.db")))


def test_what_outlives_its_store_is_right_or_refuses(store):
    result = store.query(ALL)
    rows, stream = list(result), store.stream("SELECT * { ?a ?b ?c . ?d ?e ?f }")
    capsule, unread = result.__arrow_c_stream__(), store.stream(ALL)
    with pytest.raises(trivet.ClosedError), store.transaction():
        store.close()
    assert list(result) == rows
    assert len(result.to_pandas()) == 7
    for use in store.stats, lambda: next(stream):
        with pytest.raises(trivet.ClosedError):
            use()
    del capsule, unread
    store.close()


def test_a_store_that_is_dropped_is_closed():
    def drop():
        store = trivet.Store("a.db")
        store.function(EX + "f")(lambda: store)
        store.update("INSERT DATA { <a:a> <a:b> 1 }")
        store.cycle = store.stream(ALL)

    drop()
    gc.collect()
    assert os.listdir() == ["a.db"]


def test_a_child_refuses_the_parents_store_and_opens_its_own():
    assert run("""
many = "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o }"
size, result, stream = len(store.export(many)), store.query(ALL), store.stream(many)
if not os.fork():
    for use in lambda: store.query(ALL), lambda: next(stream):
        try:
            use()
        except trivet.ClosedError:
            print("refused")
    own = trivet.Store("a.db")
    print(len(list(result)), len(own.export(many)) == size)
    print(own.update("INSERT DATA { :a :b 1 }").added)
    sys.exit()
print(os.wait()[1], len(store.query(ALL)), len(list(stream)))
store.check()
""") == ["refused", "refused", "7", "True", "1", "0", "8", str(7**5)]


def test_a_child_of_a_busy_parent_refuses_and_an_exit_does_not_wait():
    assert run("""
def work():
    try:
        store.query(ENDLESS)
    except trivet.CancelledError:
        pass
threading.Thread(target=work, daemon=True).start()
await_call()
if not os.fork():
    try:
        trivet.Store()
    except trivet.ClosedError as error:
        print("spawn" in str(error))
    sys.exit()
print(os.wait()[1])
""") == ["True", "0"]


def test_no_library_of_data_frames_is_needed():
    assert (
        run("""
list(store.query(ALL, values=[{"o": 1815}])), store.query(ALL).__arrow_c_stream__()
print(*{"numpy", "pandas", "polars", "pyarrow", "pycparser", "rdflib"} & sys.modules.keys())
""")
        == []
    )
