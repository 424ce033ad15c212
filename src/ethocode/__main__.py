"""Run the command line as `python -m ethocode`."""

from ethocode.cli import program

if __name__ == "__main__":
    program()
