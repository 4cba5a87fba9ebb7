"""Rewrites the table of site settings in the manual. Run it after changing a declaration."""

import re
from pathlib import Path

from gatherer.config.setting_model import Setting
from gatherer.config.site_settings import SETTINGS

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "sites.md"

_TABLE = re.compile(r"(?<=<!-- settings: begin -->\n).*(?=<!-- settings: end -->)", re.DOTALL)


def with_current_table(page: str) -> str:
    """The page, with a row for each declared setting between its two markers."""
    rows = ["| setting | flag | default | meaning |", "|---|---|---|---|"]
    rows += map(_row, SETTINGS.values())
    before, after = _TABLE.split(page)
    return before + "\n".join(rows) + "\n" + after


def _row(setting: Setting) -> str:
    meaning = re.sub(r"https://\S+(?=\.)", r"`\g<0>`", setting.help)
    if not all(choice in setting.help for choice in setting.choices):
        meaning += f" One of {', '.join(setting.choices)}."
    if setting.limits:
        meaning += " From {1:,} to {2:,}.".format(*setting.limits)
    if setting.secret:
        meaning += " Secret."
    flags = ", ".join(f"`{flag}`" for flag in setting.flag_names)
    default = str(setting.default).lower() if setting.type is bool else setting.default_text
    return f"| `{setting.name}` | {flags} | {default} | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
