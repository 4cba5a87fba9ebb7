"""Table definitions. Any change here needs a migration; a test compares the two.

Every module is loaded with the package, as backups and migrations need `metadata` to be complete.
"""

from . import (  # noqa: F401
    accounts,
    alerts,
    changes,
    core,
    counts,
    fetching,
    groups,
    places,
    prices,
    site_tables,
    synonyms,
    views,
)
