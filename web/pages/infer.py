"""Infers a schema from pasted or uploaded documents, and stores nothing."""

import tempfile
from base64 import b64encode
from dataclasses import replace
from pathlib import Path

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dtd.errors import DocumentError
from dtd.inference.parallel import learn_all
from dtd.inference.structure import StructureTree
from dtd.reading.documents import Document
from dtd.writers.dictionary.page import dictionary_fragment, extract_dictionary
from dtd.writers.formats import FORMATS, WriteOptions
from gatherer.errors import InvalidError
from mapper.convert.conversion import to_xml
from web.uploads import upload_encoding

blueprint = Blueprint("infer", __name__)

_PASTED = "pasted text"


@blueprint.route("/infer", methods=["GET", "POST"])
def infer() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("infer.html")
    with tempfile.TemporaryDirectory(prefix="gatherer-") as scratch:
        documents = _given_documents(Path(scratch))
        if not documents:
            raise InvalidError("xml", "Paste some XML, CSV or JSON, or choose a file.")
        try:
            learned = learn_all(documents, jobs=1, profile=True, to_xml=to_xml)
        except DocumentError as error:
            is_pasted = len(documents) == 1 and documents[0].name == _PASTED
            raise InvalidError("xml" if is_pasted else "file", str(error)) from error
    tree = learned.tree
    schemas = [
        (each, each.files(tree, WriteOptions(f"schema{each.suffixes[0]}")))
        for each in FORMATS.values()
        if each.name != "html"
    ]
    return render_template(
        "infer.html",
        repairs=learned.repairs,
        schemas=schemas,
        dictionary=dictionary_fragment(tree, samples=True),
        with_samples=_download_link(tree, samples=True),
        without_samples=_download_link(tree, samples=False),
    )


def _download_link(tree: StructureTree, *, samples: bool) -> str:
    """Nothing is stored, so the link holds the whole file."""
    page = extract_dictionary(tree, samples=samples)
    return f"data:text/html;base64,{b64encode(page.encode()).decode()}"


def _given_documents(scratch: Path) -> list[Document]:
    documents, encoding = [], upload_encoding()
    # A leading tab is an empty cell, and a paste often lacks the line break that ends its last row.
    if (pasted := request.form.get("xml", "").strip(" \r\n")).strip():
        data = f"{pasted}\n".encode()
        documents.append(Document.from_bytes(_PASTED, data, encoding="utf-8"))
    for number, upload in enumerate(request.files.getlist("file")):
        if upload.filename:
            upload.save(file := scratch / str(number))
            documents.append(replace(Document.from_file(file, upload.filename), encoding=encoding))
    return documents
