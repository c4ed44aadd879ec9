"""`python -m tfw2v`."""

from tfw2v.cli.main import main

main()
