"""`python -m retone`."""

from retone.cli import main

if __name__ == "__main__":
    main()
