"""Measures the recall@10 that is lost when a store is opened with `encoder="quick"`.

python -m tools.quick_recall LOCOMO_FILE
"""

import sys
import tempfile
from collections import defaultdict
from statistics import mean

import agidb
from agidb.evals.datasets import read_locomo
from tools.first_stage import recalls


def main() -> None:
    found = defaultdict(list)
    for conversation in read_locomo(sys.argv[1]):
        with tempfile.TemporaryDirectory() as store:
            with agidb.open(store, encoder="minilm", timezone="UTC") as db:
                db.observe_many(
                    {
                        "text": said.text,
                        "at": said.at,
                        "speaker": said.speaker,
                        "session_id": said.session,
                        "key": said.id,
                    }
                    for said in conversation.messages
                )
            for encoder in ("minilm", "quick"):
                with agidb.open(store, encoder=encoder, readonly=True) as db:
                    found[encoder] += recalls(db, conversation)
    for encoder, shares in found.items():
        print(f"{encoder}: {mean(shares):.3f}")


if __name__ == "__main__":
    main()
