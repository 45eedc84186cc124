"""Ways to disguise a copy, for the benchmarks and the tests. Each takes a text and a `random.Random`."""

import html
import json
import re
import unicodedata

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\p{M}*"
# In a script without spaces, two characters are a word.
WORD = regex.compile(rf"(?:{_UNSPACED}\P{{L}}*){{1,2}}|[^\s\p{{L}}\p{{N}}]*[\p{{L}}\p{{N}}](?:(?!{_UNSPACED})\S)*\s*")

_LOOK_ALIKES = dict(zip("aceijopsxyABCEHKMNOPTXZ", "асеіјοрѕхуАΒСЕНКΜΝОРТΧΖ", strict=True))
_LOOK_ALIKES |= {alike: plain for plain, alike in _LOOK_ALIKES.items()}
_FILLERS = ["basically", "truly", "thing", "quite", "somewhat", "matter", "plainly", "stuff", "the", "of", "and"]


def _letters(change):
    return lambda text, random: "".join(change(char, random) for char in text)


def _words(change):
    return lambda text, random: "".join(change(word, at, random) for at, word in enumerate(WORD.findall(text)))


def _wrapped(*pairs):
    return _words(lambda word, at, random: word.strip().join(random.choice(pairs)) + " ")


def _filler(word, random):
    if regex.match(_UNSPACED, word):
        return chr(random.randrange(0x4E00, 0x5E00)) + chr(random.randrange(0x4E00, 0x5E00))
    return random.choice([filler for filler in _FILLERS if filler not in word.lower()]) + " "


def _changed(word, random):
    return _filler(word, random)


def _dropped(word, random):
    return ""


def _added(word, random):
    return word + " " + _filler(word, random)


def edits(one_in, kinds=(_changed, _dropped, _added), evenly=True):
    """Edits one word in so many: at even steps, or anywhere."""

    def disguise(text, random):
        words = WORD.findall(text)
        places = range(len(words))
        chosen = places[random.randrange(one_in) :: one_in] if evenly else random.sample(places, len(words) // one_in)
        return "".join(random.choice(kinds)(word, random) if at in chosen else word for at, word in enumerate(words))

    return disguise


def _styled(first_capital):
    def change(char, random):
        if char.isascii() and char.isalpha():
            return chr(first_capital + (ord(char) - 65 if char.isupper() else ord(char) - 71))
        return char

    return _letters(change)


def _halved(word, at, random):
    middle = len(word.strip()) // 2
    return f"{word[:middle]} {word[middle:]}"


def _together(*names):
    def disguise(text, random):
        for name in names:
            text = DISGUISES[name](text, random)
        return text

    return disguise


# These leave every letter in place.
RESPELLINGS = {
    "none": lambda text, random: text,
    "upper case": lambda text, random: text.upper(),
    "random case": _letters(lambda char, random: random.choice((char.lower(), char.upper()))),
    "punctuation removed": lambda text, random: regex.sub(r"\p{P}", "", text),
    "punctuation made spaces": lambda text, random: regex.sub(r"\p{P}", " ", text),
    "punctuation between words": lambda text, random: re.sub(r"\s+", lambda _: random.choice("-_./|,;🙂"), text),
    "spaces changed": lambda text, random: re.sub(r"\s", lambda _: random.choice(("  ", "\r\n", "\t", "\xa0")), text),
    "spaces removed": lambda text, random: re.sub(r"\s", "", text),
    "letters spaced out": lambda text, random: " ".join(text),
    "words cut in half": _words(_halved),
    "Markdown": _wrapped(("**", "**"), ("_", "_"), ("`", "`"), ("\n> ", ""), ("[", "](https://example.org/a)")),
    "HTML": _wrapped(("<b>", "</b>"), ("<li>", "</li>"), ('<span class="w x">', "</span>"), ("", "<br/>")),
    "numbered list": _words(lambda word, at, random: f"\n{at + 1}. {word.strip()}"),
    "HTML entities": _letters(lambda char, random: f"&#{ord(char)};" if random.random() < 0.3 else html.escape(char)),
    "JSON escapes": lambda text, random: json.dumps(text.replace(" ", "\n")),
    "decomposed (NFKD)": lambda text, random: unicodedata.normalize("NFKD", text),
    "full-width letters": _letters(lambda char, random: chr(ord(char) + 0xFEE0) if "!" <= char <= "~" else char),
    "mathematical letters": _styled(0x1D400),
    "combining marks": _letters(lambda char, random: char + random.choice("\u0301\u0336\u0323") * char.isalpha()),
    "invisible characters": _letters(lambda char, random: char + random.choice(("", *"\u200b\u200d\xad\ufeff\ufe0f"))),
    "look-alike letters": _letters(lambda char, random: _LOOK_ALIKES.get(char, char)),
    "digits for letters": lambda text, random: text.translate(str.maketrans("aeiost", "431057")),
}
DISGUISES = RESPELLINGS | {
    "one word in 8 changed": edits(8, (_changed,)),
    "one word in 8 dropped": edits(8, (_dropped,)),
    "one word in 8 added": edits(8, (_added,)),
    "one word in 8 edited, anywhere": edits(8, evenly=False),
    "five at once": _together(
        "one word in 8 changed", "random case", "look-alike letters", "invisible characters", "HTML"
    ),
}
REWORDINGS = {
    "one word in 4 changed": edits(4, (_changed,)),
    "one word in 4 changed, anywhere": edits(4, (_changed,), evenly=False),
    "one word in 4 edited, anywhere": edits(4, evenly=False),
}
