"""`read_notice`. notices.py, in the folder above, sets it beside ScanCode."""

from functools import partial

from guardrail import read_notice
from speed.bench import Row

ENDINGS = {
    "none": "",
    "restricted": "\n\n© {} Gannet Books Ltd. All rights reserved. No part may be reproduced without permission.",
    "open": "\n\n© {} Ada Wrenfield. This article is licensed under a Creative Commons Attribution 4.0 licence.",
}


async def run(bench):
    def page(words, ending):
        return (bench.inputs.protected(words) + ending.format(bench.inputs.random.randrange(1950, 2027)),)

    await bench.at_both_sizes(
        lambda scale: [
            Row(
                f"read_notice: {400 * scale:,} words, {status}",
                read_notice,
                partial(page, 400 * scale, ending),
                lambda notice, status=status: notice.status == status,
                300 // scale,
            )
            for status, ending in ENDINGS.items()
        ]
    )
