"""Opening the port, and running the web server."""

import contextlib
import ipaddress
import logging
import socket
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from tfw2v.errors import InputError
from tfw2v.folders import MODEL
from tfw2v.options import ExportOptions, ServeOptions, VectorFileOptions
from tfw2v.vectors.loading import load_vectors

_log = logging.getLogger(__name__)


def listen(options: ServeOptions) -> socket.socket:
    """Take the port."""
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listener = socket.create_server((options.host, options.port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {options.host}:{options.port}: {reason}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


@contextlib.contextmanager
def _as_base(source: Path, export: ExportOptions, reading: VectorFileOptions) -> Iterator[Path]:
    """Yield a folder of versions: `source` itself, or a passing export of its vectors."""
    from tfw2v.export.savedmodel import export_savedmodel

    if source.is_dir() and not MODEL.holds(source):
        if (export, reading) != (ExportOptions(), VectorFileOptions()):
            raise InputError(f"{source} is already exported; give those options to `tfw2v export`")
        yield source
        return
    with tempfile.TemporaryDirectory() as folder:
        # No name holds the vectors, so that they are freed while the export is served.
        yield export_savedmodel(
            load_vectors(source, **reading.as_dict()), folder, **export.as_dict()
        ).parent


def serve(
    source: Path,
    listener: socket.socket,
    options: ServeOptions,
    export: ExportOptions,
    reading: VectorFileOptions,
    other_hosts: Sequence[str],
) -> None:
    """Serve a base folder, a model or a vector file until Ctrl-C or SIGTERM."""
    from tfw2v.serving.api import make_app  # imports TensorFlow
    from tfw2v.serving.connections import Server
    from tfw2v.serving.versions import Versions

    with _as_base(source, export, reading) as base:
        versions = Versions(base)
    address, port = listener.getsockname()[:2]
    # A web page could reach a loopback server by pointing a name of its own at it.
    hosts = {name.lower() for name in ("localhost", address, options.host, *other_hosts)}
    local = ipaddress.ip_address(address).is_loopback
    app = make_app(versions, options.name, hosts if local or other_hosts else None)
    shown = f"[{address}]" if ":" in address else address
    _log.info("Serving at http://%s:%d/v1/models/%s", shown, port, quote(options.name))
    if not local:
        _log.warning("Anyone who can reach this port can read the vectors")
    with versions.watching() if base == source else contextlib.nullcontext():
        Server(app, lambda: versions.current[1].close()).run([listener])
