"""Reads a page's forms and submits them, as a browser would."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from selectolax.lexbor import LexborNode

from dtd.errors import DocumentError
from dtd.reading.decoding import codec_for, detect_encoding
from dtd.reading.documents import Document
from gatherer.config.agent import FillForm
from gatherer.fetch.headers import charset_in
from gatherer.fetch.request import FetchRequest, FormPost
from gatherer.fetch.urls import normalise_url
from gatherer.sources.agents.links import label_of, normalise_text, select_nodes
from gatherer.store.digests import text_digest
from mapper.html.elements import attribute, lineage
from mapper.html.page import Page

_CONTROLS = "input, select, textarea, button"
_UNSENT_TYPES = ("button", "reset", "file")
_Pairs = list[tuple[bytes, bytes]]


@dataclass(frozen=True)
class FieldChoice:
    """An option of a list, a radio button or a box."""

    value: str
    label: str


@dataclass
class FormField:
    """One control, or the boxes or radio buttons that share a name."""

    name: str
    kind: str
    """hidden, password, text, one (of its choices) or many."""
    label: str
    values: list[str]
    choices: list[FieldChoice]


@dataclass(frozen=True)
class HtmlForm:
    """A form, with the fields that it would send."""

    node: LexborNode
    page: Page
    fields: list[FormField]
    buttons: list[LexborNode]

    def setting(self, name: str, button: LexborNode | None = None) -> str:
        """Its action, method or enctype, which a button may overrule."""
        return ((button and attribute(button, f"form{name}")) or attribute(self.node, name)).strip()

    def target(self, button: LexborNode | None = None) -> str | None:
        """The URL that it is sent to. None if that is not a web address."""
        action = self.setting("action", button).partition("#")[0] or self.page.name
        return normalise_url(action.partition("#")[0], self.page.base or "", keep_session=True)

    @property
    def action(self) -> str:
        return urlsplit(normalise_url(self.target() or "") or "").path

    def button(self, name: str) -> LexborNode | None:
        """The button with a label, or else with a name."""
        wanted = normalise_text(name)
        labelled = [node for node in self.buttons if normalise_text(label_of(node)) == wanted]
        named = [node for node in self.buttons if attribute(node, "name") == name]
        return next(iter(labelled + named), None)


def forms_of(page: Page) -> list[HtmlForm]:
    labels = {attribute(node, "for"): label_of(node) for node in page.tree.css("label[for]")}
    labels.pop("", None)
    found = []
    for node in page.tree.css("form"):
        controls = [each for each in _controls(page, node) if not _is_disabled(each)]
        buttons = [each for each in controls if _type(each) in ("submit", "image")]
        found.append(HtmlForm(node, page, _fields(controls, labels), buttons))
    return found


def find_form(page: Page, step: FillForm) -> HtmlForm | None:
    """Of the forms that have the step's fields, the one most like the one it was taught on."""
    wanted = {name for name, _ in step.fields} | ({step.password} if step.password else set())
    chosen = {node.mem_id for node in select_nodes(page, step.select)} if step.select else set()

    def similarity(form: HtmlForm) -> int:
        has_button = bool(step.button and form.button(step.button))
        return 2 * (form.node.mem_id in chosen) + 2 * (form.action == step.action) + has_button

    candidates = [
        form for form in forms_of(page) if wanted <= {field.name for field in form.fields}
    ]
    if not wanted and (step.select or step.action or step.button):
        candidates = list(filter(similarity, candidates))
    return max(candidates, key=similarity, default=None)


def _controls(page: Page, form: LexborNode) -> list[LexborNode]:
    inside, own_id = form.css(_CONTROLS), attribute(form, "id")
    # A form that is written between a table's rows is parsed as empty, and still owns them.
    if not inside and form.parent and form.parent.tag in ("table", "tbody", "tr"):
        table = next(node for node in lineage(form.parent) if node.tag == "table")
        inside = table.css(_CONTROLS)
    ids = {node.mem_id for node in inside}
    return [
        node
        for node in page.tree.css(_CONTROLS)
        if (owner == own_id if (owner := attribute(node, "form")) else node.mem_id in ids)
    ]


def _fields(controls: list[LexborNode], labels: dict[str, str]) -> list[FormField]:
    fields: list[FormField] = []
    groups: dict[str, FormField] = {}
    for node in controls:
        name, kind = attribute(node, "name"), _type(node)
        if not name or kind in ("submit", "image", *_UNSENT_TYPES):
            continue
        label = _label(node, labels)
        if kind in ("checkbox", "radio"):
            if name not in groups:
                groups[name] = FormField(name, "one" if kind == "radio" else "many", name, [], [])
                fields.append(groups[name])
            group = groups[name]
            value = attribute(node, "value") if "value" in node.attrs else "on"
            group.choices.append(FieldChoice(value, label or value))
            if "checked" in node.attrs:
                group.values = [value] if kind == "radio" else [*group.values, value]
        elif kind == "select":
            fields.append(_select_field(node, name, label or name))
        else:
            value = node.text() if kind == "textarea" else attribute(node, "value")
            kind = kind if kind in ("hidden", "password") else "text"
            fields.append(FormField(name, kind, label or name, [value], []))
    return fields


def _select_field(node: LexborNode, name: str, label: str) -> FormField:
    choices, chosen = [], []
    for option in node.css("option:not([disabled])"):
        text = " ".join(option.text().split())
        value = attribute(option, "value") if "value" in option.attrs else text
        choices.append(FieldChoice(value, text))
        chosen += [value] if "selected" in option.attrs else []
    if "multiple" in node.attrs:
        return FormField(name, "many", label, chosen, choices)
    initial = chosen[-1:] or [each.value for each in choices[:1]]
    return FormField(name, "one", label, initial, choices)


def _label(node: LexborNode, labels: dict[str, str]) -> str:
    parent = node.parent if node.parent and node.parent.tag == "label" else None
    text = labels.get(attribute(node, "id")) or (parent.text(deep=False) if parent else "")
    text = text.strip() or attribute(node, "aria-label") or attribute(node, "placeholder")
    return " ".join(text.split())[:100]


def _type(node: LexborNode) -> str:
    if node.tag in ("select", "textarea"):
        return node.tag
    return attribute(node, "type").lower() or ("submit" if node.tag == "button" else "text")


def _is_disabled(node: LexborNode) -> bool:
    fieldsets = (each for each in lineage(node.parent) if each.tag == "fieldset")
    return any("disabled" in each.attrs for each in (node, *fieldsets))


def choice_value(field: FormField, wanted: str) -> str | None:
    """The value to send for `wanted`, which may be a choice's label. None if no choice fits."""
    if not field.choices or any(choice.value == wanted for choice in field.choices):
        return wanted
    text = normalise_text(wanted)
    named = (c.value for c in field.choices if text in map(normalise_text, (c.label, c.value)))
    return next(named, None)


def form_request(
    address: str,
    document: Document,
    form: HtmlForm,
    values: Mapping[str, list[str]],
    button: LexborNode | None,
    *,
    secret: str | None = None,
) -> FetchRequest:
    """The request that submits a form of the `document` at `address`.

    The `secret` field stays out of the request's address, which is stored.
    """
    target = form.target(button)
    if target is None:
        raise DocumentError(document.name, "the form is sent by a script, and none is run.")
    codec = _codec(document, form)
    pressed = list(_button_entries(button))
    pairs = [
        (_encode(name, codec), _encode(value, codec))
        for name, value in (*_form_entries(form, values, codec), *pressed)
    ]
    if form.setting("method", button).lower() != "post":
        return FetchRequest(f"{target.partition('?')[0]}?{urlencode(pairs)}".removesuffix("?"))
    if form.setting("enctype", button).lower() == "multipart/form-data":
        body, content_type = _multipart(pairs)
    else:
        body, content_type = urlencode(pairs).encode(), "application/x-www-form-urlencoded"
    # Hidden fields stay out of the mark, so that a new token does not make a new document.
    public_values = [(name, value) for name, value in values.items() if name != secret]
    origin = normalise_url(address), address.partition("#")[2]
    mark = text_digest(ascii((origin, public_values, pressed)))[:16]
    page = document.name.partition("#")[0]
    return FetchRequest(f"{target}#post-{mark}", FormPost(body, content_type, page))


def _form_entries(
    form: HtmlForm, values: Mapping[str, list[str]], codec: str
) -> Iterator[tuple[str, str]]:
    # A hidden field that shares a box's name is what the form sends when the box is off.
    last = {field.name: field for field in form.fields}
    for field in form.fields:
        given = values.get(field.name, field.values) if last[field.name] is field else field.values
        if field.kind == "hidden" and field.name.lower() == "_charset_":
            given = [codec.replace("cp125", "windows-125")]
        yield from ((field.name, value) for value in given)


def _button_entries(button: LexborNode | None) -> Iterator[tuple[str, str]]:
    name = attribute(button, "name") if button else ""
    if button and attribute(button, "type").lower() == "image":
        yield from ((f"{name}.{axis}" if name else axis, "1") for axis in "xy")
    elif button and name:
        yield name, attribute(button, "value")


def _codec(document: Document, form: HtmlForm) -> str:
    metas = form.page.tree.css('meta[charset], meta[http-equiv="content-type" i]')
    labels = (
        *attribute(form.node, "accept-charset").replace(",", " ").split(),
        document.encoding,
        document.charset,
        *(attribute(meta, "charset") or charset_in(attribute(meta, "content")) for meta in metas),
    )
    codec, head = next(filter(None, map(codec_for, labels)), None), document.head(1 << 20)
    codec = codec or ("utf-8" if head.isascii() else detect_encoding(head)[0])
    return "utf-8" if codec.startswith("utf") else codec


def _encode(text: str, codec: str) -> bytes:
    return re.sub(r"\r\n|\r|\n", "\r\n", text).encode(codec, "xmlcharrefreplace")


def _multipart(pairs: _Pairs) -> tuple[bytes, str]:
    boundary = text_digest(repr(pairs))[:40]
    line = b"--" + boundary.encode()
    parts = (
        b'%s\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
        % (line, name.replace(b'"', b"%22").replace(b"\r\n", b"%0D%0A"), value)
        for name, value in pairs
    )
    return b"".join(parts) + line + b"--\r\n", f"multipart/form-data; boundary={boundary}"
