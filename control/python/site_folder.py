"""Prints the folder under a prefix in which this Python looks for packages, or else would."""

import site
import sys
from pathlib import Path

lib = Path(sys.argv[1], "lib")
searched = (folder for folder in site.getsitepackages() if Path(folder).is_relative_to(lib))
print(
    next(
        searched,
        lib / f"python{sys.version_info.major}.{sys.version_info.minor}/site-packages",
    )
)
