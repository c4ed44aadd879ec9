"""TF Serving's REST routes and error shapes, as an ASGI application."""

import asyncio
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from google.protobuf.json_format import MessageToDict
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tfw2v.errors import InputError
from tfw2v.machine import usable_cores
from tfw2v.serving.predict import predict
from tfw2v.serving.versions import Versions

MOST_BYTES = 8_000_000

_ROUTE = re.compile(
    "(?i)/v1/models/(?P<name>[^/:]+)(?:/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
    "(?P<action>:predict|/metadata|)"
)
_METHODS = {":predict": "POST", "/metadata": "GET", "": "GET"}


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"a request's body may hold {MOST_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    return bytes(body)


def _error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, InputError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": "the model failed; the server's log says why"}, 500)


def _status(number: int, state: str, code: str = "OK", message: str = "") -> dict[str, Any]:
    status = {"error_code": code, "error_message": message}
    return {"version": str(number), "state": state, "status": status}


class _Endpoint:
    def __init__(self, versions: Versions, name: str, hosts: Collection[str] | None) -> None:
        self._versions, self._name, self._hosts = versions, name, hosts
        self._workers = ThreadPoolExecutor(2 * usable_cores())  # each search takes memory

    def _route(self, request: Request) -> tuple[str, int | None]:
        """Return the action and the version that a request names."""
        if self._hosts is not None and request.url.hostname not in self._hosts:
            raise HTTPException(403, "this server does not go by that name; see --allow-host")
        route = _ROUTE.fullmatch(request.scope["path"])
        if not route or _METHODS[route["action"].lower()] != request.method:
            raise InputError(f"Malformed request: {request.method} {request.scope['path']:.200}")
        if route["name"] != self._name:
            raise HTTPException(404, f"the model here is {self._name}, not {route['name']:.80}")
        if route["label"]:
            raise InputError("no version here has a label")
        return route["action"].lower(), int(route["version"]) if route["version"] else None

    async def answer(self, request: Request) -> Response:
        """Answer a request for predictions, status or metadata."""
        action, wanted = self._route(request)
        number, model = self._versions.current
        if not action:
            failures = self._versions.failures.items()
            states = {n: _status(n, "END", "UNKNOWN", failure.message) for n, failure in failures}
            states[number] = _status(number, "AVAILABLE")
            if found := [states[n] for n in sorted(states, reverse=True) if wanted in (None, n)]:
                return JSONResponse({"model_version_status": found})
        if wanted not in (None, number):
            raise HTTPException(404, f"the version in service is {number}, not {wanted}")
        if action == "/metadata":
            signatures = {
                name: MessageToDict(tensors, True, preserving_proto_field_name=True)
                for name, tensors in model.signatures.items()
            }
            spec = {"name": self._name, "signature_name": "", "version": str(number)}
            metadata = {"signature_def": {"signature_def": signatures}}
            return JSONResponse({"model_spec": spec, "metadata": metadata})
        body, loop = await _body(request), asyncio.get_running_loop()
        reply = await loop.run_in_executor(self._workers, predict, model, body)
        return Response(reply, media_type="application/json")


def make_app(versions: Versions, name: str, hosts: Collection[str] | None) -> Starlette:
    """Serve `versions` as the model `name`. With `hosts`, answer only under those host names."""
    route = Route("/{path:path}", _Endpoint(versions, name, hosts).answer, methods=["GET", "POST"])
    errors = HTTPException, InputError, ClientDisconnect, Exception
    return Starlette(routes=[route], exception_handlers=dict.fromkeys(errors, _error))
