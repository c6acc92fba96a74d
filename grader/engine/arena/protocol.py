"""What a worker may send: a two-byte action, or a report in JSON. Anything else is junk."""

import json
import os
from typing import Any

import numpy as np

TOKEN_BYTES = 2
REPORT = b"\xff\xff"
LENGTH_BYTES = 4
MOST_REPORT_BYTES = 8192
HANDOVER = 99  # the descriptor over which a worker hands the referee the say over its forks
FORK_FLAGS = 0x1200011  # with which the C library's `fork` calls `clone`
MOST_ACTIONS = 32_000  # the last token must stay below REPORT


def action_tokens(actions: int) -> list[bytes]:
    """The two bytes for each action. None starts like text, so a stray write is never taken for one."""
    return [(0x8080 + action).to_bytes(TOKEN_BYTES) for action in range(actions)]


def slot_type(message_size: int) -> np.dtype[np.void]:
    """One version of a message on the tape. Its size is a power of two, so it never straddles two pages.

    It ends with the number of its pair in the stretch, and the action that handing it back proves.
    """
    used = message_size + 3
    padding = (1 << (used - 1).bit_length()) - used
    message = [("message", f"V{message_size}"), ("is_message", "?")]
    return np.dtype([*message, ("padding", f"V{padding}"), ("pair", "u1"), ("proves", "u1")])


def frame(content: Any) -> bytes:
    """The content as JSON, after its length."""
    body = json.dumps(content).encode()
    return len(body).to_bytes(LENGTH_BYTES) + body


def read_exactly(descriptor: int, count: int) -> bytes:
    """Reads `count` bytes, or fewer if the other end has closed."""
    data = bytearray()
    while len(data) < count and (chunk := os.read(descriptor, count - len(data))):
        data += chunk
    return bytes(data)
