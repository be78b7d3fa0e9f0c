"""The server's stated limits, and the machine's. A megabyte is a million bytes."""

import os

from tokenprism.errors import TokenprismError, TooLargeError

MB = 1_000_000
TEXT_BYTES = 10 * MB
LINK_BYTES = 1 * MB
FILE_BYTES = 64 * MB
CORPUS_BYTES = 100 * MB
SWOLLEN_BYTES = 12 * MB  # of one chunk, once a normalizer has more than doubled it
JSON_VALUES = 500_000  # in one request, IDs aside
REPORT_BYTES = 200 * MB
REPORT_FILES = 20_000
UNPACKED_BYTES = 2_000 * MB  # of a report's gzipped or Parquet files
ROW_BYTES = 100 * MB  # of a data set, in the library too
GROUPS = 10_000
TOKENIZERS = 8
MESSAGES = 10_000
# The library takes more text than the server does, but a span is a 32-bit number.
SPANNED_BYTES = 2_000 * MB
# Tables are indexed by ID, so one huge ID would cost gigabytes. The largest vocabularies have 262,144 tokens.
LARGEST_ID = 2_000_000

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise TooLargeError(f"{what} is {size:,} bytes, and the limit is {limit // MB} MB. Use a smaller one.")


def utf8(text: str, limit: int | None = TEXT_BYTES, what: str = "The text") -> bytes:
    """The bytes of a text that is within its limit, if it has one."""
    try:
        data = text.encode()
    except UnicodeEncodeError as error:
        raise TokenprismError(
            f"{what} has a lone surrogate, U+{ord(text[error.start]):04X}, at character {error.start:,}. "
            "That is half of a UTF-16 pair and has no UTF-8 bytes. Remove it, or add its other half."
        ) from None
    if limit is not None:
        check_size(len(data), limit, what)
    return data
