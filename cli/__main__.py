"""`python -m tumble.cli`, for when the `tumble` script is not on the PATH."""

from .main import run

if __name__ == "__main__":
    run()
