"""A start page whose menu has no links."""

import pytest


@pytest.mark.parametrize(
    ("menu", "is_reported"),
    [
        ("<button>Lamps</button><button>Rugs</button>", True),
        ('<button>Lamps</button><button>Rugs</button><a href="/all">All</a>', False),
        ("<button>Cart</button><button>Log in</button>", False),
    ],
)
def test_menu_that_opens_only_by_a_click_is_reported(shops, menu, is_reported):
    text = "We have sold goods for the home since 1987. " * 12
    run = shops.gather(f"<!doctype html><nav>{menu}</nav><h1>Hearth</h1><p>{text}".encode())
    assert any("opens only by a click" in each for each in run.report.warnings) == is_reported
