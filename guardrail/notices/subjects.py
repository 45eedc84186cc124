"""The ways in which a text speaks of itself. That is what sets a notice apart from talk about copyright."""

from guardrail.notices.patterns import Wording

WORK = (
    r"(?:book|e-?book|publication|work|material|document|documentation|article|content|text|manual|guide|report|"
    r"website|site|page|software|file|code|program|script|screenplay|play|story|paper|journal|edition|product|"
    r"presentation|information|transcript|newsletter|message|e-?mail|communication|lyric|copy|chapter|database|"
    r"issue|magazine|poem|song|essay|post|blog|volume|thesis|dissertation|translation|course|lesson|tutorial|data|"
    r"dataset|module|library|package|project|repository|specification|source|header|photo|image|"
    r"novel|stories|pdf|e-?text|picture|photograph|recipe|handbook|workbook|sheet|music|textbook|bulletin|preprint|"
    r"manuscript|draft|slide|"
    r"recording|video|piece|column|brochure|worksheet|standard|collection|form|resource|version)s?"
)
_GERMAN = (
    r"\w{0,12}(?:werk|buch|text|artikel|beitrag|beiträg|inhalt|dokument|seite|website|publikation|datei|software|"
    r"programm|material|unterlag|bild|foto|gedicht|roman|ausgabe|projekt)(?:e[ns]?|s)?"
)
_FRENCH = (
    r"(?:ouvrage|livre|texte|œuvre|oeuvre|contenu|document|article|site|publication|page|fichier|logiciel|poème|"
    r"image|photo|roman|guide|rapport|blog|revue|cours)s?"
)
_SPANISH = (
    r"(?:obra|libro|texto|documento|artículo|contenido|sitio|publicación|página|material|archivo|programa|poema|"
    r"imagen|foto|novela|fotografía|guía|informe|blog|revista|web|manual)s?"
)
_ITSELF = (
    rf"\b(?:(?:this|these|our|my|the above|the present) ~2 {WORK}|all ~1 (?:contents?|materials?|text|information)|"
    rf"herein|{WORK} ~2 here|"
    rf"(?:dies|unser|vorliegend)e[mnrs]? ~1 {_GERMAN}|(?:das|der|des|die|alle) (?:werk|text|inhalt|beiträg)(?:es?|s)?|"
    rf"(?:ce|cet|cette|ces|présente?|nos|notre) {_FRENCH}|(?:est[ea]|est[oa]s|presente|nuestr[oa]s?) {_SPANISH})\b"
)
ITSELF = Wording(_ITSELF)
ITSELF_UNSPACED = (
    r"(?:(?:[本此该該]|[这這][部本篇个個首])(?:文|[书書]|作品|[网網]?站|[页頁]|[软軟]件|[报報]告|[内內]容|刊|"
    r"[资資]料|[项項]目)|"
    r"(?:この|本|当)(?:書|作品|記事|文書|文章|サイト|ページ|コンテンツ|資料|ソフトウェア|テキスト|著作物|ブログ|画像|"
    r"写真|詩))"
)
# Words of a report, a lesson or a story, which a notice does not use.
REPORTED = Wording(
    r"\b(?:said|says|told|argued?s?|warn(?:s|ed)|ruled|alleg\w{2,6}|leaked|someone|already|could|would|why|how|"
    r"explains?|describes?|discuss(?:es)?|examines?|finds|(?:is|are) about|"
    r"sagte?|warnt|erklärte?|warum|wann|dit|déjà|explique|montre|pourquoi|dijo|ya|explica|por qué|países)\b"
)
