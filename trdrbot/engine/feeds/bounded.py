"""An HTTP client that will not read a reply past a stated size."""

from typing import Any

import httpx2


class TooLarge(httpx2.TransportError):
    pass


class BoundedClient(httpx2.AsyncClient):
    """Has no timeout of its own: a reply that drips never trips one, so callers set a deadline."""

    def __init__(self, max_bytes: int, **options: Any) -> None:
        super().__init__(timeout=None, **options)
        self._max_bytes = max_bytes

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # httpx2 reads a redirect's body whole, so those are left to the caller too.
        options.update(stream=True, follow_redirects=False)
        response = await super().send(request, **options)
        body = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > self._max_bytes:
                    raise TooLarge(f"the reply is over {self._max_bytes:,} bytes")
        finally:
            await response.aclose()
        headers = response.headers.copy()
        headers.pop("content-encoding", None)
        return httpx2.Response(response.status_code, headers=headers, content=bytes(body), request=request)
