"""What the mapping editor's form does not show survives a save, and follows the documents."""

from werkzeug.datastructures import MultiDict

from gatherer.pipeline.mapping_updates import extend_mapping
from tests.mapper.feeds import column, suggested
from web.pages.mappings import edited_part, map_text

HEADER = "Type,SKU,Name,Categories,Parent,Regular price,Attribute 1 name,Attribute 1 value(s)\n"
SIMPLE = HEADER + "simple,MAT,Door mat,Hall,,12,,\nsimple,MOP,Floor mop,Hall,,9,,\n"
VARIABLE = SIMPLE + "variable,RUG,Jute rug,Rugs,,,Size,S\nvariation,R-S,Jute rug S,,RUG,30,Size,S\n"


def test_a_saved_form_keeps_the_family_and_the_options_labels():
    [part] = suggested(VARIABLE).parts
    form = MultiDict({"record": part.record})
    for name, rules in part.fields.items():
        for index, rule in enumerate(rules):
            shown = {"path": rule.path, "map": map_text(rule.map), "split": rule.split or ""}
            shown["label"] = rule.label or ""
            form.update({f"{name}.{index}.{key}": value for key, value in shown.items()})
    assert part.family
    assert part.fields["option"][0].label
    assert edited_part(form, part)[0] == part


def test_a_mapping_gains_a_family_when_the_shop_gains_variants():
    mapping = extend_mapping(suggested(SIMPLE), suggested(VARIABLE))
    assert column("category", VARIABLE, mapping=mapping) == ["Hall", "Hall", "Rugs"]
