"""Large results: stored on the server, previewed, and selected from."""
