"""Runs the pandoc that comes with pypandoc_binary."""

import subprocess
from importlib import metadata


def program() -> str:
    """The path of the pinned pandoc. pypandoc itself would prefer a newer one of the system's."""
    return str(metadata.distribution("pypandoc_binary").locate_file("pypandoc/files/pandoc"))


def convert(text: str, source: str, target: str) -> str:
    """The text, which is in pandoc's format `source`, in the format `target`."""
    command = [program(), "--sandbox", "--from", source, "--to", target]
    command += ["--syntax-highlighting", "none", "--wrap", "preserve"]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout
