"""Every error the package raises. A refusal is a decision, never one of these."""


class GuardrailError(Exception):
    """The guard could not do its job, so nothing was let through."""


class InputError(GuardrailError, ValueError):
    """An argument, file or setting is not usable."""


class CatalogueError(GuardrailError):
    """The index is missing, damaged or cannot be written."""


class ModelError(GuardrailError):
    """A model or head cannot be loaded or run."""


class _FailingClosed:
    """Turns any other error into a `GuardrailError`. A class, as it runs for every chunk of a stream."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, GuardrailError):
            raise GuardrailError(f"The guard failed: {type(error).__name__}: {error}") from error


failing_closed = _FailingClosed()
