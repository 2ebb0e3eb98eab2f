"""The model card and the HTML reports. Each report is one file, with no script or link out."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from wcs_retrieval.files.atomic import atomic_file
from wcs_schemas.manifests import ModelManifest

if TYPE_CHECKING:
    from wcs_retrieval.evaluation import Evaluation

_MATRIX_LABELS = 80

_templates = Environment(
    loader=PackageLoader("wcs_retrieval.reports", ""),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["markdown"] = lambda text: re.sub(
    r"[\\`*_\[\]<>|&!$~]", r"\\\g<0>", " ".join(text.split())
)


def write_model_reports(model: ModelManifest, folder: Path) -> None:
    _render("card.md", folder / "README.md", model=model)
    _render("training.html", folder / "report.html", model=model)


def write_evaluation_report(result: "Evaluation", target: Path) -> None:
    """With more labels than a page can show, the matrix keeps those with most errors."""
    errors = [sum(row) - row[label] for label, row in enumerate(result.confusion)]
    shown = sorted(sorted(range(len(errors)), key=lambda label: -errors[label])[:_MATRIX_LABELS])
    with atomic_file(target) as path:
        _render("evaluation.html", path, result=result, names=list(result.labels), shown=shown)


def _render(template: str, path: Path, **values: object) -> None:
    page = _templates.get_template(template).render(values)
    path.write_text(page, encoding="utf-8", errors="replace")
