"""Scores debates. With no model, it exits with 1 if a set misses a target.

python -m evals.debate [--model provider:name]
"""

import argparse
import sys

from evals.debate.scenarios import load
from evals.debate.scoring import score

parser = argparse.ArgumentParser(description="Flips, agreement and valid quotes of debates.")
parser.add_argument("sets", nargs="*", default=["dev", "fresh"], help="files in cases/")
parser.add_argument("--model", help="provider:name; also scores a single call to it")
parser.add_argument("--base-url", help="of an OpenAI-compatible server")
parser.add_argument("--embeddings", default="local", help="local, none or provider:name")
parser.add_argument("--limit", type=int, help="only the first scenarios of each set")
parser.add_argument("--misses", action="store_true", help="list the scenarios that went wrong")
args = parser.parse_args()

model = {"model": args.model, "model_base_url": args.base_url} if args.model else {}
is_short = False
for name in args.sets:
    scores = score(load(name)[: args.limit], embeddings=args.embeddings, **model)
    is_short |= not args.model and not scores["debate"].meets_targets
    for method, result in scores.items():
        print(f"{name}, {method}: {result}")
        for miss in result.misses if args.misses else ():
            print(f"  {miss}")
sys.exit(is_short)
