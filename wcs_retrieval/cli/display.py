"""Aligned text for people to read."""

import textwrap
from collections.abc import Iterable, Sequence

import click


def print_columns(
    header: Sequence[object], rows: Iterable[Sequence[object]], err: bool = False
) -> None:
    body = list(rows)
    numeric = [
        isinstance(cell, int | float) or str(cell).endswith("%")
        for cell in (body[0] if body else header)
    ]
    lines = [[printable(cell) for cell in row] for row in (header, *body)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(line, widths, numeric, strict=True)
        )
        click.echo("  ".join(cells).rstrip(), err=err)


def printable(value: object) -> str:
    """Control characters in a page or a text must not reach the terminal."""
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list):
        return "; ".join(map(printable, value))
    text = "" if value is None else str(value)
    return "".join(character if character.isprintable() else " " for character in text)


def shortened(text: str, width: int) -> str:
    return textwrap.shorten(text[: 2 * width], width, placeholder=" ...")
