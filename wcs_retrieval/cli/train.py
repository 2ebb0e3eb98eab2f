from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click.core import ParameterSource

from wcs_retrieval.cli import common
from wcs_retrieval.cli.display import print_columns, printable, shortened
from wcs_retrieval.settings import (
    DEFAULT_MODEL,
    PAPER_THRESHOLD,
    VOCABULARY_MODELS,
    Method,
    VocabularyModels,
)

if TYPE_CHECKING:
    from wcs_schemas.manifests import ModelManifest

_SERVES_ONLY: dict[str, tuple[Method, ...]] = {
    "threshold": ("published",),
    "iterations": ("published",),
    "masked_model": ("vocabulary",),
    "classifier_model": ("vocabulary",),
    "translator": ("vocabulary",),
    "template": ("default", "quick", "published"),
    "encoder": ("default", "quick", "published"),
}


@click.command(cls=common.Command)
@common.labels_option
@common.index_option
@common.qdrant_url_option
@common.collection_option
@click.option("--out", type=common.PATH, default=DEFAULT_MODEL, help="The model folder to write.")
@click.option("--texts", type=common.TEXTS, help="Unlabelled texts to adapt to.")
@common.text_column_option
@common.format_option
@click.option("--quick", is_flag=True, help="Skip the fine-tune, and finish in seconds.")
@click.option("--as-published", is_flag=True, help="Train as the WC-SBERT paper does.")
@click.option("--method", type=click.Choice(get_args(Method)), help="Choose a method by name.")
@click.option("--template", help="The sentence that a name goes into, with {} for the name.")
@click.option("--encoder", help="The encoder to use when there is no index.")
@click.option(
    "--threshold",
    type=click.FloatRange(-1, 1),
    default=PAPER_THRESHOLD,
    help="As published: the cosine that selects a page.",
)
@click.option("--iterations", type=click.IntRange(1), default=1, help="As published: the rounds.")
@click.option(
    "--masked-model", default=VOCABULARY_MODELS.masked, help="Vocabulary: suggests the words."
)
@click.option(
    "--classifier-model", default=VOCABULARY_MODELS.classifier, help="Vocabulary: is fine-tuned."
)
@click.option(
    "--translator",
    multiple=True,
    default=VOCABULARY_MODELS.translators,
    help="Vocabulary: a T5 model; or twice, for out and back; or `none`.",
)
@common.any_language_option
@common.seed_option
@common.hardware_options
def main(
    labels: Path,
    index_folder: Path,
    qdrant_url: str | None,
    collection: str | None,
    texts: Path | None,
    text_columns: tuple[str, ...],
    file_format: str | None,
    quick: bool,
    as_published: bool,
    method: Method | None,
    masked_model: str,
    classifier_model: str,
    translator: tuple[str, ...],
    **options: Any,
) -> None:
    """Train a classifier from the names in a labels file.

    \b
    Examples:
      wcs-train --labels labels.txt
      wcs-train --labels labels.txt --texts tickets.csv --quick
    """
    method = _one_method(method, quick, as_published)
    if len(translator) > 2:
        raise click.UsageError("Give --translator once or twice.")
    from wcs_retrieval.files.texts import open_texts
    from wcs_retrieval.index import open_index

    unnamed = not (_given("index_folder") or qdrant_url or collection or index_folder.exists())
    without_index = method == "vocabulary" or (texts and unnamed and method != "published")
    index = None if without_index else open_index(index_folder, qdrant_url, collection)
    translators = () if translator == ("none",) else translator
    models = VocabularyModels(masked_model, classifier_model, translators)
    with open_texts(texts, text_columns, file_format) if texts else nullcontext() as unlabelled:
        from wcs_retrieval.training.methods import train

        classifier = train(
            labels, index, texts=unlabelled, method=method, vocabulary_models=models, **options
        )
    _print_summary(classifier.manifest)
    click.echo(f"Wrote {options['out']}. See {options['out'] / 'report.html'} for more.", err=True)


def _given(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) != ParameterSource.DEFAULT


def _one_method(named: Method | None, quick: bool, as_published: bool) -> Method:
    flagged: dict[Method, bool] = {"quick": quick, "published": as_published}
    chosen = [method for method in get_args(Method) if method == named or flagged.get(method)]
    if len(chosen) > 1:
        raise click.UsageError("Choose one of --quick, --as-published and --method.")
    method: Method = chosen[0] if chosen else "default"
    for option, methods in _SERVES_ONLY.items():
        if _given(option) and method not in methods:
            raise click.UsageError(f"--{option.replace('_', '-')} needs --method {methods[0]}.")
    return method


def _print_summary(model: "ModelManifest") -> None:
    if model.index_pages:
        rows = (
            [label.name, label.best_score, shortened("; ".join(label.categories[:4]), 75)]
            for label in model.labels
        )
        print_columns(["label", "best page", "commonest categories"], rows)
    for label in model.labels:
        if label.vocabulary:
            click.echo(printable(f"{label.name}: {', '.join(label.vocabulary)}"))
    for warning in model.warnings:
        click.echo(f"Warning: {warning}", err=True)
