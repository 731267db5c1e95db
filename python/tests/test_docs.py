import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import SOURCE

import trivet


@pytest.fixture(autouse=True)
def with_sample_data():
    shutil.copytree(SOURCE / "data", "data")


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (SOURCE / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", ["docs/python.md", "docs/rdflib.md"])
def test_the_manual_shows_what_happens(page):
    examples = "\n".join(code_blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(examples, {}, page, page, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert outcome.attempted and not outcome.failed


def test_the_readme_reaches_a_frame():
    (lines,) = code_blocks("README.md", "python")
    names = {}
    exec(lines, names)
    assert "Ada Quill" in names["frame"]["name"].tolist()


def test_the_command_is_installed():
    command = Path(trivet.__file__).parent.with_name("bin") / "trivet"
    answer = subprocess.check_output(
        [sys.executable, command, "query", "data/company.ttl", "ASK {}"]
    )
    assert b"true" in answer
