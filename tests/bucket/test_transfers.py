#!/usr/bin/python3
"""Three servers move amounts between accounts, through a proxy that spoils requests, while servers
are killed and the store is compacted. No transfer may be lost or doubled, and no read be wrong.

usage: test_transfers.py [COMMITS [replicated]]

With `replicated`, one of the object store's volume servers is killed halfway.
"""
import collections
import http.client
import itertools
import os
import random
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from object_store import TRIVET, ObjectStore, Server, new_location, skip_unless_installed
from proxy import Proxy, Unreliable

COMMITS = int(sys.argv[1]) if sys.argv[1:] else 200
REPLICATED = sys.argv[2:] == ["replicated"]
ACCOUNTS, OPENING_BALANCE, WRITERS = 20, 1000, 4
SECONDS_MAX = 120 + COMMITS / 2
DISTURBANCES = max(4, COMMITS // 250)

# A transfer that is applied twice leaves two receipts. Their long notes fill packs.
TRANSFER = """
DELETE {{ :a{source} :balance ?x . :a{target} :balance ?y }}
INSERT {{ :a{source} :balance ?less . :a{target} :balance ?more .
         [] :receipt {number} ; :note "{note}" }}
WHERE {{ :a{source} :balance ?x . :a{target} :balance ?y
        BIND (?x - {amount} AS ?less) BIND (?y + {amount} AS ?more) }}"""
AUDIT = """SELECT (SUM(?x) AS ?total) (COUNT(*) AS ?accounts) ?fresh {{
    ?account :balance ?x BIND (EXISTS {{ [] :receipt {number} }} AS ?fresh) }} GROUP BY ?fresh"""


class Transfers(unittest.TestCase):
    def setUp(self):
        self.store = self.enterContext(ObjectStore(REPLICATED))
        self.faults = Unreliable(seed=1)
        proxy = self.enterContext(Proxy(self.store.port, self.faults))
        self.environment = {**self.store.environment(proxy.port), "TRIVET_CACHE_MB": "16",
                            "TRIVET_COMPACT_GRACE": "0"}
        self.location, self.numbers = new_location(), itertools.count()
        self.attempted, self.acknowledged, self.events = {}, [], collections.Counter()
        self.failed, self.deadline = False, time.monotonic() + SECONDS_MAX
        accounts = "".join(f"<http://example.org/a{i}> <http://example.org/balance> "
                           f"{OPENING_BALANCE} .\n" for i in range(ACCOUNTS))
        self.trivet("load", self.location, "-", "--format", "turtle", input=accounts)
        self.servers = [self.start_server() for _ in range(3)]

    def trivet(self, *words, **options):
        done = subprocess.run([TRIVET, *words], env={**os.environ, **self.environment}, text=True,
                              capture_output=True, timeout=SECONDS_MAX, **options)
        self.assertEqual(done.returncode, 0, done.stderr)

    def start_server(self):
        server = Server("--writable", "--quiet", source=self.location, env=self.environment)
        for cleanup in server.folder.cleanup, server.process.wait, server.process.kill:
            self.addCleanup(cleanup)
        return server

    def running(self, until=COMMITS):
        self.assertLess(time.monotonic(), self.deadline)
        return len(self.acknowledged) < until and not self.failed

    def tolerate(self, message):
        """A request may outlive the packs of its snapshot, or the volume server that it uses."""
        if "was compacted" not in message and not (REPLICATED and "status 500" in message):
            self.fail(message)
        self.events["errors"] += 1

    def write(self, client, chance):
        source, target = chance.sample(range(ACCOUNTS), 2)
        number, amount = next(self.numbers), chance.randrange(1, 100)
        self.attempted[number] = source, target, amount
        # SeaweedFS can hold up a PUT that meets another for seconds. Writers who chose their server
        # at random would soon all wait behind such a one.
        reply = self.servers[client % 3].update(TRANSFER.format(
            source=source, target=target, amount=amount, number=number,
            note=chance.randbytes(1500 if number % 4 == 0 else 5).hex()))
        if reply.status < 300:
            return self.acknowledged.append(number)
        if "may or may not" not in reply.text:
            del self.attempted[number]
        self.tolerate(reply.text)

    def read(self, _, chance):
        time.sleep(0.05)
        if not self.acknowledged:
            return
        try:
            rows = chance.choice(self.servers).rows(AUDIT.format(number=self.acknowledged[-1]))
        except AssertionError as refused:
            return self.tolerate(str(refused))
        self.assertEqual(rows, [f"{ACCOUNTS * OPENING_BALANCE},{ACCOUNTS},true"])
        self.events["reads"] += 1

    def repeat(self, action, client):
        chance = random.Random(client)
        try:
            while self.running():
                try:
                    action(client, chance)
                except (OSError, http.client.HTTPException):
                    time.sleep(0.05)  # The server was killed.
        except BaseException:
            self.failed = True
            raise

    def disturb(self):
        for step in range(DISTURBANCES):
            while self.running(until=COMMITS * (step + 1) // (DISTURBANCES + 1)):
                time.sleep(0.01)
            if REPLICATED and step == DISTURBANCES // 2:
                self.store.processes[-1].kill()
            if step % 2:
                self.trivet("compact", self.location)
            else:
                self.servers[step % 3].process.kill()
                self.servers[step % 3] = self.start_server()
            self.events["compactions" if step % 2 else "kills"] += 1

    def test_none_is_lost_or_doubled(self):
        with ThreadPoolExecutor(WRITERS + 2) as pool:
            clients = [pool.submit(self.repeat, action, client)
                       for client, action in enumerate([self.write] * WRITERS + [self.read] * 2)]
            try:
                self.disturb()
            except BaseException:
                self.failed = True
                raise
            for client in clients:
                client.result()

        server = self.servers[0]
        receipts = [int(row) for row in server.rows("SELECT ?n { [] :receipt ?n }")]
        self.assertEqual(len(receipts), len(set(receipts)), "doubled")
        self.assertEqual(set(self.acknowledged) - set(receipts), set(), "lost")
        self.assertEqual(set(receipts) - set(self.attempted), set(), "applied, but refused")
        balances = [OPENING_BALANCE] * ACCOUNTS
        for source, target, amount in map(self.attempted.get, receipts):
            balances[source] -= amount
            balances[target] += amount
        self.assertCountEqual(server.rows("SELECT ?a ?x { ?a :balance ?x }"),
                              [f"http://example.org/a{i},{x}" for i, x in enumerate(balances)])
        self.trivet("check", self.location)
        self.assertGreater(self.events["reads"], 0)
        self.assertGreater(sum(self.faults.counts.values()), COMMITS / 20)
        print(f"{len(self.acknowledged)} acknowledged, {len(receipts)} applied,",
              f"{server.metric('store_commit'):.0f} commits;", dict(self.events),
              self.faults.counts)


if __name__ == "__main__":
    skip_unless_installed()
    unittest.main(argv=sys.argv[:1])
