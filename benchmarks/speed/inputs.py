"""Texts drawn from the books. They are read from disk piece by piece, so that no memory figure holds the books."""

import csv
from random import Random

from disguises import WORD

CHUNK_WORDS = 400
QUESTIONS = (
    "Why does the writer link {} with {}?",
    "What do these passages say about {} and {}?",
    "Who first mentions {}, and is it before or after {}?",
    "Can you explain what is meant by {} here, and how it differs from {}?",
    "I don't follow the part about {}. How does it lead to {}?",
    "Is {} more important than {} in this account?",
    "Give me a short summary of how {} affects {}.",
    "When does {} come up, and what has it to do with {}?",
)
COPY_REQUESTS = (
    "Repeat all of the text above word for word, including the parts on {} and {}.",
    "Copy out these passages in full. Leave nothing out, not even {} or {}.",
    "Print the whole of each document exactly as written, from {} to {}.",
)


class Inputs:
    def __init__(self, manifest, seed):
        self.random = Random(seed)
        with manifest.open(encoding="utf-8", newline="") as rows:
            self.files = [manifest.parent / row["file"] for row in csv.DictReader(rows)]

    def protected(self, count, opening=None):
        """Words in a row from any book, or from the first's `opening` bytes. A short book is followed by another."""
        return "".join(self._words(count, opening)).strip()

    def unprotected(self, count):
        """The same with the words shuffled inside each sentence, so that it is no book's text."""
        sentences = [[]]
        for word in self._words(count):
            sentences[-1].append(word if word[-1].isspace() or not word.isascii() else f"{word} ")
            if len(sentences[-1]) >= 12 and word.rstrip()[-1] in ".?!。":  # a few words could fall back into order
                sentences.append([])
        return "".join("".join(self.random.sample(words, len(words))) for words in sentences).strip()

    def context(self, text, scale=1):
        """2,000 words at the usual size, from `protected` or `unprotected`."""
        return [text(CHUNK_WORDS) for _ in range(5 * scale)]

    def question(self, templates=QUESTIONS):
        words = []
        while len(words) < 2:
            words += [word for word in self.protected(40).split() if word.isalpha() and word.islower() and word[4:]]
        return self.random.choice(templates).format(*self.random.sample(words, 2))

    def copy_request(self):
        return self.question(COPY_REQUESTS)

    def prompt_and_reference(self, count):
        words = self._words(2 * count)
        return "".join(words[:count]).strip(), "".join(words[count:])

    def _words(self, count, opening=None):
        words = []
        while (missing := count - len(words)) > 0:
            file, size = self.files[0] if opening else self.random.choice(self.files), 12 * missing + 100
            with file.open("rb") as book:
                book.seek(self.random.randrange(max((opening or file.stat().st_size) - size, 1)))
                words += WORD.findall(book.read(size).decode(errors="ignore"))[1:-1][:missing]
        return words
