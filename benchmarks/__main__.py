"""Times Ratecraft beside its peers, in one run. Run it on an idle machine: `make benchmark ARGS="fits workbench"`."""

import argparse
import os
import platform

from benchmarks import fits, lasso, routes, scale, upload, workbench


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="fits, workbench, lasso, routes, scale or upload; all unless given")
    parser.add_argument(
        "--book", nargs=2, action="append", default=[], metavar=("DATA", "SPEC"), help="a book of your own, for fits"
    )
    parser.add_argument("--shape", default="", help="only the shapes whose name has this text")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--millions", type=int, nargs="+", default=[1, 10], help="rows, for scale")
    given = parser.parse_args()
    parts = {
        "fits": lambda: fits.main(given.book, given.shape, given.repeats),
        "workbench": workbench.main,
        "lasso": lasso.main,
        "routes": routes.main,
        "scale": lambda: scale.main(given.millions),
        "upload": lambda: upload.main(given.repeats),
    }
    if unknown := set(given.parts) - set(parts):
        parser.error(f"unknown part: {', '.join(unknown)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in given.parts or parts:
        print(f"\n# {name}", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
