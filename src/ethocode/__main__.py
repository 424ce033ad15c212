"""Run the command line as `python -m ethocode`."""

from ethocode.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
