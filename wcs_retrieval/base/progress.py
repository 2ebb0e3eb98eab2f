"""Progress and notes, both through the `wcs` logger, which the commands send to stderr."""

import logging
import sys
from typing import NoReturn

from tqdm import tqdm

log = logging.getLogger("wcs")


def progress_bar(action: str, total: int | None, unit: str) -> "tqdm[NoReturn]":
    """A bar with rate and time left, shown once work has taken two seconds."""
    return tqdm(
        desc=action,
        total=total,
        unit=f" {unit}",
        delay=2,
        mininterval=0.2 if sys.stderr.isatty() else 15,
        unit_scale=True,
        disable=not log.isEnabledFor(logging.INFO),
    )
