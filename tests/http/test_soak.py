#!/usr/bin/python3
"""64 clients of every kind at one server on loopback: test_soak.py [SECONDS]

Money moves between accounts, one transaction for each move, and each move leaves a receipt. So a
reader that sees any other total has seen half a transaction, and a missing receipt is a lost
update. A run of two minutes or more must also show memory, descriptors and the WAL levelling off.
"""
import collections
import http.client
import itertools
import os
import random
import re
import sys
import threading
import time
from pathlib import Path

from harness import DATA, ENDLESS, PREFIX, RUNAWAY, Server, eventually, target, trivet

ACCOUNTS, OPENING = 20, 1000
LONG_RUN = 120
# The WAL is a sawtooth: it grows by 64 MB at a time until writers outwait the stalled readers.
MAX_WAL_MB = 384
MALFORMED = [
    b"\x00\xff\r\n\r\n",
    b"GET\r\n\r\n",
    b"GET /sparql?query=%%%00 HTTP/1.1\r\nHost: localhost\r\n\r\n",
    b"GET /sparql?query=" + b"(" * 400_000 + b" HTTP/1.1\r\n\r\n",
    b"POST /sparql HTTP/1.1\r\nHost: localhost\r\nContent-Length: -1\r\n\r\n",
    b"POST /sparql HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
    b"POST /update HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    b"Content-Type: application/sparql-update\r\n\r\nDROP ALL",
    b"PUT /store?default HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n"
    b"Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n\r\n<s",
]


class Soak:
    def __init__(self, server, seconds):
        self.server, self.end = server, time.monotonic() + seconds
        self.serial = itertools.count()
        self.receipts, self.faults, self.done = [], [], []

    def lookup(self, rng):
        n = rng.randrange(1000)
        assert self.server.rows(f"SELECT ?v {{ :n{n} :value ?v }}") == [str(n)]

    def audit(self, rng):
        seen = self.server.rows("SELECT (SUM(?b) AS ?sum) (COUNT(*) AS ?n) { ?a :balance ?b }",
                                mode=rng.choice(["auto", "relational", "native"]))
        assert seen == [f"{ACCOUNTS * OPENING},{ACCOUNTS}"], seen
        seen = self.server.rows("SELECT (COUNT(*) AS ?n) { GRAPH <urn:uploaded> { ?s ?p ?o } }")
        assert seen in (["0"], ["100"]), seen

    def heavy(self, rng):
        rows = self.server.rows("SELECT ?a (COUNT(*) AS ?n) { [] :value ?a . [] :value ?b "
                                "FILTER (?a < 50 && ?b > ?a) } GROUP BY ?a ORDER BY ?a")
        assert rows == [f"{a},{999 - a}" for a in range(50)]
        assert self.server.get(target(query=RUNAWAY, timeout=rng.uniform(0.01, 0.2))).status == 504

    def transfer(self, rng):
        giver, taker = rng.sample(range(ACCOUNTS), 2)
        receipt = next(self.serial)
        reply = self.server.update("".join(
            f"DELETE {{ :a{who} :balance ?old }} INSERT {{ :a{who} :balance ?new }} "
            f"WHERE {{ :a{who} :balance ?old BIND (?old + {change} AS ?new) }} ; "
            for who, change in [(giver, -7), (taker, 7)]) + f"INSERT DATA {{ :r :is {receipt} }}")
        assert reply.status == 200, reply.text
        self.receipts.append(receipt)

    def upload(self, rng):
        first = rng.randrange(1000)
        body = "".join(f"<urn:s> <urn:p> {first + i} .\n" for i in range(100))
        reply = self.server.request("PUT", "/store?graph=urn:uploaded", body,
                                    Content_Type="text/turtle")
        assert reply.status in (200, 201), reply.text

    def malformed(self, rng):
        try:
            with self.server.send(rng.choice(MALFORMED)) as connection:
                connection.settimeout(0.2)
                assert not connection.recv(12).endswith(b"200")
        except (TimeoutError, ConnectionError):
            pass

    def hang_up(self, rng):
        with self.server.begin(rng.choice([RUNAWAY, ENDLESS])):
            time.sleep(rng.uniform(0, 0.1))
        time.sleep(0.5)

    def stall(self, rng):
        with self.server.begin(ENDLESS):
            time.sleep(max(0, min(rng.uniform(1, 20), self.end - time.monotonic())))

    def client(self, action, seed):
        rng = random.Random(seed)
        while not self.faults:
            try:
                action(rng)
                self.done.append(action.__name__)
            except (AssertionError, OSError, http.client.HTTPException) as fault:
                self.faults.append(f"{action.__name__}: {fault!r}")
            if time.monotonic() > self.end:  # Only now, so that even a short run has every kind.
                break

    def sample(self):
        process = Path("/proc", str(self.server.process.pid))
        resident = int(re.search(r"RssAnon:\s+(\d+)", (process / "status").read_text())[1])
        return {"memory (MB)": resident / 1024, "descriptors": len(os.listdir(process / "fd")),
                "WAL (MB)": self.server.metric("store_wal_bytes") / 2**20}

    def run(self):
        crowd = {self.lookup: 28, self.audit: 10, self.transfer: 10, self.upload: 2, self.heavy: 4,
                 self.malformed: 4, self.hang_up: 3, self.stall: 3}
        actions = [action for action, count in crowd.items() for _ in range(count)]
        threads = [threading.Thread(target=self.client, args=(action, seed))
                   for seed, action in enumerate(actions)]
        for thread in threads:
            thread.start()
        samples = []
        while time.monotonic() < self.end and not self.faults:
            samples.append(self.sample())
            time.sleep(0.5)
        for thread in threads:
            thread.join()
        return samples


def check_levels(samples):
    """The last third may not stand much above the third before it."""
    third = len(samples) // 3
    for name in samples[0]:
        middle, last = (max(s[name] for s in part) for part in (samples[third:-third],
                                                                samples[-third:]))
        print(f"{name}: at most {middle:.0f} in the middle third, {last:.0f} in the last")
        bound = MAX_WAL_MB if "WAL" in name else 1.25 * middle + 16
        assert last <= bound, f"{name} keeps growing"


def main():
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 2
    accounts = "".join(f":a{i} :balance {OPENING} .\n" for i in range(ACCOUNTS))
    with Server("--writable", "--quiet", "--client-timeout", 10, data=DATA + accounts) as server:
        soak = Soak(server, seconds)
        samples = soak.run()
        assert not soak.faults, soak.faults
        eventually(lambda: not server.jobs() and server.metric("http_connections") == 1)
        server.stop()
        stored = trivet("query", server.source, PREFIX + "SELECT ?n { :r :is ?n }", "--format",
                        "csv", check=True).stdout.split()[1:]
        assert soak.receipts and sorted(map(int, stored)) == sorted(soak.receipts)
    print(dict(collections.Counter(soak.done)))
    if seconds >= LONG_RUN:
        check_levels(samples)


if __name__ == "__main__":
    main()
