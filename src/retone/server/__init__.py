"""`retone serve`, which is the HTTP API and the web page, and `retone lsp`. Each needs its extra."""
