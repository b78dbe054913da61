"""The only code that knows SQL or the files of a store.

`Store` hands out snapshots and transactions; each table has a module of functions over them.
"""
