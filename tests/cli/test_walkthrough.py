"""The commands of docs/questions.md print what it shows."""

import re
import shlex
from pathlib import Path

import pytest

PAGE = (Path(__file__).resolve().parents[2] / "docs/questions.md").read_text()
EXAMPLES = re.findall(r"```console\n\$ lanewise ([^\n]*)\n(.*?)```", PAGE, re.S)


def test_each_question_has_an_example():
    assert len(EXAMPLES) >= PAGE.count("\n## ") == 6


@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_output_is_as_shown(lanewise, command, shown):
    printed = lanewise(*shlex.split(command)).stdout
    for passage in shown.split("...\n"):
        assert passage in printed
