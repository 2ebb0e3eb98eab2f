"""What all the commands share: options, logging and how errors are shown."""

import io
import logging
import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.settings import DEFAULT_INDEX, DEFAULT_MODEL, Hardware, Precision
from wcs_schemas.collection import DEFAULT_COLLECTION

PATH = click.Path(path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
TEXTS = click.Path(exists=True, allow_dash=True, path_type=Path)

index_option = click.option(
    "--index", "index_folder", type=PATH, default=DEFAULT_INDEX, help="The index folder."
)
model_option = click.option("--model", type=PATH, default=DEFAULT_MODEL, help="The model folder.")
qdrant_url_option = click.option(
    "--qdrant-url", envvar="QDRANT_URL", help="A Qdrant server. Its key goes in QDRANT_API_KEY."
)
collection_option = click.option(
    "--collection", help=f"The collection on that server.  [default: {DEFAULT_COLLECTION}]"
)
labels_option = click.option("--labels", type=FILE, required=True, help="One label on each line.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
text_column_option = click.option(
    "--text-column", "text_columns", multiple=True, help="The column to read. Repeat to join."
)
any_language_option = click.option(
    "--any-language", is_flag=True, help="Accept texts that are not in the encoder's language."
)
format_option = click.option(
    "--format",
    "file_format",
    type=click.Choice(["lines", "csv", "tsv", "jsonl", "parquet"]),
    help="The input's format.  [default: by its ending, else lines]",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The same seed, the same model."
)


def hardware_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --device and --precision, and pass them on as one `hardware` argument."""

    @click.option("--device", help="cpu, cuda, cuda:1 or mps.  [default: cuda if present]")
    @click.option(
        "--precision", type=click.Choice(get_args(Precision)), help="[default: the fastest]"
    )
    @wraps(command)
    def run(device: str | None, precision: Precision | None, **options: Any) -> None:
        command(hardware=Hardware(device, precision), **options)

    return run


class Command(click.Command):
    """Sends progress to standard error, and shows a user's error as one message."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings = {"show_default": True, "help_option_names": ["-h", "--help"]}

    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        if not sys.stderr.isatty():
            os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        log = logging.getLogger("wcs")
        log.handlers, log.propagate = [logging.StreamHandler()], False
        log.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except (WcsError, OSError) as error:
            raise click.ClickException(str(error)) from error
