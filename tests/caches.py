"""Compiles each SQL statement and template once for all tests, not once for each."""

from contextlib import contextmanager
from functools import partial

import pytest
from flask import Flask
from jinja2 import BytecodeCache
from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache

from gatherer.store.connections import engines


class CompiledStatements:
    """SQLAlchemy's key starts with the engine's own dialect object. This goes by its class."""

    def __init__(self):
        self._compiled = LRUCache(5000)

    def get(self, key):
        return self._compiled.get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        self._compiled[type(key[0]), *key[1:]] = compiled


class CompiledTemplates(BytecodeCache):
    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self._code[bucket.key, bucket.checksum] = bucket.code


@contextmanager
def shared_caches():
    options = {"compiled_cache": CompiledStatements()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "create_engine", partial(create_engine, execution_options=options))
        patch.setattr(Flask, "jinja_options", {"bytecode_cache": CompiledTemplates()})
        yield
