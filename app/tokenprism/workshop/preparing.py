"""From an upload to a tokenizer that can be stored, with its problems. On a server, this runs in the sandbox."""

from tokenprism.errors import TokenprismError
from tokenprism.formats.format import Addition, Unsaved
from tokenprism.formats.problems import Problem
from tokenprism.formats.table import FORMATS
from tokenprism.workshop.check import check, check_loadable, gravest_first
from tokenprism.workshop.readings import (
    Known,
    beside_transformers,
    read_upload,
)
from tokenprism.workshop.repair import repair
from tokenprism.workshop.upload import Upload


def read_loadable(upload: Upload, known: Known) -> Unsaved:
    unsaved = read_upload(upload, known)
    if blockers := FORMATS[unsaved.options.format].blockers(unsaved):
        raise TokenprismError(blockers[0].message)
    return unsaved


def check_upload(upload: Upload, known: Known) -> list[Problem]:
    unsaved = read_upload(upload, known)
    is_blocked = FORMATS[unsaved.options.format].blockers(unsaved)
    return check(unsaved if is_blocked else beside_transformers(upload, unsaved))


def prepare_upload(upload: Upload, known: Known, repaired: bool) -> tuple[Unsaved, list[Problem], list[Addition]]:
    return prepare(beside_transformers(upload, read_loadable(upload, known)), repaired)


def prepare(unsaved: Unsaved, repaired: bool) -> tuple[Unsaved, list[Problem], list[Addition]]:
    unsaved, additions = repair(unsaved) if repaired else (unsaved, [])
    return unsaved, gravest_first(unsaved.problems + check_loadable(unsaved)), additions
