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
from tfw2v.export.runtime import ClosedError, LoadedVersion
from tfw2v.machine import usable_cores
from tfw2v.serving import connections
from tfw2v.serving.predict import Prediction
from tfw2v.serving.versions import Versions

MOST_BYTES = 8_000_000
_UPLOAD_SECONDS = 120
_SMALL_BYTES, _SMALL_ROWS = 1 << 14, 8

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
    try:
        async with (
            asyncio.timeout(_UPLOAD_SECONDS),
            asyncio.timeout(connections.STALL_SECONDS) as pause,
        ):
            async for chunk in request.stream():
                pause.reschedule(asyncio.get_running_loop().time() + connections.STALL_SECONDS)
                body += chunk
                if len(body) > MOST_BYTES:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, "the request's body came too slowly") from None
    return bytes(body)


def _error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        closing = {"Connection": "close"} if error.status_code == 408 else None
        return JSONResponse({"error": error.detail}, error.status_code, closing)
    if isinstance(error, ClosedError):
        return JSONResponse({"error": "the server is stopping"}, 503)
    if isinstance(error, InputError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": "the model failed; the server's log says why"}, 500)


def _status(number: int, state: str, code: str = "OK", message: str = "") -> dict[str, Any]:
    status = {"error_code": code, "error_message": message}
    return {"version": str(number), "state": state, "status": status}


class _Endpoint:
    def __init__(self, versions: Versions, name: str, hosts: Collection[str] | None) -> None:
        self._versions, self._name, self._hosts = versions, name, hosts
        # Large requests take turns on threads of their own, so small ones never wait for them.
        self._small, self._large = (ThreadPoolExecutor(n * usable_cores()) for n in (2, 1))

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
        return Response(await self._predict(request, model), media_type="application/json")

    async def _predict(self, request: Request, model: LoadedVersion) -> bytes:
        body, run = await _body(request), asyncio.get_running_loop().run_in_executor
        is_short = len(body) <= _SMALL_BYTES
        job = (
            Prediction(model, body) if is_short else await run(self._large, Prediction, model, body)
        )
        threads, answers = self._small if is_short and job.rows <= _SMALL_ROWS else self._large, []
        for inputs in job.slices:
            if threads is self._large and await request.is_disconnected():
                raise ClientDisconnect
            answers.append(await run(threads, job.answer, inputs))
        return job.reply(answers)


def make_app(versions: Versions, name: str, hosts: Collection[str] | None) -> Starlette:
    """Serve `versions` as the model `name`. With `hosts`, answer only under those host names."""
    route = Route("/{path:path}", _Endpoint(versions, name, hosts).answer, methods=["GET", "POST"])
    errors = HTTPException, InputError, ClientDisconnect, ClosedError, Exception
    return Starlette(routes=[route], exception_handlers=dict.fromkeys(errors, _error))
