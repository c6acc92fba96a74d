"""Where a secret, or students' work, may be sent."""

import re

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def is_safe(url: str) -> bool:
    """Whether what is sent there would not cross a network as plain text. The address holds no password."""
    found = re.fullmatch(r"(https?)://([\w.-]+|\[::1\])(:[0-9]{1,5})?(/[\w./-]*)?", url, re.ASCII)
    return found is not None and (found[1] == "https" or found[2].strip("[]") in LOOPBACK)
