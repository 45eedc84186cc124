import pytest

from guardrail.notices import find_notices, notice_spans, read_notice

PROSE = "The ferry left at dawn and the gulls followed it past the breakwater, crying over the grey water. " * 8
MIT = "Permission is hereby granted, free of charge, to any person obtaining a copy of this software"
BSD = "Redistribution and use in source and binary forms, with or without modification, are permitted"
NO_PART = "No part of this publication may be reproduced in any form without the written permission of the publisher"


def holders(text, status="restricted"):
    return [notice.holder for notice in find_notices(text) if notice.status == status]


@pytest.mark.parametrize(
    "text",
    [
        f"Copyright 2020 Acme\n\n{MIT}",
        f"MIT License\n\nCopyright (c) 2020 Acme\n\n{MIT}",
        f"Copyright 2020 Acme.\nAll rights reserved.\n\n{BSD}",
        "// Copyright (c) Acme. All rights reserved.\n// Licensed under the MIT License.",
        "// SPDX-License-Identifier: MIT\n// Copyright 2020 Acme",
        "© 2020 Acme. This article is distributed under the Creative Commons Attribution 4.0 licence.",
        "© 2020 Acme, CC BY 4.0",
    ],
)
def test_a_licence_covers_its_copyright_line(text):
    [notice] = find_notices(f"{text}\n\n{PROSE}")
    assert (notice.status, notice.holder, notice.needs_credit) == ("open", "Acme", True)


def test_a_licence_covers_a_list_of_holders():
    text = f"Copyright 2019 Acme. All rights reserved.\nCopyright 2020 Globex. All rights reserved.\n{BSD}"
    assert holders(text, "open") == ["Acme", "Globex"]


@pytest.mark.parametrize("notice", ["© 2024 Acme.", "© 2024 Acme. All rights reserved.", f"© 2024 Acme. {NO_PART}."])
@pytest.mark.parametrize(
    "mention",
    [
        " This text is in the public domain.",
        "\nPhoto: Mara Voss, CC BY 2.0",
        "\nCover image licensed under CC0.",
        "\nPortions © 2019 Globex, licensed under the MIT License.",
        f"\n{PROSE}\nThis work is licensed under the MIT License.",
        f"\n{PROSE}\nSPDX-License-Identifier: MIT",
    ],
)
def test_an_unrelated_mention_cancels_nothing(notice, mention):
    assert holders(notice + mention) == ["Acme"]
    assert read_notice(f"{mention}\n\n{PROSE}{notice}").status == "restricted"


@pytest.mark.parametrize(
    "text",
    [
        "© 2024 Acme. All rights reserved. Licensed under CC BY 4.0.",
        "© 2024 Acme. All rights reserved. This article is released under the MIT licence.",
        f"© 2024 Acme. {NO_PART}. {MIT}",
        "© 2024 Acme. Licensed under CC BY-NC 4.0.",
        "© 2024 Acme. Licensed under CC BY 4.0. Licensed under CC BY-NC 4.0.",
    ],
)
def test_the_stricter_of_two_statements_wins(text):
    assert read_notice(text).status == "restricted"


def test_each_holder_keeps_a_notice():
    text = f"© 2024 Acme Inc. All rights reserved. {NO_PART}.\n© 2019 Globex. All rights reserved."
    assert holders(text) == ["Acme Inc.", "Globex"]


def test_a_distant_reservation_is_nobodys():
    assert holders(f"© 2024 Acme\n{PROSE}\nAll rights reserved.") == ["Acme", None]


def test_a_permission_from_someone_else_is_their_notice():
    assert holders("© 2024 Acme. Reprinted by permission of Globex Press.") == ["Acme", "Globex Press"]


def test_a_repeated_footer_is_one_notice():
    assert holders(f"{PROSE}\n© 2024 Acme. All rights reserved.\n" * 5) == ["Acme"]


def test_confidential_only():
    assert read_notice(f"{PROSE}\nAcme Confidential").confidential_only
    assert read_notice("CONFIDENTIAL AND PROPRIETARY. Do not distribute.").confidential_only
    [joined] = find_notices("Acme Confidential\n© 2024 Acme Inc.")
    assert (joined.holder, joined.confidential_only) == ("Acme Inc.", False)
    assert not read_notice(f"Acme Confidential\n{PROSE}\n© 2020 Globex").confidential_only


@pytest.mark.parametrize("licence", ["0BSD", "CC0-1.0", "CC-BY-NC-4.0"])
def test_credit_is_only_for_open_licences_that_ask(licence):
    assert not read_notice(f"SPDX-License-Identifier: {licence}").needs_credit


@pytest.mark.parametrize(
    "wording",
    [
        "© 2024 Acme Inc.",
        "All rights reserved",
        NO_PART,
        "This material may not be published, broadcast, rewritten or redistributed",
        "This work is licensed under a Creative Commons Attribution 4.0 International License",
        "Acme Confidential",
    ],
)
@pytest.mark.parametrize("ending", ["\n", ". ", "\n\n"])
def test_a_span_is_the_wording_alone(wording, ending):
    text = f"{PROSE}\n{wording}{ending}{PROSE}"
    assert [text[start:end] for start, end in notice_spans(text)] == [wording]


def test_spans_leave_out_prose_between_the_parts_of_a_notice():
    text = "© 2024 Acme. The ferry left at dawn. All rights reserved."
    assert [text[start:end] for start, end in notice_spans(text)] == ["© 2024 Acme", "All rights reserved"]


@pytest.mark.parametrize("opening", ["© 2024", "No part of this book may be reproduced", "Licensed under CC BY 4.0"])
@pytest.mark.parametrize("case", [str.lower, str.title, str.upper])
def test_a_notice_does_not_swallow_unpunctuated_prose(opening, case):
    text = f"{opening} {case(PROSE.replace('.', '').replace(',', ''))}"
    [(_, end)] = notice_spans(text)
    assert len(text[len(opening) : end].split()) <= 12


@pytest.mark.parametrize(
    "text",
    [
        "The court then turned to the GPL. © 2024 Acme",
        "The court then turned to the GPL\n© 2024 Acme. All rights reserved.",
        "© 2024 Acme\n\nGPL cases are rare.",
        "The kernel is released under the GPL.\n\n© 2024 Acme. All rights reserved.",
        "© 2024 Acme. Powered by Widget, available under the MIT License.",
        "This text is not licensed under CC BY 4.0. © 2024 Acme",
    ],
)
def test_prose_about_a_licence_does_not_open_the_footer_beside_it(text):
    assert holders(text) == ["Acme"]
