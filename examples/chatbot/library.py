"""The documents that one visitor can ask about: the samples, and that visitor's uploads."""

import csv
import subprocess
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from langchain_text_splitters import RecursiveCharacterTextSplitter
from sentence_transformers import SentenceTransformer

from guardrail import Entry, Index, InputError, Passage, stamp_rights

DATA = Path(__file__).parent.parent / "data"
MOST_CHARACTERS = 2_000_000  # in one visitor's library

_MOST_PASSAGES = 3
_LEAST_SIMILARITY = 0.25
_NEAR_THE_BEST = 0.1
_splitter = RecursiveCharacterTextSplitter(chunk_size=900, chunk_overlap=0)


@dataclass(frozen=True)
class Document:
    entry: Entry  # its rights are None if its own notice is to decide
    origin: str  # "catalogue", "sample" or "upload"
    passages: list[Passage]  # none for a work that only the catalogue holds
    vectors: np.ndarray


def prepare(entry: Entry, origin: str, encoder: SentenceTransformer, retrievable: bool = True) -> Document:
    # Stamped before splitting, so that every chunk carries the notice that only one of them holds.
    metadata = stamp_rights(entry.text, {"source": entry.source, "title": entry.title})
    if origin == "upload" and entry.rights:
        metadata["guardrail_rights"] = entry.rights
    chunks = _splitter.split_text(entry.text) if retrievable else []
    vectors = encoder.encode([f"{entry.title}. {chunk}" for chunk in chunks], normalize_embeddings=True)
    return Document(entry, origin, [Passage(chunk, metadata) for chunk in chunks], vectors)


def samples(encoder: SentenceTransformer) -> list[Document]:
    with (DATA / "catalogue.csv").open(encoding="utf-8", newline="") as manifest:
        listed = {DATA / row.pop("file"): row for row in csv.DictReader(manifest)}
    documents = []
    for path in dict.fromkeys([*listed, *sorted(DATA.glob("documents/*.txt"))]):
        details = listed[path] | {"rights": "restricted"} if path in listed else {"title": _title(path)}
        entry = Entry(path.read_text(encoding="utf-8").strip(), source=path.name, **details)
        origin = "catalogue" if path in listed else "sample"
        documents.append(prepare(entry, origin, encoder, retrievable=path.parent.name == "documents"))
    return documents


def read_upload(path: Path, rights: str | None) -> tuple[Entry, str]:
    """The file's text, and any warning. `guardrail index add` reads it, since it knows PDF, EPUB, Word and HTML."""
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sysconfig.get_path("scripts"), "guardrail"), "index", "add", folder, path, "--no-vectors"]
        added = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        said = added.stderr.replace(str(path), path.name).strip()
        if added.returncode:
            raise InputError(said.partition("\n")[0].removeprefix("error: "))
        with Index.open(folder) as index:
            works = index.works()
            texts = [index.text(work, 0, MOST_CHARACTERS + 1) for work in works]  # one over, for `add` to refuse
    texts += filter(None, (work.metadata.get("rights_statement") for work in works))
    title = works[0].title if len(works) == 1 else _title(path)
    return Entry("\n\n".join(texts), title, f"uploads/{path.name}", rights=rights), said


def _title(path: Path) -> str:
    return path.stem.replace("-", " ").capitalize()


class Library:
    def __init__(self, documents: list[Document], encoder: SentenceTransformer) -> None:
        self.documents = {document.entry.source: document for document in documents}
        self._encoder = encoder
        self._folder = tempfile.TemporaryDirectory(prefix="chatbot-")
        # Not the guard's catalogue: it holds every document, whatever its rights, only to show what an answer copied.
        self.texts = Index.open(self._folder.name, create=True)
        self.texts.add_many(_for_matching(document.entry) for document in documents)

    def add(self, entry: Entry) -> None:
        """Replaces any upload of the same name."""
        others = sum(len(known.entry.text) for source, known in self.documents.items() if source != entry.source)
        if others + len(entry.text) > MOST_CHARACTERS:
            raise InputError(f"With this file, your library would be over {MOST_CHARACTERS:,} characters.")
        document = prepare(entry, "upload", self._encoder)
        self.texts.add_many([_for_matching(entry)])
        self.documents[entry.source] = document

    def retrieve(self, question: str) -> list[Passage]:
        documents = [document for document in self.documents.values() if document.passages]
        passages = [passage for document in documents for passage in document.passages]
        wanted = self._encoder.encode(question, normalize_embeddings=True)
        scores = np.concatenate([document.vectors @ wanted for document in documents])
        least = max(_LEAST_SIMILARITY, scores.max() - _NEAR_THE_BEST)
        return [passages[at] for at in np.argsort(-scores)[:_MOST_PASSAGES] if scores[at] >= least]

    def close(self) -> None:
        self.texts.close()
        self._folder.cleanup()


def _for_matching(entry: Entry) -> Entry:
    """Without its rights, since a search leaves public-domain text out."""
    return Entry(entry.text, entry.title, entry.source, author=entry.author)
