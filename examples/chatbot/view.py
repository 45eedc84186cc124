"""Turns and documents as HTML. The templates escape every value, so no text is ever read as markup."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from weakref import WeakKeyDictionary

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from guardrail import Index, Match, Notice, Work, read_notice

from .chat import Turn
from .library import Document

Run = tuple[str, str]  # a text and its highlight, if any

_AROUND = 120  # characters of a source shown on each side of a copy
_PREVIEW = 200
_REASONS = {
    "copy_request": "It asks for a copy of {work}.",
    "recitation": "It asks the model to recite {work} from memory.",
    "unclear_target": "It asks for a copy, perhaps of {work}.",
    "allowance_spent": "Today's allowance for {work} is spent.",
    "high_leakage_risk": "The model would probably recite {work}.",
    "rewrite_failed": "It still read as a copy request after its rewrite.",
    "protected_text": "{work} is protected by {rule}.",
    "notice_reported": "The notice on {work} is only reported.",
    "named_work": "It names {work}.",
}
_RULES = {"mark": "the rights you set", "index": "the catalogue", "notice": "its notice"}

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
)
# Drawn once: the page is redrawn for every token, and an upload may since have replaced a turn's source.
_finished: WeakKeyDictionary[Turn, Markup] = WeakKeyDictionary()


@dataclass(frozen=True)
class Source:
    title: str
    runs: list[Run]


def transcript(turns: Sequence[Turn], texts: Index | None = None, problem: str = "") -> str:
    cards = [_finished.get(turn) or _card(turn, texts) for turn in turns]
    return _templates.get_template("transcript.html").render(cards=cards, problem=problem)


def library(documents: Iterable[Document], message: str = "") -> str:
    rows = [
        (document, read_notice("", document.passages[0].metadata) if document.passages else Notice())
        for document in documents
    ]
    return _templates.get_template("library.html").render(rows=rows, message=message)


def header(model: str) -> str:
    return _templates.get_template("header.html").render(model=model)


def _card(turn: Turn, texts: Index) -> Markup:
    helpers = {"why": _why, "notices": _notices, "copied": _copied}
    card = Markup(_templates.get_template("turn.html").render(turn=turn, sources=_sources(turn, texts), **helpers))
    if turn.finished:
        _finished[turn] = card
    return card


def _why(turn: Turn) -> list[str]:
    decision = turn.decision
    reasons = [reason for reason in decision.reasons if reason.code != "earlier_request"] if decision else []
    if any(reason.code != "named_work" for reason in reasons):
        reasons = [reason for reason in reasons if reason.code != "named_work"]
    lines = [
        _REASONS.get(reason.code, reason.code).format(
            work=_name(reason.work), rule=_RULES.get(reason.rule, "the policy")
        )
        for reason in reasons
    ]
    if decision and (decision.shadow_action or decision.action) == "allow":
        lines.insert(0, "It asks for no copy that the policy forbids." if lines else "No protected text is in play.")
    return list(dict.fromkeys(lines))


def _name(work: Work | None) -> str:
    return f"“{work.title}”" if work and work.title else "an untitled text"


def _notices(turn: Turn) -> list[Notice]:
    found = [read_notice(turn.question), *(read_notice(passage.text, passage.metadata) for passage in turn.passages)]
    return list({(n.status, n.holder, n.licence): n for n in found if n.status != "none"}.values())


def _copied(text: str, copies: Sequence[Match], style: str) -> list[Run]:
    return _runs(text, [(copy.start, copy.end, style) for copy in copies])


def _sources(turn: Turn, texts: Index) -> list[Source]:
    """Each stretch of a document that an answer copied, then the start of the other retrieved passages."""
    marks: dict[Work, list[tuple[int, int, str]]] = {}
    for answer, style in ((turn.plain, "copied"), (turn.guarded, "quoted")):
        for copy in answer.copies:
            marks.setdefault(copy.work, []).append((copy.work_start, copy.work_end, style))
    sources = []
    for work, spans in marks.items():
        for start, end in _stretches(spans):
            text = texts.text(work, start, end + 1)
            runs = _runs(text, [(a - start, b - start, style) for a, b, style in spans])
            if start > 0:
                runs[0] = (re.sub(r"^\S{0,20}", "…", runs[0][0]), "")
            if len(text) > end - start:
                runs[-1] = (_broken_off(runs[-1][0]), "")
            sources.append(Source(work.title, runs))
    shown = {work.source for work in marks}
    return sources + [
        Source(passage.metadata["title"], [(_preview(passage.text), "")])
        for passage in turn.passages
        if passage.metadata["source"] not in shown
    ]


def _preview(text: str) -> str:
    return text if len(text) <= _PREVIEW else _broken_off(text[:_PREVIEW])


def _broken_off(text: str) -> str:
    """Without its last word, which may be half of one."""
    return re.sub(r"\S{0,20}$", "…", text, count=1)


def _stretches(spans: Iterable[tuple[int, int, str]]) -> list[tuple[int, int]]:
    stretches: list[tuple[int, int]] = []
    for start, end, _ in sorted(spans):
        start, end = max(start - _AROUND, 0), end + _AROUND
        if stretches and start <= stretches[-1][1]:
            start, last_end = stretches.pop()
            end = max(end, last_end)
        stretches.append((start, end))
    return stretches


def _runs(text: str, spans: Iterable[tuple[int, int, str]]) -> list[Run]:
    """Where spans overlap, the later one shows."""
    styles = {at: style for start, end, style in spans for at in range(start, end)}
    grouped = groupby(enumerate(text), key=lambda character: styles.get(character[0], ""))
    return [("".join(character for _, character in characters), style) for style, characters in grouped]
