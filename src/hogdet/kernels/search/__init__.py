"""The default detector's search, a file to a stage. Start at `whole.py`.

Each stage takes its numbers as a record, which `record_of` fills from a part of the model.
"""

from hogdet.kernels.vectors import record_of

__all__ = ["record_of"]
