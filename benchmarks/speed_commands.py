"""The command that a user would type for each of speed.py's paths.

Each function prepares its files in `folder`, and returns the command's words.
"""

import json
from dataclasses import replace

import runner
from speed_cases import categories, label_names, thousand_names


def run(words, inputs):
    precision = ["--precision", inputs.precision] if inputs.precision else []
    runner.run(*words, *precision, quietly=True)


def json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def small_index(inputs, folder, category_lists):
    pages = ({"text": ", ".join(names), "categories": names} for names in category_lists)
    source = json_lines(folder / "pages.jsonl", pages)
    run(["wcs-ingest", "wikipedia", source, "--index", folder / "index"], inputs)
    return ["--index", folder / "index", "--out", folder / "out"]


def labels_option(names, folder):
    (folder / "labels.txt").write_text("\n".join(names), encoding="utf-8")
    return ["--labels", folder / "labels.txt"]


def query(inputs, top, folder):
    labels = labels_option(label_names(inputs), folder)
    return ["wcs-query", *labels, "--index", inputs.index, "--top", top]


def embed(inputs, count, folder):
    return ["wcs-ingest", "wikipedia", inputs.pages, "--limit", count, "--index", folder / "index"]


def fine_tune(inputs, pairs, folder):
    names = categories(inputs, pairs // len(label_names(inputs)))
    places = small_index(inputs, folder, [[name] for name in names])
    labels = labels_option(label_names(inputs), folder)
    return ["wcs-train", *labels, *places, "--as-published", "--threshold=0"]


def pretrain(inputs, pairs, folder):
    names = categories(inputs, 3 * pairs)
    places = small_index(inputs, folder, zip(names[::2], names[1::2], strict=True))
    return ["wcs-pretrain", *places, "--steps", pairs // 256]


def classify(inputs, count, folder, name="ag_news"):
    rows = ({"text": text} for text in inputs.tests(name, count)["text"])
    return ["wcs-classify", json_lines(folder / "texts.jsonl", rows), "--model", inputs.model]


def classify_long(inputs, count, folder):
    return classify(inputs, count, folder, "newsgroups20")


def classify_among_many(inputs, count, folder):
    labels, model = labels_option(thousand_names(inputs), folder), folder / "model"
    run(["wcs-train", *labels, "--quick", "--index", inputs.index, "--out", model], inputs)
    return classify(replace(inputs, model=model), count, folder)
