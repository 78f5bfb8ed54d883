"""A session with short ways to run SQL, for tests that read like scripts."""

import pytest

from tdsim import Error
from tdsim.engine.session import Session


class Sql(Session):
    def run(self, *requests):
        """The last result of the last request."""
        return [self.execute(request) for request in requests][-1][-1]

    def in_mode(self, *, ansi):
        """Only the meaning of requests changes: each still commits by itself."""
        self.ansi_mode = ansi
        return self

    def rows(self, query):
        return list(self.run(query).rows())

    def column(self, query, name=None):
        result = self.run(query)
        columns = [column.name for column in result.columns]
        return [row[columns.index(name) if name else 0] for row in result.rows()]

    def text(self, request):
        return "\n".join(self.column(request))

    def failure(self, request):
        """The error's number. The request must leave what was committed as it was."""
        before = self.system.committed
        with pytest.raises(Error) as raised:
            self.execute(request)
        assert self.system.committed is before and self.transaction is None
        span = raised.value.span
        assert span is None or 0 <= span.start <= span.end <= len(request)
        return raised.value.code
