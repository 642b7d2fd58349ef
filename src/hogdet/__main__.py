"""`python -m hogdet` is the `hogdet` command."""

from hogdet.cli import main

if __name__ == "__main__":
    main()
