"""Checks that a column makes sense. Each mends with a note that counts, or asks.

They lie below `io`, since a table can also be given in Python.
"""

from typing import Literal

# Whether labels that differ only in case, spaces or the form of a number are kept apart.
Spelling = Literal["exact", "loose"]
