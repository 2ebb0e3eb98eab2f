import csv
import io
import json
import tomllib
from pathlib import Path

from click.testing import CliRunner

from wcs_retrieval import Hardware

ROOT = Path(__file__).parents[1]
SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
EXAMPLES = ROOT / "examples"
LABELS = EXAMPLES / "labels.txt"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
JUDGE = "facebook/bart-large-mnli"
FLOAT32 = Hardware("cpu", "float32")
COMET = "A telescope found a new comet beyond the planets"
BANK = "The central bank raised interest rates"
GERMAN = "Die Zentralbank hat gestern die Zinsen erhöht, weil die Preise weiter steigen."


def run(command, *arguments, input=None):
    result = CliRunner().invoke(command, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def refusal(command, *arguments, input=None):
    """The one message that a command ends with."""
    result = CliRunner().invoke(command, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code != 0
    assert result.stdout == ""
    assert result.stderr.count("Error:") == 1
    return result.stderr


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def json_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def accuracy(classifier, texts, labels):
    return sum(a == b for a, b in zip(classifier.predict(texts), labels, strict=True)) / len(texts)
