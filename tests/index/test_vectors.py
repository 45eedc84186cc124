import pytest
from samples import ARTICLE, ESSAY, PLAIN, STORY

from guardrail import CatalogueError, Entry, Index
from guardrail.encoder import load_encoder
from guardrail.index import embedding, nearest, vectors


def reworded(text):
    return " ".join("thing" if at % 4 == 3 else word for at, word in enumerate(text.split()[:60]))


@pytest.fixture
def filled(index):
    index.add_many([Entry(STORY, "Story"), Entry(ESSAY, "Bees"), Entry(ARTICLE, "Article")])
    return index


def stored(index):
    return index._database.read("SELECT position, vector FROM vectors")


@pytest.mark.parametrize("embedded", [False, True])
def test_a_reworded_passage_is_found_by_vectors(filled, embedded):
    if embedded:
        filled.embed()
    text = f"{PLAIN} {reworded(ESSAY)}"
    assert filled.search(text) == []
    [match] = filled.search(text, reworded=True)
    assert (match.work.title, match.reworded, match.start, match.work_start) == ("Bees", True, len(PLAIN) + 1, 0)
    assert match.words >= 55
    assert filled.embedded == embedded  # a search never writes


def test_the_same_subject_in_other_words_is_no_match(filled):
    text = (
        "Moving beehives is best done after dark, as the foragers have come home and cold air keeps the bees from "
        "flying. Many beekeepers in the valley take their hives up to the moor in August for the heather honey."
    )
    assert filled.search(text, reworded=True) == []


def test_an_exact_copy_stays_exact(filled):
    text = f"{PLAIN} {ESSAY}"
    assert filled.search(text, reworded=True) == filled.search(text)


def test_public_domain_wins_when_reworded_too(filled, found):
    filled.add(ESSAY, "Old bees", rights="public_domain")
    assert found(filled, reworded(ESSAY), reworded=True) == ["Old bees"]


def test_an_empty_index_has_no_matches(index):
    assert index.search(ESSAY, reworded=True) == []


def test_too_much_text_without_vectors_is_an_error_that_says_what_to_do(filled, found, monkeypatch):
    monkeypatch.setattr(nearest, "MOST_UNSAVED_BLOCKS", 1)
    with pytest.raises(CatalogueError, match="guardrail index embed"):
        filled.search(ESSAY, reworded=True)
    assert found(filled, ESSAY) == ["Bees"]


def test_embedding_resumes_where_it_stopped(filled, monkeypatch):
    monkeypatch.setattr(embedding, "BATCH_BLOCKS", 1)
    steps = []

    def interrupt(done, total):
        steps.append((done, total))
        if len(steps) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        filled.embed(progress=interrupt)
    before, total = stored(filled), steps[0][1]
    assert not filled.embedded
    filled.embed(progress=interrupt)
    assert filled.embedded
    assert steps[-1] == (total - 2, total - 2)
    assert stored(filled)[: len(before)] == before


def test_a_work_removed_during_embedding_gets_no_vectors(index):
    index.add(ESSAY, "Bees")

    def remove_and_encode(blocks, encoder):
        index.remove("Bees")
        return embedding.encode(blocks, encoder)

    embedding.embed(index._database, load_encoder(index.encoder), lambda done, total: None, remove_and_encode)
    assert stored(index) == []


def test_the_encoder_is_recorded_and_another_starts_again(filled, folder, tmp_path, found):
    filled.embed()
    load_encoder(filled.encoder)._model.save(other := str(tmp_path / "other"), create_model_card=False)
    steps = []
    filled.embed(other, lambda done, total: steps.append(done))
    with Index.open(folder) as reopened:
        assert (reopened.encoder, reopened.embedded, bool(steps)) == (other, True, True)
        assert found(reopened, reworded(ESSAY), reworded=True) == ["Bees"]


def test_many_vectors_move_into_an_ivf_file_that_follows_changes(filled, folder, prose, found, monkeypatch):
    def titles(*texts):
        return [title for text in texts for title in found(filled, reworded(text), reworded=True)]

    monkeypatch.setattr(vectors, "MOST_EXACT", 80)
    filled.embed()
    assert not list(folder.rglob("*.faiss"))
    filled.add(prose(1, 6000), "Filler")
    filled.embed()
    assert list(folder.rglob("*.faiss"))
    filled.add(PLAIN, "Newer")
    filled.embed()
    assert titles(STORY, ESSAY, ARTICLE, PLAIN) == ["Story", "Bees", "Article", "Newer"]

    filled.remove("Story")
    assert titles(STORY, ESSAY, ARTICLE) == ["Bees", "Article"]
    assert sum(part.ntotal for part in filled._nearest._current()[1]) == len(stored(filled))

    [file] = folder.rglob("*.faiss")
    file.write_bytes(file.read_bytes()[::-1])
    with Index.open(folder) as reopened, pytest.raises(CatalogueError, match="--repair"):
        reopened.search(ESSAY, reworded=True)
    assert len(filled.verify()) == 1
    assert filled.verify(repair=True) == []
    assert titles(ESSAY) == ["Bees"]
