import re
from pathlib import Path

import pytest
from langchain_core.runnables import RunnableLambda
from manual import python_blocks
from samples import ESSAY, NOTICED, longest_run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The other pages need a framework or files, and are run beside those tests.
SELF_CONTAINED = [
    "catalogue.md",
    "leakage.md",
    "notices.md",
    "requests.md",
    "getting-started.md",
    "policy.md",
    "output.md",
]


@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_a_pages_code_runs(name, tmp_path, monkeypatch, request_judge, leakage_judge):
    monkeypatch.chdir(tmp_path)
    blocks = python_blocks(ROOT / "docs" / name)
    assert blocks
    exec("\n".join(blocks), {})


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readmes_two_lines_guard_a_chain(request_judge):
    (block,) = python_blocks(PAGES[0])
    names = {"chain": RunnableLambda(lambda inputs: inputs["context"])}
    exec(block, names)
    assert longest_run(names["chain"].invoke({"question": "When are hives moved?", "context": NOTICED}), ESSAY) == 25
