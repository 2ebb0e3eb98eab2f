"""The model card and the HTML reports. Each report is one file, with no script or link out."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from wcs_retrieval.base.atomic import atomic_file
from wcs_retrieval.base.errors import counted
from wcs_retrieval.model import Classifier
from wcs_retrieval.model.scorers import TITLES
from wcs_schemas.manifests import CARD_FILE, REPORT_FILE, ModelManifest

if TYPE_CHECKING:
    from wcs_retrieval.evaluation import Evaluation

_MATRIX_LABELS = 80
_PARTS = {
    "mentions": "a small bonus",
    "groups": "to rank the labels again",
    "judge": "to settle close calls",
    "examples": "to correct the others",
    "spread": "to settle what the examples leave open",
}
_EVALUATION_TITLE = rb"<title>Accuracy [\d.]+ on [\d,]+ texts</title>"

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


def model_documents(classifier: Classifier) -> dict[str, bytes]:
    values = {"model": classifier.manifest, "deciders": deciders(classifier)}
    values["accuracy"] = accuracy_in_words(classifier.manifest)
    templates = {CARD_FILE: "card.md", REPORT_FILE: "training.html"}
    return {name: _render(template, **values) for name, template in templates.items()}


def accuracy_in_words(model: ModelManifest) -> str:
    source = counted(model.examples, "example") if model.examples else "no labelled data"
    if not (found := model.accuracy):
        return f"Trained with {source}. Its accuracy has not been measured: `wcs-review` does that."
    return (
        f"Trained with {source}. Cross-validated accuracy: {found.share:.1%} (95% interval "
        f"{found.low:.1%} to {found.high:.1%}), on {found.count:,} of them, each left out in turn."
    ) + " That was before their labels were spread over the texts." * found.before_spreading


def deciders(classifier: Classifier) -> list[str]:
    """What has a say in a decision, and how much."""
    averaged = [one for one in classifier.scorers if getattr(one, "unit", None) == "cosine"]
    total = sum(one.weight for one in averaged)
    return [
        f"{TITLES[type(one)]} ({one.weight / total:.0%} of the first score)"
        if one in averaged
        else f"{TITLES[type(one)]} ({_PARTS[one.kind]})"
        for one in classifier.scorers
    ]


def write_evaluation_report(result: "Evaluation", target: Path) -> None:
    """With more labels than a page can show, the matrix keeps those with most errors."""
    errors = [sum(row) - row[label] for label, row in enumerate(result.confusion)]
    shown = sorted(sorted(range(len(errors)), key=lambda label: -errors[label])[:_MATRIX_LABELS])
    page = _render("evaluation.html", result=result, names=list(result.labels), shown=shown)
    with atomic_file(target) as path:
        path.write_bytes(page)


def is_evaluation_report(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(500)
    return b"default-src 'none'" in start and bool(re.search(_EVALUATION_TITLE, start))


def _render(template: str, **values: object) -> bytes:
    return _templates.get_template(template).render(values).encode(errors="replace")
