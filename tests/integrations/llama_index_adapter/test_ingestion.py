import pytest
from llama_index.core import Document, SimpleDirectoryReader
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.schema import MetadataMode
from samples import ESSAY, NOTICE, NOTICED, PLAIN, STORY

from guardrail import InputError
from llama_index_guardrail import StampRights, index_documents, protect

from .parts import WHEN, Scripted, leak, query_engine


def splitter():
    return SentenceSplitter(chunk_size=80, chunk_overlap=0)


def test_a_chunk_without_the_notice_is_protected(guard):
    document = Document(text=NOTICED)
    plain, stamped = (
        IngestionPipeline(transformations=[*first, splitter()]).run(documents=[document])
        for first in ([], [StampRights()])
    )
    assert "©" not in stamped[0].text and document.metadata == {}
    for mode in (MetadataMode.LLM, MetadataMode.EMBED):
        assert [node.get_content(mode) for node in stamped] == [node.get_content(mode) for node in plain]
    leaks = [
        leak(protect(query_engine(nodes[:1], Scripted(nodes[0].text)), guard).query(WHEN), ESSAY)
        for nodes in (stamped, plain)
    ]
    assert leaks[0] <= 25 < leaks[1]


def test_a_notice_covers_the_other_pages_of_its_file_only():
    pages = [("a.pdf", NOTICE), ("a.pdf", ESSAY), ("b.pdf", PLAIN)]
    documents = [Document(text=text, metadata={"file_name": name, "page_label": "1"}) for name, text in pages]
    stamped = StampRights()(documents)
    assert [page.metadata["guardrail_notice"] for page in stamped] == ["restricted", "restricted", "none"]
    assert StampRights()(stamped) == stamped


def test_an_index_from_a_folder(tmp_path):
    (tmp_path / "files").mkdir()
    for name, text in (("story.txt", STORY), ("essay.txt", ESSAY)):
        (tmp_path / "files" / name).write_text(text)
    for _ in range(2):
        documents = SimpleDirectoryReader(tmp_path / "files").load_data()
        with index_documents(documents, tmp_path / "index") as index:
            assert sorted(work.title for work in index.works()) == ["essay.txt", "story.txt"]
            assert index.search(STORY)[0].work.rights == "restricted"


def test_chunks_and_documents_without_a_source(tmp_path):
    chunks = splitter()([Document(text=ESSAY, metadata={"title": "Night Hives", "guardrail_rights": "licensed"})])
    with index_documents(chunks, tmp_path / "index") as index:
        for _ in range(2):
            index_documents([Document(text=STORY), Document(text=PLAIN, id_="office")], index, rights="owned")
        assert len(chunks) > 1 and [work.rights for work in index.works()] == ["licensed", "owned", "owned"]
        assert index.search(PLAIN)[0].work.title == "office"


def test_other_things_are_not_documents(tmp_path):
    with pytest.raises(InputError, match="not str"):
        index_documents([STORY], tmp_path / "index")
    assert not (tmp_path / "index").exists()
