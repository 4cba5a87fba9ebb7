import pytest

from mapper.html.display.css import rewrite_css


@pytest.mark.parametrize(
    ("css", "rewritten"),
    [
        ("a{b:url(x.png) red}", 'a{b:url("[x.png]") red}'),
        ("a{b:URL( 'x).png' )}", 'a{b:url("[x).png]")}'),
        (r"a{b:\75rl(x\2e png)}", 'a{b:url("[x.png]")}'),
        (r'a{b:url("x\".png")}', r'a{b:url("[x\22 .png]")}'),
        ('a{b:-webkit-image-set("x" 1x,url(y) 2x);c:d}', 'a{b:url("[x]");c:d}'),
        ("a{b:image-set(var(--x) 1x)}", 'a{b:url("data:,")}'),
        ("a{b:url(x", 'a{b:url("[x]")'),
        ("@font-face{src:url(f)}a{b:url(x)}", '@font-face{src:url("data:,")}a{b:url("[x]")}'),
        ("a{b:url(#m) url(data:image/png;a,b)}", 'a{b:url("#m") url("data:image/png;a,b")}'),
        ("/* url(x) ' */a{b:'url(x) /*'}", "/**/a{b:'url(x) /*'}"),
        (r".md\:w-1\/2,.a\'b{b:url(x)}", r""".md\:w-1\/2,.a\'b{b:url("[x]")}"""),
        (r"@\69mport 'x';@namespace url(y);a{}", "  a{}"),
    ],
)
def test_every_address_is_replaced(css, rewritten):
    assert rewrite_css(css, "[{}]".format).text == rewritten


@pytest.mark.parametrize(
    ("rule", "address", "wrappers"),
    [
        ('"a.css"', "a.css", ()),
        ("url(a.css?w=1;2) all", "a.css?w=1;2", ()),
        ("url('a.css') screen and (width < 9px)", "a.css", ("@media screen and (width < 9px)",)),
        ("'a.css' layer(x) supports(b:c)", "a.css", ("@supports (b:c)", "@layer x")),
    ],
)
def test_import_keeps_its_conditions(rule, address, wrappers):
    assert rewrite_css(f"@import {rule};a{{}}", str) == (" a{}", [(address, wrappers)])


@pytest.mark.long
@pytest.mark.parametrize("piece", ["a", "\\a", "url(", "/*", '"\n', "@font-face", "@import(", " "])
def test_repeats_take_no_more_than_linear_time(piece):
    assert "url(x" not in rewrite_css(piece * 300_000, lambda _: None).text
