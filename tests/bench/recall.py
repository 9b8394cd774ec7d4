"""Recall@5 on LoCoMo through wikimem's search, beside plain BM25. Usage: recall.py [FOLDER] [--words]"""

import sys
import tempfile
from pathlib import Path

from harness import REPOSITORY

from support.locomo import recall

if __name__ == "__main__":
    given = [argument for argument in sys.argv[1:] if argument != "--words"]
    folder = Path(given[0]) if given else REPOSITORY.parent / "shared" / "data" / "locomo"
    if not any(folder.glob("conv-*.json")):
        sys.exit(f"There is no conv-*.json in {folder}. Name a folder with one LoCoMo conversation per file.")
    targets = {"bm25": "", "words": "; at least 58"} | ({} if "--words" in sys.argv else {"meaning": "; at least 62"})
    with tempfile.TemporaryDirectory() as scratch:
        for method, target in targets.items():
            score, questions = recall(folder, Path(scratch), method)
            print(f"recall@5 by {method}: {score:.1f} over {questions} questions{target}", flush=True)
