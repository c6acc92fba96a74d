"""Whether this Python can run the grader.

It is asked before anything is installed, and of any Python 3. So these texts cannot be in messages/.
"""

import sys
import sysconfig

OLDEST = (3, 11)
TOO_OLD = """\
Install Python 3.11 or newer from python.org. With make, name it: make check PYTHON=python3.13
Instala Python 3.11 o posterior desde python.org. Con make, indícalo: make check PYTHON=python3.13"""
# pandoc and Typst have no wheels for these, and Windows 11 on ARM runs x64 programs.
NO_WHEELS = ("win-arm64", "win32")
NOT_X64 = """\
Use the x64 Python, even on ARM. Uninstall this one, and get "Windows installer (64-bit)" from python.org.
Usa Python x64, aun en ARM. Desinstala este y descarga "Windows installer (64-bit)" de python.org."""


def require_supported() -> None:
    """Exit, saying which Python to use, if it is not this one."""
    if sys.version_info < OLDEST:
        sys.exit(TOO_OLD)
    if sysconfig.get_platform() in NO_WHEELS:
        sys.exit(NOT_X64)
