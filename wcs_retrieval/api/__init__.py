"""The two public calls that join several layers: `train` and `load`."""
