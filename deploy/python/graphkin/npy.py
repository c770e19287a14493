"""Reads an npy reply into its array as the server computes it."""

import io
import math
import socket
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import httpx
import numpy as np
from numpy.typing import NDArray

from graphkin.progress import Bar

Array: TypeAlias = NDArray[np.float64]

LEAST_DIRECT_BYTES = 1 << 20  # worth the connection, which httpx cannot use again
STRIP_ROWS, MIRROR_COLUMNS = 64, 512  # a block of that shape is transposed within the cache


def read(reply: httpx.Response, bar: Callable[[int], Bar]) -> Array:
    source = _Body(reply)
    values = np.empty(source.shape, source.dtype)
    with bar(values.size) as report:
        source.read_into(values.reshape(-1), report)
    return values.astype(np.float64, copy=False)


def read_triangle(reply: httpx.Response, bar: Callable[[int], Bar]) -> Array:
    """The symmetric matrix of a reply to `"triangle": true`. It is filled a strip of rows at a
    time, while the server computes the next."""
    source = _Body(reply)
    size = math.isqrt(2 * source.shape[0])
    values, packed = np.empty((size, size)), np.empty(STRIP_ROWS * size, source.dtype)
    below_diagonal = np.tri(STRIP_ROWS, k=-1, dtype=bool)
    with bar(source.shape[0]) as report:
        for top in range(0, size, STRIP_ROWS):
            rows = range(top, bottom := min(top + STRIP_ROWS, size))
            source.read_into(packed[: len(rows) * size - sum(rows)], report)
            start = 0
            for row in rows:
                values[row, row:] = packed[start : (start := start + size - row)]
            for left in range(0, top, MIRROR_COLUMNS):
                right = min(left + MIRROR_COLUMNS, top)
                values[top:bottom, left:right] = values[left:right, top:bottom].T
            corner = values[top:bottom, top:bottom]
            np.copyto(corner, corner.T, where=below_diagonal[: len(rows), : len(rows)])
    return values


class _Body:
    """An array's header, and then its numbers in order."""

    def __init__(self, reply: httpx.Response) -> None:
        self._pieces, head = reply.iter_bytes(), b""
        while b"\n" not in head[10:]:
            head += _next(self._pieces)
        self._piece = io.BytesIO(head)
        np.lib.format.read_magic(self._piece)
        self.shape, _, self.dtype = np.lib.format.read_array_header_1_0(self._piece)
        self._size, self._taken = math.prod(self.shape) * self.dtype.itemsize, 0
        self._socket = _bare_socket(reply) if self._size - len(head) >= LEAST_DIRECT_BYTES else None

    def read_into(self, numbers: NDArray[Any], report: Callable[[int], object]) -> None:
        """`report` is told how many numbers have been read in all."""
        space = numbers.view(np.uint8).data
        while space:
            size = self._read_some(space)
            space, self._taken = space[size:], self._taken + size
            report(self._taken // self.dtype.itemsize)
        if self._taken == self._size and not self._socket:
            next(self._pieces, None)  # having seen the end, httpx keeps the connection

    def _read_some(self, space: memoryview) -> int:
        if size := self._piece.readinto(space):
            return size
        if self._socket:
            return _receive(self._socket, space)
        self._piece = io.BytesIO(_next(self._pieces))
        return self._piece.readinto(space)


def _bare_socket(reply: httpx.Response) -> socket.socket | None:
    """The socket, if what comes next on it is simply the rest of the body. httpx hands on all that
    it has read, but copies each byte four times, which is slower than a histogram kernel."""
    stream = reply.extensions.get("network_stream")
    is_bare = "Content-Length" in reply.headers and not any(
        f"{kind}-Encoding" in reply.headers for kind in ("Content", "Transfer")
    )
    found = stream.get_extra_info("socket") if stream and is_bare else None
    return found if type(found) is socket.socket else None  # and so not under TLS


def _receive(source: socket.socket, space: memoryview) -> int:
    try:
        size = source.recv_into(space)
    except TimeoutError as error:
        raise httpx.ReadTimeout(str(error)) from error
    except OSError as error:
        raise httpx.ReadError(str(error)) from error
    if not size:
        raise httpx.ReadError("the reply ended early")
    return size


def _next(pieces: Iterator[bytes]) -> bytes:
    for piece in pieces:
        return piece
    raise httpx.ReadError("the reply ended early")
