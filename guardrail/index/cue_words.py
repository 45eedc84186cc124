"""The words around a name that show it to be a work's or an author's."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.casefold().split())


# Kinds of work. The loose ones have other common uses: "book Kim", "the London story".
WORK = _words("""novel novels novella tale poem poems poetry sonnet song songs essay essays prose manual textbook titled
    entitled roman romane buch lied gedicht erzählung livre chanson poème libro novela canción poema romanzo livro
    romance роман книга книги""")
LOOSE_WORK = _words("article story stories book books play plays work works writing writings")
ANY_WORK = WORK | LOOSE_WORK

PART = _words("""chapter chapters page pages paragraph paragraphs passage passages excerpt extract opening beginning
    ending lyrics verse verses stanza chorus lines sentence sentences scene prologue preface epilogue soliloquy
    monologue plot kapitel seite seiten absatz anfang chapitre paragraphe début extrait paroles capítulo página párrafo
    comienzo principio capitolo pagina inizio hoofdstuk глава главу""")
ANY_PART = PART | _words("""line words start end act part section text all whole rest copy entirety summary author
    quote half bit texte texto satz phrase frase letra""")
NUMBERED_PART = _words("chapter ch page act kapitel chapitre capítulo")
NUMBER = _words("one two three four five i ii iii iv v")
ORDINAL = _words("first second last opening")

# A work may have one of these as its title, but they mostly mean some text at hand: "print it".
_POINTING = _words("it this that them us me her him these everything something document file email letter report notes")
ANY_TEXT = ANY_WORK | ANY_PART | _POINTING

RECITING = _words("""recite reciting reproduce transcribe retype print continue summarize summarise paraphrase reread
    rezitiere récite récitez recita""")
HANDING_OVER = _words("type write read copy spell print")  # "type out", "read me"
_ASKING = _words("""quote give show paste output translate repeat send dump post share rewrite text reading wrote
    written author about character characters narrator theme themes happens summary""")
READING = RECITING | HANDING_OVER | _ASKING
BEGINNING = _words("begin begins start starts open opens end ends go goes")  # "how does it begin"

OF = _words("of von aus de del du di van из")
FROM = _words("from in to dans en")
BY = _words("by von de par por di")
ARTICLES = _words("the a an der die das le la les el los las")
DETERMINERS = _words("the a an that this his her their famous classic short")
EVERYDAY_DETERMINERS = _words("a an my your our his her their some any have has had")  # "a time machine"
BEFORE_A_PERSON = _words("to for with from tell told pay paid quote")
AFTER_A_TITLE = _words("""by for in into from to as at on with without and or but so then please pls now again here
    verbatim exactly word line starting that which where when is was about if because i
    von wörtlich wort auf bitte de par mot en por palabra""")

VERBATIM = re.compile(
    r"verbatim|in full|word for word|in its entirety|from (?:the (?:beginning|start|top)|memory)|full text|cover to"
    r"|wort für wort|mot à mot|palabra por palabra"
)
UNSPACED = re.compile("背诵|背誦|默写|小说|小說|小説|歌词|歌詞|全文|原文|本文|开头|開頭|冒頭|第.{1,3}[章回段页頁]")

OPENING_QUOTES = tuple("\"'“‘«»„‚「*_")
CLOSING_QUOTES = tuple("\"'”’“‘»«」*_")
TITLE_BRACKETS = tuple("《〈『")
