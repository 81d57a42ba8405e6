"""HTML and SVG for notebooks. Styles are inline and take the text's own colour, to suit light and dark themes."""
