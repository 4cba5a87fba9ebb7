"""`python -m gatherer`"""

from gatherer.cli import main

if __name__ == "__main__":
    main()
