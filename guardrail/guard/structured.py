"""A refusal for a caller that expects structured output."""

from typing import Any, get_args, get_origin

_EMPTY = (int, float, bool, list, set, frozenset, tuple, dict)


def refusal_model(schema: Any, message: str, within: tuple[type, ...] = ()) -> Any:
    """An instance of a Pydantic model. Text fields hold the message; other required ones are empty, rules or not."""
    values = {}
    for name, field in schema.model_fields.items():
        if (value := _holding(field.annotation, message, (*within, schema))) is not None:
            values[name] = value
        elif field.is_required():
            kind = get_origin(field.annotation) or field.annotation
            values[name] = kind() if kind in _EMPTY else None
    try:
        return schema.model_validate(values)
    except ValueError:
        return schema.model_construct(**values)


def _holding(kind: Any, message: str, within: tuple[type, ...]) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is str or (str in arguments and type(None) in arguments):
        return message
    if origin is list and arguments:
        return None if (item := _holding(arguments[0], message, within)) is None else [item]
    if origin is None and hasattr(kind, "model_fields") and kind not in within:
        return refusal_model(kind, message, within)
    return None
