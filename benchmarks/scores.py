"""How many real texts --allow-none keeps, and how much gibberish and out-of-scope text it refuses.

python benchmarks/scores.py BENCHMARKS [NAME...] --index wcs-index
"""

import random
from statistics import mean
from string import ascii_lowercase

import click

import wcs_retrieval as wcs
from runner import index_option, over_data_sets


def gibberish(count):
    chance = random.Random(0)
    words = ["".join(chance.choices(ascii_lowercase, k=chance.randint(3, 9))) for _ in range(999)]
    return [" ".join(chance.choices(words, k=chance.randint(1, 6))) for _ in range(count)]


@index_option
@click.option("--method", default="default")
@over_data_sets
def main(data, index, method):
    classifier = wcs.train(data.labels, index, method=method)
    groups = {
        "test": [row["text"] for row in data.tests()],
        "gibberish": gibberish(50),
        "out-of-scope": data.texts("out-of-scope"),
    }
    yield {
        f"{name} kept": mean(float(one.fits) for one in classifier.decide(texts))
        for name, texts in groups.items()
        if texts
    }


if __name__ == "__main__":
    main()
