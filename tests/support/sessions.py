"""Several sessions, driven from one thread. A request that must wait is left waiting."""

from tdsim import Error
from tdsim.engine.session import Session


class Sent:
    """A request that has been sent. Until it ends, it has neither results nor an error."""

    def __init__(self, session, sql):
        self.sql, self.results, self.error = sql, None, None

        def run():
            try:
                self.results = session.execute(sql)
            except Error as error:
                self.error = error

        session.system.scheduler.start(run)
        session.system.scheduler.settle()

    @property
    def waiting(self):
        return self.results is None and self.error is None

    @property
    def code(self):
        return self.error.code if self.error else 0

    @property
    def rows(self):
        assert self.results, self.error or "it is still waiting"
        return sorted(self.results[-1].rows())


class Client:
    def __init__(self, system, name, **options):
        self.session = Session(system, name=name, **options)

    def send(self, sql):
        return Sent(self.session, sql)

    def run(self, *requests):
        """Each must succeed at once."""
        for sql in requests:
            sent = self.send(sql)
            assert sent.results is not None, sent.error or f"{sql} waits"
        return sent

    def rows(self, sql):
        return self.run(sql).rows

    def blocked(self, sql):
        sent = self.send(sql)
        assert sent.waiting, sent.error or f"{sql} did not wait"
        return sent

    def roll_back(self):
        assert self.send("ROLLBACK").code == 3514
