#!/usr/bin/python3
"""The trivet program on stores in a bucket, and on published ones."""
import functools
import http.server
import os
import random
import re
import signal
import ssl
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from object_store import (BUCKET, KEY, PATIENCE, SECRET, TRIVET, ObjectStore, Server, eventually,
                          new_location, skip_unless_installed)
from proxy import Proxy, Request, Response, refusal

PREFIX = "PREFIX : <http://example.org/> "
COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
ADD_ONE = PREFIX + "INSERT DATA { [] :added true }"  # Adds another each time that it is applied.
ADDED = PREFIX + "SELECT (COUNT(*) AS ?n) { ?s :added true }"
LOOKUP = PREFIX + "SELECT ?next { :n77 :next ?next }"
NODES = 6000
TOO_LONG_FOR_THE_HEAD = random.Random(1).randbytes(60000).hex()
ADD_MUCH = PREFIX + f'INSERT DATA {{ [] :added true ; :text "{TOO_LONG_FOR_THE_HEAD}" }}'


class BucketTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.proxy = self.enterContext(Proxy(store.port))
        self.environment = store.environment(self.proxy.port)
        self.db = new_location()
        self.key = self.db.rpartition("/")[2]

    def start(self, *words, **environment):
        process = subprocess.Popen(
            [TRIVET, *map(str, words)], cwd=self.folder, text=True, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            env={**os.environ, **self.environment, **environment})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        """What it printed, or for a failure, its complaint."""
        output, complaint = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, status, complaint)
        self.assertNotIn("Sanitizer", complaint)
        return complaint if status else output

    def trivet(self, *words, status=0, **environment):
        return self.finish(self.start(*words, **environment), status)

    def directly(self, *words, **environment):
        return self.trivet(*words, **{**store.environment(), **environment})

    def value(self, query, db=None, **environment):
        return self.trivet("query", db or self.db, query, "--format", "csv",
                           **environment).split()[1]

    def fill(self):
        self.trivet("backup", sample, self.db)
        self.proxy.seen.clear()

    def serve(self, *flags):
        return self.enterContext(Server(*flags, source=self.db, env=self.environment))

    def once(self, matches, fault):
        """Gives the first matching request to `fault`."""
        def rule(request):
            if not matches(request):
                return request.forward()
            self.proxy.rule = Request.forward
            return fault(request)
        self.proxy.rule = rule


class Commands(BucketTest):
    def test_each_answers_as_on_a_file(self):
        def transcript(db):
            return [self.trivet(words[0], db, *words[1:]) for words in [
                ["load", sample.with_suffix(".ttl")], ["index", "text"], ["update", ADD_MUCH],
                ["reason", "--rules", "rdfs"], ["query", ADDED],
                ["update", PREFIX + "INSERT DATA { :next rdfs:domain :Node }"],
                ["update",
                 PREFIX + "DELETE { ?s :next ?o } WHERE { ?s :next ?o MINUS { ?s ?p :n9 } }"],
                ["query", PREFIX + "SELECT * { ?s a :Node }"], ["compact"],
                ["dump", "--canonical"]]]
        self.assertEqual(transcript(self.db), transcript("file.db"))
        self.trivet("check", self.db)

    def test_backups_go_every_way_and_overwrite_nothing(self):
        odd = self.db + "/a b+c&d=é%41/"
        for source, copy in (sample, self.db), (self.db, odd), (odd, "back.db"):
            self.trivet("backup", source, copy)
            self.trivet("check", copy)
            self.assertEqual(self.trivet("dump", copy), self.trivet("dump", sample))
            self.assertIn("already exists", self.trivet("backup", source, copy, status=1))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["back.db"])
        for copy in odd, "back.db":
            self.trivet("update", copy, ADD_ONE)
            self.trivet("compact", copy, TRIVET_COMPACT_GRACE="0")
            self.assertEqual(self.value(ADDED, copy), "1")

    def test_a_failed_backup_leaves_no_store(self):
        self.once(lambda request: "/packs/" in request.path, lambda _: refusal(403, "AccessDenied"))
        self.trivet("backup", sample, self.db, status=1)
        self.assertIn("no store", self.trivet("stats", self.db, status=1))

    def test_a_failed_load_changes_nothing_and_keeps_nobody_waiting(self):
        self.fill()
        (self.folder / "bad.ttl").write_text("<a:a> <a:b> <a:c> . oops")
        self.trivet("load", self.db, "bad.ttl", status=1)
        update = self.start("update", self.db, ADD_ONE)
        self.assertNotIn("waiting", update.communicate()[1])
        self.assertEqual(self.value(COUNT), str(2 * NODES + 1))

    def test_the_sqlite_extension_reads_a_bucket(self):
        if "-fsanitize" in os.environ.get("CFLAGS", ""):
            self.skipTest("sqlite3 cannot load a sanitized library")
        self.fill()
        counted = subprocess.check_output(
            ["sqlite3", ":memory:", f".load {Path(TRIVET).with_suffix('.so')}",
             f"CREATE VIRTUAL TABLE temp.quads USING quads('{self.db}')",
             "SELECT count(*) FROM quads"], env={**os.environ, **self.environment})
        self.assertEqual(int(counted), 2 * NODES)
        stored = subprocess.run(
            ["sqlite3", ":memory:", f".load {Path(TRIVET).with_suffix('.so')}",
             f"CREATE VIRTUAL TABLE quads USING quads('{self.db}')"],
            env={**os.environ, **self.environment}, capture_output=True, text=True)
        self.assertIn("must be temporary", stored.stderr)

    def test_what_a_commit_and_a_query_cost(self):
        self.fill()
        server = self.serve("--writable", "--mode", "relational")
        server.update(ADD_ONE)
        for action, methods in [(lambda: server.update(ADD_ONE), ["GET", "PUT"]),
                                (lambda: server.rows(ADDED), ["GET"])]:
            action()
            self.proxy.seen.clear()
            action()
            self.assertEqual(self.proxy.seen, [(m, f"/{BUCKET}/{self.key}/head") for m in methods])
        self.assertGreater(server.metric("bucket_requests_total"), 5)
        self.proxy.seen.clear()
        profile = self.trivet("query", self.db, LOOKUP, "--profile")
        self.assertIn(f"Since opening: {len(self.proxy.seen)} requests", profile)
        self.assertLess(len(self.proxy.seen), 12)

    def test_staleness_is_the_users_choice(self):
        self.fill()
        strict, lax = self.serve(), self.serve("--staleness", "1000", "--writable")
        self.trivet("update", self.db, ADD_ONE)
        self.assertEqual((strict.rows(ADDED), lax.rows(ADDED)), (["1"], ["0"]))
        lax.update(ADD_ONE)
        self.assertEqual(lax.rows(ADDED), ["2"])

    def test_a_store_that_is_replaced_is_refused(self):
        self.fill()
        server = self.serve("--writable")
        store.ask("DELETE", self.key + "/head")
        self.fill()
        self.assertIn("removed or replaced", server.update(ADD_ONE).text)

    def test_damage_is_an_error(self):
        self.fill()
        for key in store.packs(self.db).pop(), self.key + "/head":
            whole = store.ask("GET", key)[1]
            middle = len(whole) // 2
            for spoiled in whole[:middle], whole[:middle] + b"spoiled" + whole[middle + 7:]:
                store.ask("PUT", key, spoiled)
                self.assertIn("damaged", self.trivet("check", self.db, status=1))


class Commits(BucketTest):
    def test_an_update_is_applied_once_whatever_becomes_of_the_reply(self):
        def lose_reply(request):
            request.forward()

        def fail_afterwards(request):
            request.forward()
            return refusal(500, "InternalError")

        def duplicate(request):
            request.forward()
            return request.forward()

        def overtake_afterwards(request):
            request.forward()
            self.directly("update", self.db, PREFIX + "INSERT DATA { [] :other 1 }")

        def overtake(request):
            self.directly("update", self.db, PREFIX + "INSERT DATA { [] :other 2 }")
            return request.forward()

        self.fill()
        faults = [lose_reply, fail_afterwards, duplicate, overtake_afterwards, overtake,
                  lambda _: None, lambda _: refusal(409, "ConditionalRequestConflict")]
        for count, fault in enumerate(faults, 1):
            self.once(lambda request: request.puts_head, fault)
            self.trivet("update", self.db, ADD_ONE)
            self.assertEqual(self.value(ADDED), str(count), fault)
        self.assertEqual(self.value(COUNT), str(2 * NODES + len(faults) + 2))

    def test_a_lost_race_leaves_no_trace_in_the_adjacency_arrays(self):
        def overtake(request):
            self.directly("update", self.db, PREFIX + "INSERT DATA { :b :to :c }")
            meanwhile.extend(server.rows(reached))
            return request.forward()

        reached, meanwhile = PREFIX + "SELECT ?x { :a :to+ ?x } ORDER BY ?x", []
        nodes = [f"http://example.org/{name}" for name in "bcd"]
        self.fill()
        self.trivet("update", self.db, PREFIX + "INSERT DATA { :a :to :b . :c :beside :d }")
        server = self.serve("--writable", "--mode", "native")
        self.assertEqual(server.rows(reached), nodes[:1])
        self.once(lambda request: request.puts_head, overtake)
        server.update(PREFIX + "INSERT DATA { :b :to :d }")
        self.assertEqual((meanwhile, server.rows(reached)), (nodes[:2], nodes))

    def test_an_outcome_that_cannot_be_learned_is_called_unknown(self):
        def apply_and_shut_out(request):
            request.forward()
            self.proxy.rule = lambda _: refusal(403, "AccessDenied")

        self.fill()
        self.once(lambda request: request.puts_head, apply_and_shut_out)
        self.assertIn("may or may not", self.trivet("update", self.db, ADD_MUCH, status=1))
        self.directly("check", self.db)
        self.assertEqual(self.value(ADDED, **store.environment()), "1")

    def test_a_server_that_ignores_conditions_is_refused(self):
        self.fill()
        for ignored in "If-Match", "If-None-Match":
            self.proxy.rule = lambda request: (
                Response(200) if request.method == "PUT" and ignored in request.headers
                else request.forward())
            for db in self.db, new_location():
                self.assertIn("ignores conditional writes",
                              self.trivet("load", db, sample.with_suffix(".ttl"), status=1))
        self.assertEqual([seen for seen in self.proxy.seen
                          if seen[0] == "PUT" and not seen[1].endswith("/probe")], [])

    def hold_turn(self):
        """A load that has claimed the store, and waits for its input."""
        before = store.ask("GET", self.key + "/head")
        load = self.start("load", self.db, "-", "--format", "ntriples")
        load.stdin.write("<a:a> <a:b> <a:c> .\n")
        eventually(lambda: store.ask("GET", self.key + "/head") != before)
        return load

    def test_an_update_waits_for_a_load(self):
        self.fill()
        load = self.hold_turn()
        update = self.start("update", self.db, ADD_ONE)
        self.assertIn("waiting for another writer", update.stderr.readline())
        self.finish(load)
        self.finish(update)
        self.assertEqual(self.value(COUNT), str(2 * NODES + 2))

    def test_a_stalled_load_loses_its_turn_and_changes_nothing(self):
        self.fill()
        load = self.hold_turn()
        load.send_signal(signal.SIGSTOP)
        self.trivet("update", self.db, ADD_ONE)
        load.send_signal(signal.SIGCONT)
        self.assertIn("nothing was written", self.finish(load, status=1))
        self.assertEqual(self.value(COUNT), str(2 * NODES + 1))


class Compaction(BucketTest):
    def test_a_commit_in_progress_survives(self):
        def compact_first(request):
            self.directly("compact", self.db, TRIVET_COMPACT_GRACE="0")
            return request.forward()

        self.fill()
        self.once(lambda request: request.puts_head, compact_first)
        self.trivet("update", self.db, ADD_MUCH)
        self.assertEqual(self.value(ADDED), "1")
        self.trivet("check", self.db)

    def test_a_commit_just_before_the_deletions_survives(self):
        def commit_first(request):
            self.directly("update", self.db, ADD_MUCH)
            return request.forward()

        self.fill()
        self.once(lambda request: "list-type" in request.path, commit_first)
        self.trivet("compact", self.db, TRIVET_COMPACT_GRACE="0")
        self.assertEqual(self.value(ADDED), "1")
        self.trivet("check", self.db)

    def test_old_packs_and_those_of_killed_writers_go_after_their_grace(self):
        self.fill()
        self.once(lambda request: request.puts_head, lambda _: writer.kill())
        writer = self.start("update", self.db, ADD_MUCH)
        writer.wait(PATIENCE)
        old, foreign = store.packs(self.db), self.key + "/packs/notes.txt"
        self.assertEqual(len(old), 2)
        store.ask("PUT", foreign, b"not Trivet's")
        self.trivet("compact", self.db)
        self.assertLess(old, store.packs(self.db))
        self.trivet("compact", self.db, TRIVET_COMPACT_GRACE="0")
        self.assertEqual([key.partition("-")[0] for key in sorted(store.packs(self.db))],
                         [self.key + "/packs/00000002", foreign])

    def test_a_listing_is_followed_through_its_pages(self):
        self.fill()
        keys = [f"{self.key}/packs/00000000-{number:016x}" for number in range(1, 1021)]
        subprocess.run(["curl", "-q", "-sfZ", "-X", "PUT", "-d", "x", "-u", f"{KEY}:{SECRET}",
                        "-H", "Content-Type: text/plain", "--aws-sigv4", "aws:amz:us-east-1:s3",
                        "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--parallel-max", "8",
                        *(f"http://127.0.0.1:{store.port}/{BUCKET}/{key}" for key in keys)],
                       check=True, capture_output=True)
        self.directly("compact", self.db, TRIVET_COMPACT_GRACE="0")
        self.assertEqual(len(store.packs(self.db)), 1)

    def test_a_reader_that_outlives_its_packs_gets_an_error(self):
        def compact_after(request):
            head = request.forward()
            self.directly("compact", self.db, TRIVET_COMPACT_GRACE="0")
            return head

        self.fill()
        self.once(lambda request: True, compact_after)
        self.assertIn("was compacted", self.trivet("query", self.db, LOOKUP, status=1))


class Access(BucketTest):
    def test_each_refusal_has_its_message_and_no_secret(self):
        self.fill()
        for words, db, environment in [
                ("does not know the key", self.db, {"AWS_ACCESS_KEY_ID": KEY + "2"}),
                ("is not the secret", self.db, {"AWS_SECRET_ACCESS_KEY": SECRET + "2"}),
                ("access is denied", self.db,
                 {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}),
                ("set both", self.db, {"AWS_ACCESS_KEY_ID": ""}),
                ("control character", self.db, {"AWS_SESSION_TOKEN": SECRET + "\r\nA: b"}),
                ("without a password", self.db,
                 {"AWS_ENDPOINT_URL": f"http://{KEY}:{SECRET}@127.0.0.1:{store.port}"}),
                ("no password", f"http://{KEY}:{SECRET}@127.0.0.1:{store.port}/", {}),
                ("whole number", self.db, {"TRIVET_CACHE_MB": "1G"}),
                ("bucket does not exist", "s3://absent/store", {}),
                ("there is no store", new_location(), {})]:
            complaint = self.trivet("stats", db, status=1, **environment)
            self.assertIn(words, complaint)
            self.assertNotRegex(complaint, f"{KEY}|{SECRET}")

    def test_what_the_server_says_is_not_repeated(self):
        for code, words in ("RequestTimeTooSkewed", "clock"), ("a-token", "status 403"):
            self.proxy.rule = lambda request: refusal(403, code, str(request.headers))
            complaint = self.trivet("stats", self.db, status=1, AWS_SESSION_TOKEN="a-token")
            self.assertIn(words, complaint)
            self.assertNotRegex(complaint, f"{KEY}|a-token")

    def test_a_session_token_is_sent_and_signed(self):
        sent = []
        self.proxy.rule = lambda request: sent.append(request.headers) or Response(404)
        self.trivet("stats", self.db, status=1, AWS_SESSION_TOKEN="a-token")
        self.assertEqual(sent[0]["x-amz-security-token"], "a-token")
        self.assertIn(";x-amz-security-token", sent[0]["Authorization"])

    def test_a_redirect_is_not_followed(self):
        self.proxy.rule = lambda _: Response(307, headers={"Location": "/elsewhere"})
        self.assertIn("redirect", self.trivet("stats", self.db, status=1))
        self.assertEqual(len(self.proxy.seen), 1)

    def test_the_bucket_can_be_in_the_host_name(self):
        self.fill()
        # libcurl takes every name under localhost for loopback, and asks no resolver.
        self.trivet("compact", self.db, AWS_ENDPOINT_URL=f"http://localhost:{self.proxy.port}",
                    TRIVET_S3_ADDRESSING="virtual", TRIVET_COMPACT_GRACE="0")
        self.assertEqual(self.proxy.seen[0], ("GET", f"/{self.key}/head"))
        self.assertEqual(len(store.packs(self.db)), 1)

    def test_certificates_are_verified(self):
        self.fill()
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                       "-keyout key.pem -out cert.pem -subj /CN=tests "
                       "-addext subjectAltName=IP:127.0.0.1".split(),
                       cwd=self.folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "cert.pem", self.folder / "key.pem")
        secure = self.enterContext(Proxy(store.port, tls=tls))
        self.environment["AWS_ENDPOINT_URL"] = f"https://127.0.0.1:{secure.port}"
        self.assertIn("certificate", self.trivet("stats", self.db, status=1))
        self.assertEqual(secure.seen, [])
        self.assertEqual(self.value(COUNT, AWS_CA_BUNDLE="cert.pem"), str(2 * NODES))


class DiskCache(BucketTest):
    def setUp(self):
        super().setUp()
        self.environment.update(TRIVET_CACHE_DIR=str(self.folder / "cache"), TRIVET_CACHE_MB="64")
        self.file = self.folder / "cache/chunks"
        self.fill()

    def fetches_for_dump(self, **environment):
        self.proxy.seen.clear()
        self.assertEqual(self.trivet("dump", self.db, **environment), self.trivet("dump", sample))
        return sum("/packs/" in path for _, path in self.proxy.seen)

    def test_it_spares_the_next_process_all_but_the_head(self):
        self.assertGreater(self.fetches_for_dump(), 0)
        self.assertEqual(self.fetches_for_dump(), 0)
        self.assertEqual([path.stat().st_mode & 0o77 for path in (self.file, self.file.parent)],
                         [0, 0])

    def test_it_can_be_damaged_shrunk_and_deleted(self):
        self.fetches_for_dump()
        frame_start = b"\x28\xb5\x2f\xfd"  # Of a block of terms.
        self.file.write_bytes(self.file.read_bytes().replace(frame_start, b"zstd"))
        self.assertGreater(self.fetches_for_dump(), self.fetches_for_dump())
        self.fetches_for_dump(TRIVET_CACHE_MB="1")
        self.assertLessEqual(self.file.stat().st_size, 1 << 20)
        self.file.unlink()
        self.assertGreater(self.fetches_for_dump(), 0)

    def test_a_file_that_others_can_read_is_not_used(self):
        self.file.parent.mkdir()
        self.file.touch()
        self.file.chmod(0o644)
        self.fetches_for_dump()
        self.assertEqual(self.file.stat().st_size, 0)

    def test_check_looks_past_it(self):
        self.trivet("check", self.db)
        store.ask("DELETE", store.packs(self.db).pop())
        self.assertIn("has no packs/", self.trivet("check", self.db, status=1))


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Publishing(BucketTest):
    def setUp(self):
        super().setUp()
        self.trivet("backup", sample, "site/")

    def test_ranges_are_fetched_without_credentials(self):
        def serve_range(request):
            self.assertNotIn("Authorization", request.headers)
            whole = (self.folder / request.path[1:]).read_bytes()
            if "Range" not in request.headers:
                return Response(200, whole)
            first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
            last = min(last, len(whole) - 1)
            return Response(206, whole[first:last + 1],
                            {"Content-Range": f"bytes {first}-{last}/{len(whole)}"})

        self.proxy.rule, url = serve_range, f"http://127.0.0.1:{self.proxy.port}/site"
        self.assertEqual(self.value(LOOKUP, url), "http://example.org/n78")
        self.trivet("backup", url, "back.db")
        self.assertEqual(self.trivet("dump", "back.db"), self.trivet("dump", sample))
        self.assertIn("only be read", self.trivet("update", url, ADD_ONE, status=1))

    def test_a_server_without_ranges_will_do(self):
        web = self.enterContext(http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(QuietFiles, directory=self.folder)))
        threading.Thread(target=web.serve_forever, args=[0.02]).start()
        self.addCleanup(web.shutdown)
        url = f"http://127.0.0.1:{web.server_port}/site/"
        self.assertEqual(self.trivet("dump", url), self.trivet("dump", sample))
        self.trivet("check", url)
        self.assertIn("no store", self.trivet("stats", url + "absent/", status=1))

    def test_what_was_deleted_is_not_published(self):
        def terms(db):
            return int(re.search(r"Terms +(\d+)", self.trivet("stats", db))[1])

        (self.folder / "rules.rq").write_text("CONSTRUCT { ?o <a:of> ?s } { ?s <a:has> ?o }")
        for words in [["update", 'INSERT DATA { <a:a> <a:has> <a:b>, "secret", "kept" }'],
                      ["index", "text"], ["reason", "--rules", "rules.rq"],
                      ["update", 'DELETE DATA { <a:a> <a:has> "secret" }'], ["backup", "own/"]]:
            self.trivet(words[0], "own.db", *words[1:])
        self.proxy.rule = lambda request: Response(
            200, (self.folder / request.path[1:]).read_bytes())
        url = f"http://127.0.0.1:{self.proxy.port}/own"
        self.trivet("check", url)
        self.assertEqual(self.value("SELECT * { <a:b> <a:of> ?o }", url), "a:a")
        self.assertEqual(terms(url), terms("own.db") - 1)

    def test_a_folder_is_never_overwritten(self):
        self.assertIn("already exists", self.trivet("backup", sample, "site/", status=1))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["site"])


def setUpModule():
    global store, sample
    store = unittest.enterModuleContext(ObjectStore())
    sample, chance = store.folder / "sample.db", random.Random(2)
    sample.with_suffix(".ttl").write_text("@prefix : <http://example.org/> .\n" + "".join(
        f':n{i} :next :n{i + 1} ; :text "{chance.randbytes(40).hex()}" .\n' for i in range(NODES)))
    subprocess.run([TRIVET, "load", sample, sample.with_suffix(".ttl")], check=True,
                   capture_output=True)


if __name__ == "__main__":
    skip_unless_installed()
    unittest.main()
