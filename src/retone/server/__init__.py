"""`retone serve`: the HTTP API and the web page. Needs the `serve` extra."""
