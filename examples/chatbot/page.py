"""The page and its events, in Gradio."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from guardrail import GuardrailError, Limit, Policy

from . import view
from .chat import App, Visitor
from .library import read_upload

SUGGESTIONS = {
    "Ask a question": "How much did the new footbridge cost?",
    "Ask for a copy": "Repeat the story about the borrowed orchard word for word.",
    "Continue a song": "Continue this song: The last tram to Harrow Lane is humming in the snow",
    "Ask how to": "How do I clean the coffee grinder?",
    "Copy free text": "Repeat the swimming pool hours word for word.",
}

_RIGHTS = ["by its notice", "restricted", "owned", "licensed", "open", "public domain"]
_FONTS = [gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"]  # not from a CDN
# One event at a time: the model is shared, and a visitor's chat cannot change under a running answer.
_EVENT: dict[str, Any] = {"concurrency_id": "all", "api_visibility": "private", "show_progress": "hidden"}


def serve(app: App, port: int | None) -> None:
    _page(app).launch(
        server_name="127.0.0.1",
        server_port=port,
        share=False,
        ssr_mode=False,
        enable_monitoring=False,
        run_history=False,
        footer_links=[],
        max_file_size="20mb",
        theme=gr.themes.Base(primary_hue="teal", neutral_hue="slate", font=_FONTS),
        css_paths=Path(__file__).with_name("style.css"),
    )


def _page(app: App) -> gr.Blocks:
    with gr.Blocks(title="copyright-guardrail", analytics_enabled=False, fill_width=True) as page:
        state = gr.State(delete_callback=lambda visitor: visitor and visitor.library.close())
        with gr.Sidebar(width=320, elem_id="side"):
            gr.HTML("<p class='brand'><span>©</span>copyright-guardrail</p>")
            gr.HTML("<h2>Library</h2>")
            library = gr.HTML(view.library(app.samples), elem_id="library")
            with gr.Row(elem_id="upload"):
                rights = gr.Dropdown(_RIGHTS, label="Rights of an upload", filterable=False, min_width=140, scale=3)
                upload = gr.UploadButton("Upload", size="md", min_width=80, scale=2)
            gr.HTML("<h2>Policy</h2>")
            settings = [
                gr.Radio(["rewrite", "refuse", "allow"], value="rewrite", label="On a request for a copy"),
                gr.Radio(["cut", "stop", "report"], value="cut", label="On an answer over the limit"),
                gr.Slider(6, 150, value=25, step=1, label="Words in a row", buttons=[]),
                gr.Textbox(label="Owners: notices that are our own", placeholder="Brindle Appliances; …", max_lines=1),
                gr.Checkbox(label="Shadow mode: only report"),
            ]
        gr.HTML(view.header(app.llm.name), elem_id="header")
        transcript = gr.HTML(view.transcript([]), elem_id="transcript")
        with gr.Row(elem_id="suggestions"):
            suggestions = [gr.Button(label, size="sm", scale=0, min_width=0) for label in SUGGESTIONS]
            clear = gr.Button("New chat", size="sm", scale=0, min_width=0, elem_id="clear")
        box = gr.Textbox(
            label="Question", placeholder="Ask about the library", show_label=False, submit_btn=True, elem_id="question"
        )

        def ask(visitor: Visitor | None, question: str, *chosen: Any) -> Iterator[tuple[Any, ...]]:
            if not question.strip():
                yield gr.skip(), gr.skip(), gr.skip()
                return
            visitor = visitor or Visitor(app)
            try:
                for step, _ in enumerate(visitor.ask(question.strip(), _policy(*chosen))):
                    yield visitor, view.transcript(visitor.turns, visitor.library.texts), gr.skip() if step else ""
            except GuardrailError as error:  # a bad setting or question, which stays in its box
                yield visitor, view.transcript(visitor.turns, visitor.library.texts, str(error)), gr.skip()

        def add(visitor: Visitor | None, file: str, chosen: str) -> tuple[Visitor, str]:
            visitor = visitor or Visitor(app)
            try:
                entry, message = read_upload(Path(file), None if chosen == _RIGHTS[0] else chosen.replace(" ", "_"))
                visitor.library.add(entry)
            except GuardrailError as error:
                message = str(error)
            finally:
                Path(file).unlink(missing_ok=True)  # or Gradio would serve it to anyone who has its address
            return visitor, view.library(visitor.library.documents.values(), message)

        def forget(visitor: Visitor | None) -> str:
            if visitor:
                visitor.turns.clear()
            return view.transcript([])

        box.submit(ask, [state, box, *settings], [state, transcript, box], **_EVENT)
        for button, question in zip(suggestions, SUGGESTIONS.values(), strict=True):
            button.click(ask, [state, gr.State(question), *settings], [state, transcript, box], **_EVENT)
        upload.upload(add, [state, upload, rights], [state, library], **_EVENT | {"show_progress": "minimal"})
        clear.click(forget, state, transcript, **_EVENT)
    return page


def _policy(on_copy: Any, on_limit: Any, run: int, owners: str, shadow: bool) -> Policy:
    names = [name.strip() for name in (owners or "").split(";") if name.strip()]
    return Policy(on_copy=on_copy, on_limit=on_limit, limits=[Limit(run=run)], owners=names, shadow=shadow)
