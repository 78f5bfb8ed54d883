"""One share of the lessons. The checks are in test_course.py."""

from test_course import Checks, replays

replay = replays(3)


class TestLesson(Checks):
    pass
