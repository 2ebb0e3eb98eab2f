"""Keeps what a network gave for each sequence of tokens, so that a rerun takes seconds."""

import sqlite3
from hashlib import blake2b

import numpy as np
import torch

from wcs_retrieval.encoders.pytorch.packed import PackedNetwork


def cache_networks(path):
    """From now on in this process, except while a network is being trained."""
    database = sqlite3.connect(path, timeout=600)
    database.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")
    compute = PackedNetwork.__call__

    def cached(network, sequences):
        if torch.is_grad_enabled():
            return compute(network, sequences)
        identity = _identity(network)
        keys = [
            blake2b(identity + np.array(one).tobytes(), digest_size=12).digest()
            for one in sequences
        ]
        places = ",".join("?" * len(keys))
        found = dict(database.execute(f"SELECT * FROM outputs WHERE key IN ({places})", keys))
        if missing := {
            key: one for key, one in zip(keys, sequences, strict=True) if key not in found
        }:
            outputs = compute(network, list(missing.values())).cpu().numpy()
            new = dict(zip(missing, map(np.ndarray.tobytes, outputs), strict=True))
            with database:
                database.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?)", new.items())
            found |= new
        rows = np.stack([np.frombuffer(found[key], np.float32) for key in keys])
        return torch.from_numpy(rows).to(network._device)

    PackedNetwork.__call__ = cached


def _identity(network):
    """Any training changes the first layer's biases or the last one's."""
    layers = (0, network._config["num_hidden_layers"] - 1)
    biases = (network._weights[f"encoder.layer.{n}.output.LayerNorm.bias"] for n in layers)
    return " ".join([str(network._dtype), *(str(one.float().tolist()) for one in biases)]).encode()
