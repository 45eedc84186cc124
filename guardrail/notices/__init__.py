"""Reads what a text and its metadata say about their own rights."""

from guardrail.notices.reader import NoticesInText, find_notices, notice_spans, read_notice, stamp_rights, warm_up

__all__ = ["NoticesInText", "find_notices", "notice_spans", "read_notice", "stamp_rights", "warm_up"]
