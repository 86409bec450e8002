"""Answers {"template", "value"} with str.format, and {"pattern", "texts"} with re.

The answer is null where Python raises an exception.
"""
import json
import re
import sys
import warnings

warnings.simplefilter("ignore")


def answer(case):
    if "template" in case:
        return case["template"].format(v=case["value"], w=7)
    pattern = re.compile(case["pattern"])
    return "".join("01"[find(text) is not None] for text in case["texts"] for find in (pattern.search, pattern.match))


for line in sys.stdin:
    try:
        print(json.dumps(answer(json.loads(line))))
    except Exception:
        print("null")
