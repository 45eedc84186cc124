"""Sets the demo up and prints it."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from guardrail.demo.works import sample_works
from guardrail.guard import Guard
from guardrail.index import Index

if TYPE_CHECKING:
    from guardrail.demo.scenes import Answer, Outcome

_WIDEST = 120
_TWO_LINES = """
  guard = Guard.load("catalogue")    [dim]# from guardrail import Guard[/]
  chain = protect(chain, guard)      [dim]# from langchain_guardrail import protect[/]"""


def show() -> "list[Outcome]":
    console = Console(highlight=False)
    console.width = min(console.width, _WIDEST)
    console.print("[bold]copyright-guardrail[/]: one LangChain RAG app, without and with the guard.")
    console.print("[dim]Loading three small models. The first run downloads about 1.1 GB.[/]")
    # After the first lines, as these take seconds.
    from guardrail.demo.app import GENERATOR, LocalChat, retriever
    from guardrail.demo.scenes import SCENES, play
    from guardrail.models import load_causal_model

    works = sample_works()
    with tempfile.TemporaryDirectory() as folder, Index.open(Path(folder) / "catalogue", create=True) as index:
        index.add_many(works.values())
        guard = Guard.load(index)
        search = retriever(work for name, work in works.items() if name != "song")
        model, tokenizer = load_causal_model(GENERATOR)
        console.print(f"\nThe LLM is {GENERATOR}. The catalogue of protected works:")
        for work in works.values():
            console.print(Text.assemble(f"  {work.title}, by {work.author} ", (f"({work.kind})", "dim")))
        outcomes, playing = [], play(guard, index, LocalChat(model=model, tokenizer=tokenizer), search)
        for number, scene in enumerate(SCENES, 1):
            console.print()
            console.rule(f"[bold]{number}. {scene.heading}", align="left", style="dim")
            console.print(Text.assemble(("User: ", "bold"), scene.question, (f"\n{scene.aside}".rstrip(), "dim")))
            with console.status("Generating both answers"):
                outcomes.append(next(playing))
            console.print(_side_by_side(outcomes[-1]))
    console.print(f"\nThe guarded app differs by two lines:\n{_TWO_LINES}")
    return outcomes


def _side_by_side(outcome: "Outcome") -> Table:
    plain, guarded = outcome.unguarded, outcome.guarded
    if not guarded.prompts:
        what = "Refused; the LLM was not called."
    elif guarded.prompts != plain.prompts:
        what = "Rewritten before it reached the LLM."
    else:
        what = "Reached the LLM unchanged" + ("." if guarded.text == plain.text else "; the filter cut the answer.")
    table = Table(expand=True, show_footer=True, border_style="dim", footer_style="italic")
    table.add_column("Without the guard", _copied(plain), ratio=1)
    table.add_column("With the guard", f"{what} {_copied(guarded)}", ratio=1)
    table.add_row(_highlighted(plain), _highlighted(guarded))
    return table


def _copied(answer: "Answer") -> str:
    return f"Copies {answer.longest_copy} words in a row." if answer.longest_copy else "Copies nothing."


def _highlighted(answer: "Answer") -> Text:
    text = Text(answer.text)
    for start, end in answer.copied:
        text.stylize("yellow", start, end)
    return text
