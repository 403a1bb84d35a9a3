"""`python -m maxmargin_cvx` is the `maxmargin` command."""

from .cli import main

if __name__ == "__main__":
    main()
