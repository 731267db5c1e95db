#!/usr/bin/python3
"""Other processes write to a store, copy it and compact it while a server is writing."""
import unittest
from concurrent.futures import ThreadPoolExecutor

from running import FolderTest, Server, batches_in, must

SIZE = 50
FROM_OUTSIDE = 1000000


class BesideAServer(FolderTest):
    def setUp(self):
        super().setUp()
        self.store = self.folder / "store.db"
        self.acknowledged, self.stop = 0, False

    def keep_writing(self, server):
        while not self.stop and self.acknowledged < 2000:
            server.insert(self.acknowledged, SIZE)
            self.acknowledged += 1

    def copy_is_one_snapshot(self, name):
        least = self.acknowledged
        must("backup", self.store, self.folder / name)
        most = self.acknowledged + 1
        served = {k: v for k, v in batches_in(self.folder / name).items() if k < FROM_OUTSIDE}
        self.assertEqual(served, dict.fromkeys(range(len(served)), SIZE))
        self.assertTrue(least <= len(served) <= most, (least, len(served), most))

    def test_loads_backups_and_compaction_lose_nothing(self):
        outside = range(FROM_OUTSIDE, FROM_OUTSIDE + 3)
        with Server(self.store) as server, ThreadPoolExecutor() as threads:
            writer = threads.submit(self.keep_writing, server)
            try:
                for number in outside:
                    must("load", self.store, self.batch_file(number, SIZE))
                    self.copy_is_one_snapshot(f"{number}.db")
                    must("compact", self.store)
            finally:
                self.stop = True
            writer.result()
        self.assertEqual(batches_in(self.store),
                         dict.fromkeys([*range(self.acknowledged), *outside], SIZE))


if __name__ == "__main__":
    unittest.main()
