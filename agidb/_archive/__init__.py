"""Taking a namespace out without loss, merging it into another store, and keeping two in step.

`layout` is the format. `lines`, `parquet` and `flat` write it to files, `survey` checks records
against a store, and `merging` stores them. A sync moves the same records through a `vault`.
"""

from agidb._archive.archive import Archive

__all__ = ["Archive"]
