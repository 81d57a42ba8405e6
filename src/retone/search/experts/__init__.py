"""The experts that make up the energy of those searches."""
