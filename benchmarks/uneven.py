"""Adapting to texts of which one label holds 70%, for each label in turn.

Resampling needs labels, so the first 2,000 test rows are scored and the rest are the texts.

    python benchmarks/uneven.py BENCHMARKS NAME... --index wcs-index
"""

from runner import build, index_option, over_data_sets, score


def dominated(rows, label):
    own = [row for row in rows if row["label"] == label]
    return own + [row for row in rows if row["label"] != label][: len(own) * 3 // 7]


@index_option
@over_data_sets
def main(data, index):
    rows, plain = data.tests(), build("quick", data.labels, index)
    for label in plain.labels:
        texts = [row["text"] for row in dominated(rows[2000:], label)]
        adapted, test = (
            build("quick", data.labels, index, texts=texts),
            dominated(rows[:2000], label),
        )
        before, after = score(plain, test), score(adapted, test)
        change = {key: after[key] - before[key] for key in ("accuracy", "macro_f1")}
        yield {"commonest": label, "change": change}


if __name__ == "__main__":
    main()
