"""A place on the Hugging Face Hub, from its id or its address."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip

_SITE = re.compile(r"(?i)\A(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/")
_WORD = r"[A-Za-z0-9_]+(?:[.-]+[A-Za-z0-9_]+)*"
_REVISION = r"refs/pr/\d+|[\w%][\w.%+-]*"
_ADDRESS = re.compile(
    rf"(?P<repository>{_WORD}(?:/{_WORD})??)"
    rf"(?:@(?P<at>{_REVISION})|/(?P<view>tree|blob|resolve|raw|commit)/(?P<revision>{_REVISION})(?P<path>(?:/[^/]+)*))?",
    re.ASCII,
)


@dataclass(frozen=True)
class HubAddress:
    repository: str
    revision: str = "main"
    folder: str = ""

    def __str__(self) -> str:
        """The same for every way to write it: 'a/b', 'a/b@v2' or 'a/b/tree/v2/tokenizer'."""
        revision = quote(self.revision, safe="")
        if self.folder:
            return f"{self.repository}/tree/{revision}/{quote(self.folder)}"
        return self.repository if self.revision == "main" else f"{self.repository}@{revision}"

    def is_same(self, other: "HubAddress") -> bool:
        """The Hub ignores the case of a repository's name, and of nothing else."""
        same_repository = self.repository.lower() == other.repository.lower()
        return same_repository and (self.revision, self.folder) == (other.revision, other.folder)


def hub_address(text: str) -> HubAddress:
    """'https://huggingface.co/a/b/blob/v2/tokenizer/vocab.json' -> the folder tokenizer of a/b at v2"""
    address = text.strip().strip("\"'")
    if _SITE.match(address):
        address = re.split("[?#]", _SITE.sub("", address))[0]
    found = _ADDRESS.fullmatch(address.removesuffix("/")) if len(address) < 400 else None
    parts = unquote(found["path"] or "").split("/")[1:] if found else []
    if not found or ".." in parts:
        raise TokenprismError(
            f"'{clip(text)}' is neither a Hugging Face id, such as google-t5/t5-small, nor its address there."
        )
    folder = parts if found["view"] == "tree" else parts[:-1]  # the other views are of a file
    return HubAddress(found["repository"], unquote(found["at"] or found["revision"] or "main"), "/".join(folder))
