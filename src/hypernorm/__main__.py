import sys

from hypernorm.cli import main

sys.exit(main())
