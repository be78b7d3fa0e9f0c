"""Pieces of the sentences that users read."""


def clip(text: str, most: int = 40) -> str:
    """A user's string, made short and printable enough to quote in a message."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:most])
    return f"{shown}…" if len(text) > most else shown


def in_words(text: str) -> str:
    """The same between backticks, but a lone space, which would look like nothing, by its name."""
    return "a space" if text == " " else f"`{clip(text)}`"


def counted(count: int, noun: str) -> str:
    """(1, 'token') -> '1 token', and (2000, 'token') -> '2,000 tokens'"""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
