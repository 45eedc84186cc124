import json

import pytest

from guardrail.errors import InputError
from guardrail.notices import find_notices, read_notice, stamp_rights

PROSE = "The ferry left at dawn and the gulls followed it past the breakwater. " * 12


def summary(text, metadata):
    return {(notice.status, notice.holder) for notice in find_notices(text, metadata)}


@pytest.mark.parametrize(
    ("metadata", "status", "licence", "holder"),
    [
        ({"rights": "All rights reserved"}, "restricted", None, None),
        ({"DC:Rights": "© 2020 Acme Ltd"}, "restricted", None, "Acme Ltd"),
        ({"Copyright": "Acme Ltd"}, "restricted", None, "Acme Ltd"),
        ({"copyright": "2020 Acme. All rights reserved."}, "restricted", None, "Acme"),
        ({"copyright": 2020}, "restricted", None, None),
        ({"copyright": True}, "restricted", None, None),
        ({"copyright": "Public domain in the USA."}, "public_domain", None, None),
        ({"rights": "All rights reserved", "rightsHolder": "Acme"}, "restricted", None, "Acme"),
        ({"rights": "http://rightsstatements.org/vocab/InC/1.0/"}, "restricted", None, None),
        ({"license": "proprietary"}, "restricted", None, None),
        ({"license": "mit"}, "open", "MIT", None),
        ({"license": "Apache 2.0"}, "open", "Apache-2.0", None),
        ({"license": "MIT OR Apache-2.0"}, "open", "MIT OR Apache-2.0", None),
        ({"license": {"spdx_id": "MIT"}}, "open", "MIT", None),
        ({"licence": ["cc-by-4.0", "cc-by-nc-4.0"]}, "restricted", "CC-BY-NC-4.0", None),
        ({"license": "cc-by"}, "open", "CC-BY", None),
        ({"license_url": "https://creativecommons.org/licenses/by-sa/4.0/"}, "open", "CC-BY-SA-4.0", None),
        ({"license": "MIT", "copyright": "2020 Acme"}, "open", "MIT", "Acme"),
        ({"license": "MIT", "copyright": "© Acme. No part of this may be copied."}, "restricted", None, "Acme"),
        ({"licenses": [{"type": "CC-BY-ND-4.0", "osi": False}]}, "restricted", "CC-BY-ND-4.0", None),
        ({"license": {"spdx_id": "MIT", "osi": True}}, "open", "MIT", None),
        ({"license": "MIT AND Acme-EULA"}, "restricted", "MIT AND Acme-EULA", None),
        ({"license": "LicenseRef-Acme"}, "restricted", "LicenseRef-Acme", None),
        ({"license": "blueoak-1.0.0"}, "open", "BlueOak-1.0.0", None),
        ({"license": "GPLv3"}, "open", "GPL-3.0-only", None),
        ({"copyright": "MIT"}, "restricted", None, "MIT"),
        ({"copyright": "MIT Press"}, "restricted", None, "MIT Press"),
        ({"copyright": "© 2020 Acme".encode()}, "restricted", None, "Acme"),
        ({"copyrightYear": 2020, "copyrightHolder": "Acme"}, "restricted", None, "Acme"),
        ({"copyright": False, "rights": float("nan")}, "none", None, None),
        ({"dc.rights": "Alle Rechte vorbehalten"}, "restricted", None, None),
        ({"xmpRights:UsageTerms": "Do not redistribute."}, "restricted", None, None),
        ({"rights": "public_domain"}, "public_domain", None, None),
        ({"license": "unknown", "copyright": "", "rights": None, 3: "x"}, "none", None, None),
        ({"title": "All Rights Reserved", "guardrail_rights": "restricted"}, "none", None, None),
    ],
)
def test_rights_keys(metadata, status, licence, holder):
    notice = read_notice(PROSE, metadata)
    assert (notice.status, notice.licence, notice.holder, notice.span) == (status, licence, holder, None)


def test_a_declared_licence_covers_only_a_bare_copyright_line():
    assert read_notice("Copyright 2020 Acme", {"license": "MIT"}).status == "open"
    assert read_notice("Copyright 2020 Acme. All rights reserved.", {"license": "MIT"}).status == "restricted"
    assert read_notice("Copyright 2020 Acme", {"license": "MIT", "copyright": "Globex"}).status == "restricted"
    assert read_notice("Copyright 2020 Acme", {"rights": "public domain"}).status == "restricted"


def test_every_chunk_carries_every_holder():
    original = {"source": "a.txt"}
    stamped = stamp_rights(f"© 2024 Acme Inc.\n{PROSE}\n© 2019 Globex. All rights reserved.", original)
    assert original == {"source": "a.txt"}
    assert all(key.startswith("guardrail_notice") for key in stamped.keys() - original.keys())
    assert all(isinstance(value, str) for value in stamped.values())
    assert summary(PROSE, json.loads(json.dumps(stamped))) == {("restricted", "Acme Inc."), ("restricted", "Globex")}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("© 2024 Acme Widget Works. All rights reserved.", ("restricted", "Acme Widget Works")),
        ("Copyright 2020 Acme. All rights reserved. Licensed under the MIT License.", ("open", "Acme")),
    ],
)
def test_a_split_through_a_notice_changes_nothing(document, expected):
    stamped, words = stamp_rights(document), document.split()
    for cut in range(len(words)):
        for chunk in (words[:cut], words[cut:]):
            assert {found for found in summary(" ".join(chunk), stamped) if found != ("open", None)} == {expected}


def test_a_stamp_does_not_hide_a_notice_it_lacks():
    assert ("restricted", "Globex") in summary("© 2020 Globex", stamp_rights("© 2020 Acme"))
    assert ("restricted", "Acme") in summary("© 2020 Acme", stamp_rights("© 2020 Acmeville"))
    assert read_notice("All rights reserved.", stamp_rights("CC BY 4.0")).status == "restricted"


def test_stamping_twice_changes_nothing():
    text = f"Acme Confidential\n{PROSE}\n© 2020 Globex, CC BY 4.0"
    assert stamp_rights(text, stamp_rights(text)) == stamp_rights(text)


def test_holders_past_the_limit_still_protect():
    stamped = stamp_rights("\n".join(f"© 2020 Firm{number}" for number in range(500)))
    assert len(stamped["guardrail_notices"]) < 4000
    assert ("restricted", None) in summary(PROSE, stamped)


@pytest.mark.parametrize(
    "stored", ["{", "[]", 3, ["x"], '{"version":2,"notices":[]}', '{"version":1,"notices":[{"status":"free"}]}']
)
def test_a_damaged_stamp_is_an_error(stored):
    with pytest.raises(InputError, match="guardrail_notices"):
        read_notice(PROSE, {"guardrail_notices": stored})


@pytest.mark.parametrize("arguments", [(None,), (b"text",), ("text", "metadata")])
def test_bad_input(arguments):
    with pytest.raises(InputError):
        read_notice(*arguments)


def test_a_rights_value_that_holds_itself_is_an_error():
    value = []
    value.append(value)
    with pytest.raises(InputError, match="nested"):
        read_notice(PROSE, {"rights": value})
