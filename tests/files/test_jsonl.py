import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guardrail import InputError
from guardrail.files import Source, file_of, read_entries
from guardrail.files.jsonl import with_text


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def test_a_record_is_a_work(read):
    record = {"ID": 7.0, "Text": "a\u2028b", "title": "Tides", "author": ["Ann", "Bo"], "rights": "Public Domain"}
    entry = read("a.jsonl", lines(record | {"holder": float("nan"), "year": 1901, "metadata": {"desk": "sea"}}))
    assert (entry.text, entry.title, entry.author, entry.holder) == ("a\u2028b", "Tides", "Ann, Bo", None)
    assert (entry.rights, entry.metadata) == ("public_domain", {"id": 7, "year": 1901, "desk": "sea"})
    assert entry.source.endswith("a.jsonl#7")


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_marks_and_blank_lines(read, codec):
    assert read("a.jsonl", '\r\n{"text": "café"}\r\n\r\n'.encode(codec)).text == "café"


def test_a_legacy_encoding(read):
    assert read("a.jsonl", '{"text": "café"}'.encode("cp1252"), "cp1252").text == "café"


def test_identity_does_not_depend_on_order(save):
    records = [
        {"text": "a", "title": "Same"},
        {"text": "b", "title": "Same"},
        {"text": "c", "title": "#1"},
        {"text": "d"},
    ]
    forward, backward = (
        {entry.text: entry.source for entry in read_entries(Source(save("a#b.jsonl", lines(*order))))}
        for order in (records, records[::-1])
    )
    assert forward == backward
    assert len(set(forward.values())) == 4
    assert all(file_of(source).endswith("a#b.jsonl") for source in forward.values())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "is not JSON"),
        ("[1]", "is not a JSON object"),
        ('{"body": "a"}', 'has no "text"'),
        ('{"text": "a", "rights": "mine"}', "rights is 'mine'"),
        ('{"text": "a", "title": {"a": 1}}', "title must be text"),
        ('{"text": "a", "id": [1]}', "id must be"),
        ('{"text": "\\ud83d"}', "holds half a surrogate"),
        ('{"text": "other", "id": 1}', "is the same work as line 1"),
        ('{"text": "a", "b": ' + "[" * 100 + "]" * 100 + "}", "is nested more than 100"),
        ("[" * 100_000, "is nested more than 100"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named_and_the_rest_are_read(save, line, cause):
    path, texts = save("a.jsonl", f'{{"text": "first", "id": 1}}\n{line}\n{{"text": "last"}}'), []
    with pytest.raises(InputError, match=f"line 2: {cause}"):
        for entry in read_entries(Source(path)):
            texts.append(entry.text)
    assert texts == ["first", "last"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_gets_one_clear_error(read, indent):
    with pytest.raises(InputError, match="is one JSON document"):
        read("a.jsonl", json.dumps([{"text": "a"}], indent=indent))


VALUES = st.recursive(st.none() | st.floats() | st.text(), lambda inner: st.dictionaries(st.text(), inner, max_size=3))


@given(
    st.dictionaries(st.text('a"{}:,\\ '), VALUES, max_size=3), st.text(), st.sampled_from([(",", ":"), (" , ", "\t: ")])
)
def test_another_text_changes_nothing_else(fields, text, separators):
    def line(text):
        return json.dumps({"first": {"text": "inner"}, **fields, "text": text, "last": fields}, separators=separators)

    assert with_text(line("old"), text, ensure_ascii=True) == line(text)
