"""The error that ends a benchmark with a message instead of a traceback."""


class BenchError(Exception):
    pass
