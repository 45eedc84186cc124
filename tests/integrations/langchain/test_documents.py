import subprocess
import sys

import pytest
from langchain_core.documents import Document
from langchain_text_splitters import RecursiveCharacterTextSplitter
from samples import ESSAY, NOTICE, NOTICED, PLAIN, STORY

from guardrail import InputError, read_notice
from langchain_guardrail import StampRights, index_documents

SPLITTER = RecursiveCharacterTextSplitter(chunk_size=200, chunk_overlap=0)


def statuses(documents):
    return [read_notice(document.page_content, document.metadata).status for document in documents]


def test_every_chunk_carries_the_notice():
    document = Document(NOTICED, metadata={"source": "essay.txt"}, id="1")
    stamped = StampRights().transform_documents([document])
    assert "none" in statuses(SPLITTER.split_documents([document]))
    assert set(statuses(SPLITTER.split_documents(stamped))) == {"restricted"}
    assert (document.metadata, stamped[0].id) == ({"source": "essay.txt"}, "1")


@pytest.mark.parametrize(("key", "expected"), [("page", "restricted"), ("row", "none")])
def test_pages_share_a_notice_and_rows_do_not(key, expected):
    parts = [Document(text, metadata={"source": "a", key: at}) for at, text in enumerate([NOTICE, ESSAY])]
    stamped = StampRights().transform_documents([*parts, Document(PLAIN, metadata={"source": "b", key: 0})])
    assert statuses(stamped) == ["restricted", expected, "none"]
    assert stamped[1].metadata[key] == 1


def test_an_index_from_chunks(tmp_path):
    chunks = SPLITTER.split_documents([Document(STORY, metadata={"source": "story.txt", "title": "Salt"})])
    with index_documents(chunks, tmp_path / "index") as index:
        assert index_documents([Document(ESSAY, metadata={"source": "essay.txt"})], index, rights="owned") is index
        assert [match.work.title for match in index.search(STORY)] == ["Salt"]
        assert index.search(ESSAY)[0].work.rights == "owned"


def test_only_documents_are_taken(tmp_path):
    with pytest.raises(InputError, match=r"documents\[0\] must be a LangChain Document, not str"):
        index_documents([STORY], tmp_path / "index")
    assert not (tmp_path / "index").exists()


def test_the_package_needs_only_langchain_core():
    code = "import sys, langchain_guardrail; print({'langchain', 'langchain_classic', 'langgraph'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
