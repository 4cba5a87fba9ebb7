"""Compiles each SQL statement, template and route once for all tests, not once for each."""

from contextlib import contextmanager
from functools import partial

import pytest
from flask import Flask
from jinja2 import BytecodeCache
from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache
from werkzeug.routing import Rule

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


def compiling_once(compile_builder):
    """Werkzeug compiles two functions for each route of each application."""
    builders = {}

    def builder(rule, append_unknown=True):
        key = rule.rule, repr(rule.defaults), append_unknown
        if key not in builders:
            builders[key] = compile_builder(rule, append_unknown)
        return builders[key]

    return builder


@contextmanager
def shared_caches():
    options = {"compiled_cache": CompiledStatements()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "create_engine", partial(create_engine, execution_options=options))
        patch.setattr(Flask, "jinja_options", {"bytecode_cache": CompiledTemplates()})
        patch.setattr(Rule, "_compile_builder", compiling_once(Rule._compile_builder))
        yield
