from pathlib import Path
from typing import Any

import click

import wcs_retrieval as wcs
from wcs_retrieval.cli import common
from wcs_retrieval.cli.display import printable
from wcs_retrieval.settings import PAPER_TEMPLATE, QUERY_TOP


@click.command(cls=common.Command)
@common.labels_option
@common.index_option
@common.qdrant_url_option
@common.collection_option
@click.option("--top", type=click.IntRange(1), help=f"Pages per label.  [default: {QUERY_TOP}]")
@click.option("--threshold", type=click.FloatRange(-1, 1), help="Every page above this cosine.")
@click.option("--exact", is_flag=True, help="Search the full vectors, to any depth.")
@click.option("--template", default=PAPER_TEMPLATE, help="The sentence that a name goes into.")
@click.option(
    "--pairs", type=common.PATH, help="Write category-label pairs: .csv, .jsonl or .parquet."
)
@common.force_option
@common.json_option
@common.hardware_options
def main(
    labels: Path,
    index_folder: Path,
    qdrant_url: str | None,
    collection: str | None,
    pairs: Path | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Show each label's nearest pages. A page counts for its best label only.

    \b
    Example:
      wcs-query --labels labels.txt --top 5 --pairs pairs.csv
    """
    from pydantic_core import to_json

    from wcs_retrieval.base.atomic import check_file
    from wcs_retrieval.retrieval.matches import commonest_categories
    from wcs_retrieval.retrieval.pairs import Pairs, holds_pairs
    from wcs_retrieval.tables.writing import check_output, output_format, write_table

    if pairs:
        output_format(pairs)
        check_output(pairs, labels)
        check_file(pairs, holds_pairs, "a file of pairs", force)
    else:
        common.refuse_given(["force"], "is for --pairs")
    index = wcs.open_index(*common.chosen_index(index_folder, qdrant_url, collection))
    matches = wcs.query(labels, index, **options)
    if pairs:
        write_table(Pairs().add(matches.values()).table(list(matches)), pairs)
    if as_json:
        click.echo(to_json(matches, indent=2))
        return
    for label, pages in matches.items():
        click.secho(f"{printable(label)} ({len(pages):,} pages)", bold=True)
        for page in pages:
            click.echo(f"  {page.score:.3f}  {printable(page.title)}")
        if categories := commonest_categories(pages, 5):
            listed = "; ".join(f"{name} ({count})" for name, count in categories)
            click.echo(f"  Categories: {printable(listed)}")
