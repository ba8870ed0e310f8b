"""What the catalog remembers of resumed runs."""

import uuid

from toolpath_cypher.store import Store

MAX_CLAIMS = 10_000


def claim_write(store: Store, write: str) -> bool:
    """Whether nobody has claimed this write before."""
    rows = store.append("run/claim", write=write, claimant=uuid.uuid4().hex, limit=MAX_CLAIMS)
    return bool(rows and rows[0]["is_first"])
