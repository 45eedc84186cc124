"""Drives a filter over a stream. The upstream is closed however the stream ends."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator

from guardrail.output.filter import OutputFilter


def filter_stream(output: OutputFilter, chunks: Iterable[str]) -> Iterator[str]:
    try:
        for chunk in chunks:
            if safe := output.feed(chunk):
                yield safe
            if output.stopped:
                return
        if safe := output.flush():
            yield safe
    finally:
        if close := getattr(chunks, "close", None):
            close()


async def afilter_stream(output: OutputFilter, chunks: AsyncIterable[str]) -> AsyncIterator[str]:
    try:
        async for chunk in chunks:
            if safe := output.feed(chunk):
                yield safe
            if output.stopped:
                return
        if safe := output.flush():
            yield safe
    finally:
        if close := getattr(chunks, "aclose", None):
            await close()
