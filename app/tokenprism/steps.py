"""How a long job says how far it has got."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    """How far a long job has got."""

    doing: str
    share: float | None = None  # of this step that is done, where that is known


# It is called with each Step that the job reports, and with None in between. It cancels the job by raising.
Watcher = Callable[[Step | None], None]


def ignore(_: Step | None) -> None:
    """The watcher of a job that nobody waits on."""
