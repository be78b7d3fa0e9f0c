"""What a name means. The picker, the pages, the API, the library and the command all ask here.

A name that can't be vouched for is refused, with the nearest ones. It is never rounded to one that looks like it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

import msgspec

from tokenprism.catalog.address import HubAddress, hub_address
from tokenprism.catalog.makers import by_maker, makers_names, plain
from tokenprism.catalog.manifest import Manifest
from tokenprism.catalog.store import Store
from tokenprism.catalog.suggested import SUGGESTED, UNPUBLISHED
from tokenprism.errors import NotFoundError, TokenprismError
from tokenprism.phrases import clip

_LONGEST = 400  # characters of a name
_BUILT_IN = "~catalogue"  # ends the name of a catalogue's tokenizer if one of the user's had its name first


@dataclass(frozen=True)
class Meaning:
    manifest: Manifest
    model: str | None = None  # the name that was asked for, if that is not the tokenizer's own
    caveat: str | None = None  # what else that name could mean


class Names:
    def __init__(self, manifests: dict[str, Manifest], store: Store) -> None:
        self._manifests, self._store = manifests, store
        self._aliases = {
            plain(alias): m for m in manifests.values() for alias in (*m.families, *m.models, m.title, m.name)
        }

    def published(self) -> list[Manifest]:
        return list(map(self._unshadowed, self._manifests.values()))

    def meaning(self, name: str) -> Meaning:
        if self._store.has(name):
            return Meaning(self._store.manifest(name))
        if manifest := self._manifests.get(name.removesuffix(_BUILT_IN)):
            return Meaning(self._unshadowed(manifest))
        if "/" in name:
            manifest = self._of_hub(name)
        elif manifest := self.of_model(name):
            manifest = self._unshadowed(manifest)
        if manifest is None:
            raise NotFoundError(f"There is no tokenizer named '{clip(name, 80)}'. {self._advice(name[:_LONGEST])}")
        caveat = next((said for family, said in manifest.families.items() if plain(family) == plain(name)), None)
        is_its_own = plain(name) in (plain(manifest.name), plain(manifest.title)) and not caveat
        return Meaning(manifest, None if is_its_own else name.strip(), caveat)

    def of_model(self, name: str) -> Manifest | None:
        """The catalogue's tokenizer for a name of a tokenizer or a model, however it is spaced and capitalized."""
        if len(name) > _LONGEST:
            return None
        return self._aliases.get(plain(name)) or self._aliases.get(plain(by_maker(name) or "/"))

    def stored_from(self, address: HubAddress) -> Manifest | None:
        return next((manifest for manifest in self.stored() if _is_at(manifest, address)), None)

    def _of_hub(self, name: str) -> Manifest | None:
        try:
            address = hub_address(name)
        except TokenprismError:
            return None
        return self.stored_from(address) or next((m for m in self.published() if _is_at(m, address)), None)

    def stored(self) -> Iterator[Manifest]:
        for name in self._store.names():
            with suppress(TokenprismError):  # a damaged one
                yield self._store.manifest(name)

    def _unshadowed(self, manifest: Manifest) -> Manifest:
        if not self._store.has(manifest.name):
            return manifest
        return msgspec.structs.replace(manifest, name=manifest.name + _BUILT_IN)

    def _advice(self, name: str) -> str:
        if "/" in name:
            advice = "A Hugging Face id must be added first: in the picker or the Workshop, or with `tokenprism add`."
            if self.of_model(model := name.rpartition("/")[2]):
                advice += f" The model's name, {clip(model.lower(), 80)}, works without that."
            return advice
        if said := unpublished(name):
            return said
        if hub_id := suggested_id(name):
            return f"It is {hub_id} on Hugging Face. Add that in the picker, or with `tokenprism add {hub_id}`."
        aliases = (alias for m in self._manifests.values() for alias in (m.name, *m.models, *m.families))
        near = get_close_matches(
            name[:100].lower(), dict.fromkeys([*aliases, *self._store.names(), *makers_names(name)])
        )
        if near:
            return f"Did you mean {' or '.join(near)}? Any other model can be added by its Hugging Face id."
        return "The picker on each page, `tokenprism list` and /tokenizers give the names."


def unpublished(name: str) -> str | None:
    """A sentence on a model whose tokenizer is not published."""
    return UNPUBLISHED.get(re.split("[^a-z]", name.strip().lower())[0])


def suggested_id(name: str) -> str | None:
    """The Hub id of the suggested model that has exactly this name."""
    return next((hub_id for hub_id in SUGGESTED if plain(hub_id.partition("/")[2]) == plain(name)), None)


def _is_at(manifest: Manifest, address: HubAddress) -> bool:
    return manifest.hub is not None and hub_address(manifest.hub).is_same(address)
