import sys

from typedburr.cli import main

sys.exit(main())
