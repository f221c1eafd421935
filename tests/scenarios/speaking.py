"""Speaks the daemon's protocol by hand, to be a client that gtrace's own never are."""

from __future__ import annotations

import math
import os
import re
import secrets
import socket
import struct
from contextlib import suppress
from pathlib import Path

from harness import SOURCE, TIMEOUT

# The members of a Request.
HELLO, GPU, SYMBOL, BATCH, COUNTERS, BEGIN, FINISH = range(1, 8)
FIND_SITES, SITE_TEXTS = 10, 11

Fields = dict[int, int | str | bytes]


def constant(header: str, name: str) -> int:
    """A limit or a version from the sources, where it is a number or a product of numbers."""
    match = re.search(rf"#define {name} \(?([\d *]+)\)?", (SOURCE / header).read_text())
    assert match, f"{header} has no {name}"
    return math.prod(int(factor) for factor in match[1].split("*"))


PROTOCOL = constant("proto/frame.h", "PROTOCOL_VERSION")


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(fields: Fields) -> bytes:
    packed = b""
    for tag, value in fields.items():
        if isinstance(value, int):
            packed += varint(tag << 3) + varint(value)
        else:
            data = os.fsencode(value)
            packed += varint(tag << 3 | 2) + varint(len(data)) + data
    return packed


def frame(body: bytes) -> bytes:
    return struct.pack("<I", len(body)) + body


def request(member: int, fields: Fields) -> bytes:
    return frame(message({member: message(fields)}))


def hello(
    token: str = "", launch: str = "", command: str = "by-hand", protocol: int = PROTOCOL
) -> bytes:
    token = token or secrets.token_hex(16)
    return request(HELLO, {1: protocol, 2: token, 3: launch or token, 4: 1, 5: 0, 6: command, 8: 1})


def begin(token: str = "", name: str = "by-hand") -> bytes:
    return request(BEGIN, {1: PROTOCOL, 2: token or secrets.token_hex(16), 3: "", 4: name, 5: name})


def symbol(name: str, number: int = 0) -> bytes:
    return request(SYMBOL, {1: number, 2: name})


def connect(path: Path, uid: int | None = None) -> socket.socket:
    """Only root can give a `uid`."""
    client = socket.socket(socket.AF_UNIX)
    own_uid = os.geteuid()
    try:
        os.seteuid(own_uid if uid is None else uid)
        client.connect(str(path))
    except OSError:
        client.close()
        raise
    finally:
        os.seteuid(own_uid)
    client.settimeout(TIMEOUT)
    return client


def read_frame(client: socket.socket) -> bytes:
    with client.makefile("rb") as stream:
        (length,) = struct.unpack("<I", stream.read(4))
        return stream.read(length)


def read_to_end(client: socket.socket) -> bytes:
    """All that the daemon says until it hangs up."""
    said = b""
    with suppress(ConnectionResetError):
        while more := client.recv(65536):
            said += more
    return said
