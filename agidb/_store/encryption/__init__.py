"""Encryption at rest: a store's keys, its sealed signatures, and converting a store.

`cryptography` is imported only once a store turns out to be encrypted.
"""
