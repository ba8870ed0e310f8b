"""Every tuned number, with its reason."""
