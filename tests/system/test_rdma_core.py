"""rdma-core's own tests, from python3-pyverbs, run on a host."""

import gzip
import re
from pathlib import Path

import pytest
from harness import SOURCE_DIR, TIMEOUT_S

SUITE = Path("/usr/share/doc/rdma-core/tests")
# The kernel's Soft-RoCE passes 97 of version 44's.
LEAST_PASSES = 108


def unpack(folder):
    """Returns the modules that are not for one vendor's hardware."""
    folder.mkdir()
    for file in SUITE.glob("*.py*"):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        (folder / file.name.removesuffix(".gz")).write_bytes(content)
    names = sorted(file.stem for file in folder.glob("test_*.py"))
    return [f"tests.{name}" for name in names if not re.search("mlx5|efa|cuda", name)]


def documented_skips():
    """The words of each reason, from the manual's table."""
    return re.findall(r"^\| \d+ \| `(.*?)`", (SOURCE_DIR / "docs/verbs.md").read_text(), re.M)


def test_none_fails_and_each_skip_is_documented(pair):
    if not (SUITE / "run_tests.py").exists():
        pytest.fail(f"python3-pyverbs has no tests in {SUITE}; is /usr/share/doc excluded?")
    modules = unpack(pair.folder / "tests")
    command = ["/usr/bin/python3", "-B", "tests/run_tests.py", "-v", *modules]
    report = pair.on("h1", "timeout", TIMEOUT_S - 10, *command).stderr
    skips = re.findall(r"skipped ['\"](.*)['\"]$", report, re.MULTILINE)

    assert int(re.search(r"^Ran (\d+) tests", report, re.MULTILINE)[1]) - len(skips) >= LEAST_PASSES
    known = documented_skips()
    assert [skip for skip in skips if not any(text in skip for text in known)] == []


def test_those_of_rdma_cm_all_pass(pair):
    unpack(pair.folder / "tests")
    report = pair.on("h1", "/usr/bin/python3", "tests/run_tests.py", "tests.test_rdmacm").stderr
    assert "Ran 10 tests" in report and report.endswith("\nOK\n"), report
