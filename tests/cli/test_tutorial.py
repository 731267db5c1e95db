"""Runs each sh block of docs/tutorial.md, and compares its output with a text block after it."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

TUTORIAL = Path(os.environ.get("TRIVET_SOURCE", ".")) / "docs/tutorial.md"
PROGRAM = os.path.abspath(os.environ["TRIVET"])
# The tutorial shows tables, which are the default only on a terminal.
AS_ON_A_TERMINAL = """set -eo pipefail
trivet() {
    case "$1 $*" in
    *--explain*) "$TRIVET" "$@" ;;
    query* | path*) "$TRIVET" "$@" --format table ;;
    *) "$TRIVET" "$@" ;;
    esac
}
"""


class Tutorial(unittest.TestCase):
    def test_commands_print_what_it_shows(self):
        steps = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", TUTORIAL.read_text(), re.S)
        with tempfile.TemporaryDirectory() as folder:
            for commands, shown in steps:
                done = subprocess.run(["bash", "-c", AS_ON_A_TERMINAL + commands], cwd=folder,
                                      env={**os.environ, "TRIVET": PROGRAM}, text=True,
                                      capture_output=True)
                self.assertEqual(done.returncode, 0, commands + done.stderr)
                if shown:
                    self.assertEqual(done.stdout, shown)
        self.assertIn("All 6 answers agree.", done.stdout)


if __name__ == "__main__":
    unittest.main()
