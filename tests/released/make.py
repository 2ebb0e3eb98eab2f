"""Store an index, a model of each kind and their answers, as the installed version makes them.

Run it once for each release that changes a stored format, and name the archive after the commit:

    python tests/released/make.py tests/released/COMMIT.tar.xz
"""

import csv
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import wcs_retrieval as wcs

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
ENCODER = "tiny-encoder"
MASKED_MODEL = "google/bert_uncased_L-2_H-128_A-2"
FLOAT32 = wcs.Hardware("cpu", "float32")
LABELS = ["Sports", "Food & Cooking", "Health", "Finance", "Computing", "Space"]
WIDTH = 32


def example_texts():
    with (EXAMPLES / "texts.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    return [*texts, " ".join(texts), "Sports and health", "xyzzy"]


def answers_of(classifier):
    answers = []
    for decision in classifier.decide(example_texts(), any_language=True):
        answer = {"scores": decision.top(len(LABELS)), "applying": list(decision.applying())}
        with suppress(wcs.WcsError):
            answer["fits"] = decision.fits
        with suppress(wcs.WcsError):
            answer["categories"] = decision.categories()
        answers.append(answer)
    return answers


def pages_of(index):
    matches = wcs.query(LABELS, index, top=8, hardware=FLOAT32)
    return {label: [vars(page) for page in pages] for label, pages in matches.items()}


def make_encoder(folder, pages):
    """A one-layer BERT whose word vectors come from the words that share an example page."""
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    counter = TfidfVectorizer(min_df=2, stop_words="english")
    counts = counter.fit_transform(" ".join([page["text"], *page["categories"]]) for page in pages)
    vectors = TruncatedSVD(WIDTH, random_state=0).fit(counts).components_.T
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words = [*special, *counter.get_feature_names_out()]
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "max_position_embeddings": 128}
    config = transformers.BertConfig(
        vocab_size=len(words), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    config.layer_norm_eps = 0.01  # Or unknown words would be scaled up to weigh like any other.
    torch.manual_seed(0)
    model = transformers.BertModel(config)
    with torch.no_grad():
        for table in ("word", "position", "token_type"):
            getattr(model.embeddings, f"{table}_embeddings").weight.mul_(0.01)
        model.embeddings.word_embeddings.weight[len(special) :] = 3 * torch.tensor(vectors)
    with tempfile.TemporaryDirectory() as plain:
        model.save_pretrained(plain)
        vocabulary = {word: number for number, word in enumerate(words)}
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(plain)
        parts = [modules.Transformer(plain), modules.Pooling(WIDTH, "mean")]
        SentenceTransformer(modules=parts).save(str(folder), create_model_card=False)


def run(cache, name, *arguments):
    command = [Path(sys.executable).with_name(name), *arguments, "--precision", "float32"]
    offline = {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}
    subprocess.run(list(map(str, command)), check=True, env=os.environ | offline)


def make(work):
    from huggingface_hub import snapshot_download

    pages = list(map(json.loads, (EXAMPLES / "pages.jsonl").read_text("utf-8").splitlines()))
    # In a hub cache the encoder is recorded by its name, and not by this machine's path to it.
    cache = work / "cache"
    snapshot = cache / f"models--{ENCODER}" / "snapshots" / ("0" * 40)
    make_encoder(snapshot, pages)
    (snapshot.parents[1] / "refs").mkdir()
    (snapshot.parents[1] / "refs" / "main").write_text(snapshot.name)
    masked = snapshot_download(MASKED_MODEL, allow_patterns=["*.json", "*.safetensors", "*.txt"])

    many = (page | {"id": f"{copy}-{page['id']}"} for copy in range(8) for page in pages)
    for name, lines in {
        "labels.txt": LABELS,
        "kinds.txt": ["Animal", "Planet", "Vehicle", "Disease", "Dish"],
        "words.txt": ["Sports = ball", "Space = planet"],
        "texts.txt": [page["text"] for page in pages],
        "many.jsonl": map(json.dumps, many),
    }.items():
        Path(name).write_text("\n".join(lines) + "\n", "utf-8")
    for index, source in {"stored/index": EXAMPLES / "pages.jsonl", "large": "many.jsonl"}.items():
        options = ["--index", index, "--encoder", ENCODER, "--corpus", "examples"]
        run(cache, "wcs-ingest", "wikipedia", source, *options)
    small = ["--labels", "labels.txt", "--index", "stored/index"]
    models = {
        "default": small,
        "kinds": ["--labels", "kinds.txt", "--index", "large"],
        "texts": [*small, "--texts", "texts.txt", "--any-language"],
        "published": [*small, "--as-published", "--threshold", 0.4],
        "vocabulary": [
            *("--labels", "words.txt", "--texts", "texts.txt", "--method", "vocabulary"),
            *("--masked-model", masked, "--classifier-model", ENCODER, "--translator", "none"),
        ],
    }
    for name, options in models.items():
        run(cache, "wcs-train", *options, "--out", f"stored/{name}")
    snapshot.rename(f"stored/{ENCODER}")
    with chdir("stored"):
        answers = {name: answers_of(wcs.load(name, FLOAT32)) for name in models}
        answers["index"] = pages_of(wcs.open_index("index"))
        Path("answers.json").write_text(json.dumps(answers), "utf-8")
    Path("stored/index/lock-holder").unlink()


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make(Path(folder))
        with tarfile.open(target, "w:xz", preset=9) as archive:
            archive.add("stored", ".", filter=anonymous)
