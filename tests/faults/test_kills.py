#!/usr/bin/python3
"""kill -9 at random moments: test_kills.py [KILLS [SEED]]

Each piece of work turns the store's set of batches into another. Once it has been acknowledged,
only the new set is right; if it was killed before, the old one is too. The next piece of work often
finds the store just as the kill left it, or after its file alone has been renamed, linked, replaced
by another store or overwritten with a backup.
"""
import collections
import concurrent.futures
import http.client
import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from running import PROGRAM, Server, batch, batches_in, must, run, write_parts

INDEXES = ["text", "geo"]
WGS84 = "http://www.w3.org/2003/01/geo/wgs84_pos#"
# Their conclusions are in no batch, and only `check` compares them with the rules.
RULES = f"""CONSTRUCT {{ ?s a <urn:Place> }} WHERE {{ ?s <urn:at> ?point }}
CONSTRUCT {{ ?s a <urn:Lost> }} WHERE {{ ?s a <urn:Place> MINUS {{ ?s <{WGS84}lat> ?lat }} }}
CONSTRUCT {{ ?s <urn:size> ?size }}
WHERE {{ ?s ?p ?o FILTER(STRSTARTS(STR(?p), "urn:batch:")) BIND(STRLEN(STR(?o)) AS ?size) }}"""
KILLS_FOR_ONE_STORE = 25
LARGE_FIRST_LOAD = 500000  # From this size on, a first load does without the WAL.


def places(number):
    """Geometries of both kinds. They are in no batch, and only `check` compares them with their
    index."""
    wkt = "<http://www.opengis.net/ont/geosparql#wktLiteral>"
    for i in range(100):
        yield f'<urn:place:{number}:{i}> <urn:at> "POINT({i} 0.{number})"^^{wkt} .\n'
        yield f'<urn:place:{number}:{i}> <{WGS84}lat> "0.{number}" .\n'
        yield f'<urn:place:{number}:{i}> <{WGS84}long> "{i}" .\n'


class Life:
    """One store, from before its creation on."""

    def __init__(self, folder, chance, durations, kills, moves):
        self.chance, self.durations, self.kills, self.moves = chance, durations, kills, moves
        self.home, self.spill, self.input = (Path(folder, name) for name in ("home", "tmp", "in"))
        self.home.mkdir()
        self.spill.mkdir()
        self.store = self.home / "store.db"
        self.numbers = itertools.count()
        self.possible = [{}]
        self.backup, self.backed_up = Path(folder, "backup.db"), None

    def attempt(self, kind, change, *words):
        """The first of a kind runs to its end, which shows how long the others may be given."""
        began = time.monotonic()
        process = subprocess.Popen([PROGRAM, *words], stdout=subprocess.DEVNULL,
                                   stderr=subprocess.PIPE, env={**os.environ, "TMPDIR": self.spill})
        if kind in self.durations:
            time.sleep(self.durations[kind] * self.chance.uniform(0.1, 1.1))
            process.kill()
        complaint = process.communicate()[1]
        changed = [change(state) for state in self.possible]
        if process.returncode == -signal.SIGKILL:
            self.kills[kind] += 1
            self.durations[kind] *= 1.05
            self.possible += changed
        else:
            assert process.returncode == 0, (words, complaint)
            self.durations[kind] = time.monotonic() - began
            self.possible = changed

    def load(self, kind="load", size=2000, *flags):
        number = next(self.numbers)
        self.attempt(kind, lambda state: {**state, number: size}, "load", self.store,
                     write_parts(self.input, batch(number, size), places(number)),
                     "--format", "ntriples", *flags)

    def spilling_load(self):
        self.load("spilling load", 15000, "--memory", "4M")

    def update(self):
        """Two operations, so that half of it would show."""
        number, gone = next(self.numbers), min(self.possible[-1], default=-1)
        write_parts(self.input, f"DELETE WHERE {{ ?s <urn:batch:{gone}> ?o }} ; INSERT DATA {{",
                    batch(number, 500), places(number),
                    f'}} ; DELETE WHERE {{ ?s <{WGS84}lat> "0.{gone}" }}')
        self.attempt("update", lambda state: {k: v for k, v in state.items() if k != gone}
                     | {number: 500}, "update", self.store, "--file", self.input)

    def compact(self):
        if all(self.possible):
            self.attempt("compact", dict, "compact", self.store)

    def index(self):
        """Mostly creates one, so that the other kinds of work have indexes to keep up."""
        if all(self.possible):
            flags = ["--drop"] if self.chance.random() < 0.15 else []
            self.attempt("index", dict, "index", self.store, self.chance.choice(INDEXES), *flags)

    def set_rules(self):
        """The words of a command that mostly gives the store rules, and else takes them away."""
        rules = write_parts(self.input, RULES) if self.chance.random() < 0.85 else "none"
        return "reason", self.store, "--rules", rules

    def reason(self):
        if all(self.possible):
            self.attempt("reason", dict, *self.set_rules())

    def serve(self):
        """Several clients make the server group its commits. Sometimes the store is renamed
        under it, and it must then refuse to write."""
        renamed = self.new_name() if self.chance.random() < 0.3 else None
        ending = self.chance.choice([signal.SIGKILL, signal.SIGTERM if renamed else signal.SIGKILL])
        clients, acknowledged = self.chance.choice([1, 6]), {}
        with Server(self.store) as server:
            def interfere():
                if renamed:
                    self.store = self.store.rename(renamed)
                    self.moves["rename under a server"] += 1
                    time.sleep(0.005)
                server.process.send_signal(ending)

            def keep_inserting():
                """Returns the batch that got no answer."""
                for number in self.numbers:
                    try:
                        server.insert(number, 20)
                    except (OSError, http.client.HTTPException) as failure:
                        assert renamed or not hasattr(failure, "code"), failure
                        return number
                    acknowledged[number] = 20

            killer = threading.Timer(self.chance.uniform(0, 0.15), interfere)
            killer.start()
            with concurrent.futures.ThreadPoolExecutor(clients) as pool:
                unanswered = [pool.submit(keep_inserting) for _ in range(clients)]
            killer.join()
            assert server.process.wait() == (-ending if ending == signal.SIGKILL else 0)
        self.kills["server" if clients == 1 else "server with groups"] += ending == signal.SIGKILL
        self.possible = [state | acknowledged for state in self.possible]
        for client in unanswered:
            self.possible += [state | {client.result(): 20} for state in self.possible]

    def new_name(self):
        return self.home / f"{next(self.numbers)}.db"

    def rename(self):
        self.store = self.store.rename(self.new_name())

    def link(self):
        links = [path for path in self.home.glob("*.db") if path != self.store]
        if not links:
            links.append(self.new_name())
            links[0].hardlink_to(self.store)
        self.store = links[0]

    def replace(self):
        number, other = next(self.numbers), self.new_name()
        must("load", other, write_parts(self.input, batch(number, 300)), "--format", "ntriples")
        other.rename(self.store)
        for link in set(self.home.glob("*.db")) - {self.store}:
            link.unlink()
        self.possible = [{number: 300}]

    def restore(self):
        if self.backed_up is not None:
            shutil.copyfile(self.backup, self.store)
            self.possible = [self.backed_up]

    def move(self):
        """An unfinished first load needs its journal, and has nothing acknowledged to lose."""
        if all(self.possible):
            action = self.chance.choice([self.rename, self.link, self.replace, self.restore])
            action()
            self.moves[action.__name__] += 1

    def verify(self):
        assert not os.listdir(self.spill)
        if {} in self.possible and run("stats", self.store).status:
            must("load", self.store, os.devnull, "--format", "ntriples")  # It was never created.
        found = batches_in(self.store)
        assert found in self.possible, (found, self.possible)
        self.possible = [found]
        searched = must("query", self.store, "SELECT (COUNT(*) AS ?n) { ?o bif:contains 'of' }")
        assert int(searched.out.split()[1]) == sum(found.values()), (searched, found)
        if found and self.chance.random() < 0.5:
            must("index", self.store, self.chance.choice(INDEXES))
        if found and self.chance.random() < 0.3:
            must(*self.set_rules())
        if self.backed_up is None or self.chance.random() < 0.2:
            self.backup.unlink(missing_ok=True)
            must("backup", self.store, self.backup)
            self.backed_up = found

    def live(self, until, large):
        if large:
            self.load("large first load", LARGE_FIRST_LOAD)
        while self.kills.total() < until:
            self.chance.choice([self.load, self.spilling_load, self.update, self.update,
                                self.compact, self.index, self.reason, self.serve])()
            while self.chance.random() < 0.4:
                self.move()
            if len(self.possible) > 4 or self.chance.random() < 0.5:
                self.verify()
        self.verify()
        must("update", self.store, "CLEAR ALL")
        # Only the logs that were set aside may remain.
        left = [path.name for path in self.home.glob(self.store.name + "-*")]
        assert all(re.search(r"-wal\.\d+$", name) for name in left), left


def main(wanted=30, seed=1):
    chance, durations = random.Random(seed), {}
    kills, moves = collections.Counter(), collections.Counter()
    while kills.total() < wanted:
        # Short lives put more of the kills into a creation or a first load.
        large = wanted > 100 and chance.random() < 0.25
        span = 1 if large else chance.choice([2, KILLS_FOR_ONE_STORE])
        with tempfile.TemporaryDirectory() as folder:
            life = Life(folder, chance, durations, kills, moves)
            life.live(min(kills.total() + span, wanted), large)
    print(f"{kills.total()} kills, and nothing acknowledged was lost:", dict(kills), dict(moves))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
