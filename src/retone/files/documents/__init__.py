"""Files that are edited where they stand: only their prose changes, and all else stays as it was."""
