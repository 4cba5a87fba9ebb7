"""`ui` in templates: the macros of every file in templates/parts, under one name."""

from functools import cached_property

from flask import Flask, before_render_template
from jinja2 import Environment
from jinja2.runtime import Macro

from web.pages import form_state


class _Components:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    @cached_property
    def _macros(self) -> dict[str, Macro]:
        found: dict[str, Macro] = {}
        for path in self._environment.list_templates(filter_func=lambda n: n.startswith("parts/")):
            for name, macro in vars(self._environment.get_template(path).module).items():
                if isinstance(macro, Macro) and found.setdefault(name, macro) is not macro:
                    raise ValueError(f"{path} defines the macro {name} a second time.")
        return found

    def __getitem__(self, name: str) -> Macro:
        return self._macros[name]


def register(app: Flask) -> None:
    """The macros see the request and the global functions, but not a page's own variables."""
    app.jinja_env.globals.update(ui=_Components(app.jinja_env), page_forms=form_state.page_forms)
    before_render_template.connect(form_state.note_error, app)
