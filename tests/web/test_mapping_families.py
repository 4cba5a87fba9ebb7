"""What the mapping editor's form does not show survives a save, and follows the documents."""

from gatherer.pipeline.mapping_updates import extend_mapping
from mapper.products.path_names import PathNotation
from tests.mapper.feeds import column, suggested
from web.pages.mapping_form import MappingForm

HEADER = "Type,SKU,Name,Categories,Parent,Regular price,Attribute 1 name,Attribute 1 value(s)\n"
SIMPLE = HEADER + "simple,MAT,Door mat,Hall,,12,,\nsimple,MOP,Floor mop,Hall,,9,,\n"
VARIABLE = SIMPLE + "variable,RUG,Jute rug,Rugs,,,Size,S\nvariation,R-S,Jute rug S,,RUG,30,Size,S\n"


def test_a_saved_form_keeps_the_family_and_the_options_labels():
    [part] = suggested(VARIABLE).parts
    form = MappingForm(part, PathNotation((), is_converted=True), ())
    assert part.family
    assert part.fields["option"][0].label
    assert form.edited_part(form.saved_values())[0] == part


def test_a_mapping_gains_a_family_when_the_shop_gains_variants():
    mapping = extend_mapping(suggested(SIMPLE), suggested(VARIABLE))
    assert column("category", VARIABLE, mapping=mapping) == ["Hall", "Hall", "Rugs"]
