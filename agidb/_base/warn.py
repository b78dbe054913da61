"""Warning the program that called agidb."""

import sys
import warnings
from types import FrameType

_PASSED_OVER = ("agidb", "contextlib")  # whose frames wrap some of our calls


def warn(message: str, category: type[Warning]) -> None:
    """Issue a warning that points at the first caller outside the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _PASSED_OVER:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
