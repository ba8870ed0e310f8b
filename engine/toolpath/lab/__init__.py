"""The Quality Lab: scores a catalog on labelled cases."""
