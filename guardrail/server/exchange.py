"""One HTTP call whose body has been read. It is cancelled if its client leaves."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LEFT = 499  # the status counted for a client that left first


class Exchange:
    def __init__(self, receive: Receive, send: Send) -> None:
        self.from_client, self._to_client = receive, send
        self.body, self.status = bytearray(), _LEFT
        self._delivered = self._answered = False

    async def run(self, app: ASGIApp, scope: Scope) -> None:
        work = asyncio.ensure_future(app(scope, self._receive, self.send))
        watch = asyncio.create_task(self._cancel_on_leaving(work))
        try:
            await work
        except asyncio.CancelledError:
            if not watch.done():  # the server is cancelling this call itself
                raise
        finally:
            watch.cancel()

    async def send(self, message: Message) -> None:
        self.status = message.get("status", self.status)
        self._answered = message["type"] == "http.response.body" and not message.get("more_body")
        await self._to_client(message)

    async def _receive(self) -> Message:
        if self._delivered:
            await asyncio.Event().wait()
        body, self.body, self._delivered = bytes(self.body), bytearray(), True
        return {"type": "http.request", "body": body}

    async def _cancel_on_leaving(self, work: asyncio.Future[None]) -> None:
        while (await self.from_client())["type"] != "http.disconnect":
            pass
        if not self._answered:
            work.cancel()
