import gc
import shutil
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import wcs_retrieval as wcs
from wcs_retrieval.cli import common, sources
from wcs_retrieval.cli.display import print_columns, printable, shortened
from wcs_retrieval.settings import FileOptions

if TYPE_CHECKING:
    from wcs_retrieval.apply.summary import Summary
    from wcs_retrieval.tables.table import Table

_LISTED = 20


@click.command(cls=common.Command)
@click.argument("file", type=sources.SOURCE, required=False)
@common.qdrant_url_option
@sources.collection_option
@click.option("--relabel", is_flag=True, help="Replace the labels that another model gave there.")
@common.model_option
@common.tiny_option
@click.option(
    "--output", "-o", type=common.PATH, help="Write .xlsx, .csv, .tsv, .jsonl, .json or .parquet."
)
@common.json_option
@click.option("--column", help="The name of the new column.  [default: label]")
@sources.text_option
@common.file_options
@common.decision_options
@common.hardware_options
def main(
    file: sources.Source | None,
    qdrant_url: str | None,
    collection: str | None,
    relabel: bool,
    model: Path,
    tiny: Path | None,
    output: Path | None,
    as_json: bool,
    text_columns: tuple[str, ...],
    file_options: FileOptions,
    hardware: wcs.Hardware,
    **asked: Any,
) -> None:
    """Add a label and a score to each row of FILE: a workbook, a table, e-mails or lines.

    FILE may also be a folder of documents, or - for standard input, whose lines are answered as
    they arrive. Results sent to a pipe are CSV, or JSON Lines with --json. A run with --output
    that is stopped carries on when repeated.

    In place of FILE, name a Qdrant collection. Each point that has no label yet gets one in its
    payload, unless there is an --output.

    \b
    Examples:
      wcs-classify tickets.xlsx --output sorted.xlsx
      echo "The central bank raised rates" | wcs-classify - --top-k 3
      wcs-classify --qdrant-url http://localhost:6333 --collection tickets
    """
    from wcs_retrieval.apply.journal import open_journal
    from wcs_retrieval.apply.table import Cells, Request, label_table
    from wcs_retrieval.tables.writing import check_output, output_format, print_table, write_table

    source, request = sources.named_source(file, qdrant_url, collection), Request(**asked)
    if file:
        common.refuse_given(["qdrant_url", "collection"], "is for use in place of FILE")
    if output or isinstance(source, Path):
        common.refuse_given(["relabel"], "is for labels that are written into a collection")
    file_format = output_format(output) if output else None
    if output:
        inputs = [source] if isinstance(source, Path) else []
        check_output(output, *inputs, *common.model_files(model, tiny))
        if file_format not in ("json", "jsonl"):
            common.refuse_given(["as_json"], f"does not fit {output}, whose ending sets its format")
    with ExitStack() as held:
        journal = held.enter_context(open_journal(output)) if output else None
        if isinstance(source, sources.Collection):
            from wcs_retrieval.apply.collection.labelling import label_points, points_table
            from wcs_retrieval.index import Points

            sources.refuse_file_options()
            gc.set_threshold(100_000)  # Or the points set off searches of all torch's objects.
            points = held.enter_context(closing(Points(*source)))
            if not (journal and file_format):
                common.refuse_given(["as_json"], "needs an --output, as no results are printed")
                classifier = wcs.load(model, hardware, tiny)
                _print_summary(label_points(classifier, points, text_columns, request, relabel))
                return
            table, summary = points_table(
                wcs.load(model, hardware, tiny), points, text_columns, request, file_format, journal
            )
        elif not (output or text_columns) and _is_stream_of_lines(source, file_options):
            from wcs_retrieval.apply.lines import label_lines

            stream: Any = held.enter_context(click.open_file(source, "rb"))
            cells = Cells(wcs.load(model, hardware, tiny), request)
            table, summary = label_lines(cells, stream, file_options.encoding, sys.stdout.flush)
        else:
            texts = held.enter_context(sources.open_source(source, text_columns, file_options))
            classifier = wcs.load(model, hardware, tiny)
            table, summary = label_table(classifier, texts, request, file_format, journal)
        if output:
            write_table(table, output, summary.sheet)
        elif as_json or not sys.stdout.isatty():
            print_table(table, "jsonl" if as_json else "csv")
        else:
            _print_aligned(table, summary)
    _print_summary(summary)


def _is_stream_of_lines(source: Path, options: FileOptions) -> bool:
    is_stream = str(source) == "-" or not (source.is_file() or source.is_dir())
    return is_stream and replace(options, encoding=None) in (FileOptions(), FileOptions("lines"))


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
