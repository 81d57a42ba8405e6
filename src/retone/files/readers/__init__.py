"""One module for each family of formats. Each turns a file into a `Table`."""
