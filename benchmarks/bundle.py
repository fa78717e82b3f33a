"""`python -m benchmarks.bundle DATA`: pack what `benchmarks/gpu.sh` needs on an offline machine."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.corpora import PAPERS_CLEANING, PREPARED, Corpora

ROOT = Path(__file__).parents[1]
MIB = 1 << 20
LIMIT = 64 * MIB  # of the bundle and the checkout, which travel together
TOKENIZER = "llama_tokenizer.model"

# What the GPU machine is taken to have, as an image for PyTorch with the scientific stack does.
STOCK = (
    *("torch", "triton", "pytorch-lightning", "lightning-utilities", "torchmetrics"),
    *("sentence-transformers", "transformers", "huggingface-hub", "tokenizers", "sentencepiece"),
    *("safetensors", "numpy", "scipy", "pandas", "pyarrow", "numba", "llvmlite", "scikit-learn"),
    *("formulaic", "matplotlib", "pillow", "joblib", "filelock", "psutil", "regex"),
    *("requests", "urllib3", "tqdm", "packaging", "pyyaml", "pytest"),
)
# What it lacks, and the MiB that each may take. The versions are fixed so that the sizes are.
WHEELS = {
    "antlr4-python3-runtime==4.9.3": 0.2,
    "chardet==7.8.0": 1.8,
    "clevercsv==0.8.5": 0.2,
    "contextualized-topic-models==2.6.1": 0.1,
    "hydra-core==1.3.8": 0.2,
    "omegaconf==2.3.1": 0.1,
    "platformdirs==4.16.0": 0.1,
    "python-calamine==0.12.0": 1.2,
    "selectolax==1.0.2": 1.5,
    "simplemma==2.0.0": 18.1,
    "stopwordsiso==0.7.1": 0.1,
    "tomotopy==0.14.0": 14.1,
    "webencodings==0.6.1": 0.1,
    "wordcloud==1.9.6": 0.6,
}
DATA = {PREPARED: 18.0, TOKENIZER: 0.5}
_SOURCE_ONLY = "antlr4-python3-runtime"  # in pure Python, so a wheel built here runs there


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.bundle", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--out", type=Path, default=Path("gpu-bundle"))
    parser.add_argument("--python", default="3.12", help="the GPU machine's Python version")
    parser.add_argument("--also", nargs="+", default=[], help="more packages that it lacks")
    options = parser.parse_args()
    if (out := options.out).exists():
        parser.error(f"{out} exists. Remove it, or name another folder with --out")

    out.mkdir(parents=True)
    _pack_data(options.data, out)
    _pack_wheels([*WHEELS, *options.also], options.python, out / "wheels")
    files = [path for path in out.rglob("*") if path.is_file()]
    size, checkout = sum(path.stat().st_size for path in files), checkout_bytes()
    print(f"{out}: {size / MIB:.1f} MiB, and the checkout: {checkout / MIB:.1f} MiB")
    if size + checkout > LIMIT:
        raise SystemExit(f"Together they are over {LIMIT // MIB} MiB.")
    if size > planned_bytes() and not options.also:
        raise SystemExit("The bundle has outgrown the sizes in benchmarks/bundle.py. Correct them.")


def planned_bytes() -> int:
    return int(MIB * sum((WHEELS | DATA).values()))


def checkout_bytes(root: Path = ROOT) -> int:
    """Of the files that git tracks or does not ignore."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=root, text=True).split("\0")
    return sum(path.stat().st_size for name in names if (path := root / name).is_file())


def _pack_data(data: Path, out: Path) -> None:
    """The raw texts would not fit, so they are cleaned here as `experiment=un` would clean them."""
    un = Corpora(data).frequent_un(PAPERS_CLEANING)
    ids = un.ids.astype(np.min_scalar_type(len(un.words)))
    np.savez_compressed(out / PREPARED, words=un.words, ids=ids, offsets=un.offsets)
    shutil.copyfile(data / TOKENIZER, out / TOKENIZER)


def _pack_wheels(packages: list[str], python: str, folder: Path) -> None:
    def pip(*arguments: str) -> None:
        subprocess.run(
            [sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps"], check=True
        )

    built = [package for package in packages if package.startswith(_SOURCE_ONLY)]
    pip("wheel", f"--wheel-dir={folder}", *built)
    pip(
        *("download", f"--dest={folder}", "--only-binary=:all:", f"--python-version={python}"),
        *(f"--platform=manylinux{tag}_x86_64" for tag in ("_2_28", "_2_17", "2014")),
        *(package for package in packages if package not in built),
    )


if __name__ == "__main__":
    main()
