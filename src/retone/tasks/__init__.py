"""Jobs: build an energy and a kernel from settings, run chains, and pick results."""
