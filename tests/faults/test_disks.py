#!/usr/bin/python3
"""Disks that are full or read-only. The test moves into a mount namespace of its own, where it can
mount a small tmpfs; if the system allows none, only the limit on a file's size is tried."""
import os
import shutil
import subprocess
import sys
import unittest

from running import MB, FolderTest, Server, batch, batches_in, must, run, write_parts

UNSHARE = ["unshare", "--map-root-user", "--mount"]
CAN_MOUNT = "TRIVET_OWN_MOUNTS" in os.environ
SORT = "SELECT * { ?s ?p ?o VALUES ?n { 1 2 3 4 5 6 7 8 } } ORDER BY ?o ?n"


class FileSizeLimit(FolderTest):
    def test_the_store_and_spill_files_cannot_grow(self):
        store, data = self.folder / "store.db", self.batch_file(1, 30000)
        must("load", store, self.batch_file(0, 10))
        self.assertRefused(run("load", store, data, file_bytes=200000), "store.db.*too large")
        self.assertRefused(run("load", store, data, "--memory", "4M", file_bytes=200000),
                           "temporary file.*too large")
        self.assertEqual(batches_in(store), {0: 10})


@unittest.skipUnless(CAN_MOUNT, "no mount namespace")
class SmallDisk(FolderTest):
    def setUp(self):
        super().setUp()
        self.disk = self.folder / "disk"
        self.disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", self.disk], check=True)
        self.addCleanup(subprocess.run, ["umount", self.disk], check=True)
        self.store = self.disk / "store.db"

    def leave_free(self, size):
        ballast = self.disk / "ballast"
        ballast.unlink(missing_ok=True)
        ballast.write_bytes(bytes(max(0, shutil.disk_usage(self.disk).free - size)))

    def files(self):
        return sorted(set(os.listdir(self.disk)) - {"ballast"})

    def fails_until_there_is_room(self, *words, after_failure):
        for free in 0, 20000, 90000:
            with self.subTest(words[0], free=free):
                self.leave_free(free)
                self.assertRefused(run(*words), "disk is full|No space left")
                after_failure()
        self.leave_free(8 * MB)
        must(*words)

    def test_a_first_load_leaves_nothing(self):
        self.fails_until_there_is_room("load", self.store, self.batch_file(0, 2000),
                                       after_failure=lambda: self.assertEqual(self.files(), []))

    def test_writes_change_nothing_and_queries_go_on(self):
        def is_intact():
            self.assertEqual(batches_in(self.store), {0: 2000})

        must("load", self.store, self.batch_file(0, 2000))
        self.fails_until_there_is_room("compact", self.store, after_failure=is_intact)
        self.fails_until_there_is_room("backup", self.store, self.disk / "copy.db",
                                       after_failure=is_intact)
        (self.disk / "copy.db").unlink()
        update = write_parts(self.folder / "u.ru", "CLEAR ALL; INSERT DATA {", batch(1, 2000), "}")
        self.fails_until_there_is_room("update", self.store, "--file", update,
                                       after_failure=is_intact)
        self.assertEqual(batches_in(self.store), {1: 2000})
        self.assertEqual(self.files(), ["store.db"])

    def test_a_server_goes_on_once_there_is_room(self):
        with Server(self.store) as server:
            server.insert(0, 10)
            self.leave_free(0)
            with self.assertRaises(OSError) as refusal:
                server.insert(1, 1000)
            self.assertIn(b"disk is full", refusal.exception.read())
            self.leave_free(8 * MB)
            server.insert(2, 10)
        self.assertEqual(batches_in(self.store), {0: 10, 2: 10})

    def test_no_room_for_spill_files(self):
        store = self.folder / "store.db"
        must("load", store, self.batch_file(0, 20000))
        self.leave_free(50000)
        for words in (["load", store, self.batch_file(1, 30000)], ["query", store, SORT],
                      ["update", store, f"INSERT {{ ?s ?p ?n }} WHERE {{ {SORT} LIMIT 150000 }}"]):
            self.assertRefused(run(*words, "--memory", "4M", TMPDIR=self.disk),
                               f"temporary file in {self.disk}: No space left")
        self.assertEqual(batches_in(store), {0: 20000})
        self.assertEqual(self.files(), [])

    def test_a_read_only_disk_shows_the_commits_of_a_killed_server(self):
        with Server(self.store) as server:
            server.insert(0, 10)
            server.insert(1, 10)
        for name, suffixes in ("no-shm.db", ["", "-wal"]), ("clean.db", ["", "-wal"]):
            for suffix in suffixes:
                shutil.copy(f"{self.store}{suffix}", self.disk / (name + suffix))
        must("compact", self.disk / "clean.db")
        subprocess.run(["mount", "-o", "remount,ro", self.disk], check=True)
        for name in "store.db", "no-shm.db", "clean.db":
            self.assertEqual(batches_in(self.disk / name), {0: 10, 1: 10})
            self.assertRefused(run("update", self.disk / name, "CLEAR ALL"), "read-only")
            must("backup", self.disk / name, self.folder / name)
            self.assertEqual(batches_in(self.folder / name), {0: 10, 1: 10})


if __name__ == "__main__":
    probe = [*UNSHARE, "mount", "-t", "tmpfs", "none", "/mnt"]
    if not CAN_MOUNT and subprocess.run(probe, capture_output=True).returncode == 0:
        os.execvpe("unshare", [*UNSHARE, sys.executable, "-B", *sys.argv],
                   {**os.environ, "TRIVET_OWN_MOUNTS": "1"})
    unittest.main()
