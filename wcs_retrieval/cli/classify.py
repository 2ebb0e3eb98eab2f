import shutil
import sys
from contextlib import nullcontext
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import wcs_retrieval as wcs
from wcs_retrieval.cli import common
from wcs_retrieval.cli.display import print_columns, printable, shortened
from wcs_retrieval.settings import FileOptions

if TYPE_CHECKING:
    from wcs_retrieval.apply.summary import Summary
    from wcs_retrieval.tables.table import Table

_LISTED = 20


@click.command(cls=common.Command)
@click.argument("file", type=common.TEXTS)
@common.model_option
@click.option(
    "--output", "-o", type=common.PATH, help="Write .xlsx, .csv, .tsv, .jsonl, .json or .parquet."
)
@common.json_option
@click.option("--column", help="The name of the new column.  [default: label]")
@common.text_column_option
@common.file_options
@click.option("--top-k", type=click.IntRange(1), default=1, help="List runners-up, to this many.")
@click.option("--allow-none", is_flag=True, help="Give no label to a text that fits none.")
@click.option(
    "--min-score", type=click.FloatRange(0, 1), default=0, help="Give no label below this score."
)
@click.option("--multi-label", is_flag=True, help="Give every label that applies.")
@click.option("--explain", is_flag=True, help="Say what decided each label.")
@common.any_language_option
@common.hardware_options
def main(
    file: Path,
    model: Path,
    output: Path | None,
    as_json: bool,
    text_columns: tuple[str, ...],
    file_options: FileOptions,
    hardware: wcs.Hardware,
    **asked: Any,
) -> None:
    """Add a label and a score to each row of FILE: a workbook, a table, e-mails or lines.

    FILE may also be a folder of documents, or - for standard input. Results sent to a pipe are
    CSV, or JSON Lines with --json. A run with --output that is stopped carries on when repeated.

    \b
    Examples:
      wcs-classify tickets.xlsx --output sorted.xlsx
      echo "The central bank raised rates" | wcs-classify - --top-k 3
    """
    from wcs_retrieval.apply.journal import open_journal
    from wcs_retrieval.apply.table import Request, label_table
    from wcs_retrieval.tables.texts import open_texts
    from wcs_retrieval.tables.writing import check_output, output_format, print_table, write_table

    request, file_format = Request(**asked), output_format(output) if output else None
    if output:
        check_output(output, file, *common.model_files(model))
        if file_format not in ("json", "jsonl"):
            common.refuse_given(["as_json"], f"does not fit {output}, whose ending sets its format")
    with (
        open_texts(file, text_columns, file_options) as texts,
        open_journal(output) if output else nullcontext() as journal,
    ):
        table, summary = label_table(
            wcs.load(model, hardware), texts, request, file_format, journal
        )
        if output:
            write_table(table, output, summary.sheet)
        elif as_json or not sys.stdout.isatty():
            print_table(table, "jsonl" if as_json else "csv")
        else:
            _print_aligned(table, summary)
    _print_summary(summary)


def _print_aligned(table: "Table", summary: "Summary") -> None:
    texts, longest = summary.texts, max(map(len, summary.labels))
    added = list(zip(table.columns[len(texts.table.columns) :], cycle([longest, 5])))
    width = shutil.get_terminal_size().columns
    for row in table.rows():
        result = "  ".join(printable(row[column]).ljust(pad) for column, pad in added)
        text = shortened(printable(texts.of(row)), max(40, width - len(result) - 2))
        click.echo(f"{result}  {text}")


def _print_summary(summary: "Summary") -> None:
    from wcs_retrieval.apply.summary import UNREADABLE
    from wcs_retrieval.encoders.language import warn_of_unreadable

    sys.stdout.flush()
    facts = " ".join(f"{name}: {printable(value)}." for name, value in summary.source())
    click.echo(facts, err=True)
    # A long list of labels that no row got would bury the rest.
    unused = set(summary.labels) - set(summary.counts) if summary.labels[_LISTED:] else set()
    shares = [row for row in summary.shares() if row[0] not in unused]
    print_columns(["label", "rows", "share"], shares, err=True)
    warn_of_unreadable(summary.unlabelled[UNREADABLE])
