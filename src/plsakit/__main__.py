"""The `plsakit` program, also run by `python -m plsakit`."""

import gc


def run() -> None:
    """Run one command as a process of its own."""
    # Imports make a million objects that live until the end. Searching them for garbage, over and over and again at
    # exit, only slows a short command.
    gc.set_threshold(200_000, 100, 100)
    from plsakit.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
