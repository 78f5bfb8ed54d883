"""Where the checkout is, and the fixtures that tests in several folders read."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"
DATABASE_FILES = TESTS / "engine" / "persistence"
EVERY_OBJECT = DATABASE_FILES / "every_object.sql"
