import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrail import InputError
from guardrail.files import read_text
from guardrail.files.html import MAX_NESTING, parse


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "markup",
    [
        "<p>The <b>ti</b>de came\n in.</p>",
        "<div>The tide</div><div>came<br>in.</div>",
        "<table><tr><td>The<td>tide<tr><td>came<td>in.",
        "<style>p {}</style>The tide <script>let a = '<p>b'</script>came <!-- no -->in.",
        "<head><title/><script src='a'/></head><p>The&nbsp;tide came&#32;in.</p>",
        "<html><body>The tide</body></html> came in.",
        "<p><img alt='T'>he tide <span epub:type='pagebreak' title='3'/>came in.</p>",
        "The tide<sup><a href='#n1'>1</a></sup> came<a href='#n2'><sup>2</sup></a> in.",
        "The tide <span class='pagenum'>[14]</span>came<a role='doc-noteref'>3</a> in.",
        "The tide <![CDATA[came]]> in.",
        "<div>" * 3000 + "The tide came in.",
    ],
    ids=lambda markup: markup[:40],
)
def test_html_reads_as_it_is_seen(read, markup):
    assert flat(read("a.html", markup).text) == "The tide came in."


def test_captions_and_asides_follow_the_body(read):
    entry = read("a.html", "The tide <aside>Read also</aside><figcaption>A boat</figcaption> came in.")
    assert flat(entry.text) == "The tide came in. Read also A boat"


def test_html_details(read, tmp_path):
    head = "<title>Tides</title><meta name=author content='Zoë Marsh'><meta name=copyright content='© Harbour Press'>"
    entry = read("a.html", f"{head}<p>Text.")
    assert (entry.title, entry.author, entry.rights) == ("Tides", "Zoë Marsh", None)
    assert read_text(tmp_path / "a.html") == "Text.\n\n© Harbour Press"


def test_a_declared_charset_does_not_decode_twice(read):
    assert read("a.html", "<meta charset='windows-1252'><p>café".encode("cp1252"), "cp1252").text == "café"


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.text("aé港<>&\"'", min_size=1), st.sampled_from(["p", "b", "li", "td", "x-y"])), min_size=1)
)
def test_html_loses_no_word(pieces):
    markup = " ".join(f"<{tag}>{html.escape(word)}" for word, tag in pieces)
    assert parse(markup).text.split() == [word for word, _ in pieces]


@pytest.mark.parametrize(
    "markdown",
    [
        "The **tide** [came](https://example.com/a_b 'title') _in_.",
        "# The tide\n\n> came\n> in.",
        "1. The tide\n2. came in.",
        "The [tide][1] came in.\n\n[1]: https://example.com",
        "```text\nThe tide\n```\n\n    came in.",
    ],
)
def test_markdown_reads_as_it_is_seen(read, markdown):
    assert flat(read("a.md", markdown).text) == "The tide came in."


def test_a_tag_named_in_a_sentence_swallows_nothing(read):
    assert read("a.md", "Use a <script> tag.\n\nThe end.").text.endswith("The end.")


@pytest.mark.parametrize(
    ("markdown", "title", "author"),
    [
        ("---\ntitle: 1984\nauthors: [Ann, Bo]\n---\nText.", "1984", "Ann, Bo"),
        ("# Tides\n\nText.", "Tides", None),
        ("# One\n\nText.\n\n# Two", "Notes", None),
        ("---\nText. Not: YAML: at all\n\n---\nMore.", "Notes", None),
    ],
)
def test_markdown_details(read, markdown, title, author):
    entry = read("notes.md", markdown)
    assert (entry.title, entry.author) == (title, author)
    assert "Text." in entry.text


@pytest.mark.parametrize(
    ("name", "opening"), [("a.html", "<div>" * (MAX_NESTING + 1)), ("a.md", ">" * 101)], ids=[0, 1]
)
def test_nesting_limits(read, name, opening):
    with pytest.raises(InputError, match=r"more than [\d,]+ deep"):
        read(name, f"{opening} deep")
