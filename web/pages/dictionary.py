"""The stylesheet and script of a data dictionary that is shown inside one of our pages."""

from flask import Blueprint

from dtd.writers.dictionary.page import STATIC

blueprint = Blueprint("dictionary", __name__, static_folder=STATIC, static_url_path="/dictionary")
