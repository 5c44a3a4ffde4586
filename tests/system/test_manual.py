"""The manual's links. No fabric is started."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest
from harness import SOURCE_DIR
from transcript import FENCE

README = SOURCE_DIR / "README.md"
PAGES = [README, SOURCE_DIR / "CONTRIBUTING.md", *sorted(SOURCE_DIR.glob("docs/**/*.md"))]

CODE_SPAN = re.compile(r"(`+)(?!`).*?(?<!`)\1(?!`)", re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]*)[^)]*\)|^\[[^]]+\]: +(\S+)", re.MULTILINE)
HEADING = re.compile(r"^#+ +(.*?) *$", re.MULTILINE)


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them: a heading that comes again gets -1, -2 and so on."""
    texts = (re.sub(r"\]\([^)]*\)", "", text) for text in HEADING.findall(prose(page)))
    counts = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def relative_links(page):
    """Each as it is written, with the file that it names and its anchor."""
    for inline, reference in LINK.findall(CODE_SPAN.sub("", prose(page))):
        url = urlsplit(inline or reference)
        if not url.scheme:
            file = page.parent / unquote(url.path) if url.path else page
            yield inline or reference, file.resolve(), url.fragment


def broken_links(page):
    return [
        link
        for link, file, anchor in relative_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(SOURCE_DIR)))
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_the_readme_leads_to_every_page():
    linked = {file for _, file, _ in relative_links(README)}
    assert {page.resolve() for page in SOURCE_DIR.glob("docs/*.md")} - linked == set()


def test_broken_links_are_found_and_code_is_passed_over(tmp_path):
    (tmp_path / "b.md").write_text("# `up --sm`, again\n## Same\n## Same\n```\n# Comment\n```\n")
    (tmp_path / "a.md").write_text(
        "# Top\n[1](#top) [`2`](b.md#up---sm-again) [3](b.md#same-1) [4](https://example.org/x)\n"
        "`[5](no.md)`\n```\n[6](no.md)\n```\n"
        "![7](c.png) [8](#bottom) [9](b.md#comment) [10](b.md#same-2)\n\n[11]: d.md\n"
    )
    broken = ["c.png", "#bottom", "b.md#comment", "b.md#same-2", "d.md"]
    assert broken_links(tmp_path / "a.md") == broken
