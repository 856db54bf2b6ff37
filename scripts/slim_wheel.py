"""Copies a wheel without what only developers need, and uncompressed, so that xz can do better than zip."""

import sys
from zipfile import ZIP_STORED, ZipFile

with ZipFile(sys.argv[1]) as source, ZipFile(sys.argv[2], "w") as target:
    for entry in source.infolist():
        if "/tests/" not in entry.filename and not entry.filename.endswith((".pyi", ".a", ".h")):
            target.writestr(entry, source.read(entry), ZIP_STORED)
