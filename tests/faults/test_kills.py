#!/usr/bin/python3
"""kill -9 at random moments: test_kills.py [KILLS [SEED]]

Each piece of work turns the store's set of batches into another. Once it has been acknowledged,
only the new set is right; if it was killed before, the old one is too. The next piece of work often
finds the store just as the kill left it.
"""
import collections
import http.client
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from running import PROGRAM, Server, batch, batches_in, must, run, write_parts

KILLS_FOR_ONE_STORE = 25
LARGE_FIRST_LOAD = 500000  # From this size on, a first load does without the WAL.


class Life:
    """One store, from before its creation on."""

    def __init__(self, folder, chance, durations, kills):
        self.chance, self.durations, self.kills = chance, durations, kills
        self.home, self.spill, self.input = (Path(folder, name) for name in ("home", "tmp", "in"))
        self.home.mkdir()
        self.spill.mkdir()
        self.store = self.home / "store.db"
        self.numbers = itertools.count()
        self.possible = [{}]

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
                     write_parts(self.input, batch(number, size)), "--format", "ntriples", *flags)

    def spilling_load(self):
        self.load("spilling load", 15000, "--memory", "4M")

    def update(self):
        """Two operations, so that half of it would show."""
        number, gone = next(self.numbers), min(self.possible[-1], default=-1)
        write_parts(self.input, f"DELETE WHERE {{ ?s <urn:batch:{gone}> ?o }} ; INSERT DATA {{",
                    batch(number, 500), "}")
        self.attempt("update", lambda state: {k: v for k, v in state.items() if k != gone}
                     | {number: 500}, "update", self.store, "--file", self.input)

    def compact(self):
        if all(self.possible):
            self.attempt("compact", dict, "compact", self.store)

    def serve(self):
        with Server(self.store) as server:
            killer = threading.Timer(self.chance.uniform(0, 0.15), server.process.kill)
            killer.start()
            for number in self.numbers:
                changed = [{**state, number: 20} for state in self.possible]
                try:
                    server.insert(number, 20)
                except (OSError, http.client.HTTPException) as failure:
                    assert not hasattr(failure, "code"), failure
                    break
                self.possible = changed
            killer.join()
        assert server.process.returncode == -signal.SIGKILL
        self.kills["server"] += 1
        self.possible += changed

    def verify(self):
        assert not os.listdir(self.spill)
        if {} in self.possible and run("stats", self.store).status:
            must("load", self.store, os.devnull, "--format", "ntriples")  # It was never created.
        found = batches_in(self.store)
        assert found in self.possible, (found, self.possible)
        self.possible = [found]

    def live(self, until, large):
        if large:
            self.load("large first load", LARGE_FIRST_LOAD)
        while self.kills.total() < until:
            self.chance.choice([self.load, self.spilling_load, self.update, self.update,
                                self.compact, self.serve])()
            if len(self.possible) > 4 or self.chance.random() < 0.5:
                self.verify()
        self.verify()
        must("update", self.store, "CLEAR ALL")
        assert os.listdir(self.home) == ["store.db"], os.listdir(self.home)


def main(wanted=24, seed=1):
    chance, durations, kills = random.Random(seed), {}, collections.Counter()
    while kills.total() < wanted:
        # Short lives put more of the kills into a creation or a first load.
        large = wanted > 100 and chance.random() < 0.25
        span = 1 if large else chance.choice([2, KILLS_FOR_ONE_STORE])
        with tempfile.TemporaryDirectory() as folder:
            Life(folder, chance, durations, kills).live(min(kills.total() + span, wanted), large)
    print(f"{kills.total()} kills, and nothing acknowledged was lost:", dict(kills))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
