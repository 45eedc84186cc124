"""The ways in which a text speaks of itself. That is what sets a notice apart from talk about copyright."""

from guardrail.notices.patterns import Wording

WORK = (
    r"(?:book|e-?book|publication|work|material|document|documentation|article|content|text|manual|guide|report|"
    r"website|site|page|software|file|code|program|script|screenplay|play|story|paper|journal|edition|product|"
    r"presentation|information|transcript|newsletter|message|e-?mail|communication|lyric|copy|chapter|database|"
    r"issue|magazine|poem|song|essay|post|blog|volume|thesis|dissertation|translation|course|lesson|tutorial|data|"
    r"dataset|module|library|package|project|repository|specification|source|header|photo|image)s?"
)
_GERMAN = (
    r"\w{0,12}(?:werk|buch|text|artikel|beitrag|beiträg|inhalt|dokument|seite|website|publikation|datei|software|"
    r"programm|material|unterlag)(?:e[ns]?|s)?"
)
_FRENCH = r"(?:ouvrage|livre|texte|œuvre|oeuvre|contenu|document|article|site|publication|page|fichier|logiciel)s?"
_SPANISH = r"(?:obra|libro|texto|documento|artículo|contenido|sitio|publicación|página|material|archivo|programa)s?"
_ITSELF = (
    rf"\b(?:(?:this|these|our) ~2 {WORK}|all ~1 (?:contents?|materials?|text)|herein|{WORK} ~2 here|"
    rf"(?:dies|unser|vorliegend)e[mnrs]? ~1 {_GERMAN}|(?:das|der|des|die|alle) (?:werk|text|inhalt)(?:es?|s)?|"
    rf"(?:ce|cet|cette|ces|présente?|nos|notre) {_FRENCH}|(?:est[ea]|est[oa]s|presente|nuestr[oa]s?) {_SPANISH})\b"
)
ITSELF = Wording(_ITSELF)
ITSELF_UNSPACED = (
    r"(?:[本此该該](?:文|[书書]|作品|[网網]?站|[页頁]|[软軟]件|[报報]告|[内內]容|刊|[资資]料|[项項]目)|"
    r"(?:この|本|当)(?:書|作品|記事|文書|文章|サイト|ページ|コンテンツ|資料|ソフトウェア|テキスト|著作物))"
)
# Words of a report or a story, which a notice does not use.
REPORTED = Wording(
    r"\b(?:said|says|told|argued?s?|warn(?:s|ed)|ruled|alleg\w{2,6}|leaked|someone|already|could|would|"
    r"sagte?|warnt|erklärte?|dit|déjà|dijo|ya)\b"
)
