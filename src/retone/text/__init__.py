"""Text in, units out, and back again as edits that leave every other character alone."""
