from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wcs_retrieval.cli.common import (
    PATH,
    Command,
    any_language_option,
    format_option,
    hardware_options,
    json_option,
    model_option,
    text_column_option,
)
from wcs_retrieval.cli.display import print_columns
from wcs_retrieval.settings import Hardware

if TYPE_CHECKING:
    from wcs_retrieval.evaluation import Evaluation

_HUB = "hf://"
_WIDEST_MATRIX = 20


@click.command(cls=Command)
@click.argument("file")
@model_option
@text_column_option
@click.option("--label-column", help="The column of true labels.  [default: label]")
@format_option
@click.option("--split", default="test", help="The split of a Hugging Face data set.")
@click.option("--report", type=PATH, help="Write an HTML report of confusions and mistakes.")
@json_option
@any_language_option
@hardware_options
def main(
    file: str,
    model: Path,
    text_columns: tuple[str, ...],
    label_column: str | None,
    file_format: str | None,
    split: str,
    report: Path | None,
    as_json: bool,
    any_language: bool,
    hardware: Hardware,
) -> None:
    """Score a model on FILE, which has texts and true labels, or on hf://OWNER/NAME.

    \b
    Example:
      wcs-eval checked.csv --report mistakes.html
    """
    from pydantic_core import to_json

    from wcs_retrieval.classifier import load
    from wcs_retrieval.evaluation import evaluate
    from wcs_retrieval.files.output import check_output
    from wcs_retrieval.files.texts import LABEL_COLUMNS, open_texts, require_column
    from wcs_retrieval.reports import write_evaluation_report

    if report:
        check_output(report, Path(file))
    classifier = load(model, hardware)
    label_columns = [label_column] if label_column else LABEL_COLUMNS
    with ExitStack() as stack:
        if file.startswith(_HUB):
            from wcs_retrieval.files.hub import read_hub_texts

            name = file.removeprefix(_HUB)
            texts, column = read_hub_texts(name, split, text_columns, label_columns)
        else:
            texts = stack.enter_context(open_texts(Path(file), text_columns, file_format))
            column = require_column(texts.table, label_columns, file, "--label-column")
        evaluation = evaluate(classifier, texts, column, any_language)
    if as_json:
        click.echo(to_json(evaluation, indent=2, exclude={"mistakes"}))
    else:
        _print(evaluation)
    if report:
        write_evaluation_report(evaluation, report)


def _print(result: "Evaluation") -> None:
    click.echo(f"Accuracy {result.accuracy:.3f} on {result.texts:,} texts")
    if result.calibration_error is None:
        click.echo(f"Micro F1 {result.micro_f1:.3f}\n")
    else:
        click.echo(f"Calibration error {result.calibration_error:.3f}\n")
    macro = ["(macro)", result.macro_precision, result.macro_recall, result.macro_f1, result.texts]
    rows = [[name, *vars(scores).values()] for name, scores in result.labels.items()]
    print_columns(["label", "precision", "recall", "F1", "texts"], [*rows, macro])
    if 0 < len(result.confusion) <= _WIDEST_MATRIX:
        click.echo()
        counted = enumerate(zip(result.labels, result.confusion, strict=True), 1)
        print_columns(
            ["true \\ predicted", *range(1, len(rows) + 1)],
            ([f"{number:>2} {name}", *counts] for number, (name, counts) in counted),
        )
