"""Reads the commands in a Markdown page, and the output that it shows for them.

docs/lessons/README.md describes the format.
"""

import re
from dataclasses import dataclass, field
from functools import cache

FENCE = re.compile(r"^( *)(```+|~~~+) *(\S*)[^\n]*\n(.*?)^ *\2 *$", re.MULTILINE | re.DOTALL)
HERE_DOCUMENT = re.compile(r"<< *'?(\w+)'?")
LIKE_A_COMMAND = re.compile(r"^[ \t]*(\$ |ibemu |\./dev ).*", re.MULTILINE)
INDENTED_COMMAND = re.compile(r"^( {4,}|\t)(\$ |ibemu |\./dev ).*", re.MULTILINE)
MARK = re.compile(r"(\.\.\.|~\d+(?:\.\d+)?)")
# How far a number may be from one that is shown with `~`
TOLERANCE = 0.05


@dataclass
class Step:
    line: int
    command: str
    shown: list = field(default_factory=list)
    status: int = 0
    interrupted: bool = False


def read_steps(text):
    """Every command of the page, in order. A block that could hide one is an error."""
    steps = []
    for block in FENCE.finditer(text):
        indent, _, language, body = block.groups()
        first = text.count("\n", 0, block.start()) + 2
        lines = list(enumerate((line.removeprefix(indent) for line in body.splitlines()), first))
        if language == "console":
            steps += console_steps(lines)
        elif language == "sh":
            steps += script_steps(lines)
        elif language != "text" or LIKE_A_COMMAND.search(body):
            raise ValueError(f"line {first}: use a `console` block, or `text` without commands")
    prose = FENCE.sub("", text)
    if stray := INDENTED_COMMAND.search(prose) or re.search("```.*", prose):
        raise ValueError(f"this is in no block, and would not be run: {stray[0]}")
    return steps


def take_command(first, lines):
    """Takes from `lines` the rest of the command that starts with `first`."""
    command = first
    while command.endswith(("\\", "|")):
        command += "\n" + lines.pop(0)[1]
    if document := HERE_DOCUMENT.search(command):
        while not command.endswith(f"\n{document[1]}"):
            command += "\n" + lines.pop(0)[1]
    return command


def console_steps(lines):
    steps = []
    while lines:
        number, line = lines.pop(0)
        if line.startswith("$ "):
            steps.append(Step(number, take_command(line[2:], lines)))
        elif not steps:
            raise ValueError(f"line {number}: a `console` block starts with `$ `")
        elif status := re.fullmatch(r"\[exit (\d+)\]", line):
            steps[-1].status = int(status[1])
        elif line == "^C":
            steps[-1].interrupted = True
        else:
            steps[-1].shown.append(line)
    return steps


def script_steps(lines):
    steps = []
    while lines:
        number, line = lines.pop(0)
        if line.strip() and not line.startswith("#"):
            steps.append(Step(number, take_command(line, lines), ["..."]))
    return steps


def mentions(text):
    """The `ibemu ...` spans in the page's sentences and tables, each as its words."""
    return [span.split()[1:] for span in re.findall(r"`(ibemu\s[^`]+)`", FENCE.sub("", text))]


def line_matches(shown, line):
    pattern, figures = "", []
    for part in MARK.split(shown):
        if part == "...":
            pattern += ".*"
        elif MARK.fullmatch(part):
            pattern += r"(?<![\d.])(\d+(?:\.\d+)?)"
            figures.append(float(part[1:]))
        else:
            pattern += re.escape(part)
    found = re.fullmatch(pattern, line)
    return bool(found) and all(
        abs(float(seen) - figure) <= TOLERANCE * figure
        for seen, figure in zip(found.groups(), figures)
    )


def squeezed(lines):
    return [" ".join(line.split()) for line in lines if line.strip()]


def matches(shown, output):
    """Whether the lines `shown` account for all of `output`, however either is spaced."""
    wanted, lines = squeezed(shown), squeezed(output.splitlines())

    @cache
    def rest_matches(want, at):
        while want < len(wanted) and wanted[want] != "...":
            if at == len(lines) or not line_matches(wanted[want], lines[at]):
                return False
            want, at = want + 1, at + 1
        if want == len(wanted):
            return at == len(lines)
        return any(rest_matches(want + 1, start) for start in range(at, len(lines) + 1))

    return rest_matches(0, 0)
