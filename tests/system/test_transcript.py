"""The reader of the lessons' commands, and its comparison of their output."""

import pytest
from transcript import Step, matches, read_steps


@pytest.mark.parametrize(
    "shown, output, verdict",
    [
        (["a  b", "", "c"], " a b\nc\n", True),
        (["a"], "a\nb", False),
        (["a"], "ab", False),
        ([], "a warning", False),
        (["...", "b", "..."], "b", True),
        (["...", "b", "...", "a"], "a\nb", False),
        (["time=... ms"], "time=0.3 ms", True),
        (["a...c"], "a\nb\nc", False),
        (["~100 Gb/s"], "96.5 Gb/s", True),
        (["~100 Gb/s"], "106 Gb/s", False),
        (["...~100"], "2100", False),
        (["a.c"], "abc", False),
    ],
)
def test_output_is_compared_whole_but_for_the_marks(shown, output, verdict):
    assert matches(shown, output) == verdict


def test_a_block_is_split_into_commands():
    page = "x\n```console\n$ a \\\n  b\nc\n[exit 1]\n$ cat <<EOF\n$ d\nEOF\n^C\n```\n"
    assert read_steps(page) == [
        Step(3, "a \\\n  b", ["c"], status=1),
        Step(7, "cat <<EOF\n$ d\nEOF", interrupted=True),
    ]


@pytest.mark.parametrize(
    "page",
    [
        "```\nls\n```\n",
        "```bash\nls\n```\n",
        "```text\n$ ls\n```\n",
        "```console\nls\n```\n",
        "```console\n$ ls\n",
        "Run:\n\n    ibemu up\n",
    ],
)
def test_no_command_can_hide_from_the_reader(page):
    with pytest.raises(ValueError):
        read_steps(page)
