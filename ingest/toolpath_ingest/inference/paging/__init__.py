"""How each list pages."""

from toolpath_ingest.inference.paging.ways import add_paging

__all__ = ["add_paging"]
