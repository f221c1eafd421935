#!/usr/bin/python3
"""Sums the results that scripts/test left in build folders, and fails if any test did."""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

CHECK_SUMMARY = re.compile(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)")


def count_program(result: Path) -> Counter[str]:
    """One of automake's TESTS: its cases if it uses the check library, else itself."""
    log = result.with_suffix(".log").read_text(errors="replace")
    counts: Counter[str] = Counter()
    for cases, failures, errors in CHECK_SUMMARY.findall(log):
        failed = int(failures) + int(errors)
        counts += Counter(passed=int(cases) - failed, failed=failed)

    verdict = result.read_text()
    if ":test-result: SKIP" in verdict:
        return counts + Counter(skipped=1)
    if ":test-result: PASS" in verdict:
        return counts or Counter(passed=1)
    return counts | Counter(failed=1)


def count_scenarios(report: Path) -> Counter[str]:
    if not report.exists():
        print(f"The scenario tests did not finish: there is no {report}")
        return Counter(failed=1)

    def outcome(case: ElementTree.Element) -> str:
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            return "failed"
        return "skipped" if "skipped" in tags else "passed"

    return Counter(map(outcome, ElementTree.parse(report).iter("testcase")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--failed", type=int, default=0, help="failures to add from other checks")
    parser.add_argument("builds", nargs="+", type=Path, metavar="BUILD")
    arguments = parser.parse_args()

    counts = Counter(failed=arguments.failed)
    for build in arguments.builds:
        counts += count_scenarios(build / "scenarios.xml")
        for result in build.glob("tests/**/*.trs"):
            counts += count_program(result)

    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
