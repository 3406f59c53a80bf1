"""`python -m tests.references.write NAME` runs NAME.R, which writes NAME.json. Only this needs R.

The script's arguments are a folder that holds each of `stored.BOOKS` as CSV, and the file to write.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.references.stored import BOOKS, FOLDER


def write(script):
    with TemporaryDirectory() as folder:
        for name, make in BOOKS.items():
            make().to_csv(Path(folder) / f"{name}.csv", index=False)
        subprocess.run(["Rscript", FOLDER / f"{script}.R", folder, FOLDER / f"{script}.json"], check=True)


if __name__ == "__main__":
    write(sys.argv[1])
