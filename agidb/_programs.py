"""Naming a program so that a repository cannot supply its own."""

import errno
import os
import sys


def git_program() -> str:
    """Windows looks for a bare name in the working folder first, and so does `shutil.which`."""
    name = "git.exe" if sys.platform == "win32" else "git"
    for folder in os.get_exec_path():
        path = os.path.join(folder.strip('"'), name)
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise FileNotFoundError(errno.ENOENT, "git is not on the PATH; install it")
