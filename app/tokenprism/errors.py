"""Errors meant for the user. Each message names the cause and the way out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# From here on, an error of pydantic's or mistral-common's prints the user's text, which ours must not repeat.
_QUOTES_INPUT = re.compile(r"\[type=|\brole=|\bcontent=")


class TokenprismError(Exception):
    """Input that can't be used. Every error that Tokenprism raises on purpose is one of these."""

    def __init__(self, message: str) -> None:
        super().__init__(message.encode(errors="backslashreplace").decode())  # it may quote a lone surrogate


class TooLargeError(TokenprismError):
    """Input past a stated limit."""


class NotFoundError(TokenprismError):
    """No such tokenizer or token."""


class NameTakenError(TokenprismError):
    """The name is in use."""


class ForbiddenError(TokenprismError):
    """Not allowed for this visitor or this tokenizer."""


class DownloadError(TokenprismError):
    """A file couldn't be fetched."""


class StorageError(TokenprismError):
    """TOKENPRISM_HOME can't be written."""


class EmptyMatchError(TokenprismError):
    """A split pattern matched the empty string, which tiktoken can't encode."""


class MissingUnknownError(TokenprismError):
    """A text needs the unknown token, and the vocabulary has none."""


class ForgottenError(TokenprismError):
    """This worker doesn't have the text that an edit refers to."""


class StalledError(TokenprismError):
    """A client stopped sending or reading."""


class BusyError(TokenprismError):
    """Too much is running; worth trying again."""


@contextmanager
def library_errors(what: str, kind: type[TokenprismError] = TokenprismError) -> Iterator[None]:
    """Report a library's failure as "`what`: its reason"."""
    try:
        yield
    except (TokenprismError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # a Rust panic is not an Exception
        reason = _QUOTES_INPUT.split(str(error))[0]
        raise kind(f"{what}: {' '.join(reason[:300].split()).rstrip('.:')}.") from None


@contextmanager
def extra(name: str, job: str) -> Iterator[None]:
    """Around the import of what only one of the package's extras installs."""
    try:
        yield
    except ImportError:
        raise TokenprismError(
            f"{job} needs the extra `{name}`. In a clone, run `uv sync --extra {name}`. "
            f'If Tokenprism is installed from its git address, install "tokenprism[{name}] @ git+ADDRESS" instead.'
        ) from None


@contextmanager
def naming(tokenizer: str) -> Iterator[None]:
    """Say which of several tokenizers an error comes from."""
    try:
        yield
    except TokenprismError as error:
        raise type(error)(f"{tokenizer}: {error}") from None
