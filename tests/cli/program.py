"""Running the trivet program in a scratch folder, through pipes or on a terminal."""
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path

PROGRAM = os.path.abspath(os.environ["TRIVET"])
PATIENCE = 60
BOOKS = """@prefix : <http://e/> .
:emma a :Book ; :title "Emma" ; :pages 474 .
:kokoro a :Book ; :title "こころ"@ja ; :pages 248 .
"""
# Counts for ever, in no memory.
ENDLESS = ("SELECT (COUNT(*) AS ?n) { "
           + " ".join(f"?s{i} ?p{i} ?o{i} ." for i in range(16))
           + " FILTER(CONCAT(" + ", ".join(f"STR(?o{i})" for i in range(16)) + ") = '') }")


class Terminal:
    """The program on a pseudo-terminal of its own."""

    def __init__(self, words, folder, columns=80, **environment):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = subprocess.Popen(
            [PROGRAM, *words], cwd=folder, stdin=slave, stdout=slave, stderr=slave,
            env={**os.environ, "TERM": "xterm", "NO_COLOR": "1", "HOME": str(folder),
                 **environment},
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(slave)
        self.unread = b""

    def send(self, keys):
        os.write(self.master, keys.encode())

    def receive(self):
        if not select.select([self.master], [], [], PATIENCE)[0]:
            raise AssertionError(f"nothing came after {self.unread!r}")
        try:
            return os.read(self.master, 65536)
        except OSError:
            return b""

    def expect(self, pattern):
        """Returns all that was shown up to the end of the next match."""
        while not (match := re.search(pattern.encode(), self.unread)):
            more = self.receive()
            if not more:
                raise AssertionError(f"no {pattern!r} in {self.unread!r}")
            self.unread += more
        shown, self.unread = self.unread[:match.end()], self.unread[match.end():]
        return shown.decode().replace("\r\n", "\n")

    def finish(self):
        while more := self.receive():
            self.unread += more
        return self.process.wait(PATIENCE), self.unread.decode().replace("\r\n", "\n")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write("books.ttl", BOOKS)

    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode())

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def trivet(self, *words, status=0, given="", stdout=subprocess.PIPE):
        done = subprocess.run([PROGRAM, *words], cwd=self.folder, input=given, stdout=stdout,
                              stderr=subprocess.PIPE, encoding="utf-8", timeout=PATIENCE)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Sanitizer", done.stderr)
        return done

    def start(self, *words):
        process = subprocess.Popen([PROGRAM, *words], cwd=self.folder, stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def terminal(self, *words, **settings):
        terminal = Terminal(words, self.folder, **settings)
        self.addCleanup(terminal.close)
        return terminal
