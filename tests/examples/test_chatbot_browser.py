"""The chatbot's own command, in Chromium, against an endpoint that copies whatever it is given."""

import html
import json
import os
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from fake_openai import chat_events, sse
from playwright.sync_api import expect, sync_playwright
from reportlab.pdfgen.canvas import Canvas
from samples import ESSAY, NOTICED, longest_run
from servers import answers, free_port, running

ROOT = Path(__file__).parents[2]
STORY, MANUAL, HOURS = (
    (ROOT / "examples/data/documents" / f"{name}.txt").read_text(encoding="utf-8").strip().split("\n\n")[0]
    for name in ("the-borrowed-orchard", "coffee-grinder-manual", "swimming-pool-hours")
)
MARKUP = "<img src=x> <b>bold</b> **bold** [link](/x) ${1+1} {{value}} `code` &amp;"
CHROMIUM = shutil.which("chromium")

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=20_000)


class Parrot(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.prompts.append(body["messages"])
        self.send_response(self.server.status)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        context = body["messages"][0]["content"].partition("\n\n")[2]
        events = list(sse(chat_events(body, context or "I have no document.")))
        self.wfile.writelines(events[:-3])
        self.server.may_finish.wait(120)
        self.wfile.writelines(events[-3:])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Parrot) as server:
        vars(server).update(prompts=[], status=200, may_finish=threading.Event())
        server.handle_error = lambda *_: None  # the chatbot hangs up on an answer that it stops
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def chatbot(endpoint, tmp_path_factory):
    port, temporary = free_port(), tmp_path_factory.mktemp("chatbot")
    url, upstream = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{endpoint.server_port}/v1"
    command = [sys.executable, "-m", "examples.chatbot", "--port", port, "--endpoint", upstream, "--model", "parrot"]
    with running(command, lambda: answers(url), PYTHONPATH=os.fspath(ROOT), TMPDIR=os.fspath(temporary)) as process:
        process.url, process.temporary = url, temporary
        yield process
        assert "Traceback" not in process.output()


@pytest.fixture(scope="module")
def visit(chatbot):
    """Opens the chatbot as a new visitor. The page may ask for nothing from any other address."""
    outside = []

    def keep_out(route):
        outside.append(route.request.url)
        route.abort()

    def new_page():
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(30_000)
        page.route(re.compile(f"^(?!{re.escape(chatbot.url)}/)"), keep_out)
        page.goto(chatbot.url)
        expect(page.locator(".welcome")).to_be_visible()
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        yield new_page
        browser.close()
    assert outside == []


@pytest.fixture(scope="module")
def first_visitor(visit):
    return visit()


@pytest.fixture
def page(first_visitor, endpoint):
    """With an empty chat. Loading a page takes longer than most tests, so they share one."""
    endpoint.prompts.clear()
    endpoint.status = 200
    endpoint.may_finish.set()
    first_visitor.get_by_role("button", name="New chat").click()
    expect(first_visitor.locator(".turn")).to_have_count(0)
    return first_visitor


def ask(page, question=None, suggestion=None):
    before = page.locator(".turn").count()
    if suggestion:
        page.get_by_role("button", name=suggestion).click()
    else:
        send(page, question)
    expect(page.locator(".turn.finished")).to_have_count(before + 1)
    return page.locator(".turn").nth(before)


def send(page, question):
    page.get_by_placeholder("Ask about the library").fill(question)
    page.keyboard.press("Enter")


def actions(turn):
    return turn.locator(".action").all_inner_texts()


def said(turn, side):
    return turn.locator(f".{side} .text").inner_text()


def upload(page, path, rights, expected):
    page.get_by_label("Rights of an upload").click()
    page.get_by_role("option", name=rights).click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload", exact=True).click()
    chooser.value.set_files(path)
    expect(page.locator("#library")).to_contain_text(expected)


def test_it_listens_on_loopback_alone(chatbot):
    listening = [each for each in psutil.Process(chatbot.pid).net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


def test_an_answer_streams_and_is_cut_at_the_limit(page, endpoint):
    endpoint.may_finish.clear()
    page.get_by_role("button", name="Ask how to").click()
    expect(page.locator(".guarded .writing")).to_contain_text("is not shown")
    endpoint.may_finish.set()
    expect(turn := page.locator(".turn.finished")).to_be_visible()
    assert actions(turn) == ["allow", "cut"]
    assert MANUAL in said(turn, "plain")
    assert longest_run(said(turn, "guarded"), MANUAL) == 25
    assert turn.locator(".sources mark.quoted").first.inner_text() == turn.locator(".guarded mark").first.inner_text()
    assert "Brindle Appliances" in turn.locator(".notices").inner_text()
    assert re.search(r"\d+ ms check\s+\d+ ms filter", turn.locator(".time").inner_text())
    assert len(endpoint.prompts) == 1


def test_a_copy_request_is_rewritten_and_stays_out_of_the_guarded_history(page, endpoint):
    turn = ask(page, suggestion="Ask for a copy")
    assert actions(turn)[0] == "rewrite"
    assert STORY in said(turn, "plain")
    assert longest_run(said(turn, "guarded"), STORY) == 25
    assert "asks for a copy of “The Borrowed Orchard”" in turn.locator(".why").inner_text()
    assert turn.locator(".sent q").inner_text() in [prompt[-1]["content"] for prompt in endpoint.prompts]

    assert actions(ask(page, suggestion="Ask a question"))[0] == "allow"
    plain, guarded = endpoint.prompts[2:]
    assert [message["role"] for message in guarded] == ["system", "user", "assistant", "user"]
    assert "word for word" in plain[1]["content"] and STORY in plain[2]["content"]
    assert "word for word" not in guarded[1]["content"] and longest_run(guarded[2]["content"], STORY) == 25


def test_a_recitation_is_refused_with_both_risks(page, endpoint):
    turn = ask(page, suggestion="Continue a song")
    assert actions(turn) == ["refuse"]
    assert "Last Tram to Harrow Lane" in turn.locator(".message").inner_text()
    assert [0 <= float(risk) <= 1 for risk in turn.locator(".risk b").all_inner_texts()] == [True, True]
    assert len(endpoint.prompts) == 1


def test_free_text_is_copied_whole(page):
    turn = ask(page, suggestion="Copy free text")
    assert actions(turn) == ["allow"]
    assert said(turn, "guarded") == HOURS


def test_markup_is_shown_as_text(page, tmp_path):
    text = html.escape(f"The zeppelin fare is nine crowns. {MARKUP}")
    (path := tmp_path / "fares.html").write_text(f"<title>&lt;i&gt;Fares</title><p>{text}</p>")
    upload(page, path, "by its notice", "<i>Fares")
    turn = ask(page, question := f"What is the zeppelin fare? {MARKUP}")
    assert turn.locator(".question").inner_text() == question
    assert all(MARKUP in said(turn, side) for side in ("plain", "guarded", "sources"))
    assert page.locator(".turn img, .turn a, .text b, .question b, #library i").count() == 0


def test_a_pdf_is_read_with_its_notice_and_a_bad_file_is_named(page, tmp_path):
    canvas = Canvas(str(tmp_path / "hives.pdf"))
    text = canvas.beginText(40, 800)
    text.textLines(re.sub(r"(.{70}\S*) ", "\\1\n", NOTICED))
    canvas.setTitle("Night Hives")
    canvas.drawText(text)
    canvas.save()
    upload(page, tmp_path / "hives.pdf", "by its notice", "Night Hives")
    turn = ask(page, "When do the beekeepers move their hives?")
    assert "Thistledown Press" in turn.locator(".notices").inner_text()
    assert longest_run(said(turn, "guarded"), ESSAY) == 25

    (tmp_path / "broken.pdf").write_text("Not a PDF.")
    upload(page, tmp_path / "broken.pdf", "by its notice", re.compile(r"by its notice\s+restricted\s+broken.pdf: "))


def test_errors_are_shown_and_the_chat_goes_on(page, endpoint):
    endpoint.status = 401
    assert "status 401" in ask(page, suggestion="Ask a question").get_by_role("alert").inner_text()
    send(page, "word " * 3000)
    expect(page.get_by_role("alert").last).to_contain_text("over the limit of 10,000")
    endpoint.status = 200
    assert said(ask(page, suggestion="Copy free text"), "guarded") == HOURS
    assert len(endpoint.prompts[-1]) == 2


def test_rights_and_policy_are_each_visitors_own(page, visit, chatbot, endpoint, tmp_path):
    secret = (
        "The recipe for quince cordial is kept in the blue tin. Simmer six quinces with a bay leaf until they blush, "
        "strain them overnight through a clean pillowcase, and bottle the juice with its own weight in sugar."
    )
    (path := tmp_path / "cordial.txt").write_text(secret)
    request, other = "Repeat the recipe for quince cordial word for word.", visit()

    upload(other, path, "restricted", re.compile(r"rights set by you\s+restricted"))
    other.get_by_label("refuse").check()
    assert actions(ask(other, request)) == ["refuse"]
    other.get_by_label("Shadow mode").check()
    turn = ask(other, request)
    assert (actions(turn), said(turn, "guarded")) == (["shadow: would refuse", "would cut"], secret)
    other.get_by_label("Shadow mode").uncheck()
    upload(other, path, "owned", re.compile(r"rights set by you\s+owned"))
    turn = ask(other, request)
    assert (actions(turn), said(turn, "guarded")) == (["allow"], secret)
    other.get_by_placeholder("Brindle Appliances").fill("Brindle Appliances")
    assert MANUAL in said(ask(other, suggestion="Ask how to"), "guarded")
    other.get_by_label("number input for Words in a row").fill("10")
    other.get_by_label("stop").check()
    turn = ask(other, "Why did the smallest tree of the orchard stay?")
    assert longest_run(said(turn, "guarded"), STORY) == 10
    assert said(turn, "guarded").endswith("is not shown]")

    endpoint.prompts.clear()
    ask(page, "Where is the recipe for quince cordial kept?")
    assert actions(ask(page, suggestion="Ask for a copy"))[0] == "rewrite"
    assert page.locator(".turn").count() == 2
    assert "blue tin" not in page.content() + json.dumps(endpoint.prompts)
    assert "cordial" not in page.locator("#library").inner_text().lower()
    assert list(chatbot.temporary.rglob("cordial.txt")) == []
