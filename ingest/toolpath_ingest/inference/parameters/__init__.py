"""What the parameters of each list do."""

from toolpath_ingest.inference.parameters.roles import add_parameters

__all__ = ["add_parameters"]
