"""Times infini-gram's scans for index_speed.py, in whichever Python has it: index_peer.py INDEX < texts.json"""

import json
import statistics
import sys
import time

from infini_gram.engine import InfiniGramEngine
from transformers import AutoTokenizer

WINDOW = 9  # tokens: about seven words


def longest_matches(engine, ids):
    return engine.creativity(ids)


def window_counts(engine, ids):
    return [engine.count(ids[at : at + WINDOW]) for at in range(len(ids) - WINDOW + 1)]


def main():
    tokenizer, texts = AutoTokenizer.from_pretrained("gpt2"), json.load(sys.stdin)
    in_memory = {"load_to_ram": True, "ds_prefetch_depth": 0, "sa_prefetch_depth": 0, "od_prefetch_depth": 0}
    results = {}
    for setting, options in (("default settings", {}), ("in memory, no prefetch", in_memory)):
        engine = InfiniGramEngine(sys.argv[1], tokenizer.eos_token_id, **options)
        for scan in (longest_matches, window_counts):
            seconds = []
            for text in texts:
                started = time.perf_counter()
                scan(engine, tokenizer.encode(text))
                seconds.append(time.perf_counter() - started)
            results[f"{scan.__name__.replace('_', ' ')}, {setting}"] = statistics.median(seconds)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
