"""`python -m plsakit`."""

from plsakit.cli import main

if __name__ == "__main__":
    main()
