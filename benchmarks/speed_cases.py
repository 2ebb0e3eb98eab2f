"""The sides that speed.py compares. Each returns its time, without loading, and its result.

Imports are local, so that each side's memory is its own.
"""

import re
import tempfile
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from more_itertools import chunked

from runner import timed
from wcs_retrieval.labels.parsing import read_labels
from wcs_retrieval.settings import DEFAULT_ENCODER, MAX_TOKENS, MAX_WORDS, PAPER_TEMPLATE, Hardware


@dataclass(frozen=True)
class Inputs:
    pages: Path
    benchmarks: Path
    index: Path
    model: Path
    precision: str | None

    @property
    def hardware(self):
        return Hardware(precision=self.precision)

    def labels(self, name):
        return read_labels(self.benchmarks / name / "labels.txt")

    def tests(self, name, count):
        """The last rows, which no setting was chosen on."""
        return pq.read_table(self.benchmarks / name / "test.parquet")[-count:].to_pydict()

    def page_column(self, column, count):
        return next(pq.ParquetFile(self.pages).iter_batches(count, columns=[column]))[0].to_pylist()


def our_encoder(inputs):
    from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder

    encoder = TorchEncoder(DEFAULT_ENCODER, inputs.hardware)
    encoder.embed(["Warm up"])
    return encoder


def their_encoder(max_tokens=None):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(DEFAULT_ENCODER)
    model.max_seq_length = max_tokens or model.max_seq_length
    model.encode(["Warm up"])
    return model


# The nearest-label query: Yahoo's 18 names, and the best `top` pages of each.


def label_names(inputs):
    return [term.name for term in inputs.labels("yahoo").terms]


def query_vectors(inputs):
    return our_encoder(inputs).embed(inputs.labels("yahoo").prompts(PAPER_TEMPLATE), "query")


def our_query(inputs, top):
    from wcs_retrieval import open_index
    from wcs_retrieval.retrieval.nearest import nearest_pages

    queries = query_vectors(inputs)
    with open_index(inputs.index).connect() as store:
        search = partial(nearest_pages, store, queries, np.arange(len(queries)), top)
        search()
        seconds, hits = timed(search)
    return seconds, hits.ids


def matrix(inputs):
    import duckdb
    import torch

    with duckdb.connect(inputs.index / "catalog.duckdb", read_only=True) as catalog:
        table = catalog.sql("SELECT id, vector FROM pages").fetchnumpy()
    vectors = np.frombuffer(b"".join(table.pop("vector")), "<f2").astype(np.float32)
    ids = table["id"]
    return ids, torch.from_numpy(vectors).view(len(ids), -1), torch.tensor(query_vectors(inputs))


def authors_scan(inputs, top):
    """the authors' scan"""
    from sentence_transformers import util

    ids, pages, queries = matrix(inputs)

    def scan():
        found = [[] for _ in queries]
        for start in range(0, len(pages), 100_000):
            results = util.semantic_search(pages[start : start + 100_000], queries)
            for row, (best, *_) in enumerate(results, start):
                found[best["corpus_id"]].append((best["score"], row))
        return [ids[row] for own in found for _, row in sorted(own, reverse=True)[:top]]

    return timed(scan)


def matmul(inputs, top):
    """torch matmul in memory"""
    ids, pages, queries = matrix(inputs)

    def scan():
        scores, labels = (pages @ queries.T).max(1)
        rows = [scores.where(labels == n, -1).topk(top).indices for n in range(len(queries))]
        return ids[np.concatenate(rows)]

    scan()
    return timed(scan)


# Embedding pages.


def leads(inputs, count):
    return [" ".join(text.split()[:MAX_WORDS]) for text in inputs.page_column("text", count)]


def our_embedding(inputs, count):
    return timed(partial(our_encoder(inputs).embed, leads(inputs, count)))


def their_embedding(inputs, count):
    """sentence-transformers' defaults"""
    return timed(partial(their_encoder(MAX_TOKENS).encode, leads(inputs, count)))


# Training: both sides train every layer on the same pairs.


def categories(inputs, count):
    lists = inputs.page_column("categories", 10 * count)
    return list(islice(dict.fromkeys(name for names in lists for name in names), count))


def contrastive_data(inputs, pairs):
    names = label_names(inputs)
    found = categories(inputs, pairs // len(names))
    return names, [(category, row % len(names)) for row, category in enumerate(found)]


def load_optimiser():
    """torch imports its compiler with the first optimiser; the baseline has it loaded already."""
    import torch

    torch.optim.AdamW([torch.zeros(1)])


def our_fine_tune(inputs, pairs):
    from wcs_retrieval.training.draft import Draft
    from wcs_retrieval.training.steps.pairs import TuneOnAllPairs

    load_optimiser()
    names, positives = contrastive_data(inputs, pairs)
    draft, step = Draft(read_labels(names)), TuneOnAllPairs()
    draft.encoder = our_encoder(inputs)
    batches = list(chunked(positives, step.pairs_per_step // len(names)))
    return timed(partial(step.tune, draft, batches, names, step.schedule))


def their_training(columns, loss_name):
    import datasets
    import sentence_transformers as st
    from sentence_transformers.sentence_transformer import losses

    model = their_encoder(MAX_TOKENS)
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"save_strategy": "no", "report_to": "none", "disable_tqdm": True}
        arguments = st.SentenceTransformerTrainingArguments(
            folder, num_train_epochs=1, per_device_train_batch_size=256, **quiet
        )
        data, loss = datasets.Dataset.from_dict(columns), getattr(losses, loss_name)(model)
        trainer = st.SentenceTransformerTrainer(model, arguments, data, loss=loss)
        trainer.callback_handler.callbacks[1:] = []
        return timed(lambda: trainer.train().training_loss)


def their_fine_tune(inputs, pairs):
    """its trainer, OnlineContrastiveLoss"""
    names, positives = contrastive_data(inputs, pairs)
    rows = [(c, name, int(n == label)) for c, label in positives for n, name in enumerate(names)]
    columns = dict(zip(("category", "name", "label"), zip(*rows, strict=True), strict=True))
    return their_training(columns, "OnlineContrastiveLoss")


def our_pretraining(inputs, pairs):

    from wcs_retrieval.training.loop import Schedule, fit
    from wcs_retrieval.training.pretrain import pair_loss

    load_optimiser()
    encoder, batches = (
        our_encoder(inputs),
        list(chunked(chunked(categories(inputs, 2 * pairs), 2), 256)),
    )
    return timed(
        partial(fit, encoder, batches, len(batches), partial(pair_loss, encoder), Schedule())
    )


def their_pretraining(inputs, pairs):
    """its trainer, MultipleNegativesRankingLoss"""
    names = categories(inputs, 2 * pairs)
    return their_training({"a": names[::2], "b": names[1::2]}, "MultipleNegativesRankingLoss")


# Classifying.


def our_classifying(inputs, count, name="ag_news"):
    from wcs_retrieval import load, train

    labels = inputs.benchmarks / name / "labels.txt"
    classifier = load(inputs.model) if name == "ag_news" else train(labels)
    classifier.predict(["Warm up"])
    tests = inputs.tests(name, count)
    seconds, found = timed(partial(classifier.predict, tests["text"]))
    return seconds, np.mean(np.array(found) == tests["label"])


def nearest_label(inputs, count, name="ag_news"):
    """sentence-transformers' defaults"""
    model, labels, tests = their_encoder(), inputs.labels(name), inputs.tests(name, count)
    prompts = model.encode(labels.prompts(PAPER_TEMPLATE))
    seconds, terms = timed(lambda: (model.encode(tests["text"]) @ prompts.T).argmax(1))
    return seconds, np.mean(np.array(labels.names)[labels.owners[terms]] == tests["label"])


def our_long_texts(inputs, count):
    return our_classifying(inputs, count, "newsgroups20")


def their_long_texts(inputs, count):
    """sentence-transformers' defaults"""
    return nearest_label(inputs, count, "newsgroups20")


def thousand_names(inputs):
    return [name for name in categories(inputs, 12_000) if re.fullmatch(r"\w+ [a-z]+", name)][:1000]


def many_labels(inputs, count):
    from wcs_retrieval import open_index, train

    classifier = train(thousand_names(inputs), open_index(inputs.index), method="quick")
    assert len(classifier.labels) == 1000
    return timed(partial(classifier.predict, inputs.tests("ag_news", count)["text"]))


def few_labels(inputs, count):
    """our own, with 4 labels"""
    return our_classifying(inputs, count)


def entailment_pipeline(inputs, count):
    """the pipeline with bart-large-mnli"""
    from transformers import pipeline

    classify = pipeline("zero-shot-classification", "facebook/bart-large-mnli")
    names, tests = list(inputs.labels("ag_news").names), inputs.tests("ag_news", count)
    seconds, results = timed(partial(classify, tests["text"], names))
    return seconds, np.mean(np.array([one["labels"][0] for one in results]) == tests["label"])
