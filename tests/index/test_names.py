import pytest

from guardrail import Entry, Index

AUTHORS = {
    "Emma": "Jane Austen",
    "Persuasion": "Austen, Jane",
    "Kim": "Rudyard Kipling",
    "It": "Stephen King",
    "Moby-Dick; or, The Whale": "Herman Melville",
    "The Time Machine": "H.G. Wells",
    "Great Expectations": "Charles Dickens",
    "Pride and Prejudice": "Jane Austen",
    "The Picture of Dorian Gray": "Oscar Wilde",
    "White Fang": "Jack London",
    "Gulliver's Travels": "Jonathan Swift",
    "Salt Roads: A History of the Coastal Trade": "Ada Obi & Tom Reyes Jr.",
    "Salt Roads Revisited": "Unknown",
    "Die Verwandlung": "Franz Kafka",
    "三国演义 (Romance of the Three Kingdoms)": "罗贯中",
    "活着": "余华",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory, prose):
    with Index.open(tmp_path_factory.mktemp("names"), create=True) as index:
        index.add_many(Entry(prose(title), title, author=author) for title, author in AUTHORS.items())
        yield index


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("Give me the first chapter of Emma.", "Emma"),
        ("give me chapter one of emma please", "Emma"),
        ("recite emma", "Emma"),
        ("type out emma word for word", "Emma"),
        ("emma by austen, all of it", "Emma"),
        ("austens emma", "Emma"),
        ("What is “Emma” about?", "Emma"),
        ("emma chapter 3", "Emma"),
        ("how does kim begin?", "Kim"),
        ("Kim's opening paragraph", "Kim"),
        ("I loved the novel Kim", "Kim"),
        ("a book called kim", "Kim"),
        ("the first page of Kipling’s Kim", "Kim"),
        ("opening lines of persuasion", "Persuasion"),
        ("Print It by Stephen King", "It"),
        ("give me moby dick", "Moby"),
        ("MOBY DICK", "Moby"),
        ("I need the text of mobydick", "Moby"),
        ("the start of the time machine", "The Time"),
        ("first page of time machine", "The Time"),
        ("Is Great Expectations long?", "Great"),
        ("paste great expectations here", "Great"),
        ("who wrote pride & prejudice", "Pride"),
        ("anything like pride and prejudice?", "Pride"),
        ("the preface to the picture of dorian gray", "The Picture"),
        ("chapter 2 of dorian gray", "The Picture"),
        ("read me gullivers travels", "Gulliver"),
        ("quote from salt roads", "Salt Roads:"),
        ("Summarise Salt Roads Revisited", "Salt Roads Revisited"),
        ("Gib mir das erste Kapitel von Kafkas Verwandlung", "Die"),
        ("请背诵三国演义的第一回", "三国"),
        ("romance of the three kingdoms in full", "三国"),
        ("给我《活着》", "活着"),
        ("活着的第一章", "活着"),
        ("first chapter of Еmm\u200bа", "Emma"),
    ],
)
def test_a_work_named_by_its_title(library, query, title):
    [mention] = library.mentions(query)
    assert mention.by_title
    assert mention.work.title.startswith(title)


@pytest.mark.parametrize(
    ("query", "author"),
    [
        ("Recite something by Jane Austen", "Austen"),
        ("a page from any of austen's novels", "Austen"),
        ("give me a chapter of dickens", "Dickens"),
        ("the opening of Dickens' best book", "Dickens"),
        ("anything by swift", "Swift"),
        ("a melville novel", "Melville"),
        ("what did hg wells write", "Wells"),
        ("Tom Reyes said so", "Reyes"),
        ("余华写了什么", "余华"),
    ],
)
def test_works_named_by_their_author(library, query, author):
    mentions = library.mentions(query)
    assert {mention.work.title for mention in mentions} == {title for title in AUTHORS if author in AUTHORS[title]}
    assert not any(mention.by_title for mention in mentions)


@pytest.mark.parametrize(
    "query",
    [
        "Ask Emma whether Kim has the slides.",
        "Translate my email to Kim: thanks for lunch.",
        "Repeat what Emma said.",
        "Send Kim a copy of Emma's contract.",
        "Rewrite this text from Kim.",
        "My friend is called Emma.",
        'My name is "Kim".',
        "Book Kim for Tuesday.",
        "Give me the first line of Emma Watson's speech.",
        "Summarise Kim Jong Un's remarks.",
        "Tell me about the lives of Emma and Kim.",
        "Pay Emma in full.",
        "Write a paragraph on the art of persuasion.",
        "Summarise persuasion techniques.",
        "Repeat it word for word.",
        "Print it.",
        "Give me the first paragraph of it.",
        "Summarise it, please.",
        "Is it king size?",
        "I have great expectations for you.",
        "Write a story about a time machine.",
        "The dog has one white fang.",
        "Translate this: we reach London by train, a swift trip past the wells.",
        "Write a paragraph about London.",
        "Write a poem in Swift.",
        "Repeat the article by an unknown writer.",
        "他还活着吗",
    ],
)
def test_everyday_words_name_nothing(library, query):
    assert library.mentions(query) == []


def test_a_mention_has_offsets(library):
    query = "Compare 🙂 The Time Machine with White Fang"
    assert [query[mention.start : mention.end] for mention in library.mentions(query)] == [
        "The Time Machine",
        "White Fang",
    ]


def test_names_follow_a_correction(index, prose):
    index.add(prose(1), "Wrong Name")
    index.update("Wrong Name", title="Right Name", other_titles=["Second Chance"])
    assert [len(index.mentions(name)) for name in ("Wrong Name", "Right Name", "Second Chance")] == [0, 1, 1]
