"""Adds up the results of `./dev test` in one line.

usage: tally.py MESON_TESTLOG_JSON PYTEST_JUNIT_XML [FAILED_STEP...]
"""

import json
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def cmocka_program(run: dict[str, str]) -> Counter[str]:
    output = run.get("stdout", "") + run.get("stderr", "")
    counts = Counter(passed=output.count("[       OK ]"))
    # cmocka names a skipped case twice: when it ends, and in the closing list.
    counts["skipped"] = len(
        {
            line
            for line in output.splitlines()
            if line.startswith("[  SKIPPED ]") and ":" not in line
        }
    )
    if run["result"] not in ("OK", "SKIP"):
        # A leak or a crash fails the program after, or between, its cases.
        counts["failed"] = max(1, output.count("[ RUN      ]") - counts.total())
    return counts


def cmocka(log: Path) -> Counter[str]:
    lines = log.read_text().splitlines() if log.exists() else []
    return sum((cmocka_program(json.loads(line)) for line in lines), Counter[str]())


def pytest_outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def pytest(report: Path) -> Counter[str]:
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else iter([])
    return Counter(map(pytest_outcome, cases))


def main(cmocka_log: str, pytest_report: str, *failed_steps: str) -> None:
    counts = cmocka(Path(cmocka_log)) + pytest(Path(pytest_report))
    # A linter or a build that fails has no cases to count.
    failed = max(counts["failed"], len(failed_steps))
    print(f"\n{counts['passed']} passed, {failed} failed, {counts['skipped']} skipped")


if __name__ == "__main__":
    main(*sys.argv[1:])
