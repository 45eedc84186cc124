"""The policy: frozen, and validated once."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from guardrail.errors import InputError
from guardrail.policy.limits import ON_COPY, Limit, Limits, OnCopy, resolve
from guardrail.text.holders import holder_key, names_holder
from guardrail.types import Work, check_choice

_Settings = TypeVar("_Settings")

_CHOICES = {
    "notices": ("enforce", "report"),
    "on_copy": ON_COPY,
    "on_limit": ("cut", "stop", "report"),
    "unprotected_leaks": ("report", "refuse"),
}
_TEXTS = ("generator", "rewrite_template", "rewrite_message", "refusal_message", "marker")


@dataclass(frozen=True, kw_only=True)
class Policy:
    """In the four texts, `{work}` stands for the work's title and author."""

    owners: Sequence[str] = ()
    notices: Literal["enforce", "report"] = "enforce"
    limits: Sequence[Limit] = ()
    on_copy: OnCopy = "rewrite"
    on_limit: Literal["cut", "stop", "report"] = "cut"
    shadow: bool = False
    generator: str | None = None
    unprotected_leaks: Literal["report", "refuse"] = "report"
    context_words: int = 600
    rewrite_template: str | None = None
    rewrite_message: str | None = None
    refusal_message: str | None = None
    marker: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            check_choice(name, getattr(self, name), choices)
        for name in _TEXTS:
            if (value := getattr(self, name)) is not None and not (isinstance(value, str) and value.strip()):
                raise InputError(f"The policy's {name} must be some text, not {value!r}.")
        if not isinstance(self.shadow, bool):
            raise InputError(f"The policy's shadow must be true or false, not {self.shadow!r}.")
        if type(self.context_words) is not int or self.context_words < 1:
            raise InputError(f"The policy's context_words must be a whole number above 0, not {self.context_words!r}.")
        object.__setattr__(self, "owners", tuple(map(_checked_owner, _listed("owners", self.owners))))
        object.__setattr__(self, "limits", tuple(map(_checked_limit, _listed("limits", self.limits))))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From a TOML file with the same names as keys, and each limit as a `[[limits]]` table."""
        try:
            return _build(cls, tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"Cannot use the policy {path}: {error}") from error

    def limits_for(self, work: Work) -> Limits | None:
        """None if the work may be copied freely."""
        return resolve(work, Limits(on_copy=self.on_copy), self.limits)

    def owns(self, holder: str | None) -> bool:
        return any(names_holder(holder or "", owner) for owner in self.owners)


def _listed(name: str, value: Any) -> list[Any]:
    if isinstance(value, str | Limit | Mapping):
        return [value]
    if not isinstance(value, list | tuple | set | frozenset):
        raise InputError(f"The policy's {name} must be a list, not {value!r}.")
    return list(value)


def _checked_owner(owner: object) -> str:
    if not isinstance(owner, str) or not holder_key(owner):
        raise InputError(f"{owner!r} is not a name that the policy's owners can hold.")
    return owner


def _checked_limit(limit: object) -> Limit:
    if isinstance(limit, Mapping):
        return _build(Limit, limit)
    if not isinstance(limit, Limit):
        raise InputError(f"The policy's limits must be Limit values, not {limit!r}.")
    return limit


def _build(kind: type[_Settings], values: Mapping[str, Any]) -> _Settings:
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    if unknown := [name for name in values if name not in known]:
        raise InputError(f"{unknown[0]!r} is not a setting of a {kind.__name__}. Choose from: {', '.join(known)}.")
    return kind(**values)
