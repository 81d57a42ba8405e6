"""What says whether a text is in a style, how far, and because of which words."""
