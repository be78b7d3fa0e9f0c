"""What someone brings: files from a form, a path or the Hub, or a typed vocabulary."""

import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field

from tokenprism.catalog.address import HubAddress
from tokenprism.formats.problems import Problem

NamedFile = tuple[str, bytes]


@dataclass(frozen=True)
class Upload:
    files: list[NamedFile] = field(default_factory=list)
    typed: str = ""  # a vocabulary typed by hand, in place of a file
    pattern: str = ""
    special: str = ""
    label: str = ""  # what to name it after
    hub: HubAddress | None = None
    is_amended: bool = False  # some files were given to go with the Hub's
    problems: list[Problem] = field(default_factory=list)  # in getting the files

    @property
    def origin(self) -> str:
        if self.hub:
            return f"Hugging Face: {self.hub}"
        return "Typed by hand" if self.typed else "A file of yours"


def zipped(files: Iterable[tuple[str, str | bytes]]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as folder:
        for name, data in dict(files).items():
            folder.writestr(name, data)
    return archive.getvalue()
