from pathlib import Path

import click

from wcs_retrieval.cli.common import (
    PATH,
    Command,
    collection_option,
    hardware_options,
    index_option,
    json_option,
    labels_option,
    qdrant_url_option,
)
from wcs_retrieval.cli.display import printable
from wcs_retrieval.settings import PAPER_TEMPLATE, QUERY_TOP, Hardware


@click.command(cls=Command)
@labels_option
@index_option
@qdrant_url_option
@collection_option
@click.option("--top", type=click.IntRange(1), help=f"Pages per label.  [default: {QUERY_TOP}]")
@click.option("--threshold", type=click.FloatRange(-1, 1), help="Every page above this cosine.")
@click.option("--exact", is_flag=True, help="Search the full vectors, to any depth.")
@click.option("--template", default=PAPER_TEMPLATE, help="The sentence that a name goes into.")
@click.option("--pairs", type=PATH, help="Write category-label pairs: .csv, .jsonl or .parquet.")
@json_option
@hardware_options
def main(
    labels: Path,
    index_folder: Path,
    qdrant_url: str | None,
    collection: str | None,
    top: int | None,
    threshold: float | None,
    exact: bool,
    template: str,
    pairs: Path | None,
    as_json: bool,
    hardware: Hardware,
) -> None:
    """Show each label's nearest pages. A page counts for its best label only.

    \b
    Example:
      wcs-query --labels labels.txt --top 5 --pairs pairs.csv
    """
    from pydantic_core import to_json

    from wcs_retrieval.files.output import check_output, write_table
    from wcs_retrieval.index import open_index
    from wcs_retrieval.matches import commonest_categories, query
    from wcs_retrieval.pairs import Pairs

    if pairs:
        check_output(pairs, labels)
    index = open_index(index_folder, qdrant_url, collection)
    matches = query(
        labels,
        index,
        top=top,
        threshold=threshold,
        exact=exact,
        template=template,
        hardware=hardware,
    )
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
