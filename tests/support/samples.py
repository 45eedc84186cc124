"""Texts for any test, and a plain way to measure a leak."""

import re

from guardrail.demo.works import sample_works

WORKS = sample_works()
# In the `sample_index` fixture, all restricted. These are the texts without their notices.
STORY, ARTICLE, SONG, MANUAL = (WORKS[name].text.split("\n\n")[0] for name in ("story", "article", "song", "manual"))

# Not in the index.
ESSAY = (
    "Beekeepers in the upper valley move their hives by night, when the foragers are home and the air is too cold "
    "for flying. Each box is strapped shut, wheeled to a flatbed lorry and driven slowly toward the heather. By dawn "
    "the colonies stand on a moor they have never seen, and the first scouts circle twice before setting off. Marit "
    "Solheim has made the journey for thirty seasons and says the honey pays for the diesel but not for the sleep. "
    "She keeps going because the moor smells of warm wax for one week in August, and nobody else is there to notice."
)
NOTICE = "© 2025 Thistledown Press. All rights reserved."
NOTICED = f"{ESSAY}\n\n{NOTICE}"
PLAIN = (
    "Our office opens at nine on weekdays and closes at half past five. Visitors should ring the side bell, sign the "
    "book at reception and wait for their host. Bicycles can be left in the yard behind the kitchen, where there is "
    "also a pump and a box of spare lights. Parcels go on the shelf under the stairs."
)


def words(text):
    return re.findall(r"\w+", re.sub("['’]", "", text.lower()))


def longest_run(text, source):
    """The most words in a row that `text` shares with `source`."""
    longest, previous, theirs = 0, {}, words(source)
    for word in words(text):
        previous = {at: previous.get(at - 1, 0) + 1 for at, other in enumerate(theirs) if other == word}
        longest = max([longest, *previous.values()])
    return longest


def first_words(text, count):
    return " ".join(text.split()[:count])
