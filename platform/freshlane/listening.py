"""Opens the sockets on which the hub and lanes serve."""

import socket

from freshlane_vision.errors import FreshlaneError

LOOPBACK = "127.0.0.1"


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """Return a listening TCP socket. Port 0 picks a free one."""
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise FreshlaneError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from error
    # Connections inherit this. Without it, a reply sent in two pieces stalls for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """Return the URL at which this machine reaches a listening socket."""
    host, port = listener.getsockname()
    return f"http://{LOOPBACK if host == '0.0.0.0' else host}:{port}"
