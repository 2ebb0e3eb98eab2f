import shutil
import sys
from itertools import cycle
from pathlib import Path
from typing import Any

import click

import wcs_retrieval as wcs
from wcs_retrieval.cli import common
from wcs_retrieval.cli.display import printable, shortened


@click.command(cls=common.Command)
@click.argument("file", type=common.TEXTS)
@common.model_option
@click.option(
    "--output", "-o", type=common.PATH, help="Write a .csv, .tsv, .jsonl or .parquet file."
)
@common.json_option
@common.text_column_option
@common.format_option
@click.option("--top-k", type=click.IntRange(1), default=1, help="List runners-up, to this many.")
@click.option("--allow-none", is_flag=True, help="Give no label to a text that fits none.")
@click.option("--multi-label", is_flag=True, help="Give every label that applies.")
@click.option("--explain", is_flag=True, help="Name the categories behind each decision.")
@common.any_language_option
@common.hardware_options
def main(
    file: Path,
    model: Path,
    output: Path | None,
    as_json: bool,
    text_columns: tuple[str, ...],
    file_format: str | None,
    hardware: wcs.Hardware,
    **request: Any,
) -> None:
    """Add a label and a score to each row of FILE: lines, CSV, TSV, JSON Lines or Parquet.

    FILE may also be a folder of text files, or - for standard input. Results sent to a
    pipe are CSV, or JSON Lines with --json.

    \b
    Examples:
      wcs-classify tickets.csv --output sorted.csv
      echo "The central bank raised rates" | wcs-classify - --top-k 3
    """
    from wcs_retrieval.apply.table import Request, label_table
    from wcs_retrieval.tables.texts import open_texts
    from wcs_retrieval.tables.writing import check_output, print_table, write_table

    if output:
        check_output(output, file)
    with open_texts(file, text_columns, file_format) as texts:
        classifier = wcs.load(model, hardware)
        typed = bool(output and output.suffix.lower() == ".parquet")
        table = label_table(classifier, texts, Request(**request), typed)
        if output:
            write_table(table, output)
        elif as_json or not sys.stdout.isatty():
            print_table(table, "jsonl" if as_json else "csv")
        else:
            longest = max(map(len, classifier.labels))
            added = list(zip(table.columns[len(texts.table.columns) :], cycle([longest, 5])))
            width = shutil.get_terminal_size().columns
            for row in table.rows():
                result = "  ".join(printable(row[column]).ljust(pad) for column, pad in added)
                text = shortened(printable(texts.of(row)), max(40, width - len(result) - 2))
                click.echo(f"{result}  {text}")
