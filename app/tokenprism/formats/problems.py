"""What a check finds wrong with a tokenizer."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from tokenprism.core.vocabulary import decoded, spaced_hex
from tokenprism.phrases import clip


@dataclass(frozen=True)
class Problem:
    kind: str
    severity: Literal["error", "warning", "remark"]
    message: str
    example: str | None = None  # an input that shows it


@dataclass(frozen=True)
class Blocker:
    """A problem that keeps a tokenizer from being loaded or stored."""

    kind: str
    message: str
    example: str | None = None
    meanwhile: str = ""  # what a check does in spite of it

    def in_a_report(self) -> Problem:
        return Problem(self.kind, "error", f"{self.message} {self.meanwhile}".rstrip(), self.example)


def quoted(token: bytes) -> str:
    """A token as a message shows it: its text, or its hex if it has no text."""
    return f"`{clip(text)}`" if (text := decoded(token)) else spaced_hex(token[:20])


def quoted_list(tokens: list[bytes], most: int = 6) -> str:
    first = ", ".join(map(quoted, tokens[:most]))
    return f"{first} and {len(tokens) - most:,} more" if len(tokens) > most else first


def duplicate_ranks(ranks: Mapping[bytes, int]) -> list[Blocker]:
    shared = [rank for rank, count in Counter(ranks.values()).items() if count > 1]
    if not shared:
        return []
    tokens = [token for token, rank in ranks.items() if rank == shared[0]]
    others = f" So do the tokens of {len(shared) - 1:,} more ranks." if len(shared) > 1 else ""
    message = (
        f"Duplicate ranks: {quoted_list(tokens)} share the rank {shared[0]}, which makes tiktoken panic.{others} "
        "Repair can't mend this, because it keeps every ID and one of these must change. Renumber them in the file."
    )
    return [Blocker("duplicate_ranks", message, decoded(tokens[0]))]
