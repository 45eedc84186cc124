"""Every error the package raises. A refusal is a decision, never one of these."""


class GuardrailError(Exception):
    """The guard could not do its job, so nothing was let through."""


class InputError(GuardrailError, ValueError):
    """An argument, file or setting is not usable."""


class CatalogueError(GuardrailError):
    """The index is missing, damaged or cannot be written."""


class ModelError(GuardrailError):
    """A model or head cannot be loaded or run."""
