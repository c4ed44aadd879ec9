"""A worker's port: waiting there for the others, and closing it to other networks.

TensorFlow's server always listens on 0.0.0.0, and no setting changes that (`GrpcServer::Init` in
grpc_server_lib.cc). But Linux can tie a socket that is already listening to one interface.
"""

import contextlib
import ipaddress
import select
import socket
import time
from collections.abc import Sequence

import psutil
from tensorflow import distribute

type Resolver = distribute.cluster_resolver.ClusterResolver

_POLL_SECONDS, _PATIENCE_SECONDS = 0.1, 2


def _split(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def _addresses(address: str) -> set[str]:
    with contextlib.suppress(OSError):
        return {str(found[4][0]) for found in socket.getaddrinfo(*_split(address))}
    return set()


def _is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


def _interface_for(own: str, cluster: Sequence[str]) -> str | None:
    """Return the interface that has a worker's "host:port", or None if that is not known."""
    addresses = _addresses(own)
    if all((found := _addresses(other)) and all(map(_is_loopback, found)) for other in cluster):
        addresses = {"127.0.0.1"}
    else:  # many hosts know their own name as a loopback address, which no other host reaches
        addresses = {address for address in addresses if not _is_loopback(address)}
    names = [
        name
        for name, entries in psutil.net_if_addrs().items()
        if addresses & {entry.address for entry in entries}
    ]
    return names[0].partition(":")[0] if len(names) == 1 else None  # eth0:1 is an alias of eth0


def _tie_to_interface(port: int, interface: str) -> bool:
    """Make this process's listener on a port answer on one interface only. Tell if it now does."""
    process = psutil.Process()
    listed = getattr(process, "net_connections", None) or process.connections  # before psutil 6
    for listener in listed("tcp"):
        if listener.status == psutil.CONN_LISTEN and listener.laddr.port == port:
            with (
                contextlib.suppress(OSError, AttributeError),  # not Linux, or one before 5.7
                socket.fromfd(listener.fd, listener.family, listener.type) as copy,
            ):
                option = socket.SOL_SOCKET, socket.SO_BINDTODEVICE
                if not copy.getsockopt(*option, 16):  # only root may set it twice
                    copy.setsockopt(*option, interface.encode())
                return True
    return False


def _answers(address: str) -> bool:
    try:
        socket.create_connection(_split(address), _PATIENCE_SECONDS).close()
    except OSError:
        return False
    return True


class WorkerPort:
    """The port of the task that a cluster resolver names."""

    def __init__(self, resolver: Resolver) -> None:
        cluster = resolver.cluster_spec()
        self.address = cluster.task_address(resolver.task_type, resolver.task_id or 0)
        self._everyone = [address for job in cluster.as_dict().values() for address in job]

    def wait_for_others(self) -> None:
        """Hold the port until every worker's answers.

        TensorFlow can wait too, but it would ignore SIGTERM, with its port open to all.
        """
        host, port = _split(self.address)
        place = host if _interface_for(self.address, self._everyone) else "", port
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server(place, family=family, backlog=socket.SOMAXCONN) as listener:
            while not all(_answers(other) for other in self._everyone if other != self.address):
                time.sleep(_POLL_SECONDS)
                while select.select([listener], [], [], 0)[0]:
                    listener.accept()[0].close()

    def close_other_interfaces(self) -> bool:
        """Tie TensorFlow's listener to the interface of our address. Tell whether that worked."""
        interface = _interface_for(self.address, self._everyone)
        return interface is not None and _tie_to_interface(_split(self.address)[1], interface)
