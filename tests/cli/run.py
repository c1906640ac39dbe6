"""Runs pytest on this folder for CTest. Exits with 77, for skipped, if no test could run."""

import importlib.util
import os
import sys

if not all(importlib.util.find_spec(name) for name in ("numpy", "pytest")):
    print("skipped: these tests need numpy and pytest")
    sys.exit(77)

import pytest


class Tally:
    passed = 0

    def pytest_runtest_logreport(self, report):
        self.passed += report.when == "call" and report.passed


os.chdir(os.path.dirname(os.path.abspath(__file__)))
tally = Tally()
status = pytest.main(["-q", "-rs", "-p", "no:cacheprovider", *sys.argv[1:]], plugins=[tally])
sys.exit(77 if status == 0 and tally.passed == 0 else status)
