"""python -m bingli.core.recipes starter|masker FOLDER"""

import sys
from pathlib import Path

from bingli.core.cli.console import ConsoleProgress
from bingli.core.recipes import masker, starter

with ConsoleProgress() as progress:
    {"starter": starter.make, "masker": masker.make}[sys.argv[1]](Path(sys.argv[2]), progress)
