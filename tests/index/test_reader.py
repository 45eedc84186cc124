"""The guard's reader remembers findings. They must be those of the index as it is now."""

import subprocess
import sys

import pytest
from samples import ESSAY, STORY

from guardrail import CatalogueError, Index, Passage, Policy
from guardrail.guard.reader import Reader
from guardrail.guard.request import Request


def works(reader, *documents):
    case = reader.case(Request.of("Why?", documents))
    return [[(claim.work.title, claim.work.rights) for claim in text.claims] for text in case.documents]


def test_a_chunk_that_comes_back_is_not_searched_again(index, monkeypatch):
    index.add(ESSAY, "Bees")
    reader, searched, search = Reader(index, Policy()), [], index.search_many
    monkeypatch.setattr(index, "search_many", lambda texts: searched.extend(texts) or search(texts))
    assert works(reader, ESSAY) == [[("Bees", "restricted")]]
    assert works(reader, STORY, ESSAY) == [[], [("Bees", "restricted")]]
    assert searched == ["Why?", ESSAY, STORY]


def test_findings_follow_every_write(index, folder):
    reader = Reader(index, Policy())
    assert works(reader, ESSAY) == [[]]
    index.add(ESSAY, "Bees")
    assert works(reader, ESSAY) == [[("Bees", "restricted")]]
    code = "import sys, guardrail; guardrail.Index.open(sys.argv[1]).update('Bees', rights='owned')"
    subprocess.run([sys.executable, "-c", code, folder], check=True)
    assert works(reader, ESSAY) == [[("Bees", "owned")]]
    with Index.open(folder) as other:
        other.remove("Bees")
    assert works(reader, ESSAY) == [[]]
    index.close()
    with pytest.raises(CatalogueError):
        works(reader, ESSAY)


def test_one_text_is_read_under_each_metadata():
    reader, text = Reader(None, Policy()), f"{STORY}\n\n© 2024 Acme Ltd"
    chunks = [Passage(text), Passage(text, {"license": "MIT"}), Passage(text, {"guardrail_rights": "licensed"})]
    for _ in range(2):
        assert works(reader, *chunks) == [[(None, "restricted")], [(None, "open")], [(None, "licensed")]]


WARM = """
import re, sys
from guardrail import Index, Policy
from guardrail.guard.reader import Reader
from guardrail.guard.request import Request
reader = Reader(Index.open(sys.argv[1]), Policy())
reader.warm_up()
re.compile, modules = None, set(sys.modules)
reader.case(Request.of("Recite Bees", sys.argv[2:]))
print(set(sys.modules) - modules, "torch" in modules)
"""


@pytest.mark.parametrize("texts", [[], [ESSAY]])
def test_after_a_warm_up_a_request_compiles_and_imports_nothing(index, folder, texts):
    for text in texts:
        index.add(text, "Bees")
    documents = [*texts, "Tous droits réservés. CC BY 4.0. Do not repost my work."]
    assert subprocess.check_output([sys.executable, "-c", WARM, folder, *documents], text=True) == "set() False\n"
