from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

import wcs_retrieval as wcs
from wcs_retrieval.cli import common
from wcs_retrieval.cli.display import print_columns
from wcs_retrieval.tables.hub import HUB

if TYPE_CHECKING:
    from wcs_retrieval.evaluation import Evaluation

_WIDEST_MATRIX = 20


@click.command(cls=common.Command)
@click.argument("file")
@common.model_option
@common.text_column_option
@click.option("--label-column", help="The column of true labels.  [default: label]")
@common.format_option
@click.option("--split", default="test", help="The split of a Hugging Face data set.")
@click.option("--report", type=common.PATH, help="Write an HTML report of confusions and mistakes.")
@common.json_option
@common.any_language_option
@common.hardware_options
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
    hardware: wcs.Hardware,
) -> None:
    """Score a model on FILE, which has texts and true labels, or on hf://OWNER/NAME.

    \b
    Example:
      wcs-eval checked.csv --report mistakes.html
    """
    from pydantic_core import to_json

    from wcs_retrieval.evaluation import evaluate
    from wcs_retrieval.reports import write_evaluation_report
    from wcs_retrieval.tables.texts import LABEL_COLUMNS, hub_texts, open_texts, require_column
    from wcs_retrieval.tables.writing import check_output

    if report:
        check_output(report, Path(file))
    classifier = wcs.load(model, hardware)
    label_columns = [label_column] if label_column else LABEL_COLUMNS
    with (
        nullcontext(hub_texts(file.removeprefix(HUB), split, text_columns, label_columns))
        if file.startswith(HUB)
        else open_texts(Path(file), text_columns, file_format)
    ) as texts:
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
