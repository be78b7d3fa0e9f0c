"""Uploads that stay in memory."""

import sys
from typing import Any

from fastapi import HTTPException, Request
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException, MultiPartParser


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize


class InMemoryRequest(Request):
    """Starlette writes a large upload to a temporary file. It may be the user's text, which never goes to a file."""

    def form(self, **limits: Any) -> Any:
        is_multipart = self.headers.get("content-type", "").lower().startswith("multipart/form-data")
        return self._multipart_form(limits) if is_multipart else super().form(**limits)

    async def _multipart_form(self, limits: dict[str, Any]) -> FormData:
        try:
            return await _InMemoryParser(self.headers, self.stream(), **limits).parse()
        except MultiPartException as error:
            raise HTTPException(400, error.message) from None
